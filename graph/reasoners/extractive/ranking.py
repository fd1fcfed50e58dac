"""Puts passages in order: by a fitted model, and then by the patient's own numbers."""

from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry, Unit
from guidegraph.graph.reasoners.extractive.features import passage_features, unit_features
from guidegraph.graph.reasoners.extractive.gaps import find_gaps
from guidegraph.kg.encoders.models import Reading, SpanReader
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.hybrid import relevance

CONSIDERED = 16
_READ = 4  # the reader is slow, so it reads only search's best
_BRANCHES_SOUGHT = 3  # of this many of the best
_COMPLETE_DOSE_SHARE = 0.1
_FOR_OTHERS = {"age", "disease", "group", "study"}  # such a dose gives way to any for the patient
_SAME_TOPIC = 0.7  # of what an older edition covers of the question
_BRANCH_REACH = 12  # passages on each side


def describe(inquiry: Inquiry, found: Sequence[Evidence]) -> list[Candidate]:
    """Search's best, each with its features."""
    unique = {item.key: item for item in sorted(found, key=lambda item: item.score)}
    best = sorted(unique.values(), key=lambda item: -item.score)[:CONSIDERED]
    candidates, logits = inquiry.candidates(best), {}
    if inquiry.options.rerank:
        logits = relevance(
            inquiry.snapshot, inquiry.query, [(c.key, c.passage) for c in candidates]
        )
        _read(inquiry, [candidate for candidate in candidates[:_READ] if candidate.key in logits])
    unread = min(logits.values(), default=0)
    for candidate in candidates:
        candidate.gaps = find_gaps(candidate)
        candidate.features = passage_features(
            candidate, candidates, logits.get(candidate.key, unread)
        )
        candidate.features |= {f"gap: {kind}": 1 for kind in candidate.gaps}
    return candidates


def rank(inquiry: Inquiry, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first. A branch for other values gives its place to the one for the patient's."""
    shares = inquiry.model("passage").shares([candidate.features for candidate in candidates])
    for candidate, share in zip(candidates, shares, strict=True):
        candidate.probability = share
    ranked = sorted(candidates, key=lambda candidate: -candidate.probability)
    for candidate in ranked[:_BRANCHES_SOUGHT]:
        if branch := _own_branch(candidate, ranked):
            branch.probability += candidate.probability
            branch.features, candidate.probability = branch.features or candidate.features, 0
            ranked += [] if branch in ranked else [branch]
    ranked.sort(key=lambda candidate: -candidate.probability)
    if current := _current_edition(ranked):
        current.probability, ranked[0].probability = ranked[0].probability, current.probability
        ranked = [current, *(each for each in ranked if each is not current)]
    if ranked and inquiry.query.figure == "dose" and ranked[0].gaps:
        # The wrong dose can do harm, so one that lacks nothing goes first on less.
        is_for_others = inquiry.query.drugs and ranked[0].gaps.keys() <= _FOR_OTHERS
        least = 0 if is_for_others else ranked[0].probability * _COMPLETE_DOSE_SHARE
        complete = [each for each in ranked if not each.gaps and each.probability >= least][:1]
        if "disease" in ranked[0].gaps and not least:  # a warning on the disease is not its dose
            doses = (c for c in ranked if any(unit.statement.gives_dose for unit in c.units))
            complete = [each for each in doses if not each.gaps][:1]
        ranked = [*complete, *(each for each in ranked if each not in complete)]
    return ranked


def weigh_units(candidate: Candidate) -> dict[Unit, float]:
    """Likeliest first, without the branches for other values beside one that fits."""
    fitting = {factor for unit in candidate.units for factor in unit.exact_fits}
    kept = [unit for unit in candidate.units if not unit.factors("outside") & fitting]
    kept = kept or candidate.units
    if len(kept) == 1:
        return {kept[0]: 1}
    shares = candidate.inquiry.model("unit").shares([unit_features(candidate, u) for u in kept])
    return dict(sorted(zip(kept, shares, strict=True), key=lambda pair: -pair[1]))


def excluded_by(candidate: Candidate) -> set[str]:
    """The patient's measures that lie outside the ranges of its likeliest unit."""
    if not any(unit.factors("outside") for unit in candidate.units):
        return set()
    return next(iter(weigh_units(candidate))).factors("outside")


def is_outdated(candidate: Candidate) -> bool:
    """An older edition, and not one that the question asks for by its year."""
    source = candidate.evidence
    return source.edition == "older" and str(source.year) not in candidate.inquiry.query.text


def _current_edition(ranked: Sequence[Candidate]) -> Candidate | None:
    """What the publisher says now, if the best passage is outdated."""
    if not (ranked and is_outdated(best := ranked[0])):
        return None
    coverage = best.inquiry.query.coverage
    newer = (
        each
        for each in ranked
        if each.evidence.edition == "current"
        and each.evidence.publisher == best.evidence.publisher
        and each.gaps.keys() <= best.gaps.keys()
        and coverage(each.terms) >= _SAME_TOPIC * coverage(best.terms)
    )
    return next(newer, None)


def _own_branch(candidate: Candidate, ranked: Sequence[Candidate]) -> Candidate | None:
    """In the same table or section, and about the same drugs."""
    if not (measures := excluded_by(candidate)):
        return None
    inquiry, (document, ordinal) = candidate.inquiry, candidate.key
    near = range(max(ordinal - _BRANCH_REACH, 0), ordinal + _BRANCH_REACH + 1)
    known = {each.key: each for each in ranked}
    drugs = [drug for drug in inquiry.query.drugs if drug.is_in(candidate.terms)]
    siblings = [
        known.get(each.key, each)
        for each in inquiry.candidates_at([(document, n) for n in near if n != ordinal])
        if each.passage.path[:-1] == candidate.passage.path[:-1]
        and (each.passage.path == candidate.passage.path or not each.passage.cells)
        and bool(each.passage.cells) == bool(candidate.passage.cells)
        and all(drug.is_in(each.terms) for drug in drugs)
        and any(unit.exact_fits & measures and not unit.factors("outside") for unit in each.units)
        and not find_gaps(each).keys() - candidate.gaps.keys()
    ]

    def likeness(each: Candidate) -> tuple[float, float, int]:
        coverage = round(inquiry.query.coverage(each.terms), 2)
        return each.probability, coverage, -abs(each.key[1] - ordinal)

    best = max(siblings, key=likeness, default=None)
    if best:
        best.gaps = find_gaps(best)
    return best


def _read(inquiry: Inquiry, candidates: Sequence[Candidate]) -> None:
    settings = inquiry.snapshot.settings
    openings = [f"{' '.join(c.passage.path[-1:])[:120]}: " for c in candidates]
    # Asked for a figure, the reader would point at a recommendation's number.
    texts = [c.passage.text[c.passage.prose_start :] for c in candidates]
    pairs = [(inquiry.query.brief, a + b) for a, b in zip(openings, texts, strict=True)]
    readings = SpanReader.load(settings.reader, settings.models_dir).read(pairs) if pairs else []
    for candidate, opening, (start, end, margin) in zip(
        candidates, openings, readings, strict=True
    ):
        first = candidate.passage.prose_start
        start, end = (first + max(place - len(opening), 0) for place in (start, end))
        candidate.reading = Reading(start, end, margin)
