"""Plain RAG with the same small models: page text in chunks, BM25 and vectors, and a reranker."""

import base64
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from guidegraph.evals.workspace import Workspace, digest, downloading, progress, require
from guidegraph.kg.library import Library
from guidegraph.kg.text import word_count

_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_CHUNK, _OVERLAP = 1000, 150
_FUSED, _RERANKED, _RANK_DAMPING = 100, 30, 60
_ANSWER_CHUNKS, _ANSWER_WORDS = 2, 250
_EMBEDDED_TOGETHER = 1024
_VERSION = 1  # raise it when a change here makes cached results stale

Pages = list[tuple[int | None, str]]


class Chunk(NamedTuple):
    document: str
    page: int | None
    text: str
    score: float = 0


class Baseline:
    """Models and indexes load on first use, so a run that is wholly cached loads neither."""

    def __init__(self, library: Library, work: Workspace) -> None:
        require("The plain-RAG baseline", "sentence_transformers", "bm25s")
        self._library, self._work = library, work
        self._documents = sorted(library.documents(), key=lambda each: each.document)
        self._key = digest([_VERSION, [(d.document, d.version) for d in self._documents]])
        self._chunks: list[Chunk] = []

    def answer(self, question: str, history: Sequence[str] = ()) -> tuple[str, list[Chunk]]:
        """The text, and the candidates best first. The first two are the ones it cites."""
        query = " ".join([*history, question])
        kept = self._work.cached(["search", self._key, query], lambda: self.search(query))
        found = [Chunk(*chunk) for chunk in kept]
        words = " ".join(chunk.text for chunk in found[:_ANSWER_CHUNKS]).split()
        text = " ".join(words[:_ANSWER_WORDS])
        while word_count(text) > _ANSWER_WORDS:  # Chinese has no spaces to cut at
            text = text[:-1]
        return text, found

    def search(self, query: str) -> list[Chunk]:
        if not self._chunks:
            self.index(self.originals())
        if not self._chunks:
            return []
        embedder, reranker = self.models
        rankings = [self._vectors @ embedder.encode(query, normalize_embeddings=True)]
        if terms := _terms([query])[0]:
            rankings.append(self._lexical.get_scores(terms))
        fused: Counter[int] = Counter()
        for scores in rankings:
            best = np.argsort(-scores, kind="stable")[:_FUSED].tolist()
            fused.update({row: 1 / (_RANK_DAMPING + rank) for rank, row in enumerate(best, 1)})
        found = [self._chunks[row] for row, _ in fused.most_common(_RERANKED)]
        scores = reranker.predict([(query, chunk.text) for chunk in found])
        scored = [chunk._replace(score=float(s)) for chunk, s in zip(found, scores, strict=True)]
        return sorted(scored, key=lambda chunk: -chunk.score)

    def originals(self) -> dict[str, bytes | Pages]:
        """PDFs as they were ingested. Plain RAG reads nothing else, so the rest is our text."""
        found: dict[str, bytes | Pages] = {}
        for document in self._documents:
            name = document.document
            if document.pages and name.lower().endswith(".pdf"):
                found[name] = self._library.original(name)
            elif document.pages:
                numbers = range(1, document.pages + 1)
                found[name] = [(n, self._library.page(name, n).text) for n in numbers]
            else:
                found[name] = [(None, f"{document.title}\n{self._library.page(name).text}")]
        return found

    def index(self, originals: dict[str, bytes | Pages], *, again: bool = False) -> None:
        import bm25s

        self._chunks = [
            Chunk(name, page, text[start : start + _CHUNK])
            for name, original in originals.items()
            for page, text in (_pdf_pages(original) if isinstance(original, bytes) else original)
            if text.strip()
            for start in range(0, max(len(text) - _OVERLAP, 1), _CHUNK - _OVERLAP)
        ]
        if not (texts := [chunk.text for chunk in self._chunks]):
            return
        self._lexical = bm25s.BM25()
        self._lexical.index(_terms(texts), show_progress=False)
        packed = b""
        for start in progress(range(0, len(texts), _EMBEDDED_TOGETHER), "Indexing for plain RAG"):
            batch = texts[start : start + _EMBEDDED_TOGETHER]
            key = ["vectors", _EMBEDDER, batch]
            kept = self._work.cached(key, partial(self._embed, batch), again=again)
            packed += base64.b64decode(kept)
        self._vectors = np.frombuffer(packed, np.float32).reshape(len(texts), -1)

    @cached_property
    def models(self) -> tuple[Any, Any]:
        from sentence_transformers import CrossEncoder, SentenceTransformer

        with downloading("the baseline's models"):
            embedder = SentenceTransformer(_EMBEDDER, device="cpu")
            return embedder, CrossEncoder(_RERANKER, device="cpu")

    def _embed(self, texts: list[str]) -> str:
        vectors = self.models[0].encode(texts, normalize_embeddings=True)
        return base64.b64encode(vectors.astype(np.float32).tobytes()).decode()


def _pdf_pages(data: bytes) -> Pages:
    import pypdfium2

    with pypdfium2.PdfDocument(data) as pdf:
        texts = [page.get_textpage().get_text_range() for page in pdf]
    return [(number, " ".join(text.split())) for number, text in enumerate(texts, 1)]


def _terms(texts: list[str]) -> list[list[str]]:
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")
    return list(bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False))
