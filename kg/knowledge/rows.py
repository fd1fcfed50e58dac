"""Facts that a table's row states."""

import re

from guidegraph.kg.knowledge.clauses import Span, is_hedged
from guidegraph.kg.knowledge.labels import announced, label_condition, subjects_of
from guidegraph.kg.knowledge.objects import Target, objects, targets
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.sentences import read_sentence
from guidegraph.kg.knowledge.setting import Setting
from guidegraph.kg.knowledge.structure import is_statement, labelled
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges


def read_row(setting: Setting, passage: Passage) -> None:
    """A row's subject is its first cell; each header, or that cell, says what the others hold."""
    text, cells = setting.text, passage.cells
    for cell in cells:
        for start, end in sentence_ranges(text.text[cell.start : cell.end]):
            if end - start > 30:
                read_sentence(setting, (cell.start + start, cell.start + end))
    if not cells:
        return
    first = cells[0]
    by_row = (
        announced(setting.ontology, text.text[first.start : first.end])
        if first.end - first.start < 60
        else []
    )
    by_caption = announced(setting.ontology, passage.caption or "".join(passage.heading[-1:]))
    for position, cell in enumerate(cells):
        by_column = announced(setting.ontology, cell.header)
        span = (0, cell.end)
        if position and by_row and not by_column:
            for name in by_row:
                types = setting.ontology.relations[name].subject
                header = setting.recognizer.label(cell.header)
                label = text.text[first.start : first.end]
                _read_cell(
                    setting, name, subjects_of(setting, header.text, types), label, cell[1:], span
                )
            continue
        for name in by_column or (by_caption if position == 0 or not cell.header else []):
            types = setting.ontology.relations[name].subject
            subjects = _row_subjects(setting, passage, position, types)
            _read_cell(setting, name, subjects, cell.header, cell[1:], span)


def _row_subjects(setting: Setting, passage: Passage, column: int, types: list[str]) -> list[Term]:
    cells, text = passage.cells, setting.text
    others = [
        cell
        for position, cell in enumerate(cells[:2])
        if position != column and (position < column or position == 1 and "disease" not in types)
    ]
    named = [
        target.term
        for cell in others
        if not set(announced(setting.ontology, cell.header))
        & {
            n
            for n, r in setting.ontology.relations.items()
            if r.subject[0] != "disease" and r.object != r.subject
        }
        for target in targets(setting, None, text, cell.start, cell.end, types)
    ]
    if named:
        return named
    if (
        column
        and "disease" not in types
        and others
        and text.within(others[0].start, others[0].end, types)
    ):
        return []
    header = setting.recognizer.label(cells[column].header)
    if header.within(0, len(header.text), types):
        return subjects_of(setting, header.text, types)
    return subjects_of(setting, passage.caption, types)


def _read_cell(
    setting: Setting, name: str, subjects: list[Term], label: str, cell: Span, span: Span
) -> None:
    text, relation = setting.text, setting.ontology.relations[name]
    found: list[Target] = []
    if relation.form in ("name", "phrase"):
        for piece in re.finditer(r"[^;•]+?(?=[;•]|\. |$)", text.text[cell[0] : cell[1]]):
            start, end = cell[0] + piece.start(), cell[0] + piece.end()
            if not is_hedged(text.lowered[start:end]) and not is_statement(text.lowered[start:end]):
                found += objects(setting, relation, text, start, end, listed=True)
    else:
        found = objects(setting, relation, text, *cell, listed=True)
    for subject in subjects:
        for target in found:
            term = labelled(target.term, label) if relation.form == "figure" else target.term
            setting.state(subject, name, term, [label_condition(label), *target.conditions], span)
