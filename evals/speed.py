"""Our times beside the baseline's, with no language model. Each comes from a fresh process."""

import gzip
import json
import logging
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from guidegraph.evals.copies import grow
from guidegraph.evals.growth import CHANGES
from guidegraph.evals.references import SETS, Referenced
from guidegraph.evals.results import Figure, Result, Row
from guidegraph.evals.run import Run
from guidegraph.evals.sets import chosen, read_questions, sample
from guidegraph.evals.workspace import CORPORA, require
from guidegraph.graph.agent import Agent
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.library import Library

log = logging.getLogger(__name__)

_PROCESSES = 5
_MOST_MEGABYTES = 3000
_LARGE_PAGES, _LARGE_MEGABYTES = 100_000, 2000
_SAMPLING_SECONDS = 0.25


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure_speed(run: Run, names: Sequence[str] = ()) -> Iterator[Result]:
    """The libraries that it builds stay in the work folder for the other evaluations."""
    wanted = chosen(names, _PARTS, "part")
    require("The speed benchmark", "psutil", "sentence_transformers", "bm25s")
    run.file(".")
    _job("prepare")
    machine = (
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}. Wall time; memory is resident, with child processes."
    )
    for name in wanted:
        log.info("Timing %s", name)
        yield Result(name=f"speed: {name}", rows=_PARTS[name](run), notes=[machine])


def _ingests(corpus: str, most: float, run: Run) -> list[Row]:
    source, library = run.file(CORPORA[corpus]), run.work.location(corpus)
    first, again = _first_ingest(run, corpus, source), _job("ingest", library, source)
    plain = _job("baseline", library, run.work.folder)
    return [
        _row("ingest / plain RAG's", first, plain, most),
        _row("ingest again / the first", again, first, 0.02),
    ]


def _answers(run: Run) -> list[Row]:
    questions, library = _exam(run), run.work.location("guidelines")
    run.library("guidelines").close()
    plain = _job("baseline", library, run.work.folder, questions)
    return [
        _row(f"{mode} answer / plain RAG's", _job("answer", library, questions, mode), plain, most)
        for mode, most in (("fast", 0.25), ("slow", 0.5))
    ]


def _process(run: Run) -> list[Row]:
    questions, prefix = sample(_exam(run), _PROCESSES), uuid.uuid4().hex
    ask = ["-m", "guidegraph", "ask", "--library", str(run.work.location("guidelines")), "--thread"]
    with run.library("guidelines") as library, Agent(library) as agent:
        try:
            # Untimed, so it also warms the disk cache.
            imports = _python("-X", "importtime", *ask, prefix, "--", questions[0])[2]
            ours, floor = [], []
            for number, question in enumerate(questions):
                ours.append(_python(*ask, f"{prefix}-{number}", "--", question)[0])
                floor.append(_python("-c", "import langgraph.graph")[0])
        finally:
            for thread in agent.threads.list(prefix):
                agent.threads.delete(thread.id)
    row = _row("guidegraph ask / import langgraph.graph", _typical(ours), _typical(floor), 1.7)
    if re.search(r"\|\s*torch$", imports, re.MULTILINE):
        row.remark = "missed: torch was loaded"
    else:
        row.remark += "; torch not loaded"
    return [row]


def _scale(run: Run) -> list[Row]:
    source, tenth = run.file(CORPORA["medquad"]), run.work.folder / "tenth.jsonl"
    questions = [row.question for row in run.rows(SETS["medquad"], Referenced)]
    tenth.write_bytes(b"\n".join(gzip.decompress(source.read_bytes()).splitlines()[::10]))
    small, large = _first_ingest(run, "tenth", tenth), _first_ingest(run, "medquad", source)
    few, many = (
        _job("answer", run.work.location(name), questions, "auto") for name in ("tenth", "medquad")
    )
    return [
        _row("ingest, all / a tenth", large, small, 12, _MOST_MEGABYTES),
        _row("answer, all / a tenth", many, few, 2, _MOST_MEGABYTES),
    ]


def _growth(run: Run) -> list[Row]:
    location = run.work.location("copies")
    shutil.rmtree(location, ignore_errors=True)
    try:
        _grow(run, str(location), _LARGE_PAGES)
        cost, found = _result("changes", location, _exam(run))
    finally:
        shutil.rmtree(location, ignore_errors=True)  # it takes 3 GB
    first, warm = Cost(found["first"], cost.megabytes), Cost(found["warm"], cost.megabytes)
    usual = {"time": Figure(value=found["usual"], unit="s")}
    return [
        _row("first question after a small add / a warm one", first, warm, 2, _LARGE_MEGABYTES),
        _sizes(f"memory after {CHANGES} changes / before", found["after"], found["before"], 1.15),
        Row(label="an exam question", figures=usual),
    ]


def _replica(run: Run) -> list[Row]:
    if not run.postgres:
        return [Row(label="a PostgreSQL replica", figures={}, remark="not run: give --postgres")]
    found = []
    for pages in (_LARGE_PAGES // 10, _LARGE_PAGES):
        _grow(run, run.postgres, pages)
        found.append(_result("replica", run.postgres, _exam(run))[1])
    small, large = found
    label = f"a replica's memory, vectors apart, at {_LARGE_PAGES:,} pages / a tenth"
    usual = {"time": Figure(value=large["seconds"], unit="s")}
    return [
        _sizes(label, large["megabytes"], small["megabytes"], 1.3),
        Row(label="an exam question", figures=usual),
    ]


def _conversation(run: Run) -> list[Row]:
    source = run.file("guidelines/nice_ng136_hypertension.pdf")
    asked = read_questions(run.file("exam/questions.jsonl"))
    questions = [q.question for q in asked if q.hops and q.hops[0][0].document == source.name]
    long, short = (_result("conversation", source, questions, turns)[1] for turns in (200, 20))
    return [_sizes("a stored conversation of 200 turns / 20", long, short, 12)]


def _grow(run: Run, location: str, pages: int) -> None:
    with run.library("guidelines") as source, Library.open(location) as target:
        grow(source, target, pages)


def _sizes(label: str, ours: float, other: float, most: float) -> Row:
    figures = {
        "size": Figure(value=ours, unit="MB"),
        "other's size": Figure(value=other, unit="MB"),
        "ratio": Figure(value=ours / other, unit="times"),
    }
    verdict = "met" if ours / other <= most else "missed"
    return Row(label=label, figures=figures, remark=f"{verdict}: at most {most:g}")


def _exam(run: Run) -> list[str]:
    questions = read_questions(run.file("exam/questions.jsonl"))
    return sample([each.question for each in questions if not each.history], run.limit)


def _first_ingest(run: Run, name: str, source: object) -> Cost:
    with suppress(FileNotFoundError):
        shutil.rmtree(run.work.location(name))
    return _job("ingest", run.work.location(name), source)


def _row(label: str, ours: Cost, other: Cost, most: float, memory: float | None = None) -> Row:
    ratio = ours.seconds / other.seconds
    figures = {
        "time": Figure(value=ours.seconds, unit="s"),
        "other's time": Figure(value=other.seconds, unit="s"),
        "ratio": Figure(value=ratio, unit="times"),
        "peak memory": Figure(value=ours.megabytes, unit="MB"),
        "other's memory": Figure(value=other.megabytes, unit="MB"),
    }
    met = ratio <= most and (memory is None or ours.megabytes < memory)
    target = f"at most {most:g}" + (f", under {memory:g} MB" if memory else "")
    return Row(label=label, figures=figures, remark=f"{'met' if met else 'missed'}: {target}")


def _typical(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def _job(*call: object) -> Cost:
    cost, seconds = _result(*call)
    return cost._replace(seconds=seconds)


def _result(*call: object) -> tuple[Cost, Any]:
    cost, printed, _ = _python("-m", "guidegraph.evals.timed", given=json.dumps(call, default=str))
    return cost, json.loads(printed.splitlines()[-1])


def _python(*arguments: str, given: str = "") -> tuple[Cost, str, str]:
    """What a new interpreter cost, and what it wrote to stdout and stderr."""
    import psutil

    environment = {name: value for name, value in os.environ.items() if name != "GUIDEGRAPH_MODEL"}
    pipe, peak, done = subprocess.PIPE, 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(_SAMPLING_SECONDS):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))

    started = time.perf_counter()
    command = [sys.executable, "-P", *arguments]
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, errors="replace"
    ) as process:
        threading.Thread(target=watch).start()
        try:
            printed, complaints = process.communicate(given)
        finally:
            done.set()
    if process.returncode:
        cause = (complaints.strip().splitlines() or ["it was stopped. Check the free memory."])[-1]
        raise GuidegraphError(f"A timed process failed: {cause}")
    return Cost(time.perf_counter() - started, peak / 1e6), printed, complaints


_PARTS: dict[str, Callable[[Run], list[Row]]] = {
    "guidelines": partial(_ingests, "guidelines", 0.7),
    "liveqa": partial(_ingests, "liveqa", 0.6),
    "answers": _answers,
    "process": _process,
    "scale": _scale,
    "growth": _growth,
    "replica": _replica,
    "conversation": _conversation,
}
