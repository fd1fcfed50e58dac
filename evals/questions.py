"""A set of questions, and the two measures of an answer."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from guidegraph.kg.library import checked_query
from guidegraph.kg.text import word_count

BROAD_KINDS = frozenset({"review", "set", "compare", "changed"})
_MOST_WORDS, _MOST_WORDS_IN_A_LIST = 250, 400
_DASH = re.compile("[‐-―−﹣－]")
_MARKUP = re.compile(r"\\(?=[^\w\s])|\*\*")

Query = Annotated[str, AfterValidator(checked_query)]
_Term = Annotated[str, StringConstraints(pattern=r"\S")]


class Place(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    document: str
    page: int | None = Field(default=None, ge=1)


class ExamQuestion(BaseModel, coerce_numbers_to_str=True):
    id: str = ""
    kind: str = ""
    question: Query
    history: list[Query] = []
    hops: list[Annotated[list[Place], Field(min_length=1)]]  # none: the library does not answer
    answer_terms: list[Annotated[list[_Term], Field(min_length=1)]] = []
    must_not: list[_Term] = []

    @property
    def is_direct(self) -> bool:
        return self.kind not in BROAD_KINDS


def recall_at_5(question: ExamQuestion, evidence: Iterable[Place]) -> float:
    """The share of hops with a place among the first five distinct pages."""
    first = list(dict.fromkeys(evidence))[:5]
    return sum(meets(hop, first) for hop in question.hops) / len(question.hops)


def faults(question: ExamQuestion, text: str, cited: Sequence[Place], refused: bool) -> list[str]:
    """Why an answer to an answerable question is not right; nothing if it is."""
    if refused:
        return ["refused"]
    found = [f"lacks {group[0]!r}" for group in question.answer_terms if not holds(text, group)]
    found += [f"holds {term!r}" for term in question.must_not if holds(text, [term])]
    if not any(meets(hop, cited) for hop in question.hops):
        found.append("cites no listed page")
    is_long_kind = question.kind == "list" or not question.is_direct
    if word_count(text) > (_MOST_WORDS_IN_A_LIST if is_long_kind else _MOST_WORDS):
        found.append("too long")
    return found


def parts_found(question: ExamQuestion, text: str, cited: Sequence[Place], refused: bool) -> float:
    """Of a broad question: the lower of the share of its terms held, and of its hops cited."""
    if refused or word_count(text) > _MOST_WORDS_IN_A_LIST:
        return 0
    groups = [holds(text, group) for group in question.answer_terms] or [True]
    hops = [meets(hop, cited) for hop in question.hops]
    return min(sum(groups) / len(groups), sum(hops) / len(hops))


def holds(text: str, terms: Sequence[str]) -> bool:
    """Whatever the case, spacing and dash; never from mid-word, nor inside a longer number."""
    text = _plain(_MARKUP.sub("", text))
    for term in filter(None, ("".join(_plain(term).split()) for term in terms)):
        before = r"(?<!\d)(?<!\d[.,])" if term[0].isdigit() else ""
        before += "(?<![a-z])" if "a" <= term[0] <= "z" else ""
        after = r"(?![.,]?\d)" if term[-1].isdigit() else ""
        if re.search(before + r"\s*".join(map(re.escape, term)) + after, text):
            return True
    return False


def _plain(text: str) -> str:
    return _DASH.sub("-", unicodedata.normalize("NFKC", text).lower())


def meets(hop: Sequence[Place], places: Sequence[Place]) -> bool:
    return any(
        listed.document == place.document and listed.page in (None, place.page)
        for listed in hop
        for place in places
    )
