"""Writes the answer that a person reads."""

from collections.abc import Sequence
from itertools import zip_longest

from guidegraph.graph.answer import Answer, Citation, Claim, Status
from guidegraph.graph.citations import Citations
from guidegraph.graph.excerpts import excerpt_lines, footnotes
from guidegraph.graph.markdown import escape
from guidegraph.graph.state import Candidate, Finding, Sentence, State, unreferenced
from guidegraph.graph.triage import missing_context
from guidegraph.graph.verify import Verified
from guidegraph.graph.work import Work
from guidegraph.kg.languages import language_of
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.text import word_count

_NOT_FOUND = "The library does not say, as far as I can find. That does not mean safe or unsafe."
_NOT_FOUND_CHINESE = "资料库中未找到这个问题的答案。没有提及并不代表安全或不安全。"
_EVIDENCE_SHOWN = 20
_CLOSEST_SHOWN = 3
_HEADING_WORDS = 14


def compose(work: Work, state: State, verified: Verified) -> Answer:
    question, citations = state.question, Citations(work)
    body, claims = _body(work, verified, citations)
    needed = [finding for finding in state.findings if not finding.query.optional]
    limits = [
        *(
            f"{unreferenced(f.query.text)} (the {f.limit} budget ran out)"
            for f in needed
            if f.limit
        ),
        *(f"The model's part (the {s.limit} budget ran out)" for s in state.trace if s.limit),
    ]
    missing = _unique(
        [
            *state.draft.missing,
            *limits,
            *(["A statement that could not be confirmed."] if verified.dropped and claims else []),
        ]
    )
    status: Status = "not_found"
    if claims or limits:
        status = "partial" if missing or state.draft.silent else "answered"
    cited = {q.key: None for sentence, _ in verified.statements for q in sentence.quotes}
    evidence = _evidence(work, state.findings, list(cited))

    parts = [f"**{question.emergency}**"] if question.emergency else []
    if question.declined:
        parts.append(question.declined)
    elif status == "not_found":
        missing = [question.text]
        parts.append(_NOT_FOUND_CHINESE if language_of(question.text) == "zh" else _NOT_FOUND)
        parts += [] if question.emergency else [_closest(evidence)]
    else:
        parts.append(body)
        if missing:
            parts.append("**Not answered:** " + "; ".join(map(escape, missing)))
    if silent := ", ".join(state.draft.silent if claims else []):
        missing.append(f"No such warning was found for: {silent}")
        parts.append(
            f"**No such warning was found for:** {escape(silent)}. That does not mean it is safe."
        )
    notes = _cautions(question.text, claims)
    if any(sentence.brief for sentence, _ in verified.statements):
        notes.append("Doses, combinations and further conditions are on the cited pages.")
    if sources := [*work.scope.documents, *work.scope.publishers]:
        chosen = ", ".join(sources) if len(sources) <= 3 else f"{len(sources)} chosen sources"
        notes.append(f"Only this part of the library was searched: {escape(chosen)}.")
    parts += [f"*{note}*" for note in notes]
    if state.background:
        label = "**From the model's own knowledge, not from your library and not checked:**"
        parts.append(f"{label} {escape(state.background)}")

    steps = [*state.trace, work.step]
    return Answer(
        question=question.text,
        status=status,
        text="\n\n".join(filter(None, parts)),
        route=question.route,
        urgent=bool(question.emergency),
        claims=claims,
        citations=citations.numbered,
        background=state.background,
        missing=missing,
        warnings=_unique(
            [
                *(
                    f"The {s.node} step fell back to the extractive reasoner. {s.fallback}"
                    for s in steps
                    if s.fallback
                ),
                *(warning for step in steps for warning in step.warnings),
                *_source_warnings(citations.numbered),
                *notes,
            ]
        ),
        evidence=evidence,
    )


def with_sources(answer: Answer) -> str:
    """The answer's Markdown, followed by its references."""
    references = [f"[{c.number}] {escape(c.reference)}" for c in answer.citations]
    return "\n\n".join([answer.text, *references])


def _body(work: Work, verified: Verified, citations: Citations) -> tuple[str, list[Claim]]:
    text, claims = "", []
    previous, last_place, shown = None, None, set[tuple[str, str]]()
    for sentence, verdict in verified.statements:
        passages = work.passages(quote.key for quote in sentence.quotes)
        cited = [c for quote in sentence.quotes for c in citations.cite(quote, passages[quote.key])]
        lines, notes = _wording(work, sentence)
        marks = "".join(f"[{citation.number}]" for citation in cited)
        label = _label(cited, with_heading=verdict == "quoted" and not sentence.brief)
        label += "; read from the page's image, unchecked" if verdict == "from_image" else ""
        first, *rest = [_markdown(indent, line) for indent, line in lines]
        if sentence.label:
            first = f"- **{escape(sentence.label)}**" + (f": {first}" if first else "")
            rest = [f"  {line}" for line in rest]
        notes = [note for note in notes if (label, note) not in shown]
        place = (cited[0].document, cited[0].heading, label)
        is_sibling = place == last_place and verdict == "quoted" and not sentence.label
        block = [f"{first} {marks}" + ("" if is_sibling else f" *({label})*"), *rest]
        shown, last_place = shown | {(label, note) for note in notes}, place
        if notes:
            block.append("\n" + " ".join(f"Footnote: {escape(note)}" for note in notes))
        kind = "item" if sentence.label else verdict
        joint = {"item": "\n", "checked": " "}.get(kind, "\n\n") if kind == previous else "\n\n"
        text, previous = text + joint + "\n".join(block), kind
        plain = "\n".join(line for _, line in lines) or sentence.label
        claims.append(Claim(text=plain, citations=[c.number for c in cited], verdict=verdict))
    return text.strip(), claims


def _wording(work: Work, sentence: Sentence) -> tuple[list[tuple[int, str]], list[str]]:
    """Its lines, each with its depth in a list, and the footnotes that go with them."""
    if sentence.text:
        return [(0, sentence.text)], []
    quote = sentence.quotes[0]
    if sentence.brief and quote.fact:
        return [(0, "; ".join(quote.fact.conditions))], []
    passage = work.passages([quote.key])[quote.key]
    return excerpt_lines(passage, quote.ranges), footnotes(passage)


def _markdown(depth: int, line: str) -> str:
    return ("  " * (depth - 1) + "- " if depth else "") + escape(line)


def _label(cited: Sequence[Citation], *, with_heading: bool) -> str:
    parts = _unique([citation.origin for citation in cited])
    if with_heading:
        # A quote seldom names its own subject, so the reader needs to see what it stands under.
        path = cited[0].heading.split(" › ")
        path = path[1:] if path[1:] and path[0] == cited[0].title else path
        shown = path[-2:] if word_count(" ".join(path[-2:])) <= _HEADING_WORDS // 2 else path[-1:]
        words = ", ".join(shown).split()
        parts.append(" ".join(words[:_HEADING_WORDS]) + "…" * (len(words) > _HEADING_WORDS))
    if any(citation.ocr for citation in cited):
        parts.append("read by OCR")
    return escape("; ".join(filter(None, parts)))


def _cautions(question: str, claims: Sequence[Claim]) -> list[str]:
    unknown = missing_context(question, " ".join(claim.text for claim in claims)) if claims else []
    if not unknown:
        return []
    return [f"This depends on the patient's {' and '.join(unknown)}, which you did not give."]


def _source_warnings(citations: Sequence[Citation]) -> list[str]:
    editions = [c for c in citations if c.edition != "current"]
    return [
        *(f"{c.title} ({c.origin}) has been replaced by a newer edition." for c in editions),
        *(f"[{c.number}] was read by OCR. Check it against the page." for c in citations if c.ocr),
    ]


def _evidence(work: Work, findings: Sequence[Finding], cited: Sequence[Key]) -> list[Evidence]:
    """What was cited, and then each sub-query's candidates in turn."""
    latest = {f.query.text: f for f in findings if f.channel != "relational"}
    turns = zip_longest(*(finding.ranked for finding in latest.values()))
    graph = (candidate for f in findings if f.channel == "relational" for candidate in f.ranked)
    candidates: dict[Key, Candidate] = {}
    for candidate in [*(c for turn in turns for c in turn if c), *graph]:
        candidates.setdefault(candidate.key, candidate)
    keys = list(dict.fromkeys([*cited, *candidates]))[: max(_EVIDENCE_SHOWN, len(cited))]
    return [
        work.snapshot.evidence(key, passage, found.page, found.score)
        if (found := candidates.get(key))
        else work.snapshot.evidence(key, passage, passage.page)
        for key, passage in work.passages(keys).items()
    ]


def _closest(evidence: Sequence[Evidence]) -> str:
    """Named but not quoted, so that no neighbour's number is taken for the answer."""
    pages: dict[tuple[str, int | None], str] = {}
    for item in evidence:
        pages.setdefault((item.document, item.page), item.reference)
    lines = "".join(f"\n- {escape(page)}" for page in list(pages.values())[:_CLOSEST_SHOWN])
    return f"Closest sources:{lines}" if lines else ""


def _unique(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
