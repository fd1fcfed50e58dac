"""Writes a question out in full: its shorthand, clipped names and slips of the finger."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.shorthand import find_abbreviations, write_out_figures
from guidegraph.kg.knowledge.names import in_capitals
from guidegraph.kg.knowledge.records import Mention
from guidegraph.kg.metadata.publishers import publishers_named
from guidegraph.kg.search.english import everyday_rarity, single_edit_variants
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms

_PLAIN_WORD = re.compile(r"(?<![\w'-])[A-Za-z][a-z]{3,}+(?![\w'-])")


class Spelled(NamedTuple):
    text: str
    # Where the text still has an abbreviation, because the library uses it too, and its meaning.
    abbreviations: list[tuple[int, int, str]]


def spell_out(snapshot: Snapshot, typed: str) -> Spelled:
    text = write_out_figures(clean(typed))
    changes = {start: (end, words) for start, end, words in _corrections(snapshot, text)}
    meanings = {start: (end, words) for start, end, words in _meanings(snapshot, text)}
    spelled, kept, position = "", [], 0
    for start, (end, words) in sorted((changes | meanings).items()):
        if start < position:
            continue
        spelled, written, position = spelled + text[position:start], text[start:end], end
        if start in meanings and _is_printed(snapshot, written):
            kept.append((len(spelled), len(spelled) + len(written), words))
            words = written
        spelled += words
    return Spelled(spelled + text[position:], kept)


def _is_printed(snapshot: Snapshot, written: str) -> bool:
    own = terms(written)
    return bool(own) and "/" not in written and snapshot.index.lexical.has(own)


def _meanings(snapshot: Snapshot, text: str) -> Iterator[tuple[int, int, str]]:
    """Of the library's own meaning and the general ones, that which the library speaks of most."""
    knowledge, lexical = snapshot.knowledge, snapshot.index.lexical
    named = [mention for mention in knowledge.mentions_in(text) if mention.in_library]

    def passages_with(words: str) -> int:
        return len(lexical.rows_with_all(terms(words)))

    for start, end, meanings in find_abbreviations(text):
        written = text[start:end]
        around = [m for m in named if m.start <= start and end <= m.end]
        if publishers_named(written) or any(m.text != written for m in around):
            continue
        own = [long_form(snapshot, mention) for mention in around]
        meaning = next((words for words in meanings if passages_with(words)), meanings[0])
        if not own or (
            passages_with(meaning) > passages_with(own[0])
            and knowledge.link(meaning) != knowledge.link(own[0])
            and around[0].type == "term"
        ):
            yield start, end, meaning


def long_form(snapshot: Snapshot, mention: Mention) -> str:
    """What the documents most often call it, abbreviations aside."""
    names = snapshot.knowledge.aliases(mention.entity)
    return next((name for name in names if not in_capitals(name.split()[0])), mention.entity)


def _corrections(snapshot: Snapshot, text: str) -> Iterator[tuple[int, int, str]]:
    """Only of a word that is neither English, nor a name of anything, nor in the library."""
    knowledge = snapshot.knowledge
    named = knowledge.mentions_in(text)
    yield from ((m.start, m.end, m.entity) for m in named if m.via == "typo")
    taken = {place for mention in named for place in range(mention.start, mention.end)}
    for word in _PLAIN_WORD.finditer(text):
        lowered = word[0].lower()
        if word.start() in taken or everyday_rarity(lowered) < math.inf:
            continue
        if not snapshot.index.has_word(lowered):
            slips = sorted(single_edit_variants(word[0]))
            ordinary = min(slips, key=everyday_rarity, default="")
            ordinary = ordinary if everyday_rarity(ordinary) < math.inf else ""
            if meant := knowledge.completion(lowered) or ordinary:
                yield *word.span(), meant
