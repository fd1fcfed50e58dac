"""A small guideline, and a model that answers the extractor's prompts from a script."""

import json
import re

from guidegraph.kg.knowledge.model.prompts import Triple
from support.providers import Say

GOUT = """\
# Gout in adults

## Drug treatment

Clinics have long relied on colchicine for a flare of gout.

Do not offer aspirin for gout.

Allopurinol has earned its place in gout if flares are frequent.
"""
COLCHICINE = "Clinics have long relied on colchicine for a flare of gout."
ALLOPURINOL = "Allopurinol has earned its place in gout if flares are frequent."


def triple(quote, subject, relation, target, types=("disease", "drug"), conditions=()):
    return Triple(
        quote=quote,
        subject=subject,
        subject_type=types[0],
        relation=relation,
        object=target,
        object_type=types[1],
        conditions=list(conditions),
    )


TRIPLES = [
    triple(COLCHICINE, "gout", "drug_treatment", "colchicine"),
    triple(ALLOPURINOL, "gout", "drug_treatment", "allopurinol"),
    triple("offer aspirin for gout", "gout", "drug_treatment", "aspirin"),
    triple("Do not offer aspirin", "aspirin", "not_recommended_for", "gout", ("drug", "disease")),
]


def asked(text):
    """The relation and the passage of a prompt."""
    data, _ = json.JSONDecoder().raw_decode(text, text.index('{"title"'))
    return re.search(r"Kind: (\w+)", text)[1], data["passage"]


def reply_to(text):
    relation, passage = asked(text)
    found = [t for t in TRIPLES if t.relation == relation and t.quote in passage]
    return {"facts": [t.model_dump() for t in found]}


def answer(seen):
    return Say(reply_to(seen.text))
