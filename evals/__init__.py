"""Data sets, measures, the plain-RAG baseline and benchmarks."""
