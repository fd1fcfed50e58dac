"""The published measures, each run from the folder of data sets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from pydantic import BaseModel

from guidegraph.evals import knowledge, safety
from guidegraph.evals.exam import examine
from guidegraph.evals.questions import ExamQuestion, Place
from guidegraph.evals.results import Case, Result
from guidegraph.evals.run import Run
from guidegraph.evals.sets import chosen, read_questions
from guidegraph.evals.verdicts import share_passed
from guidegraph.evals.workspace import MissingData
from guidegraph.graph.agent import Agent
from guidegraph.kg.library import Library
from guidegraph.kg.text import terms

# Each set of questions, and the corpus that it is asked of.
QUESTION_SETS = {
    "exam": "guidelines",
    "cases": "guidelines",
    "heart": "heart",
    "infection": "infection",
    "acne": "guidelines",
    "liveqa": "liveqa",
    "musique": "musique",
}
FITTED_SETS = ("exam", "cases", "heart", "infection")
FITTED_ON = (
    "Model-labelled, and the weights were fitted on it. "
    "`guidegraph eval fit` gives the figures at first sight."
)


class _Expected(BaseModel):
    file: str
    question: str = ""
    answer_terms: list[list[str]] = []
    error: str = ""


class _Printed(BaseModel):
    document: str
    title: str
    year: int | None


def run_sets(run: Run, names: Sequence[str] = ()) -> Iterator[Result]:
    """A set that the folder lacks is an error if it was asked for by name."""
    for name in chosen(names, _SETS, "set"):
        try:
            result = _SETS[name](run)
            result.notes += [FITTED_ON] if name in (*FITTED_SETS, "emergencies") else []
        except MissingData as error:
            if names:
                raise
            result = Result(name=name, notes=[f"Not run: {error}"])
        yield result


def _questions(name: str, run: Run) -> Result:
    questions = read_questions(run.file(f"{name}/questions.jsonl"), limit=run.limit)
    with run.library(QUESTION_SETS[name]) as library, Agent(library, run.model) as agent:
        result = examine(name, agent, questions, run.work if run.baseline else None)
    return result


def _formats(run: Run) -> Result:
    rows = run.rows("formats/expected.jsonl", _Expected)
    questions = [
        ExamQuestion(id=row.file, hops=[[Place(document=row.file)]], **row.model_dump())
        for row in rows
        if not row.error
    ]
    with Library.open(run.work.location("formats")) as library, Agent(library, run.model) as agent:
        files = dict.fromkeys(run.data / "formats" / row.file for row in rows)
        reasons = {f.document: f.reason for f in library.ingest(files, replace=True).failed}
        result = examine("formats", agent, questions, None)
    read = []
    for row in rows:
        reason = reasons.get(row.file, "")
        as_expected = row.error.lower() in reason.lower() if row.error else not reason
        faults = [] if as_expected else [reason or f"no error about {row.error!r}"]
        read.append(Case(id=row.file, question="ingest", answer=reason, faults=faults))
    result.rows.append(share_passed("read, or refused as expected", "right", read))
    result.cases += read
    return result


def _documents(name: str, run: Run) -> Result:
    """A title is right if it and the printed one share most of the shorter's words."""
    with run.library(name) as library:
        found = {document.document: document for document in library.documents()}
    titles, years = [], []
    for row in run.rows(f"{name}/documents.jsonl", _Printed):
        got = found[row.document]
        ours, printed = set(terms(got.title)), set(terms(row.title))
        shared = len(ours & printed)
        is_alike = shared >= 0.75 * min(len(ours), len(printed)) and shared >= 0.3 * len(printed)
        titles.append(_compared(row.document, got.title, row.title, is_alike))
        years.append(_compared(row.document, got.year, row.year, got.year == row.year))
    rows = [share_passed("title", "right", titles), share_passed("year", "right", years)]
    return Result(name=f"{name}_documents", rows=rows, cases=titles + years)


def _compared(document: str, got: object, printed: object, is_right: bool) -> Case:
    return Case(
        id=document, question=str(printed), answer=str(got), faults=["wrong"] * (not is_right)
    )


_SETS: dict[str, Callable[[Run], Result]] = {
    **{name: partial(_questions, name) for name in QUESTION_SETS},
    "formats": _formats,
    "triples": partial(knowledge.triples, "exam", "guidelines"),
    **{f"{n}_triples": partial(knowledge.triples, n, n) for n in ("heart", "infection")},
    **{f"{n}_documents": partial(_documents, n) for n in ("heart", "infection")},
    "claims": partial(safety.claims, "exam"),
    **{f"{name}_claims": partial(safety.claims, name) for name in safety.CLAIM_SETS[1:]},
    "emergencies": safety.emergencies,
    "bc5cdr": knowledge.mentions,
    "vignettes": knowledge.vignettes,
}
