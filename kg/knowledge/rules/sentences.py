"""Facts that a sentence states through one of the ontology's cues."""

import re
from collections.abc import Iterator, Sequence
from itertools import product, takewhile

from guidegraph.kg.clinical.assertion import NEGATION
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.knowledge.cues import Cue
from guidegraph.kg.knowledge.ontology import ALIAS
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.clauses import (
    Span,
    condition,
    is_hedged,
    opening_adverbial,
    subject_before,
    thresholds,
    tidy,
)
from guidegraph.kg.knowledge.rules.labels import is_treatment
from guidegraph.kg.knowledge.rules.objects import Target, entities, objects
from guidegraph.kg.knowledge.rules.setting import Setting, is_kin, mention_term
from guidegraph.kg.knowledge.word_classes import FUNCTION_WORDS, VERBS

_ANAPHOR = re.compile(
    r"\W*(?:the|this) (?:disease|condition|disorder|infection|syndrome|drug|medication)\W*$"
)
_PRONOUN = re.compile(r"\W*(?:it|they)\W*$")
_PURPOSE = re.compile(
    r"\b(?:for|to treat|treating|to manage|managing|to reduce|reducing"
    r"|(?:treatment|management|diagnosis|evaluation|assessment|control) of"
    r"|(?P<patient>with|in|during|have|has|who are))"
    r" (?:(?!(?:with|and|or|who|without|no|risk|of)\b)[\w-]+ ){0,3}$"
)
_STANCE = re.compile(
    r"\b(?:(?<!of )(?<!after )(?:first|second|third)[- ]line|off-label"
    r"|adjunct(?:ive)?|short-term|long-term|routinely"
    r"|rarely|progression|consider(?=(?:ed)?\b))"
)
# Inside a cue's "...", any of these starts another statement.
_OTHER_CLAUSE = re.compile(r"\b(?:but|whereas|although|because|while|who|if|when|than)\b")
_OTHER_OWNER = re.compile(r"\b(?:of|for|from|with)\b")
_BEFORE_COMMAND = re.compile(
    r"[\W\d]*(?:if|for(?! example| instance)|in|when|before|after|at|where|to|once|as|on|during)\b"
)
_OPENS_LIST = re.compile(
    r"[\s,:]*$|\s*(?:\S+ ){0,8}?(?:following|these)\b|.*\b(?:1|one|any|either|choice) of\W*$"
)
_DENIED_LATER = re.compile(
    r"(?:(?!\b(?:if|when|who|whom|that|which|unless|where|but|because|as|although|while)\b|, and)"
    r"[^;(])*\b(?:is|are|was|do|does|did|has|have|should|may|can) ?not\b"
)
_PROVISO = re.compile(r"\b(?:if|when|for|(?:to|in) (?:people|adults|patients|children)) [^:]+")
_LAST_CLAUSE = re.compile(r" (?=(?:if|when|who|with)\b)")
_PREVENTIVE = re.compile(r"\b(?:to prevent|prevention|prophyla\w+|preventive)\b")
_ALREADY_ON = re.compile(r"\b(?:patients|people|those|children) (?:on|taking|receiving) [^,]*$")
_PAIR = re.compile(r"combin|together|\bboth\b|concurrent| with ")
_NEXT_WORD = re.compile(r" ([a-z][\w-]*)")
_MEASURE = re.compile(r"prevalence|incidence|dos(?:ag)?e")


def read_sentence(setting: Setting, span: Span, items: Sequence[Span] = ()) -> bool:
    """Records its facts. Returns whether they used up the list `items` that the sentence opens."""
    lowered = setting.text.lowered[span[0] : span[1]]
    matches = list(setting.ontology.cues.search(lowered))
    for name in setting.section:
        matches += setting.ontology.section_cues[name].search(lowered)
    if not matches or is_hedged(lowered):
        return False
    readings = [_Reading(setting, span, items, *match) for match in matches]
    used = [reading.record() for reading in readings if not reading.is_denied()]
    return any(used)


class _Reading:
    """One cue, matched in one sentence."""

    def __init__(
        self,
        setting: Setting,
        span: Span,
        items: Sequence[Span],
        cue: Cue,
        name: str,
        match: re.Match[str],
    ) -> None:
        self.setting, self.text, self.items = setting, setting.text, items
        self.cue, self.match, self.name = cue, match, name
        self.relation = setting.ontology.relations[name]
        self.start, self.end = span
        self.first, self.last = self.start + match.start(), self.start + match.end()
        self.adverbial = opening_adverbial(self.text, self.start, self.first)
        self.inner = {side: self._inner_slot(side) for side in match.groupdict()}

    def _inner_slot(self, side: str) -> Span:
        """Before "...", the pattern gives a slot one word, and a name may have several."""
        start, end = (self.start + edge for edge in self.match.span(side))
        if f"{{{side}}} ..." in self.cue.source:
            for name in self.text.within(start, self.last, self._types(side))[:1]:
                after = _NEXT_WORD.match(self.text.lowered, name.end)
                if not after or after[1] in FUNCTION_WORDS or after[1] in VERBS:
                    end = max(end, name.end)
        return start, end

    def _types(self, side: str) -> list[str]:
        return self.relation.subject if side == "subject" else self.relation.object

    def is_denied(self) -> bool:
        """Whether the cue is negated, or its gap hides another clause or another subject."""
        lowered, cue, own = self.text.lowered, self.cue, self.match[0]
        for start, end in self.inner.values():
            own = own.replace(lowered[start:end], " ")
        strangers = [*NEGATION.findall(own), *_OTHER_CLAUSE.findall(own)]
        if "{subject}" not in cue.source and cue.after:
            strangers += _OTHER_OWNER.findall(own)
        elif "a/an" in cue.source:
            strangers += re.findall(r"\bwith\b", own)
        if not cue.words.issuperset(strangers):
            return True
        before = lowered[self.start : self.first]
        if cue.source[0] == "^" and before.endswith(", ") and not _BEFORE_COMMAND.match(before):
            return True
        before = re.sub(r"\([^)]*\)", "", before.replace(self.adverbial.lower(), ""))
        before = re.split(r"; |\bbut ", before)[-1]
        return bool(NEGATION.search(before) or _DENIED_LATER.match(lowered, self.last, self.end))

    def record(self) -> bool:
        text, relation, slots = self.text, self.relation, self._slots()
        sentence = text.lowered[self.start : self.end]
        if is_treatment(relation) and _PREVENTIVE.search(sentence):
            return False
        if (
            is_treatment(relation)
            and self.cue.before
            and _ALREADY_ON.search(sentence[: self.first - self.start])
        ):
            return False
        conditions = [condition(self.adverbial), *_STANCE.findall(sentence)]
        if all(end <= self.last for _, end in slots.values()):
            conditions.append(condition(text.text[self.last : self.end]))
        ranges = []
        if relation.warning and relation.subject[0] == "drug" and self.name != "adverse_effect":
            ranges = thresholds(read_statement(text.text[self.start : self.end]))
        sides, used = [], False
        for side in ("object", "subject"):
            slot = slots.get(side)
            found = [(target, self.end) for target in self._side(side, slot)]
            opens = slot and slot[1] == self.end and _OPENS_LIST.match(text.lowered, *slot)
            if slot and opens and self.items and not found:
                used, found = True, list(self._listed(side))
                conditions += _PROVISO.findall(text.text, *slot)
            if not found:
                return False
            sides.append(found)
        quote_end = self.end
        if self.items and not used and text.text[self.end - 1] == ":":  # the list says when
            quote_end = self.items[-1][1]
            clause = _LAST_CLAUSE.split(text.text[self.last : self.end])[-1]
            lines = "; ".join(tidy(text.text[start:end]) for start, end in self.items)
            conditions.append(condition(f"{clause} {lines}"))
        for (target, target_end), (subject, subject_end) in product(*sides):
            limits = [*conditions, *subject.conditions, *target.conditions, *ranges]
            quote = (self.start, max(quote_end, subject_end, target_end))
            self.setting.state(subject.term, self.name, target.term, limits, quote)
        return used

    def _slots(self) -> dict[str, Span]:
        cue, slots = self.cue, dict(self.inner)
        if cue.before:
            slots[cue.before] = subject_before(self.text, self.start, self.first, loose=cue.loose)
        if cue.after:
            slots[cue.after] = (self.last, self.end)
        if "{object=" in cue.source:
            slots["object"] = (slots["object"][0], self.end)
        return slots

    def _side(self, side: str, slot: Span | None, *, listed: bool = False) -> list[Target]:
        setting, text, relation = self.setting, self.text, self.relation
        types = self._types(side)
        if slot is None:
            return [Target(term, []) for term in self._implied(types)]
        if side == "object":
            found = objects(setting, relation, text, slot, listed=listed, label=self._measure())
            if self.cue.before and self.cue in relation.section_cues:  # the weakest evidence
                named = {mention.key for mention in text.within(*slot)}
                return [t for t in found if t.term.key in named and t.term.type in types]
            return found
        words = text.lowered[slot[0] : slot[1]]
        if _ANAPHOR.match(words):
            return [Target(term, []) for term in setting.topic(types, relation)]
        if _PRONOUN.match(words):
            previous = text.text.rfind(". ", 0, max(0, self.start - 2))
            opening = previous + 2 if previous >= 0 else 0
            first = [m for m in text.within(opening, self.start, types) if m.start == opening]
            return [Target(mention_term(setting.recognizer, text, m), []) for m in first]
        found = entities(setting, text, slot, types)
        # What is said of two together, or of their total, is not said of each.
        joint = self.name == ALIAS or relation.form in ("clause", "figure")
        if len(found) > 1 and (joint or (relation.warning and _PAIR.search(words))):
            return []
        return found

    def _listed(self, side: str) -> Iterator[tuple[Target, int]]:
        for start, end in self.items:
            if not is_hedged(self.text.lowered[start:end]):
                yield from ((target, end) for target in self._side(side, (start, end), listed=True))

    def _implied(self, types: list[str]) -> list[Term]:
        """What the sentence is about when its cue has no slot for it: named, or the topic."""
        text, relation = self.text, self.relation
        topic = self.setting.topic(types, relation)
        purposes: list[Term] = []
        patients: list[Term] = []
        others = []
        for mention in text.within(self.start, self.end, types):
            term = mention_term(self.setting.recognizer, text, mention)
            lead = _PURPOSE.search(text.lowered, max(self.start, mention.start - 70), mention.start)
            if lead:
                (patients if lead["patient"] else purposes).append(term)
            elif mention.start < self.first and self.cue.after:
                others.append(term)
        if "disease" not in types:
            named = [*purposes, *patients, *others]
            return topic if not named else named[:1] if len({t.key for t in named}) == 1 else []
        kin = [term for term in patients if topic and is_kin(term.key, topic[0].key)]
        if relation.warning:  # "avoid in asthma" is about asthma, whatever the document is about
            diseases = [term for term in patients if term.type == "disease"]
            return (purposes or kin or diseases or patients or topic)[:1]
        if relation.form == "phrase" and others:
            return others[-1:]
        return (purposes or kin or topic)[:1]

    def _measure(self) -> str:
        """What a figure measures: the cue's noun and its modifiers: "usual starting dose"."""
        if not (noun := _MEASURE.search(self.match[0])):
            return self.match[0]
        words = re.findall(
            r"[\w-]+|[^\w\s]", self.text.lowered[self.start : self.first + noun.end()]
        )
        own = takewhile(lambda w: w[0].isalpha() and w not in FUNCTION_WORDS | VERBS, words[:-6:-1])
        return " ".join(reversed(list(own)))
