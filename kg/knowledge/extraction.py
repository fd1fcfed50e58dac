"""The entities and facts of one document, found by rules alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from guidegraph.kg.clinical.assertion import ANIMALS
from guidegraph.kg.clinical.sections import is_background
from guidegraph.kg.knowledge.ontology import ALIAS, load_ontology, ontology_version
from guidegraph.kg.knowledge.recognition import Recognizer, uncapitalized
from guidegraph.kg.knowledge.records import Extraction, Named, StatedFact, Term
from guidegraph.kg.knowledge.rules.cautions import section_role
from guidegraph.kg.knowledge.rules.kinds import read_aliases, read_classes, read_members
from guidegraph.kg.knowledge.rules.labels import announced, label_condition
from guidegraph.kg.knowledge.rules.prescribing import (
    read_doses,
    read_enzyme_classes,
    read_label_facts,
    read_recommended,
)
from guidegraph.kg.knowledge.rules.rows import read_row
from guidegraph.kg.knowledge.rules.setting import Setting
from guidegraph.kg.knowledge.rules.structure import read_prose, read_subheading
from guidegraph.kg.knowledge.rules.topics import Topics
from guidegraph.kg.knowledge.rules.warnings import read_guideline_warnings, read_label_warnings
from guidegraph.kg.knowledge.sources import load_vocabulary, vocabulary_version
from guidegraph.kg.knowledge.storage import RULES_VERSION
from guidegraph.kg.passages import Passage
from guidegraph.kg.settings import LibrarySettings

# "Acne-related scarring" is not acne.
_SEQUEL = re.compile(r"\b\w+-(?:related|induced|associated) \w+")
_ANSWERED_NO = re.compile(r"[^.|\n]{0,60}[:?] (?:no|none|nil)(?:\.|\n| \||$)")
_ONLY_SOME = ("following ", "some ", "certain ", "these ", "other ", "many ", "several ")


def extractor_version(settings: LibrarySettings) -> str:
    return f"{RULES_VERSION}.{vocabulary_version()}.{ontology_version(settings)}"


def extract(title: str, passages: Sequence[Passage], settings: LibrarySettings) -> Extraction:
    ontology, vocabulary = load_ontology(settings), load_vocabulary(settings.models_dir)
    recognizer = Recognizer.for_document(vocabulary, ontology, title, passages)
    texts = [recognizer.read(passage.text) for passage in passages]
    topics = Topics(recognizer, title, passages, texts)

    facts: list[StatedFact] = []
    mentions = []
    wordings: dict[str, Counter[str]] = defaultdict(Counter)
    for ordinal, (passage, text) in enumerate(zip(passages, texts, strict=True)):
        label = passage.caption or (passage.heading or (title,))[-1]
        keys = set()
        for piece in (text, recognizer.label(label)):
            names = [] if topics.is_medical else recognizer.proper_names(piece)
            for mention in (*piece.mentions, *names):
                keys.add(mention.key)
                wordings[mention.key][piece.wording(mention.start, mention.end)] += 1
        mentions.append(sorted(keys))

        about, path = topics.of(passage, text), topics.headings(passage)[-3:]
        if any(map(is_background, path)) or (passage.cells and _is_of_animals(passage)):
            continue
        nearest_two = path[:-3:-1] or [title]
        setting = Setting(
            ontology,
            recognizer,
            ordinal,
            text,
            topics=about,
            conditions=[
                *map(label_condition, path),
                *(f"for {s.lower()}" for s in _SEQUEL.findall(" ".join(path[-1:]))),
            ],
            section=next(filter(None, (announced(ontology, h) for h in nearest_two)), ()),
            context=" › ".join(path or [title]).lower(),
            about_a_drug=topics.about_a_drug,
        )
        if not ordinal or passage.heading != passages[ordinal - 1].heading:
            read_subheading(setting, passage)
        facts += _facts(setting, passage, label, topics.drug)

    for short, long in recognizer.long_forms.items():
        for mention in recognizer.read(short).mentions[:1]:
            if mention.key in wordings:
                wordings[mention.key].setdefault(uncapitalized(long), 1)
    aliases, abbreviations = (
        {alias: key for alias, key in defined.items() if key in wordings and alias != key}
        for defined in (recognizer.names, recognizer.abbreviations)
    )
    entities = [
        Named(key, *recognizer.concept(key), dict(wordings[key])) for key in sorted(wordings)
    ]
    return Extraction(entities, aliases, abbreviations, mentions, facts)


def _is_of_animals(row: Passage) -> bool:
    return row.text.startswith("Species") or bool(
        ANIMALS.search(f"{row.caption} {row.text}".lower())
    )


def _facts(setting: Setting, passage: Passage, label: str, drug: Term | None) -> list[StatedFact]:
    """`drug` is the one whose prescribing information this is."""
    if drug:
        role = section_role(passage)
        read_label_warnings(setting, passage, drug, role)
        read_label_facts(setting, passage, drug, role)
    if passage.kind == "table_row":
        read_row(setting, passage)
    else:
        read_prose(setting, label)
    if not drug and any(mention.type == "drug" for mention in setting.text.mentions):
        read_guideline_warnings(setting, passage)
        read_doses(setting, passage)
        read_recommended(setting, passage)
    read_enzyme_classes(setting, passage)
    read_classes(setting, passage)
    read_members(setting, passage)
    read_aliases(setting, passage)
    return _distinct([fact for fact in setting.facts if _is_asserted(fact, setting.text.lowered)])


def _is_asserted(fact: StatedFact, text: str) -> bool:
    """Not by "Contraindicated in epilepsy: No", nor of a whole class by "some antibiotics"."""
    subject, target = (
        text.find(t.wording.lower(), fact.start, fact.end) for t in (fact.subject, fact.object)
    )
    is_denied = target >= 0 and _ANSWERED_NO.match(text, target)
    is_partial = (
        fact.subject.type == "drug" and subject > 0 and text.endswith(_ONLY_SOME, 0, subject)
    )
    return not (is_denied or is_partial)


def _distinct(facts: Sequence[StatedFact]) -> list[StatedFact]:
    """Where two rules have read the same words, the first reading stands."""
    kept: dict[tuple[str, str, str], list[StatedFact]] = defaultdict(list)
    for fact in facts:
        is_named = fact.object.key and fact.relation != ALIAS
        target = (
            fact.object.key if is_named else fact.object.wording.lower().rpartition(": ")[2][:8]
        )
        alike = kept[fact.subject.key, fact.relation, target]
        if not any(_repeats(fact, other) for other in alike):
            alike.append(fact)
    return sorted((fact for alike in kept.values() for fact in alike), key=facts.index)


def _repeats(fact: StatedFact, other: StatedFact) -> bool:
    mine, theirs = ([t.wording.lower() for t in (f.subject, f.object)] for f in (fact, other))
    overlaps = fact.start < other.end and other.start < fact.end
    is_vaguer = all(a in b or b in a for a, b in zip(mine, theirs, strict=True))
    is_label = other.subject.wording.lower() == other.subject.key  # by its generic name
    is_same_dose = fact.relation == "dose" and mine[1].rpartition(": ")[2] in theirs[1]
    return (overlaps and (is_vaguer or (is_label and (mine[1] in theirs[1] or is_same_dose)))) or (
        mine == theirs and fact.conditions == other.conditions
    )
