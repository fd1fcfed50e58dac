"""Which statements are on a topic."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from guidegraph.kg.knowledge.recommendations.statements import Said
from guidegraph.kg.search.hybrid import score_among
from guidegraph.kg.search.query import Query
from guidegraph.kg.search.signals import Coverage
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms

_NEARLY_ALL = 0.85  # of the topic's words, which needs no second opinion
_SOME = 0.33
_RELEVANT_LOGIT = 1.5
_BEHIND_THE_BEST = 5.0  # at most, in search's score
_OWN_WORDS = 4.0  # what it adds to its passage's score, to have them all itself


class Match(NamedTuple):
    said: Said
    score: float
    share: float  # of the topic's words
    seems_relevant: bool


def match_topic(
    snapshot: Snapshot, query: Query, statements: Sequence[Said], *, in_context: bool = False
) -> list[Match]:
    """Those that come near it, the closest first. A heading or title may supply some words."""
    drug = max((c for c in query.aspects if c.type == "drug"), key=lambda c: c.weight, default=None)
    near: list[tuple[Said, float, float]] = []
    for said in statements:
        entry, own = snapshot.catalog.by_id[said.key[0]], set(terms(said.text))
        around = own | set(terms(" ".join([*said.passage.path[-2:], entry.title, entry.name])))
        around |= set(terms(said.passage.text)) if in_context else set()
        # Advice on another drug is not on the topic, however alike its words.
        if (share := query.coverage(around)) >= _SOME and (not drug or drug.share_in(around) > 0.5):
            near.append((said, query.coverage(own), share))
    if not near:
        return []
    best: dict[tuple[int, int], float] = {}
    for said, own_share, _ in near:
        best[said.key] = max(best.get(said.key, 0), own_share)
    scored = score_among(snapshot, query, best)
    unread = min((features["score"] for features in scored.values()), default=0) - _OWN_WORDS
    matches = []
    for said, own_share, share in near:
        features = scored.get(said.key, {})
        is_relevant = features.get("reranker", 0) > _RELEVANT_LOGIT and (
            in_context or own_share >= best[said.key] / 2
        )
        score = features.get("score", unread) + _OWN_WORDS * own_share
        matches.append(Match(said, score, share, is_relevant))
    return sorted(matches, key=lambda match: -match.score)


def on_topic(matches: Iterable[Match], best: float) -> list[Match]:
    """`best` is the highest score anywhere, which shows what an answer looks like."""
    return [
        match
        for match in matches
        if match.share >= _NEARLY_ALL
        or (match.seems_relevant and match.score >= best - _BEHIND_THE_BEST)
    ]


def about(
    snapshot: Snapshot, query: Query, statements: Sequence[Said], *, in_context: bool = False
) -> list[Said]:
    """`in_context`, a sentence is on the topic if its paragraph is."""
    matches = match_topic(snapshot, query, statements, in_context=in_context)
    return [match.said for match in on_topic(matches, matches[0].score)] if matches else []


def documents_near(
    snapshot: Snapshot, query: Query, documents: Collection[int]
) -> dict[int, float]:
    """Those with some of the topic's words, and the greatest share that one passage has."""
    index = snapshot.index
    if not (len(index) and query.aspects):
        return {}
    words = Coverage(index, query.aspects).whole
    shares = {document: index.highest(words, document) for document in documents}
    return {document: share for document, share in shares.items() if share >= _SOME / 2}
