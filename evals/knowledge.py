"""Measures of the knowledge graph: triples, mentions and ranked diseases."""

import gzip
import json
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.ontology import load_ontology
from guidegraph.kg.knowledge.recognition import Recognizer
from guidegraph.kg.knowledge.sources import load_vocabulary
from guidegraph.kg.settings import LibrarySettings

_LONGEST_OBJECT = 12
_FIRST = 3
_BC5CDR_TYPES = {
    "drug": "Chemical",
    "substance": "Chemical",
    "disease": "Disease",
    "symptom": "Disease",
    "sign": "Disease",
}


class TripleResult(NamedTuple):
    id: str
    holds: bool  # false for a trap
    found: bool


class MentionScore(NamedTuple):
    precision: float
    recall: float
    annotated: int


class VignetteResult(NamedTuple):
    findings: list[str]
    ranked: list[str]  # the first three
    right: bool


def score_triples(graph: KnowledgeGraph, triples: Sequence[dict[str, Any]]) -> list[TripleResult]:
    """One is found if a fact of its subject and relation has a short object with its words."""
    results = []
    for triple in triples:
        facts = graph.facts(triple["subject"], triple["relation"])
        objects = {_plain(f.object) for f in facts if len(f.object.split()) <= _LONGEST_OBJECT}
        spellings = "|".join(re.escape(_plain(spelling)) for spelling in triple["object"])
        wanted = re.compile(rf"(?<![\w.])(?:{spellings})(?!\w)")
        results.append(
            TripleResult(triple["id"], triple["holds"], any(map(wanted.search, objects)))
        )
    return results


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[‐‑–—]", "-", text.casefold()).split())


def score_mentions(pubtator: Path, settings: LibrarySettings) -> dict[str, MentionScore]:
    """Against BC5CDR's chemicals and diseases. Span and type must both match exactly."""
    vocabulary, ontology = load_vocabulary(settings.models_dir), load_ontology(settings)
    annotated, found = set(), set()
    for number, (text, marks) in enumerate(_abstracts(pubtator)):
        annotated |= {(number, *mark) for mark in marks}
        for mention in Recognizer(vocabulary, ontology, [text]).read(text).mentions:
            if mention.type in _BC5CDR_TYPES:
                found.add((number, mention.start, mention.end, _BC5CDR_TYPES[mention.type]))
    scores = {}
    for name in ("Chemical", "Disease", "all"):
        theirs, ours = ({m for m in side if name in (m[3], "all")} for side in (annotated, found))
        both = len(theirs & ours)
        scores[name] = MentionScore(both / (len(ours) or 1), both / (len(theirs) or 1), len(theirs))
    return scores


def _abstracts(path: Path) -> Iterator[tuple[str, list[tuple[int, int, str]]]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for record in re.split(r"(?:\r?\n){2,}", data.decode().strip()):
        title, abstract, *lines = record.splitlines()
        rows = [line.split("\t") for line in lines]
        marks = [(int(row[1]), int(row[2]), row[4]) for row in rows if row[1].isdigit()]
        yield f"{title.split('|', 2)[2]} {abstract.split('|', 2)[2]}", marks


def score_vignettes(graph: KnowledgeGraph) -> list[VignetteResult]:
    """Ten model-written cases: right if the disease, or a kind of it, is in the first three."""
    lines = (files("guidegraph.evals") / "data" / "vignettes.jsonl").read_text("utf-8").splitlines()
    results = []
    for case in map(json.loads, lines):
        names = [entity for name in case["disease"] for entity in graph.link(name)]
        accepted = {*names, *(kind for name in names for kind in graph.members_of(name))}
        ranked = [diagnosis.disease for diagnosis in graph.rank_diseases(case["findings"], _FIRST)]
        results.append(VignetteResult(case["findings"], ranked, not accepted.isdisjoint(ranked)))
    return results
