"""Decides, from names and digests alone, what each file means for the library."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from guidegraph.kg.errors import ReadError
from guidegraph.kg.ingest.files import File, digest_of, path_of
from guidegraph.kg.metadata.catalog import Catalog, Entry
from guidegraph.kg.records import Failure, IngestReport


@dataclass
class Plan:
    read: list[File] = field(default_factory=list)
    moves: dict[str, File] = field(default_factory=dict)  # a document, and where its file now is


def is_current(entry: Entry, recipe: str) -> bool:
    """Whether reading the same bytes again would give the same document."""
    return (
        entry.recipe == recipe
        and entry.title == entry.indexed_title
        and not entry.summary["failed_steps"]
    )


def name_taken(origin: str) -> ReadError:
    return ReadError(
        f"A different document from {path_of(origin)} already has this name. "
        "Rename this one, or use --replace to put it in that one's place."
    )


def make_plan(
    files: Sequence[File], catalog: Catalog, recipe: str, replacing: bool, report: IngestReport
) -> Plan:
    plan = Plan(read=[file for file in files if file.holds_rows])
    whole = [entry for entry in catalog.by_name.values() if not entry.is_row]
    by_origin = {entry.origin: entry for entry in whole}
    digests: dict[File, str] = {}
    for file in files:
        if not file.holds_rows:
            # A file keeps the name it was first given, from whichever folder it is reached.
            known = by_origin.get(file.origin)
            try:
                digests[replace(file, name=known.name) if known else file] = digest_of(file.read())
            except ReadError as error:
                report.failed.append(Failure(document=file.name, reason=str(error)))

    left = _folders_left(digests, catalog)
    rewritten = set()
    claimed: dict[str, File] = {}
    for file, digest in list(digests.items()):
        entry = catalog.by_name.get(file.name)
        first = claimed.get(file.name)
        if first and digests[first] == digest:
            del digests[file]
        elif first or (entry and not (replacing or _is_its_file(entry, file, digest, left))):
            reason = name_taken(first.origin if first else entry.origin if entry else "")
            report.failed.append(Failure(document=file.name, reason=str(reason)))
            del digests[file]
        else:
            claimed[file.name] = file
            if entry and entry.digest != digest:
                rewritten.add(entry.name)

    holder = {entry.digest: entry.name for entry in whole if entry.name not in rewritten}
    # Files that are documents already come first; of new copies, the shortest name wins.
    for file in sorted(digests, key=lambda f: (f.name not in catalog.by_name, len(f.name), f.name)):
        digest = digests[file]
        entry = catalog.by_name.get(file.name) or catalog.by_name.get(holder.get(digest, ""))
        same = entry is not None and entry.digest == digest
        if entry and same and entry.name not in plan.moves and not path_of(entry.origin).exists():
            plan.moves[entry.name] = file
        elif digest in holder and file.name not in catalog.by_name:
            report.duplicates[file.name] = holder[digest]
            continue
        holder[digest] = file.name
        if entry and same and is_current(entry, recipe):
            report.unchanged.append(file.name)
        else:
            plan.read.append(file)
            if entry and not same and not replacing and entry.origin != file.origin:
                plan.moves[entry.name] = file
    return plan


def _folders_left(digests: dict[File, str], catalog: Catalog) -> set[str]:
    """Folders that were moved here: an unchanged file came from there, and is there no more."""
    return {
        _folder(entry)
        for file, digest in digests.items()
        if (entry := catalog.by_name.get(file.name))
        and entry.digest == digest
        and not path_of(entry.origin).exists()
    }


def _folder(entry: Entry) -> str:
    return entry.origin.rsplit("/", entry.name.count("/") + 1)[0]


def _is_its_file(entry: Entry, file: File, digest: str, left: set[str]) -> bool:
    moved = _folder(entry) in left and not path_of(entry.origin).exists()
    return entry.origin == file.origin or entry.digest == digest or moved
