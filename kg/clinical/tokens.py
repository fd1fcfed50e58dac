"""Reads a sentence as a row of typed tokens."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from guidegraph.kg.clinical.quantities import GRADE, Quantity, find_quantities
from guidegraph.kg.clinical.rules import read_rules
from guidegraph.kg.text import STOP_WORDS, stem

Kind = Literal["word", "glue", "quantity", "drug", "class", "group", "rival"]

_WORD = re.compile(r"[^\W\d_][^\W_]*(?:-\d+[a-z]?\b(?![.%-]\d| ?m?g))?|[,;:|()]")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_GLUE = STOP_WORDS | set(
    re.findall(
        r"\S+",
        """, ; : | ( ) not no never nor neither without unless except only must shall may whereas
        however although though because since until during per vs versus compared e g eg ie
        patient patients people person persons individual individuals anyone someone everyone both
        either each other others use used using take taken taking give given including include
        includes example respectively otherwise therefore thus whether provided among between""",
    )
)


# The name of each route, with whether it treats the whole body ("systemic") or one place.
ROUTES = {
    name: rule.get("reach", name) for name, rule in read_rules("lexicon")["rivals"]["route"].items()
}


@dataclass(frozen=True)
class Token:
    kind: Kind
    key: str  # the same for every way of writing it
    text: str
    start: int
    facet: str = ""  # tokens of one facet are alternatives to each other
    quantity: Quantity | None = None


@dataclass(frozen=True)
class _Lexicon:
    phrases: re.Pattern[str]
    meanings: list[tuple[Kind, str, str]]
    drug: re.Pattern[str]
    drug_names: frozenset[str]
    not_drugs: frozenset[str]

    def is_drug(self, word: str) -> bool:
        return word in self.drug_names or (
            word not in self.not_drugs and bool(self.drug.fullmatch(word))
        )


@cache
def _lexicon() -> _Lexicon:
    data = read_rules("lexicon")
    drugs = data["drugs"]
    tables: list[tuple[Kind, str, dict[str, dict[str, str]]]] = [
        ("word", "", data["synonyms"]),
        ("class", "class", drugs["classes"]),
        *(("group", facet, table) for facet, table in data["groups"].items()),
        *(("rival", facet, table) for facet, table in data["rivals"].items()),
    ]
    patterns = "|".join(f"({rule['words']})" for *_, table in tables for rule in table.values())
    endings, starts = ("|".join(drugs[name].split()) for name in ("stems", "prefixes"))
    return _Lexicon(
        re.compile(rf"\b(?=\w)(?:{patterns})\b"),
        [(kind, key, facet) for kind, facet, table in tables for key in table],
        re.compile(
            rf"[a-z]{{2,}}(?:{endings})s?|(?:{endings})(?<=\w{{7}})|(?:{starts})[a-z]{{4,}}"
        ),
        frozenset(drugs["names"].split()),
        frozenset(drugs["not_drugs"].split()),
    )


def read_tokens(sentence: str) -> list[Token]:
    text = rest = sentence.lower()
    tokens = []

    def claim_span(token: Token) -> None:
        nonlocal rest
        tokens.append(token)
        end = token.start + len(token.text)
        rest = rest[: token.start] + "\0" * len(token.text) + rest[end:]

    for grade in GRADE.finditer(text):
        key = f"{grade[1]} {_ROMAN.get(grade[2], grade[2])}"
        claim_span(Token("group", key, grade[0], grade.start(), grade[1]))
    for quantity in find_quantities(text):
        written = text[quantity.start : quantity.end]
        facet = "#" + quantity.unit.partition("/")[0]
        claim_span(Token("quantity", quantity.key, written, quantity.start, facet, quantity))
    lexicon = _lexicon()
    for phrase in lexicon.phrases.finditer(rest):
        kind, key, facet = lexicon.meanings[(phrase.lastindex or 1) - 1]
        if kind == "word":
            claim_span(_word(key, phrase[0], phrase.start()))
        else:
            claim_span(Token(kind, key, phrase[0], phrase.start(), facet))
    tokens += [_word(word[0], word[0], word.start()) for word in _WORD.finditer(rest)]
    return sorted(tokens, key=lambda token: token.start)


def _word(word: str, written: str, start: int) -> Token:
    if word in _GLUE:
        return Token("glue", word, written, start)
    if _lexicon().is_drug(word):
        return Token("drug", stem(word), written, start, "drug")
    return Token("word", stem(word.replace("-", "")), written, start)


def keys(tokens: Iterable[Token]) -> set[str]:
    return {token.key for token in tokens if token.kind != "glue"}


def wording(tokens: Iterable[Token]) -> str:
    return " ".join(token.text for token in tokens)


def split_at(tokens: list[Token], markers: Iterable[str]) -> Iterator[list[Token]]:
    """Parts that each begin at one of these words."""
    part: list[Token] = []
    for token in tokens:
        if token.text in markers and keys(part):
            yield part
            part = []
        part.append(token)
    if part:
        yield part
