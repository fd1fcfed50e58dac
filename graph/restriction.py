"""A question can name the only sources that it wants used."""

import re

from guidegraph.graph.context import Context
from guidegraph.graph.state import Question
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.metadata.publishers import publishers_named

_ONLY = re.compile(
    r"\b(?:according to|as per|only (?:from|in|use|using)|(?:use|using|from) only|restricted to)"
    r" ([^,;?]+)|\b(?:in|from|use|using) ([^,;?]{2,60}?) (?:only|alone)\b",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"[\w./-]+\.[A-Za-z]{2,5}\b")


def restrict(question: Question, options: Context, catalog: Catalog) -> Question:
    """Its words can narrow what the options allow, and never widen it."""
    allowed = catalog.select(options.documents, options.publishers)
    named = (catalog.by_name.get(name) for name in _FILE_NAME.findall(question.text))
    question.documents = [entry.name for entry in named if entry and entry.id in allowed]
    phrases = " , ".join(match[1] or match[2] for match in _ONLY.finditer(question.text))
    wanted = publishers_named(phrases) if phrases else []
    # With another publisher named outside the phrase, it is a comparison and not a restriction.
    if wanted and set(wanted) == set(publishers_named(question.text)):
        question.publishers = sorted({catalog.by_id[n].publisher for n in allowed} & set(wanted))
    return question
