"""The four models that the settings name."""

import threading
from pathlib import Path
from typing import Any, NamedTuple

from guidegraph.kg.encoders.adapters import adapted, adapter_for
from guidegraph.kg.encoders.files import fetch, model_folder
from guidegraph.kg.encoders.models import Embedder, Encoder, PairClassifier, SpanReader
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.settings import LibrarySettings


class Configured(NamedTuple):
    kind: type[Encoder[Any]]
    name: str
    adapter: Path | None = None

    def load(self, models_dir: Path) -> Any:
        return self.kind.load(self.name, models_dir, self.adapter)


def configured(settings: LibrarySettings) -> list[Configured]:
    return [
        Configured(Embedder, settings.embedder),
        Configured(PairClassifier, settings.reranker, adapter_for(settings, settings.reranker)),
        Configured(SpanReader, settings.reader),
        Configured(PairClassifier, settings.entailment, adapter_for(settings, settings.entailment)),
    ]


def load_reranker(settings: LibrarySettings) -> PairClassifier:
    return _classifier(settings, settings.reranker)


def load_entailment(settings: LibrarySettings) -> PairClassifier:
    return _classifier(settings, settings.entailment)


def _classifier(settings: LibrarySettings, name: str) -> PairClassifier:
    return PairClassifier.load(name, settings.models_dir, adapter_for(settings, name))


def fetch_all(settings: LibrarySettings) -> None:
    for kind, name, adapter in configured(settings):
        folder = fetch(name, kind.task, settings.models_dir)
        if adapter:
            adapted(folder, adapter)


def preload(settings: LibrarySettings) -> None:
    """In the background, those that every question uses and that are on disk already."""

    def load() -> None:
        for model in configured(settings)[:3]:
            if model_folder(model.name, model.kind.task, settings.models_dir).is_dir():
                try:
                    model.load(settings.models_dir)
                except EncoderError:
                    return  # whoever needs it next meets the same error, and reports it

    threading.Thread(target=load, name="preload").start()
