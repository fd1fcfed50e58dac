"""Which class a drug belongs to, where a text shows it by example rather than by a verb."""

import re

from guidegraph.kg.knowledge.objects import targets
from guidegraph.kg.knowledge.ontology import IS_A
from guidegraph.kg.knowledge.recognition import Found
from guidegraph.kg.knowledge.setting import Setting, mention_term
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges

_EXAMPLES_FOLLOW = re.compile(
    r"(?: (?:drugs|agents|class|medications))?(?: \([A-Za-z-]{2,7}\))?"
    r"(?:,? \(?(?:such as|including|like|for example,?|e\.?g\.?,?) |(?<=s) ?\(|(?<=s): )"
)


def read_kinds(setting: Setting, passage: Passage) -> None:
    """As in "statins such as simvastatin", or a drug in the cell beside its class."""
    relation = setting.ontology.relations.get(IS_A)
    text = setting.text
    for group in text.within(0, len(text.text), relation.object) if relation else ():
        if not is_class(setting, group):
            continue
        cell = next((n for n, c in enumerate(passage.cells[:-1]) if c.start == group.start), None)
        if follows := _EXAMPLES_FOLLOW.match(text.text, group.end):
            span = next((s for s in sentence_ranges(text.text) if s[1] >= group.end), (0, 0))
            members = (follows.end(), span[1])
        elif cell == 0 and passage.cells[0].end - group.end < 12:
            members = passage.cells[1][1:]
            span = (0, members[1])
        else:
            continue
        whole = mention_term(setting.recognizer, text, group)
        for member in targets(setting, None, text, *members, [group.type]):
            setting.state(member.term, IS_A, whole, [], span)


def is_class(setting: Setting, mention: Found) -> bool:
    return setting.text.lowered[mention.end - 1] == "s" and not setting.text.lowered[
        mention.start : mention.end
    ].endswith("us")
