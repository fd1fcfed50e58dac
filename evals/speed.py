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
from typing import NamedTuple

from guidegraph.evals.references import SETS, Referenced
from guidegraph.evals.results import Figure, Result, Row
from guidegraph.evals.run import Run
from guidegraph.evals.sets import chosen, read_questions, sample
from guidegraph.evals.workspace import CORPORA, require
from guidegraph.graph.agent import Agent
from guidegraph.kg.errors import GuidegraphError

log = logging.getLogger(__name__)

_PROCESSES = 5
_MOST_MEGABYTES = 3000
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
        for mode, most in (("fast", 0.25), ("slow", 1.0))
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
    row = _row("guidegraph ask / import langgraph.graph", _typical(ours), _typical(floor), 3)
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
    cost, printed, _ = _python("-m", "guidegraph.evals.timed", given=json.dumps(call, default=str))
    return cost._replace(seconds=float(printed.split()[-1]))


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
    "guidelines": partial(_ingests, "guidelines", 1.5),
    "liveqa": partial(_ingests, "liveqa", 0.6),
    "answers": _answers,
    "process": _process,
    "scale": _scale,
}
