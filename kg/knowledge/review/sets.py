"""Every drug that the library warns of, for one kind of patient or with one drug."""

from collections.abc import Set

from guidegraph.kg.knowledge.review import leads
from guidegraph.kg.knowledge.review.factors import factors_of, steps_to
from guidegraph.kg.knowledge.review.kinship import drug_names
from guidegraph.kg.knowledge.review.reading import Case
from guidegraph.kg.knowledge.review.records import Alert
from guidegraph.kg.knowledge.review.reviewer import Match, merged
from guidegraph.kg.snapshot import Snapshot


def warned_of(snapshot: Snapshot, case: Case, documents: Set[int]) -> list[Alert]:
    knowledge, matches = snapshot.knowledge, []
    relations = [name for name in leads.WARNINGS if name in knowledge.ontology.relations]
    for factor in factors_of(knowledge, case):
        about = [name for name in relations if name != leads.INTERACTS]
        facts = knowledge.facts(None, about, list(factor.names), documents)
        for lead in leads.from_facts(snapshot, facts):
            if (steps := steps_to(lead, factor, case.patient)) is not None:
                matches.append(Match(lead, [lead.subject], factor.words, steps))
    for drug in case.patient.medicines if leads.INTERACTS in relations else ():
        names = drug_names(knowledge, drug, with_facts=True)
        facts = knowledge.facts(list(names), leads.INTERACTS, None, documents)
        for lead in leads.from_facts(snapshot, facts):
            assert lead.fact
            other = lead.fact.object_entity
            is_vague = lead.subject != drug and knowledge.is_broad(lead.subject)
            if other not in (*names, *case.patient.medicines) and not is_vague:
                matches.append(Match(lead, [other, drug], drug, [names.get(lead.subject, "")]))
    # Those with a label of their own come first: a guideline's aside on a drug says less.
    alerts = merged(snapshot, matches)
    return sorted(alerts, key=lambda a: not leads.labels_of(snapshot, a.medicines[0], documents))
