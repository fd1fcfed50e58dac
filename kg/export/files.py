"""The graph as GraphML, CSV, JSON or a Cypher script."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from guidegraph.kg.export.cypher import script
from guidegraph.kg.export.graph import Edge, Graph

# Where lists are separated by semicolons, a spreadsheet also starts cells inside one of ours.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[ "]*[-+=@－＋＝＠])""")


def without_formulas(cell: str) -> str:
    """With an apostrophe wherever a spreadsheet would start a formula."""
    return _FORMULA.sub(r"\1'", cell)


def _graphml(graph: Graph) -> bytes:
    import networkx

    network = networkx.MultiDiGraph(library=graph.library)
    for node in graph.entities:
        network.add_node(node.id, **_flat(node, {"id"}))
    for edge in graph.facts:
        network.add_edge(
            edge.source, edge.target, edge.id, **_flat(edge, {"id", "source", "target"})
        )
    file = io.BytesIO()
    networkx.write_graphml(network, file, named_key_ids=True)
    return file.getvalue()


def _csv(graph: Graph) -> bytes:
    nodes = {node.id: node for node in graph.entities}
    own = [name for name in Edge.model_fields if name not in ("source", "target")]
    file = io.StringIO()
    writer = csv.DictWriter(
        file, [*own, "subject_entity", "subject_type", "object_entity", "object_type"]
    )
    writer.writeheader()
    for edge in graph.facts:
        row = _flat(edge, {"source", "target"})
        for side, node in (("subject", nodes[edge.source]), ("object", nodes[edge.target])):
            row |= {f"{side}_entity": node.name, f"{side}_type": node.type}
        writer.writerow({name: without_formulas(str(value)) for name, value in row.items()})
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles "µg" and "≥"


def _flat(record: BaseModel, leave_out: set[str]) -> dict[str, Any]:
    fields = record.model_dump(exclude=leave_out, exclude_none=True)
    return {name: "\n".join(v) if isinstance(v, list) else v for name, v in fields.items()}


WRITERS: dict[str, Callable[[Graph], bytes]] = {
    "graphml": _graphml,
    "csv": _csv,
    "json": lambda graph: graph.model_dump_json(indent=2).encode() + b"\n",
    "cypher": lambda graph: script(graph).encode(),
}
