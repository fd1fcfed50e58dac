"""Answers a file of questions into a file of answers, which is also what it resumes from."""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from guidegraph.graph.agent import Agent
from guidegraph.kg.errors import GuidegraphError, InputError, ReadError, UsageError, first_line
from guidegraph.kg.reading.delimited import delimited_rows
from guidegraph.kg.reading.encoding import file_text
from guidegraph.kg.reading.limits import MAX_UNPACKED_BYTES
from guidegraph.reports.answering import (
    Outcome,
    added_headings,
    answered_rows,
    ask_alone,
    outcome_of,
    outcomes_unasked,
)
from guidegraph.reports.files import SHEET_FORMATS, keep_copy, output_format, write_whole
from guidegraph.reports.questions import Limits, read_questions
from guidegraph.reports.sheets import Rows, read_workbook, writable, write_sheet

LIMITS = Limits(megabytes=20, rows=20_000)
_FAILURES_IN_A_ROW = 3  # then the fault is the model's or the library's, and not the rows'
_ASKING_TO_SAVING = 10  # a long file is saved less often than after every row
_CHARACTERS_COMPARED = 10_000  # more than a question has, and fewer than a cell holds


class BatchReport(BaseModel):
    output: str
    rows: int
    statuses: dict[str, int]
    kept: int  # answers that the output had already
    earlier_copy: str | None  # of an output that held something else
    errors: dict[int, str]  # by row of the output, whose heading is row 1


class Batch:
    def __init__(self, source: Path, output: Path, column: str | None = None) -> None:
        """Reads both files, and writes nothing yet."""
        self._output, self._format = output, output_format(output, SHEET_FORMATS)
        with source.open("rb") as file:
            data = file.read(LIMITS.megabytes * 10**6 + 1)
        if output.exists() and output.samefile(source):
            raise UsageError(f"{output} is the file of questions. Give the answers another name.")
        self._sheet = read_questions(data, str(source), column, LIMITS)
        self._outcomes = outcomes_unasked(self._sheet)
        self._earlier = self._read_output() if output.exists() else []
        self._kept = self._take_answers(self._earlier[0]) if self._earlier else 0
        self._copy: Path | None = None
        self._next_save = 0.0

    def run(
        self, agent: Agent, options: dict[str, Any], on_progress: Callable[[int, int], None]
    ) -> BatchReport:
        """`on_progress` is given the rows that are done, and all the rows."""
        waiting = [
            row
            for status in ("", "error")  # so that rows which fail again hold up no other
            for row, outcome in enumerate(self._outcomes)
            if outcome.status == status and row not in self._sheet.overlong
        ]
        earlier = Counter(_comparable(row) for rows in self._earlier for row in rows)
        now = Counter(map(_comparable, answered_rows(self._sheet, self._outcomes)))
        if self._output.exists() and (earlier - now or not self._earlier):
            self._copy = keep_copy(self._output)
        if waiting or earlier != now:
            self._save()
            try:
                self._ask(agent, options, waiting, on_progress)
            finally:
                self._save()
        return self.report()

    def report(self) -> BatchReport:
        outcomes = self._outcomes
        return BatchReport(
            output=str(self._output),
            rows=len(outcomes),
            statuses=Counter(outcome.status for outcome in outcomes if outcome.status),
            kept=self._kept,
            earlier_copy=str(self._copy) if self._copy else None,
            errors={n: o.answer for n, o in enumerate(outcomes, 2) if o.status == "error"},
        )

    def _ask(
        self,
        agent: Agent,
        options: dict[str, Any],
        waiting: Sequence[int],
        on_progress: Callable[[int, int], None],
    ) -> None:
        questions, failures = self._sheet.questions, 0
        for done, row in enumerate(waiting, len(questions) - len(waiting)):
            on_progress(done, len(questions))
            # The same on every run, so that the next run clears what a kill has left.
            name = hashlib.sha256(bytes(self._output.resolve()) + b"%d" % row).hexdigest()[:16]
            try:
                answer = ask_alone(agent, questions[row], f"row-{name}", **options)
                self._outcomes[row], failures = outcome_of(answer, questions[row]), 0
            except GuidegraphError as error:
                self._outcomes[row] = Outcome(status="error", answer=str(error))
                failures += not isinstance(error, InputError)
                if failures == _FAILURES_IN_A_ROW:
                    raise
            except Exception as error:
                cause = f"This question could not be answered ({first_line(error)}). Reword it."
                self._outcomes[row] = Outcome(status="error", answer=cause)
            if time.monotonic() >= self._next_save:
                self._save()

    def _save(self) -> None:
        started = time.monotonic()
        rows = answered_rows(self._sheet, self._outcomes)
        write_whole(self._output, write_sheet(rows, self._format))
        self._next_save = started + (time.monotonic() - started) * _ASKING_TO_SAVING

    def _read_output(self) -> list[Rows]:
        data = self._output.read_bytes()
        try:
            if self._format == "xlsx":
                return read_workbook(data, MAX_UNPACKED_BYTES)
            text = file_text(self._output, data)
            # As it was written, unless a spreadsheet has saved it since.
            stated = "sep=,\n" if ",".join(added_headings(self._sheet)) in text else ""
            return [[row for row in delimited_rows(stated + text).values() if any(row)]]
        except ReadError:
            return []

    def _take_answers(self, earlier: Rows) -> int:
        """By their questions, so that rows may have been added, changed or moved since."""
        names = _comparable([self._sheet.heading[self._sheet.column], *added_headings(self._sheet)])
        heading = _comparable(earlier[0]) if earlier else ()
        if not set(names) <= set(heading):
            return 0
        columns = [heading.index(name) for name in names]
        found: defaultdict[tuple[str, ...], list[Outcome]] = defaultdict(list)
        for row in earlier[1:]:
            question, *cells = (row[n] if n < len(row) else "" for n in columns)
            outcome = Outcome(**dict(zip(Outcome.model_fields, cells, strict=True)))
            found[_comparable([question])].append(outcome)
        kept = 0
        for number, question in enumerate(self._sheet.questions):
            if not self._outcomes[number].status and (same := found[_comparable([question])]):
                self._outcomes[number] = same.pop(0)
                kept += self._outcomes[number].status not in ("", "error")
        return kept


def _comparable(row: Sequence[str]) -> tuple[str, ...]:
    """Less what saving changes: spacing, and the apostrophes that disarm formulas."""
    cells = [" ".join(writable(c).replace("'", "").split())[:_CHARACTERS_COMPARED] for c in row]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)
