"""Kills, a full disk, two writers, and parsers that crash or hang."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sql

from guidegraph import GuidegraphError, Library, LibrarySettings
from guidegraph.kg.doctor import examine, rebuild
from guidegraph.kg.encoders.configured import configured
from guidegraph.kg.encoders.files import model_folder
from guidegraph.kg.store import schema
from support.system import SAMPLES, guidegraph

DOCUMENTS = 24


@pytest.fixture
def docs(tmp_path):
    return write_docs(tmp_path / "docs", version=0)


def write_docs(folder, version):
    folder.mkdir(exist_ok=True)
    for n in range(DOCUMENTS):
        steps = (f"Step {k}: offer drug {n} at {version} mg for gout." for k in range(6))
        (folder / f"{n:02}.md").write_text(f"# Guideline {n}\n\n" + "\n\n".join(steps))
    return folder


def start_ingest(docs, location):
    command = [sys.executable, "-P", "-m", "guidegraph", "ingest", docs, "--library", location]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def faults(library):
    return [check.detail for check in examine(library) if check.result == "failed"]


def doses(library):
    texts = (library.page(document.document).text for document in library.documents())
    return [{line.split(" at ")[1] for line in text.splitlines()[1:]} for text in texts]


def test_twenty_kills_lose_and_duplicate_nothing(docs, tmp_path):
    chance, killed = random.Random(7), 0
    with Library.open(tmp_path / "library") as library:
        library.ingest(docs)
        for version in range(1, 21):
            write_docs(docs, version)
            moment = library.snapshot().generation + chance.randrange(1, DOCUMENTS // 2)
            ingest = start_ingest(docs, tmp_path / "library")
            while library.snapshot().generation < moment and ingest.poll() is None:
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.03))
            ingest.kill()
            killed += ingest.wait() == -signal.SIGKILL

            assert faults(library) == []
            assert [len(versions) for versions in doses(library)] == [1] * DOCUMENTS
        assert library.ingest(docs).failed == []
        assert doses(library) == [{"20 mg for gout."}] * DOCUMENTS
    assert killed == 20


def test_two_ingests_at_once_store_each_document_once(docs, location):
    both = [start_ingest(docs, location), start_ingest(docs, location)]

    assert [ingest.wait() for ingest in both] == [0, 0]
    with Library.open(location) as library:
        assert (len(library.documents()), faults(library)) == (DOCUMENTS, [])


def test_a_full_disk_is_one_line_and_the_next_run_finishes(docs, tmp_path):
    location = tmp_path / "library"
    with Library.open(location) as library:
        library.ingest(docs / "00.md")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    result = guidegraph("ingest", docs, "--library", location, preexec_fn=fill_disk)

    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "disk space" in result.stderr
    with Library.open(location) as library:
        assert faults(library) == []
        assert 0 < len(library.ingest(docs).added) < DOCUMENTS
        assert len(library.documents()) == DOCUMENTS


@pytest.mark.parametrize(
    ("blow", "reason"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "no progress")]
)
def test_a_parser_that_dies_or_hangs_fails_one_file(tmp_path, blow, reason):
    struck = []

    def strike(name, done):
        children = [] if struck else psutil.Process().children()
        readers = [p for p in children if "reading.worker" in str(p.as_dict(["cmdline"]))]
        if readers and not struck:
            struck.append(readers[0].pid)
            os.kill(readers[0].pid, blow)

    settings = LibrarySettings(read_timeout=20 if blow == signal.SIGSTOP else 300)
    with Library.open(tmp_path / "library", settings=settings) as library:
        report = library.ingest(SAMPLES, on_progress=strike)

    assert (len(report.added), len(report.failed)) == (4, 1)
    assert reason in report.failed[0].reason


def test_a_removed_document_leaves_no_row_behind(docs, location):
    with Library.open(location) as library:
        library.ingest(docs / "00.md")
        library.correct("00.md", year=2020)
        library.remove("00.md")
        with library.store.reading() as connection:
            filled = {
                name
                for name, table in schema.metadata.tables.items()
                if connection.scalar(sql.select(sql.func.count()).select_from(table))
            }
    assert filled == {"library", "vocabulary"}


def test_a_newer_format_is_refused(location):
    with Library.open(location) as library, library.store.writing() as connection:
        connection.execute(schema.library.update().values(format_version=99))

    with pytest.raises(GuidegraphError, match=r"format 99.*Upgrade guidegraph"):
        Library.open(location)


def test_another_embedder_is_refused_until_a_rebuild(samples_folder, tmp_path):
    usual = LibrarySettings()
    for kind, name, _ in [*configured(usual), configured(usual)[0]._replace(name="ours/embedder")]:
        real = usual.embedder if name == "ours/embedder" else name
        Path(model_folder(name, kind.task, tmp_path)).symlink_to(
            model_folder(real, kind.task, usual.models_dir)
        )
    settings = LibrarySettings(embedder="ours/embedder", models_dir=tmp_path)

    with Library.open(samples_folder, settings=settings) as library:
        for use in (lambda: library.search("acne"), lambda: library.ingest(SAMPLES)):
            with pytest.raises(GuidegraphError, match="doctor --rebuild"):
                use()
        rebuild(library, lambda name, done: None)
        assert library.search("acne", k=1)[0].document == "acne.pdf"


def test_doctor_finds_a_lost_index_and_rebuilds_it(samples, samples_folder):
    with samples.store.writing() as connection:
        connection.execute(schema.segments.delete())

    broken = guidegraph("doctor", "--library", samples_folder)
    assert (broken.returncode, "Missing from an index: acne.pdf" in broken.stdout) == (1, True)

    assert guidegraph("doctor", "--rebuild", "--library", samples_folder).returncode == 0
    assert samples.search("acne", k=1)[0].document == "acne.pdf"


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "library.sqlite").write_bytes(b"not a database" * 100)

    with pytest.raises(GuidegraphError, match=r"not a database.*Restore it"):
        Library.open(tmp_path)
