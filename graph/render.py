"""Writes the answer that a person reads."""

from collections.abc import Sequence
from itertools import zip_longest

from guidegraph.graph.answer import Answer, Citation, Status
from guidegraph.graph.body import write_prose, write_quotes, write_table
from guidegraph.graph.citations import Citations
from guidegraph.graph.markdown import escape
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Finding, Quote, Ranked, State, Support, unreferenced
from guidegraph.graph.verify import Verified
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.metadata.languages import language_of
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.query import parse_query

MAY_NOT_ANSWER = "These passages may not answer the question."
CLOSEST = "Closest sources:"
_NOT_FOUND = "The library does not say, as far as I can find. That does not mean safe or unsafe."
_NOT_FOUND_CHINESE = "资料库中未找到这个问题的答案。没有提及并不代表安全或不安全。"
_EVIDENCE_SHOWN = 20
_CLOSEST_SHOWN = 3


def compose(node: NodeContext, state: State, verified: Verified) -> Answer:
    question, support, citations = state.question, state.draft.support, Citations(node)
    is_written = state.draft.is_written
    if state.draft.columns:
        body, claims = write_table(node, verified, citations, state.draft.columns)
    else:
        body, claims = (write_prose if is_written else write_quotes)(node, verified, citations)
    limits = [] if is_written else _limits(state)  # a model names its own gaps
    lost = (
        ["A statement that could not be confirmed was left out."]
        if verified.dropped and claims
        else []
    )
    unanswered = _unique([*state.draft.missing, *limits, *lost])
    doubts = _doubts(support) if claims else []
    silent = ", ".join(state.draft.silent if claims else [])
    note = state.draft.note
    status: Status = "not_found"
    if claims or limits:
        status = "partial" if unanswered or doubts or silent or note else "answered"
    cited = {q.key: None for sentence, _ in verified.statements for q in sentence.quotes}
    evidence = _evidence(node, state.findings, list(cited))

    parts, missing = [f"**{question.emergency}**"] if question.emergency else [], []
    closest: list[Citation] = []
    if question.declined:
        parts.append(question.declined)
    elif status == "not_found":
        # What the nearest passage lacks is said only where it names the cause.
        reasons = [gap for gap in (support.gaps if support else []) if gap.startswith("I do not")]
        reasons += state.draft.missing * bool(is_written or note)
        missing, closest = (
            [question.standalone],
            [] if question.emergency else _closest(node, evidence),
        )
        refusal = _NOT_FOUND_CHINESE if language_of(question.text) == "zh" else _NOT_FOUND
        parts.append(" ".join([refusal, *map(escape, reasons)]))
        parts += [CLOSEST + "".join(f"\n- {escape(c.reference)}" for c in closest)] * bool(closest)
    else:
        missing = [*unanswered, *(doubts[1:] or doubts), *filter(None, [note])]
        parts += [f"*{escape(note)}*"] * bool(note)
        parts += [f"*{escape(' '.join(doubts))}*"] * bool(doubts) + [body]
        if unanswered and is_written:
            parts.append(f"*{escape(' '.join(unanswered))}*")
        elif unanswered:
            opening, joint = ("Not checked", " ") if note else ("Not answered", "; ")
            parts.append(f"**{opening}:** " + joint.join(map(escape, unanswered)))
    if silent:
        missing.append(f"No such warning was found for: {silent}")
        parts.append(
            f"**No such warning was found for:** {escape(silent)}. That does not mean it is safe."
        )
    notes = [*(support.cautions if support and claims else []), *_notes(node, verified)]
    parts += [f"*{escape(note)}*" for note in notes]
    if state.background:
        label = "**From the model's own knowledge, not from your library and not checked:**"
        parts.append(f"{label} {escape(state.background)}")

    steps = [*state.trace, node.step]
    fallbacks = (
        f"The {step.node} step fell back to the extractive reasoner. {step.fallback}"
        for step in steps
        if step.fallback
    )
    warnings = [*fallbacks, *(warning for step in steps for warning in step.warnings)]
    understood, patient = question.text, state.draft.patient or question.patient
    if is_written and question.reworded:
        understood = question.reworded
        patient = parse_query(node.snapshot, understood).patient
    elif not question.declined:
        understood = _as_understood(node)
    return Answer(
        question=understood,
        status=status,
        text="\n\n".join(filter(None, parts)),
        route=question.route,
        urgent=bool(question.emergency),
        confidence=support.confidence if support else None if is_written else 0,
        patient=patient or None,
        claims=claims,
        citations=citations.numbered,
        closest=closest,
        background=state.background,
        missing=missing,
        warnings=_unique([*warnings, *_source_warnings(citations.numbered), *notes]),
        evidence=evidence,
    )


def with_sources(answer: Answer) -> str:
    """The answer's Markdown, followed by its patient and its references."""
    patient = (
        [f"Patient, as understood: {escape(answer.patient.describe())}"] if answer.patient else []
    )
    references = [f"[{c.number}] {escape(c.reference)}" for c in answer.citations]
    return "\n\n".join([answer.text, *patient, *references])


def _as_understood(node: NodeContext) -> str:
    """With its shorthand written out, so that a wrong guess shows."""
    typed = node.question.text
    read = parse_query(node.snapshot, typed, widen=node.options.rewrite).text
    return typed if read == clean(typed) else read


def _doubts(support: Support | None) -> list[str]:
    return [MAY_NOT_ANSWER, *support.gaps] if support and not support.is_sure else []


def _limits(state: State) -> list[str]:
    cut_short = (f for f in state.findings if f.limit and not f.query.optional)
    return [f"{unreferenced(f.query.text)} (the {f.limit} budget ran out)" for f in cut_short]


def _notes(node: NodeContext, verified: Verified) -> list[str]:
    notes = []
    if any(sentence.brief for sentence, _ in verified.statements):
        notes.append("Doses, combinations and further conditions are on the cited pages.")
    if sources := [*node.scope.documents, *node.scope.publishers]:
        chosen = ", ".join(sources) if len(sources) <= 3 else f"{len(sources)} chosen sources"
        notes.append(f"Only this part of the library was searched: {chosen}.")
    return notes


def _source_warnings(citations: Sequence[Citation]) -> list[str]:
    editions = [c for c in citations if c.edition != "current"]
    return [
        *(f"{c.title} ({c.origin}) has been replaced by a newer edition." for c in editions),
        *(f"[{c.number}] was read by OCR. Check it against the page." for c in citations if c.ocr),
        *dict.fromkeys(f"{c.title}: {warning}" for c in citations for warning in c.warnings),
    ]


def _evidence(
    node: NodeContext, findings: Sequence[Finding], cited: Sequence[Key]
) -> list[Evidence]:
    """Each sub-query's candidates in turn, after what was cited unless hops have reordered them."""
    latest = {f.query.text: f for f in findings if f.channel != "relational"}
    turns = zip_longest(*(finding.ranked for finding in latest.values()))
    graph = (candidate for f in findings if f.channel == "relational" for candidate in f.ranked)
    candidates: dict[Key, Ranked] = {}
    for candidate in [*(c for turn in turns for c in turn if c), *graph]:
        candidates.setdefault(candidate.key, candidate)
    has_hopped = any(quote.source for finding in findings for quote in finding.quotes)
    first = list(candidates)[: _EVIDENCE_SHOWN // 2] if has_hopped else []
    keys = list(dict.fromkeys([*first, *cited, *candidates]))[: max(_EVIDENCE_SHOWN, len(cited))]
    return [
        node.snapshot.evidence(key, passage, found.page, found.score)
        if (found := candidates.get(key))
        else node.snapshot.evidence(key, passage, passage.page)
        for key, passage in node.passages(keys).items()
    ]


def _closest(node: NodeContext, evidence: Sequence[Evidence]) -> list[Citation]:
    """The answer names them and does not quote them, so that no number is taken for the answer."""
    pages: dict[tuple[str, int | None], Citation] = {}
    citations = Citations(node)
    for item in evidence:
        if (item.document, item.page) not in pages and len(pages) < _CLOSEST_SHOWN:
            whole = Quote(key=item.key, ranges=[(0, len(item.text))])
            parts = citations.cite(whole, node.passages([item.key])[item.key])
            cited = next((part for part in parts if part.page == item.page), parts[0])
            pages[item.document, item.page] = cited.model_copy(update={"number": len(pages) + 1})
    return list(pages.values())


def _unique(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
