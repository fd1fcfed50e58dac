"""PostgreSQL as it is really run: behind a pooler, with odd URLs, and failing."""

from urllib.parse import quote

import psycopg
import pytest
import sqlalchemy as sql
from fastapi.testclient import TestClient

from guidegraph import Agent, GuidegraphError, Library
from guidegraph.web.server import served_app
from support.postgres import pooler
from support.servers import eventually
from support.system import SAMPLES, guidegraph

ACNE = "What is the dose of doxycycline for acne?"


def asked_twice(url):
    with Library.open(url) as library, Agent(library) as agent:
        library.ingest(SAMPLES / "acne.pdf")
        return [agent.ask(ACNE, thread="t").text for _ in range(2)]


def test_behind_a_pooler_in_transaction_mode(postgres):
    with pooler(postgres.new_database()) as url:
        for _ in range(2):  # the second process meets what the first left on the connections
            assert all("100 mg" in text for text in asked_twice(url))


def test_spaces_in_the_options_and_the_password(postgres, tmp_path):
    plain = postgres.new_database()
    with psycopg.connect(plain, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA ward")
    url = plain.replace("postgres@", f"postgres:{quote('open sesame')}@")
    url += "?options=-c%20search_path%3Dward"

    assert all("100 mg" in text for text in asked_twice(url))
    with psycopg.connect(plain) as connection:
        assert connection.execute("SELECT count(*) FROM ward.checkpoints").fetchone()[0]
    backup = guidegraph("backup", tmp_path / "dump", "--library", url)
    assert backup.returncode == 0 and "sesame" not in backup.stdout + backup.stderr


@pytest.mark.parametrize("mishap", ["stopped", "frozen"])
def test_a_server_that_fails_in_mid_question_gives_an_error_and_recovers(postgres, mishap):
    with Library.open(postgres.new_database()) as library, Agent(library) as agent:
        library.ingest(SAMPLES / "acne.pdf")
        client, events = TestClient(served_app(agent), "http://127.0.0.1"), agent.stream(ACNE)
        next(events)
        with getattr(postgres, mishap)():
            with pytest.raises(GuidegraphError, match=r"^Cannot"):
                list(events)
            assert client.get("/health").status_code == 503

        eventually(lambda: client.get("/health").status_code == 200)
        assert "100 mg" in agent.ask(ACNE).text


def test_a_long_statement_is_not_taken_for_a_frozen_server(postgres):
    with Library.open(postgres.new_database()) as library, library.store.reading() as connection:
        assert connection.scalar(sql.text("SELECT 7 FROM pg_sleep(2.5)")) == 7


def test_a_library_of_format_1_gets_its_postings(postgres):
    url = postgres.new_database()
    with Library.open(url) as library:
        library.ingest(SAMPLES / "acne.pdf")
        before = library.search("lymecycline 408 mg")
    with psycopg.connect(url) as connection:
        connection.execute("DROP TABLE postings, printed; ALTER TABLE documents DROP revision")
        connection.execute("UPDATE library SET format_version = 1")

    with Library.open(url) as library:
        assert library.search("lymecycline 408 mg") == before
