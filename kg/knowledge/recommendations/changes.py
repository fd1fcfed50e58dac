"""What one document adds to, removes from and changes in another."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from guidegraph.kg.clinical.assertion import NEGATION
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.excerpts import Range, overlaps
from guidegraph.kg.knowledge.recommendations.differences import differences, words_of
from guidegraph.kg.knowledge.recommendations.finding import advises, find_recommendations, is_aside
from guidegraph.kg.knowledge.recommendations.grades import grades_in
from guidegraph.kg.knowledge.recommendations.records import Aspect, Change, Mark
from guidegraph.kg.knowledge.recommendations.statements import Part, Said, sentences_of
from guidegraph.kg.knowledge.recommendations.topics import about
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.search.query import parse_query
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.snapshot import Snapshot, document_passages, per_snapshot
from guidegraph.kg.text import STOP_WORDS, sentence_ranges, stem, word_count

_ALIKE = 0.55  # the share of their words that two statements have in common, in order
_NEARLY_THE_SAME = 0.75
_SAID_BEFORE = 0.8
_SMALL_EDIT = 3  # marks
_GRAVE = 1  # and lower, by _gravity
_FEWEST_WORDS, _STANDS_ALONE = 3, 7
_ROWS_AT_ONCE = 500
_SAME_MEANING, _MOST_EMBEDDED = 0.75, 1500
_NOT_CONTENT = re.compile(r"(?:\. ?){5}|\bdoi\b|https?://|www\.|\b(?:19|20)\d\d; ?\d+|©|Revised: ")
_STUDY = re.compile(r"(?i)\bstud(?:y|ies)\b|prevalence")
_COUNTED: tuple[Aspect, ...] = ("dose", "threshold", "drug", "strength", "direction")


@dataclass(eq=False)
class _Unit:
    said: Said

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(word.key for word in words_of(self.said.text))

    @property
    def grade(self) -> str:
        return self.said.strength + self.said.grade

    @cached_property
    def letters(self) -> str:
        """The same however a line was broken, or a word hyphenated."""
        return _letters(self.words)

    @cached_property
    def heading(self) -> tuple[str, ...]:
        text = "".join(self.said.passage.path[-1:])
        return tuple(word.key for word in words_of(text) if not word.key[0].isdigit())


class Difference(NamedTuple):
    before: Said | None
    after: Said | None
    aspects: Sequence[Aspect] = ()
    marks: Sequence[Sequence[Mark]] = ((), ())
    likeness: float = 0

    @property
    def statements(self) -> list[Said]:
        return [said for said in (self.before, self.after) if said]


def changes_between(snapshot: Snapshot, older: int, newer: int, topic: str | None) -> list[Change]:
    found = differences_between(snapshot, older, newer)
    if topic:
        statements = [said for difference in found for said in difference.statements]
        near = about(snapshot, parse_query(snapshot, topic), statements, in_context=True)
        ranks = {id(said): rank for rank, said in enumerate(near)}

        def order(difference: Difference) -> tuple[int, int]:
            gravity = _gravity(difference)[0]
            is_slight = gravity > _GRAVE and difference.likeness >= _NEARLY_THE_SAME
            rank = min(ranks.get(id(said), len(ranks)) for said in difference.statements)
            return (gravity > _GRAVE) + is_slight, rank

        found = sorted((each for each in found if order(each)[1] < len(ranks)), key=order)
    return [_record(snapshot, difference) for difference in found]


@per_snapshot(4)
def differences_between(snapshot: Snapshot, older: int, newer: int) -> list[Difference]:
    first, second = (document_passages(snapshot, each) for each in (older, newer))
    return find_differences(first, second, snapshot.settings)


def _record(snapshot: Snapshot, difference: Difference) -> Change:
    before, after = (
        said and said.record(snapshot).model_copy(update={"marks": list(marks)})
        for said, marks in zip(difference[:2], difference.marks, strict=True)
    )
    return Change(
        kind="changed" if before and after else "removed" if before else "added",
        before=before,
        after=after,
        aspects=list(difference.aspects),
    )


def summary(
    older: Mapping[Key, Passage], newer: Mapping[Key, Passage], settings: LibrarySettings
) -> str:
    found = find_differences(older, newer, settings)
    if not found:
        return "no statement changed"
    kinds = Counter("changed" if d.aspects else "removed" if d.before else "added" for d in found)
    aspects = Counter(aspect for difference in found for aspect in difference.aspects)
    grave = ", ".join(f"{aspects[name]} of {name}" for name in _COUNTED if aspects[name])
    changed = f"{kinds['changed']} changed" + f" ({grave})" * bool(grave)
    return f"{changed}, {kinds['added']} added and {kinds['removed']} removed"


def find_differences(
    older: Mapping[Key, Passage], newer: Mapping[Key, Passage], settings: LibrarySettings
) -> list[Difference]:
    """The gravest first."""
    old, new = list(_units(older)), list(_units(newer))
    said_in = [_word_sets(old), _word_sets(new)]
    streams = [_stream(older), _stream(newer)]
    pairs = _take_pairs(old, new, lambda unit: (unit.heading, unit.letters))
    # Two doses that change places between two headings have not merely moved.
    refigured = _take_pairs(old, new, _without_figures)
    pairs += _take_pairs(old, new, lambda unit: unit.letters)
    found = [_changed(*pair) for pair in pairs if pair[0].grade != pair[1].grade]
    found += [_changed(*pair) for pair in refigured]
    found += [
        _changed(before, after)
        for before, after in _take_pairs_by(old, new, _by_words)
        if not (before.letters in streams[1] and after.letters in streams[0])
        and not _is_reprinted(before, after)
    ]
    old = [unit for unit in old if _is_news(unit, streams[1], said_in[1])]
    new = [unit for unit in new if _is_news(unit, streams[0], said_in[0])]
    found += [_changed(*pair) for pair in _take_pairs_by(old, new, partial(_by_meaning, settings))]
    found += [Difference(unit.said, None) for unit in old]
    found += [Difference(None, unit.said) for unit in new]
    distinct: dict[Hashable, Difference] = {}
    for each in found:
        distinct.setdefault(tuple(said and said.text for said in each[:2]), each)
    return sorted(distinct.values(), key=_gravity)


def _units(passages: Mapping[Key, Passage]) -> Iterator[_Unit]:
    """Sentence by sentence, since two editions may divide their paragraphs differently."""
    owners: dict[Key, list[tuple[Range, Said]]] = defaultdict(list)
    for advice in find_recommendations(passages):
        for key, _, ranges in advice.parts:
            owners[key] += [(span, advice) for span in ranges]
    last: dict[int, tuple[Said, Said]] = {}
    found = []
    for key, passage in passages.items():
        if not owners[key] and any("about" in roles_of(part) for part in passage.path[-2:]):
            continue
        for part in _sentences(key, passage):
            said = Said([part], is_advice=False)
            if _NOT_CONTENT.search(said.text) or not words_of(said.text):
                continue
            within = (own for span, own in owners[key] if overlaps(part.ranges[-1], [span]))
            if owner := next(within, None):
                said.is_advice, said.number = True, owner.number
                last[id(owner)] = owner, said
            found.append(_Unit(said))
    for owner, said in last.values():
        said.strength, said.grade = owner.strength, owner.grade
    yield from found


def _sentences(key: Key, passage: Passage) -> Iterator[Part]:
    """Without their grades. Only a short item needs its lead-in to be told from others."""
    grades = [] if passage.cells else [graded.span for graded in grades_in(passage.text)]
    for _, _, (*above, (start, end)) in sentences_of(key, passage):
        text = passage.text[start:end]
        for first, last in [(0, len(text))] if passage.cells else sentence_ranges(text):
            first, last = start + first, start + last
            first = next((b for a, b in grades if a <= first < b), first)
            last = next((a for a, b in grades if first < a < last <= b + 1), last)
            is_short = word_count(passage.text[first:last]) < _STANDS_ALONE
            needed = [line for line in above if passage.cells or is_short]
            if first < last:
                yield Part(key, passage, [*needed, (first, last)])


def _stream(passages: Mapping[Key, Passage]) -> str:
    """All of its words, in which a sentence is found wherever a page or a column cut it."""
    texts = [passage.text for passage in passages.values()]
    texts += {part: None for passage in passages.values() for part in passage.path}
    return _letters(word.key for text in texts for word in words_of(text))


def _letters(words: Iterable[str]) -> str:
    return "".join(f" {word} " if word[0].isdigit() else word for word in words if word != "the")


def _without_figures(unit: _Unit) -> Hashable:
    words = [word for word in unit.words if not word[0].isdigit()]
    return (unit.heading, *words) if words else id(unit)


def _take_pairs(
    old: list[_Unit], new: list[_Unit], identity: Callable[[_Unit], Hashable]
) -> list[tuple[_Unit, _Unit]]:
    """Removes from both lists those with the same identity, and returns them."""
    waiting: dict[Hashable, list[_Unit]] = defaultdict(list)
    for unit in old:
        waiting[identity(unit)].append(unit)
    pairs = [(alike.pop(0), unit) for unit in new if (alike := waiting.get(identity(unit)))]
    _remove(old, new, pairs)
    return pairs


def _by_words(old: Sequence[_Unit], new: Sequence[_Unit]) -> Iterator[Floats]:
    """Short words count for nothing, or any two sentences would pair."""
    first, second = (
        [[word for word in unit.words if word not in STOP_WORDS] for unit in units]
        for units in (old, new)
    )
    for start in range(0, len(first), _ROWS_AT_ONCE):
        rows = first[start : start + _ROWS_AT_ONCE]
        yield from process.cdist(
            rows, second, scorer=Indel.normalized_similarity, score_cutoff=_ALIKE
        )


def _by_meaning(
    settings: LibrarySettings, old: Sequence[_Unit], new: Sequence[_Unit]
) -> Iterator[Floats]:
    """With too many left, the documents are no editions of each other, and it is not tried."""
    if len(old) + len(new) <= _MOST_EMBEDDED:
        embedder = Embedder.load(settings.embedder, settings.models_dir)
        first, second = (embedder.embed([unit.said.text for unit in units]) for units in (old, new))
        cosines = np.einsum("ik,jk->ij", first, second)
        yield from cosines * (cosines >= _SAME_MEANING)


def _take_pairs_by(
    old: list[_Unit],
    new: list[_Unit],
    likeness: Callable[[Sequence[_Unit], Sequence[_Unit]], Iterator[Floats]],
) -> list[tuple[_Unit, _Unit]]:
    """The likest first. `likeness` gives a row for each old one, with 0 for those unlike it."""
    rows = enumerate(likeness(old, new) if old and new else ())
    scored = [(-row[b], a, b) for a, row in rows for b in row.nonzero()[0].tolist()]
    pairs, taken = [], set[_Unit]()
    for _, a, b in sorted(scored):
        if old[a] not in taken and new[b] not in taken:
            pairs.append((old[a], new[b]))
            taken |= {old[a], new[b]}
    _remove(old, new, pairs)
    return pairs


def _remove(old: list[_Unit], new: list[_Unit], pairs: Sequence[tuple[_Unit, _Unit]]) -> None:
    taken = {unit for pair in pairs for unit in pair}
    for units in (old, new):
        units[:] = [unit for unit in units if unit not in taken]


def _is_reprinted(before: _Unit, after: _Unit) -> bool:
    """With the same letters and digits, or with some words twice, as text drawn twice is read."""
    is_spaced = "".join(before.words) == "".join(after.words)
    return is_spaced or (
        set(before.words) == set(after.words)
        and abs(len(before.words) - len(after.words)) > _FEWEST_WORDS
    )


def _word_sets(units: Iterable[_Unit]) -> list[frozenset[str]]:
    return [frozenset(map(stem, unit.words)) for unit in units]


def _is_news(unit: _Unit, stream: str, others: Sequence[frozenset[str]]) -> bool:
    """Not a stray heading, and not a summary of something that the other document says."""
    has_figure = len(unit.words) > 1 and unit.said.statement.gives_dose
    if (
        sum(len(word) > 1 and word.isalpha() for word in unit.words) < _FEWEST_WORDS
        and not has_figure
    ) or unit.letters in stream:
        return False
    words = {stem(word) for word in unit.words if word not in STOP_WORDS}
    vital = {stem(word) for word in unit.words if word[0].isdigit() or NEGATION.fullmatch(word)}
    drugs = {token.key for token in unit.said.statement.tokens if token.kind == "drug"}
    vital |= drugs & words
    return not any(
        vital <= other and len(words & other) >= _SAID_BEFORE * len(words) for other in others
    )


def _changed(before: _Unit, after: _Unit) -> Difference:
    aspects, *marks = differences(before.said, after.said)
    likeness = Indel.normalized_similarity(before.words, after.words)
    return Difference(before.said, after.said, aspects, marks, likeness)


def _is_of_a_study(said: Said) -> bool:
    return said.statement.narrates or bool(_STUDY.search(said.text)) or is_aside(said.passage)


def _gravity(difference: Difference) -> tuple[int, float]:
    statements = difference.statements
    is_advice = any(said.is_advice or advises(said.text) for said in statements)
    is_grave = bool(difference.aspects) and difference.aspects[0] != "wording"
    if is_grave and difference.likeness < _ALIKE:
        return 2 if is_advice else 5, 0  # rewritten, so as much news as what was added
    if is_grave:
        is_study = any(_is_of_a_study(said) for said in statements)
        is_plain = not is_study and max(map(len, difference.marks)) <= _SMALL_EDIT
        is_plain &= difference.likeness >= _NEARLY_THE_SAME or max(map(len, difference.marks)) == 1
        return 0 if is_advice else 1 if is_plain else 3, -difference.likeness
    if difference.aspects:
        return 4 if is_advice else 6, difference.likeness
    return 2 if is_advice else 5, 0
