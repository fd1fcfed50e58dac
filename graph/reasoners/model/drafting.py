"""The model writes the answer; code and a fresh call check it; it may be repaired once."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from langchain_core.messages import BaseMessage

from guidegraph.graph.chat import prompted
from guidegraph.graph.claims import judge
from guidegraph.graph.claims.exact import exact_faults
from guidegraph.graph.errors import StepFailed
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.model import prompts, showing
from guidegraph.graph.reasoners.model.calls import Calls
from guidegraph.graph.reasoners.model.manuscript import Entry, Manuscript, find_quotes
from guidegraph.graph.state import Draft, Finding, Quote, Sentence
from guidegraph.kg.excerpts import excerpt_lines
from guidegraph.kg.records import Evidence, Key

_MARKUP = re.compile(r"\s*\[(?:p?\d+[-–,; ]*)+\]|\*\*|^\s*(?:[-•*]|#+) +")
_MOST_SENTENCES = 80
_PICTURED_IF_FAST = 3  # of the search's best passages, since the model has chosen none
_UNNAMED_GAP = "Part of the question."


class Drafting:
    def __init__(self, node: NodeContext, calls: Calls, findings: Sequence[Finding]) -> None:
        self._node, self._calls = node, calls
        # The channels were shown what the fast path found, and took from it what they wanted.
        slow = [finding for finding in findings if finding.channel != "fast"]
        self._is_fast, self._findings = not slow, slow or findings
        in_turn = zip_longest(*(finding.quotes for finding in self._findings))
        self._chosen = [quote for turn in in_turn for quote in turn if quote]
        self._evidence = {item.key: item for item in showing.passages(node, self._chosen)}

    def write(self) -> Draft:
        may_go_on = self._is_fast and self._node.options.mode == "auto"
        images = showing.page_images(self._node, self._to_picture())
        data = {"documents": showing.documents(self._node) if may_go_on else None}
        messages = self._prompted(prompts.WRITE, data, images)
        schema: Any = prompts.FirstWritten if may_go_on else prompts.Written
        reply = self._calls.structured(schema, messages, later=1)
        if may_go_on and reply.value.search_further:
            return Draft(needs_search=True)
        entries = [Entry(line=line) for line in map(_plain, reply.value.sentences) if line.text]
        if not 0 < len(entries) <= _MOST_SENTENCES:
            raise StepFailed(f"The model wrote {len(entries)} sentences.")
        pictured = list(images) if reply.saw_images else []
        return Draft(unchecked=Manuscript(entries=entries, pictured=pictured).sealed())

    def repair(self, draft: Draft) -> Draft:
        """A sentence that gets no replacement keeps its objection, and so is dropped."""
        manuscript = Manuscript.unsealed(draft.unchecked)
        entries = dict(enumerate(manuscript.entries, 1))
        answer = [
            {"number": number, **entry.line.model_dump(), "objection": entry.objection}
            for number, entry in entries.items()
        ]
        messages = self._prompted(prompts.REPAIR, {"answer": answer}, self._images(manuscript))
        try:
            replacements = self._calls.structured(prompts.Repaired, messages, 1).value.replacements
        except StepFailed as failure:
            self._node.step.warnings.append(f"The answer could not be repaired. {failure}")
            replacements = []
        for each in replacements:
            line = _plain(each.sentence)
            if line.text and each.number in entries and entries[each.number].objection:
                entries[each.number] = Entry(line=line)
        update = {"entries": list(entries.values()), "is_repaired": True}
        return Draft(unchecked=manuscript.model_copy(update=update).sealed())

    def check(self, draft: Draft) -> Draft:
        """Sealed again if it is to be repaired. Otherwise only what has passed is left."""
        manuscript = Manuscript.unsealed(draft.unchecked)
        pending = [each for each in manuscript.entries if not (each.has_passed or each.objection)]
        for entry in pending:
            entry.objection = self._exact_objection(entry, manuscript)
        try:
            if not manuscript.is_repaired or not all(each.objection for each in pending):
                self._judge(manuscript)
        except StepFailed as failure:
            if not manuscript.is_repaired:
                raise
            self._node.step.warnings.append(f"The repair could not be checked. {failure}")
        if manuscript.is_repaired or all(each.has_passed for each in manuscript.entries):
            return _what_stands(manuscript)
        return Draft(unchecked=manuscript.sealed())

    def _exact_objection(self, entry: Entry, manuscript: Manuscript) -> str:
        node, line, question = self._node, entry.line, self._node.question
        asked = "\n".join([*question.earlier, question.asked])
        # A sum that has been shown once may be relied on, in the verdict before it too.
        sums = (e.line.text for e in manuscript.entries if e.line.kind == "calculation")
        worked = [text for text in sums if text != line.text and line.kind != "calculation"]

        def faults(sources: Sequence[str]) -> list[str]:
            known = "\n".join(sources)
            return exact_faults(line.text, known, asked, node.library.settings, worked)

        if line.kind in ("gap", "heading"):
            everything = (_with_context(item, item.text) for item in self._evidence.values())
            return " ".join(faults([*everything, *showing.documents(node)]))
        if not (quotes := find_quotes(node, line, self._chosen)):
            return "It has no quote, or one that is not in the passage it names. Copy them exactly."
        entry.quotes, items = quotes, [self._evidence[quote.key] for quote in quotes]
        pages = {
            (e.document, e.page) for k, e in self._evidence.items() if k in manuscript.pictured
        }
        line.from_image &= any((item.document, item.page) in pages for item in items)
        if not faults([_with_context(self._evidence[q.key], self._words(q)) for q in quotes]):
            return ""
        # What it needs may stand elsewhere in the same passages, which are then cited whole.
        for quote, item in zip(quotes, items, strict=True):
            quote.ranges = [(0, len(item.text))]
        return " ".join(faults([_with_context(item, item.text) for item in items]))

    def _judge(self, manuscript: Manuscript) -> None:
        standing = [e for e in manuscript.entries if not (e.objection and manuscript.is_repaired)]
        cited = {
            quote.key: self._evidence[quote.key]
            for e in standing
            for quote in e.quotes
            if quote.key in self._evidence
        }
        sources = [
            showing.passage(item) | {"title": f"{item.title[:120]} ({item.origin})"}
            for item in cited.values()
        ]
        sentences = [
            entry.line.model_dump(include={"kind", "text", "from_image"})
            | {"sources": [showing.passage_id(quote.key) for quote in entry.quotes]}
            for entry in standing
        ]
        case = judge.case_for_judge(self._asked(), sources, sentences)
        needs_pages = any(entry.line.from_image and not entry.has_passed for entry in standing)
        images = self._images(manuscript) if needs_pages else {}
        messages = prompted(judge.JUDGE, case, [b for pair in images.values() for b in pair])
        reply = self._calls.structured(judge.Judgement, messages)
        manuscript.answers_question = reply.value.answers_question
        for entry, objection in zip(
            standing, judge.objections(reply.value, len(standing)), strict=True
        ):
            if entry.line.from_image and not reply.saw_images:
                objection = objection or "Its page's image could not be checked."
            if not entry.has_passed:
                entry.objection = " ".join(filter(None, [entry.objection, objection]))
                entry.has_passed = not entry.objection

    def _asked(self) -> str:
        question = self._node.question
        return "\n".join(dict.fromkeys([question.asked, question.standalone]))

    def _prompted(
        self, prompt: str, data: dict[str, Any], images: dict[Key, list[dict[str, Any]]]
    ) -> list[BaseMessage]:
        question, evidence = self._node.question, self._evidence.values()
        given = {
            "question": self._asked(),
            "reader": question.audience,
            "advice_already_given": question.emergency,
            "sources": showing.sources(evidence),
            "passages": list(map(showing.passage, evidence)),
        }
        return prompted(prompt, given | data, [b for pair in images.values() for b in pair])

    def _to_picture(self) -> list[Evidence]:
        """Those that the model asked to see, and then tables, figures and scans."""
        asked = [key for f in self._findings if f.dialogue for key in f.dialogue.look_at]
        best = list(self._evidence.values())[: _PICTURED_IF_FAST if self._is_fast else None]
        wanted = (self._evidence[key] for key in asked if key in self._evidence)
        return [*wanted, *filter(showing.needs_picture, best)]

    def _images(self, manuscript: Manuscript) -> dict[Key, list[dict[str, Any]]]:
        pictured = [item for key, item in self._evidence.items() if key in manuscript.pictured]
        return showing.page_images(self._node, pictured)

    def _words(self, quote: Quote) -> str:
        passage = self._node.passages([quote.key])[quote.key]
        if passage.cells:
            return passage.text
        return "\n".join(line for _, line in excerpt_lines(passage, quote.ranges))


def _plain(line: prompts.Line) -> prompts.Line:
    """Code alone writes citation marks and Markdown."""
    return line.model_copy(update={"text": _MARKUP.sub("", line.text).strip(" |\n")})


def _with_context(item: Evidence, words: str) -> str:
    name = re.sub(r"[\W_]+", " ", item.document)  # a label's title may not name its drug
    return "\n".join([name, item.title, item.origin, item.heading, words, *item.notes])


def _what_stands(manuscript: Manuscript) -> Draft:
    draft = Draft(is_written=True)
    for entry in manuscript.entries:
        line = entry.line
        if line.kind == "gap":
            draft.missing.append(line.text if entry.has_passed else _UNNAMED_GAP)
        elif entry.has_passed:
            fields = line.model_dump(include={"text", "layout", "from_image"})
            draft.sentences.append(Sentence(quotes=entry.quotes, **fields))
        else:
            draft.dropped += line.kind != "heading"
    while draft.sentences and not draft.sentences[-1].quotes:  # a heading over nothing
        draft.sentences.pop()
    if draft.dropped and not draft.sentences:
        raise StepFailed("None of the model's sentences could be confirmed.")
    if not (manuscript.answers_question or draft.missing or draft.dropped):
        draft.missing.append("This may not answer all of the question.")
    return draft
