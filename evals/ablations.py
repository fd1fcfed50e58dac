"""The same questions with one part of the agent switched off at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

from guidegraph.evals.exam import Attempt, attempt, figures, model_notes
from guidegraph.evals.questions import ExamQuestion
from guidegraph.evals.results import Figure, Result, Row, mean, measured
from guidegraph.evals.run import Run
from guidegraph.evals.sets import chosen, read_questions
from guidegraph.evals.suite import QUESTION_SETS
from guidegraph.evals.workspace import progress
from guidegraph.graph.agent import Agent

# Each is a field of the agent's Context.
_PARTS = {
    "direct": "direct answers",
    "mode": "slow path",
    "rewrite": "query rewrite",
    "rerank": "rerank or filter",
    "graph_walk": "graph walk",
    "relational": "relational channel",
    "facts": "facts",
    "expansion": "expansion",
    "page_images": "page images",
}


def run_ablations(
    run: Run, name: str, kinds: Sequence[str] = (), parts: Sequence[str] = ()
) -> Iterator[Result]:
    chosen([name], QUESTION_SETS, "set")
    wanted = chosen(parts, _PARTS, "part")
    questions = read_questions(run.file(f"{name}/questions.jsonl"), kinds, run.limit)
    with (
        run.library(QUESTION_SETS[name]) as library,
        Agent(library, run.model) as agent,
    ):
        yield _ablate(name, agent, questions, wanted)


def _ablate(
    name: str, agent: Agent, questions: Sequence[ExamQuestion], parts: Sequence[str]
) -> Result:
    whole: list[Attempt] = []
    switched: dict[str, list[Attempt]] = {p: [] for p in parts if not _cannot_run(agent, p)}
    # A question at a time, while the encoders still remember its passages.
    for question in progress(questions, "Asking"):
        whole.append(attempt(agent, question))
        for part, attempts in switched.items():
            attempts.append(attempt(agent, question, **_switched(agent, part)[1]))
    rows = [Row(label="as configured", n=len(whole), figures=_figures(whole))]
    for part in parts:
        label = _switched(agent, part)[0]
        if part in switched:
            scores = _figures(switched[part]) | _changes(whole, switched[part])
            rows.append(Row(label=label, n=len(whole), figures=scores))
        else:
            rows.append(Row(label=label, remark=f"not run: needs {_cannot_run(agent, part)}"))
    notes = ["A change is the mean difference from the first row, question by question."]
    notes += model_notes(agent, [each.fell_back for each in whole])
    return Result(name=f"ablations on {name}", rows=rows, notes=notes)


def _switched(agent: Agent, part: str) -> tuple[str, dict[str, Any]]:
    """A part that the settings leave off is switched on instead."""
    if part == "mode":
        return "always fast", {"mode": "fast"}
    if getattr(agent.resources.settings, part):
        return f"no {_PARTS[part]}", {part: False}
    return f"with {_PARTS[part]}", {part: True}


def _cannot_run(agent: Agent, part: str) -> str:
    chat = agent.resources.chat
    if part == "page_images" and not (chat and chat.sees):
        return "a model that sees"
    return "a model" if part == "direct" and not chat else ""


def _figures(attempts: Sequence[Attempt]) -> dict[str, Figure]:
    overall = figures(attempts)
    return measured(
        {
            "recall@5": overall.get("recall@5"),
            "right": overall.get("right"),
            "parts found": overall.get("parts found"),
            "unanswerable refused": mean(a.refused for a in attempts if not a.question.hops),
        }
    )


def _changes(before: Sequence[Attempt], after: Sequence[Attempt]) -> dict[str, Figure]:
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.question.hops]
    right = (new.right - old.right for old, new in pairs if old.question.answer_terms)
    return measured(
        {
            "change in recall@5": mean((new.recall - old.recall for old, new in pairs), "change"),
            "change in right": mean(right, "change"),
        }
    )
