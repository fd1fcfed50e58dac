"""How two wordings of a statement differ, and in which words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from guidegraph.kg.clinical.assertion import strengths
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.excerpts import overlaps
from guidegraph.kg.knowledge.recommendations.records import ASPECTS, Aspect, Mark
from guidegraph.kg.knowledge.recommendations.statements import DATE_TAG, Said
from guidegraph.kg.text import american

# What moves when a document is renumbered or its references are.
_POINTER = re.compile(
    rf"(?i){DATE_TAG.pattern}|\[see [^\]]*\]?|\(see (?:[^()]|\([^()]*\))*\)"
    r"|\[\d+(?:[,–-] ?\d+)*\]"
    r"|\( ?\d{1,3}(?:\.\d+)?(?: ?[,;–-] ?\d{1,3}(?:\.\d+)?)* ?\)(?! ?(?:mg|%))"
    r"|\b(?:recommendations?|sections?|tables?|figures?|appendix|box|chapter|annex|pages?|refs?) "
    r"\d+(?:\.\d+)*[a-z]?(?:(?:, | and | to )\d+(?:\.\d+)*\b(?! ?(?:mg|%)))*"
    r"|^\d+(?:\.\d+)+[a-z]? (?=(?-i:[A-Z]))"
    r"|^\d+[.)] |(?<=[a-z][.,;])\d{1,3}(?:[,–-]\d{1,3})*(?= |$)"
    r"|(?<=[a-z]{5})\d{1,2}(?= ?[.,](?!\d))|references?: [\d,– -]+|[¹²³⁰-⁹]+$"
)
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[<>≤≥%½¼¾]")
_SAME_AS = {"mcg": "micrograms", "µg": "micrograms", "μg": "micrograms", "percent": "%"}
_NEGATES = re.compile(r"(?i)not?|never|cannot|avoid\w*|against|contraindicated|without|unless")
_FIRMNESS = re.compile(
    r"(?i)offer|consider\w*|should|must|may|might|can|could|recommend\w*|suggest\w*|strong\w*"
    r"|conditional|weak|discretionary|required|optional"
)
_BOUNDS = re.compile(
    r"(?i)[<>≤≥]|above|below|over|under|more|less|greater|higher|lower|least|most|older|younger"
)
_FIGURE = re.compile(r"(?!(?:19|20)\d\d\b)\d.*")  # but not a year
_AMOUNTS = re.compile(
    rf"{_BOUNDS.pattern}|once|twice|thrice|one|two|three|four|five|six|seven|eight|ten|twelve|half"
    r"|(?:micro|milli)?grams?|m?g|kg|ml|(?:hour|day|week|month|year)s?|(?:dai|week|month)ly|[½¼¾]"
)
_OF_A_DOSE = ("mg", "every", "time", "units", "ml", "tablet", "mmol")


class Word(NamedTuple):
    key: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """Without case, punctuation, numbering and citations."""
    blanked = _POINTER.sub(lambda match: " " * len(match[0]), text)
    return [Word(_key(match[0].lower()), *match.span()) for match in _WORD.finditer(blanked)]


def _key(word: str) -> str:
    if word[0].isdigit():
        return re.sub(r",(?=\d{3})|\.0+$", "", word)
    return _SAME_AS.get(word) or american(word)


def differences(before: Said, after: Said) -> tuple[list[Aspect], list[Mark], list[Mark]]:
    """What the change is of, and the changed words of each."""
    readings = [Statement(clean(_POINTER.sub(" ", said.text))) for said in (before, after)]
    old, new = (words_of(said.text) for said in (before, after))
    edits = [
        e for e in Indel.opcodes([w.key for w in old], [w.key for w in new]) if e.tag != "equal"
    ]
    gone = [word for edit in edits for word in old[edit.src_start : edit.src_end]]
    come = [word for edit in edits for word in new[edit.dest_start : edit.dest_end]]
    changed = {word.key for word in gone} ^ {word.key for word in come}
    found: set[Aspect] = set()
    is_replaced = after.is_advice and all(
        any(_FIGURE.fullmatch(w.key) for w in each) for each in (gone, come)
    )
    if any(word.key[0].isdigit() or _AMOUNTS.fullmatch(word.key) for word in (*gone, *come)):
        first, second = (_figures(reading, with_bare=is_replaced) for reading in readings)
        found |= {aspect for aspect in ("dose", "threshold") if first[aspect] != second[aspect]}
    negations = [sum(bool(_NEGATES.fullmatch(word.key)) for word in each) for each in (old, new)]
    if negations[0] != negations[1] or (before.direction != after.direction and len(changed) < 5):
        found.add("direction")
    drugs = [{t.key for t in r.tokens if t.kind in ("drug", "class")} for r in readings]
    if _are_other_drugs(drugs[0] - drugs[1], drugs[1] - drugs[0], before.text + after.text):
        found.add("drug")
    is_regraded = before.strength + before.grade != after.strength + after.grade
    is_firmer = strengths(readings[0].tokens) != strengths(readings[1].tokens)
    if is_regraded or (is_firmer and any(map(_FIRMNESS.fullmatch, changed))):
        found.add("strength")
    aspects = [aspect for aspect in ASPECTS if aspect in found] or ["wording"]
    return aspects, list(marks(before.text, gone, aspects)), list(marks(after.text, come, aspects))


def _are_other_drugs(gone: set[str], come: set[str], text: str) -> bool:
    """Not a slip of one letter, nor a name that gave way to its abbreviation."""
    slips = {name for a in gone for b in come if OSA.distance(a, b) == 1 for name in (a, b)}
    abbreviated = (
        rf"(?i:{re.escape(name)})[\w-]* \([A-Z\d-]{{2,6}}\)" for name in (gone | come) - slips
    )
    return any(bool(gone and come) or not re.search(pattern, text) for pattern in abbreviated)


def _figures(reading: Statement, *, with_bare: bool) -> dict[str, list[tuple[str, str]]]:
    """A number without a unit or a bound is as often a year or a count of patients."""
    found: dict[str, list[tuple[str, str]]] = {"dose": [], "threshold": []}
    measured = {(m.start, m.end) for m in reading.measurements}
    for quantity in (quantity for quantity in reading.quantities if not quantity.optional):
        is_measured = overlaps((quantity.start, quantity.end), measured)
        is_year = (
            not _FIGURE.match(reading.text[quantity.start : quantity.end])
            and quantity.unit == "time"
        )
        is_year = is_year and reading.text[quantity.start].isdigit()
        if (quantity.unit or quantity.bound or is_measured or with_bare) and not is_year:
            is_dose = is_of_a_dose(quantity.unit) and not is_measured
            found["dose" if is_dose else "threshold"].append((quantity.key, quantity.bound))
    return found


def is_of_a_dose(unit: str) -> bool:
    return unit.startswith(_OF_A_DOSE) and not unit.endswith(("/l", "/dl", "/min", "/mol", "/g"))


def marks(text: str, words: list[Word], aspects: list[Aspect]) -> Iterator[Mark]:
    """Neighbouring words of one aspect are one mark."""
    last: Mark | None = None
    for word in words:
        aspect = aspect_of(word.key, aspects)
        if last and last.aspect == aspect and not _WORD.search(text, last.end, word.start):
            last.end = word.end
        else:
            last = Mark(start=word.start, end=word.end, aspect=aspect)
            yield last


def aspect_of(word: str, aspects: list[Aspect]) -> Aspect:
    """Which of those a word could be to blame for."""
    is_figure = word[0].isdigit() or bool(_AMOUNTS.fullmatch(word))
    fits: dict[Aspect, bool] = {
        "direction": bool(_NEGATES.fullmatch(word)),
        "dose": is_figure,
        "threshold": is_figure,
        "strength": bool(_FIRMNESS.fullmatch(word)),
        "drug": any(token.kind in ("drug", "class") for token in Statement(word).tokens),
    }
    return next((aspect for aspect in aspects if fits.get(aspect)), "wording")
