"""Whether a passage's dose is the one that was asked for. The wrong one can do harm."""

import re
from collections.abc import Sequence, Set

from guidegraph.graph.work import Work
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Concept, Query
from guidegraph.kg.text import terms

ASKS_DOSE = (
    r"\b(?:what(?:'s| is| are)?|which) (?:(?!\w+s to |must |should )[\w'/-]+ ){0,6}"
    r"(?:doses?|dosage|dosing|strengths?)\b|how many (?:mg|unit)"
    r"|\bhow much (?:[\w'-]+ ){1,6}(?:give|prescribe|take)\b"
)
DOSE = re.compile(
    r"\d\s?(?:[mµμn]?g|mcg|micrograms?|ml|iu|units?|m?j|%)(?![a-z])|(?:mg|dose)[^|:]*: \D{0,3}\d",
    re.IGNORECASE,
)
_ROUTES = {
    name: re.compile(rf"\b(?:{words})\b", re.IGNORECASE)
    for name, words in {
        "mouth": r"oral(?:ly)?|by mouth|tablets?|capsules?|PO",
        "vein": r"intravenous(?:ly)?|(?-i:IV)|infusion|for injection",
        "muscle": r"intramuscular(?:ly)?|(?-i:IM)|for injection",
        "under the skin": r"subcutaneous(?:ly)?|for injection",
        "in the eye": r"intravitreal(?:ly)?|intracameral",
        "spine": r"intrathecal(?:ly)?|epidural",
        "surface": r"topical(?:ly)?|cream|ointment|gel|drops",
    }.items()
}
ADULTS = frozenset(terms("adult"))
CHILDREN = frozenset(terms("child children pediatric infant neonate newborn adolescent boy girl"))
PREGNANCY = frozenset(terms("pregnancy pregnant gestational fetal fetus teratogenic childbearing"))
# These have doses of their own, so the usual one must not stand in.
_SPECIAL_CASES = [
    frozenset(terms(words))
    for words in (
        "kidney renal CKD GFR eGFR creatinine CrCl dialysis hemodialysis",
        "liver hepatic cirrhosis Pugh",
        "breastfeeding breastfed lactation lactating",
        "prophylaxis prophylactic chemoprophylaxis prevent prevention preventive",
    )
]
# Sections that tell what was once given, and not what to give.
_REPORT = re.compile(r"pharmacokinetic|clinical (?:stud|trial)|overdos", re.IGNORECASE)
_ASKS_REPORT = re.compile(
    r"pharmacokinetic|bioavailab|bioequivalen|half.life|concentration|overdos|stud(?:y|ie)|trial"
    r"|\b(?:Cmax|AUC|was|were|did)\b",
    re.IGNORECASE,
)
_EFFECT = re.compile(r"\b(?:risk|efficacy|incidence|prevalence|rates?)\b[^%,;|]{0,60}%", re.I)
_INDICATIONS = re.compile(r"\bindications?\b", re.IGNORECASE)


def asks_dose(query: Query) -> bool:
    return bool(re.search(ASKS_DOSE, query.text, re.IGNORECASE))


def is_for_unasked_case(query: Query, evidence: Evidence) -> bool:
    """A child's dose, say. It may be all that the library has, but the usual one comes first."""
    if not asks_dose(query):
        return False
    opening = " ".join(evidence.text.split()[:4])
    about = set(terms(f"{evidence.heading.split(' › ')[-1]} {opening}"))
    cases = [*_SPECIAL_CASES, PREGNANCY, *([] if about & ADULTS else [CHILDREN])]
    return any(case & about and not case & query.terms for case in cases)


def indicated_terms(work: Work, query: Query, evidence: Evidence) -> set[str]:
    """A drug's label names its disease under its indications, and need not again with the dose."""
    title, knowledge = set(terms(evidence.title)), work.snapshot.knowledge
    is_label = any(c.type == "drug" and c.share_in(title) == 1 for c in query.concepts)
    if not (is_label and asks_dose(query)):
        return set()
    named = knowledge.mentions_in(f"{evidence.heading}: {evidence.text}", evidence.key[0])
    if any(mention.type == "disease" for mention in named):
        return set()
    found: set[str] = set()
    for disease in (concept for concept in query.concepts if concept.type == "disease"):
        keys = (key for key in knowledge.passages_of(disease.entity) if key[0] == evidence.key[0])
        if any(_INDICATIONS.search(passage.context) for passage in work.passages(keys).values()):
            found.update(disease.wordings[0])
    return found


def dose_mismatch(
    work: Work,
    query: Query,
    drugs: Sequence[Concept],
    evidence: Evidence,
    setting: Set[str],
    statements: Sequence[str],
) -> str:
    """`drugs` are those that the query names, without classes."""
    printed = " ".join([evidence.heading, evidence.text, *evidence.notes])
    present = {*setting, *terms(printed)}
    cases = [case for case in _SPECIAL_CASES if query.terms & case]
    if not all(case & present for case in cases):
        return "other patients"
    if _REPORT.search(evidence.heading) and not _ASKS_REPORT.search(query.text):
        return "a study's dose"
    wanted, given = (
        {name for name, route in _ROUTES.items() if route.search(text)}
        for text in (query.text, printed)
    )
    if wanted and given and not wanted & given:
        return "another route"
    if drugs and not _gives_dose(work, drugs, evidence, setting, statements):
        return "another drug's dose"
    return "another disease" if _is_for_another_disease(work, query, evidence, cases) else ""


def _is_for_another_disease(
    work: Work, query: Query, evidence: Evidence, cases: Sequence[Set[str]]
) -> bool:
    """The nearest heading that names a disease decides: one manual or chapter may cover both."""
    diseases = [concept for concept in query.concepts if concept.type == "disease"]
    asked = query.terms.union(*cases)
    present = set(terms(" ".join([evidence.text, *evidence.notes])))
    for heading in reversed(evidence.heading.split(" › ")) if diseases else ():
        present.update(terms(heading))
        if any(disease.share_in(present) > 0.5 for disease in diseases):
            return False
        named = work.snapshot.knowledge.mentions_in(heading, evidence.key[0])
        if any(m.type == "disease" and asked.isdisjoint(terms(m.entity)) for m in named):
            return True
    return False


def _gives_dose(
    work: Work,
    drugs: Sequence[Concept],
    evidence: Evidence,
    setting: Set[str],
    statements: Sequence[str],
) -> bool:
    """A dose belongs to the drug named last, or else to that of the heading; never to a class."""

    def is_named(present: Set[str]) -> bool:
        return any(present >= set(wording) for drug in drugs for wording in drug.wordings)

    knowledge, in_hand = work.snapshot.knowledge, is_named(setting)
    for statement in statements:
        if is_named(set(terms(statement))):
            in_hand = True
        elif evidence.kind != "table_row":
            mentions = knowledge.mentions_in(statement, evidence.key[0])
            others = [
                m for m in mentions if m.type == "drug" and not knowledge.members_of(m.entity)
            ]
            in_hand = in_hand and not others
        if in_hand and DOSE.search(_EFFECT.sub("", f"{evidence.heading}: {statement}")):
            return True
    return False
