"""Examples for the models that choose an answer, and judge it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guidegraph.evals.fitting.labels import is_listed, terms_held
from guidegraph.evals.fitting.regression import Choice
from guidegraph.evals.fitting.searching import Trial
from guidegraph.evals.questions import holds
from guidegraph.graph.answer import Step
from guidegraph.graph.context import AgentSettings
from guidegraph.graph.node_context import NodeContext, Resources
from guidegraph.graph.reasoners.extractive.bridges import bridges
from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry
from guidegraph.graph.reasoners.extractive.decomposition import decompose
from guidegraph.graph.reasoners.extractive.features import unit_features
from guidegraph.graph.reasoners.extractive.hopping import Hops
from guidegraph.graph.reasoners.extractive.quoting import SHORT, Quoted, choose
from guidegraph.graph.reasoners.extractive.ranking import CONSIDERED, describe, rank
from guidegraph.graph.reasoners.extractive.support import answer_features, answer_gaps
from guidegraph.graph.state import Budget, Finding, Quote, Ranked, SubQuery
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.search.hybrid import search
from guidegraph.kg.search.query import parse_query
from guidegraph.kg.weights import Features


class Outcome(NamedTuple):
    """What came of one question, before anything had judged the answer."""

    features: Features
    is_training: bool
    is_answerable: bool
    has_gap: bool
    leads: bool  # the best passage answers
    is_right: bool


def described(trial: Trial, text: str) -> tuple[Inquiry, list[Candidate]]:
    snapshot, options = trial.snapshot, trial.options
    inquiry = Inquiry(snapshot, parse_query(snapshot, text), trial.question.patient, options)
    in_use = snapshot.catalog.in_use
    hits = search(snapshot, trial.library.vectors, text, CONSIDERED, in_use, options, [])
    return inquiry, describe(inquiry, hits)


def passages_and_units(trial: Trial) -> Iterator[tuple[str, Choice]]:
    candidates = described(trial, trial.question.text)[1] if trial.right else []
    features = {candidate.key: candidate.features for candidate in candidates}
    yield "passage", trial.choice(features, {each.key: each.passage for each in candidates})
    for best in [each for each in candidates if each.key in trial.right][:1]:
        texts = [best.passage.text[slice(*unit.span)] for unit in best.units]
        right = [terms_held(trial.labelled, text) > 0 for text in texts]
        yield "unit", Choice([unit_features(best, unit) for unit in best.units], right)


def outcomes(trial: Trial) -> Iterator[Outcome]:
    labelled = trial.labelled
    inquiry, candidates = described(trial, trial.question.text)
    if not (ranked := rank(inquiry, candidates)) or (labelled.hops and not labelled.answer_terms):
        return

    def holds_terms(quoted: Quoted) -> bool:
        """A training question lists only the pages that its writer saw, so another may do."""
        text = "\n".join(
            part
            for candidate, units in quoted.items()
            for part in (
                *(candidate.passage.text[slice(*u.span)] for u in units),
                *candidate.passage.notes,
            )
        )
        return bool(labelled.hops) and terms_held(labelled, text) == len(labelled.answer_terms)

    def is_on_listed_page(pair: tuple[Key, Passage]) -> bool:
        return is_listed(trial.snapshot, labelled, *pair)

    short = choose(ranked, SHORT)
    keys = [key for each in short for key in (each.key, *(echo.key for echo in each.echoes))]
    cited = trial.snapshot.passages(keys).items()
    yield Outcome(
        answer_features(inquiry, ranked),
        is_training=trial.is_training,
        is_answerable=bool(labelled.hops),
        has_gap=bool(answer_gaps(inquiry, ranked)),
        leads=holds_terms({ranked[0]: short[ranked[0]]}),
        is_right=holds_terms(short) and any(map(is_on_listed_page, cited)),
    )


def bridge(trial: Trial) -> Iterator[tuple[str, Choice]]:
    """A question of two hops has the name of the bridge as its first term."""
    labelled, steps = trial.labelled, decompose(trial.query)
    if len(labelled.hops) == 2 and labelled.answer_terms and steps and "#1" in steps[-1].text:
        inquiry, candidates = described(trial, steps[0].text)
        rivals, knowledge = (
            bridges(inquiry, rank(inquiry, candidates), trial.query),
            trial.snapshot.knowledge,
        )
        meant = {m.entity for term in labelled.answer_terms[0] for m in knowledge.mentions_in(term)}
        right = [name in meant or holds(name, labelled.answer_terms[0]) for name in rivals]
        yield "bridge", Choice(list(rivals.values()), right)


def starts_and_links(trial: Trial) -> Iterator[tuple[str, Choice]]:
    """Each hop is taught from the right ones before it."""
    text, entries = trial.question.text, trial.snapshot.catalog.by_id
    wanted = {place.document for hop in trial.labelled.hops for place in hop}
    found = (candidate.evidence for candidate in rank(*described(trial, text)))
    ranked = [Ranked(key=item.key, page=item.page, score=item.score) for item in found]
    finding = Finding(channel="semantic", query=SubQuery(text=text), ranked=ranked)
    settings = AgentSettings()
    work = NodeContext(
        Resources(trial.library, settings, None), settings, trial.question, Budget(), Step(node="")
    )

    def is_wanted(key: Key) -> bool:
        return entries[key[0]].name in wanted

    starts = Hops(work, trial.query, finding).starts()
    yield "start", Choice(list(starts.values()), list(map(is_wanted, starts)))
    for _ in trial.labelled.hops[1:]:
        everywhere = np.ones(len(trial.snapshot.index), np.bool_)
        links = dict(Hops(work, trial.query, finding).links(everywhere))
        right = [
            is_wanted(x.source) and is_wanted(x.target) and x.source[0] != x.target[0]
            for x in links
        ]
        yield "link", Choice(list(links.values()), right)
        for taken in [link for link, is_right in zip(links, right, strict=True) if is_right][:1]:
            step = Quote(key=taken.target, ranges=[], bridge=taken.bridge, source=taken.source)
            finding.quotes.append(step)
