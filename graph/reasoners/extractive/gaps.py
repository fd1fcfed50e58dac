"""What was asked for and a passage does not have. Each is a feature, and is told to the reader."""

from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry, Unit
from guidegraph.kg.clinical.comparison import other_groups
from guidegraph.kg.clinical.groups import SPECIAL, YOUNG, find_groups
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.metadata.publishers import publishers_named
from guidegraph.kg.search.english import is_english_word, same_as
from guidegraph.kg.search.query import Aspect
from guidegraph.kg.text import terms

Gaps = dict[str, str]  # from the kind of gap to the words for it

_SHORTEST_NAME = 5
_INDICATIONS_READ = 12
_AGE_LIMIT_AMONG = 4  # of the best passages
_GROWN_UP = 22  # years


def unknown_words(inquiry: Inquiry) -> list[str]:
    """Those that neither the library nor any list knows. One may be the name of a drug."""
    return [
        aspect.words
        for aspect in inquiry.query.aspects
        if not (aspect.is_known or aspect.type or len(aspect.wordings) > 1)
        and aspect.features["not English"]
        and aspect.words.isalpha()
        and len(aspect.words) >= _SHORTEST_NAME
        and not is_english_word(aspect.words)
    ]


def find_gaps(candidate: Candidate) -> Gaps:
    query = candidate.inquiry.query
    gaps = {**_subject_gaps(candidate), **_patient_gaps(candidate)}
    if query.figure == "dose":
        gaps |= _dose_gaps(candidate)
    if query.publishers and candidate.key[0] not in query.sources:
        cited = publishers_named(f"{candidate.evidence.title} {candidate.passage.text}")
        if set(query.publishers).isdisjoint(cited):
            gaps["source"] = f"These are not from {' or '.join(query.publishers)}."
    return gaps


def _subject_gaps(candidate: Candidate) -> Gaps:
    query, gaps = candidate.inquiry.query, {}
    absent = [drug for drug in query.drugs if drug.share_in(candidate.terms) < 0.5]
    asked = [drug for drug in absent if drug.entity not in candidate.inquiry.patient.medicines]
    if missed := absent if absent == query.drugs else asked:
        gaps["drug"] = _nothing_on(missed, candidate.other_drugs)
    if query.diseases and not any(_speaks_of(candidate, disease) for disease in query.diseases):
        others = [*candidate.diseases_of_title]
        others += [name for name, kind in candidate.entities.items() if kind == "disease"]
        gaps["disease"] = _nothing_on(query.diseases, others[:1])
    return gaps


def passing_mention(candidate: Candidate) -> str:
    """Why a passage that names the disease may still not answer: its document is on another."""
    query, others = candidate.inquiry.query, candidate.diseases_of_title
    is_its_subject = any(disease.share_in(candidate.setting) > 0.2 for disease in query.diseases)
    if query.drugs or is_its_subject or not (query.diseases and others):
        return ""
    return f"Little on {query.diseases[0].words}; these are about {others[0]}."


def _nothing_on(aspects: list[Aspect], others: list[str]) -> str:
    instead = f"; these are about {' and '.join(others[:2])}" if others else ""
    return f"Nothing on {' or '.join(aspect.words for aspect in aspects[:4])}{instead}."


def _speaks_of(candidate: Candidate, disease: Aspect) -> bool:
    """A dose needs more than a mention elsewhere in the document: the disease must be its use."""
    inquiry, document = candidate.inquiry, candidate.key[0]
    knowledge = inquiry.snapshot.knowledge
    if inquiry.query.figure != "dose":
        share = candidate.document_shares[inquiry.query.aspects.index(disease)]
        return share > 0 or disease.share_in(candidate.terms) > 0.2
    own = set().union(*(unit.terms for unit in candidate.units))
    for heading in reversed(candidate.passage.path):  # the nearest that names a disease decides
        own |= set(terms(heading))
        named = knowledge.mentions_in(heading, document)
        others = [m.text for m in named if m.type == "disease" and not find_groups(m.text)]
        # "Diabetes" takes in type 2 diabetes, but "stroke and embolism" is not pulmonary embolism.
        broader = [any({*terms(name)} <= {*w} for w in disease.wordings) for name in others]
        if disease.share_in(own) > (0.2 if all(broader) else 0.5):
            return True
        if others:
            return False
    keys = [key for key in knowledge.passages_of(disease.entity) if key[0] == document]
    passages = inquiry.snapshot.passages(keys[:_INDICATIONS_READ]).values()
    is_indicated = any("indications" in roles_of(part) for p in passages for part in p.path)
    return is_indicated or disease.share_in(candidate.terms) > 0.2


def _patient_gaps(candidate: Candidate) -> Gaps:
    inquiry, verdicts, gaps = candidate.inquiry, candidate.verdicts, {}
    factors = inquiry.patient.factors()
    if verdicts.get("age") == "conflicts":
        gaps["age"] = f"These are for other ages (patient: {factors['age']})."
    if inquiry.query.drugs or inquiry.query.figure == "dose":
        needs_own = [*inquiry.patient.groups, *["age"] * inquiry.patient.is_young]
        if unsaid := [factors[f] for f in sorted(needs_own) if not addresses(candidate, f)]:
            gaps["patient"] = f"These do not address: {', '.join(unsaid)}."
    return gaps


def addresses(candidate: Candidate, factor: str) -> bool:
    """By a range or a group that it states, or at least by a word for it."""
    wordings = (
        same_as("child" if factor == "age" else factor) if factor in {*SPECIAL, "age"} else []
    )
    is_worded = any(candidate.terms.issuperset(wording) for wording in wordings)
    if factor == "age" and candidate.inquiry.patient.is_young:
        # "Under 60" takes in a child, but was not written for one.
        stated = (m for unit in candidate.units for m in unit.statement.measurements)
        bounds = [bound for m in stated if m.measure == "age" for bound in (m.low, m.high)]
        if bounds and not any(0 < bound < _GROWN_UP for bound in bounds):
            return is_worded
    return candidate.verdicts.get(factor, "silent") != "silent" or is_worded


def _dose_gaps(candidate: Candidate) -> Gaps:
    inquiry, passage, gaps = candidate.inquiry, candidate.passage, {}
    query, stated = inquiry.query, [unit.statement for unit in candidate.units]
    if not any(_gives_dose(candidate)) and not any(statement.warns for statement in stated):
        drugs = " or ".join(drug.words for drug in query.drugs)
        gaps["dose"] = f"No dose of {drugs} is given." if drugs else "No dose is given."
    wanted = query.statement.routes - {"systemic"}
    given = {t.key for s in stated for t in (*s.tokens, *s.heading_tokens) if t.facet == "route"}
    if wanted and given and not wanted & given:
        gaps["route"] = f"These are not for {' or '.join(sorted(wanted))} use."
    label = " ".join([*passage.path[-1:], *passage.text.split()[:4]])
    others = other_groups(inquiry.patient, label) - query.statement.groups
    if others and "fits" not in candidate.verdicts.values():
        gaps["group"] = f"These are for {' or '.join(sorted(others))}."
    is_study = "studies" in candidate.roles or any(s.is_of_animals for s in stated)
    if is_study and not query.asks_about_studies:
        gaps["study"] = "These tell what a study gave, not what to give."
    return gaps


def is_too_young(ranked: Sequence[Candidate]) -> bool:
    """A label gives the age limit of a children's dose once, and not in each sentence on it."""
    best = ranked[0]
    if any("age" in unit.exact_fits for unit in best.units):
        return False
    return any(
        "age" in unit.factors("outside")
        and unit.statement.gives_dose
        and unit.statement.groups & YOUNG
        for candidate in ranked[:_AGE_LIMIT_AMONG]
        if candidate.key[0] == best.key[0]
        for unit in candidate.units
    )


def other_brand(candidate: Candidate) -> str:
    """Brands of one drug can differ in strength and use, so one's dose is not another's."""
    snapshot = candidate.inquiry.snapshot
    labelled = snapshot.knowledge.mentions_in(candidate.evidence.title, -1)
    for drug in candidate.inquiry.query.drugs:
        names = {drug.entity, *(m.text.lower() for m in labelled if m.entity == drug.entity)}
        is_unprinted = not snapshot.index.lexical.has(drug.wordings[0])
        if is_unprinted and drug.words.lower() not in names and (brands := names - {drug.entity}):
            return f"Nothing on {drug.words}; these are about {min(brands).capitalize()}."
    return ""


def _gives_dose(candidate: Candidate) -> list[Unit]:
    """A dose belongs to the drug named last, or else to that of the heading; never to a class."""
    drugs, found = candidate.inquiry.query.drugs, []
    in_hand = not drugs or any(drug.is_in(candidate.setting) for drug in drugs)
    others = {term for name in candidate.other_drugs for term in terms(name)[:1]}
    for unit in candidate.units:
        if any(drug.is_in(unit.terms) for drug in drugs):
            in_hand = True
        elif drugs and not candidate.passage.cells:
            in_hand = in_hand and others.isdisjoint(unit.terms)
        if in_hand and unit.statement.gives_dose:
            found.append(unit)
    return found
