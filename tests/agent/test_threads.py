import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from guidegraph import Agent, GuidegraphError, Library
from support.system import SAMPLES

FIRST = "What is the starting dose of gliclazide?"


@pytest.mark.parametrize(
    ("follow_up", "expected"),
    [
        ("and empagliflozin?", "10 mg once daily"),
        ("What are its adverse effects?", "Hypoglycaemia"),
        ("At what eGFR is metformin contraindicated?", "below 30"),
    ],
)
def test_a_follow_up_keeps_the_subject_and_a_new_question_drops_it(agent, follow_up, expected):
    answer = agent.ask(follow_up, thread=agent.ask(FIRST).thread)

    assert expected in answer.claims[0].text
    assert ("gliclazide" in answer.question) == ("its" in follow_up)
    assert [step.node for step in answer.trace].count("router") == 1


def test_a_pronoun_can_mean_what_the_answer_named(agent):
    thread = agent.ask("Which drug is contraindicated in bladder cancer?").thread

    assert "45 mg" in agent.ask("What is its maximum dose?", thread=thread).claims[0].text


def test_a_thread_outlives_its_agent_and_can_be_deleted(location):
    with Library.open(location) as library:
        library.ingest(SAMPLES / "type_2_diabetes.pdf")
        with Agent(library) as agent:
            agent.ask(FIRST, thread="ward 4")
            agent.ask(FIRST, thread="ward 5")
    with Library.open(location) as library, Agent(library) as agent:
        assert "15 mg" in agent.ask("and pioglitazone?", thread="ward 4").text
        assert [(t.id, t.title, t.turns) for t in agent.threads.list()] == [
            ("ward 4", FIRST, 2),
            ("ward 5", FIRST, 1),
        ]

        agent.threads.delete("ward 4")
        assert agent.graph.get_state({"configurable": {"thread_id": "ward 4"}}).values == {}
        with pytest.raises(GuidegraphError, match="no thread"):
            agent.threads.turns("ward 4")
        assert agent.threads.expire(timedelta(days=1)) == 0
        assert (agent.threads.expire(timedelta(0)), agent.threads.list()) == (1, [])


def test_a_deleted_thread_leaves_no_patient_detail_on_disk(agent, samples_folder):
    def is_on_disk():
        return any(b"Quillfeather" in file.read_bytes() for file in samples_folder.iterdir())

    thread = agent.ask("Can Zebedee Quillfeather take metformin?").thread
    agent.ask(FIRST)  # another's rows share its pages
    with closing(sqlite3.connect(samples_folder / "threads.sqlite")) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # into the file itself
    assert is_on_disk()

    agent.threads.delete(thread)

    assert not is_on_disk()


def test_an_interrupted_run_resumes_from_its_checkpoint(samples):
    question = "What is the maximum dose of the drug that is contraindicated in bladder cancer?"
    with Agent(samples) as agent:
        events = agent.stream(question, thread="t")
        next(event for event in events if event.node == "compress")
        events.close()

    with Agent(samples) as agent:
        *resumed, answer = agent.stream(question, thread="t")
        assert len(agent.threads.turns("t")) == 1

    assert not {"router", "planner"} & {step.node for step in resumed}
    assert "45 mg" in answer.text and answer.trace[0].node == "router"
