import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from guidegraph.kg.errors import EncoderError
from guidegraph.kg.search.pages.retrievers import load_page_retriever
from guidegraph.kg.search.pages.weights import fetch_page_model
from support.page_models import COLOURS, coloured_page, random_colqwen


@pytest.mark.parametrize("top", [0, 120, 240])
def test_open_clip_finds_the_picture_wherever_it_is_on_the_page(colour_clip, tmp_path, top):
    retriever = load_page_retriever(colour_clip, tmp_path)
    pages = retriever.embed_pages([coloured_page(colour, top) for colour in COLOURS])
    best = [retriever.score(f"a {colour} disc", pages).argmax() for colour in COLOURS]
    assert best == [0, 1, 2]


def test_a_hub_model_loads_from_the_models_folder_with_no_network(colour_clip, tmp_path):
    repository, commit = tmp_path / "pages" / "models--samples--colours", "a" * 40
    shutil.copytree(colour_clip.removeprefix("local-dir:"), repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    retriever = load_page_retriever("hf-hub:samples/colours", tmp_path)
    assert retriever.identity == fetch_page_model(colour_clip, tmp_path).identity


def test_a_folder_without_weights_is_refused_rather_than_run_untrained(colour_clip, tmp_path):
    shutil.copy(Path(colour_clip.removeprefix("local-dir:")) / "open_clip_config.json", tmp_path)
    with pytest.raises(EncoderError, match="no file named open_clip"):
        load_page_retriever(f"local-dir:{tmp_path}", tmp_path)
    (tmp_path / "open_clip_model.safetensors").write_bytes(b"damaged")
    with pytest.raises(EncoderError, match="Cannot load the page model"):
        load_page_retriever(f"local-dir:{tmp_path}", tmp_path)


def test_torch_is_not_imported_when_there_are_no_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = """
import pathlib, sys
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.search.pages.retrievers import load_page_retriever
try:
    load_page_retriever("hf-hub:samples/absent", pathlib.Path(sys.argv[1]))
except EncoderError as error:
    print(error)
print("torch" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    message, imported = output.splitlines()
    assert message.startswith("Cannot get the page model hf-hub:samples/absent")
    assert imported == "False"


@pytest.mark.skipif(find_spec("colpali_engine") is not None, reason="the extra is installed")
def test_colqwen_without_its_extra_names_the_extra(tmp_path):
    with pytest.raises(EncoderError, match=r"guidegraph\[colqwen\]"):
        load_page_retriever("colqwen:vidore/colqwen2-v1.0", tmp_path)


@pytest.mark.skipif(find_spec("colpali_engine") is None, reason="needs the colqwen extra")
def test_colqwen_scores_as_colpali_engine_does(tmp_path):
    import torch
    from colpali_engine.models import ColQwen2, ColQwen2Processor

    retriever = load_page_retriever(random_colqwen(tmp_path), tmp_path)
    pages = [coloured_page(colour) for colour in COLOURS]
    scores = retriever.score("a red disc", retriever.embed_pages(pages))

    model = ColQwen2.from_pretrained(tmp_path).eval()
    processor = ColQwen2Processor.from_pretrained(tmp_path)
    with torch.no_grad():
        query = model(**processor.process_queries(["a red disc"]))
        expected = processor.score(query, model(**processor.process_images(pages)), device="cpu")
    np.testing.assert_allclose(scores, expected[0] / query.shape[1], atol=1e-3)
