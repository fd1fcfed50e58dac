"""Whether a piece of evidence supports a claim."""

from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import BaseModel

from guidegraph.graph.claims import judge
from guidegraph.graph.claims.exact import exact_faults
from guidegraph.graph.claims.local import local_faults
from guidegraph.graph.context import AgentSettings
from guidegraph.graph.errors import StepFailed
from guidegraph.kg.errors import InputError
from guidegraph.kg.library import MAX_QUERY_CHARACTERS
from guidegraph.kg.settings import LibrarySettings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

LONGEST_CLAIM = 5_000
LONGEST_EVIDENCE = 200_000


class ClaimCheck(BaseModel):
    supported: bool
    reasons: list[str] = []
    """Why it is not supported. Empty if it is."""
    by_model: bool = False
    """Whether a language model judged its meaning."""


def check_claim(
    claim: str,
    evidence: str,
    *,
    question: str | None = None,
    model: "str | BaseChatModel | None" = None,
    settings: LibrarySettings | AgentSettings | None = None,
) -> ClaimCheck:
    """Supported only if all of the claim follows from the evidence and the question's facts.

    If the model gives no judgement that can be trusted, the claim is checked without it.
    """
    question = "" if question is None else question
    if not all(isinstance(text, str) for text in (claim, evidence, question)):
        raise InputError("The claim, its evidence and the question must all be text.")
    limits = [
        (claim, LONGEST_CLAIM),
        (evidence, LONGEST_EVIDENCE),
        (question, MAX_QUERY_CHARACTERS),
    ]
    if any(len(text) > most for text, most in limits):
        raise InputError(
            f"A claim may have {LONGEST_CLAIM:,} characters, its evidence {LONGEST_EVIDENCE:,} "
            f"and the question {MAX_QUERY_CHARACTERS:,}. Check it in parts."
        )
    local = settings if isinstance(settings, LibrarySettings) else LibrarySettings()
    if model is not None and claim.strip() and evidence.strip():
        if reasons := exact_faults(claim, evidence, question, local):
            return ClaimCheck(supported=False, reasons=reasons)
        with suppress(StepFailed):
            agent = settings if isinstance(settings, AgentSettings) else AgentSettings()
            reasons = _objections(claim, evidence, question, model, agent)
            return ClaimCheck(supported=not reasons, reasons=reasons, by_model=True)
    reasons = list(dict.fromkeys(local_faults(claim, evidence, question, local)))
    return ClaimCheck(supported=not reasons, reasons=reasons)


def _objections(
    claim: str, evidence: str, question: str, model: "str | BaseChatModel", settings: AgentSettings
) -> list[str]:
    from guidegraph.graph.chat import load_chat, prompted

    sentence = {"kind": "statement", "text": claim, "sources": ["p1"]}
    case = judge.case_for_judge(question, [{"id": "p1", "text": evidence}], [sentence])
    reply = load_chat(model, settings).structured(judge.Judgement, prompted(judge.JUDGE, case))
    return [objection for objection in judge.objections(reply.value, 1) if objection]
