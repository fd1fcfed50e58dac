"""Whether the best passages answer the question, come near it, or neither."""

import math
from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry
from guidegraph.graph.reasoners.extractive.decomposition import decompose
from guidegraph.graph.reasoners.extractive.features import asks_about_safety
from guidegraph.graph.reasoners.extractive.gaps import (
    Gaps,
    addresses,
    is_too_young,
    other_brand,
    passing_mention,
    unknown_words,
)
from guidegraph.graph.reasoners.extractive.quoting import Quoted
from guidegraph.graph.reasoners.extractive.ranking import excluded_by, is_outdated
from guidegraph.graph.reasoners.extractive.warnings import rules_out_patient
from guidegraph.graph.state import Support
from guidegraph.kg.clinical.measures import measures_named
from guidegraph.kg.text import terms
from guidegraph.kg.weights import Features

_DEPENDS_ON = {"age": "age", "weight": "weight", "eGFR": "kidney function"}


def answer_features(inquiry: Inquiry, ranked: Sequence[Candidate]) -> Features:
    """The best passage's own, how it stands among its rivals, and what the question is like."""
    query, best = inquiry.query, ranked[0]
    total = sum(aspect.weight for aspect in query.aspects) or 1
    unknown = [aspect for aspect in query.aspects if not aspect.is_known]
    lacking = [c for c in query.aspects if not any(c.share_in(r.terms) > 0.5 for r in ranked[:3])]
    readings = [r.features.get("reader on text", -1) for r in ranked]
    return best.features | {
        "bias": 1,
        "search score": best.evidence.score,
        "probability": best.probability,
        "log probability": math.log(max(best.probability, 1e-3)),
        "probability of the next": sum(rival.probability for rival in ranked[1:2]),
        "best reranker": max(rival.features["reranker"] for rival in ranked),
        "best reader": max(readings),
        "best coverage": max(rival.features["coverage"] for rival in ranked),
        "unknown share": sum(aspect.weight for aspect in unknown) / total,
        "unknown drug": any(aspect.type == "drug" for aspect in unknown),
        "unknown disease": any(aspect.type == "disease" for aspect in unknown),
        "unknown word": bool(unknown_words(inquiry)),
        "most needed of the lacking": max((aspect.necessity for aspect in lacking), default=0),
        "expected lacking": sum(aspect.necessity for aspect in lacking),
        "has steps": bool(decompose(query)),
        "looseness": query.looseness,
        "length of the question": math.log1p(len(query.aspects)),
        f"asks for: {query.figure or 'words'}": 1,
        "not English": not query.is_english,
        "not English, coverage": (not query.is_english) * best.features["coverage"],
    }


def answer_gaps(inquiry: Inquiry, ranked: Sequence[Candidate]) -> Gaps:
    best = ranked[0]
    gaps, measures = dict(best.gaps), excluded_by(best)
    if inquiry.query.figure == "dose" and inquiry.patient.is_young and is_too_young(ranked):
        measures.add("age")
    if measures:
        factors = inquiry.patient.factors()
        values = sorted({factors[m] for m in measures if m in inquiry.patient.spans})
        gaps["range"] = f"The stated range does not include this patient ({', '.join(values)})."
    if inquiry.query.figure == "dose" and (brand := other_brand(best)):
        gaps["brand"] = brand
    asks_what_to_give = not (inquiry.query.drugs or asks_about_safety(inquiry))
    if inquiry.patient and asks_what_to_give and rules_out_patient(best):
        gaps["warning"] = "Some of what these offer is not for this patient."
    if is_outdated(best):
        gaps["edition"] = "These are from an older edition."
    if words := unknown_words(inquiry):
        gaps["word"] = f"I do not know {' or '.join(f'‘{word[:40]}’' for word in words[:3])}."
    return gaps


def assess_support(inquiry: Inquiry, ranked: Sequence[Candidate]) -> Support:
    """A gap is exact, so no confidence outweighs it."""
    if not (ranked and inquiry.query.aspects):
        return Support()
    features, gaps = answer_features(inquiry, ranked), answer_gaps(inquiry, ranked)
    sure, near = (inquiry.model(name).score(features) for name in ("sure", "near"))
    thresholds = inquiry.model("thresholds")
    confidence = inquiry.model("confidence").probability(calibration(sure, near))
    is_sure = confidence >= thresholds["confidence"] and not gaps
    # A passage on the very drug is near if it speaks of the patient, or lacks only that.
    is_of_patient = gaps.keys() == {"patient"} or any(
        ranked[0].verdicts.get(group) == "fits" for group in inquiry.patient.groups
    )
    is_on_the_drug = bool(inquiry.query.drugs) and "drug" not in gaps and is_of_patient
    if not is_sure and (aside := passing_mention(ranked[0])):
        gaps.setdefault("disease", aside)
    return Support(
        confidence=round(confidence, 3),
        is_sure=is_sure,
        is_near=is_sure or is_on_the_drug or near >= thresholds["near"],
        gaps=list(gaps.values()),
    )


def calibration(sure: float, near: float) -> Features:
    return {"bias": 1, "sure": sure, "near": near}


def cautions(inquiry: Inquiry, quoted: Quoted) -> list[str]:
    """What the quotes pass over of this patient, and what they turn on that was not given."""
    patient, notes = inquiry.patient, []
    present = set().union(*(candidate.terms for candidate in quoted))
    factors = {f: words for f, words in patient.factors().items() if f not in ("age", "sex")}
    unsaid = [
        words
        for factor, words in factors.items()
        if not any(addresses(candidate, factor) for candidate in quoted)
        and not present.issuperset(terms(factor))
    ]
    listed = {*patient.conditions, *patient.medicines, *patient.allergies}
    unsaid += [
        c.words for c in inquiry.query.aspects if c.entity in listed and c.share_in(present) < 0.2
    ]
    if unsaid:
        notes.append(f"Not addressed here: {', '.join(unsaid[:6])}.")
    best = next(iter(quoted))
    if best.passage.kind == "figure_text":
        notes.append("This is the text of a diagram: follow its arrows on the page.")
    ranges = {
        (found.measure, found.low, found.high)
        for unit in quoted[best]
        for found in unit.statement.measurements
        if found.is_range and unit.statement.gives_dose
    }
    named = {name for *_, name in measures_named(inquiry.query.text.lower())}
    given = {*patient.spans, *named}
    if turns_on := sorted({_DEPENDS_ON[m] for m, *_ in ranges if m in _DEPENDS_ON.keys() - given}):
        notes.append(
            f"This depends on the patient's {' and '.join(turns_on)}, which you did not give."
        )
    return notes
