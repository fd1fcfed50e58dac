"""Splits a question into sub-queries by its grammar: comparisons, and things that it describes
without naming ("the drug that ..."), which have to be found first."""

import re

from guidegraph.graph.state import SubQuery
from guidegraph.kg.metadata.publishers import publishers_named
from guidegraph.kg.search.query import Query

# Nouns with which a question describes something, by the entity type that they stand for.
KINDS = {
    "drug": "drug medicine medication agent tablet pill drop cream injection class vaccine"
    " antibiotic inhaler supplement",
    "examination": "test investigation scan score examination",
    "treatment": "procedure operation treatment therapy regimen device",
    "disease": "disease condition infection complication disorder",
}
_WH = r"(?:what|which|who|whom|when|where|why|how)\b"
_COMPARING = re.compile(
    r"\b(?:differ(?:ences?|ent|s)?(?: (?:between|from|on|in))?|compared?(?: with| to)?"
    r"|(?:dis)?agree(?: about| on)?|versus|vs|both|each|same|respectively)\b ?"
    rf"|\band (?={_WH} |under |according to |in |by )",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(
    rf"(?<=[.?!]) +|: +|,? and (?=(?:(?:by|at|for|in|from) )?{_WH})|, and ", re.IGNORECASE
)
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) +")
_ASKS_WHICH = re.compile(r"\b(?:which|what(?! (?:is|are)\b))\b", re.IGNORECASE)
_INDEFINITE = re.compile(r"\b(?:one(?! of\b)|an?|^the)(?= ((?:[\w/-]+\b ?){1,5}))", re.IGNORECASE)
_ANAPHOR = re.compile(
    r"\b(?:its?|they|them|their|(?:that|this|the same) ((?:[a-z][\w-]+ )??"
    rf"(?:{'|'.join(' '.join(KINDS.values()).split())})|[a-z][\w-]+))\b"
)
_DESCRIPTION = re.compile(
    r"\b(?:[Tt]he|(?P<owner>[A-Z][\w/]++)['’]s) "
    r"(?P<head>(?:(?!the |of |for |in |to )[\w/%.-]++ ){1,4}?)"
    r"(?(owner)|(?P<link>(?:that|which|whose|who|during which|[A-Z]{2,}|(?:\w+ly )?"
    r"(?:(?!\w*eed|supposed|allowed)\w{2,}ed|given|known|chosen|taken)|from|on the)\b))"
)
_DESCRIPTION_END = re.compile(rf"[,;:?]|\.(?: |$)| and (?={_WH})")
_NESTED = re.compile(
    r"\bthe (?:[\w-]+ ){1,3}(?:that|who|whose|where|(?:in |of |from )?which)\b"
    r"|\bthe (?:[a-z-]+ ){1,3}(?:of|by|in) the (?:[a-z-]+ ){1,2}(?:of|by) (?:[Tt]he )?[A-Z][a-z]"
    r"|(?<=\w )[A-Z][a-z]+['’]s (?!disease|syndrome)[a-z]"
)
_OWN_STORY = re.compile(r"\b(?:I|[Mm]y)\b")
_LONGEST = 400  # characters; a longer message tells a story, and is not a chain of look-ups
_MOST_SUB_QUERIES = 3


def decompose(query: Query) -> list[SubQuery]:
    """Nothing, for a question that asks one thing directly."""
    *setting, _ = _SENTENCE_BREAK.split(query.text)
    if len(query.text) > _LONGEST or _OWN_STORY.search(" ".join(setting)):
        return []
    steps = _referred_back(query) or _described(query) or _by_source(query)
    return [SubQuery(text=text) for text in steps[:_MOST_SUB_QUERIES]]


def is_nested(text: str) -> bool:
    """Whether it reaches its subject through another thing, as in "the maker of the drug that"."""
    return len(text) <= _LONGEST and bool(_NESTED.search(text))


def kind_named(query: Query, phrase: str) -> str:
    """The type of entity that "the oral antibiotic" or "which test" stands for, or ""."""
    nouns = {word.removesuffix("s") for word in phrase.lower().split()}
    if any(aspect.is_class and aspect.words in phrase for aspect in query.aspects):
        return "drug"
    return next((kind for kind, words in KINDS.items() if nouns.intersection(words.split())), "")


def _by_source(query: Query) -> list[str]:
    if len(query.publishers) < 2 or not _COMPARING.search(query.text):
        return []
    kept = [word for word in query.text.split() if not publishers_named(word)]
    return [f"{name}: {_COMPARING.sub('', ' '.join(kept))}" for name in query.publishers]


def _referred_back(query: Query) -> list[str]:
    """As in "One drug does X. What is its dose?", or "Which drug does X, and what is its Y?"."""
    text = query.text
    for cut in reversed(list(_CLAUSE_BREAK.finditer(text))):
        first, second = text[: cut.start()].rstrip(".?"), text[cut.end() :]
        anaphor = _ANAPHOR.search(second)
        if anaphor and (asked := _as_question(query, first, anaphor[1] or "")):
            return [f"{asked}?", f"{second[: anaphor.start()]}#1{second[anaphor.end() :]}"]
        if cut[0].startswith(", and") and first.startswith("Which") and re.match(_WH, second):
            return [f"{first}?", f"#1: {second}"]
    return []


def _as_question(query: Query, clause: str, referred_to: str) -> str:
    """With "which" for the "one" or "a" of the thing that it leaves unnamed, if it has one."""
    if _ASKS_WHICH.search(clause):
        return clause
    for found in _INDEFINITE.finditer(clause):
        is_meant = referred_to and referred_to.split()[-1] in found[1].split()
        is_described = found[0].lower() != "the" or _DESCRIPTION.match(clause)
        if is_described and (is_meant or found[0].lower() == "one" or kind_named(query, found[1])):
            return f"{clause[: found.start()]}which{clause[found.end() :]}"
    return ""


def _described(query: Query) -> list[str]:
    """As in "What is the dose of the drug that does X?"."""
    text = query.text
    for found in _DESCRIPTION.finditer(text):
        is_relative = found["link"] in ("that", "whose", "during which")
        if not (is_relative or kind_named(query, found["head"])):
            continue
        start = found.end("head")
        stop = end.start() if (end := _DESCRIPTION_END.search(text, start)) else len(text)
        clause = text[start:stop].removeprefix("that ").removeprefix("which ")
        before, after = text[: found.start()], text[stop:]
        rest = [c for c in query.aspects if not found.start() <= c.start < stop]
        if len(clause.split()) < 2 or (not rest and before.lower().startswith(("what", "which"))):
            continue  # the thing described is itself what is asked for
        # Where nothing else is asked, the question goes on inside what looked like the description.
        onward = f"{before}#1{after}" if rest else f"{before}#1 {clause}{after}"
        *setting, _ = _SENTENCE_BREAK.split(before)
        asked = [*setting, "Which", found["head"].strip(), clause, found["owner"]]
        return [" ".join(filter(None, asked)) + "?", onward.removeprefix(" ".join(setting)).strip()]
    return []
