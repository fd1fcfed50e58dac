"""Ingest on a real Dask cluster, on loopback."""

import json
import os
import shutil
import signal

import pytest
from distributed import Client, LocalCluster

from guidegraph import GuidegraphError, Library, LibrarySettings
from guidegraph.kg.knowledge.names import DATA
from support.postgres import free_port
from support.system import SAMPLES, guidegraph


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


def contents(library):
    facts = [fact.model_dump(exclude={"key"}) for fact in library.facts()]
    hits = [hit.model_dump(exclude={"key"}) for hit in library.search("dose in pregnancy", 20)]
    return library.documents(), facts, hits, library.page("acne.pdf", 1)


def test_with_a_worker_killed_the_library_equals_that_of_a_plain_ingest(cluster, tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "documents")
    (folder / "rows.jsonl").write_text(json.dumps({"id": "r", "text": "Offer naproxen for gout."}))
    (folder / "torn.pdf").write_bytes(b"%PDF-1.7 torn")
    killed = []

    with Client(cluster, set_as_default=False) as client, Library.open(tmp_path / "a") as spread:
        processes = client.run(os.getpid)

        def kill_a_busy_worker(*_):
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and not killed:
                killed.append(processes[busy[0]])
                os.kill(killed[0], signal.SIGKILL)

        address = cluster.scheduler_address
        report = spread.ingest(folder, cluster=address, on_progress=kill_a_busy_worker)

        with Library.open(tmp_path / "b") as plain:
            assert killed and report == plain.ingest(folder)
            assert [failure.document for failure in report.failed] == ["torn.pdf"]
            assert contents(spread) == contents(plain)


def test_workers_that_would_read_otherwise_are_refused(cluster, tmp_path):
    ontology = tmp_path / "ontology.yaml"
    ontology.write_text((DATA / "ontology.yaml").read_text().replace("treats", "helps"))
    with Library.open(tmp_path / "a", settings=LibrarySettings(ontology=ontology)) as library:
        with pytest.raises(GuidegraphError, match="GUIDEGRAPH_ONTOLOGY"):
            library.ingest(SAMPLES, cluster=cluster.scheduler_address)
        assert library.documents() == []


def test_a_cluster_that_is_not_there_is_one_line(tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    done = guidegraph("ingest", SAMPLES, "--cluster", address, "--library", tmp_path / "a")

    assert done.returncode == 1
    assert done.stderr.startswith(f"Cannot use the cluster at {address}")
