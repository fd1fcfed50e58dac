"""Makes each character the one that is printed, whatever its font claims it to be."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

import pypdfium2 as pdfium

from guidegraph.kg.reading.content import UNREADABLE
from guidegraph.kg.reading.pdf.glyphs import (
    Shape,
    distance_from,
    nearest_ligature,
    nearest_symbol,
    printed_shape,
)
from guidegraph.kg.reading.pdf.model import Sheet, Word
from guidegraph.kg.reading.symbol_fonts import from_symbol_font

_UNMAPPED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")
_PLAIN = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
    | {"‐": "-", "‑": "-", "－": "–", "⩾": "≥", "⩽": "≤"}
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff", "")
)
_SYMBOL_FONT = re.compile(r"symbol|greek|math|dingbat|[wb]dings|gdings|pi\b|pi\d", re.IGNORECASE)
_NEVER_IN_WORDS = '!"#$%&*^`'
_FEW_CHARACTERS = 12
_MOST_GLYPHS = 150  # each costs a rendering
_ALIKE = 0.17  # see Shape.distance
_ALIKE_IF_UNMAPPED = 0.2  # there is no claim of the font's to overrule


def without_gibberish(words: list[Word]) -> list[Word]:
    """A text font with no mapping yields only its codes. Its words are left for OCR to read."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for word in words:
        texts[word.style.font].append(word.text)
    broken = {
        font
        for font, parts in texts.items()
        if len(set(text := "".join(parts))) > _FEW_CHARACTERS
        and len(_UNMAPPED.findall(text)) > max(5, 0.08 * len(text))
        and not _SYMBOL_FONT.search(font)
    }
    return [word for word in words if word.style.font not in broken] if broken else words


def repair_symbols(document: pdfium.PdfDocument, sheets: Sequence[Sheet]) -> None:
    fonts: defaultdict[str, list[Word]] = defaultdict(list)
    for sheet in sheets:
        for word in sheet.words:
            fonts[word.style.font].append(word)
    budget = _MOST_GLYPHS
    for font, words in sorted(fonts.items(), key=lambda each: len(each[1])):
        printed: dict[int, str] = {}
        for character in _doubtful(font, words):
            shape = None
            if (budget := budget - 1) >= 0:
                number = next(word.frame.page for word in words if character in word.text)
                with closing(document[number - 1]) as page:
                    shape = printed_shape(page, font, character)
            printed[ord(character)] = _identify(font, character, shape, _spells(words))
        for word in words:
            if printed or not word.text.isascii():
                word.text = word.text.translate(printed).translate(_PLAIN)
    for sheet in sheets:
        sheet.words = [word for word in sheet.words if word.text]


def _spells(words: list[Word]) -> bool:
    return any(re.search(r"[A-Za-z]{3}|\d\d|f[fil]", word.text) for word in words)


def _doubtful(font: str, words: list[Word]) -> list[str]:
    """A font with a handful of characters and no words is a symbol font, whatever its name."""
    characters = sorted(set("".join(word.text for word in words)))
    if not _spells(words) and (len(characters) <= _FEW_CHARACTERS or _SYMBOL_FONT.search(font)):
        return [each for each in characters if each <= "\xff" or _UNMAPPED.match(each)]
    return [each for each in characters if _UNMAPPED.match(each) or _is_inside_words(each, words)]


def _is_inside_words(character: str, words: list[Word]) -> bool:
    """As a ligature is that the font maps to punctuation: de"nition, or "ese for These."""
    if character not in _NEVER_IN_WORDS:
        return False
    uses = [word.text for word in words if character in word.text]
    sign = re.escape(character)
    spells = any(re.search(rf"[a-z]{sign}[a-z]|^{sign}(?:e|is|ese|ere)$", use) for use in uses)
    return spells and all(re.search(f"{sign}[a-z]", use) for use in uses)


def _identify(font: str, claimed: str, shape: Shape | None, in_text: bool) -> str:
    unmapped = bool(_UNMAPPED.match(claimed))
    pictures = re.search(r"(wingdings|webdings)[ -]?([23]?)", font.lower())
    family = " ".join(pictures.groups()).strip() if pictures else ""
    if unmapped and (family or re.search(r"\bsymbol", font, re.IGNORECASE)):
        known = from_symbol_font(claimed, family or "symbol")
        if not _UNMAPPED.match(known):
            return known
    if shape is None:
        return UNREADABLE if unmapped else claimed
    if shape.is_bullet:
        return "•"
    distance, symbol = nearest_symbol(shape)
    if in_text:
        distance, symbol = min((distance, symbol), nearest_ligature(shape))
    if unmapped and shape.is_accent:
        return ""
    own = 1.0 if unmapped else distance_from(shape, claimed)
    if (
        distance < (_ALIKE_IF_UNMAPPED if unmapped else _ALIKE)
        and distance < own - 0.04
        and own > 0.12
    ):
        return symbol
    if own > 0.45:  # neither what it claims to be nor any known symbol
        return "□" if shape.is_box else UNREADABLE
    return claimed
