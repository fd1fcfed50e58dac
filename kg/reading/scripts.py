"""Raised, lowered and underlined text, written so that it never changes the number beside it."""

import re

UNDERLINED_SIGNS = {">": "≥", "<": "≤", "+": "±"}  # a typist's habit

_PLAIN = "0123456789+-−–=()abcdefghijklmn"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_NUMBERS = re.compile(r"[\[(]?\d+(?:\s*[,–−-]\s*\d+)*[\])]?,?|[,–−-]")
_LENGTH = re.compile(r"(?<![A-Za-z])(?:[cdkmµμn]?m|ft|[rRIχx])\s?$")
_UNIT = re.compile(r"(?:^|[\d\s/(·.])(?:[kmµμn]?[gLlms]|min|h|d|day|mol|dL|cm|y|yr)$")
_TEN = re.compile(r"(?:^|[^\d.,\w]|[x×])10\s?$")
_DIMENSION = r"\b(?:height|length|width|radius|diameter|(?:centi)?met(?:re|er)s?|c?m|inches)\b"
_OPERATOR = r"[=÷×]| [x/*] |divided by|multiplied by"
_TERM_OF_A_FORMULA = re.compile(
    rf"(?:{_DIMENSION}[)\]]+|(?:{_OPERATOR}|/ ?)[^.;]{{0,25}}{_DIMENSION}"
    rf"|(?:{_OPERATOR}) ?[(\[][^.;]*(?:\.\d[^.;]*)?[)\]]|[(\[][^()]*(?: [×÷+−/] )[^()]*[)\]])$",
    re.IGNORECASE,
)


def is_power(before: str, text: str) -> bool:
    """Whether raised text is an exponent or a charge, and not a citation or a footnote's mark."""
    before = before[-80:]
    if text in ("2", "3") and (_LENGTH.search(before) or _TERM_OF_A_FORMULA.search(before)):
        return True
    if re.fullmatch(r"[-−–][123]", text) and _UNIT.search(before):
        return True
    if re.fullmatch(r"\d?[+−-]", text) and re.search(r"[A-Za-z]\d?$", before):
        return True
    if re.fullmatch(r"[-−–]\d\.\d+|0\.\d+|[12]/[234]", text):
        return bool(before)
    return bool(re.fullmatch(r"[-−–]?\d{1,2}", text) and _TEN.search(before))


def exponent(text: str) -> str:
    text = text.strip()
    if re.fullmatch(r"[\d+−–-]+|n", text):
        return text.translate(_RAISED)
    if not any(map(str.isalnum, text)):
        return text.replace("∘", "°")
    return f"^{text}" if re.fullmatch(r"[\d.]+|\w+", text) else f"^({text})"


def raised(before: str, text: str, in_table: bool = False) -> str:
    """What to write for a superscript: a power or mark stays raised, a citation is dropped."""
    text = text.strip()
    if text in ("st", "nd", "rd", "th", "er"):
        return text
    if is_power(before, text):
        return exponent(text)
    if text in ("o", "0") and before.rstrip()[-1:].isdigit():
        return "°"
    if _NUMBERS.fullmatch(text):
        tail = before[-8:]
        # A note's own number, an isotope, or a subscript that was set high (B¹²).
        opens = text.isdigit() and re.search(r"(?:^|[\s(]|\b[A-Z])$", tail)
        # After a number it may be either, and shown raised it misleads as neither.
        after_number = text.isdigit() and tail[-1:].isdigit()
        if not (opens or after_number or in_table or text in "−-–"):
            return ""
    if all(character in _PLAIN + ", " for character in text) and not re.search("[a-z]{2}", text):
        return text.translate(_RAISED)
    return f"^{text}" if text[:1].isalnum() and before[-1:].isalnum() else text


def lowered(before: str, text: str) -> str:
    """A subscript joins its letters (B12, HbA1c), but stays lowered after a digit."""
    text = text.strip()
    return text.translate(_LOWERED) if before[-1:].isdigit() else text


def underlined(text: str) -> str:
    """An underline changes the meaning only of a sign that has it to itself."""
    sign = text.strip()
    return text.replace(sign, UNDERLINED_SIGNS[sign]) if sign in UNDERLINED_SIGNS else text
