"""The library: reading documents, the store, the indexes and the knowledge graph."""
