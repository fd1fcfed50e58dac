import pytest

from guidegraph.evals.workspace import Workspace
from support.evals import make_data


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return make_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def library(data, tmp_path_factory):
    """Where a library of the data folder's guidelines is."""
    work = Workspace(tmp_path_factory.mktemp("built"))
    work.library(data, "guidelines").close()
    return work.location("guidelines")


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("GUIDEGRAPH_EVAL_WORK", str(tmp_path / "work"))
    return tmp_path / "work"
