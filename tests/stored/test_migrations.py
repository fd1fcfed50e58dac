"""This version, and a later one that is played by adding migrations."""

import pytest

from guidegraph import GuidegraphError, Library
from guidegraph.kg.store import versions


def running(statement):
    return lambda connection: connection.exec_driver_sql(statement)


def upgrade(monkeypatch, *statements):
    monkeypatch.setattr(versions, "MIGRATIONS", [*versions.MIGRATIONS, *map(running, statements)])


def test_migrations_run_once_and_in_order(location, monkeypatch):
    Library.open(location).close()
    upgrade(monkeypatch, "CREATE TABLE later (n INTEGER)", "INSERT INTO later VALUES (7)")

    for _ in range(2):
        with Library.open(location) as library, library.store.reading() as connection:
            assert connection.exec_driver_sql("SELECT n FROM later").all() == [(7,)]
            assert versions.stored_format(connection) == versions.current_format()


def test_a_failed_migration_leaves_the_old_format_whole(location, monkeypatch):
    Library.open(location).close()
    with monkeypatch.context() as later:
        upgrade(later, "DROP TABLE corrections", "INSERT INTO absent VALUES (7)")
        with pytest.raises(GuidegraphError, match="absent"):
            Library.open(location)

    with Library.open(location) as library:
        assert library.documents() == []


def test_an_open_library_that_a_later_version_migrates_is_neither_read_nor_written(
    location, monkeypatch
):
    with Library.open(location) as library:
        with monkeypatch.context() as later:
            upgrade(later, "CREATE TABLE later (n INTEGER)")
            Library.open(location).close()

        for use in (library.documents, lambda: library.add_synonyms({"spots": "acne"})):
            with pytest.raises(GuidegraphError, match="Upgrade guidegraph"):
                use()
