"""Questions whose answer is a list from the graph: what treats a disease, and which of those
treatments carry some warning."""

import re
from collections.abc import Sequence

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Draft, Finding, Quote, Sentence, SubQuery, Triple
from guidegraph.kg.clinical.assertion import is_negative
from guidegraph.kg.clinical.groups import find_groups
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.excerpts import lead_ins, statements
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.english import Terms, same_as
from guidegraph.kg.search.query import Aspect, Query
from guidegraph.kg.text import terms, word_count

_DRUGS, _OTHER_TREATMENTS = "drug_treatment", "non_drug_treatment"
_UNSAFE = ("contraindicated_in", "not_recommended_for")
_WARNINGS = (*_UNSAFE, "interacts_with", "adverse_effect")
_REMEDIES = r"(?:treatments|therapies|options|drugs|medicines|medications|agents)"
_ASKS_FOR_SEVERAL = re.compile(rf"\b(?:which|what|list|any)\b.{{0,60}}?\b{_REMEDIES}\b", re.I)
_ASKS_WHAT_TREATS = re.compile(r"\btreat|\btherap|\bused\b|\bdrugs\b|\bmedic", re.IGNORECASE)
_ONLY_DRUGS = re.compile(r"\b(?:drugs?|medicines?|medications?|agents?)\b", re.IGNORECASE)
_LIST_WORDS = frozenset(
    terms("treat treatment therapy option drug medicine medication agent available manage all")
    + terms("contraindicated avoid unsafe safe interact cause adverse side effect")
)
_PASSAGES_CHECKED = 60
_QUOTED_WORDS = 220  # beyond this, a list gives names and conditions, and cites the quotes


def list_chain(node: NodeContext, query: Query) -> list[SubQuery]:
    """Triple queries for such a question, and nothing for any other."""
    knowledge = node.snapshot.knowledge
    named = [aspect for aspect in query.aspects if aspect.entity]
    disease = next((aspect for aspect in named if aspect.type == "disease"), None)
    if disease is None or _DRUGS not in knowledge.ontology.relations:
        return []
    others = [c for c in named if c is not disease and not _is_anyone(c)]
    warnings = [name for name in knowledge.relations_asked(query.text) if name in _WARNINGS]
    # A condition that names no entity could not be looked up, and the list would ignore it.
    loose = [c for c in query.aspects if not (c.entity or _is_loose(c))]
    understood = all(_LIST_WORDS.issuperset(aspect.wordings[0]) for aspect in loose)
    chained = warnings and others and understood and _ASKS_FOR_SEVERAL.search(query.text)
    if chained and re.search(rf"\b(?:in|with) {re.escape(disease.words)}", query.text):
        disease, others = others[0], [disease]  # "in kidney disease, which diabetes drugs ..."
    plain = _ASKS_WHAT_TREATS.search(query.text) and all(
        aspect is disease
        or aspect.features["frames the question"]
        or _LIST_WORDS.issuperset(aspect.wordings[0])
        for aspect in query.aspects
    )
    if (
        not ((plain and not is_negative(query.statement.tokens)) or chained)
        or disease.type != "disease"
    ):
        return []
    wanted = [_DRUGS] if chained or _ONLY_DRUGS.search(query.text) else [_DRUGS, _OTHER_TREATMENTS]
    relations = [name for name in wanted if name in knowledge.ontology.relations]
    treats = Triple(subjects=[disease.entity], relations=relations, objects=["?"])
    chain = [SubQuery(text=f"What treats {disease.entity}?", triple=treats)]
    if chained:
        if set(warnings) & set(_UNSAFE):
            warnings = [name for name in _UNSAFE if name in knowledge.ontology.relations]
        objects = [aspect.entity for aspect in others]
        check = Triple(subjects=["Entity#1"], relations=warnings, objects=objects)
        text = f"Entity#1: {warnings[0].replace('_', ' ')} {', '.join(objects)}"
        chain.append(SubQuery(text=text, triple=check))
    return chain


def _is_anyone(aspect: Aspect) -> bool:
    return aspect.type == "population" and find_groups(aspect.words) <= {"adults", "men", "women"}


def _is_loose(aspect: Aspect) -> bool:
    """Whether a passage that answers would more likely than not lack it."""
    return not aspect.is_technical and aspect.necessity < 0.5


def fact_quotes(candidates: Sequence[Evidence]) -> list[Quote]:
    """Current editions first, so that an item is cited from one wherever it can be."""
    ordered = sorted(candidates, key=lambda item: item.edition != "current")
    return [
        Quote(key=item.key, ranges=[(item.fact.start, item.fact.end)], fact=item.fact)
        for item in ordered
        if item.fact
    ]


def entities_found(node: NodeContext, finding: Finding) -> dict[str, list[Quote]]:
    """What stands for the triple's "?", with the facts that say so."""
    triple, found = finding.query.triple, dict[str, list[Quote]]()
    for quote in finding.quotes:
        if (
            quote.fact
            and triple
            and quote.fact.relation in (triple.relations or [quote.fact.relation])
        ):
            wording = quote.fact.subject if triple.subjects == ["?"] else quote.fact.object
            knowledge = node.snapshot.knowledge
            named = [mention.entity for mention in knowledge.mentions_in(wording)]
            name = next(iter(knowledge.link(wording) or named[-1:]), wording)
            found[name] = [*found.get(name, []), quote]
    return found


def listing(node: NodeContext, findings: Sequence[Finding]) -> Draft | None:
    chain = [f for f in findings if f.channel == "relational" and not f.query.optional]
    if not chain or not chain[0].quotes:
        return None
    if len(chain) > 1:
        searched = [f for f in findings if f.support and f.support.is_near]
        found = [quote for finding in searched for quote in finding.quotes[:1]]
        return None if chain[1].limit else _checked_list(node, chain[1], found)
    sentences = []
    for quotes in entities_found(node, chain[0]).values():
        # A condition under which it is given must not be lost to a barer mention elsewhere.
        quote = max(quotes[:3], key=lambda quote: bool(quote.fact and quote.fact.conditions))
        assert quote.fact
        sentences.append(Sentence(quotes=[quote], label=quote.fact.object))
    sentences.sort(key=lambda sentence: "first" not in " ".join(_conditions(sentence)))
    grouped, quoted = _grouped(sentences), []
    for sentence in grouped:
        quote = sentence.quotes[0].model_copy()
        for passage in node.passages([quote.key]).values():
            if passage.kind == "list":  # the graph may have missed an item
                quote.ranges = [(quote.ranges[0][0], len(passage.text))]
            quoted.append(passage.text[slice(*quote.ranges[0])])
        sentence.quotes = [quote]
    if sum(map(word_count, quoted)) <= _QUOTED_WORDS:
        return Draft(sentences=grouped)
    return Draft(sentences=[sentence.model_copy(update={"brief": True}) for sentence in sentences])


def _conditions(sentence: Sentence) -> list[str]:
    fact = sentence.quotes[0].fact
    return fact.conditions if fact else []


def _grouped(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Items that one statement names stand together, and it is quoted once."""
    groups: dict[object, Sentence] = {}
    for sentence in sentences:
        quote = sentence.quotes[0]
        if group := groups.get(place := (quote.key, quote.ranges[0][0])):
            group.label += f", {sentence.label}"
            group.quotes = sorted([*group.quotes, quote], key=lambda q: -q.ranges[-1][1])[:1]
        else:
            groups[place] = sentence.model_copy()
    return list(groups.values())


def _checked_list(node: NodeContext, finding: Finding, searched: Sequence[Quote]) -> Draft:
    """Each treatment is looked up with its class; one with no fact is sought in the text too."""
    assert finding.query.triple
    knowledge, draft = node.snapshot.knowledge, Draft()
    for name in finding.query.triple.subjects:
        own = set(knowledge.link(name)) or {name}
        classes = set(knowledge.classes_of(name))
        quotes = [
            quote
            for kin in (own, classes)
            for quote in finding.quotes
            if quote.fact and kin & set(knowledge.link(quote.fact.subject))
        ]
        if quote := quotes[0] if quotes else _warning_in_text(node, name, finding):
            draft.sentences.append(Sentence(quotes=[quote], label=name))
        else:
            draft.silent.append(_as_printed(node, name))
    draft.silent = list(dict.fromkeys(draft.silent))
    draft.sentences = _grouped(sorted(draft.sentences, key=_strength))
    # The graph may lack a treatment, and the search may have found its warning all the same.
    cited = {sentence.quotes[0].key for sentence in draft.sentences}
    for key, passage in node.passages(q.key for q in searched if q.key not in cited).items():
        quote = next(quote for quote in searched if quote.key == key)
        text = " ".join(passage.text[slice(*part)] for part in quote.ranges)
        if read_statement(text).warns and any(
            set(terms(text)) >= set(w) for w in _patients(node, finding)
        ):
            draft.sentences.append(Sentence(quotes=[quote]))
    return draft


def _as_printed(node: NodeContext, name: str) -> str:
    return max(node.snapshot.knowledge.aliases(name)[:2], key=len, default=name)


def _strength(sentence: Sentence) -> int:
    fact = sentence.quotes[0].fact
    return _WARNINGS.index(fact.relation) if fact else len(_UNSAFE)


def _patients(node: NodeContext, finding: Finding) -> list[Terms]:
    """Each way to name the state that the warnings are sought for."""
    assert finding.query.triple
    knowledge = node.snapshot.knowledge
    return [
        wording
        for state in finding.query.triple.objects
        for kin in (state, *knowledge.aliases(state), *knowledge.members_of(state))
        for wording in (tuple(terms(kin)), *(w for word in kin.split() for w in same_as(word)))
        if wording
    ]


def _warning_in_text(node: NodeContext, name: str, finding: Finding) -> Quote | None:
    """A sentence that warns of it in those patients, though no fact was read from it."""
    snapshot = node.snapshot
    knowledge, index = snapshot.knowledge, snapshot.index
    wordings = _patients(node, finding)
    rows = {row for wording in wordings for row in index.lexical.rows_with(wording[-1]).tolist()}
    allowed = node.scope.document_ids(snapshot) & index.documents.keys()
    keys = [k for k in knowledge.passages_of(name) if k[0] in allowed and index.row(k) in rows]
    for key, passage in node.passages(keys[:_PASSAGES_CHECKED]).items():
        stated = statements(passage, "")
        for span, statement in stated.items():
            present = set(terms(statement.text))
            if statement.warns and any(present.issuperset(wording) for wording in wordings):
                named = knowledge.mentions_in(statement.text, key[0])
                if any(mention.entity == name for mention in named):
                    return Quote(
                        key=key, ranges=sorted([*lead_ins(passage, list(stated), span), span])
                    )
    return None
