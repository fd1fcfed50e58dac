"""The kind of figure that a question asks for, and whether a text gives one."""

from collections.abc import Iterable
from functools import lru_cache

from guidegraph.kg.clinical.measures import measures_named
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.quantities import Quantity, find_quantities
from guidegraph.kg.clinical.rules import read_rules, whole_words

_KINDS = read_rules("figures")
_LIMIT = whole_words(_KINDS["level"]["limit"])
_ASKS = {kind: whole_words(rule) for kind, rule in _KINDS.items()}


@lru_cache(128)
def figure_asked(question: str) -> str:
    """A kind of data/figures.toml, or "". "How long after the dose?" asks for no dose."""
    text = question.lower()
    found = {kind: match for kind, pattern in _ASKS.items() if (match := pattern.search(text))}
    first = min(found, key=lambda kind: (found[kind].start(), -found[kind].end()), default="")
    asked_outright = [kind for kind in found if found[kind][0].startswith("how")]
    if first == "level" and "dose" in found:  # "the maximum dose"
        return "dose"
    return asked_outright[0] if asked_outright else first


def asks_for_limit(question: str) -> bool:
    """Of a drug, "the maximum" is a dose, unless it is the maximum of some measure."""
    text = question.lower()
    return bool(_LIMIT.search(text)) and not measures_named(text)


def is_of_kind(quantity: Quantity, kind: str) -> bool:
    units = _KINDS[kind]["units"]
    unit, _, per = quantity.unit.partition("/")
    is_laboratory_value = per in ("l", "dl", "mol", "mmol") or quantity.unit == "ml/min"
    return not quantity.optional and (not units or (unit in units and not is_laboratory_value))


def gives(quantities: Iterable[Quantity], kind: str) -> bool:
    return bool(kind) and any(is_of_kind(quantity, kind) for quantity in quantities)


def first_amount(text: str) -> Quantity | None:
    """An amount of a drug, a share or a count of people. Its offsets are into the cleaned text."""
    if not any(map(str.isdigit, text)):
        return None
    text = clean(text).lower()
    for quantity in find_quantities(text):
        is_large = "illion" in text[quantity.start : quantity.end]
        is_count = not quantity.unit and (is_large or text.startswith(" per ", quantity.end))
        if is_count or quantity.unit.partition("/")[0] in ("mg", "units", "ml", "drop", "%"):
            return quantity
    return None
