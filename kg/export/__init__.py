"""The knowledge graph for other programs: as a file, or kept in step in Neo4j."""
