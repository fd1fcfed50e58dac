"""Models that compare a question with the look of a page."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from guidegraph.kg.errors import EncoderError, first_line
from guidegraph.kg.search.pages.weights import COLQWEN, Weights, fetch_page_model

Embedding = NDArray[np.float16]  # unit vectors, one per row

_COLQWEN_CLASSES = {
    "qwen2_vl": ("ColQwen2", "ColQwen2Processor"),
    "qwen2_5_vl": ("ColQwen2_5", "ColQwen2_5_Processor"),
    "qwen3_vl": ("ColQwen3", "ColQwen3Processor"),
}


class PageRetriever(ABC):
    page_width: ClassVar[int]  # in pixels, at which pages are drawn for it
    trust: ClassVar[float]  # the weight of its ranking, where that of the text is 1
    pages_per_search: ClassVar[int]  # how many new pages a search may stop to embed

    def __init__(self, weights: Weights) -> None:
        self.identity = weights.identity

    @abstractmethod
    def embed_pages(self, images: Sequence[Image.Image]) -> list[Embedding]: ...

    @abstractmethod
    def _embed_query(self, query: str) -> Embedding: ...

    def score(self, query: str, page_embeddings: Sequence[Embedding]) -> NDArray[np.float32]:
        """Each of the query's vectors is matched with the page's closest; 1 is a perfect match."""
        vectors = self._embed_query(query).astype(np.float32)
        closest = ((vectors @ page.astype(np.float32).T).max(axis=1) for page in page_embeddings)
        return np.array([similarities.mean() for similarities in closest], dtype=np.float32)


def load_page_retriever(name: str, models_dir: Path) -> PageRetriever:
    is_colqwen = name.startswith(COLQWEN)
    if is_colqwen and not find_spec("colpali_engine"):
        raise EncoderError(
            f"The page model {name} needs colpali-engine. Install 'guidegraph[colqwen]'."
        )
    weights = fetch_page_model(name, models_dir)
    try:
        return _ColQwen(weights) if is_colqwen else _OpenClip(weights)
    except Exception as error:  # torch and its model libraries raise many kinds
        raise EncoderError(
            f"Cannot load the page model {name} ({first_line(error)}). "
            f"Check the files in {weights.folder}, or set GUIDEGRAPH_PAGE_MODEL to another."
        ) from error


class _OpenClip(PageRetriever):
    """Sees what a page depicts, but cannot read its print."""

    page_width, trust, pages_per_search = 512, 0.5, 32

    def __init__(self, weights: Weights) -> None:
        import open_clip

        super().__init__(weights)
        source = f"local-dir:{weights.folder}"
        self._device = _best_device()
        self._model, self._prepare = open_clip.create_model_from_pretrained(
            source, device=self._device, cache_dir=str(weights.cache)
        )
        self._model.eval().requires_grad_(False)
        self._tokenize = open_clip.get_tokenizer(source, cache_dir=str(weights.cache))

    def embed_pages(self, images: Sequence[Image.Image]) -> list[Embedding]:
        import torch

        embeddings = []
        for image in images:
            batch = torch.stack([self._prepare(view) for view in _square_views(image)])
            vectors = self._model.encode_image(batch.to(self._device), normalize=True)
            embeddings.append(_to_numpy(vectors))
        return embeddings

    def _embed_query(self, query: str) -> Embedding:
        tokens = self._tokenize([query]).to(self._device)
        return _to_numpy(self._model.encode_text(tokens, normalize=True))


class _ColQwen(PageRetriever):
    """Reads the page, with a vector for each patch of it."""

    page_width, trust, pages_per_search = 1000, 1.0, 8

    def __init__(self, weights: Weights) -> None:
        import importlib

        import torch

        super().__init__(weights)
        family = json.loads((weights.base / "config.json").read_bytes())["model_type"]
        if family not in _COLQWEN_CLASSES:
            raise ValueError(f"{family} is not one of {', '.join(_COLQWEN_CLASSES)}")
        models = importlib.import_module("colpali_engine.models")
        model, processor = (getattr(models, name) for name in _COLQWEN_CLASSES[family])
        device = _best_device()
        self._model = model.from_pretrained(
            str(weights.folder),
            dtype=torch.bfloat16 if device == "cuda" else torch.float32,
            cache_dir=weights.cache,
            local_files_only=True,
        )
        self._model.to(device).eval().requires_grad_(False)
        self._processor = processor.from_pretrained(str(weights.folder))

    def embed_pages(self, images: Sequence[Image.Image]) -> list[Embedding]:
        return [self._embed(self._processor.process_images([image])) for image in images]

    def _embed_query(self, query: str) -> Embedding:
        return self._embed(self._processor.process_queries([query]))

    def _embed(self, batch: Any) -> Embedding:
        return _to_numpy(self._model(**batch.to(self._model.device))[0])


def _square_views(page: Image.Image) -> list[Image.Image]:
    """The whole page and each end of it. CLIP's own crop would keep only the middle."""
    short, long = sorted(page.size)
    ends = [ImageOps.fit(page, (short, short), centering=(end, end)) for end in (0.0, 1.0)]
    return [ImageOps.pad(page, (long, long), color="white"), *ends]


def _best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _to_numpy(vectors: Any) -> Embedding:
    return np.asarray(vectors.detach().float().cpu().numpy(), dtype=np.float16)
