"""Splits a question into sub-queries by its grammar: comparisons, and things that it describes
without naming ("the drug that ..."), which have to be found first."""

import re
from collections.abc import Iterator

from guidegraph.graph.state import SubQuery
from guidegraph.kg.publishers import publishers_named
from guidegraph.kg.search.query import Query

# Nouns with which a question describes something, by the entity type that they stand for.
KINDS = {
    "drug": "drug medicine medication agent tablet pill drop cream topical injection antibiotic"
    " steroid add-on class vaccine inhaler supplement",
    "examination": "test investigation scan score examination",
    "treatment": "procedure operation treatment therapy regimen laser device",
    "disease": "disease condition cause infection complication disorder emergency",
}
_KIND = "|".join(word for words in KINDS.values() for word in words.split())
_WH = r"(?:what|which|who|whom|when|where|why|how)\b"
_COMPARES = re.compile(
    r"\b(?:differ\w*|compar\w+|(?:dis)?agree\w*|versus|vs|both|each|same|respectively)\b"
    rf"|\band (?:{_WH} )?(?:under|according to|in|by)\b",
    re.IGNORECASE,
)
_COMPARING_WORDS = re.compile(
    r"\b(?:differ(?:ences?|ent|s)?(?: (?:between|from|on|in))?|compared? (?:with|to)|compare"
    r"|(?:dis)?agree (?:about|on)|versus|between)\b ?",
    re.IGNORECASE,
)
_BETWEEN = re.compile(
    r"\b(?:between|in|for) ((?:[\w-]+ ){1,5}?)(?:and|versus|vs\.?|compared (?:with|to)) ([^,?.]+)"
)
_SECOND_ASK = re.compile(rf",? and (?=(?:(?:by|at|for|in|from) )?{_WH})", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) +(?=[A-Z])|(?<=[.?!]) +(?=" + _WH + ")")
_ANAPHOR = re.compile(r"\b(?:that|this|those) (?:second |other |same )?([\w-]+)")
_IT = re.compile(r"\bits?\b")
_INDEFINITE = r"\b(?:one|an?|another|two) (?:[\w-]+ ){{0,4}}?{noun}"
_LINK = (
    r"(?:that|which|who|whose|where|it|[A-Z]{2,}|(?!\w*eed)\w{3,}ed|given|known|chosen|taken"
    r"|from|on the|with the|recommended)\b"
)
_DESCRIPTION_END = re.compile(rf"[,;:?]|\.(?: |$)| (?:and|but) (?={_WH}|\w+s to\b)| \w+s {_WH}")
_NESTED = re.compile(
    r"\bthe (?:[\w-]+ ){1,3}(?:that|who|whose|where|(?:in |of |from )?which)\b"
    r"|\bthe (?:[a-z-]+ ){1,3}(?:of|by|in) the (?:[a-z-]+ ){1,2}(?:of|by) (?:[Tt]he )?[A-Z][a-z]"
    r"|\bthe (?:same )?[a-z]+ (?:as |the )?[A-Z][a-z]+ [\w ]{0,30}?(?:\w+ed|is|was)\b"  # no "that"
    r"|(?<=\w )[A-Z][a-z]+['’]s (?!disease|syndrome)[a-z]"
)
_MOST_SUB_QUERIES = 3


def decompose(query: Query) -> list[SubQuery]:
    """Nothing, for a question that asks one thing directly."""
    text = query.text.strip()
    return (_by_source(query) or _by_subject(text) or _by_bridge(text, query))[:_MOST_SUB_QUERIES]


def is_nested(text: str) -> bool:
    """Whether it reaches its subject through another thing, as in "the maker of the drug that"."""
    return bool(_NESTED.search(text))


def _by_source(query: Query) -> list[SubQuery]:
    if len(query.publishers) < 2 or not _COMPARES.search(query.text):
        return []
    kept = [word for word in query.text.split() if not publishers_named(word)]
    plain = _COMPARING_WORDS.sub("", " ".join(kept))
    return [SubQuery(text=f"{name}: {plain}") for name in query.publishers]


def _by_subject(text: str) -> list[SubQuery]:
    if not re.search(r"\b(?:differ(?:s|ence)? between|differs?|compared?|versus|vs)\b", text):
        return []
    if not (pair := _BETWEEN.search(text)):
        return []
    before, after = _COMPARING_WORDS.sub("", text[: pair.start()]), text[pair.end() :]
    return [SubQuery(text=f"{before}in {side.strip()}{after}") for side in pair.groups()]


def _by_bridge(text: str, query: Query) -> list[SubQuery]:
    for first, second in (*_referred_back(text), *_described(text, query)):
        return [SubQuery(text=first), SubQuery(text=second)]
    return []


def _referred_back(text: str) -> Iterator[tuple[str, str]]:
    """As in "One drug does X. What is that drug's dose?", or "Which drug X, and what is its Y?"."""
    for cut in list(_SENTENCE_BREAK.finditer(text))[::-1]:
        first, second = text[: cut.start()], text[cut.end() :]
        for anaphor in _ANAPHOR.finditer(second):
            if re.search(_INDEFINITE.format(noun=re.escape(anaphor[1])), first, re.IGNORECASE) or (
                re.fullmatch(_KIND, anaphor[1]) and re.search(r"\b[Oo]ne\b", first)
            ):
                yield _asked(first), _replaced(second, anaphor)
        if (it := _IT.search(second)) and re.search(r"\b(?:[Oo]ne|whose)\b(?! of\b)", first):
            yield _asked(first), _replaced(second, it)
    if cut_at := _SECOND_ASK.search(text):
        first, second = text[: cut_at.start()], text[cut_at.end() :]
        asks_for_thing = re.search(rf"\b[Ww]h(?:ich|at) (?:[\w-]+ ){{0,3}}(?:{_KIND})\b", first)
        if asks_for_thing and (it := _IT.search(second)):
            yield f"{first}?", _replaced(second, it)


def _described(text: str, query: Query) -> Iterator[tuple[str, str]]:
    classes = [re.escape(concept.words) for concept in query.concepts if concept.type == "drug"]
    noun = "|".join([_KIND, *classes])
    opening = re.compile(
        rf"\b(?:[Tt]he|(?P<owner>[A-Z]{{2,}})['’]s) "
        r"(?P<head>(?:(?!the |of |for |in )[\w/-]+ ){0,4}?"
        rf"(?:class of )?(?:{noun})s?) (?(owner)|(?={_LINK}))"
    )
    for found in opening.finditer(text):
        end = _DESCRIPTION_END.search(text, found.end())
        stop = end.start() if end else len(text)
        clause = re.sub(r"^(?:that|which|who) ", "", text[found.end() : stop])
        *setting, asking = _SENTENCE_BREAK.split(text[: found.start()])
        if found["owner"] and re.search(r"\bdoes $", asking):
            continue  # the source's own table or list, and not a thing to be found
        if len(clause.split()) < 2 or not (asking + text[stop:]).strip("?. "):
            continue
        if re.fullmatch(r"(?:what|which) (?:is|are|was) ", asking, re.IGNORECASE) and not end:
            continue  # the thing described is itself what is asked for
        source = found["owner"] or (" ".join(query.publishers) if clause.startswith("it ") else "")
        first = " ".join([*setting, f"Which {found['head']} {clause} {source}".strip() + "?"])
        yield first, f"{asking}#1{text[stop:]}"


def _asked(statement: str) -> str:
    return re.sub(r"\b(?:[Oo]ne(?: other| particular)?|a second)\b", "which", statement, count=1)


def _replaced(text: str, match: re.Match[str]) -> str:
    return f"{text[: match.start()]}#1{text[match.end() :]}"
