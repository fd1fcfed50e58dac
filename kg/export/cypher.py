"""The Cypher that brings a graph database into step with the library.

Every node and relationship is merged and stamped with a digest of the whole graph. Whatever of this
library's then has another stamp is no longer in it, and is deleted.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from guidegraph.kg.export.graph import Graph

BATCH = 500

CONSTRAINT = (
    "CREATE CONSTRAINT guidegraph_entity_key IF NOT EXISTS "
    "FOR (n:GuidegraphEntity) REQUIRE n.key IS UNIQUE"
)
_MERGE_NODES = (
    "UNWIND $rows AS row MERGE (n:GuidegraphEntity {key: row.key}) "
    "SET n += row.properties, n.library = $library, n.stamp = $stamp"
)
_MERGE_EDGES = (
    "UNWIND $rows AS row "
    "MATCH (s:GuidegraphEntity {key: row.source}) MATCH (t:GuidegraphEntity {key: row.target}) "
    "MERGE (s)-[r:`TYPE` {id: row.id}]->(t) "
    "SET r += row.properties, r.library = $library, r.stamp = $stamp"
)
_DELETE_EDGES = (
    "MATCH (:GuidegraphEntity {library: $library})-[r]->() "
    "WHERE r.library = $library AND r.stamp <> $stamp DELETE r"
)
# A node stays as long as a relationship of the user's own needs it.
_DELETE_NODES = (
    "MATCH (n:GuidegraphEntity {library: $library}) "
    "WHERE n.stamp <> $stamp AND NOT (n)--() DELETE n"
)
# Neo4j decodes \u0027 before it looks for a string's end, so no backslash stands before a u.
_ESCAPES = str.maketrans({"\\": r"\\' + '", "'": r"\'", "\n": r"\n", "\t": r"\t"})


class Statement(NamedTuple):
    query: str
    parameters: dict[str, Any]


def statements(graph: Graph) -> Iterator[Statement]:
    """Deletions come last, so an interrupted sync has lost nothing."""
    stamp = hashlib.sha256(graph.model_dump_json().encode()).hexdigest()[:16]
    shared = {"library": graph.library, "stamp": stamp}

    def batches(query: str, rows: Sequence[object]) -> Iterator[Statement]:
        for first in range(0, len(rows), BATCH):
            yield Statement(query, {"rows": rows[first : first + BATCH], **shared})

    prefix = f"{graph.library}:"
    nodes = [{"key": prefix + node.id, "properties": node.model_dump()} for node in graph.entities]
    yield from batches(_MERGE_NODES, nodes)

    # A relationship's type cannot be a parameter, so it keeps only letters, digits and "_".
    by_type: dict[str, list[object]] = {}
    for edge in graph.facts:
        row = {
            "id": edge.id,
            "source": prefix + edge.source,
            "target": prefix + edge.target,
            "properties": edge.model_dump(exclude={"id", "source", "target"}),
        }
        by_type.setdefault(re.sub(r"\W", "_", edge.relation.upper()) or "_", []).append(row)
    for name in sorted(by_type):
        yield from batches(_MERGE_EDGES.replace("TYPE", name), by_type[name])

    yield Statement(_DELETE_EDGES, shared)
    yield Statement(_DELETE_NODES, shared)


def script(graph: Graph) -> str:
    """The same statements, one to a line, with their parameters written in."""
    lines = [f"// On Neo4j, run this first, or the rest will be slow: {CONSTRAINT}"]
    lines += [f"{_inlined(statement)};" for statement in statements(graph)]
    return "\n".join(lines) + "\n"


def _inlined(statement: Statement) -> str:
    return re.sub(r"\$(\w+)", lambda name: literal(statement.parameters[name[1]]), statement.query)


def literal(value: object) -> str:
    match value:
        case str():
            return f"'{value.translate(_ESCAPES)}'"
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case dict():
            return "{" + ", ".join(f"{name}: {literal(v)}" for name, v in value.items()) + "}"
    return "null" if value is None else str(value)
