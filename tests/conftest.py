import os
import shutil

import pytest

from guidegraph import Agent, Library
from support.postgres import Postgres
from support.system import SAMPLES

# No test may reach the developer's own library or a hosted model.
_PROVIDERS = ("OPENAI_", "GOOGLE_", "GEMINI_", "ANTHROPIC_", "AZURE_", "OLLAMA_")
for name in list(os.environ):
    ours = name.startswith("GUIDEGRAPH_") and name != "GUIDEGRAPH_MODELS_DIR"
    if ours or name.startswith((*_PROVIDERS, "LANGSMITH_", "LANGCHAIN_")):
        del os.environ[name]
os.environ["GUIDEGRAPH_PAGE_MODEL"] = "local-dir:/absent"  # its weights are a large download


_SLOW_FIXTURES = {"browser", "postgres"}
# These start servers or commands, or run for long.
_SLOW_FILES = (
    "evals/",
    "product/",
    "reports/test_commands",
    "serving/",
    "web/",
    "export/",
    "pictures/",
    "library/test_ingest",
    "library/test_nothing_lost",
)


def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if (
            item.nodeid.removeprefix("tests/").startswith(_SLOW_FILES)
            or _SLOW_FIXTURES.intersection(item.fixturenames)
            or any(value == "postgresql" for value in parameters if isinstance(value, str))
        ):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def default_library(tmp_path_factory):
    os.environ["GUIDEGRAPH_LIBRARY"] = str(tmp_path_factory.mktemp("default") / "library")


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.destroy()


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where a new library can go, on each database."""
    if request.param == "sqlite":
        return str(tmp_path / "library")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def _ingested_samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples") / "library"
    with Library.open(folder) as library:
        assert library.ingest(SAMPLES).failed == []
    return folder


@pytest.fixture
def samples_folder(_ingested_samples, tmp_path):
    """The folder of a library of the sample guidelines, this test's own to change."""
    return shutil.copytree(_ingested_samples, tmp_path / "samples.library")


@pytest.fixture
def samples(samples_folder):
    with Library.open(samples_folder) as library:
        yield library


@pytest.fixture
def agent(samples):
    with Agent(samples) as agent:
        yield agent
