"""Libraries that earlier versions stored, which this one must open and use."""

import io
import json
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sql
from PIL import Image

from guidegraph import Agent, Library
from guidegraph.kg.doctor import examine, rebuild
from guidegraph.kg.export.graph import read_graph
from guidegraph.kg.ingest.files import digest_of
from guidegraph.kg.knowledge.curation import list_rejections
from guidegraph.kg.store.versions import current_format

STORED = sorted(Path(__file__).parent.glob("format-*"))
DIABETES = "type_2_diabetes.pdf"


@pytest.fixture(params=STORED, ids=lambda folder: folder.name)
def library(request, tmp_path):
    with Library.open(shutil.copytree(request.param, tmp_path / "copy"), create=False) as library:
        yield library


def tables(library):
    with library.store.reading() as connection:
        inspector = sql.inspect(connection)
        return {
            table: {
                (column["name"], str(column["type"]), column["nullable"], column["primary_key"])
                for column in inspector.get_columns(table)
            }
            for table in inspector.get_table_names()
        }


def objects(library, subject, relation):
    return {fact.object for fact in library.facts(subject, relation)}


def assert_curated(library):
    assert {d.document: d.publisher for d in library.documents()}[DIABETES] == "Lakeside Clinic"
    assert objects(library, "gliclazide", "adverse_effect") == {"hypoglycaemia"}
    assert "metformin" in objects(library, "sugar sickness", "drug_treatment")
    origins = {(fact.object, fact.origin) for fact in read_graph(library.snapshot()).facts}
    assert ("colchicine", "openai:test-model") in origins


def test_there_is_one_for_each_format():
    assert {folder.name for folder in STORED} == {
        f"format-{number + 1}" for number in range(current_format())
    }


def test_once_opened_it_has_the_tables_of_a_new_library(library, tmp_path):
    with Library.open(tmp_path / "new") as new:
        assert tables(library) == tables(new), "A change to a table needs a migration."


def test_its_documents_are_whole(library):
    documents = library.documents()

    assert [check for check in examine(library) if check.result == "failed"] == []
    assert [(d.document, d.title, d.year, d.pages) for d in documents] == [
        ("gout.md", "Gout in adults", None, 0),
        ("scabies-1", "Scabies", 2023, 0),
        (DIABETES, "Type 2 diabetes in adults", 2025, 2),
    ]
    assert all(digest_of(library.original(d.document)) == d.version for d in documents)
    assert library.original("gout.md").startswith(b"# Gout in adults\n")
    assert "permethrin" in str(json.loads(library.original("scabies-1")))
    assert "Do not offer aspirin for gout." in library.page("gout.md").text
    (table,) = library.page(DIABETES, 1).tables
    assert "Medicine: Gliclazide | Starting dose: 40 mg once daily" in table
    assert "Standard-release tablets" in table


def test_it_is_searched_by_words_and_by_meaning(library):
    assert library.snapshot().index.has_word("permethrin")
    assert library.search("permethrin", k=1)[0].document == "scabies-1"
    assert library.search("mites burrowing in the skin", k=1)[0].document == "scabies-1"


def test_its_facts_and_corrections_hold(library):
    assert_curated(library)
    assert library.facts("scabies", "drug_treatment", "Mitaway")  # only its vocabulary has this
    (fact,) = library.facts("gliclazide", "adverse_effect")
    assert (fact.page, fact.quote in library.page(DIABETES, 1).text) == (1, True)
    with library.store.reading() as connection:
        (rejected,) = list_rejections(connection)

    library.restore_fact(rejected.id)

    assert "weight gain" in objects(library, "gliclazide", "adverse_effect")


def test_its_conversations_go_on(library):
    with Agent(library) as agent:
        (turn,) = agent.threads.turns("finished")
        assert "40 mg" in turn.answer.text
        follow_up = agent.ask("and pioglitazone?", thread="finished")
        asked_again = agent.ask("What treats scabies?", thread="interrupted")
        assert {thread.id: thread.turns for thread in agent.threads.list()} == {
            "finished": 2,
            "interrupted": 1,
        }

    assert "starting dose" in follow_up.question and "15 mg" in follow_up.claims[0].text
    assert "permethrin" in asked_again.text
    for cited in (turn.answer.citations[0], follow_up.citations[0]):
        png = library.page_image(cited.document, cited.page, cited.boxes, version=cited.version)
        assert png != library.page_image(cited.document, cited.page)
        assert Image.open(io.BytesIO(png)).width == 1200


def test_it_takes_more_documents_and_can_be_rebuilt(library, tmp_path):
    folder = tmp_path / "moved"
    folder.mkdir()
    (folder / "gout.md").write_bytes(library.original("gout.md"))
    (folder / "asthma.md").write_text("# Asthma\n\nOffer salbutamol for asthma.\n")

    report = library.ingest(folder)

    assert (report.added, report.failed) == (["asthma.md"], [])
    assert report.unchanged + report.updated == ["gout.md"]  # a later reader reads it again
    assert library.facts("asthma", "drug_treatment", "Ventolin")  # a brand, from the vocabulary
    assert_curated(library)
    rebuild(library, lambda *_: None)
    assert_curated(library)
