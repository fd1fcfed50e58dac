"""The commands that show and correct the knowledge graph."""

from pathlib import Path
from typing import Annotated

import typer

from guidegraph.cli.common import JsonOption, LibraryOption, one_line, open_library, out, print_json
from guidegraph.kg.errors import NotFoundError, UsageError

Ids = list[str] | None


def facts(
    subject: Annotated[str | None, typer.Option(help="Any name of a disease or drug.")] = None,
    relation: Annotated[str | None, typer.Option(help="Such as drug_treatment.")] = None,
    object: Annotated[str | None, typer.Option(help="Any name of an entity.")] = None,
    reject: Annotated[Ids, typer.Option(metavar="ID", help="Hide a wrong fact.")] = None,
    restore: Annotated[Ids, typer.Option(metavar="ID", help="Undo --reject.")] = None,
    rejected: Annotated[bool, typer.Option("--rejected", help="List the rejected facts.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the facts in the knowledge graph, or reject a wrong one."""
    from guidegraph.kg.knowledge.curation import list_rejections

    curating = bool(reject or restore or rejected)
    if curating and (subject or relation or object):
        raise UsageError("Either list facts or change them. Run the two as separate commands.")
    with open_library(library) as opened:
        if curating:
            for fact_id in reject or ():
                opened.reject_fact(fact_id)
            for fact_id in restore or ():
                opened.restore_fact(fact_id)
            with opened.store.reading() as connection:
                rows = list_rejections(connection)
            if as_json:
                print_json([row._asdict() for row in rows])
                return
            out.print(f"Rejected facts: {len(rows)}")
            for row in rows:
                out.print(one_line(f"{row.id}  {row.sentence} ({row.document})"))
            return
        found = opened.facts(subject, relation, object)
        graph = opened.snapshot().knowledge
        for name in () if found else filter(None, (subject, object)):
            if not graph.link(name):
                raise NotFoundError(graph.unknown(name))
    if as_json:
        print_json(found)
        return
    for fact in found:
        page = f", page {fact.page}" if fact.page else ""
        out.print(one_line(fact.sentence))
        out.print(one_line(f"  {fact.id}  {fact.document}{page}"), style="dim")
    if not found:
        out.print("No fact matches. The documents may still say so: try `guidegraph search`.")


def synonyms(
    file: Annotated[
        Path | None, typer.Argument(help="Lines such as: alias | another alias = name")
    ] = None,
    remove: Annotated[Ids, typer.Option(metavar="ALIAS", help="Forget an alias.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add your own synonyms from a file, and list them."""
    from guidegraph.kg.knowledge.curation import list_synonyms, remove_synonyms

    with open_library(library) as opened:
        if file:
            opened.add_synonyms(file)
        if remove:
            with opened.store.writing() as connection:
                remove_synonyms(connection, remove)
        with opened.store.reading() as connection:
            listed = list_synonyms(connection)
    if as_json:
        print_json(listed)
        return
    for alias, name in listed.items():
        out.print(one_line(f"{alias} = {name}"), soft_wrap=True)
    if not listed:
        out.print("You have added no synonyms. Add some with `guidegraph synonyms FILE`.")
