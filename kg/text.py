"""Words and sentences, cut the same way at ingest and at question time."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_HAN}]+|\d+(?:\.\d+)+|[^\W_{_HAN}]+")
_ASCII_TOKEN = re.compile(r"[0-9]+(?:\.[0-9]+)+|[a-z0-9]+")  # the same, and quicker
_RAISED = re.compile(r"(?<=\d)[⁰¹²³⁴-⁹¼-¾⅐-⅞]+|[⁰¹²³⁴-⁹]+(?=\d)|[™℠]")  # 10⁹ must not read as 109
_HAN_CHARACTER = re.compile(f"[{_HAN}]")

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be been being but by can could did do
        does doing for from get gets had has have having he her here hers him his how i if in into
        is it its just me might my of on or our out s she should so some such t than that the their
        them then there these they this those to too up us very was we were what whats when where
        which while who whom whose why will with would you your""",
    )
)

# Folded before stemming, so that "haemorrhage" finds "hemorrhage" and "tumour" finds "tumor".
_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in [
        (r"ae(?=[a-z]{2})", "e"),
        (r"^oe|(?<=rrh)oe|(?<=pn)oe|(?<=^[cf])oe", "e"),
        (r"(?<=[a-z]{3})our(?=s?$|ed$|ing$|a)", "or"),
        (r"(?<=[a-z]{3}[iy])s(?=e$|ed$|es$|er|ing$|ation)", "z"),
        (r"(?<=[a-z]{2}[tb])re(?=s?$)", "er"),
        (r"sulph", "sulf"),
    ]
]

_SENTENCE_END = re.compile(r"[。！？]|[.!?][\"'”’)\]]*(?=\s+[\"'“‘(\[]?[A-Z0-9≥≤<>β]|\s+e[A-Z])")
_ABBREVIATED = re.compile(
    r"(?:\b(?:e\.g|i\.e|eg|ie|vs|al|approx|fig|figs|no|dr|st|mr|mrs|inc|ltd|ref|max|cf|u\.s)"
    r"|(?:^|\s)(?-i:[A-Z])\.(?-i:[A-Z]))\.$",
    re.IGNORECASE,
)
_LONGEST_ABBREVIATION = len("approx.")
_NUMBERING = re.compile(r"(?:\W*\d+(?:\.\d+)*|\W*\w|(?:table|figure) \w+)\.", re.IGNORECASE)

_stemmers = threading.local()  # a Stemmer must not be shared between threads


def american(word: str) -> str:
    """A lower-case word without accents, and spelled the American way."""
    if not word.isascii():
        decomposed = unicodedata.normalize("NFD", word)
        word = "".join(c for c in decomposed if not unicodedata.combining(c))
    for pattern, spelling in _BRITISH:
        word = pattern.sub(spelling, word)
    return word


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """The form under which a lower-case word is indexed."""
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english")
    return str(_stemmers.english.stemWord(american(word)))


def words(text: str) -> list[str]:
    """Lower-case words. Chinese has no spaces, so it gives characters and their pairs."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    found: list[str] = []
    plain = unicodedata.normalize("NFKC", _RAISED.sub(r" \g<0> ", text))
    for token in _TOKEN.findall(plain.lower().replace("·", ".")):
        if "\u3400" <= token[0] <= "\u9fff":
            found += token
            found += [token[i : i + 2] for i in range(len(token) - 1)]
        else:
            found.append(token)
    return found


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def is_latin(text: str) -> bool:
    """Whether the English models can make anything of this text's script."""
    if text.isascii():
        return True
    letters = [c for c in text[:2000] if c.isalpha()]
    return sum(c > "\u024f" for c in letters) <= 0.25 * len(letters)


def word_count(text: str) -> int:
    """Two Chinese characters count as one word."""
    return len(_HAN_CHARACTER.sub(" ", text).split()) + len(_HAN_CHARACTER.findall(text)) // 2


def page_runs(numbers: Sequence[int]) -> str:
    """As in "pages 1–3, 7"."""
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    runs = (str(a) if a == b else f"{a}–{b}" for a, b in zip(starts, ends, strict=True))
    return f"page{'s' * (len(numbers) > 1)} {', '.join(runs)}"


def sentence_ranges(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. A line break always ends one."""
    ranges = []
    for line in re.finditer(r"\S[^\n]*", text):
        start = line.start()
        for end in _SENTENCE_END.finditer(text, start, line.end()):
            sentence = text[start : end.end()]
            if (
                _ABBREVIATED.search(sentence, len(sentence) - _LONGEST_ABBREVIATION)
                or _NUMBERING.fullmatch(sentence)
                or sentence.count("(") > sentence.count(")")
            ):
                continue
            ranges.append((start, end.end()))
            start = line.end() - len(text[end.end() : line.end()].lstrip())
        if rest := text[start : line.end()].rstrip():
            ranges.append((start, start + len(rest)))
    return ranges
