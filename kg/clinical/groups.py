"""The kinds of patient that a text names."""

import re
from functools import lru_cache

from guidegraph.kg.clinical.assertion import is_denied
from guidegraph.kg.clinical.rules import read_rules, whole_words

_LEXICON = read_rules("lexicon")
_FACETS = {"impairment": _LEXICON["impairments"], **_LEXICON["groups"]}
_RULES = {
    group: rule
    for facet in ("impairment", "motherhood", "age", "sex")
    for group, rule in _FACETS[facet].items()
}
_PATTERN = re.compile("|".join(f"({whole_words(rule).pattern})" for rule in _RULES.values()))
_GROUPS = list(_RULES)

YOUNG = frozenset({"newborns", "infants", "children", "adolescents"})
# Their doses and warnings are their own, so the usual advice must not stand in.
SPECIAL = frozenset({"pregnancy", "breastfeeding", "kidney impairment", "liver impairment"})


def group_words(*facets: str) -> str:
    """For a pattern: every wording of the groups by "age", "sex", "motherhood" or "impairment"."""
    return "|".join(rule["words"] for facet in facets for rule in _FACETS[facet].values())


def group_spans(text: str) -> list[tuple[int, int, str]]:
    """Where each is named, denied or not."""
    found = _PATTERN.finditer(text.lower())
    return [(*match.span(), _GROUPS[(match.lastindex or 1) - 1]) for match in found]


@lru_cache(4096)
def find_groups(text: str) -> frozenset[str]:
    return frozenset(group for start, _, group in group_spans(text) if not is_denied(text, start))
