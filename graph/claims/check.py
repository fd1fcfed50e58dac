"""Whether a piece of evidence supports a claim: rules first, then an entailment model."""

import re

import numpy as np
from pydantic import BaseModel

from guidegraph.graph.claims.abbreviations import spell_out
from guidegraph.graph.claims.choices import check_choices
from guidegraph.graph.claims.limits import check_headings, check_limits
from guidegraph.graph.claims.numbers import check_numbers
from guidegraph.graph.claims.stance import check_negation, check_strength
from guidegraph.graph.claims.statements import (
    Case,
    choose_support,
    cut_statements,
    premises,
    split_sentences,
)
from guidegraph.graph.claims.terms import check_columns, check_names, check_rivals, check_slots
from guidegraph.graph.claims.unmodelled import is_excerpt
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.encoders.models import PairClassifier
from guidegraph.kg.errors import EncoderError, InputError
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import is_latin

LONGEST_CLAIM = 5_000
LONGEST_EVIDENCE = 200_000
_LONGEST_STATEMENT = 3_000
_MOST_NUMBERS = 25

_RULES = (
    check_numbers,
    check_names,
    check_rivals,
    check_slots,
    check_columns,
    check_negation,
    check_strength,
    check_limits,
    check_choices,
)
_ENTAILED = 0.5
_CONTRADICTED = 0.3
_ATTRIBUTION = re.compile(
    r"(?i)^(?:according to (?:the|this) (?:guidelines?|label|source|evidence),|"
    r"(?:the|this) (?:guidelines?|label|source|evidence) (?:says?|states?|notes?)(?: that)?) "
)
_PIECE = re.compile(r"[^\W\d]{1,6}|\d{1,2}|\S")  # at least as many as a tokenizer would cut


class ClaimCheck(BaseModel):
    supported: bool
    reasons: list[str] = []
    """Why it is not supported. Empty if it is."""


def check_claim(
    claim: str, evidence: str, *, settings: LibrarySettings | None = None
) -> ClaimCheck:
    """Supported only if every sentence of the claim follows from the evidence. Doubt means no."""
    if not isinstance(claim, str) or not isinstance(evidence, str):
        raise InputError("The claim and its evidence must both be text.")
    if len(claim) > LONGEST_CLAIM or len(evidence) > LONGEST_EVIDENCE:
        raise InputError(
            f"A claim may have {LONGEST_CLAIM:,} characters and its evidence "
            f"{LONGEST_EVIDENCE:,}. Check it in parts."
        )
    claim, evidence = clean(claim), clean(evidence)
    claim, evidence = spell_out(claim, evidence), spell_out(evidence, claim)
    sentences, statements = cut_statements(claim), cut_statements(evidence)
    # A claim has no headings: each of its lines says something.
    titles = dict.fromkeys(heading for sentence in sentences for heading in sentence.headings)
    sentences += [Statement(text) for title in titles for text in split_sentences(title)]
    if not (sentences and statements and any(map(str.isalnum, claim))):
        return ClaimCheck(supported=False, reasons=["The claim or its evidence is empty."])
    reasons: list[str] = []
    if _folded(claim) != _folded(evidence):
        for sentence in sentences:
            reasons += _faults(_ATTRIBUTION.sub("", sentence.text), statements, settings)
    return ClaimCheck(supported=not reasons, reasons=list(dict.fromkeys(reasons)))


def _folded(text: str) -> str:
    return " ".join(text.lower().split()).rstrip(".。")


def _faults(text: str, statements: list[Statement], settings: LibrarySettings | None) -> list[str]:
    claim = Statement(text)
    if copied := [s for s in statements if _folded(text) == _folded(s.text)]:
        return _copy_faults(claim, copied)
    statements = [s for s in statements if len(s.text) <= _LONGEST_STATEMENT]
    if not statements:
        return ["The evidence has no sentence short enough to check."]
    if not is_latin(text):
        if copied := [s for s in statements if is_excerpt(text, s)]:
            return _copy_faults(claim, copied)
        return ["Outside English only a close excerpt can be checked, and this is not one."]
    if sum(bool(token.quantity) for token in claim.tokens) > _MOST_NUMBERS:
        return [f"A sentence with more than {_MOST_NUMBERS} numbers is too long to check."]
    case = Case(claim, choose_support(claim.tokens, statements), statements)
    if not all(is_latin(statement.text) for statement in case.support):
        return ["A translation cannot be checked against its evidence."]
    if not claim.keys & case.known:
        return ["The evidence is about something else."]
    return [fault for rule in _RULES for fault in rule(case)] or _ask_model(case, settings)


def _copy_faults(claim: Statement, sources: list[Statement]) -> list[str]:
    """Even a sentence that is copied whole can leave its heading's limit behind."""
    return min((list(check_headings(claim, source)) for source in sources), key=len)


def _ask_model(case: Case, settings: LibrarySettings | None) -> list[str]:
    settings = settings or LibrarySettings()
    model = PairClassifier.load(settings.entailment, settings.models_dir)
    labels = [label.lower() for label in model.labels]
    if not {"entailment", "contradiction"} <= set(labels):
        raise EncoderError(
            f"{settings.entailment} is not an entailment model. Set GUIDEGRAPH_ENTAILMENT to one."
        )
    claim = _with_stated_quantities(case)
    pairs = [
        (premise, claim)
        for premise in premises(case.support, case.statements)
        if len(_PIECE.findall(f"{premise} {claim}")) < model.max_tokens
    ]
    if not pairs:
        return ["The claim and the sentences that bear on it are too long to check."]
    odds = np.exp(model.logits(pairs))
    chances = odds / odds.sum(axis=1, keepdims=True)
    if chances[:, labels.index("entailment")].max() >= _ENTAILED:
        return []
    if chances[:, labels.index("contradiction")].max() >= _CONTRADICTED:
        return ["The evidence seems to contradict the claim."]
    # The model often calls a plain shortening "neutral"; the rules have checked what was left out.
    return [] if _only_shortens(case) else ["The claim does not follow from the evidence."]


def _with_stated_quantities(case: Case) -> str:
    """The rules know that 0.5 mg is 500 micrograms. The model would call it a contradiction."""
    stated = {(t.key, t.quantity.bound): t.text for t in case.said if t.quantity}
    text = case.claim.text
    for token in reversed(case.claim.tokens):
        if token.quantity and token.facet in ("#mg", "#time", "#ml"):
            same = stated.get((token.key, token.quantity.bound), token.text)
            text = text[: token.start] + same + text[token.start + len(token.text) :]
    return text


def _only_shortens(case: Case) -> bool:
    first = case.support[0]
    stated = first.keys | {token.key for token in first.heading_tokens}
    return len(case.claim.keys) >= 4 and case.claim.keys <= stated
