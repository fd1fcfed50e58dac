"""Which documents the library holds, with the user's corrections applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from guidegraph.kg.errors import NotFoundError
from guidegraph.kg.metadata.editions import newer_editions
from guidegraph.kg.reading.content import Caveat
from guidegraph.kg.records import Document, Edition
from guidegraph.kg.store import schema
from guidegraph.kg.text import page_runs


@dataclass
class Entry:
    id: int
    name: str
    origin: str
    is_row: bool
    digest: str
    recipe: str
    indexed_title: str
    title: str
    publisher: str
    year: int | None
    language: str
    fingerprint: bytes
    summary: dict[str, Any]
    revision: int
    superseded: bool = False

    def __post_init__(self) -> None:
        self.year = self.year or None  # a correction clears it with 0

    @property
    def caveats(self) -> list[Caveat]:
        return [Caveat(*stored) for stored in self.summary.get("caveats", ())]

    def page_label(self, page: int | None) -> str:
        return str(self.summary["page_labels"][page - 1]) if page else ""


class Catalog:
    def __init__(self, connection: Connection) -> None:
        corrected = {r.name: r.fields for r in connection.execute(schema.corrections.select())}
        self._corrected = corrected
        rows = connection.execute(schema.documents.select()).mappings()
        entries = (Entry(**{**row, **corrected.get(row["name"], {})}) for row in rows)
        # Sorted by name, so that ties in a ranking do not depend on the order of ingest.
        self.by_name = {entry.name: entry for entry in sorted(entries, key=lambda e: e.name)}
        self.by_id = {entry.id: entry for entry in self.by_name.values()}

    @cached_property
    def newer(self) -> dict[str, str]:
        """The newest edition of each document that has a newer one."""
        return newer_editions([entry for entry in self.by_name.values() if entry.year])

    def corrected_title(self, name: str) -> str | None:
        title: str | None = self._corrected.get(name, {}).get("title")
        return title

    def edition(self, entry: Entry) -> Edition:
        if entry.superseded:
            return "superseded"
        return "older" if entry.name in self.newer else "current"

    def named(self, name: str) -> Entry:
        if name not in self.by_name:
            raise NotFoundError(
                f"The library has no document named {name!r}. {_closest(name, self.by_name)}"
                "`guidegraph list` shows every name."
            )
        return self.by_name[name]

    @cached_property
    def in_use(self) -> frozenset[int]:
        """The documents that are not superseded."""
        return frozenset(entry.id for entry in self.by_id.values() if not entry.superseded)

    def select(
        self, documents: Sequence[str] = (), publishers: Sequence[str] = (), year: int | None = None
    ) -> frozenset[int]:
        """The documents to search. A superseded one is searched only when asked for by name."""
        if not (documents or publishers) and year is None:
            return self.in_use
        chosen = [self.named(name) for name in documents] or [self.by_id[n] for n in self.in_use]
        if publishers:
            known = {entry.publisher.casefold(): entry.publisher for entry in self.by_id.values()}
            for publisher in publishers:
                if publisher.casefold() not in known:
                    raise NotFoundError(
                        f"The library has nothing published by {publisher!r}. "
                        f"It has: {', '.join(sorted(filter(None, known.values()))) or 'none'}."
                    )
            wanted = {publisher.casefold() for publisher in publishers}
            chosen = [entry for entry in chosen if entry.publisher.casefold() in wanted]
        return frozenset(entry.id for entry in chosen if year in (None, entry.year))

    def describe(self, entry: Entry) -> Document:
        counts = dict(entry.summary)
        return Document(
            document=entry.name,
            title=entry.title,
            publisher=entry.publisher,
            year=entry.year,
            language=entry.language,
            edition=self.edition(entry),
            newer_edition=self.newer.get(entry.name),
            version=entry.digest,
            pages=len(counts.pop("page_labels")),
            warnings=[
                c.text + (f" See {page_runs(c.pages)}." if c.pages else "") for c in entry.caveats
            ],
            **counts,
        )


def _closest(name: str, names: Iterable[str]) -> str:
    from rapidfuzz import process, utils

    match = process.extractOne(name, list(names), processor=utils.default_process, score_cutoff=60)
    return f"Did you mean {match[0]!r}? " if match else ""
