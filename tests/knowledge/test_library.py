"""The graph of a real library: its probes, its commands and the user's corrections."""

import json
import shutil

import pytest

from guidegraph import Library
from guidegraph.kg.knowledge.curation import list_rejections
from guidegraph.tools import probes
from support.knowledge import DOCUMENTS, GOUT
from support.system import guidegraph


def written(folder, documents):
    folder.mkdir(exist_ok=True)
    for name, text in documents.items():
        (folder / name).write_text(text.replace("\n", "\n\n"))
    return folder


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("knowledge")
    with Library.open(folder / "library") as library:
        assert library.ingest(written(folder / "documents", DOCUMENTS)).failed == []
        yield library


def call(library, name, documents=(), **arguments):
    tool = next(tool for tool in probes(library, documents=documents) if tool.name == name)
    reply = tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": arguments})
    return reply.content, reply.artifact


def test_a_fact_quotes_its_document(library):
    [fact] = library.facts("NSAIDs", "contraindicated_in")
    assert (fact.document, fact.conditions) == ("gout.md", ["eGFR below 30"])
    assert fact.quote == "NSAIDs are contraindicated in severe renal impairment (eGFR below 30)."


def test_synonyms_and_rejections_outlive_a_new_version(location, tmp_path):
    folder = written(tmp_path / "documents", {"gout.md": GOUT})
    with Library.open(location) as library:
        library.ingest(folder)
        library.add_synonyms({"king's toe": "gout"})
        [wrong] = library.facts("gout", "drug_treatment", "febuxostat")
        library.reject_fact(wrong.id)

        written(folder, {"gout.md": GOUT.replace("## Treatment", "## Treatment\nRest first.")})
        assert library.ingest(folder).updated == ["gout.md"]
        treatments = {fact.object for fact in library.facts("king's toe", "drug_treatment")}
        assert "allopurinol" in treatments
        assert "febuxostat" not in treatments

        library.restore_fact(wrong.id)
        assert len(library.facts("gout", "drug_treatment", "febuxostat")) == 1
        library.remove("gout.md")
        assert library.facts() == []


@pytest.mark.parametrize("name_was_used", [False, True])
def test_a_rejection_follows_its_file_to_a_new_name(location, tmp_path, name_was_used):
    def stated_in():
        return [fact.document for fact in library.facts("gout", "drug_treatment", "febuxostat")]

    documents = {name: f"{GOUT}This is {name}" for name in ("gout.md", "other.md", "new.md")}
    folder = written(tmp_path / "documents", documents)
    with Library.open(location) as library:
        library.ingest(folder)
        first, namesake, _ = library.facts("gout", "drug_treatment", "febuxostat")
        for fact in [first, namesake] if name_was_used else [first]:
            library.reject_fact(fact.id)
        library.remove("new.md")

        (folder / "gout.md").replace(folder / "new.md")
        assert library.ingest(folder).unchanged == ["new.md", "other.md"]
        assert stated_in() == ["other.md"]

        with library.store.reading() as connection:
            [rejection] = list_rejections(connection)
        library.restore_fact(rejection.id)
        assert stated_in() == ["new.md", "other.md"]


def test_link_entities_tells_known_from_absent(library):
    text, _ = call(library, "link_entities", text="Zyloprim with hydroxyzine")
    assert '"Zyloprim" is the drug "allopurinol".' in text
    assert '"hydroxyzine", which the library never mentions' in text


def test_match_triples_adds_the_class_and_names_the_silent(library):
    text, evidence = call(
        library,
        "match_triples",
        subject=["naproxen", "febuxostat"],
        predicate="contraindicated_in",
        object="chronic kidney disease",
    )
    assert '"naproxen" belongs to "NSAID"' in text
    assert 'Nothing on "febuxostat"' in text
    assert [item.fact.object for item in evidence] == ["severe renal impairment"]


def test_a_capped_listing_says_so(library):
    text, evidence = call(library, "expand_neighbors", entity="gout", limit=3)
    assert len({item.fact.relation for item in evidence}) == 3
    assert "[Showing 3 of" in text


def test_a_mistake_comes_back_as_advice(library):
    assert "'allopurinol'" in call(library, "expand_neighbors", entity="oxypurinol")[0]
    assert "drug_treatment" in call(library, "match_triples", subject="gout", predicate="cures")[0]
    assert "Give a subject" in call(library, "match_triples")[0]


def test_paths_and_rankings_come_with_evidence(library):
    _, steps = call(library, "find_paths", source="gout", target="eczema herpeticum")
    assert not steps
    _, steps = call(library, "find_paths", source="gout", target="atopic eczema", limit=1)
    assert [item.document for item in steps] == ["gout.md", "gout.md", "eczema.md"]
    text, evidence = call(library, "rank_diseases", findings=["cough", "chest pain", "hiccups"])
    assert text.startswith('1. "pneumonia"')
    assert 'No disease listed has: "hiccups"' in text
    assert evidence[0].document == "pneumonia.md"


def test_a_probe_keeps_to_its_scope(library):
    _, evidence = call(library, "match_triples", ["asthma.md"], predicate="symptom", object="cough")
    assert [item.document for item in evidence] == ["asthma.md"]


def test_the_commands_list_reject_and_add_synonyms(library, tmp_path):
    copy = ("--library", shutil.copytree(library.store.folder, tmp_path / "copy"))
    (tmp_path / "ours.txt").write_text("the whistles = asthma\n")
    assert "the whistles = asthma" in guidegraph("synonyms", tmp_path / "ours.txt", *copy).stdout
    query = ("facts", "--subject", "the whistles", "--relation", "drug_treatment", "--json", *copy)
    [fact] = json.loads(guidegraph(*query).stdout)
    assert "budesonide" in guidegraph("facts", "--reject", fact["id"], *copy).stdout
    assert json.loads(guidegraph(*query).stdout) == []
