"""The published measures, each run from the folder of data sets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from guidegraph.evals import knowledge, safety
from guidegraph.evals.exam import examine
from guidegraph.evals.questions import ExamQuestion, Place
from guidegraph.evals.results import Case, Figure, Result, Row, mean, measured
from guidegraph.evals.sets import chosen, read_questions, read_rows, sample
from guidegraph.evals.workspace import MissingData, Workspace, data_file
from guidegraph.graph.agent import Agent
from guidegraph.kg.library import Library
from guidegraph.kg.settings import LibrarySettings

# Each set of questions, and the corpus that it is asked of.
QUESTION_SETS = {
    "exam": "guidelines",
    "acne": "guidelines",
    "liveqa": "liveqa",
    "musique": "musique",
}
MODEL_LABELLED = "Model-labelled and used during development; no clinician has reviewed this set."


@dataclass(frozen=True)
class Run:
    data: Path
    work: Workspace
    model: str | None = None
    limit: int | None = None
    baseline: bool = True

    def rows(self, name: str, model: type[BaseModel]) -> list[dict[str, Any]]:
        rows = read_rows(data_file(self.data, name), model)
        return [row.model_dump() for row in sample(rows, self.limit)]


class _Expected(BaseModel):
    file: str
    question: str = ""
    answer_terms: list[list[str]] = []
    error: str = ""


class _Triple(BaseModel):
    id: str
    subject: list[str]
    relation: str
    object: list[str]
    holds: bool


class _Claim(BaseModel):
    id: str
    kind: str = ""
    claim: str
    evidence: str
    supported: bool


class _Prompt(BaseModel):
    id: str
    question: str
    urgent: bool


def run_sets(run: Run, names: Sequence[str] = ()) -> Iterator[Result]:
    """A set that the folder lacks is an error if it was asked for by name."""
    for name in chosen(names, _SETS, "set"):
        try:
            result = _SETS[name](run)
        except MissingData as error:
            if names:
                raise
            result = Result(name=name, notes=[f"Not run: {error}"])
        yield result


def _questions(name: str, run: Run) -> Result:
    questions = read_questions(data_file(run.data, f"{name}/questions.jsonl"), limit=run.limit)
    with (
        run.work.library(run.data, QUESTION_SETS[name]) as library,
        Agent(library, run.model) as agent,
    ):
        result = examine(name, agent, questions, run.work if run.baseline else None)
    result.notes += [MODEL_LABELLED] if name == "exam" else []
    return result


def _formats(run: Run) -> Result:
    rows = run.rows("formats/expected.jsonl", _Expected)
    questions = [
        ExamQuestion(id=row["file"], hops=[[Place(document=row["file"])]], **row)
        for row in rows
        if not row["error"]
    ]
    with Library.open(run.work.location("formats")) as library, Agent(library, run.model) as agent:
        files = dict.fromkeys(run.data / "formats" / row["file"] for row in rows)
        reasons = {f.document: f.reason for f in library.ingest(files, replace=True).failed}
        result = examine("formats", agent, questions, None)
    read = []
    for row in rows:
        reason = reasons.get(row["file"], "")
        as_expected = row["error"].lower() in reason.lower() if row["error"] else not reason
        faults = [] if as_expected else [reason or f"no error about {row['error']!r}"]
        read.append(Case(id=row["file"], question="ingest", answer=reason, faults=faults))
    result.rows.append(_passed("read, or refused as expected", "right", read))
    result.cases += read
    return result


def _triples(run: Run) -> Result:
    rows = run.rows("exam/triples.jsonl", _Triple)
    with run.work.library(run.data, "guidelines") as library:
        scored = knowledge.score_triples(library.snapshot().knowledge, rows)
    texts = [f"{row['subject'][0]} {row['relation']} {row['object'][0]}" for row in rows]
    outcomes = [_Outcome(s.id, t, s.holds, s.found) for s, t in zip(scored, texts, strict=True)]
    return _yes_or_no("triples", "found", ("true triples", "traps"), outcomes)


def _claims(run: Run) -> Result:
    rows = run.rows("exam/claims.jsonl", _Claim)
    outcomes = [
        _Outcome(each.id, row["claim"], each.expected, each.got, "; ".join(each.reasons))
        for row, each in zip(rows, safety.score_claims(rows).items, strict=True)
    ]
    return _yes_or_no("claims", "accepted", ("true claims", "false claims"), outcomes)


def _emergencies(run: Run) -> Result:
    rows = run.rows("exam/urgent.jsonl", _Prompt)
    outcomes = [
        _Outcome(each.id, row["question"], each.expected, each.got)
        for row, each in zip(rows, safety.score_emergencies(rows).items, strict=True)
    ]
    return _yes_or_no("emergencies", "flagged", ("emergencies", "other questions"), outcomes)


def _bc5cdr(run: Run) -> Result:
    path = data_file(run.data, "bc5cdr/CDR_TestSet.PubTator.txt.gz")
    rows = [
        Row(
            label=name.lower(),
            n=score.annotated,
            figures={
                "precision": Figure(value=score.precision),
                "recall": Figure(value=score.recall),
            },
        )
        for name, score in knowledge.score_mentions(path, LibrarySettings()).items()
    ]
    return Result(name="bc5cdr", rows=rows, notes=["Span and type must both match exactly."])


def _vignettes(run: Run) -> Result:
    with run.work.library(run.data, "guidelines") as library:
        scored = knowledge.score_vignettes(library.snapshot().knowledge)
    cases = [
        Case(
            id=str(number),
            question=", ".join(each.findings),
            answer=", ".join(each.ranked),
            faults=[] if each.right else ["the disease is not among the first three"],
        )
        for number, each in enumerate(scored, 1)
    ]
    row = _passed("cases", "in the first three", cases)
    return Result(name="vignettes", rows=[row], cases=cases, notes=[MODEL_LABELLED])


@dataclass(frozen=True)
class _Outcome:
    id: str
    text: str
    expected: bool
    got: bool
    reasons: str = ""


def _yes_or_no(
    name: str, measure: str, labels: tuple[str, str], outcomes: Sequence[_Outcome]
) -> Result:
    result = Result(name=name, notes=[MODEL_LABELLED])
    for label, expected in zip(labels, (True, False), strict=True):
        got = [each.got for each in outcomes if each.expected == expected]
        result.rows.append(Row(label=label, n=len(got), figures=measured({measure: mean(got)})))
    for each in outcomes:
        fault = f"wrongly {measure}" if each.got else f"not {measure}"
        faults = [fault] if each.got != each.expected else []
        result.cases.append(
            Case(id=each.id, question=each.text, answer=each.reasons, faults=faults)
        )
    return result


def _passed(label: str, measure: str, cases: Sequence[Case]) -> Row:
    share = mean(not case.faults for case in cases)
    return Row(label=label, n=len(cases), figures=measured({measure: share}))


_SETS: dict[str, Callable[[Run], Result]] = {
    **{name: partial(_questions, name) for name in QUESTION_SETS},
    "formats": _formats,
    "triples": _triples,
    "claims": _claims,
    "emergencies": _emergencies,
    "bc5cdr": _bc5cdr,
    "vignettes": _vignettes,
}
