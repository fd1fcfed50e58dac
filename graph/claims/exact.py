"""What code can settle: each number, unit and drug of a sentence must come from somewhere."""

import math
import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz

from guidegraph.graph.claims.arithmetic import implied_amounts, shown_sums
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.quantities import Quantity, find_quantities
from guidegraph.kg.clinical.shorthand import find_abbreviations, write_out_figures
from guidegraph.kg.clinical.tokens import read_tokens
from guidegraph.kg.knowledge.ontology import load_ontology
from guidegraph.kg.knowledge.recognition import Recognizer
from guidegraph.kg.knowledge.sources import load_vocabulary
from guidegraph.kg.search.english import everyday_rarity
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import american, stem

_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))|(?<=\b0),(?=\d)")
_THOUSANDS = re.compile(r"(?<![\d.])([1-9]\d{0,2})[. ](\d{3})(?![\d.])")
_CHINESE_UNITS = {"毫克": "mg", "微克": "mcg", "千克": "kg", "公斤": "kg", "毫升": "ml", "克": "g"}
_LIST_NUMBER = re.compile(r"^\d{1,2}[.)] ")
_WORD = re.compile(r"[a-z]{4,}")
_MEASURED = ("mg", "ml", "units", "mmol", "kg")  # a bare figure nearby does not vouch for these
_ALIKE = 85  # of 100: a spelling in another language, or a slip of the keys


def exact_faults(
    sentence: str,
    sources: str,
    question: str,
    settings: LibrarySettings,
    calculations: Sequence[str] = (),
) -> list[str]:
    """A name or figure of the question may be repeated. Whether rightly so is not judged here.

    The result of one of the `calculations` may be used too, if it follows from these sources.
    """
    sentence, sources = _LIST_NUMBER.sub("", clean(sentence)), _with_notes(sources)
    question = f"{question}\n{write_out_figures(clean(question))}"
    known = f"{sources}\n{clean(question)}"
    for text in (clean(each).lower() for each in calculations):
        if not any(_number_faults(text, known)):
            known += "".join(f"\n{text[slice(*s.result)]}" for s in shown_sums(text, []))
    # Another language may write 2.5 as "2,5", and 1000 as "1.000".
    abroad = _DECIMAL_COMMA.sub(".", _THOUSANDS.sub(r"\1\2", sentence))
    readings = [_DECIMAL_COMMA.sub(".", sentence), abroad][: 1 if sentence.isascii() else 2]
    numbers = min((list(_number_faults(each, known)) for each in readings), key=len)
    drugs = _drug_faults(sentence, known, question, settings)
    return list(dict.fromkeys([*numbers, *drugs]))


def _with_notes(sources: str) -> str:
    """Cleaning takes out recommendation numbers and dates in brackets, which may be cited."""
    cleaned = clean(sources)
    lost = set(re.findall(r"\d+(?:\.\d+){1,3}|\b(?:19|20)\d\d\b", sources))
    return "\n".join([cleaned, *(f"({each})" for each in sorted(lost) if each not in cleaned)])


def _number_faults(sentence: str, known: str) -> Iterator[str]:
    text, source = _in_latin_units(sentence.lower()), _in_latin_units(known.lower())
    source += "\n" + _DECIMAL_COMMA.sub(".", source) if _DECIMAL_COMMA.search(source) else ""
    stated = [found for line in source.splitlines() for found in find_quantities(line)]
    figures = {float(figure) for figure in _FIGURE.findall(source)}
    settled: list[tuple[int, int]] = []
    for worked in shown_sums(text, stated):
        settled.append((worked.start, worked.end))
        for start, end in worked.operands:
            if not all(
                _is_given(q, text[start:end], stated, figures) for q in _read(text[start:end])
            ):
                yield f'The evidence does not give "{text[start:end]}".'
        if not worked.is_right:
            yield f'The sum "{worked.text}" is wrong.'
        stated = [*stated, *_read(text[slice(*worked.result)])[:1]]
        figures.add(float(_FIGURE.findall(text[slice(*worked.result)])[0]))
    for found in find_quantities(text):
        is_settled = any(start < found.end and found.start < end for start, end in settled)
        if not is_settled and not _is_given(found, text, stated, figures):
            yield f'The evidence does not give "{text[found.start : found.end]}".'


def _read(operand: str) -> list[Quantity]:
    return [found for found in find_quantities(operand) if found.unit != "every"]


def _in_latin_units(text: str) -> str:
    for unit, latin in _CHINESE_UNITS.items():
        text = re.sub(rf"(?<=[\d/]) ?{unit}", latin, text)
    return re.sub(r"[\u3400-\u9fff]+", r" \g<0> ", text)


def _is_given(
    claimed: Quantity, text: str, stated: Sequence[Quantity], figures: set[float]
) -> bool:
    written = text[claimed.start : claimed.end]
    numerals = [float(figure) for figure in _FIGURE.findall(written.partition("/1.73")[0])]
    unit = claimed.unit.partition("/")[0]
    if unit == "every":
        return _is_frequency_given(claimed, written, stated)
    is_amount = unit in (*_MEASURED, "time", "tablet") and not claimed.bare
    if claimed.optional or not (numerals or is_amount):
        return True  # "two sources", "half" and "double" are a matter of meaning

    def is_close(one: float, other: float) -> bool:
        return math.isclose(one, other, rel_tol=max(claimed.tolerance, _slack(claimed)))

    def is_stated(value: float) -> bool:
        for other in stated:
            is_like = _is_same_unit(claimed.unit, other.unit)
            if (is_like or not unit) and any(is_close(value, v) for v in other.values):
                return True
            bare = other.bare or (other.values if not other.unit else ())
            if any(is_close(value / claimed.scale, v) for v in bare):
                return True
            if not unit and any(is_close(value, v / other.scale) for v in other.values):
                return True
        return any(u == claimed.unit and is_close(value, v) for u, v in implied_amounts(stated))

    if all(map(is_stated, claimed.values)):
        return True
    # As in "JNC 7", "type 2" or "78F", which are no quantities in their source.
    rivals = {v / q.scale for q in stated if q.unit for v in q.values} if unit else set()
    is_plain = unit not in _MEASURED and bool(numerals)
    return is_plain and all(n in figures and n not in rivals for n in numerals)


def _is_same_unit(claimed: str, stated: str) -> bool:
    """ "30 mL" may be said of 30 mL/min, and "7 days" of weekly. A dose by weight is no dose."""
    if claimed.endswith(("/kg", "/m2")) or stated.endswith(("/kg", "/m2")):
        return claimed == stated
    shortened = claimed == stated.partition("/")[0] or stated == claimed.partition("/")[0]
    return claimed == stated or shortened or (claimed, stated) == ("time", "every")


def _slack(claimed: Quantity) -> float:
    """A month may be said for 30 days or four weeks, and a third of 100 mg is 33 mg."""
    is_long = claimed.unit == "time" and claimed.values[0] >= 672
    return 0.015 if is_long or (claimed.unit in ("mg", "mg/kg") and claimed.values[0] % 5) else 1e-6


def _is_frequency_given(claimed: Quantity, written: str, stated: Sequence[Quantity]) -> bool:
    hours = [value for other in stated if other.unit == "every" for value in other.values]
    spans = [value for other in stated if other.unit == "time" for value in other.values]
    counts = [v for other in stated if other.unit in ("", "times") for v in other.values if v]
    possible = [*hours, *spans, *(24 / count for count in counts)]
    if all(any(math.isclose(v, p, rel_tol=0.015) for p in possible) for v in claimed.values):
        return True
    # "A daily dose" says nothing of how it is divided, but is never true of a weekly one.
    is_per_day = claimed.values == (24,) and not re.search(r"once|one|\d|qd", written)
    return claimed.optional or (is_per_day and min(hours, default=0) < 24)


def _drug_faults(
    sentence: str, known: str, question: str, settings: LibrarySettings
) -> Iterator[str]:
    vocabulary, recognizer = load_vocabulary(settings.models_dir), _recognizer(settings)
    known += "\n" + "; ".join(m for *_, meanings in find_abbreviations(known) for m in meanings)
    keys = {found.key for found in recognizer.read(known).mentions}
    keys |= {broader for key in keys for broader in vocabulary.broader(key)}
    words = {american(word) for word in _WORD.findall(known.lower())}
    stems, tokens = set(map(stem, words)), read_tokens(sentence)
    named = {token.text: "" for token in tokens if token.kind == "drug"}
    # "Accepts" has the ending of a drug.
    named = {n: "" for n in named if vocabulary.find(n) or math.isinf(everyday_rarity(n))}
    classes = " ".join(token.text for token in tokens if token.kind == "class")
    for found in recognizer.read(sentence).mentions:
        name = sentence[found.start : found.end].lower()
        is_name = name.isalpha() and name not in classes and not name.endswith("s")
        if name in named or (
            found.type == "drug" and is_name and math.isinf(everyday_rarity(name))
        ):
            named[name] = found.key
    clipped = _WORD.findall(question.lower())
    for name, key in named.items():
        if key in keys or stem(american(name)) in stems or any(map(name.startswith, clipped)):
            continue
        # Two known drugs with like names are never taken for each other.
        alike = (word for word in words if fuzz.ratio(word, american(name)) >= _ALIKE)
        if not any(not (vocabulary.find(name) and vocabulary.find(word)) for word in alike):
            yield f'The evidence does not mention "{name}".'


def _recognizer(settings: LibrarySettings) -> Recognizer:
    return Recognizer(load_vocabulary(settings.models_dir), load_ontology(settings), [])
