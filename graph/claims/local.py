"""The check without a language model: a fitted weighing of rules and an entailment model."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guidegraph.graph.claims.abbreviations import spell_out
from guidegraph.graph.claims.choices import check_choices
from guidegraph.graph.claims.exact import exact_faults
from guidegraph.graph.claims.limits import check_headings, check_limits
from guidegraph.graph.claims.numbers import check_numbers
from guidegraph.graph.claims.stance import check_negation, check_strength
from guidegraph.graph.claims.statements import (
    Case,
    choose_support,
    cut_statements,
    premise,
    split_sentences,
)
from guidegraph.graph.claims.terms import check_columns, check_names, check_rivals, check_slots
from guidegraph.graph.claims.unmodelled import is_excerpt
from guidegraph.kg.clinical.comparison import compare
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.patient import read_patient
from guidegraph.kg.clinical.shorthand import write_out_figures
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.encoders.adapters import adapter_for
from guidegraph.kg.encoders.configured import load_entailment
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import is_latin
from guidegraph.kg.weights import Features, Profile, fitted

_LONGEST_STATEMENT = 3_000
_MOST_NUMBERS = 25
_READ_WHOLE = 700  # characters of evidence; of more, the model reads what bears on the claim
_LARGEST_ODDS, _DOUBTFUL_ODDS = 7.0, -2.0  # as logarithms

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
_ATTRIBUTION = re.compile(
    r"(?i)^(?:according to (?:the|this) (?:guidelines?|label|source|evidence),|"
    r"(?:the|this) (?:guidelines?|label|source|evidence) (?:says?|states?|notes?)(?: that)?) "
)
_PIECE = re.compile(r"[^\W\d]{1,6}|\d{1,2}|\S")  # at least as many as a tokenizer would cut


class Doubt(NamedTuple):
    """What is known of one sentence of a claim."""

    reasons: list[str]
    features: Features | None = None  # none if the reasons, or their absence, settle it


def local_faults(claim: str, evidence: str, question: str, settings: LibrarySettings) -> list[str]:
    model, reasons = fitted(settings, "claim", claim_profile(settings)), []
    for found, features in doubts(claim, evidence, question, settings):
        if features is None or model.score(features) <= 0:
            unexplained = ["The claim does not follow from the evidence."] * bool(features)
            reasons += found or unexplained
    return reasons


def claim_profile(settings: LibrarySettings) -> Profile:
    return "tuned" if adapter_for(settings, settings.entailment) else "untuned"


def entailment_pair(claim: str, evidence: str, question: str) -> tuple[str, str]:
    return "\n".join(filter(None, [clean(evidence), clean(question)])), clean(claim)


def doubts(claim: str, evidence: str, question: str, settings: LibrarySettings) -> Iterator[Doubt]:
    printed = evidence
    claim, evidence = clean(claim), clean(evidence)
    claim, evidence = spell_out(claim, evidence), spell_out(evidence, claim)
    sentences, statements = cut_statements(claim), cut_statements(evidence)
    # A claim has no headings: each of its lines says something.
    titles = dict.fromkeys(heading for sentence in sentences for heading in sentence.headings)
    sentences += [Statement(text) for title in titles for text in split_sentences(title)]
    if not (sentences and statements and any(map(str.isalnum, claim))):
        yield Doubt(["The claim or its evidence is empty."])
    elif _folded(claim) != _folded(evidence):
        asked = Statement(write_out_figures(clean(question)))
        for text in (_ATTRIBUTION.sub("", sentence.text) for sentence in sentences):
            if (settled := _settled(text, statements)) is not None:
                yield Doubt(settled)
                continue
            short = [s for s in statements if len(s.text) <= _LONGEST_STATEMENT]
            case = Case(
                Statement(text), choose_support(Statement(text).tokens, short), short, asked
            )
            if not all(is_latin(statement.text) for statement in case.support):
                yield Doubt(["A translation cannot be checked against its evidence."])
                continue
            faults = [fault for rule in _RULES for fault in rule(case)]
            if exact := exact_faults(text, f"{printed}\n{evidence}", question, settings):
                yield Doubt([*exact, *faults])
            elif faults and not (case.novel[1:] or question):  # about a near copy, rules are right
                yield Doubt(faults)
            else:
                read = evidence if len(evidence) <= _READ_WHOLE else premise(case.support, short)
                yield _weighed(case, faults, entailment_pair(text, read, question), settings)


def _folded(text: str) -> str:
    return " ".join(text.lower().split()).rstrip(".。")


def _settled(text: str, statements: list[Statement]) -> list[str] | None:
    """The faults of a sentence that is a copy, or that cannot be checked. None for any other."""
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
    return None


def _copy_faults(claim: Statement, sources: list[Statement]) -> list[str]:
    """Even a sentence that is copied whole can leave its heading's limit behind."""
    return min((list(check_headings(claim, source)) for source in sources), key=len)


def _weighed(
    case: Case, faults: list[str], pair: tuple[str, str], settings: LibrarySettings
) -> Doubt:
    """Rules are often wrong about a claim in other words, so there they are only features."""
    model = load_entailment(settings)
    if not {"entailment", "contradiction"} <= set(model.labels):
        raise EncoderError(
            f"{settings.entailment} is not an entailment model. Set GUIDEGRAPH_ENTAILMENT to one."
        )
    if len(_PIECE.findall(" ".join(pair))) >= model.max_tokens:
        pair = premise(case.support, case.statements), pair[1]
    if len(_PIECE.findall(" ".join(pair))) >= model.max_tokens:
        return Doubt(["The claim and the sentences that bear on it are too long to check."])
    # It often misreads a list or a table, and does better with the sentences that they stand for.
    closest = " ".join(statement.text for statement in case.support)[:_READ_WHOLE]
    logits = model.logits([pair, entailment_pair(pair[1], closest, case.asked.text)])
    column = list(model.labels).index("entailment")
    odds = logits[:, column] - np.logaddexp.reduce(np.delete(logits, column, 1), axis=1)
    whole, near = np.clip(odds, -_LARGEST_ODDS, _LARGEST_ODDS).tolist()
    if not faults and not (case.novel or case.asked.text) and max(whole, near) > _DOUBTFUL_ODDS:
        return Doubt([])  # of a claim in the evidence's own words, the rules miss little
    copied = 1 - len(case.novel) / max(len(case.claim.keys), len(case.novel), 1)
    features = {
        "bias": 1.0,
        "entailment": whole,
        "entailment, by the closest": near,
        "entailment, at best, if no fault": max(whole, near) * (not faults),
        "copied": copied,
        "only its words": float(not case.novel),
        "only its words, and no fault": float(not (case.novel or faults)),
        "a fault": float(bool(faults)),
        "a fault, by how much is copied": bool(faults) * copied**3,
        "a fault, with a question": float(bool(faults and case.asked.text)),
    }
    features |= {re.sub(r'"[^"]*"', "_", fault): 1.0 for fault in faults}
    verdicts = compare(read_patient(case.asked, []), case.support[0]).values()
    features |= {f"patient {verdict}": 1.0 for verdict in verdicts}
    return Doubt(faults, features)
