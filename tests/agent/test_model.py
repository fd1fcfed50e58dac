"""The model reasoner, through the providers' real clients and a scripted server."""

import json

import pytest

from guidegraph import Agent, AgentSettings, GuidegraphError
from guidegraph.graph.agent import graph
from guidegraph.graph.reasoners.model import prompts
from guidegraph.tools import probes
from support.providers import CallTools, GeminiServer, OpenAIServer, RateLimit, Refuse, Say

QUESTION = "At what eGFR is metformin contraindicated?"
TRUE = "Metformin is contraindicated when the eGFR is below 30 mL/min/1.73 m²."
STEPS = {text: name for name, text in vars(prompts).items() if name.isupper() and name[0] != "_"}


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def ids(data, words):
    return [passage["id"] for passage in data.get("passages", []) if words in passage["text"]]


def writes(*texts, source="below 30", from_image=False, unanswered=()):
    def reply(data):
        cited = {"passages": ids(data, source)[:1], "from_image": from_image}
        return {"sentences": [{"text": t, **cited} for t in texts], "unanswered": list(unanswered)}

    return reply


class Script:
    """A careful model. Each step's reply can be replaced, by a value or a function of its data."""

    def __init__(self, **replies):
        self.seen = []
        self.replies = {
            "UNDERSTAND": lambda data: {
                "question": data["message"],
                "needs_several_lookups": False,
                "asker": "clinician",
                "emergency_words": "",
            },
            "PLAN": {"sub_questions": [], "triples": []},
            "ORCHESTRATE": CallTools(("search_passages", {"query": "metformin renal impairment"})),
            "GRADE": lambda data: {"helpful": ids(data, "below 30")[:2]},
            "ASSESS": {"answers": ["below 30"], "enough": True, "next_search": ""},
            "WRITE": writes(TRUE),
            "DIRECT": "The kidneys filter blood. Take 500 mg twice daily.",
            **replies,
        }

    def __call__(self, request):
        texts = list(strings(request.body))
        step = next((name for text, name in STEPS.items() if any(text in t for t in texts)), None)
        if step is None:
            return Say("ok")
        data, _ = json.JSONDecoder().raw_decode(next(t for t in texts if t.startswith('{"')))
        self.seen.append((step, data, request))
        reply = self.replies[step]
        reply = reply(data) if callable(reply) else reply
        return Say(reply) if isinstance(reply, dict | str) else reply


@pytest.fixture
def ask(samples, monkeypatch):
    def ask(script, question=QUESTION, server=OpenAIServer, **options):
        with server(script) as running, Agent(samples, running.use(monkeypatch)) as agent:
            return agent.ask(question, **options)

    return ask


@pytest.mark.parametrize("server", [OpenAIServer, GeminiServer])
def test_the_model_calls_a_tool_and_its_checked_sentence_is_cited(ask, server):
    answer = ask(Script(), server=server)

    assert (answer.status, answer.warnings) == ("answered", [])
    assert [(claim.text, claim.verdict) for claim in answer.claims] == [(TRUE, "checked")]
    assert (answer.citations[0].document, answer.citations[0].page) == (
        "chronic_kidney_disease.pdf",
        1,
    )
    assert "metformin renal impairment" in str([step.probes for step in answer.trace])
    assert [step.model_calls for step in answer.trace] == [1, 1, 1, 1, 1, 0]
    assert all(step.input_tokens for step in answer.trace[:-1])


def test_the_model_that_the_settings_name_is_used(samples, monkeypatch):
    with OpenAIServer(Script()) as server:
        answer = Agent(samples, settings=AgentSettings(model=server.use(monkeypatch))).ask(QUESTION)

    assert [(claim.text, claim.verdict) for claim in answer.claims] == [(TRUE, "checked")]


@pytest.mark.parametrize(
    "false",
    [
        TRUE.replace("30", "45"),
        TRUE.replace("Metformin", "Gliclazide"),
        TRUE.replace("is contraindicated", "is not contraindicated"),
        f"{TRUE} Give 850 mg instead.",
    ],
)
def test_a_false_sentence_gives_way_to_its_quote_and_is_never_streamed(samples, monkeypatch, false):
    script = Script(
        GRADE=lambda data: {"helpful": ids(data, "contraindicated when")},
        WRITE=writes(false, source="contraindicated when"),
    )
    with OpenAIServer(script) as server:
        events = list(Agent(samples, server.use(monkeypatch)).stream(QUESTION))

    assert not any(false in event.model_dump_json() for event in events)
    assert [(claim.text, claim.verdict) for claim in events[-1].claims] == [
        (f"3.1 {TRUE}", "quoted")
    ]
    assert "could not be confirmed" in events[-1].warnings[0]


def test_a_list_item_is_not_cited_without_the_threshold_that_it_hangs_from(samples, ask, tmp_path):
    (tmp_path / "gout.md").write_text(
        "# Gout\n\nFor adults with an eGFR above 60:\n\n- Offer naproxen.\n- Offer colchicine.\n"
    )
    samples.ingest(tmp_path / "gout.md")

    def answer(sentence):
        script = Script(
            GRADE=lambda data: {"helpful": ids(data, "naproxen")},
            WRITE=writes(sentence, source="naproxen"),
        )
        return ask(script, "Should I offer naproxen for gout when the eGFR is 25?")

    assert all("above 60" in claim.text for claim in answer("Offer naproxen.").claims)
    kept = answer("For adults with an eGFR above 60, offer naproxen.")
    assert kept.claims[-1].verdict == "checked"


def test_a_sentence_with_no_source_is_dropped_and_a_gap_cannot_carry_a_claim(ask):
    def write(data):
        reply = writes(TRUE, unanswered=["Take 9 g daily"])(data)
        reply["sentences"].append({"text": "It is safe.", "passages": [99], "from_image": True})
        return reply

    answer = ask(Script(WRITE=write))

    assert (answer.status, len(answer.claims)) == ("partial", 1)
    assert "It is safe" not in answer.text and "9 g" not in answer.text


def test_from_image_needs_an_image_that_the_model_was_shown(ask):
    script = Script(WRITE=writes("The arrow points left.", from_image=True))

    answer = ask(script)
    assert [claim.verdict for claim in answer.claims] == ["quoted", "from_image"]
    assert "unchecked" in answer.text and "image/png" in json.dumps(script.seen[-1][2].body)
    assert "arrow" not in ask(script, page_images=False).text


def test_background_stands_apart_without_figures_and_can_be_switched_off(ask):
    nothing = {"answers": [], "enough": False, "next_search": ""}
    script = Script(GRADE={"helpful": []}, ASSESS=nothing)

    answer = ask(script, "What do the adrenal glands do?")
    assert (answer.status, answer.background) == ("not_found", "The kidneys filter blood.")
    assert "model's own knowledge" in answer.text and answer.citations == []
    assert ask(script, "What do the adrenal glands do?", direct=False).background == ""


@pytest.mark.parametrize("fault", [Refuse(), Say("{nonsense"), Say('{"sent', truncated=True)])
def test_a_failed_step_falls_back_and_says_so(ask, fault):
    answer = ask(lambda request: fault)

    assert "below 30" in answer.claims[0].text and answer.claims[0].verdict == "quoted"
    assert answer.trace[0].fallback and "fell back" in answer.warnings[0]


def test_a_rate_limit_is_waited_out(ask):
    script, limits = Script(), [RateLimit(0.05)]

    assert ask(lambda request: limits.pop() if limits else script(request)).warnings == []


def test_a_wrong_key_is_an_error_and_no_fallback(samples, monkeypatch):
    with OpenAIServer(Script()) as server:
        model = server.use(monkeypatch)
        monkeypatch.setenv("OPENAI_API_KEY", "wrong")
        with pytest.raises(GuidegraphError, match="key"):
            Agent(samples, model).ask(QUESTION)


def test_a_spent_token_budget_gives_partial(ask):
    answer = ask(Script(), max_tokens=300)

    assert (answer.status, "token budget" in answer.missing[0]) == ("partial", True)


def test_a_patient_is_written_for_and_an_emergency_must_be_in_their_words(ask):
    def understands(words):
        read = {"question": "", "needs_several_lookups": False, "asker": "patient"}
        return Script(UNDERSTAND={**read, "emergency_words": words})

    script = understands("all wobbly")
    assert ask(
        script, "I am all wobbly at times. What are the adverse effects of metformin?"
    ).urgent
    assert next(data for step, data, _ in script.seen if step == "WRITE")["reader"] == "patient"
    assert not ask(understands("metformin contraindicated")).urgent


def test_a_model_reaches_every_probe_and_every_edge(samples, monkeypatch):
    text_calls = CallTools(
        ("search_pages", {"query": "low eGFR flowchart"}),
        ("read_page", {"document": "chronic_kidney_disease.pdf", "page": 1}),
    )
    graph_calls = [
        CallTools(
            ("link_entities", {"text": "metformin"}),
            ("expand_neighbors", {"entity": "metformin"}),
        ),
        CallTools(
            ("find_paths", {"source": "metformin", "target": "chronic kidney disease"}),
            ("rank_diseases", {"findings": ["thirst"]}),
        ),
    ]
    verdicts = [{"answers": [], "enough": False, "next_search": "metformin limits"}] * 2
    script = Script(
        PLAN={
            "sub_questions": [
                {"question": "Which drug is contraindicated at a low eGFR?", "source": "RAG"},
                {"question": "At what eGFR is #1 contraindicated?", "source": "RAG"},
                {"question": "What do kidneys do?", "source": "DIRECT"},
            ],
            "triples": [
                {"subject": "grown-up sugar trouble", "relation": "drug_treatment", "object": "?"},
                {"subject": "Entity#1", "relation": "contraindicated_in", "object": "?"},
            ],
        },
        RECOGNISE={
            "entities": [
                {"mention": "grown-up sugar trouble", "name": "diabetes", "type": "disease"}
            ]
        },
        MATCH=lambda data: {
            "matches": [
                {"mention": m["mention"], "nodes": [n for n in m["candidates"] if "2" in n]}
                for m in data["mentions"]
            ]
        },
        ORCHESTRATE=lambda d: graph_calls.pop() if d["sub_question"][0] == "(" else text_calls,
        GRADE=lambda data: {"helpful": (ids(data, "below 30") or ids(data, "etformin"))[:2]},
        ASSESS=lambda _: (
            verdicts.pop()
            if verdicts
            else {"answers": ["metformin"], "enough": True, "next_search": ""}
        ),
    )
    with OpenAIServer(script) as server, Agent(samples, server.use(monkeypatch)) as agent:
        escalated = agent.ask(QUESTION)
        fast, declined = agent.ask(QUESTION), agent.ask("Can you look at this photo of my mole?")
        script.replies["PLAN"] = {"sub_questions": [], "triples": []}
        slow = agent.ask(QUESTION, mode="slow")

    calls = [call for step in escalated.trace for call in step.probes]
    assert {call.name for call in calls if not call.error} == {t.name for t in probes(samples)}
    assert "At what eGFR is metformin contraindicated?" in {s.query for s in escalated.trace}
    assert any("metformin" in s.bridges for s in escalated.trace if s.channel == "relational")
    assert "Not enough; expanding" in {step.summary for step in escalated.trace}
    assert escalated.background == "The kidneys filter blood."
    assert not any(step.fallback for step in escalated.trace)

    parallel, walked = {"semantic", "relational", "direct"}, set()
    for answer in (escalated, fast, declined, slow):
        nodes = list(dict.fromkeys(step.channel or step.node for step in answer.trace))
        stages = [["__start__"], *([n] for n in nodes if n not in parallel), ["__end__"]]
        if together := [node for node in nodes if node in parallel]:
            stages.insert(stages.index(["synthesize"]), together)
        walked |= {(a, b) for n in range(len(stages) - 1) for a in stages[n] for b in stages[n + 1]}
    assert walked == {(edge.source, edge.target) for edge in graph.get_graph().edges}
