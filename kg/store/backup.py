"""Copies of a library in use. Each document is one transaction, so a copy has all of it or none."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock

from guidegraph.kg.errors import InputError, LibraryError, first_line
from guidegraph.kg.store.database import DATABASE_FILE, Store, postgres_url

_DUMP_SIGNATURE = b"PGDMP"
_DRAFT_PREFIX, _LOCK = ".partial-", "lock"


def back_up(store: Store, target: Path) -> None:
    """A folder's backup is a library folder; PostgreSQL's is a pg_dump archive."""
    with _whole_or_absent(target) as draft:
        if store.folder:
            _copy_databases(store.folder, draft)
        else:
            draft.touch(0o600)
            _run("pg_dump", store.engine.url, "--format=custom", f"--file={draft}")


def restore_backup(source: Path, location: str) -> None:
    """Never over an existing library."""
    if (source / DATABASE_FILE).is_file():
        if "://" in location:
            raise InputError(f"{source} is the backup of a folder. Give --library a new folder.")
        with _whole_or_absent(Path(location).expanduser()) as draft:
            _copy_databases(source, draft)
    elif _is_dump(source):
        if (url := postgres_url(location)) is None:
            raise InputError(
                f"{source} is a backup of PostgreSQL. Give --library the URL of an empty database."
            )
        options = ("--single-transaction", "--no-owner", "--no-privileges")
        _run("pg_restore", url, *options, str(source.resolve()))
    else:
        raise InputError(f"There is no backup at {source}. Give what `guidegraph backup` wrote.")


def _is_dump(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_DUMP_SIGNATURE)) == _DUMP_SIGNATURE


@contextmanager
def _whole_or_absent(target: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only when it is complete."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists, and is never overwritten. Choose a new path.")
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target.parent)
    with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=target.parent) as folder:
        draft = Path(folder) / "copy"
        with FileLock(Path(folder) / _LOCK):
            yield draft
            if target.is_dir():
                target.rmdir()
            draft.rename(target)


def _remove_abandoned(folder: Path) -> None:
    """The drafts of backups that were killed. One that is under way holds its lock."""
    for draft in folder.glob(f"{_DRAFT_PREFIX}*/copy"):
        with suppress(OSError):  # a Timeout is one too
            FileLock(draft.with_name(_LOCK), blocking=False).acquire().lock.release()
            shutil.rmtree(draft.parent)


def _copy_databases(folder: Path, target: Path) -> None:
    target.mkdir(0o700)  # conversations may hold patient details
    for file in folder.glob("*.sqlite"):
        try:
            with (
                closing(sqlite3.connect(file)) as source,
                closing(sqlite3.connect(target / file.name)) as copy,
            ):
                source.backup(copy)  # in one step, so that commits meanwhile do not restart it
                (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
                if verdict != "ok":
                    raise sqlite3.DatabaseError("it is damaged")
        except sqlite3.Error as error:
            raise LibraryError(
                f"Cannot copy {file} ({first_line(error)}). "
                "Check the free space, or use an earlier backup if the file is damaged."
            ) from error


def _run(program: str, url: sql.URL, *arguments: str) -> None:
    from psycopg.conninfo import make_conninfo

    from guidegraph.kg.store.postgres import connection_arguments

    if not shutil.which(program):
        raise LibraryError(f"{program} is not installed. Install PostgreSQL's client programs.")
    # The password goes by the environment: every user of the machine can read a command line.
    details = connection_arguments(url)
    password = details.pop("password", None)
    secret = {"PGPASSWORD": str(password)} if password else {}
    done = subprocess.run(
        [program, "--no-password", f"--dbname={make_conninfo(**details)}", *arguments],
        env={"PGCONNECT_TIMEOUT": "10", **os.environ, **secret},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode and "already exists" in done.stderr:
        raise LibraryError(
            f"{url.set(query={})} is not empty, so nothing was changed. Create a new database."
        )
    if done.returncode:
        raise LibraryError(
            f"{first_line(Exception(done.stderr or program))}. "
            f"Check the URL, and that {program} is no older than the server; "
            "if the file is damaged, use an earlier backup."
        )
