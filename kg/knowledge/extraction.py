"""The entities and facts of one document, found by rules alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from guidegraph.kg.clinical.sections import is_background
from guidegraph.kg.knowledge.ontology import load_ontology, ontology_version
from guidegraph.kg.knowledge.recognition import Recognizer, uncapitalized
from guidegraph.kg.knowledge.records import Extraction, Named, StatedFact
from guidegraph.kg.knowledge.rules.kinds import read_aliases, read_classes
from guidegraph.kg.knowledge.rules.labels import announced, label_condition
from guidegraph.kg.knowledge.rules.rows import read_row
from guidegraph.kg.knowledge.rules.setting import Setting
from guidegraph.kg.knowledge.rules.structure import read_prose, read_subheading
from guidegraph.kg.knowledge.rules.topics import Topics
from guidegraph.kg.knowledge.sources import load_vocabulary, vocabulary_version
from guidegraph.kg.passages import Passage
from guidegraph.kg.settings import LibrarySettings

_RULES_VERSION = 2


def extractor_version(settings: LibrarySettings) -> str:
    return f"{_RULES_VERSION}.{vocabulary_version()}.{ontology_version(settings)}"


def extract(title: str, passages: Sequence[Passage], settings: LibrarySettings) -> Extraction:
    ontology, vocabulary = load_ontology(settings), load_vocabulary(settings.models_dir)
    recognizer = Recognizer.for_document(vocabulary, ontology, title, passages)
    texts = [recognizer.read(passage.text) for passage in passages]
    topics = Topics(recognizer, title, texts)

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
        if any(map(is_background, path)):
            continue
        nearest_two = path[:-3:-1] or [title]
        setting = Setting(
            ontology,
            recognizer,
            ordinal,
            text,
            topics=about,
            conditions=list(map(label_condition, path)),
            section=next(filter(None, (announced(ontology, h) for h in nearest_two)), ()),
            context=" › ".join(path or [title]).lower(),
            about_a_drug=topics.about_a_drug,
        )
        if not ordinal or passage.heading != passages[ordinal - 1].heading:
            read_subheading(setting, passage)
        facts += _facts(setting, passage, label)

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
    return Extraction(entities, aliases, abbreviations, mentions, facts, settings.models_dir)


def _facts(setting: Setting, passage: Passage, label: str) -> list[StatedFact]:
    if passage.kind == "table_row":
        read_row(setting, passage)
    else:
        read_prose(setting, label)
    read_classes(setting, passage)
    read_aliases(setting, passage)
    unique: dict[tuple[str, str, str], StatedFact] = {}
    for fact in setting.facts:
        unique.setdefault((fact.subject.wording, fact.relation, fact.object.wording.lower()), fact)
    return list(unique.values())
