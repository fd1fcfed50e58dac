"""What docs/python.md promises that later versions keep. Add to these lists; never remove."""

import inspect
from typing import get_args

import pytest
from typer.main import get_command

import guidegraph
from guidegraph import Agent, AgentSettings, Answer, Extractor, Library, LibrarySettings, Step
from guidegraph.cli.main import app
from guidegraph.graph.agent import graph
from guidegraph.graph.answer import Citation, Claim
from guidegraph.graph.claims.check import ClaimCheck
from guidegraph.graph.threads import Thread, Threads, Turn
from guidegraph.kg import records
from guidegraph.kg.knowledge.model.records import Estimate, ExtractionReport
from guidegraph.tools import probes, retriever, toolkit
from guidegraph.web.app import create_app
from guidegraph.web.server_settings import ServerSettings

NAMES = """Agent AgentSettings Answer Extractor GuidegraphError Library LibrarySettings Patient
    Step check_claim"""

ASKING = "question, mode=None, thread=None, **options"
SIGNATURES = {
    Library.open: "location=None, *, create=True, settings=None",
    Library.close: "",
    Library.__enter__: "",
    Library.ingest: "*paths, replace=False, prune=False, manifest=None, on_progress=None, "
    "keep_corrections=False, cluster=None",
    Library.documents: "",
    Library.correct: (
        "document, *, title=None, publisher=None, year=None, language=None, superseded=None"
    ),
    Library.remove: "*documents",
    Library.page: "document, page=None",
    Library.page_image: "document, page, boxes=(), *, width=1200, version=None",
    Library.original: "document, *, version=None",
    Library.search: "query, k=10, *, documents=(), publishers=(), year=None",
    Library.facts: "subject=None, relation=None, object=None",
    Library.recommendations: "topic=None, documents=None, number=None",
    Library.compare: "topic, documents=None",
    Library.changes: "older, newer, topic=None",
    Library.reject_fact: "fact_id",
    Library.restore_fact: "fact_id",
    Library.add_synonyms: "synonyms",
    Agent: "library, model=None, *, settings=None",
    Agent.close: "",
    Agent.__enter__: "",
    Agent.ask: ASKING,
    Agent.aask: ASKING,
    Agent.stream: ASKING,
    Threads.list: "",
    Threads.turns: "thread",
    Threads.delete: "thread",
    Threads.expire: "age",
    Extractor: "library, model",
    Extractor.estimate: "*, documents=(), max_passages=None",
    Extractor.run: "*, documents=(), max_passages=None",
    guidegraph.check_claim: "claim, evidence, *, question=None, model=None, settings=None",
    probes: "library, *, documents=(), publishers=()",
    toolkit: "library, *, documents=(), publishers=()",
    retriever: "library, *, k=5, documents=(), publishers=()",
}

SOURCE = "document title publisher year page page_label heading ocr edition version"
FIELDS = {
    Answer: """status text question route thread urgent claims citations background missing
        confidence patient closest
        warnings evidence trace""",
    Claim: "text citations verdict",
    Citation: f"{SOURCE} number quote boxes fact",
    Step: "node query summary probes kept rejected fallback seconds input_tokens output_tokens",
    ClaimCheck: "supported reasons",
    Thread: "id title turns updated",
    Turn: "question answer",
    records.Evidence: f"{SOURCE} text score fact",
    records.PageEvidence: "image",
    records.Box: "page left top right bottom",
    records.Fact: "id subject relation object conditions sentence document page quote heading",
    records.Document: "document title publisher year language edition version pages",
    records.Page: "document page label text tables",
    records.IngestReport: "added updated unchanged removed duplicates warnings failed",
    records.Failure: "document reason",
    Estimate: "calls input_tokens output_tokens",
    ExtractionReport: "kept known dropped failed",
    LibrarySettings: """library models_dir embedder reranker reader entailment page_model ontology
        fitted qdrant qdrant_api_key extract_concurrency extract_calls_per_minute extract_max_tokens
        read_timeout""",
    AgentSettings: """mode documents publishers prefer direct page_images max_hops max_tool_calls
        max_tokens max_seconds model model_timeout model_retries""",
    ServerSettings: """tokens_file audit_log allowed_hosts max_upload_mb max_questions max_waiting
        max_wait_seconds""",
}
VALUES = {
    (Answer, "status"): "answered partial not_found",
    (Answer, "route"): "fast slow",
    (Claim, "verdict"): "quoted checked from_image",
    (Citation, "edition"): "current older superseded",
    (AgentSettings, "mode"): "auto fast slow",
}

PROBES = {
    "link_entities": "text limit",
    "expand_neighbors": "entity hops relation limit",
    "match_triples": "subject predicate object limit",
    "find_paths": "source target limit",
    "rank_diseases": "findings limit",
    "search_passages": "query k document publisher year",
    "search_pages": "query k",
    "read_page": "document page",
}

USUAL = "--library --json"
COMMANDS = {
    "ingest": f"""{USUAL} --replace --prune --manifest --cluster
        --extract-with --document --max-passages
        --estimate""",
    "ask": f"""{USUAL} --mode --thread --model --document --publisher --prefer --trace --save-pages
        --file --column --out""",
    "review": f"{USUAL} --document --out",
    "recommendations": f"{USUAL} --document --number --out",
    "compare": f"{USUAL} --document --out",
    "changes": f"{USUAL} --topic --out",
    "search": f"{USUAL} -k --document --publisher --year",
    "list": USUAL,
    "correct": f"{USUAL} --title --publisher --year --language --superseded --not-superseded",
    "remove": USUAL,
    "threads": f"{USUAL} --delete --expire",
    "facts": f"{USUAL} --subject --relation --object --reject --restore --rejected",
    "synonyms": f"{USUAL} --remove",
    "export": f"{USUAL} --format --neo4j",
    "doctor": f"{USUAL} --rebuild --embed-pages --fetch-models",
    "mcp": "--library --config",
    "serve": "--library --model --host --port",
    "token": "--write",
    "backup": "--library",
    "restore": "--library",
}
EVAL_FILE = f"{USUAL} --model --report"

# What each takes in its address or its body. A star marks what is required.
ROUTES = {
    "POST /ask": "question* thread mode documents publishers",
    "POST /search": "query* k documents publishers year",
    "POST /review": "patient* documents",
    "POST /recommendations": "topic documents number",
    "POST /compare": "topic* documents",
    "POST /changes": "older* newer* topic",
    "GET /threads": "",
    "GET /threads/{thread}": "thread*",
    "DELETE /threads/{thread}": "thread*",
    "GET /documents": "",
    "POST /documents": "name* replace",
    "PATCH /documents": "document* title publisher year language superseded",
    "DELETE /documents": "document*",
    "GET /page": "document* page version",
    "GET /page/image": "document* page* version width",
    "GET /original": "document* version",
}
ROUTE_RESULTS = {
    "StepEvent": "type step",
    "AnswerEvent": "type answer",
    "ProgressEvent": "type done",
    "ReportEvent": "type report",
    "ErrorEvent": "type status detail",
    "ShownTurn": "question reply",
    "ShownPage": FIELDS[records.Page],
}


def lost(promised, present):
    return set(promised.split()) - set(present)


def parameters(function):
    """As they are written, less `self` and the annotations."""
    found = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in found if p.name != "self"]
    return str(inspect.Signature(bare))[1:-1].split(", ")


def flags(command):
    options = (p for p in command.params if p.param_type_name == "option")
    return {flag: p.required for p in options for flag in (*p.opts, *p.secondary_opts)}


def test_the_names():
    assert guidegraph.__all__ == NAMES.split()
    assert all(getattr(guidegraph, name).__name__ == name for name in guidegraph.__all__)
    assert lost("messages", graph.get_input_jsonschema()["properties"]) == set()
    assert lost("messages answer", graph.output_channels) == set()


@pytest.mark.parametrize("function", SIGNATURES, ids=lambda function: function.__qualname__)
def test_a_signature_gains_only_optional_parameters_at_its_end(function):
    promised = [p for p in SIGNATURES[function].split(", ") if p]
    present = [p for p in parameters(function) if p]

    assert present[: len(promised)] == promised
    assert all("=" in p or p.startswith("*") for p in present[len(promised) :])


def test_the_fields_and_their_values():
    for model, fields in FIELDS.items():
        assert lost(fields, model.model_fields) == set(), model
    for (model, field), values in VALUES.items():
        assert lost(values, get_args(model.model_fields[field].annotation)) == set(), field


def test_the_probes(tmp_path):
    with Library.open(tmp_path) as library:
        arguments = {tool.name: tool.args for tool in probes(library)}
    for name, promised in PROBES.items():
        assert lost(promised, arguments[name]) == set(), name


def test_the_commands_and_their_flags():
    commands = dict(get_command(app).commands)
    judging = flags(commands.pop("eval").commands["questions"])

    assert {name: flags(command) for name, command in commands.items()} == {
        name: dict.fromkeys(promised.split(), False) for name, promised in COMMANDS.items()
    }
    assert lost(EVAL_FILE, judging) == set() and not any(judging.values())


def test_the_routes():
    schema = create_app(lambda: None).openapi()
    models = schema["components"]["schemas"]
    for route, promised in ROUTES.items():
        method, path = route.split()
        operation = schema["paths"][f"/api{path}"][method.lower()]
        takes = {p["name"]: p["required"] for p in operation.get("parameters", ())}
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            model = models[body["schema"]["$ref"].rpartition("/")[2]]
            takes |= {name: name in model.get("required", ()) for name in model["properties"]}
        assert lost(promised.replace("*", ""), takes) == set(), route
        assert {f"{name}*" for name in takes if takes[name]} <= set(promised.split()), route
    for name, fields in ROUTE_RESULTS.items():
        assert lost(fields, models[name]["properties"]) == set(), name
