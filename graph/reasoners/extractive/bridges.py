"""What a passage names and its question does not: the way from one step to the next."""

import math
import re
from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry
from guidegraph.graph.reasoners.extractive.decomposition import kind_named
from guidegraph.graph.reasoners.extractive.ranking import weigh_units
from guidegraph.kg.search.query import Query
from guidegraph.kg.search.signals import Coverage
from guidegraph.kg.text import terms
from guidegraph.kg.weights import Features, fitted

_ASKED_FOR = re.compile(
    r"\b(?:which|what) ((?:(?!is |are |for |in |of |does )[\w/%.-]+ ){1,5})", re.I
)
_PASSAGES = 4
_LONGEST_SPAN_WORDS = 7


def kind_sought(query: Query) -> str:
    """The type of entity that it asks for, if it says."""
    return next(
        filter(None, (kind_named(query, m[1]) for m in _ASKED_FOR.finditer(query.text))), ""
    )


def sub_answer(inquiry: Inquiry, ranked: Sequence[Candidate], whole: Query) -> list[str]:
    """The entity that was asked for; failing that, the words that the reader points at."""
    if whole.drugs or whole.diseases or kind_sought(inquiry.query):
        model, rivals = fitted(inquiry.snapshot.settings, "bridge"), bridges(inquiry, ranked, whole)
        return sorted(rivals, key=lambda name: -model.score(rivals[name]))[:1]
    reading = ranked[0].reading
    span = (
        ranked[0].passage.text[reading.start : reading.end]
        if reading and reading.margin > 0
        else ""
    )
    return [span.strip(" .,;")] if 0 < len(span.split()) <= _LONGEST_SPAN_WORDS else []


def bridges(inquiry: Inquiry, ranked: Sequence[Candidate], whole: Query) -> dict[str, Features]:
    """The entities of the best passages that the question does not name."""
    query, index, knowledge = inquiry.query, inquiry.snapshot.index, inquiry.snapshot.knowledge
    named = {term for aspect in query.aspects for wording in aspect.wordings for term in wording}
    asked = {aspect.words.lower() for aspect in query.aspects}
    onward = Coverage(index, [c for c in whole.aspects if c.words.lower() not in asked]).whole
    classes = [aspect.entity for aspect in query.aspects if aspect.is_class]
    members = {member for name in classes for member in knowledge.members_of(name)}
    kind, found = kind_sought(query), dict[str, Features]()
    for candidate in ranked[:_PASSAGES]:
        passage, reading, units = candidate.passage, candidate.reading, weigh_units(candidate)
        text = f"{passage.text}\n{candidate.evidence.title}\n{' '.join(passage.path[-2:])}"
        places: dict[str, Features] = {}
        for mention in knowledge.mentions_in(text, candidate.key[0]):
            if mention.entity in whole.entities or named.issuperset(terms(mention.text)):
                continue
            is_read = reading and reading.start < mention.end and reading.end > mention.start
            here = {
                "named": 1,
                "in the unit": sum(
                    p for u, p in units.items() if u.span[0] <= mention.start < u.span[1]
                ),
                "pointed at": bool(is_read),
                "in the first cell": bool(passage.cells) and mention.start < passage.cells[0].end,
                "in a heading": mention.start > len(passage.text),
            }
            before = places.get(mention.entity, {})
            places[mention.entity] = {n: max(v, before.get(n, 0)) for n, v in here.items()}
            if mention.entity not in found:
                keys = [k for k in knowledge.passages_of(mention.entity) if k[0] in index.documents]
                found[mention.entity] = {
                    "of the kind sought": mention.type == kind,
                    f"type: {mention.type}, if no kind is sought": not kind,
                    "of the class sought": mention.entity in members,
                    f"a class{', if one is sought' * ('class' in query.text)}": knowledge.is_class(
                        mention.entity
                    ),
                    "passages": math.log1p(len(keys)),
                    "leads on": float(onward[[index.row(key) for key in keys]].max(initial=0)),
                }
        for entity, features in places.items():
            for name, value in features.items():
                found[entity][name] = found[entity].get(name, 0) + value * math.sqrt(
                    candidate.probability
                )
    return found
