"""BM25, vectors and a walk of the graph, fused, then a cross-encoder.

Scores are added rather than ranks: on guidelines the reranker alone orders passages no better
than the first stage does, and their sum beats both.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from guidegraph.kg.encoders.models import Embedder, Floats, PairClassifier
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.index import PassageIndex, searchable_text
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import Concept, Query, parse_query
from guidegraph.kg.search.vectors import VectorSearch
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store.catalog import Entry
from guidegraph.kg.store.passages import passages_of
from guidegraph.kg.text import sentence_ranges, terms, word_count

_CANDIDATES = 80
_WALK_SEEDS, _WALK_CANDIDATES = 3, 20
_RERANKED, _OTHER_PUBLISHERS = 14, 3

# What each signal adds to a score, at its strongest.
_BM25, _COVERAGE, _COSINE, _WALK = 1.5, 5.5, 9.0, 0.7
_CHATTY = 0.9  # how far meaning takes over from words, in a query of nothing but everyday ones
_RERANKER = 0.25  # per logit
_NAMED_SOURCE, _PREFERRED_SOURCE, _OLDER_EDITION = 2.5, 2.0, -1.2
_OTHER_SUBJECT = 4.0
_BEHIND_ITS_MENTION = 1.2
_MENTIONS_FIGURE = re.compile(r"\b(?:fig(?:ure)?|algorithm|flowchart|chart)\.? ?\d", re.IGNORECASE)
_FIGURE = 0.8  # a figure's words are no sentences, so both encoders undervalue them
_FRAGMENT, _FRAGMENT_WORDS = -1.5, 7
_ABOUT_THE_GUIDELINE = -1.5
_CREDIT = re.compile(r"(?:Adapted|Reprinted|Reproduced|Copyright|Published|©)")
_NOT_ADVICE = re.compile(
    r"\b(?:rationale|why th\w+ committee|research|affect practice|update information|methods?"
    r"|acknowledg\w+|disclosures?|conflicts? of interest|foreword|preface|further reading)\b",
    re.IGNORECASE,
)


def search(
    snapshot: Snapshot,
    vectors: VectorSearch,
    text: str,
    limit: int,
    document_ids: Collection[int],
    options: SearchOptions,
    warnings: list[str],
) -> list[Evidence]:
    index = snapshot.index
    if not (len(index) and document_ids):
        return []
    query = parse_query(snapshot, text, widen=options.widen)
    scores = _first_stage(snapshot, vectors, query, document_ids, options, warnings)
    shortlist = sorted(scores, key=lambda key: (-scores[key], index.row(key)))
    others = _other_publishers(snapshot, shortlist, scores)
    shortlist = list(dict.fromkeys([*shortlist[: _RERANKED - len(others)], *others, *shortlist]))
    passages = snapshot.passages(shortlist[: max(limit, _RERANKED)])
    keys = [key for key in shortlist if key in passages]
    for key in keys:
        scores[key] += _prior(passages[key])
    logits = _rerank(snapshot, query, keys[:_RERANKED], passages) if options.rerank else {}
    unread = min(logits.values(), default=0)
    hits = [
        snapshot.evidence(
            key,
            passages[key],
            _page_of_match(passages[key], query),
            scores[key] + _RERANKER * logits.get(key, unread),
        )
        for key in keys
    ]
    hits = _with_figures(sorted(hits, key=lambda hit: -hit.score), snapshot)
    _older_below_newer(hits, snapshot, query)
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _first_stage(
    snapshot: Snapshot,
    vectors: VectorSearch,
    query: Query,
    document_ids: Collection[int],
    options: SearchOptions,
    warnings: list[str],
) -> dict[Key, float]:
    index, settings, entries = snapshot.index, snapshot.settings, snapshot.catalog.by_id
    allowed = index.mask(document_ids)
    bm25 = index.lexical.scores(query.term_weights)
    by_words = _BM25 * bm25 / max(bm25.max(), 1e-6) + _COVERAGE * coverage(index, query.concepts)
    by_words *= 1 - _CHATTY * query.chattiness
    keys = dict(index.best(by_words, allowed & (bm25 > 0), _CANDIDATES))
    if named := query.sources.intersection(document_ids):
        keys |= index.best(by_words, index.mask(named) & (bm25 > 0), _CANDIDATES // 2)

    embedder, vector = Embedder.load(settings.embedder, settings.models_dir), None
    if query.is_english or not embedder.is_english:
        vector = embedder.embed(list(dict.fromkeys([query.text, query.widened]))).mean(axis=0)
        keys |= vectors.nearest(index, vector, document_ids, _CANDIDATES, warnings)

    cosine = _COSINE * (1 + _CHATTY * query.chattiness)

    def score(key: Key) -> float:
        words = float(by_words[index.row(key)])
        meaning = words if vector is None else cosine * float(index.vector(key) @ vector)
        return words + meaning + _standing(snapshot, entries[key[0]], query, options)

    scores = {key: score(key) for key in keys}
    if options.walk and query.is_english and scores:
        seeds = dict.fromkeys(sorted(scores, key=lambda key: -scores[key])[:_WALK_SEEDS], 1.0)
        walked = snapshot.knowledge.walk(query.entities, seeds, _WALK_CANDIDATES)
        for rank, (key, _) in enumerate(walked):
            if key[0] in document_ids and key[0] in index.segments:
                scores[key] = score(key) + _WALK * (1 - rank / _WALK_CANDIDATES)
    return scores


def coverage(index: PassageIndex, concepts: Sequence[Concept]) -> Floats:
    """`Query.coverage`, for every passage at once."""
    covered = np.zeros(len(index), np.float32)
    for concept in concepts:
        best = np.zeros(len(index), np.float32)
        for wording, worth in concept.forms():
            share = np.zeros(len(index), np.float32)
            for term in wording:
                share[index.lexical.rows_with(term)] += 1 / len(wording)
            np.maximum(best, worth * share**2, out=best)
        covered += concept.weight * best
    return covered / max(sum(concept.weight for concept in concepts), 1e-6)


def _standing(snapshot: Snapshot, entry: Entry, query: Query, options: SearchOptions) -> float:
    return (
        _NAMED_SOURCE * (entry.id in query.sources)
        + _PREFERRED_SOURCE * options.prefers(entry.name, entry.publisher)
        + _OLDER_EDITION * (snapshot.catalog.edition(entry) != "current")
    )


def _other_publishers(snapshot: Snapshot, ranked: list[Key], scores: dict[Key, float]) -> list[Key]:
    """Each one's best, so that a source that repeats itself cannot hide one that disagrees."""
    best: dict[str, Key] = {}
    for key in (key for key in ranked if scores[ranked[0]] - scores[key] < _OTHER_SUBJECT):
        best.setdefault(snapshot.catalog.by_id[key[0]].publisher, key)
    return list(best.values())[1 : _OTHER_PUBLISHERS + 1]


def _prior(passage: Passage) -> float:
    """How likely it is to answer anything, whatever is asked."""
    if word_count(passage.text) <= _FRAGMENT_WORDS and not passage.cells:
        return _FRAGMENT
    if passage.kind == "figure_text":
        return _FIGURE
    if passage.text.endswith("?") or passage.text.isupper() or _CREDIT.match(passage.text):
        return _FRAGMENT
    return _ABOUT_THE_GUIDELINE * bool(_NOT_ADVICE.search(passage.context))


def _rerank(
    snapshot: Snapshot, query: Query, keys: list[Key], passages: dict[Key, Passage]
) -> dict[Key, float]:
    entries, settings = snapshot.catalog.by_id, snapshot.settings
    readable = [key for key in keys if query.is_english and entries[key[0]].language == "en"]
    if not readable:
        return {}
    pairs = [(query.brief, searchable_text(entries[k[0]].title, passages[k])) for k in readable]
    logits = PairClassifier.load(settings.reranker, settings.models_dir).logits(pairs)
    return dict(zip(readable, logits[:, -1].tolist(), strict=True))


def _with_figures(hits: list[Evidence], snapshot: Snapshot) -> list[Evidence]:
    """A figure's few words seldom match, but those of the text that points to it do."""
    found = {hit.key: hit for hit in hits}
    for hit in (hit for hit in hits[:2] if hit.page and _MENTIONS_FIGURE.search(hit.text)):
        with snapshot.store.reading() as connection:
            printed = passages_of(connection, hit.key[0], hit.page)
        for key, passage in printed.items():
            if passage.kind == "figure_text" and key != hit.key:
                figure = found.setdefault(key, snapshot.evidence(key, passage, hit.page))
                figure.score = max(figure.score, hit.score - _BEHIND_ITS_MENTION)
    return list(found.values())


def _older_below_newer(hits: list[Evidence], snapshot: Snapshot, query: Query) -> None:
    """Unless the query names its year, or the newer edition has nothing near it."""
    best: dict[str, float] = {}
    for hit in hits:
        best[hit.document] = max(hit.score, best.get(hit.document, hit.score))
    for hit in hits:
        newer = snapshot.catalog.newer.get(hit.document)
        if newer in best and str(hit.year) not in query.text:
            lead = best[hit.document] - best[newer]
            hit.score -= lead + 0.01 if 0 <= lead < _OTHER_SUBJECT else 0


def _page_of_match(passage: Passage, query: Query) -> int | None:
    """Of a passage that runs over a page break, the page with more of the query on it."""
    if not passage.spans or passage.spans[0].page == passage.spans[-1].page:
        return passage.page
    present: dict[int | None, set[str]] = defaultdict(set)
    for start, end in sentence_ranges(passage.text):
        present[passage.page_at(start)].update(terms(passage.text[start:end]))
    return max(present, key=lambda page: query.coverage(present[page]))
