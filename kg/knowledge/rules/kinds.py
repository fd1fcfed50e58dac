"""Classes and other names that a text shows by example or in brackets, rather than by a verb."""

import re
from itertools import pairwise

from guidegraph.kg.knowledge.names import is_abbreviation
from guidegraph.kg.knowledge.ontology import ALIAS, IS_A
from guidegraph.kg.knowledge.recognition import Found
from guidegraph.kg.knowledge.rules.clauses import Span
from guidegraph.kg.knowledge.rules.objects import entities
from guidegraph.kg.knowledge.rules.rows import names_remedy, pieces
from guidegraph.kg.knowledge.rules.setting import Setting, mention_term
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges

_EXAMPLES_FOLLOW = re.compile(
    r"(?: (?:drugs|agents|class|medications))?(?: \([A-Za-z-]{2,7}\))?"
    r"(?:,? \(?(?:such as|including|like|for example,?|e\.?g\.?,?) | ?\(|: )"
)


def read_classes(setting: Setting, passage: Passage) -> None:
    """As in "statins such as simvastatin", or a drug in the same row as its class."""
    text, cells = setting.text, passage.cells
    relation = setting.ontology.relations.get(IS_A)
    for group in text.within(0, len(text.text), relation.object) if relation else ():
        if not re.search(r"[^u]s$", text.text[group.start : group.end]):  # a class is a plural
            continue
        places = []
        if follows := _EXAMPLES_FOLLOW.match(text.text, group.end):
            quote = _sentence_of(passage, group)
            places.append(((follows.end(), quote[1]), quote))
        if cells and cells[0].start == group.start:
            drugs = [cell for cell in cells[1:] if names_remedy(setting, cell)]
            places += [(piece, (0, cell.end)) for cell in drugs for piece in pieces(setting, cell)]
        whole = mention_term(setting.recognizer, text, group)
        for members, quote in places:
            for member in entities(setting, text, members, [group.type]):
                setting.state(member.term, IS_A, whole, [], quote)


def read_members(setting: Setting, passage: Passage) -> None:
    """As in "an SGLT2 inhibitor (dapagliflozin or empagliflozin)", if the vocabulary agrees."""
    text = setting.text
    drugs = text.within(0, len(text.text), ["drug"]) if "(" in text.text else []
    for group in (found for found in drugs if text.text.startswith(" (", found.end)):
        for member in text.within(group.end, text.text.find(")", group.end), ["drug"]):
            if group.key in setting.recognizer.classes_of(member.key):
                one, whole = (mention_term(setting.recognizer, text, m) for m in (member, group))
                setting.state_if_known(one, IS_A, whole, [], _sentence_of(passage, group))


def read_aliases(setting: Setting, passage: Passage) -> None:
    """As in "timolol (Timoptic)", where the vocabulary agrees that the two are one."""
    text = setting.text
    for first, second in pairwise(text.mentions if ALIAS in setting.ontology.relations else ()):
        bracketed = (
            text.text[first.end : second.start] == " (" and text.text[second.end :][:1] == ")"
        )
        if (
            first.key == second.key
            and bracketed
            and not any(is_abbreviation(text.text[m.start : m.end]) for m in (first, second))
        ):
            terms = [mention_term(setting.recognizer, text, m) for m in (first, second)]
            setting.state(terms[0], ALIAS, terms[1], [], _sentence_of(passage, first))


def _sentence_of(passage: Passage, mention: Found) -> Span:
    around = (cell[1:] for cell in passage.cells if cell.start <= mention.start < cell.end)
    start, end = next(around, (0, len(passage.text)))
    sentences = ((start + a, start + b) for a, b in sentence_ranges(passage.text[start:end]))
    return next((span for span in sentences if span[1] >= mention.end), (start, end))
