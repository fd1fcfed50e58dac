"""One job of the speed benchmark, in a process of its own. It prints its result as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from guidegraph.kg.errors import GuidegraphError, InputError
from guidegraph.kg.library import Library

_WARM_UP = "Which treatment comes first for a disease, and what are its side effects?"


def prepare() -> float:
    """Does whatever only a machine's first ingest does: downloads and conversions."""
    with TemporaryDirectory() as folder:
        (note := Path(folder) / "note.txt").write_text(_WARM_UP)
        return ingest(f"{folder}/library", str(note))


def ingest(library: str, source: str) -> float:
    started = time.perf_counter()
    with Library.open(library) as opened:
        report = opened.ingest(source, replace=True)
    if report.failed:  # skipping work would pass for speed
        raise InputError(f"{report.failed[0].document}: {report.failed[0].reason}")
    return time.perf_counter() - started


def answer(library: str, questions: Sequence[str], mode: Any) -> float:
    from guidegraph.graph.agent import Agent

    with Library.open(library) as opened, Agent(opened) as agent:
        threads: list[Any] = []
        try:
            return _median(lambda asked: threads.append(agent.ask(asked, mode).thread), questions)
        finally:
            for thread in threads:
                agent.threads.delete(thread)


def baseline(library: str, work: str, questions: Sequence[str] = ()) -> float:
    """Its ingest, with the models already loaded; or, given questions, its median search."""
    from guidegraph.evals.baseline import Baseline
    from guidegraph.evals.workspace import Workspace

    with Library.open(library) as opened:
        plain = Baseline(opened, Workspace(Path(work)))
        if questions:
            return _median(plain.search, questions)
        originals, _ = plain.originals(), plain.models
        started = time.perf_counter()
        plain.index(originals, again=True)
        return time.perf_counter() - started


def _median(run: Callable[[str], object], questions: Sequence[str]) -> float:
    run(_WARM_UP)
    seconds = []
    for question in questions:
        started = time.perf_counter()
        run(question)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


if __name__ == "__main__":
    name, *arguments = json.load(sys.stdin)
    # Those of `growth` load the agent, which a timed ingest must not find loaded.
    job = globals().get(name) or getattr(import_module("guidegraph.evals.growth"), name)
    try:
        print(json.dumps(job(*arguments)))
    except GuidegraphError as error:
        sys.exit(str(error))
