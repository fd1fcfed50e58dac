"""Checks each drafted sentence against what it cites. Nothing else can reach an answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from guidegraph.graph.answer import Verdict
from guidegraph.graph.excerpts import units
from guidegraph.graph.reasoners.extractive.reasoner import ExtractiveReasoner
from guidegraph.graph.state import Draft, Quote, Sentence
from guidegraph.graph.work import Work
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges, terms

_MARKS = re.compile(r"\s*\[\d+(?:\s*[,–-]\s*\d+)*\]")
_LEAST_SHARED = 0.34


@dataclass
class Verified:
    statements: list[tuple[Sentence, Verdict]] = field(default_factory=list)
    dropped: int = 0


def verify_draft(work: Work, draft: Draft) -> Verified:
    verified, warnings = Verified(), work.step.warnings
    for sentence in draft.sentences:
        passages = work.passages(quote.key for quote in sentence.quotes)
        if len(passages) < len({quote.key for quote in sentence.quotes}):
            verified.dropped += 1
            warnings.append("A source was removed or replaced while this was answered. Ask again.")
            continue
        if work.question.after_overdose and any(map(_gives_usual_dose, passages.values())):
            continue
        text = _MARKS.sub("", sentence.text).strip()  # code alone writes citation marks
        if not text:
            verified.statements.append((sentence.model_copy(update={"text": ""}), "quoted"))
        elif any(text == earlier.text for earlier, _ in verified.statements):
            continue
        elif quotes := _supporting(work, text, sentence.quotes):
            verified.statements.append((Sentence(text=text, quotes=quotes), "checked"))
        elif sentence.from_image:
            verified.statements.append((Sentence(text=text, quotes=sentence.quotes), "from_image"))
        elif quotes := _quoted_instead(work, sentence):
            shown = {quote.key for s, _ in verified.statements if not s.text for quote in s.quotes}
            fresh = [quote for quote in quotes if quote.key not in shown]
            verified.statements += [(Sentence(quotes=[quote]), "quoted") for quote in fresh]
            warnings.append("A sentence could not be confirmed, so its source is quoted instead.")
        else:
            verified.dropped += 1
            warnings.append("A sentence was dropped because its source does not support it.")
    return verified


def _gives_usual_dose(passage: Passage) -> bool:
    is_on_overdose = any("overdose" in roles_of(part) for part in (*passage.path, passage.text))
    return not is_on_overdose and read_statement(passage.text).gives_dose


def _quoted_instead(work: Work, sentence: Sentence) -> list[Quote]:
    """Only a passage that answers by itself: the model may have cited one that does not."""
    cited = work.evidence(sentence.quotes)
    return ExtractiveReasoner(work).answering(work.question.text, cited, surely=False)


def _supporting(work: Work, text: str, quotes: Sequence[Quote]) -> list[Quote]:
    """The cited passages that bear out all of the text: one alone if any does, else together."""
    from guidegraph.graph.claims.check import check_claim

    def supports(cited: Sequence[Quote]) -> bool:
        evidence = "\n\n".join(_as_evidence(work, quote) for quote in cited)
        return all(
            check_claim(text[start:end], evidence, settings=work.library.settings).supported
            for start, end in sentence_ranges(text)
        )

    printed = " ".join(passage.text for passage in work.passages(q.key for q in quotes).values())
    if len(set(terms(text)) & set(terms(printed))) < _LEAST_SHARED * len(set(terms(text))):
        return []  # it repeats a title or a heading, which would pass the check and say nothing
    try:
        chosen = [quote for quote in quotes if supports([quote])]
        if not chosen and len(quotes) > 1 and supports(quotes):
            chosen = list(quotes)
    except EncoderError as error:
        work.step.warnings.append(f"Sentences cannot be checked, so only quotes are shown. {error}")
        return []
    return [_narrowed(work, quote, text) for quote in chosen]


def _as_evidence(work: Work, quote: Quote) -> str:
    passage = work.passages([quote.key])[quote.key]
    source = work.snapshot.evidence(quote.key, passage, passage.page)
    headings = [part for part in source.heading.split(" › ") if part and part != source.title]
    header = " › ".join([f"{source.title} ({source.origin})", *headings])
    return "\n".join([header, passage.text, *passage.notes])


def _narrowed(work: Work, quote: Quote, text: str) -> Quote:
    """Only the part of the passage that holds the sentence's words is highlighted."""
    passage = work.passages([quote.key])[quote.key]
    if passage.kind != "paragraph":
        return quote
    wanted = set(terms(text))
    held = {unit: wanted.intersection(terms(passage.text[slice(*unit)])) for unit in units(passage)}
    ranges = []
    while wanted & held[best := max(held, key=lambda unit: len(held[unit] & wanted))]:
        ranges.append(best)
        wanted -= held[best]
    return quote.model_copy(update={"ranges": sorted(ranges) or quote.ranges})
