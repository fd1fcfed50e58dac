"""Whether the best passage is an answer, and which others should stand beside it."""

import math
from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.judging import Judged
from guidegraph.graph.reasoners.extractive.ranges import range_fit
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms

_SURE, _ENOUGH, _WORTH_FOLLOWING = 2.0, -0.3, -2.0
_FOREIGN, _FOREIGN_COVERAGE = 10, 0.25
_LEAST_MARGIN, _ROW_MARGIN = -10, -6
_MOST_QUOTES = 3
_CLOSE, _CLOSE_FOR_ANOTHER_PUBLISHER = 2.5, 5.0
_LESS_SURE = 3.0
_CLOSE_ROW, _MOST_ROWS = 1.8, 6
_SAME_WORDS = 0.7


def answers(query: Query, judged: Judged) -> bool:
    return confidence(query, judged) >= _ENOUGH


def surely_answers(query: Query, judged: Judged) -> bool:
    return confidence(query, judged) >= _SURE


def may_answer(query: Query, judged: Judged) -> bool:
    """Enough to go on to a next step, which then has to hold by itself."""
    return confidence(query, judged) >= _WORTH_FOLLOWING


def confidence(query: Query, judged: Judged) -> float:
    """Roughly the log-odds that it answers: a logistic fit to the development questions, rounded.

    A long or chatty question has more words that no answer would repeat, so less is asked of it.
    """
    if judged.mismatch or not query.concepts:
        return -math.inf
    if not query.is_english:
        return _FOREIGN * (judged.coverage - _FOREIGN_COVERAGE)
    present = judged.setting.union(terms(judged.passage.text))
    # The reader was trained on prose, so its doubt about a table row means little.
    floor = _ROW_MARGIN if judged.passage.cells else _LEAST_MARGIN
    diseases = [concept for concept in query.concepts if concept.type == "disease"]
    return (
        0.3 * judged.evidence.score
        + 3.4 * judged.focus
        + 0.18 * max(judged.reading.margin if judged.reading else floor, floor)
        + 2.1 * math.log(min(max(len(query.concepts), 5), 12))
        + 1.0 * (judged.focus > 0.95)
        + 1.0 * (range_fit(query, judged.passage.text) > 0)
        + 3.0 * query.chattiness
        - 1.5 * (bool(diseases) and all(c.share_in(present) <= 0.5 for c in diseases))
        - 1.7 * any(not (c.is_known or c.is_everyday or c.is_framing) for c in query.concepts)
        - 8.0
    )


def worth_quoting(query: Query, judged: Sequence[Judged], options: SearchOptions) -> list[Judged]:
    """The best; those too close to call; and another publisher's answer, which may differ."""
    if len(rows := _rival_rows(judged)) > 2:
        return rows
    chosen = list(judged[:1])
    fit = [each for each in judged[1:] if _may_stand_beside(query, each)]
    for each in fit:
        is_new = each.evidence.publisher not in {other.evidence.publisher for other in chosen}
        is_close = chosen[0].score - each.score <= _CLOSE_FOR_ANOTHER_PUBLISHER
        if is_new and is_close and len(chosen) < _MOST_QUOTES and surely_answers(query, each):
            chosen.append(each)
    most = max(_MOST_QUOTES, len(chosen) + 1)
    for each in (each for each in fit if chosen[0].score - each.score <= _CLOSE):
        least = max(confidence(query, chosen[0]) - _LESS_SURE, _WORTH_FOLLOWING)
        is_repeat = any(each is other or _repeats(each, other) for other in chosen)
        if len(chosen) < most and not is_repeat and confidence(query, each) >= least:
            chosen.append(each)
    chosen.sort(key=lambda each: -each.score)
    if chosen and not answers(query, chosen[0]):
        return chosen

    def comes_first(each: Judged) -> bool:
        return options.prefers(each.evidence.document, each.evidence.publisher)

    return sorted(chosen, key=lambda each: not (comes_first(each) and answers(query, each)))


def _may_stand_beside(query: Query, judged: Judged) -> bool:
    """Not if only its title and heading match."""
    own, passage = set(terms(judged.passage.text)), judged.passage
    says_something = query.coverage(own) > 0 and (len(own) > 3 or bool(passage.cells))
    return says_something and not judged.mismatch and judged.evidence.edition == "current"


def _rival_rows(judged: Sequence[Judged]) -> list[Judged]:
    """Rows of one table that match about as well: words cannot tell which one is the patient's."""

    def table(each: Judged) -> object:
        return each.evidence.key[0], each.passage.context, bool(each.passage.cells)

    if not (judged and judged[0].passage.cells):
        return []
    best = judged[0]
    close = (each for each in judged if best.score - each.score <= _CLOSE_ROW and not each.mismatch)
    return [each for each in close if table(each) == table(best)][:_MOST_ROWS]


def _repeats(one: Judged, other: Judged) -> bool:
    own, theirs = set(terms(one.passage.text)), set(terms(other.passage.text))
    differ_in_figures = any(term[0].isdigit() for term in own - theirs)
    return len(own & theirs) >= _SAME_WORDS * len(own) and not differ_in_figures
