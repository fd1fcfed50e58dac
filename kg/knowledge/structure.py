"""Facts that a list or a table states by its layout."""

import re
from collections.abc import Sequence

from guidegraph.kg.knowledge.objects import Target, objects, targets
from guidegraph.kg.knowledge.phrases import opening_adverbial
from guidegraph.kg.knowledge.recognition import Text
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.sentences import Span, is_hedged, is_kin, read_sentence
from guidegraph.kg.knowledge.setting import Setting, condition, tidy
from guidegraph.kg.knowledge.wording import NEGATION, VERBS
from guidegraph.kg.passages import BULLET, Passage
from guidegraph.kg.text import sentence_ranges

_LINE = re.compile(rf"^( *)({BULLET})?(.+)$", re.MULTILINE)
_LONGEST_LABEL = 14
_AGAINST = re.compile(
    r"\b(?:avoid\w*|stop\w*|discontinu\w+|withdraw\w*|resistan\w+|induced|fail\w*|affect\w*|interfer\w+|elevat\w+|raise|worsen\w*)\b"
)


def announced(setting: Setting, label: str) -> list[str]:
    """The relations whose objects a heading, caption, column header or lead-in announces."""
    lowered = label.lower()
    if not lowered or is_hedged(lowered.rstrip("? ")):
        return []
    hits = [(match.start(), name) for _, name, match in setting.ontology.headings.search(lowered)]
    if not hits or NEGATION.search(lowered, 0, min(hits)[0] + 30) or _AGAINST.search(lowered):
        return []
    # In "adverse effects of treatment" the first noun says what is listed.
    first = min(hits)[0]
    return list(dict.fromkeys(name for position, name in hits if position == first))


def read_prose(setting: Setting, passage: Passage) -> None:
    """A paragraph or a list. Each line is read as sentences, then as the opening of a list."""
    text = setting.text
    lines = [
        (len(match[1]) // 2 + bool(match[2]), match.start(3), match.end(3))
        for match in _LINE.finditer(text.text)
    ]
    for number, (depth, start, end) in enumerate(lines):
        items = []
        for deeper, first, last in lines[number + 1 :]:
            if deeper <= depth:
                break
            if deeper == depth + 1:
                items.append((first, last))
        sentences = [(start + a, start + b) for a, b in sentence_ranges(text.text[start:end])]
        for sentence in sentences[:-1] if items else sentences:
            read_sentence(setting, sentence)
            _read_labelled(setting, sentence)
        if items and sentences and not read_sentence(setting, sentences[-1], items):
            _read_lead_in(setting, passage, sentences[-1], items)
    if lines and lines[0][0] > 0 and passage.heading:
        top = [(start, end) for depth, start, end in lines if depth == 1]
        _read_items(setting, passage.heading[-1], top, None)


def _read_labelled(setting: Setting, sentence: Span) -> None:
    """As in "Side effects: nausea, rash"."""
    start, end = sentence
    colon = setting.text.text.find(": ", start, end)
    if colon > 0 and setting.text.text.count(" ", start, colon) < 5:
        _read_items(setting, setting.text.text[start:colon], [(colon + 2, end)], start)


def _read_lead_in(setting: Setting, passage: Passage, lead_in: Span, items: list[Span]) -> None:
    label = setting.text.text[lead_in[0] : lead_in[1]]
    words = label.lower().split()
    if label.endswith(".") and "following" not in label:
        return
    if len(words) <= _LONGEST_LABEL or re.search(r"following|includ|refer", label.lower()):
        if (
            not re.search(r"(?:if|when|who|that|to|should|by|on|about|account)\W*$", words[-1])
            or "refer" in label.lower()
        ):
            _read_items(setting, label, items, lead_in[0])


def _read_items(setting: Setting, label: str, items: Sequence[Span], start: int | None) -> None:
    text = setting.text
    for name in announced(setting, label):
        relation = setting.ontology.relations[name]
        heading = setting.recognizer.label(label)
        limit = condition(opening_adverbial(heading, 0, len(label))) or label_condition(label)
        for subject in _subjects(setting, heading, relation.subject):
            for first, last in items:
                first_sentence = sentence_ranges(text.text[first:last])[:1]
                end = first + first_sentence[0][1] if first_sentence else last
                if is_hedged(text.lowered[first:end]):
                    continue
                if relation.form != "clause" and _is_statement(text, first, end):
                    continue
                for target in objects(setting, relation, text, first, end, listed=True):
                    quote = (first if start is None else start, end)
                    term = (
                        _labelled(target.term, label) if relation.form == "figure" else target.term
                    )
                    setting.state(subject, name, term, [limit, *target.conditions], quote)


def _is_statement(text: Text, start: int, end: int) -> bool:
    opening = re.split(r"[(:–]| (?:that|which|who|if|when) ", text.lowered[start:end])[0]
    return not VERBS.isdisjoint(opening.split())


def label_condition(label: str) -> str:
    """Whom or what stage a heading confines its section to."""
    match = re.search(
        r"(?:\b(?:in|for|during) |^[\d. ]*)((?:\w+ )?(?:people|patients|adults|children|women|men|persons|infants)"
        r"(?: (?:with|who|aged|under|over|without)\b[^:]+)?$|pregnan\w+.*|lactation|breastfeeding|the elderly)"
        r"|\b((?:first|second|third)[- ]line|step \d)",
        label.rstrip(": "),
        re.IGNORECASE,
    )
    return tidy(match[1] or match[2]) if match else ""


def _subjects(setting: Setting, label: Text, types: list[str]) -> list[Term]:
    """What a label names, or else the topic."""
    opening = re.search(r"\b(?:of|for|to|with|from|in) ", label.lowered)
    for start in (0, *(m.end() for m in re.finditer(r"\b(?:of|for|to|with|from) ", label.lowered))):
        if named := targets(setting, None, label, start, len(label.text), types):
            return [target.term for target in named[:1]]
    mentions = label.within(0, len(label.text), types)
    topic = setting.topic(types)
    if mentions and not (topic and any(is_kin(m.key, topic[0].key) for m in mentions)):
        return []
    return topic


def _labelled(term: Term, label: str) -> Term:
    return term._replace(wording=f"{tidy(label)}: {term.wording}")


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
        announced(setting, text.text[first.start : first.end])
        if first.end - first.start < 60
        else []
    )
    by_caption = announced(setting, passage.caption or "".join(passage.heading[-1:]))
    for position, cell in enumerate(cells):
        by_column = announced(setting, cell.header)
        span = (0, cell.end)
        if position and by_row and not by_column:
            for name in by_row:
                types = setting.ontology.relations[name].subject
                header = setting.recognizer.label(cell.header)
                label = text.text[first.start : first.end]
                _read_cell(setting, name, _subjects(setting, header, types), label, cell[1:], span)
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
        if not set(announced(setting, cell.header))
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
        return _subjects(setting, header, types)
    return _subjects(setting, setting.recognizer.label(passage.caption), types)


def _read_cell(
    setting: Setting, name: str, subjects: list[Term], label: str, cell: Span, span: Span
) -> None:
    text, relation = setting.text, setting.ontology.relations[name]
    found: list[Target] = []
    if relation.form in ("name", "phrase"):
        for piece in re.finditer(r"[^;•]+?(?=[;•]|\. |$)", text.text[cell[0] : cell[1]]):
            start, end = cell[0] + piece.start(), cell[0] + piece.end()
            if not is_hedged(text.lowered[start:end]) and not _is_statement(text, start, end):
                found += objects(setting, relation, text, start, end, listed=True)
    else:
        found = objects(setting, relation, text, *cell, listed=True)
    for subject in subjects:
        for target in found:
            term = _labelled(target.term, label) if relation.form == "figure" else target.term
            setting.state(subject, name, term, [label_condition(label), *target.conditions], span)
