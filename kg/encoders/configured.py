"""The four models that the settings name."""

import threading
from typing import Any

from guidegraph.kg.encoders.files import fetch, model_folder
from guidegraph.kg.encoders.models import Embedder, Encoder, PairClassifier, SpanReader
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.settings import LibrarySettings


def configured(settings: LibrarySettings) -> list[tuple[type[Encoder[Any]], str]]:
    return [
        (Embedder, settings.embedder),
        (PairClassifier, settings.reranker),
        (SpanReader, settings.reader),
        (PairClassifier, settings.entailment),
    ]


def fetch_all(settings: LibrarySettings) -> None:
    for kind, name in configured(settings):
        fetch(name, kind.task, settings.models_dir)


def preload(settings: LibrarySettings) -> None:
    """In the background, those that every question uses and that are on disk already."""

    def load() -> None:
        for kind, name in configured(settings)[:3]:
            if model_folder(name, kind.task, settings.models_dir).is_dir():
                try:
                    kind.load(name, settings.models_dir)
                except EncoderError:
                    return  # whoever needs it next meets the same error, and reports it

    threading.Thread(target=load, name="preload").start()
