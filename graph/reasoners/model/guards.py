"""Limits on the few things that a model says and that no citation backs."""

import re

from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.text import sentence_ranges, terms

_CHINESE_FIGURE = re.compile(r"[一二两三四五六七八九十百半\d]+ ?[毫克片次粒天周]")
_SOMEONE = re.compile(
    r"\b(?:i|i'm|im|my|me|we|our|he|she|his|her|patient|mum|mom|dad|baby|child|man|woman|someone"
    r"|now|just|tonight|today|\d+.year.old)\b|[我他她]",
    re.IGNORECASE,
)


def without_figures(text: str) -> str:
    """Background gives no dose or threshold, whatever the model made of its prompt."""
    sentences = (text[start:end] for start, end in sentence_ranges(text))
    return " ".join([sentence for sentence in sentences if not _has_figure(sentence)][:4])


def _has_figure(sentence: str) -> bool:
    quantities = read_statement(sentence).quantities
    return any(not found.optional for found in quantities) or bool(_CHINESE_FIGURE.search(sentence))


def stated_in(phrase: str, text: str) -> bool:
    wanted = set(terms(phrase))
    return bool(wanted) and wanted <= set(terms(text))


def describes_someone(message: str) -> bool:
    """A message in which nobody is ill cannot be a present emergency."""
    return bool(_SOMEONE.search(message))
