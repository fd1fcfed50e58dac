"""Raised and lowered text, written so that it never changes the number beside it."""

import re

_PLAIN = "0123456789+-−–=()abcdefghijklmn"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_NUMBERS = re.compile(r"[\[(]?\d+(?:\s*[,–−-]\s*\d+)*[\])]?,?|[,–−-]")
_TAKES_A_POWER = re.compile(r"(?:(?<![\d.])10|(?<![A-Za-z])(?:[cdkmµμ]?m|[rRIχxn]|ft))\s?$")


def raised(before: str, text: str, in_table: bool = False) -> str:
    """What to write for a superscript: a power or mark stays raised, a citation is dropped."""
    text = text.strip()
    if text in ("st", "nd", "rd", "th", "er"):
        return text
    if text in ("o", "0") and before.rstrip()[-1:].isdigit() and not before.endswith("10"):
        return "°"
    if _NUMBERS.fullmatch(text):
        tail = before[-8:]
        is_power = text.isdigit() and _TAKES_A_POWER.search(tail)
        # A note's own number, an isotope, or a subscript that was set high (B¹²).
        opens = text.isdigit() and re.search(r"(?:^|[\s(]|\b[A-Z])$", tail)
        # After a number it may be either, and shown raised it misleads as neither.
        after_number = text.isdigit() and tail[-1:].isdigit()
        if not (is_power or opens or after_number or in_table or text in "−-–"):
            return ""
    if all(character in _PLAIN + ", " for character in text) and not re.search("[a-z]{2}", text):
        return text.translate(_RAISED)
    return f"^{text}" if text[:1].isalnum() and before[-1:].isalnum() else text


def lowered(before: str, text: str) -> str:
    """A subscript joins its letters (B12, HbA1c), but stays lowered after a digit."""
    text = text.strip()
    return text.translate(_LOWERED) if before[-1:].isdigit() else text
