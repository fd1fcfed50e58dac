"""What a section is for, by its heading."""

from functools import lru_cache

from guidegraph.kg.clinical.rules import read_rules, whole_words

_ROLES = {role: whole_words(rule) for role, rule in read_rules("sections").items()}
_HEADING_PROPER = 90  # characters; a caption may run on into its legend


@lru_cache(4096)
def roles_of(heading: str) -> frozenset[str]:
    """Those of data/sections.toml."""
    text = heading[:_HEADING_PROPER].lower()
    return frozenset(role for role, pattern in _ROLES.items() if pattern.search(text))


def is_background(heading: str) -> bool:
    """Whether it tells how the advice came about, and so states none."""
    return not roles_of(heading).isdisjoint(("about", "rationale", "studies"))
