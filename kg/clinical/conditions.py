"""Finds the phrases of a statement that say for whom, and when, it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from guidegraph.kg.clinical.tokens import Token, keys, split_at, wording

IF_WORDS = {"if", "unless", "when", "except", "provided", "until", "excluding"}
WHO_WORDS = {"who", "whose"}
_OPENING = {"for", "in", "among", "during", "after", "before", "with", "at"}
_PEOPLE = re.compile(r"patients?|people|persons?|adults?|child(?:ren)?|those|wom[ae]n|individuals")
_DESCRIBING = {"with", "without", "aged", "taking", "on", "using", "receiving", "of", *WHO_WORDS}
_MAIN_VERBS = {"should", "must", "consider", "offer", "may", "can"}
_COPULAS = {"is", "are", "was", "were"}
_ASIDE = re.compile(
    r"\(? ?(?:including|such as|for example|eg|because|due to|so that|in order|which)\b"
)
_LEADS_ON = {"with", "and", "following", "of", "have", "are", *IF_WORDS, *WHO_WORDS}
_JOINTS = {"and", "but", "with", "aged", "taking", "(", ":", *WHO_WORDS}


@dataclass(frozen=True)
class Condition:
    tokens: list[Token]

    @property
    def names_people(self) -> bool:
        return bool(_PEOPLE.fullmatch(self.tokens[0].text))

    @property
    def is_exception(self) -> bool:
        return self.tokens[0].text in ("unless", "except", "excluding")

    @property
    def parts(self) -> list[list[list[Token]]]:
        """All of these must hold, each by any one of its alternatives."""
        return [
            list(split_at(part, {"or", ","}))
            for part in split_at(self.tokens, _JOINTS)
            if not re.search(r"\bfollowing\b|\bor without\b|\bany\b", wording(part))
        ]


def find_conditions(tokens: list[Token]) -> Iterator[Condition]:
    position = 0
    while position < len(tokens):
        if not _opens(tokens, position):
            position += 1
            continue
        end = position + 1
        while end < len(tokens) and not _closes(tokens, position, end):
            end += 1
        # "When discussing treatment" sets the scene and limits nothing.
        if not re.match(r"(?:when|before|after) \w+ing\b", wording(tokens[position:end])):
            yield Condition(tokens[position:end])
        position = end


def _opens(tokens: list[Token], position: int) -> bool:
    word, rest = tokens[position].text, tokens[position + 1 :]
    if word in IF_WORDS | WHO_WORDS:
        return True
    if word == "only":
        return bool(rest) and rest[0].text in _OPENING
    if _PEOPLE.fullmatch(word) and rest:
        is_example = position > 0 and tokens[position - 1].text == "including"
        return not is_example and (rest[0].text in _DESCRIBING or bool(rest[0].quantity))
    begins = not position or tokens[position - 1].text == ":"
    return begins and word in _OPENING and any(token.text in ",:" for token in rest)


def _closes(tokens: list[Token], start: int, position: int) -> bool:
    word, held, rest = tokens[position].text, tokens[start:position], tokens[position:]
    has_own_verb = any(token.text in IF_WORDS | WHO_WORDS for token in held)
    if word == ":":  # "in people with:" goes on in the list's item
        return held[-1].text not in _LEADS_ON
    if word == ",":  # "with asthma, gout, or diabetes" is one condition
        ahead = takewhile(lambda token: token.text not in _MAIN_VERBS | IF_WORDS, rest[:7])
        return not re.match(r"(?:, (?:[^ ,]+ ){1,2})*(?:, )?or ", wording(ahead))
    if word == "to":  # a purpose, as in "to lower the pressure"
        return len(keys(held)) > 2 and not has_own_verb and rest[1:2] != [] and not rest[1].facet
    if _PEOPLE.fullmatch(word):  # further people, but not the subject of "if the patient has"
        return held[0].text not in IF_WORDS and _opens(tokens, position)
    return (
        word in {";", "|", ")", *_MAIN_VERBS, *IF_WORDS}
        or (word in _COPULAS and not has_own_verb)
        or bool(_ASIDE.match(wording(rest[:3])))
    )
