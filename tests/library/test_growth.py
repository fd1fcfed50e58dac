"""A change costs what it changes, and leaves the library as if it had always been so."""

import gc
import random
import sqlite3
import weakref
from contextlib import closing

import pytest
import sqlalchemy as sql

from guidegraph import Agent, Library
from guidegraph.kg.search import layers
from support.system import SAMPLES

DRUGS = ["colchicine", "allopurinol", "naproxen", "febuxostat", "prednisolone", "probenecid"]
METFORMIN = "At what eGFR is metformin contraindicated?"


def note(folder, name, text):
    (folder / name).write_text(f"# {name}\n\n{text}\n")
    return folder / name


def seen(library):
    hits = library.search("what treats gout in pregnancy", 30)
    return [(hit.document, hit.text, round(hit.score, 3)) for hit in hits], library.facts()


def test_after_any_changes_it_answers_as_a_process_that_starts_afresh(
    location, tmp_path, monkeypatch
):
    monkeypatch.setattr(layers, "LAYER_PASSAGES", 8)
    chance = random.Random(5)
    with Library.open(location) as library:
        for _ in range(24):
            name, names = f"{chance.randrange(9)}.md", [d.document for d in library.documents()]
            if name in names and chance.random() < 0.5:
                library.remove(name)
            else:
                lines = [
                    f"Offer {drug} for gout.\n\n{drug} is contraindicated in pregnancy."
                    for drug in chance.sample(DRUGS, chance.randint(1, 3))
                ]
                library.ingest(note(tmp_path, name, "\n\n".join(lines)))
            with Library.open(location) as fresh:
                assert seen(library) == seen(fresh)
        assert all(seen(library))


def test_both_databases_rank_alike(samples, postgres):
    with Library.open(postgres.new_database()) as served:
        served.ingest(SAMPLES)
        for query in (METFORMIN, "eye drops in asthma", "100 mg once daily"):
            ours, theirs = (
                [(hit.text, round(hit.score, 3)) for hit in library.search(query)]
                for library in (samples, served)
            )
            assert ours == theirs


def test_a_question_after_an_add_reads_only_the_new_documents_indexes(agent, tmp_path):
    agent.ask(METFORMIN)
    agent.library.ingest(note(tmp_path, "gout.md", "The dose of colchicine is 500 micrograms."))
    owners = []

    def record(_connection, _cursor, statement, parameters, *_):
        if any(f"FROM {table} " in statement for table in ("segments", "mentions", "facts")):
            owners.append(len(parameters))

    sql.event.listen(agent.library.store.engine, "before_cursor_execute", record)

    assert "500 micrograms" in agent.ask("What is the dose of colchicine?").text
    assert set(owners) == {1}


def test_an_old_snapshot_is_freed_without_the_collector(agent):
    gc.disable()
    try:
        for question in (METFORMIN, "Which drugs treat glaucoma?", "78F on metformin and timolol"):
            agent.ask(question, "slow")
        snapshot = agent.library.snapshot()
        held = [weakref.ref(part) for part in (snapshot, snapshot.index, snapshot.knowledge)]
        del snapshot
        agent.library.correct("acne.pdf", year=2020)

        assert [part() for part in held] == [None] * 3
    finally:
        gc.enable()


def test_a_question_keeps_the_snapshot_that_it_began_with(agent, tmp_path):
    question = "What is the dose of colchicine for gout?"
    config = {"configurable": {"thread_id": "t"}}
    agent.graph.invoke({"messages": [("user", question)]}, config, interrupt_after=["router"])
    agent.library.ingest(note(tmp_path, "gout.md", "The dose of colchicine for gout is 0.5 mg."))

    assert "0.5 mg" not in agent.graph.invoke(None, config)["answer"].text
    assert "0.5 mg" in agent.ask(question).text


def stored_bytes(folder):
    with closing(sqlite3.connect(folder / "threads.sqlite")) as connection:
        sizes = "SELECT sum(length(checkpoint)) FROM checkpoints"
        return connection.execute(sizes).fetchone()[0]


def test_a_conversation_grows_with_its_length_and_not_its_square(agent, samples_folder):
    sizes = []
    for _ in range(12):
        agent.ask(METFORMIN, thread="t")
        sizes.append(stored_bytes(samples_folder))

    assert sizes[11] - sizes[10] == pytest.approx(sizes[2] - sizes[1], rel=0.2)


def test_a_conversation_stored_with_every_checkpoint_is_shrunk_whole(samples, samples_folder):
    with Agent(samples) as earlier:
        earlier.threads.checkpointer.prune = lambda _: None  # as the first release kept them
        for question in (METFORMIN, "What is the starting dose of gliclazide?"):
            earlier.ask(question, thread="t")
        turns, before = earlier.threads.turns("t"), stored_bytes(samples_folder)

    with Agent(samples) as agent:
        assert stored_bytes(samples_folder) < before / 3
        assert agent.threads.turns("t") == turns
        assert "10 mg once daily" in agent.ask("and empagliflozin?", thread="t").text
