"""Whether a statement leans the way that a relation does. In doubt it does not."""

import re
from collections.abc import Sequence

from guidegraph.kg.clinical.assertion import (
    AGAINST,
    DOUBT,
    LIFTED_WARNING,
    NEGATION,
    PROHIBITION,
    WARNING,
)
from guidegraph.kg.knowledge.model.quotes import locate
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.word_classes import REMEDIES

# These say when a statement applies, or what it does not choose; a "not" in them denies nothing.
_ASIDE = re.compile(
    r"\b(?:if|when|unless|where|except|for whom|in whom|instead of|rather than)\b[^,;:.\n]*"
    r"|\b(?:who|that|which) (?:cannot|(?:do|does|did|has|have|had) not) (?:tolerat|respond|improv)"
    r"[^,;:.\n]*|\bless than\b|\bwith or without\b"
)
_CONTRAINDICATION = re.compile(r"contra-?indicat\w+")
_PART_BREAK = re.compile(r" \| |\b(?:but |whereas |and (?=avoid|do not|stop))")


def bears_out(
    name: str, relation: Relation, statement: str, headings: Sequence[str], ends: Sequence[str]
) -> bool:
    """`ends` are its subject's and object's words, or empty if they stand elsewhere."""
    whole = "\n".join([*headings, statement]).lower()
    main = _ASIDE.sub(" ", whole)
    if DOUBT.search(statement.lower()):
        return False
    if AGAINST.search(relation.sentence):
        return _warns(main, ends)
    if name in relation.inverse:  # "Do not combine X with Y" states an interaction
        return not NEGATION.search(PROHIBITION.sub(" ", main))
    if NEGATION.search(main):
        return False
    recommends = not relation.warning and not set(REMEDIES).isdisjoint(
        (relation.subject[0], relation.object[0])
    )
    if not recommends:
        return True
    # "Offer X if Y is not tolerated" recommends no Y.
    remedy = ends[:1] if relation.subject[0] in REMEDIES else ends[1:]
    return _in(main, remedy) and not (WARNING.search(main) or PROHIBITION.search(whole))


def _warns(main: str, ends: Sequence[str]) -> bool:
    """A warning in another clause or cell than the fact's ends is about something else."""
    own = []
    for line in main.split("\n"):
        parts = _PART_BREAK.split(line)
        own += [part for part in parts if any(locate(words, part) for words in ends)] or parts
    said = "\n".join(own)
    if not ends[1]:  # a drug is not contraindicated in the disease that the guideline is on
        said = _CONTRAINDICATION.sub(" ", said)
    warned = bool(WARNING.search(said))
    return warned and not LIFTED_WARNING.search(main) and _in(main, ends[:1])


def _in(main: str, ends: Sequence[str]) -> bool:
    return all(locate(words, main) for words in ends if words)
