"""Measures of the knowledge graph: triples, mentions and ranked diseases."""

import gzip
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from guidegraph.evals.results import OURS, Case, Figure, Result, Row, estimate
from guidegraph.evals.run import Run
from guidegraph.evals.verdicts import MODEL_LABELLED, Verdict, share_passed, yes_or_no
from guidegraph.kg.knowledge.diagnosis import rank_diseases
from guidegraph.kg.knowledge.ontology import load_ontology
from guidegraph.kg.knowledge.recognition import Recognizer
from guidegraph.kg.knowledge.sources import load_vocabulary
from guidegraph.kg.library import Library
from guidegraph.kg.settings import LibrarySettings

_LONGEST_OBJECT = 12
_FIRST_DISEASES = 3
_BC5CDR_TYPES = {
    "drug": "chemical",
    "substance": "chemical",
    "disease": "disease",
    "symptom": "disease",
    "sign": "disease",
}

_Marks = set[tuple[int, int, str]]  # each mention's start, end and type


class _Triple(BaseModel):
    id: str
    subject: list[str]
    relation: str
    object: list[str]
    holds: bool  # false for a trap


def triples(name: str, corpus: str, run: Run) -> Result:
    rows = run.rows(f"{name}/triples.jsonl", _Triple)
    with run.library(corpus) as library:
        verdicts = [
            Verdict(t.id, f"{t.subject[0]} {t.relation} {t.object[0]}", t.holds, _has(library, t))
            for t in rows
        ]
    title = "triples" if name == "exam" else f"{name}_triples"
    return yes_or_no(title, "found", ("true triples", "traps"), {OURS: verdicts})


def _has(library: Library, triple: _Triple) -> bool:
    """Whether a fact of its subject and relation has a short object with its words."""
    spellings = "|".join(re.escape(_plain(spelling)) for spelling in triple.object)
    wanted = re.compile(rf"(?<![\w.])(?:{spellings})(?!\w)")
    return any(
        len(fact.object.split()) <= _LONGEST_OBJECT and wanted.search(_plain(fact.object))
        for subject in triple.subject
        for fact in library.facts(subject, triple.relation)
    )


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[‐‑–—]", "-", text.casefold()).split())


def mentions(run: Run) -> Result:
    """Against BC5CDR's chemicals and diseases. Intervals resample whole abstracts."""
    settings = LibrarySettings()
    abstracts = list(_abstracts(run.file("bc5cdr/CDR_TestSet.PubTator.txt.gz")))
    vocabulary, ontology = load_vocabulary(settings.models_dir), load_ontology(settings)
    found = [
        {
            (mention.start, mention.end, _BC5CDR_TYPES[mention.type])
            for mention in Recognizer(vocabulary, ontology, [text]).read(text).mentions
            if mention.type in _BC5CDR_TYPES
        }
        for text, _ in abstracts
    ]
    result = Result(name="bc5cdr", notes=["Span and type must both match exactly."])
    for label in ("chemical", "disease", "all"):
        both, ours, theirs = np.array(
            [
                [sum(label in (m[2], "all") for m in marks) for marks in (own & key, own, key)]
                for own, (_, key) in zip(found, abstracts, strict=True)
            ]
        ).T
        figures = {"precision": _ratio(both, ours), "recall": _ratio(both, theirs)}
        result.rows.append(Row(label=label, n=int(theirs.sum()), figures=figures))
    return result


def _ratio(part: np.ndarray, whole: np.ndarray) -> Figure:
    return estimate(
        np.column_stack([part, whole]), lambda rows: rows[:, 0].sum() / max(rows[:, 1].sum(), 1)
    )


def _abstracts(path: Path) -> Iterator[tuple[str, _Marks]]:
    for record in re.split(r"(?:\r?\n){2,}", gzip.decompress(path.read_bytes()).decode().strip()):
        title, abstract, *lines = record.splitlines()
        rows = [line.split("\t") for line in lines]
        marks = {(int(row[1]), int(row[2]), row[4].lower()) for row in rows if row[1].isdigit()}
        yield f"{title.split('|', 2)[2]} {abstract.split('|', 2)[2]}", marks


def vignettes(run: Run) -> Result:
    """Ten model-written cases: right if the disease, or a kind of it, is in the first three."""
    lines = (files("guidegraph.evals") / "data" / "vignettes.jsonl").read_text("utf-8").splitlines()
    cases = []
    with run.library("guidelines") as library:
        graph = library.snapshot().knowledge
        for number, case in enumerate(map(json.loads, lines), 1):
            names = [entity for name in case["disease"] for entity in graph.link(name)]
            accepted = {*names, *(kind for name in names for kind in graph.members_of(name))}
            ranked = [d.disease for d in rank_diseases(graph, case["findings"])[:_FIRST_DISEASES]]
            missed = accepted.isdisjoint(ranked)
            cases.append(
                Case(
                    id=str(number),
                    question=", ".join(case["findings"]),
                    answer=", ".join(ranked),
                    faults=["the disease is not among the first three"] if missed else [],
                )
            )
    row = share_passed("cases", "in the first three", cases)
    return Result(name="vignettes", rows=[row], cases=cases, notes=[MODEL_LABELLED])
