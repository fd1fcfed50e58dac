"""The commands that show and correct the knowledge graph."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guidegraph.cli.common import (
    JsonOption,
    LibraryOption,
    open_library,
    print_json,
    say,
)
from guidegraph.kg.errors import NotFoundError, UsageError

if TYPE_CHECKING:
    from guidegraph.kg.library import Library
    from guidegraph.kg.records import Fact

Repeated = list[str] | None


def facts(
    subject: Annotated[str | None, typer.Option(help="Any name of a disease or drug.")] = None,
    relation: Annotated[str | None, typer.Option(help="Such as drug_treatment.")] = None,
    object: Annotated[str | None, typer.Option(help="Any name of an entity.")] = None,
    reject: Annotated[Repeated, typer.Option(metavar="ID", help="Hide a wrong fact.")] = None,
    restore: Annotated[Repeated, typer.Option(metavar="ID", help="Undo --reject.")] = None,
    rejected: Annotated[bool, typer.Option("--rejected", help="List the rejected facts.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the facts in the knowledge graph, or reject a wrong one."""
    curating = bool(reject or restore or rejected)
    if curating and (subject or relation or object):
        raise UsageError("Either list facts or change them. Run the two as separate commands.")
    with open_library(library) as opened:
        for fact_id in reject or ():
            opened.reject_fact(fact_id)
        for fact_id in restore or ():
            opened.restore_fact(fact_id)
        if curating:
            _print_rejections(opened, as_json)
        else:
            _print_facts(_matching(opened, subject, relation, object), as_json)


def synonyms(
    file: Annotated[
        Path | None, typer.Argument(help="Lines such as: alias | another alias = name")
    ] = None,
    remove: Annotated[Repeated, typer.Option(metavar="ALIAS", help="Forget an alias.")] = None,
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
        say(f"{alias} = {name}")
    if not listed:
        say("You have added no synonyms. Add some with `guidegraph synonyms FILE`.")


def _matching(
    library: "Library", subject: str | None, relation: str | None, object: str | None
) -> list["Fact"]:
    """An unknown name is an error, so that a typo does not read as "no such fact"."""
    found = library.facts(subject, relation, object)
    if not found:
        graph = library.snapshot().knowledge
        for name in (subject, object):
            if name and not graph.link(name):
                raise NotFoundError(graph.unknown(name))
    return found


def _print_facts(found: list["Fact"], as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    for fact in found:
        page = f", page {fact.page}" if fact.page else ""
        say(fact.sentence)
        say(f"  {fact.id}  {fact.document}{page}", "dim")
    if not found:
        say("No fact matches. The documents may still say so: try `guidegraph search`.")


def _print_rejections(library: "Library", as_json: bool) -> None:
    from guidegraph.kg.knowledge.curation import list_rejections

    with library.store.reading() as connection:
        rows = list_rejections(connection)
    if as_json:
        print_json([row._asdict() for row in rows])
        return
    say(f"Rejected facts: {len(rows)}")
    for row in rows:
        say(f"{row.id}  {row.sentence} ({row.document})")
