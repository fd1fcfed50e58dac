"""Fits the weights, and the reranker's adapter, that rank and judge."""
