"""Hopping without a model, for a question whose grammar gives no steps.

Follow the rare entities of the best passage that the question does not name, and rank what they
reach by the question's words that this passage left uncovered.
"""

from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.bridges import unnamed_entities
from guidegraph.graph.reasoners.extractive.excerpting import excerpt
from guidegraph.graph.reasoners.extractive.judging import Judged, by_words, judged_before
from guidegraph.graph.reasoners.protocol import Selection
from guidegraph.graph.state import Finding
from guidegraph.graph.work import Work
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms

_BRIDGES = 2
_LEAST_LEFT = 0.15  # of the question, for another hop to be worth its time
_LEAST_GAIN = 0.08
_WORDS = 40


def onward_queries(work: Work, query: Query, finding: Finding) -> list[str]:
    """Each is "bridge: the words that are left"."""
    path = _path(work, query, finding)
    covered = _covered(path)
    left = [c for c in query.concepts if c.share_in(covered) < 1]
    findable = sum(concept.weight for concept in left if concept.is_known)
    if not query.is_english or findable < _LEAST_LEFT * sum(c.weight for c in query.concepts):
        return []
    words = " ".join(concept.words for concept in left)
    followed = {quote.bridge for quote in finding.quotes}
    bridges = unnamed_entities(work, query, path[-1:], "").most_common()
    queries = [f"{name}: {words}" for name, _ in bridges if name not in followed][:_BRIDGES]
    return [text for text in queries if not any(repr(text) in call for call in finding.tried)]


def follow_bridges(
    work: Work, query: Query, finding: Finding, candidates: Sequence[Evidence]
) -> Selection:
    path = _path(work, query, finding)
    covered, on_path = _covered(path), [each.evidence.key for each in path]
    bridges = [text.partition(": ")[0] for text in finding.follow]
    passages = work.passages(item.key for item in candidates if item.key not in on_path)
    reached = []
    for item in (item for item in candidates if item.key in passages):
        each = by_words(work, query, item, passages[item.key])
        present = _covered([each])
        gain = query.coverage(covered | present) - query.coverage(covered)
        if bridge := next((name for name in bridges if present >= set(terms(name))), ""):
            reached.append((item.score + 6 * gain, gain, bridge, each))
    reached.sort(key=lambda found: -found[0])
    useful = [(bridge, each) for _, gain, bridge, each in reached if gain >= _LEAST_GAIN]
    quotes = [
        each.quote(excerpt(query, each, _WORDS)).model_copy(update={"bridge": bridge})
        for bridge, each in useful[:1]
    ]
    earlier = [candidate.key for candidate in finding.ranked if candidate.key not in on_path]
    onward = [each.evidence.key for _, each in useful[:2]]
    order = [*on_path, *onward[:1], *earlier[:2], *onward[1:], *earlier[2:]]
    return Selection([*finding.quotes, *quotes], order)


def _path(work: Work, query: Query, finding: Finding) -> list[Judged]:
    first, *others = finding.quotes
    return judged_before(work, query, [first, *(quote for quote in others if quote.bridge)])


def _covered(path: Sequence[Judged]) -> set[str]:
    return {term for each in path for term in (*each.setting, *terms(each.passage.text))}
