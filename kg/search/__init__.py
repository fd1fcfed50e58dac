"""Passage search: BM25 and vectors, fused, then reranked."""
