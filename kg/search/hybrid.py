"""BM25 and vectors, fused, then a cross-encoder."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from guidegraph.kg.encoders.models import Embedder, PairClassifier
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.index import searchable_text
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.vectors import VectorSearch
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import is_latin, sentence_ranges, terms

_CANDIDATES = 100
_FUSION_OFFSET = 20
_OLDER_PENALTY = 1.5


def search(
    snapshot: Snapshot,
    vectors: VectorSearch,
    query: str,
    limit: int,
    document_ids: Collection[int],
    options: SearchOptions,
    warnings: list[str],
) -> list[Evidence]:
    index, settings = snapshot.index, snapshot.settings
    if not len(index):
        return []
    weights = dict.fromkeys(terms(query), 1.0)
    scores = index.lexical.scores(weights)
    rankings = [index.best(scores, index.mask(document_ids) & (scores > 0), _CANDIDATES)]
    if is_latin(query):
        vector = Embedder.load(settings.embedder, settings.models_dir).embed([query])[0]
        rankings.append(vectors.nearest(index, vector, document_ids, _CANDIDATES, warnings))
    fused: Counter[Key] = Counter()
    for ranking in rankings:
        for rank, key in enumerate(ranking):
            fused[key] += _FUSION_OFFSET / (_FUSION_OFFSET + rank)
    shortlist = [key for key, _ in fused.most_common(max(limit, 30))]
    passages = snapshot.passages(shortlist)
    final = {key: fused[key] for key in shortlist if key in passages}
    if is_latin(query):
        reranker = PairClassifier.load(settings.reranker, settings.models_dir)
        titles = snapshot.catalog.by_id
        pairs = [(query, searchable_text(titles[k[0]].title, passages[k])) for k in final]
        for key, logit in zip(final, reranker.logits(pairs)[:, -1], strict=True):
            final[key] = final[key] * 2 + float(logit)
    hits = [
        snapshot.evidence(key, passages[key], _page_of_match(passages[key], weights), score)
        for key, score in final.items()
    ]
    for hit in hits:
        if hit.edition != "current":
            hit.score -= _OLDER_PENALTY
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _page_of_match(passage: Passage, weights: Mapping[str, float]) -> int | None:
    """Of a passage that runs over a page break, the page with more of the query on it."""
    if not passage.spans or passage.spans[0].page == passage.spans[-1].page:
        return passage.page
    matched: dict[int | None, set[str]] = defaultdict(set)
    for start, end in sentence_ranges(passage.text):
        matched[passage.page_at(start)].update(terms(passage.text[start:end]))
    return max(matched, key=lambda page: sum(weights.get(term, 0) for term in matched[page]))
