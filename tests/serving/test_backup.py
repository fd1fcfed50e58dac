import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sql
from filelock import FileLock

from guidegraph import Agent, Library
from guidegraph.kg.doctor import examine
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.store.backup import back_up, restore_backup
from support.system import SAMPLES, guidegraph

ACNE = "What is the first-line treatment for mild acne?"


@pytest.fixture
def elsewhere(request, location, tmp_path):
    """A place for a second library, on the same kind of database."""
    if "://" in location:
        return request.getfixturevalue("postgres").new_database()
    return str(tmp_path / "restored")


def test_a_backup_during_an_ingest_restores_to_a_sound_library(
    location, elsewhere, tmp_path, monkeypatch
):
    monkeypatch.setenv("GUIDEGRAPH_PAGE_MODEL", f"local-dir:{tmp_path / 'absent'}")
    half_written, backed_up = threading.Event(), threading.Event()

    def pause(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO segments"):
            half_written.set()
            backed_up.wait()

    with Library.open(location) as library, Agent(library) as agent, ThreadPoolExecutor(1) as pool:
        library.ingest(SAMPLES / "acne.pdf")
        asked = agent.ask(ACNE)
        sql.event.listen(library.store.engine, "before_cursor_execute", pause)
        ingest = pool.submit(library.ingest, SAMPLES / "eczema.pdf")
        try:
            assert half_written.wait(120)
            done = guidegraph("backup", tmp_path / "backup", "--library", location)
        finally:
            backed_up.set()
        assert done.returncode == 0, done.stderr
        assert ingest.result().added == ["eczema.pdf"]
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0

    done = guidegraph("restore", tmp_path / "backup", "--library", elsewhere)
    assert done.returncode == 0, done.stderr
    with Library.open(elsewhere, create=False) as restored, Agent(restored) as agent:
        assert [document.document for document in restored.documents()] == ["acne.pdf"]
        assert [check for check in examine(restored) if check.result == "failed"] == []
        assert agent.threads.turns(asked.thread)[0].answer == asked
        assert agent.ask(ACNE).text == asked.text
        assert restored.ingest(SAMPLES / "eczema.pdf").added == ["eczema.pdf"]


def test_nothing_is_overwritten(location, tmp_path):
    with Library.open(location) as library:
        back_up(library.store, tmp_path / "backup")
        with pytest.raises(GuidegraphError, match="already exists"):
            back_up(library.store, tmp_path / "backup")
        library.add_synonyms({"spots": "acne"})
        generation = library.snapshot().generation
        with pytest.raises(GuidegraphError, match=r"already exists|not empty"):
            restore_backup(tmp_path / "backup", location)
        assert library.snapshot().generation == generation > 0


def test_a_backup_goes_back_only_to_its_own_kind_of_store(location, tmp_path):
    with Library.open(location) as library:
        back_up(library.store, tmp_path / "backup")
    other = str(tmp_path / "folder") if "://" in location else "postgresql:///library"
    with pytest.raises(GuidegraphError, match="Give --library"):
        restore_backup(tmp_path / "backup", other)


def test_a_damaged_backup_is_refused_and_leaves_nothing(location, elsewhere, tmp_path):
    with Library.open(location) as library:
        back_up(library.store, backup := tmp_path / "backup")
    file = backup if backup.is_file() else backup / "library.sqlite"
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(GuidegraphError, match="earlier backup"):
        restore_backup(backup, elsewhere)
    with pytest.raises(GuidegraphError, match="There is no library"):
        Library.open(elsewhere, create=False)
    assert list(tmp_path.glob(".partial*")) == []


def test_what_is_not_a_backup_is_refused(tmp_path):
    for source in (tmp_path / "absent", tmp_path, Path(__file__)):
        with pytest.raises(GuidegraphError, match="There is no backup"):
            restore_backup(source, str(tmp_path / "library"))


def test_a_killed_backups_draft_is_removed_and_a_running_ones_is_not(samples, tmp_path):
    killed, running = (tmp_path / f".partial-{name}" for name in ("killed", "running"))
    for draft in (killed, running):
        (draft / "copy").mkdir(parents=True)
    with FileLock(running / "lock"):
        back_up(samples.store, tmp_path / "backup")

    assert list(tmp_path.glob(".partial-*")) == [running]
