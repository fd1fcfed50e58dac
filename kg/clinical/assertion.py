"""Whether a clause affirms or denies, advises for or against, and how firmly."""

import re

from guidegraph.kg.clinical.conditions import IF_WORDS, WHO_WORDS
from guidegraph.kg.clinical.rules import read_rules, whole_words
from guidegraph.kg.clinical.tokens import Token, wording


def _any_of(*names: str) -> re.Pattern[str]:
    return whole_words(*(read_rules("assertion")[name] for name in names))


# Each is for lower-case text.
NEGATION = _any_of("negation")
PROHIBITION = _any_of("prohibition")
AGAINST = _any_of("prohibition", "unsuitability")
WARNING = _any_of("prohibition", "unsuitability", "stopping")
LIFTED_WARNING = re.compile(
    rf"{NEGATION.pattern}(?: [\w-]+){{0,4}} {_any_of('unsuitability', 'stopping').pattern}"
)
DOUBT = re.compile(rf"\?|{_any_of('doubt').pattern}")
ANIMALS = _any_of("animals")
NARRATION = _any_of("narration", "animals")

CONTRASTS = {"but", "whereas", "however", "although", "though", "while", ";"}

_NEGATIVE = _any_of("negation", "implied_negation", "unsuitability", "stopping")
_DENIAL = _any_of("denial")
_DENIAL_ENDS = re.compile(rf"{_DENIAL.pattern}[ -]$")
_DENIED_FINDING = re.compile(rf"^\s*{_DENIAL.pattern} +|\s+(?:absent|denied)\s*$", re.IGNORECASE)
_LONGEST_DENIAL = 50
_ADVICE = _any_of("advice")
_INSTRUCTION = _any_of("instruction")
_STRENGTHS = {1: _any_of("optional"), 2: _any_of("advised"), 3: _any_of("required")}
_ENDS_CONDITION = {",", ")", "|", "should", "must", "consider", "offer", "may"}


def is_denied(text: str, start: int) -> bool:
    """Whether what starts there is said to be absent, as in "no known asthma"."""
    return bool(_DENIAL_ENDS.search(text[max(0, start - _LONGEST_DENIAL) : start].lower()))


def without_denial(finding: str) -> str:
    """The "fever" of "no fever" or "fever absent"."""
    return _DENIED_FINDING.sub("", finding)


def is_negative(tokens: list[Token]) -> bool:
    """Whether any word of it could carry a negation."""
    return bool(_NEGATIVE.search(wording(tokens).replace("less ", "")))


def main_clause(clause: list[Token]) -> list[Token]:
    """Without each run from "if" or the like to the next comma, or to the main verb."""
    main, inside = [], False
    for token in clause:
        opens = token.text in IF_WORDS or token.text in WHO_WORDS
        inside = opens or (inside and token.text not in _ENDS_CONDITION)
        if not inside:
            main.append(token)
    return main


def stance(clause: list[Token]) -> int:
    """1 if it advises something, -1 if it advises against, 0 if neither or both."""
    main = main_clause(clause)
    if AGAINST.search(wording(main)):
        return 0 if any(token.text == "instead" for token in clause) else -1
    return 1 if _ADVICE.search(wording(main)) and not is_negative(main) else 0


def warns(clause: list[Token]) -> bool:
    """ "If it is contraindicated, offer another" warns of neither."""
    main = wording(main_clause(clause))
    return bool(WARNING.search(main)) and not LIFTED_WARNING.search(main)


def strengths(tokens: list[Token]) -> set[int]:
    """1 for "consider", 2 for "offer" and 3 for "must"."""
    text = wording(main_clause(tokens))
    return {level for level, pattern in _STRENGTHS.items() if pattern.search(text)}


def advises(tokens: list[Token]) -> bool:
    doses = any(token.facet in ("#mg", "#%", "#mmHg") for token in tokens)
    return doses or bool(strengths(tokens) or _INSTRUCTION.search(wording(tokens)))
