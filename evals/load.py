"""Many clients ask a server on loopback while its documents are replaced, one after another.

    python -m guidegraph.evals.load LIBRARY QUESTIONS.jsonl DOCUMENTS

It serves a copy of the library folder, with no chat model, and prints its figures as JSON.
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import httpx
import typer
from pydantic import BaseModel

from guidegraph.graph.answer import Answer
from guidegraph.kg.errors import GuidegraphError, InputError
from guidegraph.kg.library import Library
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store.backup import restore_backup
from guidegraph.kg.store.passages import passages_of

_LEVEL = 1.1  # the last quarter's memory, at most, as a multiple of the second's
_UNWANTED_SETTINGS = ("MODEL", "TOKENS_FILE", "AUDIT_LOG", "QDRANT")


class LoadReport(BaseModel):
    questions: int
    answered: int = 0
    refused_429: int = 0  # each was asked again
    errors: list[str] = []
    citations: int = 0
    broken_citations: list[str] = []
    documents_ingested: int = 0
    seconds: float = 0
    median_answer_seconds: float = 0
    memory_mb_by_quarter: list[int] = []  # the server's median resident size
    passed: bool = False


class _Run:
    def __init__(self, library: Library, url: str, server_id: int, count: int, end: float) -> None:
        self.library, self.url, self.server_id, self.end = library, url, server_id, end
        self.report = LoadReport(questions=count)
        self.waits: list[float] = []
        self.memory: list[float] = []
        self.finished = threading.Event()
        self._counting = threading.Lock()

    def ask(self, question: str) -> None:
        try:
            answer = self._answer(question)
        except (httpx.HTTPError, InputError) as error:
            self.report.errors.append(f"{type(error).__name__}: {error}")
            return
        broken = broken_citations(self.library, answer)
        with self._counting:
            self.report.answered += 1
            self.report.citations += len(answer.citations)
            self.report.broken_citations += broken
            self.memory.append(_resident_mb(self.server_id))

    def keep_ingesting(self, documents: Path, copies: Path) -> None:
        """White space after a PDF's end makes it a new version with the same text."""
        files = sorted(documents.rglob("*.pdf"), key=lambda file: file.stat().st_size)
        for number, file in enumerate(itertools.cycle(files), 1):
            if self.finished.is_set():
                return
            copy = copies / file.relative_to(documents)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes() + b"\n" * number)
            done = self.library.ingest(copies, replace=True)
            self.report.errors += [f"{bad.document}: {bad.reason}" for bad in done.failed]
            if not self.finished.is_set():
                self.report.documents_ingested += len(done.added) + len(done.updated)

    def _answer(self, question: str) -> Answer:
        while (left := self.end - time.monotonic()) > 0:
            started = time.monotonic()
            reply = httpx.post(
                f"{self.url}/api/ask", json={"question": question}, timeout=left, trust_env=False
            )
            if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
                with self._counting:
                    self.report.refused_429 += 1
                time.sleep(float(reply.headers["Retry-After"]))
                continue
            last = json.loads(reply.raise_for_status().content.strip().rpartition(b"\n")[2])
            if last["type"] != "answer":
                raise InputError(last.get("detail", "The stream ended without an answer."))
            self.waits.append(time.monotonic() - started)
            return Answer.model_validate(last["answer"])
        raise InputError("The time limit came first.")


def broken_citations(library: Library, answer: Answer) -> list[str]:
    """Those of a document that is stored in part, cited in two versions, or lacks the quote."""
    broken = []
    with library.store.reading() as connection:
        catalog = Catalog(connection)
        for cited in answer.citations:
            entry = catalog.by_name.get(cited.document)
            passages = passages_of(connection, entry.id).values() if entry else []
            if not entry or len(passages) != entry.summary["passages"]:
                broken.append(f"{cited.document} is not stored whole")
            elif len({c.version for c in answer.citations if c.document == cited.document}) > 1:
                broken.append(f"{cited.document} is cited in two versions")
            elif not any(cited.quote in passage.text for passage in passages):
                broken.append(f"{cited.document} does not hold {cited.quote!r}")
    return broken


def run_load(
    library: Path, questions: Sequence[str], documents: Path, clients: int, minutes: float
) -> LoadReport:
    if not any(documents.rglob("*.pdf")):
        raise InputError(f"{documents} holds no PDF to ingest. Give a folder of guidelines.")
    with tempfile.TemporaryDirectory(prefix="guidegraph-load-") as folder:
        copy = Path(folder) / "library"
        restore_backup(library, str(copy))
        with (
            Library.open(copy, settings=LibrarySettings(qdrant=None)) as opened,
            _server(copy) as (url, server_id),
            ThreadPoolExecutor(1) as ingesting,
        ):
            started = time.monotonic()
            run = _Run(opened, url, server_id, len(questions), started + minutes * 60)
            ingest = ingesting.submit(run.keep_ingesting, documents, Path(folder) / "documents")
            try:
                with ThreadPoolExecutor(clients) as asking:
                    list(asking.map(run.ask, questions))
            finally:
                run.finished.set()
            run.report.seconds = round(time.monotonic() - started, 1)
            ingest.result()
    return _judged(run)


def _judged(run: _Run) -> LoadReport:
    report, size = run.report, len(run.memory) // 4
    if size:
        quarters = [run.memory[n * size : (n + 1) * size] for n in range(4)]
        report.memory_mb_by_quarter = memory = [round(statistics.median(q)) for q in quarters]
        report.median_answer_seconds = round(statistics.median(run.waits), 2)
        sound = report.documents_ingested and not (report.errors or report.broken_citations)
        report.passed = bool(sound) and memory[3] <= memory[1] * _LEVEL
    return report


@contextmanager
def _server(library: Path) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "guidegraph", "serve", "--port=0", f"--library={library}"]
    unset = {f"GUIDEGRAPH_{name}": "" for name in _UNWANTED_SETTINGS}
    with (
        library.with_name("server.log").open("w+") as log,
        subprocess.Popen(
            command, env=os.environ | unset, stdout=subprocess.PIPE, stderr=log, text=True
        ) as server,
    ):
        try:
            assert server.stdout
            if not (address := re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())):
                log.seek(0)
                raise InputError(f"The server did not start: {log.read().strip()[-300:]}")
            yield address[0], server.pid
        finally:
            server.terminate()


def _resident_mb(process_id: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process_id)])) / 1024


def main(
    library: Annotated[Path, typer.Argument(exists=True, help="A library folder; not changed.")],
    questions: Annotated[typer.FileText, typer.Argument(help="JSONL rows with a `question`.")],
    documents: Annotated[Path, typer.Argument(exists=True, help="PDFs to ingest meanwhile.")],
    clients: Annotated[int, typer.Option(min=1, max=64)] = 16,
    count: Annotated[int, typer.Option(min=4, max=10_000, help="Questions in all.")] = 400,
    minutes: Annotated[float, typer.Option(min=0.1, max=240, help="The time limit.")] = 30,
) -> None:
    """Ask a server many questions at once while an ingest runs."""
    try:
        asked = [json.loads(line)["question"] for line in questions if line.strip()]
    except (ValueError, KeyError, TypeError):
        asked = []
    if not asked:
        raise typer.BadParameter("Each line of QUESTIONS must be JSON with a `question`.")
    chosen = list(itertools.islice(itertools.cycle(asked), count))
    try:
        report = run_load(library, chosen, documents, clients, minutes)
    except GuidegraphError as error:
        sys.exit(str(error))
    print(report.model_dump_json(indent=2))
    sys.exit(not report.passed)


if __name__ == "__main__":
    typer.run(main)
