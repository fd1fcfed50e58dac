"""Stores a small library in the present format: python tests/stored/make_library.py.

Run it when a format is new. With --replace it stores that format again, which is right only until
the format is released.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sql

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from guidegraph import Agent, Extractor, Library  # noqa: E402
from guidegraph.kg.knowledge.vocabulary import Concept, pack  # noqa: E402
from guidegraph.kg.store import schema  # noqa: E402
from guidegraph.kg.store.versions import current_format  # noqa: E402
from support.extraction import GOUT, answer  # noqa: E402
from support.providers import OpenAIServer  # noqa: E402
from support.system import ROOT, SAMPLES  # noqa: E402

ROW = {
    "id": "scabies-1",
    "title": "Scabies",
    "publisher": "guidegraph samples",
    "year": 2023,
    "text": "Offer permethrin cream to treat scabies.",
}


def fill(library, sources):
    sources.mkdir()
    shutil.copy(SAMPLES / "type_2_diabetes.pdf", sources)
    (sources / "gout.md").write_text(GOUT)
    (sources / "rows.jsonl").write_text(json.dumps(ROW))
    assert library.ingest(sources).failed == []
    library.correct("type_2_diabetes.pdf", publisher="Lakeside Clinic")
    library.reject_fact(library.facts("gliclazide", "adverse_effect", "weight gain")[0].id)
    library.add_synonyms({"sugar sickness": "type 2 diabetes"})
    with OpenAIServer(answer) as server:
        os.environ.update(server.environment)
        assert Extractor(library, server.spec).run(documents=["gout.md"]).kept
    with Agent(library) as agent:
        agent.ask("What is the starting dose of gliclazide?", thread="finished")
        with closing(agent.stream("What treats scabies?", thread="interrupted")) as steps:
            next(step for step in steps if step.node == "assess")


def make_fit_to_publish(library, scratch):
    """No path of this machine, and a vocabulary of our own in place of other people's data."""
    packed = pack(
        {"permethrin": Concept("permethrin", "drug")},
        {"permethrin": "permethrin", "mitaway": "permethrin"},
        set(),
        {},
    )
    origin = sql.func.replace(schema.documents.c.origin, scratch.as_uri(), "file://")
    with library.store.writing() as connection:
        connection.execute(schema.documents.update().values(origin=origin))
        connection.execute(schema.vocabulary.update().values(version="made up", data=packed))


def main(target, replace):
    if target.exists() and not replace:
        sys.exit(f"{target} exists. If its format has not been released, add --replace.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        folder = scratch / "library"
        with Library.open(folder) as library:
            fill(library, scratch / "samples")
            make_fit_to_publish(library, scratch)
        for file in folder.glob("*.sqlite"):
            with closing(sqlite3.connect(file)) as connection:
                connection.execute("VACUUM")
            for path in (scratch, ROOT, Path.home()):
                assert os.fsencode(f"{path}/") not in file.read_bytes(), (file, path)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns(".*"))


if __name__ == "__main__":
    main(HERE / f"format-{current_format()}", sys.argv[1:] == ["--replace"])
