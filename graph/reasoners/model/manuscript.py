"""A model's answer before it has been checked, and the places in the library that it quotes."""

import base64
import zlib
from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel
from rapidfuzz import fuzz

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.model.prompts import Line, Quotation
from guidegraph.graph.reasoners.model.showing import passage_id
from guidegraph.graph.state import Quote
from guidegraph.kg.excerpts import Range, lead_ins, units
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key

_CLOSE_COPY = 88  # of 100. The source's own words are what is then checked against and shown.
_SHORTEST_ELSEWHERE = 25  # characters, of a quote that is looked for in passages it does not name


class Entry(BaseModel):
    line: Line
    quotes: list[Quote] = []
    objection: str = ""
    has_passed: bool = False


class Manuscript(BaseModel):
    entries: list[Entry]
    pictured: list[Key] = []  # a passage on each page whose image the writer saw
    is_repaired: bool = False
    answers_question: bool = True

    def sealed(self) -> str:
        """A graph's state can be streamed and is shown in Studio, so this is not left readable."""
        return base64.b64encode(zlib.compress(self.model_dump_json().encode())).decode()

    @classmethod
    def unsealed(cls, sealed: str) -> Self:
        return cls.model_validate_json(zlib.decompress(base64.b64decode(sealed)))


def find_quotes(node: NodeContext, line: Line, chosen: Sequence[Quote]) -> list[Quote] | None:
    """Whole sentences or rows, one Quote for each passage. None if some words are in none."""
    passages, found = node.passages(quote.key for quote in chosen), dict[Key, set[Range]]()
    for quotation in line.quotes:
        if not (place := _place(quotation, passages)):
            return None
        found.setdefault(place[0], set()).update(place[1])
    quotes = [Quote(key=key, ranges=sorted(ranges)) for key, ranges in found.items()]
    for quote in quotes:
        facts = (each.fact for each in chosen if each.key == quote.key and each.fact)
        start, end = quote.ranges[0][0], quote.ranges[-1][1]
        quote.fact = next((f for f in facts if f.start < end and f.end > start), None)
    return quotes


def _place(quotation: Quotation, passages: dict[Key, Passage]) -> tuple[Key, list[Range]] | None:
    named = [key for key in passages if passage_id(key) == quotation.passage.strip()]
    others = list(passages) if len(quotation.words) >= _SHORTEST_ELSEWHERE else []
    pieces = [_folded(p).strip() for p in quotation.words.replace("...", "…").split("…")]
    pieces = [piece for piece in pieces if piece]
    for least, keys in ((_CLOSE_COPY, named), (100, others)):
        for key in keys if pieces else ():
            spans = [_span(piece, passages[key], least) for piece in pieces]
            if all(spans):
                parts = units(passages[key])
                own = [u for u in parts if any(s and u[0] < s[1] and u[1] > s[0] for s in spans)]
                above = [line for unit in own for line in lead_ins(passages[key], parts, unit)]
                return key, [*above, *own] or parts
    return None


def _span(words: str, passage: Passage, least: float) -> Range | None:
    """Words of its heading or its footnotes stand for all of it."""
    text = _folded(passage.text)
    match = fuzz.partial_ratio_alignment(words, text, score_cutoff=least)
    if match and len(words) <= len(text):
        return match.dest_start, match.dest_end
    around = _folded(" ".join([passage.context, passage.text, *passage.notes]))
    is_there = len(words) <= 1.1 * len(around) and fuzz.partial_ratio(words, around) >= least
    return (0, len(text)) if is_there else None


def _folded(text: str) -> str:
    """One character for one, so that offsets hold."""
    return text.replace("İ", "I").replace("\n", " ").lower()
