"""One run of the extractor. Each reply is committed as it comes, so a run can stop anywhere."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.knowledge.model.plan import Call, plan_calls
from guidegraph.kg.knowledge.model.prompts import Triples
from guidegraph.kg.knowledge.model.records import ExtractionReport, FailedCall, Fault, Model
from guidegraph.kg.knowledge.model.replies import save_reply
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store import schema

_CHANGED = "The document was replaced or removed meanwhile."


class ExtractionRun:
    """Plans its calls at once, and makes them in `run`."""

    def __init__(
        self, snapshot: Snapshot, model: Model, documents: Sequence[str], max_passages: int | None
    ) -> None:
        self._store, self._settings, self._model = snapshot.store, snapshot.settings, model
        self._calls, estimate = plan_calls(snapshot, model.name, documents, max_passages)
        self._report = ExtractionReport(estimate=estimate)
        self._outcomes: Counter[str] = Counter()
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._next_turn = 0.0

    def run(self, on_progress: Callable[[str, float], None] | None = None) -> ExtractionReport:
        report, outcomes = self._report, self._outcomes
        with ThreadPoolExecutor(self._settings.extract_concurrency) as pool:
            try:
                failures = zip(self._calls, pool.map(self._attempt, self._calls), strict=True)
                for done, (call, reason) in enumerate(failures, 1):
                    if reason:
                        report.failed.append(_failed(call, reason))
                    if on_progress:
                        on_progress(call.entry.name, done / len(self._calls))
            finally:
                self._stopped.set()  # after an error or Ctrl-C, calls under way are still saved
        report.kept, report.known = outcomes["kept"], outcomes["known"]
        report.dropped = {fault: outcomes[fault] for fault in get_args(Fault) if outcomes[fault]}
        return report

    def _attempt(self, call: Call) -> str | None:
        try:
            return self._make(call)
        except BaseException:
            self._stopped.set()
            raise

    def _make(self, call: Call) -> str | None:
        """Returns why it failed, if it did."""
        if self._stopped.is_set():
            return None
        with self._store.reading() as connection:
            if _is_gone(connection, call):
                return _CHANGED
        if self._stopped.wait(self._seconds_to_turn()):
            return None
        response = self._model.ask(call.prompt, call.data, self._settings.extract_max_tokens)
        with self._lock:
            self._report.calls += 1
            self._report.input_tokens += response.input_tokens
            self._report.output_tokens += response.output_tokens
        if isinstance(response.value, str):
            return response.value
        return self._save(call, response.value)

    def _save(self, call: Call, triples: Triples) -> str | None:
        row = {
            "document_id": call.entry.id,
            "passage": call.passage,
            "model": self._model.name,
            "relation": call.relation,
            "prompt": call.prompt.digest,
            "reply": triples.model_dump_json(),
        }
        with self._store.writing() as connection:
            if _is_gone(connection, call):
                return _CHANGED
            self._outcomes.update(save_reply(connection, call.source, row))
        return None

    def _seconds_to_turn(self) -> float:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + 60 / self._settings.extract_calls_per_minute
        return turn - now


def _is_gone(connection: Connection, call: Call) -> bool:
    ids = schema.documents.c.id
    return connection.scalar(sql.select(ids).where(ids == call.entry.id)) is None


def _failed(call: Call, reason: str) -> FailedCall:
    page = call.source.passages[call.source.ordinals[call.passage]].page
    return FailedCall(document=call.entry.name, page=page, relation=call.relation, reason=reason)
