import shutil
from types import SimpleNamespace

import pytest

from guidegraph.web.access import issue_token


@pytest.fixture(scope="module")
def served_folder(_ingested_samples, tmp_path_factory):
    """A library of the samples for one module's server."""
    return shutil.copytree(_ingested_samples, tmp_path_factory.mktemp("served") / "library")


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    file = tmp_path_factory.mktemp("tokens") / "tokens"
    return SimpleNamespace(
        file=file,
        owner=issue_token(file, "ana.lee", can_write=True),
        other=issue_token(file, "ana", can_write=True),
        reader=issue_token(file, "ward", can_write=False),
    )
