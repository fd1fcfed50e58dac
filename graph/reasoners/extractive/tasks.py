"""Recognises the questions that no one passage answers, and plans what to gather for each."""

import re
from collections import Counter

from guidegraph.graph.reasoners.extractive.alternatives import replaced_drug
from guidegraph.graph.state import Plan, SubQuery, Triple
from guidegraph.kg.clinical.assertion import is_denied
from guidegraph.kg.clinical.groups import SPECIAL, find_groups
from guidegraph.kg.knowledge.review.reading import read_case
from guidegraph.kg.search.query import Query
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms

_REMEDIES = r"(?:treatments|therapies|drugs|medicines|medications|agents|labels)"
_ASKS_FOR_DRUGS = re.compile(
    rf"^\W*(?:[^,?]*, )?(?:for )?(?:which|what|list)\b[^?,]{{0,40}}?\b{_REMEDIES}\b"
)
_WHOLE_LIBRARY = re.compile(
    r"\b(?:here|(?:th(?:is|e|ese)|our|my) (?:library|collection|documents|labels|label+ed)"
    r"|across (?:the|these|all)|the different|documents)\b|^list all"
)
_WARNS = re.compile(
    r"avoid|contra-?indicat|not recommended|should not|must not|unsafe|rule[ds]? out|forbid|warning"
    r"|caution|problem|interact|change the dose|dose (?:adjust|reduc|change)"
)
_CAUSES = re.compile(r"\b(?:cause|causes|causing|lead to|side effect)\b")
_IN_ITS_PLACE = re.compile(
    r"\binstead\b|\balternatives?\b|\bwhat else\b|\bin (?:its|their) place\b"
)
_ASKS_FOR_REVIEW = re.compile(
    r"\breview\b(?! (?:at|after|in|every|date))|\b(?:any(?:thing)?|what) (?:\w+ ){0,4}"
    r"(?:worr|concern|problem|issue|flag|interact|watch|change|stop|attention|act on)"
    r"|\b(?:concerns|issues|problems|thoughts)\b[^.]{0,25}\?|\bflag anything"
    r"|\bcheck (?:this|these|the|her|his|my) (?:list|med)|\bbe (?:worried|concerned)"
)
_ASKS_HOW_MUCH = re.compile(r"\b(?:dos(?:e|es|age|ing)|how (?:much|long|often))\b")
_TOGETHER = re.compile(r"\b(?:with|together|interact\w*|combin\w+|safe|ok(?:ay)?)\b|\+")
_ASKS_SOMETHING_ELSE = re.compile(r"\b(?:which|how|why|when|versus|vs|compared?|first-line)\b")
_WHAT_IS_IT = re.compile(
    r"what (?:could|might|can|is|does) (?:it|this|that)\b|what(?:'s| is) wrong|diagnos[ie]s\?"
)
_NOT_ONLY_DESCRIBES = re.compile(
    r"\b(?:what|which|how|when|why|who|should|can i|do i|is it|does)\b|\?"
)


def plan_task(snapshot: Snapshot, query: Query) -> Plan | None:
    """None for an ordinary question. The question itself is always searched as well."""
    text, whole = query.text.lower(), SubQuery(text=query.text)
    drugs = [aspect for aspect in query.aspects if aspect.type == "drug"]
    if not query.is_english:
        return None
    if drugs and _IN_ITS_PLACE.search(text) and not _ASKS_HOW_MUCH.search(text):
        return Plan(task="instead", semantic=_alternatives(snapshot, query))
    if _ASKS_FOR_DRUGS.search(text) and (gather := _members(query, text)):
        return Plan(task="set" if _WHOLE_LIBRARY.search(text) else "short set", relational=[gather])
    if _WHOLE_LIBRARY.search(text) and re.search(r"\b(?:which|what|list)\b", text):
        uses = Triple(
            subjects=[c.entity for c in drugs[:1]], relations=["indicated_for"], objects=["?"]
        )
        known = query.drugs and "indicated_for" in snapshot.knowledge.ontology.relations
        return Plan(task="set", relational=[_look_up(uses)] if known else [])
    count = len(read_case(snapshot, whole.text).patient.medicines) if drugs else 0
    is_open = not (query.figure or _ASKS_SOMETHING_ELSE.search(text))
    is_asked = bool(_ASKS_FOR_REVIEW.search(text)) and (count > 1 or bool(query.patient.medicines))
    if is_asked or (is_open and (count > 2 or (count == 2 and _TOGETHER.search(text)))):
        call = {"review_medicines": {"patient": query.text}}
        step = SubQuery(text="Review the medicines", call=call, optional=True)
        return Plan(task="review" if is_asked or count > 3 else "pair", relational=[step])
    findings = list(dict.fromkeys(n.entity for n in query.names if n.type in ("symptom", "sign")))
    describes = len(findings) > 1 and not _NOT_ONLY_DESCRIBES.search(text)
    if (
        findings
        and not (drugs or query.patient.conditions)
        and (describes or _WHAT_IS_IT.search(text))
    ):
        denied = {n.entity for n in query.names if is_denied(query.text, n.start)}
        listed = [f"no {name}" if name in denied else name for name in findings][:30]
        ranking = {"rank_diseases": {"findings": listed, "limit": 10}}
        step = SubQuery(text=f"What fits {', '.join(listed)}?", call=ranking, optional=True)
        return Plan(task="symptoms", relational=[step])
    return None


def _members(query: Query, text: str) -> SubQuery | None:
    """What is asked of the drugs comes after the word for them."""
    opening = _ASKS_FOR_DRUGS.search(text)
    assert opening
    kinds = ("drug", "disease", "symptom", "sign", "treatment", "population", "substance")
    names = [
        name.entity for name in query.names if name.start >= opening.end() and name.type in kinds
    ]
    if any(name.type == "disease" and name.start < opening.end() for name in query.names):
        return None  # of "acne treatments" only, which the gathered drugs would not keep to
    if _WARNS.search(text):
        names += sorted(find_groups(text[opening.end() :]) & SPECIAL)
        about = ", ".join(dict.fromkeys(names))
        call = {"list_warnings": {"about": about}}
        return SubQuery(text=f"Warnings about {about}", call=call, optional=True) if about else None
    if _CAUSES.search(text) and names:
        return _look_up(Triple(subjects=["?"], relations=["adverse_effect"], objects=names))
    return None


def _look_up(triple: Triple) -> SubQuery:
    parts = (", ".join(part) for part in (triple.subjects, triple.relations, triple.objects))
    arguments = {
        "subject": triple.subjects,
        "predicate": triple.relations,
        "object": triple.objects,
    }
    call = {"match_triples": arguments | {"limit": 100}}
    return SubQuery(text=f"({', '.join(parts)})", call=call, optional=True)


def _alternatives(snapshot: Snapshot, query: Query) -> list[SubQuery]:
    """A guideline says "if it is not tolerated, offer…", or what to give to such patients."""
    knowledge = snapshot.knowledge
    drug = replaced_drug(knowledge, query)
    group = next(iter(knowledge.known_classes_of(drug)), drug)
    reasons = [n.entity for n in query.names if n.type in ("disease", "symptom", "sign")]
    reasons = list(dict.fromkeys([*reasons, *sorted(query.patient.groups)]))
    known = "indicated_for" in knowledge.ontology.relations
    stated = knowledge.facts([drug, group], "indicated_for") if known else []
    uses = Counter(fact.object_entity for fact in stated)
    # A disease that the drug treats is why it was wanted, and not why it is ruled out.
    named = (name for name in reasons if any(set(terms(name)) <= set(terms(use)) for use in uses))
    disease = next(named, None) or max(uses, key=uses.__getitem__, default="")
    reasons = [name for name in reasons if name != disease]
    texts = [
        f"If {drug if knowledge.is_class(drug) else f'{drug} ({group})'} is not tolerated or "
        f"contraindicated, because of {', '.join(reasons) or 'side effects'}, what is offered?",
        f"Which drug is preferred to treat {disease} in {', '.join(reasons)}?"
        * bool(disease and query.patient.groups),
        f"Which drug is first-line for {disease}?" * bool(disease and not query.patient.groups),
    ]
    return [SubQuery(text=text, optional=True) for text in texts if text]
