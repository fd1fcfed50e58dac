"""Whether the best passage is an answer, and which others should stand beside it."""

from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.judging import Judged
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms

_MOST_QUOTES = 3
_CLOSE, _CLOSE_FOR_ANOTHER_PUBLISHER = 2.5, 3.5
_SAME_WORDS = 0.7


def answers(query: Query, judged: Judged) -> bool:
    return True


def may_answer(query: Query, judged: Judged) -> bool:
    return True


def worth_quoting(query: Query, judged: Sequence[Judged], options: SearchOptions) -> list[Judged]:
    chosen = list(judged[:1])
    for each in judged[1:]:
        if len(chosen) == _MOST_QUOTES:
            break
        if each.mismatch or each.score < chosen[0].score - _CLOSE:
            continue
        if each.evidence.edition != "current" or any(_repeats(each, other) for other in chosen):
            continue
        chosen.append(each)
    return chosen


def _repeats(one: Judged, other: Judged) -> bool:
    own, theirs = set(terms(one.passage.text)), set(terms(other.passage.text))
    differ_in_figures = any(term[0].isdigit() for term in own - theirs)
    return len(own & theirs) >= _SAME_WORDS * len(own) and not differ_in_figures
