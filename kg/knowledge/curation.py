"""The user's own synonyms and rejected facts."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.errors import InputError, NotFoundError, ReadError
from guidegraph.kg.knowledge.fact_rows import rejection_id
from guidegraph.kg.knowledge.names import name_key
from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.store import schema

_LONGEST_NAME = 200
_LARGEST_FILE = 10 * 1024**2


class Rejection(NamedTuple):
    id: str
    document: str
    sentence: str


def read_synonyms(path: Path) -> dict[str, str]:
    """From each alias to its name. A line is `alias | another alias = name`."""
    found: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(_text_of(path).splitlines(), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        aliases, _, name = (part.strip() for part in line.partition("="))
        for alias in map(str.strip, aliases.split("|")):
            cause = _fault(alias, name)
            earlier = found.setdefault(name_key(alias), (alias, name))[1]
            if not cause and name_key(earlier) != name_key(name):
                cause = f"{alias!r} already means {earlier!r}"
            if cause:
                raise InputError(
                    f"{path}, line {number}: {cause}. Write it as: alias | another alias = name"
                )
    return dict(found.values())


def _text_of(path: Path) -> str:
    from guidegraph.kg.reading.encoding import file_text

    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise InputError(f"{path} is larger than 10 MB. Split it into several files.")
        return file_text(path, data)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from error
    except ReadError as error:
        raise InputError(f"{path} is not a text file. Save it as UTF-8.") from error


def _fault(alias: str, name: str) -> str:
    if not name_key(alias) or not name_key(name):
        return "an alias and a name are both needed"
    if "=" in name or "|" in name:
        return "an alias can have only one name"
    printable = (alias + name).replace("\xa0", "").isprintable()
    if max(len(alias), len(name)) > _LONGEST_NAME or not printable:
        return f"a name is up to {_LONGEST_NAME} printable characters"
    return ""


def add_synonyms(connection: Connection, synonyms: Mapping[str, str]) -> None:
    """An alias that is already there takes its new meaning."""
    for alias, name in synonyms.items():
        if cause := _fault(alias, name):
            raise InputError(f"Cannot add the synonym {alias[:60]!r}: {cause}.")
        row = {"alias_key": name_key(alias), "alias": alias.strip(), "name": name.strip()}
        connection.execute(schema.synonyms.delete().filter_by(alias_key=row["alias_key"]))
        connection.execute(schema.synonyms.insert(), row)


def remove_synonyms(connection: Connection, aliases: Iterable[str]) -> None:
    for alias in aliases:
        deletion = schema.synonyms.delete().filter_by(alias_key=name_key(alias))
        if not connection.execute(deletion).rowcount:
            raise NotFoundError(f"{alias[:60]!r} is not one of your synonyms. Check its spelling.")


def list_synonyms(connection: Connection) -> dict[str, str]:
    columns = schema.synonyms.c
    return dict(sorted(map(tuple, connection.execute(sql.select(columns.alias, columns.name)))))


def reject_fact(connection: Connection, document: str, fact: GraphFact) -> None:
    """Hides the fact wherever that document states it, in this version and in later ones."""
    key = {"document": document, "claim": fact.claim}
    connection.execute(schema.rejections.delete().filter_by(**key))
    connection.execute(schema.rejections.insert(), {**key, "sentence": fact.sentence})


def restore_fact(connection: Connection, fact_id: str) -> None:
    """Takes the fact's own id, or the shorter one of its rejection."""
    for document, claim, _ in connection.execute(_of_present_documents()).all():
        if rejection_id(document, claim) == fact_id.partition("-")[0]:
            connection.execute(schema.rejections.delete().filter_by(document=document, claim=claim))
            return
    raise NotFoundError(
        f"No rejected fact has the id {fact_id[:60]!r}. `guidegraph facts --rejected` lists them."
    )


def list_rejections(connection: Connection) -> list[Rejection]:
    return sorted(
        Rejection(rejection_id(document, claim), document, sentence)
        for document, claim, sentence in connection.execute(_of_present_documents())
    )


def _of_present_documents() -> sql.Select[str, str, str]:
    """Those of a removed document wait, unseen, in case it is added again."""
    present = sql.select(schema.documents.c.name)
    columns = schema.rejections.c
    query = sql.select(columns.document, columns.claim, columns.sentence)
    return query.where(columns.document.in_(present))
