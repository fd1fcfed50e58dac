"""Embedders as sentence-transformers saves them."""

import json

import numpy as np
import pytest

from guidegraph import GuidegraphError, LibrarySettings
from guidegraph.kg.encoders.files import download
from guidegraph.kg.encoders.models import Embedder

pytestmark = pytest.mark.slow
TEXT = "Offer colchicine for a flare of gout."


def saved_with(pooling, folder):
    published = download(LibrarySettings().embedder)
    (folder / "1_Pooling").mkdir(parents=True)
    for file in filter(lambda path: path.is_file(), published.iterdir()):
        (folder / file.name).symlink_to(file)
    config = {"embedding_dimension": 384, "pooling_mode": pooling}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(config))
    return str(folder)


def test_the_first_token_is_used_where_version_6_names_it(tmp_path):
    settings = LibrarySettings()
    first = Embedder.load(saved_with("cls", tmp_path / "cls"), tmp_path).embed([TEXT])[0]
    mean = Embedder.load(settings.embedder, settings.models_dir).embed([TEXT])[0]

    assert 0.2 < np.dot(first, mean) < 0.9
    # Whoever may read one file of a converted model may read them all.
    assert len({file.stat().st_mode for file in tmp_path.glob("*.embed/*")}) == 1


def test_another_pooling_is_refused_without_blaming_the_connection(tmp_path):
    with pytest.raises(GuidegraphError, match=r"^Cannot convert .*pools by max") as raised:
        Embedder.load(saved_with("max", tmp_path / "max"), tmp_path)

    assert "connection" not in str(raised.value)
