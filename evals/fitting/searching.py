"""Examples for the models that search uses."""

from collections.abc import Iterator
from functools import cached_property

from guidegraph.evals.fitting.labels import answering, printed, understood, verdicts
from guidegraph.evals.fitting.regression import Choice, yes_or_no
from guidegraph.evals.fitting.tuning import Lesson
from guidegraph.evals.questions import ExamQuestion
from guidegraph.kg.library import Library
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.search.hybrid import RERANKED, candidates, reranked, reranked_text
from guidegraph.kg.search.index import searchable_text
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import parse_query
from guidegraph.kg.text import terms
from guidegraph.kg.weights import Features

_RIVALS = 60


class Trial:
    """A labelled question, put to a library under the weights that have been fitted so far."""

    def __init__(
        self, library: Library, labelled: ExamQuestion, *, rerank: bool, is_training: bool
    ) -> None:
        self.is_training = is_training
        self.library, self.labelled, self.snapshot = library, labelled, library.snapshot()
        self.options = SearchOptions(rerank=rerank)
        self.question = understood(self.snapshot, labelled)
        self.query = parse_query(self.snapshot, self.question.text)

    @cached_property
    def right(self) -> dict[Key, Passage]:
        """The passages that answer it alone."""
        return answering(self.snapshot, self.labelled) if len(self.labelled.hops) == 1 else {}

    @cached_property
    def found(self) -> dict[Key, Features]:
        snapshot, vectors = self.snapshot, self.library.vectors
        return candidates(snapshot, vectors, self.query, snapshot.catalog.in_use, self.options, [])

    def best(self, count: int) -> dict[Key, Passage]:
        return self.snapshot.passages(list(self.found)[:count])

    def title(self, key: Key) -> str:
        return self.snapshot.catalog.by_id[key[0]].title

    def choice(self, features: dict[Key, Features], passages: dict[Key, Passage]) -> Choice:
        known = verdicts(self.labelled, self.right, passages)
        return Choice([features[key] for key in known], list(known.values()))


def necessity(trial: Trial) -> Iterator[tuple[str, Choice]]:
    """Does a passage that answers have this word of the question?"""
    texts = (
        f"{searchable_text(trial.title(key), p)} {printed(p)}" for key, p in trial.right.items()
    )
    if present := max((set(terms(text)) for text in texts), key=trial.query.coverage, default=None):
        for aspect in (aspect for aspect in trial.query.aspects if aspect.is_known):
            yield "necessity", yes_or_no(aspect.features, aspect.is_in(present))


def first_stage(trial: Trial) -> Iterator[tuple[str, Choice]]:
    if trial.right:
        yield "candidates", trial.choice(trial.found, trial.best(_RIVALS))


def second_stage(trial: Trial) -> Iterator[tuple[str, Choice]]:
    if trial.right:
        passages = trial.best(RERANKED)
        features = reranked(trial.snapshot, trial.query, trial.found, passages, trial.options)
        yield "search", trial.choice(features, passages)


def lessons(trial: Trial) -> Iterator[Lesson]:
    if trial.query.is_english and (trial.right or not trial.labelled.hops):
        passages = trial.best(RERANKED)
        known = verdicts(trial.labelled, trial.right, passages)
        # Several passages of a page may hold a short term. Search's first of them is meant.
        right = [key for key in trial.found if key in trial.right][:1] or list(trial.right)[:1]
        yield Lesson(
            trial.query.brief,
            [reranked_text(trial.title(key), trial.right[key]) for key in right],
            [reranked_text(trial.title(key), passages[key]) for key in known if not known[key]],
        )
