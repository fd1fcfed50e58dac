"""Where a sentence's clauses begin and end, and what limits them."""

import re
from collections.abc import Iterable

from guidegraph.kg.clinical.assertion import DOUBT, NARRATION
from guidegraph.kg.clinical.measures import MEASURES
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.knowledge.recognition import Text
from guidegraph.kg.knowledge.word_classes import VERBS

Span = tuple[int, int]

_WORD = re.compile(r"[^\s,()]+")
_BREAK = re.compile(
    r"(?:[;:]|\b(?:although|though|because|while|whereas|but|since|so)"
    r"|\b(?:\w+(?:ed|wn|nd|te|st|sts|ws|tes)|aware|evidence|explain|advise"
    r"|ensure) that)\s+(?![^(]*\))"
)
_ADVERBIAL = re.compile(
    r"[\W\d]*(?:\w+ly, |however, )?((?:in|for|if|when|unless|where|during|after|before|among|at"
    r"|as|with|on|despite|given|based on|according to|due to|to|like|unlike|once|of|although|while"
    r"|because|since)\b(?:[^,(]|\([^)]*\))+), "
)
_ASIDE = re.compile(r"\([^)]*\)|, (?:which|where|including|such as|an?) [^,]*,| who [^,]*")
_AUXILIARIES = re.compile(
    r"(?:[ ,(]+(?:is|are|be|been|has|have|can|may|also|often|all|both|still|sometimes"
    r"|\w{4,}(?<!ma)(?<!ega)ly))*[ ,(]*$"
)
_LINKING = re.compile(r" (?:is|are|can|may|has|have|remains?) |, (?:an?|which) ")
_DESCRIBING = re.compile(r" (?:is|are) (?:an?|the) |, ")
_CITATION = re.compile(
    r" ?\[[\d, –-]+\]| ?\[(?:\d{4}|see )[^\]]*\]| ?\((?:see|table|figure) [^)]*\)"
    r"| \( ?\d+(?:\.\d+)?(?: ?[,–] ?\d+(?:\.\d+)?)* ?\)|[*†‡“”]|‘‘|’’",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"[(\[]?(?:if|when|unless|while|where|only|except|in|for|during|after|before|until|at|as|with"
    r"|without|who|whose|to|aged|alone|among|within|that|despite|followed|once|twice|on|from"
    r"|due|caused|but|rather|instead|especially|particularly|below|above|less than|more than"
    r"|of (?:individuals|patients|people|adults|children))\b"
    r"|[(\[][^)\]]*(?:[<>≤≥]|below|above|less|more|under|over|only|if |\d ?mg)|[\d<>≤≥]",
    re.IGNORECASE,
)
_NO_CONDITION = re.compile(
    r"(?:in (?:line with|addition$|general|contrast|summary|particular|fact|recent|practice|turn)"
    r"|for (?:example|instance|this reason)|as (?:a result|well|such|noted|mentioned|follows)"
    r"|to date|on the other|in this context)",
    re.IGNORECASE,
)
_REASON = re.compile(r",? (?:because|since|as (?:this|these|it|they)|which)\b.*")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_MEASURES = tuple(f"{name.lower()} " for name in MEASURES)
_LONGEST_CONDITION = 400


def is_hedged(lowered: str) -> bool:
    """Whether it doubts, or tells of one study, rather than states."""
    return bool(DOUBT.search(lowered) or NARRATION.search(lowered))


def has_verb(lowered: str) -> bool:
    return not VERBS.isdisjoint(_WORD.findall(lowered))


def subject_before(text: Text, start: int, end: int, *, loose: bool) -> Span:
    """The subject of the verb at `end`. With `loose`, "is a disease that" may stand between."""
    lowered = text.lowered
    if adverbial := _ADVERBIAL.match(lowered, start, end):
        start = adverbial.end()
    for match in _BREAK.finditer(lowered, start, end):
        start = match.end()
    if adverbial := _ADVERBIAL.match(lowered, start, end):
        start = adverbial.end()
    if auxiliaries := _AUXILIARIES.search(lowered, max(start, end - 60), end):
        end = auxiliaries.start()
    if not has_verb(_ASIDE.sub("", lowered[start:end])):
        return start, end
    joined = lowered.rfind(", and ", start, end)
    if joined >= 0 and not has_verb(lowered[joined:end]):
        return joined + len(", and "), end
    linking = _LINKING.search(lowered, start, end) if loose else None
    if linking and _DESCRIBING.match(lowered, linking.start()):
        return (
            (end, end) if has_verb(lowered[start : linking.start()]) else (start, linking.start())
        )
    return end, end


def opening_adverbial(text: Text, start: int, end: int) -> str:
    """The words "For adults with gout" in "For adults with gout, offer ..."."""
    match = _ADVERBIAL.match(text.lowered, start, end)
    return text.text[match.start(1) : match.end(1)] if match else ""


def tidy(words: str) -> str:
    return " ".join(_CITATION.sub("", words).split()).strip(" ,;:.•")


def condition(words: str) -> str:
    """The words, if they limit a statement rather than go on to something else."""
    words = _REASON.sub("", tidy(words))
    if not _CONDITION.match(words) or _NO_CONDITION.match(words):
        return ""
    if not re.search(r"[A-Za-z%]", words) or (words.isalpha() and words not in ("alone", "only")):
        return ""
    if words[0] == "(" and words.find(")") == len(words) - 1:
        words = words[1:-1].strip()
    return shortened(words)


def distinct(conditions: Iterable[str]) -> tuple[str, ...]:
    """Without those that are empty, repeated or part of another."""
    kept = {words.lower(): words for words in conditions if words}
    whole = [c for c in kept if not any(c in other for other in kept if other != c)]
    # A threshold may have been read twice, in slightly different words.
    figures = [set(_FIGURE.findall(c.partition("/1.73")[0])) for c in whole]
    return tuple(
        kept[c]
        for number, c in enumerate(whole)
        if not (
            c.startswith(_MEASURES) and any(figures[number] <= f for f in figures[:number] if f)
        )
    )


def unsentenced(words: str) -> str:
    """Without the capital that opened a sentence or a cell."""
    first = words.partition(" ")[0]
    is_plain = first.istitle() and "'" not in first and "’" not in first
    return words[0].lower() + words[1:] if is_plain else words


def untitled(label: str) -> str:
    """A heading or header in lower case, but for its abbreviations."""
    if label.isupper() and len(label) > 5:
        return label.lower()
    return re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), label)


def shortened(words: str) -> str:
    if len(words) > _LONGEST_CONDITION:
        return words[:_LONGEST_CONDITION].rpartition(" ")[0] + " …"
    return words


def thresholds(statement: Statement) -> list[str]:
    """Each range that it gives for a patient's measure, in words."""
    return [
        shortened(f"{found.measure} {statement.text[found.start : found.end]}")
        for found in statement.measurements
        if found.is_range and found.measure in MEASURES
    ]
