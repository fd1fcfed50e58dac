"""Facts that a table's row states."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from guidegraph.kg.clinical.assertion import AGAINST, DOUBT
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.clauses import Span, shortened, tidy, untitled
from guidegraph.kg.knowledge.rules.labels import (
    announced,
    has_owner,
    is_treatment,
    label_condition,
    lists_treatments,
    subjects_of,
)
from guidegraph.kg.knowledge.rules.objects import entities, objects
from guidegraph.kg.knowledge.rules.sentences import read_sentence
from guidegraph.kg.knowledge.rules.setting import Setting
from guidegraph.kg.knowledge.rules.structure import is_statement
from guidegraph.kg.knowledge.word_classes import REMEDIES
from guidegraph.kg.passages import Cell, Passage
from guidegraph.kg.text import sentence_ranges

# A cell's lines have been run together; a capital in mid-phrase shows where one began.
_BETWEEN_PIECES = re.compile(
    r"(?:[;•°] ?|\. )(?![^(]*\))"
    r"|(?<=[a-z*)])(?<! of)(?<! to)(?<!or)(?<!and)(?<!with)(?<! in)(?<! -) (?=[A-Z][a-z]{2})"
)
_SCHEDULE = re.compile(r"frequen|duration(?! of action)|interval|route|times|max", re.IGNORECASE)
_STUDY = re.compile(r"stud(?:y|ies)|trial|author|reference", re.IGNORECASE)
_EXPERIMENT = re.compile(r"\b(?:ratio|AUC|Cmax|placebo)\b|\bn ?=", re.IGNORECASE)
_STRENGTH = re.compile(r"(absolute|relative|rare|uncommon|common)(?:: ?|$)")
# A clinic's list of medicines holds those for examining, too.
_NO_REMEDY = re.compile(r"diagnos|ana?esthe|dilating|mydria|contrast|antidote", re.IGNORECASE)
_LONGEST_STUB = 80


def read_row(setting: Setting, passage: Passage) -> None:
    """Some cells say what a row is about; a header or the caption says what the others hold."""
    text, cells, ontology = setting.text, passage.cells, setting.ontology
    if not cells or _STUDY.match(cells[0].header):
        return
    caption = passage.caption or "".join(passage.heading[-1:])
    stub = text.text[cells[0].start : cells[0].end]
    treats = lists_treatments(setting, f"{caption} {stub}") and not _NO_REMEDY.search(stub)
    by_stub = [
        name
        for name in (announced(ontology, stub) if stub.count(" ") < 4 else ())
        if treats or not is_treatment(ontology.relations[name])
    ]
    measured = any(_EXPERIMENT.search(cell.header) for cell in cells)
    for position, cell in enumerate(cells):
        _read_sentences(setting, cells, cell)
        names = announced(ontology, cell.header)
        if position and by_stub and not names:  # the subjects stand across the top
            for name in by_stub:
                subjects = subjects_of(setting, cell.header or caption, ontology.relations[name])
                _read_cell(setting, name, subjects, stub, cell, [])
            continue
        if not position or (not cell.header and entities(setting, text, cells[0][1:], ["disease"])):
            names += tuple(n for n in announced(ontology, caption) if _is_listed(setting, n, cell))
        for name in dict.fromkeys(names):
            relation = ontology.relations[name]
            if measured and (is_treatment(relation) or relation.form == "figure"):
                continue
            if is_treatment(relation) and (
                _warns(setting, cells)
                or _NO_REMEDY.search(stub)
                or not lists_treatments(setting, cell.header)
            ):
                continue
            subjects, limits = _subjects(setting, relation, cells, cell, caption)
            if relation.form == "figure":
                limits += [
                    _shown(setting, c) for c in cells if _SCHEDULE.search(c.header) and c != cell
                ]
            _read_cell(setting, name, subjects, cell.header, cell, limits)


def _read_sentences(setting: Setting, cells: Sequence[Cell], cell: Cell) -> None:
    """A sentence in a cell is about what its row is about, not what the section is."""
    if cell is not cells[0]:
        own = [
            t.term for t in entities(setting, setting.text, cells[0][1:], ["disease", *REMEDIES])
        ]
        treated = own and own[0].type != "disease"
        diseases = [topic for topic in setting.topics if treated and topic.type == "disease"]
        limits = [*setting.conditions, *([] if own else [_shown(setting, cells[0])])]
        setting = replace(setting, topics=[*own[:1], *diseases], conditions=limits, section=())
    for item in re.finditer(r"[^•]+", setting.text.text[cell.start : cell.end]):
        offset = cell.start + item.start()
        for start, end in sentence_ranges(item[0]):
            read_sentence(setting, (offset + start, offset + end))


def _is_listed(setting: Setting, name: str, cell: Cell) -> bool:
    """Under "Side effects of statins", the first cell may hold an effect, or name a statin."""
    relation = setting.ontology.relations[name]
    is_subject = relation.warning and setting.text.within(cell.start, cell.end, relation.subject)
    return (
        relation.form != "figure"
        and not is_subject
        and (not cell.start or bool(cell.header) or relation.form == "name")
    )


def _subjects(
    setting: Setting, relation: Relation, cells: Sequence[Cell], cell: Cell, caption: str
) -> tuple[list[Term], list[str]]:
    """The subjects of a cell's facts, and the cells that limit them instead."""
    types, header = relation.subject, setting.recognizer.label(cell.header)
    if has_owner(cell.header) and header.within(0, len(cell.header), types):
        return subjects_of(setting, cell.header, relation), []
    of_a_disease = "disease" in types
    naming = [c for c in cells if c is not cell and not of_a_disease and names_remedy(setting, c)]
    stubs = [
        c for c in cells[:1] if c is not cell and c not in naming and not _describes(setting, c)
    ]
    named, limits = [], []
    for other in (*stubs, *naming):
        found = [
            t
            for piece in pieces(setting, other)
            for t in entities(setting, setting.text, piece, types)
        ]
        if relation.form == "figure" and other in naming:
            named = found  # a dose is the last-named drug's, and never its class's
        else:
            named += found
        if not found and other in stubs and other.end - other.start <= _LONGEST_STUB:
            limits.append(_shown(setting, other))
    if named:
        limits += named[0].conditions if len(named) == 1 else []
        ambiguous = relation.form == "figure" and len(named) > 1
        return ([] if ambiguous else [target.term for target in named]), limits
    # The row is about something unknown, which must not be taken for the document's topic.
    unknown = relation.form == "phrase" if of_a_disease else stubs and not stubs[0].header
    if naming or (stubs and unknown):
        return [], []
    owner = cell.header if has_owner(cell.header) else caption
    return subjects_of(setting, owner, relation), limits


def names_remedy(setting: Setting, cell: Cell) -> bool:
    relations = (setting.ontology.relations[n] for n in announced(setting.ontology, cell.header))
    return any(r.object[0] in REMEDIES and not r.warning for r in relations)


def _describes(setting: Setting, cell: Cell) -> bool:
    relations = (setting.ontology.relations[n] for n in announced(setting.ontology, cell.header))
    return any(relation.warning or relation.form == "figure" for relation in relations)


def _warns(setting: Setting, cells: Sequence[Cell]) -> bool:
    """Whether a short cell gives a verdict against the row's treatment."""
    short = (
        setting.text.lowered[c.start : c.end] for c in cells if c.end - c.start < _LONGEST_STUB
    )
    return any(AGAINST.match(cell) or DOUBT.search(cell) for cell in short)


def _shown(setting: Setting, cell: Cell) -> str:
    value = setting.text.text[cell.start : cell.end]
    return shortened(tidy(f"{untitled(cell.header)}: {value}" if cell.header else value))


def pieces(setting: Setting, cell: Cell) -> list[Span]:
    text = setting.text
    names = text.within(cell.start, cell.end)
    edges = [cell.start]
    for gap in _BETWEEN_PIECES.finditer(text.text, cell.start, cell.end):
        titled = gap[0] == " " and text.text[: gap.start()].rpartition(" ")[2][:1].isupper()
        if titled and not any(name.end == gap.start() for name in names):
            continue
        if not any(name.start < gap.start() < name.end for name in names):
            edges += gap.span()
    spans = zip(edges[::2], [*edges[1::2], cell.end], strict=True)
    stripped = ((start, start + len(text.text[start:end].rstrip())) for start, end in spans)
    return [(a, b) for a, b in stripped if a < b and not is_statement(text.lowered[a:b])]


def _read_cell(
    setting: Setting, name: str, subjects: list[Term], label: str, cell: Cell, limits: list[str]
) -> None:
    text, relation = setting.text, setting.ontology.relations[name]
    whole = relation.form in ("clause", "figure", "grade")
    strength = ""
    for piece in ([cell[1:]] if whole else pieces(setting, cell)) if subjects else ():
        if marked := _STRENGTH.match(text.lowered, *piece):
            strength, piece = marked[1], (marked.end(), piece[1])
        found = objects(setting, relation, text, piece, listed=True, label=label)
        # As in "children (for brimonidine)", in a row of several drugs.
        named = {mention.key for mention in text.within(*piece)}
        meant = [subject for subject in subjects if subject.key in named] or subjects
        for subject, target in product(meant, found):
            conditions = [*limits, strength, label_condition(label), *target.conditions]
            setting.state(subject, name, target.term, conditions, (0, len(text.text)))
