"""Facts that a table's row states."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from guidegraph.kg.knowledge.clauses import Span, is_hedged, shortened, tidy
from guidegraph.kg.knowledge.labels import announced, label_condition, subjects_of
from guidegraph.kg.knowledge.objects import objects, targets
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.sentences import read_sentence
from guidegraph.kg.knowledge.setting import Setting
from guidegraph.kg.knowledge.structure import is_statement, labelled
from guidegraph.kg.knowledge.wording import ADVISED_AGAINST, DOUBT, REMEDIES
from guidegraph.kg.passages import Passage
from guidegraph.kg.reading.content import Cell
from guidegraph.kg.text import sentence_ranges

_PIECE = re.compile(r"[^;•\s](?:\([^()]*\)|[^;•])*?(?=[;•]|\. |$)")
_SCHEDULE = re.compile(r"frequen|duration|interval|route|times|max", re.IGNORECASE)
_LONGEST_STUB = 80


def read_row(setting: Setting, passage: Passage) -> None:
    """The leading cells say what a row is about; a header or the caption, what a cell holds."""
    text, cells, ontology = setting.text, passage.cells, setting.ontology
    caption = passage.caption or "".join(passage.heading[-1:])
    for cell in cells:
        for start, end in sentence_ranges(text.text[cell.start : cell.end]):
            read_sentence(_in_row(setting, cells, cell), (cell.start + start, cell.start + end))
    stub = text.text[cells[0].start : cells[0].end] if cells else ""
    by_stub = announced(ontology, stub) if stub.count(" ") < 4 and len(cells) > 1 else ()
    for position, cell in enumerate(cells):
        by_header = announced(ontology, cell.header)
        if position and by_stub and not by_header:  # the subjects stand across the top
            for name in by_stub:
                subjects = subjects_of(setting, cell.header or caption, ontology.relations[name])
                _read_cell(setting, name, subjects, stub, cell, [])
            continue
        by_caption = () if position and cell.header else announced(ontology, caption)
        if by_caption and not _lists(ontology.relations[by_caption[0]], setting, cell, position):
            by_caption = ()
        for name in dict.fromkeys((*by_header, *by_caption)):
            relation = ontology.relations[name]
            leading = _leading(setting, cells[:position])
            subjects, limits = _subjects(setting, relation, leading, cell.header, caption)
            if relation.form == "figure":
                limits += [
                    _shown(setting, c) for c in cells[position + 1 :] if _SCHEDULE.search(c.header)
                ]
            if not (
                relation.inverse and not relation.warning and _is_advised_against(setting, cells)
            ):
                _read_cell(setting, name, subjects, cell.header, cell, limits)


def _lists(relation: Relation, setting: Setting, cell: Cell, position: int) -> bool:
    """Whether the caption announces this cell: under "Side effects of statins", not a drug's name."""
    own = setting.text.within(cell.start, cell.end, relation.subject)
    if relation.form == "figure" or (own and relation.warning):
        return False
    return not position or relation.form == "name"


def _in_row(setting: Setting, cells: Sequence[Cell], cell: Cell) -> Setting:
    """A sentence in a cell is about what its row is about, and nothing is known beyond that."""
    if cell is cells[0]:
        return setting
    kinds = ["disease", *REMEDIES]
    named = [t.term for t in targets(setting, None, setting.text, *cells[0][1:], kinds)]
    diseases = (
        []
        if not named or named[0].type == "disease"
        else [t for t in setting.topics if t.type == "disease"]
    )
    return replace(setting, topics=[*named[:1], *diseases])


def _leading(setting: Setting, cells: Sequence[Cell]) -> list[Cell]:
    def describes(cell: Cell) -> bool:
        relations = (
            setting.ontology.relations[n] for n in announced(setting.ontology, cell.header)
        )
        return any(relation.warning or relation.form == "figure" for relation in relations)

    return list(takewhile(lambda cell: not describes(cell), cells[:3]))


def _subjects(
    setting: Setting, relation: Relation, leading: Sequence[Cell], header: str, caption: str
) -> tuple[list[Term], list[str]]:
    """The subjects, and the leading cells that limit the fact instead."""
    text, types = setting.text, relation.subject
    named: list[Term] = []
    limits = []
    for cell in leading:
        found = targets(setting, None, text, cell.start, cell.end, types)
        if found and not (named and "disease" in types):
            named = [t.term for t in found] + ([] if relation.form == "figure" else named)
            limits += found[0].conditions if len(found) == 1 else []
        elif cell is leading[0] and cell.end - cell.start <= _LONGEST_STUB:
            limits.append(_shown(setting, cell))
    if named:
        combined = relation.form == "figure" and len(named) > 1
        return ([] if combined else named), limits
    # The row is about something unknown, which must not be taken for the document's topic.
    if leading and (
        relation.form == "phrase" if "disease" in types else _may_name(setting, leading[0])
    ):
        return [], []
    has_own = setting.recognizer.label(header).within(0, len(header), types)
    return subjects_of(setting, header if has_own else caption, relation), limits


def _may_name(setting: Setting, cell: Cell) -> bool:
    relations = (setting.ontology.relations[n] for n in announced(setting.ontology, cell.header))
    return not cell.header or any(relation.object[0] in REMEDIES for relation in relations)


def _is_advised_against(setting: Setting, cells: Sequence[Cell]) -> bool:
    lowered = setting.text.lowered
    short = (lowered[c.start : c.end] for c in cells if c.end - c.start < _LONGEST_STUB)
    return any(ADVISED_AGAINST.match(cell) or DOUBT.search(cell) for cell in short)


def _shown(setting: Setting, cell: Cell) -> str:
    value = setting.text.text[cell.start : cell.end]
    return shortened(tidy(f"{cell.header}: {value}" if cell.header else value))


def _read_cell(
    setting: Setting, name: str, subjects: list[Term], label: str, cell: Cell, limits: list[str]
) -> None:
    text, relation = setting.text, setting.ontology.relations[name]
    pieces: list[Span] = [(cell.start, cell.end)]
    if relation.form in ("name", "phrase", "kind"):
        pieces = [
            piece.span()
            for piece in _PIECE.finditer(text.lowered, cell.start, cell.end)
            if not is_hedged(piece[0]) and not is_statement(piece[0])
        ]
    quote = (0, len(text.text) if relation.form == "figure" else cell.end)
    for piece in pieces if subjects else ():
        for target in objects(setting, relation, text, *piece, listed=True):
            term = labelled(target.term, label) if relation.form == "figure" else target.term
            conditions = [*limits, label_condition(label), *target.conditions]
            for subject in subjects:
                setting.state(subject, name, term, conditions, quote)
