"""The names under which a source may speak of a patient's medicine or condition."""

import re
import tomllib
from collections.abc import Iterable, Set
from pathlib import Path

from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.text import terms

_ENZYME_CLASSES = tomllib.loads((Path(__file__).parent / "data/enzymes.toml").read_text("utf-8"))
_ACTS_ON_ENZYME = frozenset(terms("inhibitor inducer"))
_STRENGTHS = dict(zip(terms("weak moderate strong potent"), (0, 1, 2, 2), strict=True))
OPERATION = re.compile(
    r"\b\w{3,}(?:ectomy|otomy|plasty)\b|\b(?:operation|pre-?op\w*|\w+ surgery)\b"
)


def drug_names(knowledge: KnowledgeGraph, drug: str, *, with_facts: bool) -> dict[str, str]:
    """The drug and its classes, each with the step that leads there."""
    classes = knowledge.classes_of(drug) if with_facts else knowledge.known_classes_of(drug)
    # A class of enzyme inhibitors counts only under a name that keeps its strength.
    classes = [name for name in classes if "cytochrome" not in name.lower()]
    classes += [name for name, members in _ENZYME_CLASSES.items() if drug in members.split()]
    classes += [
        found.entity for found in knowledge.mentions_in(drug.split()[0]) if found.type == "drug"
    ]
    return {drug: ""} | {
        name: f"{drug} is {_with_article(name)}" for name in classes if name != drug
    }


def enzyme_names(knowledge: KnowledgeGraph, drug: str) -> dict[str, str]:
    """Its classes of inhibitor or inducer, whatever their strength: see `needs_stronger`."""
    return {
        entity: f"{drug} is {_with_article(name)}"
        for name, members in _ENZYME_CLASSES.items()
        if drug in members.split() and _strengths(name)
        for entity in knowledge.link(name.partition(" ")[2])
    }


def state_names(knowledge: KnowledgeGraph, condition: str) -> dict[str, str]:
    broader = knowledge.known_classes_of(condition)
    broader += ["surgery"] * (condition != "surgery" and bool(OPERATION.search(condition)))
    return {condition: ""} | {name: f"{condition} is a kind of {name}" for name in broader}


def is_other_route(wording: str, given: Set[str]) -> bool:
    """A warning on a cream is not one on a tablet. With no route given, it is a tablet."""
    stated = {ROUTES[route] for route in read_statement(wording).routes}
    return bool(stated) and stated.isdisjoint({ROUTES[route] for route in given} or {"systemic"})


def needs_stronger(wording: str, names: Iterable[str]) -> bool:
    """A warning on strong inhibitors or inducers is not one on a drug known to be moderate."""
    wanted, own = _strengths(wording), [rank for name in names for rank in _strengths(name)]
    return bool(wanted and own) and min(wanted) > max(own)


def _strengths(wording: str) -> list[int]:
    said = terms(wording)
    is_enzyme_class = not _ACTS_ON_ENZYME.isdisjoint(said)
    return [_STRENGTHS[term] for term in said if term in _STRENGTHS and is_enzyme_class]


def _with_article(name: str) -> str:
    is_spelt_out = name[:2].isupper()
    opens_with_vowel = name[0] in "AEFHILMNORSX" if is_spelt_out else name[0].lower() in "aeiou"
    return f"{'an' if opens_with_vowel else 'a'} {name}"
