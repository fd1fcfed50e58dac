"""BLEU and BERTScore against reference answers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasChoices, BaseModel, Field

from guidegraph.evals.exam import model_notes
from guidegraph.evals.questions import Query
from guidegraph.evals.replies import ALONE, Reply, Respondent
from guidegraph.evals.results import Case, Figure, Result, Row, estimate, mean, measured, median
from guidegraph.evals.run import Run
from guidegraph.evals.sets import chosen
from guidegraph.evals.workspace import Workspace, downloading, progress, require
from guidegraph.graph.agent import Agent
from guidegraph.graph.errors import StepFailed
from guidegraph.kg.text import word_count

SETS = {
    "medquad": "medquad/references.jsonl",
    "graphrag_medical": "graphrag_medical/questions.jsonl",
}
_WITHOUT, _WITH = "without the graph", "with the graph"


class Referenced(BaseModel):
    id: str
    question: Query
    reference: str = Field(pattern=r"\S", validation_alias=AliasChoices("reference", "answer"))


def run_references(run: Run, scorer_model: str, names: Sequence[str] = ()) -> Iterator[Result]:
    require("Scoring against references", "sacrebleu", "bert_score")
    scorer = None
    for name in chosen(names, SETS, "set"):
        rows = run.rows(SETS[name], Referenced)
        scorer = scorer or _bert_scorer(scorer_model)  # a failed download should waste no work
        with run.library(name) as library, Agent(library, run.model) as agent:
            result = _compare(name, agent, rows, scorer, run.work)
        if name == "medquad":
            result.notes.append("Its reference answers are themselves documents of the library.")
        yield result


def _compare(
    name: str, agent: Agent, rows: Sequence[Referenced], scorer: Any, work: Workspace
) -> Result:
    respondent, result = Respondent(agent, work), Result(name=name)
    references: list[str] = []
    replies: dict[str, list[Reply]] = {}
    for row in progress(rows, "Asking"):
        asked = [("user", row.question)]
        try:
            given = {ALONE: respondent.alone(asked)} if agent.resources.chat else {}
        except StepFailed as error:
            result.cases.append(
                Case(id=row.id, question=row.question, faults=[f"left out: {error}"])
            )
            continue
        given[_WITHOUT] = respondent.assisted(asked, graph_walk=False, relational=False)
        given[_WITH] = respondent.assisted(asked, graph_walk=True, relational=True)
        references.append(row.reference)
        for system, reply in given.items():
            replies.setdefault(system, []).append(reply)
    if not agent.resources.chat:
        result.rows.append(Row(label=ALONE, remark="not run: needs a model"))
    if not references:
        return result
    texts = {system: [reply.statements for reply in given] for system, given in replies.items()}
    # In one call, which encodes each distinct text once.
    every = [text for given in texts.values() for text in given]
    *_, f1 = scorer.score(every, references * len(texts), batch_size=8)
    for (system, answers), scores in zip(texts.items(), f1.view(len(texts), -1), strict=True):
        figures = {
            "BLEU": bleu(answers, references),
            "BERTScore F1": mean(scores.tolist(), "similarity"),
            "median words": median(map(word_count, answers), "count"),
        }
        result.rows.append(Row(label=system, n=len(answers), figures=measured(figures)))
    result.notes += [
        f"BLEU is sacrebleu's corpus score, from 0 to 1. BERTScore is from {scorer.model_type}, "
        f"layer {scorer.num_layers}, not rescaled. Both reward like wording, not safe advice.",
        *model_notes(agent, [reply.fell_back for reply in replies[_WITH]]),
    ]
    return result


def bleu(answers: Sequence[str], references: Sequence[str]) -> Figure:
    from sacrebleu import BLEU

    sentence = BLEU(effective_order=True)
    scores = [sentence.sentence_score(a, [r]) for a, r in zip(answers, references, strict=True)]
    counts = np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scores])

    def corpus(drawn: np.ndarray) -> float:
        *grams, written, expected = drawn.sum(axis=0).tolist()
        return BLEU.compute_bleu(grams[:4], grams[4:], written, expected, "exp").score / 100

    return estimate(counts, corpus, "similarity")


def _bert_scorer(name: str) -> Any:
    """On the layer that bert-score has tuned for this model, or else the last."""
    from bert_score import BERTScorer
    from bert_score.utils import model2layers
    from transformers import AutoConfig

    with downloading(name):
        last = AutoConfig.from_pretrained(name).num_hidden_layers
        return BERTScorer(name, model2layers.get(name) or model2layers.get(Path(name).name, last))
