"""Bytes to text, in whatever encoding they were saved."""

import codecs
import re
import unicodedata

from guidegraph.kg.errors import ReadError

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_BINARY_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG", b"{\\rtf")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # in text saved from a terminal
_LINE_END = re.compile(r"\r*\n|\r")
_DECLARED = re.compile(rb"""<(?:\?xml|meta)[^<>]*?(?:encoding|charset)\s*=\s*["']?([\w-]+)""", re.I)
_SAMPLE = 200_000

# Statistical detection fails on text that is nearly all ASCII, where the few other characters are
# the ones that matter (µ, ≥, °). Such text gets the encoding under which they look most at home.
_SPARSE_ENCODINGS = ("cp1252", "mac_roman", "gb18030", "cp1250", "cp850", "cp437")
_AT_HOME = re.compile(
    r"""[≥≤±×÷~≈](?=\s?[\d.])|[µμ](?=[gLlmM]|[Uu]\b)|(?<=[\d\s])°|(?<=[a-z])[²³](?![\w])
    |(?<=\w)’|(?<!\w)[‘“]|(?<=\S)[”…®™†‡]|(?<![^\w\s%)])[–—](?![^\w\s(])|(?<!\S)[•©§£€¿¡«»→]
    |(?<=\d)·(?=\d)|(?<![^\W\d])[½¼¾αβγ]|(?<=[\w:])\xa0(?=[\w:;%])
    |(?<=[A-Za-z])[ß-öø-ýœąćčďęěłńňőřśšťůűźżž](?![A-Z])|(?<!\S)[À-ÖØ-Üà-öø-ü](?=[a-z]{2})
    |(?<=\s)à(?=\s)|(?<=[A-Z])[À-ÖØ-Ü](?=[A-Z])|(?<![A-Za-z])[\u4e00-\u9fff]{2,}|[，。：；（）、]""",
    re.VERBOSE,
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff")) | {
    ord(ligature): unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"
}


def decode(data: bytes) -> str:
    """The file's text, with every line ended by a line feed."""
    text = None if data.startswith(_BINARY_STARTS) else _decode(data)
    text = text and _COLOUR.sub("", text.rstrip("\x00\x1a").lstrip("\ufeff"))
    if text is None or len(_CONTROL.findall(text[:_SAMPLE])) > 2 + 0.01 * len(text[:_SAMPLE]):
        raise ReadError(
            "The file is not plain text, though its name says so. "
            "Give it the suffix of its real format, or save it as UTF-8."
        )
    return _CONTROL.sub(" ", _LINE_END.sub("\n", text))


def one_line(text: str) -> str:
    """Text as a block holds it: single spaces, composed accents, nothing invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def _decode(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _attempt(data, encoding)
    # A stray NUL in UTF-8 is only padding.
    is_utf8 = data.count(0) < len(data) / 4 and _attempt(data, "utf-8")
    if 0 in data and not is_utf8 and (wide := _decode_wide(data)):
        return wide
    return _attempt(data, "utf-8") or _decode_mixed(data) or _decode_legacy(data)


def _decode_wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 without a byte order mark: the right reading has the most ASCII in it."""
    encodings = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
    readings = [text for encoding in encodings if (text := _attempt(data, encoding))]
    best = max(readings, key=_ascii_share, default="")
    return best if best and _ascii_share(best) > 0.01 and re.search("[ \n]", best) else None


def _ascii_share(text: str) -> float:
    return len(re.findall(r"[ -~\r\n]", text[:_SAMPLE])) / len(text[:_SAMPLE])


def _decode_mixed(data: bytes) -> str | None:
    """UTF-8 into which a few Windows-1252 characters were pasted."""
    text = data.decode("utf-8", "surrogateescape")
    stray = re.compile("[\udc80-\udcff]")
    if len(stray.findall(text)) * 2 > len(re.findall("[^\x00-\x7f]", text)):
        return None
    return stray.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text)


def _decode_legacy(data: bytes) -> str | None:
    if declared := _DECLARED.search(data[:2000]):
        name = declared[1].decode().lower()
        # As in browsers, these labels stand for their supersets.
        name = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}.get(name, name)
        if not name.startswith("utf") and (text := _attempt(data, name)):
            return text
    high_bytes = len(re.findall(rb"[\x80-\xff]", data[:_SAMPLE]))
    if high_bytes < 0.8 * len(re.findall(rb"[A-Za-z]", data[:_SAMPLE])):
        readings = (text for name in _SPARSE_ENCODINGS if (text := _attempt(data, name)))
        return min(readings, key=_strange_share)
    chinese = _attempt(data, "gb18030")
    if chinese and _is_simplified_chinese(chinese[:_SAMPLE]):
        return chinese
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    return str(match) if match else None


def _strange_share(text: str) -> float:
    foreign = re.compile("[^\x00-\x7f]")
    sample = "\n".join(line for line in text.split("\n") if not line.isascii())[:_SAMPLE]
    return len(foreign.findall(_AT_HOME.sub("", sample))) / max(len(foreign.findall(sample)), 1)


def _is_simplified_chinese(text: str) -> bool:
    """Other encodings misread as GB18030 give rare characters, or none of the commonest."""
    han = re.findall("[\u4e00-\u9fff]", text)
    common = sum(b"\xb0" <= c.encode("gb18030") < b"\xd8" and _in_gb2312(c) for c in han)
    frequent = sum(c in "的一是不了在和有用为者中每日治疗药量病应血" for c in han)
    return bool(han) and common >= 0.9 * len(han) and frequent >= 0.02 * len(han)


def _in_gb2312(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except (UnicodeError, LookupError):
        return None
