"""The entities and facts of one document, found by rules alone."""

from collections import Counter
from collections.abc import Sequence

from guidegraph.kg.knowledge.kinds import read_kinds
from guidegraph.kg.knowledge.labels import announced, label_condition
from guidegraph.kg.knowledge.ontology import load_ontology, ontology_version
from guidegraph.kg.knowledge.recognition import Recognizer, uncapitalized
from guidegraph.kg.knowledge.records import Extraction, Named, StatedFact
from guidegraph.kg.knowledge.rows import read_row
from guidegraph.kg.knowledge.setting import Setting
from guidegraph.kg.knowledge.sources import load_vocabulary, vocabulary_version
from guidegraph.kg.knowledge.structure import read_prose, read_subheading
from guidegraph.kg.knowledge.topics import Topics
from guidegraph.kg.knowledge.wording import BACK_MATTER
from guidegraph.kg.passages import Passage
from guidegraph.kg.settings import LibrarySettings

_RULES_VERSION = 1


def extractor_version(settings: LibrarySettings) -> str:
    return f"{_RULES_VERSION}.{vocabulary_version()}.{ontology_version(settings)}"


def extract(title: str, passages: Sequence[Passage], settings: LibrarySettings) -> Extraction:
    ontology, vocabulary = load_ontology(settings), load_vocabulary(settings.models_dir)
    everything = dict.fromkeys(
        [title, *(part for p in passages for part in (*p.heading, p.text, *p.notes))]
    )
    recognizer = Recognizer(vocabulary, ontology, everything)
    texts = [recognizer.read(passage.text) for passage in passages]
    topics = Topics(recognizer, title, texts)

    facts: dict[tuple[object, ...], StatedFact] = {}
    mentions = []
    wordings: dict[str, Counter[str]] = {}
    for ordinal, (passage, text) in enumerate(zip(passages, texts, strict=True)):
        label = recognizer.label(passage.caption or (passage.heading or (title,))[-1])
        named = [(piece, m) for piece in (text, label) for m in piece.mentions]
        if not topics.is_medical:
            named += [(piece, m) for piece in (text, label) for m in recognizer.proper_names(piece)]
        mentions.append(sorted({mention.key for _, mention in named}))
        for piece, mention in named:
            wordings.setdefault(mention.key, Counter())[
                piece.wording(mention.start, mention.end)
            ] += 1

        about = topics.of(passage, text)
        path = [part for part in (*passage.heading, passage.caption) if part and part != title]
        if any(BACK_MATTER.search(heading.lower()) for heading in path[-3:]):
            continue
        section = next(
            filter(None, (announced(ontology, h) for h in reversed(path[-2:] or [title]))), ()
        )
        limits = list(map(label_condition, path[-3:]))
        setting = Setting(
            ontology, recognizer, ordinal, text, about, limits, section, topics.about_a_drug
        )
        if passage.kind == "table_row":
            read_row(setting, passage)
        else:
            read_prose(setting, passage, title)
        if not ordinal or passage.heading != passages[ordinal - 1].heading:
            read_subheading(setting, passage)
        read_kinds(setting, passage)
        for fact in setting.facts:
            claim = (fact.subject.wording, fact.relation, fact.object.wording.lower())
            facts.setdefault((ordinal, *claim), fact)

    for short in recognizer.long_forms:
        for mention in recognizer.read(short).mentions[:1]:
            if mention.key in wordings:
                wordings[mention.key].setdefault(uncapitalized(recognizer.long_forms[short]), 1)
    defined = [
        {alias: key for alias, key in aliases.items() if key in wordings and alias != key}
        for aliases in (recognizer.names, recognizer.abbreviations)
    ]
    entities = [
        Named(key, *recognizer.concept(key), dict(wordings[key])) for key in sorted(wordings)
    ]
    return Extraction(entities, *defined, mentions, list(facts.values()), settings.models_dir)
