"""The command that writes the graph to a file or to Neo4j."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from guidegraph.cli.common import (
    JsonOption,
    LibraryOption,
    open_library,
    print_json,
    say,
)
from guidegraph.kg.errors import UsageError
from guidegraph.reports.files import write_whole


class Format(StrEnum):
    graphml = "graphml"
    csv = "csv"
    json = "json"
    cypher = "cypher"


def export(
    output: Annotated[
        Path | None, typer.Argument(help="The file to write. Default: standard output.")
    ] = None,
    chosen: Annotated[
        Format | None, typer.Option("--format", help="Default: the file's ending, or json.")
    ] = None,
    neo4j: Annotated[
        str | None,
        typer.Option("--neo4j", metavar="URL", help="Sync to Neo4j, with NEO4J_PASSWORD."),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write out the graph's entities and facts, each fact with its page and quote."""
    from guidegraph.kg.export.files import WRITERS
    from guidegraph.kg.export.graph import read_graph
    from guidegraph.kg.export.sync import sync

    if neo4j is not None and (output or chosen):
        raise UsageError("--neo4j writes no file. Leave out the path and --format, or --neo4j.")
    output = None if output == Path("-") else output
    chosen = chosen or _format_of(output)
    if as_json and not output and chosen != Format.json:
        raise UsageError(f"With --json only JSON is printed. Give a path for the {chosen} file.")
    with open_library(library) as opened:
        if output and output.resolve().parent == opened.store.folder:
            raise UsageError(f"{output} is inside the library's own folder. Choose another path.")
        graph = read_graph(opened.snapshot())

    if neo4j is not None:
        sync(graph, neo4j)
    elif output:
        write_whole(output, WRITERS[chosen](graph))
    else:
        sys.stdout.buffer.write(WRITERS[chosen](graph))
        sys.stdout.flush()
        return
    entities, facts, target = len(graph.entities), len(graph.facts), str(neo4j or output)
    if as_json:
        print_json({"entities": entities, "facts": facts, "target": target})
    else:
        say(f"Exported {facts:,} facts and {entities:,} entities to {target}.")


def _format_of(output: Path | None) -> Format:
    try:
        return Format(output.suffix[1:].lower()) if output else Format.json
    except ValueError:
        raise UsageError(
            f"The ending of {output} names no format. Add --format {'|'.join(Format)}."
        ) from None
