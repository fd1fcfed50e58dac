"""Office files store a sign set in Symbol or Wingdings as a letter: μg is stored as "mg"."""

from guidegraph.kg.reading.content import UNREADABLE

_SYMBOL = dict(zip("abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True))
_SYMBOL |= dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
_SYMBOL |= dict(zip("£³´¸¹»@¥¬\xad®¯«·×¢²ÒâÓãÔäÖÞ¾", "≤≥×÷≠≈≅∞←↑→↓↔•⋅′″®®©©™™√⇒—", strict=True))
_PICTURES = {
    font: dict(zip(codes, signs, strict=True))
    for font, codes, signs in [
        ("wingdings", "üûþýxoq¨§lnØßàáâçèéê", "✓✗☑☒☒☐☐☐•••➢←→↑↓←→↑↓"),
        ("wingdings 2", "OPQRST£\x97", "✗✓☒☑☒☒☐•"),
        ("wingdings 3", '!"#$fghipq', "←→↑↓←→↑↓▲▼"),
        ("webdings", "arc", "✓✗☐"),
    ]
}
_OFFSET = 0xF000  # at which such characters are also stored, in Unicode's private area


def is_symbol_font(font: str) -> bool:
    return font == "symbol" or font in _PICTURES


def from_symbol_font(text: str, font: str | None) -> str:
    """The text as it prints. A picture that has no known character shows as U+FFFD."""
    font = (font or "").lower()
    is_picture = font in _PICTURES
    if font != "symbol" and not is_picture and text.isascii():
        return text
    printed = ""
    for character in text:
        is_private = _OFFSET < ord(character) <= _OFFSET + 0xFF
        code = chr(ord(character) - _OFFSET) if is_private else character
        if is_picture and ord(code) <= 0xFF and not code.isspace():
            printed += _PICTURES[font].get(code, UNREADABLE)
        else:
            printed += _SYMBOL.get(code, code) if is_private or font == "symbol" else character
    return printed
