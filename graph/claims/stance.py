"""A claim must keep its evidence's negations and strength."""

import re
from collections.abc import Iterator

from guidegraph.graph.claims.statements import Case
from guidegraph.kg.clinical.assertion import CONTRASTS, is_negative, main_clause, stance, strengths
from guidegraph.kg.clinical.tokens import Token, keys, split_at, wording

_NEGATORS = {"not", "no", "never", "without", "nor", "neither"}
# A claim with the first kind of word needs evidence with the second.
_OVERSTATED = [
    (re.compile(rf"\b(?:{claimed})\b"), re.compile(rf"\b(?:{stated})"))
    for claimed, stated in [
        (
            r"(?:all|every) (?:\w+ )?(?:patient|person|people|adult|child|case)\w*"
            r"|always|invariably|everyone|regardless|irrespective|whatever|whether or not",
            r"always|all\b|every|each|any|regardless|irrespective|whatever|whether|independent",
        ),
        (
            r"proven?|proved|proves|definite\w*|conclusive\w*|guarantee\w*|certainly|cure[sd]?",
            r"prove|definit|conclusiv|guarantee|certain|cur[ea]|establish|confirm|demonstrat",
        ),
        (r"completely|entirely|eliminates?", r"complete|entire|total|full|eliminat|all\b"),
        (r"safe(?:ly)?|harmless", r"safe|harmless|tolerated"),
        (r"contraindicated", r"contra ?indicat|must not|do not|should not|never"),
        (r"never", r"never|not\b|no\b|contraindicat"),
        (r"(?:the )?only (?:\w+ )?(?:drug|treatment|option|way|cause)", r"only|sole"),
    ]
]
_HEDGED = re.compile(r"\b(?:may|might|possibl\w+|appears?|seems?|suggests?|potential\w*|could)\b")
_SOFT = re.compile(r"\b(?:can|likel\w+|probabl\w+|some\w*|risk|tend\w*|thought|chance|worth)\b")


def check_negation(case: Case) -> Iterator[str]:
    claimed = list(split_at(case.claim.tokens, CONTRASTS))
    stated = [clause for s in case.support for clause in split_at(s.tokens, CONTRASTS)]
    for ours, theirs, side in ((claimed, stated, "claim"), (stated, claimed, "evidence")):
        for word in _negated(ours):
            echoes = [clause for clause in theirs if word.key in keys(clause)]
            plain = any(word.key in keys(c) and not is_negative(c) for c in ours)
            if echoes and not plain and not any(map(is_negative, echoes)):
                yield f'Only the {side} negates "{word.text}".'
    if _negated(claimed) and not is_negative(case.context) and stance(case.claim.tokens) < 0:
        yield "The claim advises against something, and the evidence does not."
    for clause in claimed:
        if not (side_taken := stance(clause)):
            continue
        for token in main_clause(clause):
            if token.kind not in ("drug", "class", "group"):
                continue
            about = [other for other in stated if token.key in keys(main_clause(other))]
            excepted = _has(clause, {"if", "when", "only", "unless"}) and any(
                _has(other, {"unless", "except", "only"}) for other in [clause, *about]
            )
            if about and not excepted and all(stance(other) == -side_taken for other in about):
                yield f'The evidence advises the opposite about "{token.text}".'


def _has(tokens: list[Token], words: set[str]) -> bool:
    return any(token.text in words for token in tokens)


def _negated(clauses: list[list[Token]]) -> list[Token]:
    heads = []
    for clause in clauses:
        for index, token in enumerate(clause):
            following = clause[index + 1 : index + 5]
            if token.text in _NEGATORS and not _has(following[:1], {"only", ",", "they"}):
                heads += [other for other in following if other.kind != "glue"][:1]
    return heads


def _closest(clause: list[Token], case: Case) -> list[Token]:
    stated = [part for s in case.support for part in split_at(s.tokens, CONTRASTS)]
    return max(stated, key=lambda other: len(keys(other) & keys(clause)))


def _late_levels(tokens: list[Token]) -> set[int]:
    """In "people who smoke are required to stop" no comma shows where the condition ends."""
    return (
        {3} if re.search(r"\b(?:are|is) required to|\bha(?:s|ve) to\b", wording(tokens)) else set()
    )


def check_strength(case: Case) -> Iterator[str]:
    claim, evidence = wording(case.claim.tokens), wording(case.context)
    for claimed, stated in _OVERSTATED:
        if (word := claimed.search(claim)) and not stated.search(evidence):
            yield f'The evidence does not go as far as "{word[0]}".'
    for clause in split_at(case.claim.tokens, CONTRASTS):
        closest = _closest(clause, case)
        ours = strengths(clause) or _late_levels(clause)
        theirs = strengths(closest) or strengths(case.said)
        text, source = wording(main_clause(clause)), wording(main_clause(closest))
        firmer = ours and 1 not in ours and theirs == {1}
        must = 3 in ours and theirs and 3 not in theirs and not re.search("should|not", source)
        if firmer or must:
            yield "The claim is firmer than the evidence."
        elif re.search(r"consider|optional", text) and theirs and min(theirs) > 1:
            if "consider" not in evidence:
                yield "The claim is weaker than the evidence."
        elif not ours and (hedge := _dropped_hedge(clause, closest)):
            yield f'The claim leaves out the evidence\'s "{hedge}".'


def _dropped_hedge(clause: list[Token], stated: list[Token]) -> str:
    text = wording(clause)
    if _HEDGED.search(text) or _SOFT.search(text):
        return ""
    for index, token in enumerate(stated):
        if token.text in ("may", "might", "could"):
            verb = [other for other in stated[index + 1 : index + 4] if other.kind != "glue"][:1]
            if keys(verb) & keys(clause):
                return token.text
    return ""
