"""The in-process index and Qdrant, in its local mode, behind one interface."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np
import pytest
import sqlalchemy as sql
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr
from qdrant_client import QdrantClient

from guidegraph import Agent, Library
from guidegraph.kg.search.qdrant import QdrantSearch
from guidegraph.kg.search.vectors import ExactSearch
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store.backup import back_up
from support.servers import eventually

METFORMIN = "At what eGFR is metformin contraindicated?"


@pytest.fixture
def qdrant(tmp_path):
    return str(tmp_path / "qdrant")


@pytest.fixture(params=["exact", "qdrant"])
def library(request, samples_folder, qdrant):
    chosen = LibrarySettings(qdrant=qdrant if request.param == "qdrant" else None)
    with Library.open(samples_folder, settings=chosen) as library:
        library.vectors.catch_up(library.snapshot())
        yield library


def with_qdrant(folder, qdrant):
    return Library.open(folder, settings=LibrarySettings(qdrant=qdrant))


def replica(library, qdrant):
    return closing(QdrantSearch(library.store, qdrant, None, retry_seconds=0))


WIDTH = 384


def note(folder, name, text):
    (folder / name).write_text(f"# {name}\n\n{text}\n")
    return folder / name


def search(vectors, snapshot, limit=1000):
    """Every document that it finds, and its warnings."""
    index, warnings = snapshot.index, []
    found = vectors.nearest(
        index, index.vectors([index.key(0)], WIDTH)[0], snapshot.catalog.by_id, limit, warnings
    )
    return {snapshot.catalog.by_id[owner].name for owner, _ in found}, warnings


def points(qdrant):
    with closing(QdrantClient(path=qdrant)) as client:
        (collection,) = client.get_collections().collections
        return client.scroll(collection.name, limit=10_000)[0]


def owners(qdrant):
    return {int(p.payload["metadata"]["segment"].partition(":")[0]) for p in points(qdrant)}


def test_it_finds_the_nearest_passages_of_the_chosen_documents(library):
    snapshot = library.snapshot()
    index, ids = snapshot.index, sorted(snapshot.catalog.by_id)

    stored = index.vectors([*map(index.key, range(len(index)))], WIDTH)

    @settings(
        derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
    )
    @given(st.sets(st.sampled_from(ids)), st.integers(1, 200), st.integers(0, 1000))
    def check(chosen, limit, seed):
        vector = np.random.default_rng(seed).normal(size=WIDTH).astype("float32")
        vector /= np.linalg.norm(vector)
        truth = {index.key(row): float(score) for row, score in enumerate(stored @ vector)}
        best = sorted((score for key, score in truth.items() if key[0] in chosen), reverse=True)
        warnings = []
        found = library.vectors.nearest(index, vector, chosen, limit, warnings)
        assert list(found.values()) == pytest.approx(best[:limit], abs=1e-3)
        assert found == pytest.approx({key: truth[key] for key in found}, abs=1e-3)
        assert {owner for owner, _ in found} <= chosen
        assert warnings == []

    check()


def test_it_follows_additions_replacements_and_removals(library, tmp_path):
    library.ingest(note(tmp_path, "gout.md", "Offer colchicine for a flare of gout."))
    assert "colchicine" in library.search("gout flare", k=1)[0].text
    library.ingest(note(tmp_path, "gout.md", "Offer naproxen for a flare of gout."))
    assert "naproxen" in library.search("gout flare", k=1)[0].text
    library.remove("gout.md", "acne.pdf")
    left = {document.document for document in library.documents()}
    assert search(library.vectors, library.snapshot()) == (left, [])


def test_threads_may_search_at_once(library):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: search(library.vectors, library.snapshot()), range(12)))
    assert results == [search(ExactSearch(), library.snapshot())] * 12


def test_qdrant_holds_no_text_and_loses_a_removed_documents_points(samples_folder, qdrant):
    with with_qdrant(samples_folder, qdrant) as library:
        library.vectors.catch_up(library.snapshot())
        library.remove("acne.pdf")
        snapshot = library.snapshot()
        expected, size = set(snapshot.catalog.by_id), len(snapshot.index)
    assert (owners(qdrant), len(points(qdrant))) == (expected, size)
    assert {key for p in points(qdrant) for key in p.payload["metadata"]} == {"segment", "ordinal"}


def test_when_behind_it_says_so_answers_in_full_and_catches_up(samples, qdrant, tmp_path):
    with replica(samples, qdrant) as vectors:
        vectors.catch_up(samples.snapshot())
        samples.ingest(note(tmp_path, "gout.md", "Offer colchicine for a flare of gout."))
        found, (warning,) = search(vectors, samples.snapshot())
        assert "gout.md" in found
        assert "Qdrant is behind" in warning
        eventually(lambda: search(vectors, samples.snapshot()) == (found, []))


def test_a_removal_that_qdrant_missed_is_never_returned(samples, qdrant):
    with replica(samples, qdrant) as vectors:
        vectors.catch_up(samples.snapshot())
        samples.remove("acne.pdf")
        found, warnings = search(vectors, samples.snapshot())
    assert (len(found), "acne.pdf" in found, warnings) == (4, False, [])
    assert owners(qdrant) == set(samples.snapshot().catalog.by_id)


def test_points_lost_from_qdrant_are_noticed_and_put_back(samples, qdrant):
    with replica(samples, qdrant) as vectors:
        vectors.catch_up(samples.snapshot())
    whole = points(qdrant)
    with closing(QdrantClient(path=qdrant)) as client:
        client.delete(client.get_collections().collections[0].name, [whole[0].id])
    with replica(samples, qdrant) as vectors:
        assert "behind" in search(vectors, samples.snapshot())[1][0]
    assert points(qdrant) == whole


def test_it_comes_back_by_itself(samples, qdrant):
    with replica(samples, qdrant) as vectors:
        with closing(QdrantClient(path=qdrant)):  # local mode admits one client
            found, (warning,) = search(vectors, samples.snapshot())
            assert (len(found), "Qdrant cannot be used" in warning) == (5, True)
        eventually(lambda: search(vectors, samples.snapshot()) == (found, []))


def test_an_answer_says_that_the_server_is_down(samples_folder, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        chosen = LibrarySettings(qdrant=url, qdrant_api_key=SecretStr("key-for-qdrant"))
        with (
            pytest.warns(UserWarning, match="insecure connection"),
            Library.open(samples_folder, settings=chosen) as library,
            Agent(library) as agent,
        ):
            library.remove("acne.pdf")
            answer = agent.ask(METFORMIN)
    assert "below 30" in answer.text.lower()
    assert sum("Qdrant cannot be used" in warning for warning in answer.warnings) == 1
    assert "key-for-qdrant" not in answer.model_dump_json() + caplog.text


def test_a_replica_at_an_older_generation_undoes_nothing(samples, qdrant, tmp_path):
    older = samples.snapshot()
    assert len(older.index)
    samples.remove("acne.pdf")
    samples.ingest(note(tmp_path, "gout.md", "Offer colchicine for a flare of gout."))
    with replica(samples, qdrant) as ahead:
        ahead.catch_up(samples.snapshot())
    agreed = points(qdrant)
    with replica(samples, qdrant) as behind:
        assert "gout.md" not in search(behind, older)[0]
        behind.catch_up(older)
    assert points(qdrant) == agreed


def test_a_restored_library_is_not_given_the_vectors_of_its_lost_future(samples, qdrant, tmp_path):
    back_up(samples.store, tmp_path / "backup")
    with with_qdrant(samples.store.folder, qdrant) as library:
        library.ingest(note(tmp_path, "gout.md", "Offer colchicine for a flare of gout."))
    with with_qdrant(tmp_path / "backup", qdrant) as restored:
        with Library.open(tmp_path / "backup") as plain:
            plain.ingest(note(tmp_path, "croup.md", "Offer dexamethasone to children with croup."))
        restored.vectors.catch_up(snapshot := restored.snapshot())
        key = (snapshot.catalog.named("croup.md").id, 0)
        assert key[0] == samples.snapshot().catalog.named("gout.md").id
        index = snapshot.index
        found = restored.vectors.nearest(index, index.vectors([key], WIDTH)[0], [key[0]], 5, [])
        assert found == {key: pytest.approx(1, abs=0.01)}
    assert len(points(qdrant)) == len(index)


def test_with_qdrant_a_process_loads_no_whole_vectors(samples_folder, qdrant):
    with with_qdrant(samples_folder, qdrant) as library:
        library.vectors.catch_up(library.snapshot())
        statements = []
        sql.event.listen(
            library.store.engine, "before_cursor_execute", lambda *call: statements.append(call[2])
        )

        assert "100 mg" in library.search("dose of doxycycline")[0].text
        assert statements and not any("segments.vectors" in text for text in statements)


@pytest.mark.parametrize(
    ("address", "port"),
    [("https://127.0.0.1", None), ("https://127.0.0.1:8443", 8443), ("http://127.0.0.1", 6333)],
)
def test_https_keeps_its_own_port(samples_folder, monkeypatch, address, port):
    asked = []

    def refuse(_client, request, **_):
        asked.append(request.url.port)
        raise httpx.ConnectError("refused")

    monkeypatch.setattr(httpx.Client, "send", refuse)
    with with_qdrant(samples_folder, address) as library:
        library.search("acne")

    assert set(asked) == {port}
