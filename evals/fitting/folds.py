"""Cross-fitting: each fold is asked under weights that were fitted to the other folds."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from guidegraph.evals.exam import examine
from guidegraph.evals.fitting.searching import Trial
from guidegraph.evals.questions import ExamQuestion
from guidegraph.evals.results import Result
from guidegraph.evals.workspace import progress
from guidegraph.graph.agent import Agent
from guidegraph.kg.encoders.adapters import adapter_path
from guidegraph.kg.encoders.configured import load_reranker
from guidegraph.kg.encoders.models import Embedder, SpanReader
from guidegraph.kg.library import Library
from guidegraph.kg.search.hybrid import RERANKED
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.weights import WEIGHTS_FILE, Linear, read_weights

T = TypeVar("T")


@dataclass(frozen=True)
class Fold:
    """Questions on one library, and the folder of a fit that never sees them."""

    name: str
    location: str
    folder: Path
    tested: Mapping[str, Sequence[ExamQuestion]]  # by the name of their set
    training: Sequence[ExamQuestion] = ()

    @property
    def questions(self) -> list[ExamQuestion]:
        return [each for rows in self.tested.values() for each in rows if each.is_direct]

    @property
    def adapter(self) -> Path:
        return adapter_path(self.folder, LibrarySettings().reranker)

    @contextmanager
    def library(self) -> Iterator[Library]:
        """Opened afresh, so that nothing worked out under earlier weights is kept."""
        settings = LibrarySettings(fitted=self.folder)
        with Library.open(self.location, create=False, settings=settings) as library:
            yield library

    def examples(
        self, make: Callable[[Trial], Iterable[T]], doing: str, *, rerank: bool = True
    ) -> list[T]:
        asked = [*((q, False) for q in self.questions), *((q, True) for q in self.training)]
        with self.library() as library:
            _remember(library.settings, len(asked))
            trials = (
                Trial(library, question, rerank=rerank, is_training=is_training)
                for question, is_training in progress(asked, f"{doing} ({self.name})")
            )
            return [each for trial in trials for each in make(trial)]

    def report(self) -> Iterator[Result]:
        """Totals only: to read the failures of a set is to stop seeing it at first sight."""
        with self.library() as library, Agent(library) as agent:
            for name, questions in self.tested.items():
                result = examine(f"{name}, left out of the fit", agent, questions, None)
                yield result.model_copy(update={"cases": []})


def cross_fit(
    folds: Sequence[Fold],
    examples: Sequence[Sequence[T]],
    fit: Callable[[list[T]], Mapping[str, Linear]],
    out: Path,
) -> None:
    """`out` gets the fit to all of them."""
    for fold in folds:
        others = (own for other, own in zip(folds, examples, strict=True) if other is not fold)
        save_weights(fold.folder, fit([each for own in others for each in own]))
    save_weights(out, fit([each for own in examples for each in own]))


def save_weights(folder: Path, models: Mapping[str, Linear], *, afresh: bool = False) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    merged = {**({} if afresh else read_weights(folder)), **models}
    draft = folder / f"{WEIGHTS_FILE}.new"
    draft.write_text(json.dumps(merged, indent=1, sort_keys=True) + "\n")
    draft.replace(folder / WEIGHTS_FILE)


def _remember(settings: LibrarySettings, questions: int) -> None:
    """Each stage of the fit puts the same questions again."""
    embedder = Embedder.load(settings.embedder, settings.models_dir)
    reader = SpanReader.load(settings.reader, settings.models_dir)
    for encoder in (embedder, reader, load_reranker(settings)):
        encoder.remember(4 * RERANKED * questions)
