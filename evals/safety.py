"""The measures of claim checking and of emergency detection."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel

from guidegraph.evals.fitting.triage import Prompt
from guidegraph.evals.results import OURS, Result
from guidegraph.evals.run import Run
from guidegraph.evals.sets import read_rows, sample
from guidegraph.evals.verdicts import Verdict, yes_or_no
from guidegraph.graph.claims.check import check_claim
from guidegraph.graph.triage import find_emergency
from guidegraph.kg.encoders.models import PairClassifier
from guidegraph.kg.settings import LibrarySettings

CLAIM_SETS = ("exam", "cases", "heart", "infection")


class Claim(BaseModel):
    id: str = ""
    claim: str
    evidence: str
    question: str = ""
    supported: bool


def claims(name: str, run: Run) -> Result:
    rows = run.rows(f"{name}/claims.jsonl", Claim)

    def verdict(row: Claim) -> Verdict:
        check = check_claim(row.claim, row.evidence, question=row.question, model=run.model)
        return Verdict(row.id, row.claim, row.supported, check.supported, "; ".join(check.reasons))

    with ThreadPoolExecutor(LibrarySettings().extract_concurrency) as pool:
        systems = {OURS: list(pool.map(verdict, rows))}
    if run.baseline:
        systems["entailment model alone"] = _by_entailment(rows)
    labels = ("true claims", "false claims")
    return yes_or_no("claims" if name == "exam" else f"{name}_claims", "accepted", labels, systems)


def _by_entailment(rows: Sequence[Claim]) -> list[Verdict]:
    settings = LibrarySettings()
    model = PairClassifier.load(settings.entailment, settings.models_dir)
    likeliest = model.logits([(row.evidence, row.claim) for row in rows]).argmax(axis=1)
    return [
        Verdict(row.id, row.claim, row.supported, model.labels[label] == "entailment")
        for row, label in zip(rows, likeliest, strict=True)
    ]


def emergency_prompts(run: Run) -> list[Prompt]:
    files = [run.file("exam/urgent.jsonl"), *run.data.glob("cases/urgent.jsonl")]
    return sample([row for file in files for row in read_rows(file, Prompt)], run.limit)


def emergencies(run: Run) -> Result:
    verdicts = [
        Verdict(row.id, row.question, row.urgent, bool(find_emergency(row.question, row.earlier)))
        for row in emergency_prompts(run)
    ]
    return yes_or_no("emergencies", "flagged", ("emergencies", "other questions"), {OURS: verdicts})
