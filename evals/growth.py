"""What a process costs as its library and its conversations grow. Each job has its own process."""

import statistics
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import sqlalchemy as sql

from guidegraph.graph.agent import Agent
from guidegraph.graph.threads import THREADS_FILE
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.library import Library
from guidegraph.kg.store import schema

CHANGES = 20
_NOTE = "The usual dose of {} is 35 mg daily.\n\nThe usual dose of {} is 45 mg daily.\n"


def changes(library: str, questions: Sequence[str]) -> dict[str, float]:
    """Adds a note of two lines and asks about each line, then corrects the note; and again."""
    names = (f"{stem}{vowel}lafil" for stem in ("zorv", "quib", "vex", "jup") for vowel in "aeiou")
    first, warm, notes = [], [], []
    with Library.open(library) as opened, Agent(opened) as agent, TemporaryDirectory() as folder:
        usual = statistics.median(_seconds(agent, question) for question in questions)
        before = _megabytes()
        try:
            for number in range(CHANGES // 2):
                one, other, note = next(names), next(names), Path(folder) / f"note {number}.md"
                note.write_text(_NOTE.format(one, other))
                notes += opened.ingest(note).added
                first.append(_seconds(agent, f"What is the usual dose of {one}?", "35 mg"))
                warm.append(_seconds(agent, f"What is the usual dose of {other}?", "45 mg"))
                opened.correct(note.name, year=2020)
                _seconds(agent, questions[number % len(questions)])
            after = _megabytes()
        finally:
            opened.remove(*notes)
    times = {"first": statistics.median(first), "warm": statistics.median(warm), "usual": usual}
    return times | {"before": before, "after": after}


def replica(library: str, questions: Sequence[str]) -> dict[str, float]:
    with Library.open(library) as opened, Agent(opened) as agent:
        seconds = statistics.median(_seconds(agent, question) for question in questions)
        megabytes = _megabytes()
        if not opened.settings.qdrant:  # it holds the vectors, which Qdrant would
            size = sql.select(sql.func.sum(sql.func.length(schema.segments.c.vectors)))
            with opened.store.reading() as connection:
                megabytes -= int(connection.execute(size).scalar_one()) / 1e6
        return {"seconds": seconds, "megabytes": megabytes}


def conversation(source: str, questions: Sequence[str], turns: int) -> float:
    """The megabytes that one conversation takes, in a new library of that document."""
    with TemporaryDirectory() as folder:
        with Library.open(folder) as library, Agent(library) as agent:
            library.ingest(source)
            for question in islice(cycle(questions), turns):
                agent.ask(question, thread="long")
        return sum(file.stat().st_size for file in Path(folder).glob(f"{THREADS_FILE}*")) / 1e6


def _seconds(agent: Agent, question: str, expected: str = "") -> float:
    started = time.perf_counter()
    answer = agent.ask(question)
    seconds = time.perf_counter() - started
    agent.threads.delete(answer.thread or "")
    if expected not in answer.text:  # a stale index would pass for speed
        raise GuidegraphError(f"The answer to “{question}” lacks what was just added.")
    if failures := [warning for warning in answer.warnings if "Qdrant" in warning]:
        raise GuidegraphError(failures[0])
    return seconds


def _megabytes() -> float:
    return float(psutil.Process().memory_info().rss / 1e6)
