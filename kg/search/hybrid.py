"""Words, vectors and a walk of the graph find candidates; a cross-encoder reads the best of them.

Two fitted models add up the signals, one before the cross-encoder and one after.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from guidegraph.kg.encoders.configured import load_reranker
from guidegraph.kg.encoders.models import Embedder
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.search.signals import Coverage, passage_signals, source_signals, word_signals
from guidegraph.kg.search.vectors import ExactSearch, VectorSearch
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import sentence_ranges, terms
from guidegraph.kg.weights import Features, Profile, fitted, profile_of

RERANKED = 40
_RERANKED_FIRST, _CONVINCING_LOGIT = 16, 3.0
_CANDIDATES = 60  # from each of BM25, coverage and vectors
_WALK_SEEDS, _WALK_CANDIDATES = 3, 20
_HEADING_CHARACTERS, _NOTE_CHARACTERS = 70, 120
_LARGEST_LOGIT = 12.0  # a reranker on another scale must not drown the other signals


def search(
    snapshot: Snapshot,
    vectors: VectorSearch,
    text: str,
    limit: int,
    document_ids: Collection[int],
    options: SearchOptions,
    warnings: list[str],
) -> list[Evidence]:
    if not (len(snapshot.index) and document_ids):
        return []
    query = parse_query(snapshot, text, widen=options.widen)
    found = candidates(snapshot, vectors, query, document_ids, options, warnings)
    passages = snapshot.passages(list(found)[: max(limit, RERANKED)])
    features = reranked(snapshot, query, found, passages, options)
    model = fitted(snapshot.settings, "search", profile_for(snapshot, query, options))
    hits = [
        snapshot.evidence(key, passage, _page_of_match(passage, query), model.score(features[key]))
        for key, passage in passages.items()
    ]
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def score_among(snapshot: Snapshot, query: Query, keys: Collection[Key]) -> dict[Key, Features]:
    """The same ranking, of the best of some passages only. Each gains its "score"."""
    options = SearchOptions(walk=False)
    found = candidates(snapshot, ExactSearch(), query, {key[0] for key in keys}, options, [], keys)
    passages = snapshot.passages(list(found)[:_RERANKED_FIRST])
    features = reranked(snapshot, query, found, passages, options)
    model = fitted(snapshot.settings, "search", profile_for(snapshot, query, options))
    return {key: each | {"score": model.score(each)} for key, each in features.items()}


def profile_for(snapshot: Snapshot, query: Query, options: SearchOptions) -> Profile:
    return profile_of(snapshot.settings, reranked=options.rerank and query.is_english)


def candidates(
    snapshot: Snapshot,
    vectors: VectorSearch,
    query: Query,
    document_ids: Collection[int],
    options: SearchOptions,
    warnings: list[str],
    among: Collection[Key] = (),
) -> dict[Key, Features]:
    """Best first, as far as can be told without reading them."""
    index, settings = snapshot.index, snapshot.settings
    bm25, coverage = index.lexical.scores(query.term_weights), Coverage(index, query.aspects)
    bm25 /= max(bm25.max(), 1e-6)
    allowed = index.mask(document_ids) & (bm25 > 0)
    if among:
        allowed &= np.isin(np.arange(len(index)), [index.row(key) for key in among])
    keys = index.best(bm25, allowed, _CANDIDATES) | index.best(coverage.whole, allowed, _CANDIDATES)
    if named := query.sources.intersection(document_ids):
        keys |= index.best(coverage.whole + bm25, index.mask(named) & allowed, _CANDIDATES // 2)

    embedder, vector = Embedder.load(settings.embedder, settings.models_dir), None
    if query.is_english or not embedder.is_english:
        vector = embedder.embed(list(dict.fromkeys([query.text, query.brief]))).mean(axis=0)
        if not among:
            keys |= vectors.nearest(index, vector, document_ids, _CANDIDATES, warnings)

    walked: dict[Key, float] = {}
    if options.walk and query.is_english and keys:
        seeds = dict.fromkeys(index.best(coverage.whole + bm25, allowed, _WALK_SEEDS), 1.0)
        reached = snapshot.knowledge.walk(query.entities, seeds, _WALK_CANDIDATES)
        for rank, (key, _) in enumerate(reached):
            if key[0] in document_ids:
                walked[key] = 1 - rank / _WALK_CANDIDATES

    ordered, entries = sorted(keys | walked, key=index.row), snapshot.catalog.by_id
    sources = {
        n: source_signals(snapshot, entries[n], query, options) for n, _ in dict(ordered).items()
    }
    found = dict(zip(ordered, word_signals(query, coverage, ordered), strict=True))
    cosines = [] if vector is None else (index.vectors(ordered, len(vector)) * vector).sum(axis=1)
    for place, (key, features) in enumerate(found.items()):
        by_words = float(bm25[index.row(key)])
        cosine = by_words if vector is None else float(cosines[place])
        features |= sources[key[0]] | {
            "bm25": by_words,
            "cosine": cosine,
            "cosine, if loose": cosine * query.looseness,
            "walk": walked.get(key, 0),
        }
    model = fitted(settings, "candidates")
    return dict(sorted(found.items(), key=lambda item: -model.score(item[1])))


def reranked(
    snapshot: Snapshot,
    query: Query,
    found: Mapping[Key, Features],
    passages: Mapping[Key, Passage],
    options: SearchOptions,
) -> dict[Key, Features]:
    """The features of those passages, with what reading them adds."""
    waiting, logits = list(passages.items())[:RERANKED] * options.rerank, dict[Key, float]()
    # Most questions are answered by the first few, and reading takes most of an answer's time.
    for batch in (waiting[:_RERANKED_FIRST], waiting[_RERANKED_FIRST:]):
        if max(logits.values(), default=0) < _CONVINCING_LOGIT:
            logits |= relevance(snapshot, query, batch)
    unread = min(logits.values(), default=0)
    return {
        key: found[key] | passage_signals(passage) | {"reranker": logits.get(key, unread)}
        for key, passage in passages.items()
    }


def relevance(
    snapshot: Snapshot, query: Query, passages: Sequence[tuple[Key, Passage]]
) -> dict[Key, float]:
    """The reranker's logits, for those that it can read."""
    entries = snapshot.catalog.by_id
    readable = {
        key: reranked_text(entries[key[0]].title, passage)
        for key, passage in passages
        if query.is_english and entries[key[0]].language == "en"
    }
    if not readable:
        return {}
    logits = load_reranker(snapshot.settings).logits([(query.brief, t) for t in readable.values()])
    clipped = logits[:, -1].clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    return dict(zip(readable, clipped.tolist(), strict=True))


def reranked_text(title: str, passage: Passage) -> str:
    """The nearest headings only, since the reranker's time grows with each word."""
    path = [part for part in passage.path if part not in title]
    headings = ": ".join(part[:_HEADING_CHARACTERS] for part in path[-2:])
    text = " ".join([passage.text, *(note[:_NOTE_CHARACTERS] for note in passage.notes[:2])])
    return ". ".join(filter(None, [title[:_HEADING_CHARACTERS], headings, text]))


def _page_of_match(passage: Passage, query: Query) -> int | None:
    """Of a passage that runs over a page break, the page with more of the query on it."""
    if not passage.spans or passage.spans[0].page == passage.spans[-1].page:
        return passage.page
    present: dict[int | None, set[str]] = defaultdict(set)
    for start, end in sentence_ranges(passage.text):
        present[passage.page_at(start)].update(terms(passage.text[start:end]))
    return max(present, key=lambda page: query.coverage(present[page]))
