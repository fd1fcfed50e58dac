"""What labels and treatment manuals say in the same way everywhere: uses, doses, harms, classes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from guidegraph.kg.clinical.assertion import AGAINST, NEGATION, stance
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.clinical.warnings import TOGETHER, enzyme_classes, is_had_already, severity_of
from guidegraph.kg.excerpts import lead_ins, units
from guidegraph.kg.knowledge.ontology import ALIAS, IS_A
from guidegraph.kg.knowledge.recognition import Found
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.clauses import (
    Span,
    condition,
    is_hedged,
    opening_adverbial,
    shortened,
    tidy,
)
from guidegraph.kg.knowledge.rules.labels import label_condition
from guidegraph.kg.knowledge.rules.setting import Setting, mention_term
from guidegraph.kg.knowledge.word_classes import AILMENTS, FUNCTION_WORDS, REMEDIES
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges

_AMOUNT = (
    r"\d[\d.,]*(?: ?(?:-|–|to|or) ?\d[\d.,]*)?[ -]?(?:mg|g|mcg|micrograms?|[µμ]g|units?|iu|mu)\b"
)
_HOW = r"oral(?:ly)?|po|iv|im|sc|intravenous(?:ly)?|intramuscular(?:ly)?|tablets?|injection|bolus"
_SCHEDULE = (
    r"(?:(?!\b(?:and|or|plus|if|then|for [a-z]{4}|in|with|to|is|are|than)\b)"
    r"[^.;•()|+\n]|(?<=\d)\.\d){0,45}"
)
# "Amoxicillin, oral, 500 mg 8 hourly": little but a route or a form stands between the two.
_DOSE_FOLLOWS = re.compile(
    rf"(?: \([^)]{{1,25}}\))?[,:]?(?: (?:{_HOW}|infusion|dose|of|at),?)* "
    rf"(?P<dose>{_AMOUNT}(?!/(?:dl|l|ml|\d)){_SCHEDULE})"
)
_DOSE_BEFORE = re.compile(rf"(?:(?<=dose of )|(?<=give ))(?P<dose>{_AMOUNT})(?: of)? $")
_PAST = re.compile(
    r"\b(?:was|were|had|showed|reduced|resulted|received|compared|versus|vs|year-old|intensity)\b"
)
_FOR_WHOM = re.compile(r"\b(?:if|unless|(?:for|in) (?:patients|people|adults|children))\b.*")
_ADVISED = re.compile(
    r"\b(?:offer|consider|(?:is|are) recommended|should be (?:considered|offered|given|used))\b"
)
_SUFFERERS = re.compile(r"\b(?:people|patients|adults|children|women|men) with (?:\w+ ){0,2}$")
_PROVISO = re.compile(
    r"\b(?:if|who|unless|when|despite|taking|on|after|before|instead"
    r"|to (?!people|patients|adults|children))\b"
)
_NAMED_DOSE = re.compile(
    r"\b(?P<name>(?:(?:usual|recommended|starting|initial|max(?:imum|imal)?|daily|total) ){1,4}"
    r"dos(?:e|age)(?: range)?)(?: (?:of|for) [^.;:]{1,50}?)? (?:is|of|should not exceed|:) ?"
    rf"(?P<dose>{_AMOUNT}(?:[^.;(\[]|(?<=\d)\.\d){{0,60}})"
)
_INDICATED = re.compile(r"\b(?:indicated|used to treat)\b")
_USE = re.compile(
    r"\b(?:treatment of|to treat|prophylaxis of|with|for|management of|control of) (?:\w+ ){0,4}$"
)
_HARM = re.compile(
    r"\b(?:cause[sd]?|risk of|cases of|reports of|reactions?[^.:]{0,60}(?:are|were|includ\w+|:))"
)
_IS_A = re.compile(r"®?(?: \([^)]*\))?(?: tablets| injection)?,? (?:is )?an? (?:[\w-]+ ){0,3}$")
_EXAMPLES = re.compile(r",? \(?(?:such as|including|e\.?g\.?,?|for example,?) | \(")
_LONGEST_LIST = 260  # characters of examples
_MOST_DOSE_WORDS = 9


def read_label_facts(setting: Setting, passage: Passage, drug: Term, role: str) -> None:
    for span, above in _statements(passage):
        words = setting.text.lowered[slice(*span)]
        if role == "indications" and not NEGATION.search(words):
            _read_own_class(setting, drug, span)
            _read_uses(setting, drug, span, above)
        elif role == "dosing":
            _read_named_doses(setting, drug, span, above)
        elif role in ("adverse", "warnings") and not NEGATION.search(words):
            _read_harms(setting, drug, span, role, passage)
    mentions = [found for found in setting.text.mentions if found.key == drug.key]
    names = {setting.text.text[m.start : m.end].lower(): m for m in mentions}
    for name, found in names.items() if role == "indications" else ():
        if drug.wording not in name:  # its brand
            brand = Term(name.capitalize(), drug.key, drug.type)
            setting.state_if_known(drug, ALIAS, brand, [], _sentence(passage, found))


def read_doses(setting: Setting, passage: Passage) -> None:
    """A dose right beside its drug. Under a disease's heading, that drug is a treatment of it."""
    text = setting.text
    for span, above in _statements(passage) if any(m.type == "drug" for m in text.mentions) else ():
        words = text.lowered[(above[0] if above else span)[0] : span[1]]
        if is_hedged(words) or AGAINST.search(words) or _PAST.search(text.lowered, *span):
            continue
        for drug in text.within(*span, ["drug"]):
            found = _DOSE_FOLLOWS.match(text.lowered, drug.end, span[1])
            found = found or _DOSE_BEFORE.search(
                text.lowered, max(span[0], drug.start - 40), drug.start
            )
            if (
                not found
                or TOGETHER.search(text.lowered, span[0], drug.start)
                or text.lowered.endswith(" on ", 0, drug.start)
            ):
                continue
            subject, dose = mention_term(setting.recognizer, text, drug), _dose(setting, found)
            limits = _limits(setting, span, above, passage)
            diseases = (
                []
                if setting.about_a_drug
                else [t for t in setting.topics if t.type == "disease"][:1]
            )
            quote = (
                (0, len(text.text))
                if passage.cells
                else ((above[0] if above else span)[0], span[1])
            )
            purposes = [f"for {disease.wording}" for disease in diseases]
            setting.state_if_known(
                subject, "dose", Term(dose, "", "term"), [*purposes, *limits], quote
            )
            for disease in diseases if not severity_of(words) else ():
                setting.state_if_known(disease, "drug_treatment", subject, limits, quote)


def read_recommended(setting: Setting, passage: Passage) -> None:
    """ "Offer it to people with X" treats X, if X is the section's subject and no comorbidity."""
    text = setting.text
    for span, above in _statements(passage):
        start = (above[0] if above else span)[0]
        advice = _ADVISED.search(text.lowered, start, span[1])
        if not advice or stance(read_statement(text.text[start : span[1]]).tokens) < 0:
            continue
        diseases: list[Found] = []
        for found in text.within(start, span[1], ["disease"]):
            goes_on = diseases and text.lowered[diseases[-1].end : found.start] in (" or ", ", ")
            if goes_on or (not diseases and _SUFFERERS.search(text.lowered, start, found.start)):
                diseases.append(found)
        proviso = _PROVISO.search(text.lowered, max(span[0], advice.end()), span[1])
        end = proviso.start() if proviso else span[1]
        first = span[0] if above or advice[0][0] in "isa" else advice.end()
        last = advice.start() if advice[0][0] in "isa" else end
        limits = ["consider"] * ("consider" in advice[0]) + _limits(setting, span, above, passage)
        limits.append(condition(text.text[end : span[1]]))
        for disease in (each for each in diseases if _is_topic(setting, each)):
            subject = mention_term(setting.recognizer, text, disease)
            for remedy in text.within(first, last, REMEDIES):
                if not text.lowered.endswith(("with ", "than ", "of "), 0, remedy.start):
                    relation = "drug_treatment" if remedy.type == "drug" else "non_drug_treatment"
                    term = mention_term(setting.recognizer, text, remedy)
                    setting.state_if_known(subject, relation, term, limits, (start, span[1]))


def _is_topic(setting: Setting, disease: Found) -> bool:
    named = setting.text.lowered[disease.start : disease.end] in setting.context
    return named or any(
        topic.key in disease.key for topic in setting.topics if topic.type == "disease"
    )


def read_enzyme_classes(setting: Setting, passage: Passage) -> None:
    """As in "strong CYP3A4 inducers (e.g., rifampin, phenytoin)"."""
    text = setting.text
    for _, end, name in enzyme_classes(text.lowered):
        if follows := _EXAMPLES.match(text.lowered, end):
            closing = re.compile(
                r"\)|\. |;|\n|\||$" if "(" in follows[0] else r"\. |;|\n|\||\bwith\b|$"
            )
            stop = closing.search(text.lowered, follows.end(), follows.end() + _LONGEST_LIST)
            group = Term(name, setting.recognizer.entity(name, "drug"), "drug")
            for member in text.within(follows.end(), stop.start() if stop else end, ["drug"]):
                term = mention_term(setting.recognizer, text, member)
                setting.state_if_known(term, IS_A, group, [], _sentence(passage, member))


def _statements(passage: Passage) -> Iterator[tuple[Span, list[Span]]]:
    """Each sentence or cell, with the lines that it hangs from, the outermost first."""
    parts = [cell[1:] for cell in passage.cells] or units(passage)
    for start, end in parts:
        above = [] if passage.cells else lead_ins(passage, parts, (start, end))[::-1]
        for first, last in sentence_ranges(passage.text[start:end]):
            yield (start + first, start + last), above


def _sentence(passage: Passage, mention: Found) -> Span:
    spans = (span for span, _ in _statements(passage) if span[0] <= mention.start < span[1])
    return next(spans, (0, len(passage.text)))


def _dose(setting: Setting, found: re.Match[str]) -> str:
    words = tidy(setting.text.text[slice(*found.span("dose"))]).split()
    if (
        found.end("dose") < len(found.string)
        and found.string[found.end("dose") - 1 :][:2].isalnum()
    ):
        words = words[:-1]  # the pattern ran out in mid-word
    words = words[:_MOST_DOSE_WORDS]
    while words[-1].lower() in FUNCTION_WORDS:
        words.pop()
    return " ".join(words).rstrip(",")


def _limits(setting: Setting, span: Span, above: list[Span], passage: Passage) -> list[str]:
    """Whom a dose is for: its lead-ins, its row's first cell, and how its sentence opens."""
    text = setting.text
    stubs = [cell[1:] for cell in passage.cells[:1] if cell.end < span[0]]
    lines = [tidy(text.text[slice(*line)].lstrip("0123456789. ")) for line in (*stubs, *above)]
    own = text.text[slice(*span)]
    label = own[: own.find(": ", 0, 70) + 1]
    statement = read_statement(own)
    ranges = (statement.text[m.start : m.end] for m in statement.measurements if m.is_range)
    tail = _FOR_WHOM.search(own)
    return [
        *(shortened(line) for line in lines if "---" not in line),
        tidy(label),
        condition(opening_adverbial(text, *span)) or label_condition(label),
        condition(tail[0]) if tail else "",
        *ranges,
    ]


def _read_named_doses(setting: Setting, drug: Term, span: Span, above: list[Span]) -> None:
    text = setting.text
    if any(
        found.key != drug.key
        for found in text.within(above[0][0] if above else span[0], span[1], ["drug"])
    ):
        return  # it is the dose with another drug, which the interaction has
    for found in _NAMED_DOSE.finditer(text.lowered, *span):
        dose = Term(f"{found['name']}: {_dose(setting, found)}", "", "term")
        limits = _limits(setting, span, above, Passage("paragraph", ""))
        setting.state_if_known(
            drug, "dose", dose, limits, ((above[0] if above else span)[0], span[1])
        )


def _read_own_class(setting: Setting, drug: Term, span: Span) -> None:
    text = setting.text
    mentions = text.within(*span, ["drug"])
    for own, group in pairwise(mentions):
        if own.key == drug.key != group.key and _IS_A.match(text.lowered, own.end, group.start):
            setting.state_if_known(
                drug, IS_A, mention_term(setting.recognizer, text, group), [], span
            )


def _read_uses(setting: Setting, drug: Term, span: Span, above: list[Span]) -> None:
    text, start = setting.text, (above[0] if above else span)[0]
    if not _INDICATED.search(text.lowered, start, span[1]):
        return
    for found in text.within(*span, ["disease"]):
        if found.start == span[0] or _USE.search(
            text.lowered, max(start, found.start - 60), found.start
        ):
            purpose = shortened(tidy(_INDICATED.split(text.text[slice(*span)])[-1]))
            term = mention_term(setting.recognizer, text, found)
            setting.state_if_known(drug, "indicated_for", term, [purpose], (start, span[1]))


def _read_harms(setting: Setting, drug: Term, span: Span, role: str, passage: Passage) -> None:
    text = setting.text
    opening = _HARM.search(text.lowered, *span)
    is_row = role == "adverse" and bool(passage.cells) and span[0] <= passage.cells[0].end
    is_shared = any(found.key != drug.key for found in text.within(*span, ["drug"]))
    if (
        is_shared
        or not (opening or is_row)
        or (role == "warnings" and is_hedged(text.lowered[slice(*span)]))
    ):
        return
    if is_row and not any(
        "%" in cell.header + text.text[slice(*cell[1:])] for cell in passage.cells
    ):
        return
    first = opening.end() if opening and not is_row else span[0]
    for found in text.within(first, span[1], AILMENTS):
        if is_row or not is_had_already(
            text.lowered[first:], found.start - first, found.end - first
        ):
            term = mention_term(setting.recognizer, text, found)
            quote = (0, len(text.text)) if is_row else span
            setting.state_if_known(drug, "adverse_effect", term, [], quote)
