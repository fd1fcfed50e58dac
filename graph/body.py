"""The statements of an answer, each with its marks and its source's name."""

from collections import Counter
from collections.abc import Sequence

from guidegraph.graph import quotation
from guidegraph.graph.answer import Citation, Claim
from guidegraph.graph.citations import Citations
from guidegraph.graph.markdown import escape, escape_inline
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Sentence
from guidegraph.graph.verify import Verified
from guidegraph.kg.excerpts import excerpt_lines, footnotes, joined
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import word_count

_HEADING_WORDS = 8
_TITLE_WORDS = 4
_CHANGES = ("Before:", "After:", "Only before:", "Only after:")


def write_prose(
    node: NodeContext, verified: Verified, citations: Citations
) -> tuple[str, list[Claim]]:
    """A model's sentences, in the layout that it gave them. A source is named where it changes."""
    blocks: list[list[str]] = []  # each one's lines
    claims, previous, last_label = [], "", ""
    for sentence, verdict in verified.statements:
        passages = node.passages(quote.key for quote in sentence.quotes)
        cited = [c for quote in sentence.quotes for c in citations.cite(quote, passages[quote.key])]
        cited.sort(key=lambda citation: citation.number)
        marks, label = "".join(f"[{c.number}]" for c in cited), _label(node, cited, None)
        layout = sentence.layout if cited or sentence.layout == "row" else "heading"
        if verdict == "from_image":
            marks += f" *({label}; read from the page's image)*"
        elif label != last_label and layout not in ("row", "heading"):
            marks += f" *({label})*"
        last_label = "" if layout in ("row", "heading") else label
        if layout == "row":
            is_new = previous != "row" or not cited
            blocks += [[]] * is_new
            blocks[-1] += quotation.written_row(sentence.text, marks, blocks[-1])
        elif layout == "heading":
            blocks.append([f"**{escape(sentence.text)}**"])
        elif layout == "same" and previous in ("paragraph", "bullet"):
            blocks[-1][-1] += f" {escape(sentence.text)} {marks}"
        else:
            blocks += [] if layout == previous == "bullet" else [[]]
            blocks[-1].append("- " * (layout == "bullet") + f"{escape(sentence.text)} {marks}")
        if layout != "same" or previous not in ("paragraph", "bullet"):
            previous = "paragraph" if layout == "same" else layout
        numbers = [citation.number for citation in cited]
        claims += [Claim(text=sentence.text, citations=numbers, verdict=verdict)] * bool(cited)
    return "\n\n".join("\n".join(lines) for lines in blocks), claims


def write_quotes(
    node: NodeContext, verified: Verified, citations: Citations
) -> tuple[str, list[Claim]]:
    blocks: list[list[str]] = []  # each one's lines
    claims, shown, pending = [], set[str](), list[str]()
    previous, last_label, last_passage, last_item = "", "", None, ""
    for sentence, verdict in verified.statements:
        passages = node.passages(quote.key for quote in sentence.quotes)
        cited = [c for quote in sentence.quotes for c in citations.cite(quote, passages[quote.key])]
        passage, marks = passages[sentence.quotes[0].key], "".join(f"[{c.number}]" for c in cited)
        is_quoted, is_gathered = not sentence.brief, bool(sentence.quotes[0].label)
        label = _label(
            node,
            cited[:1] if is_quoted else cited,
            passage if is_quoted and not is_gathered else None,
        )
        kind = "item" if sentence.label else "row" if is_quoted and passage.cells[1:] else verdict
        goes_on = kind == previous == "item"
        if kind == previous == "row" and label == last_label and last_passage:
            goes_on = quotation.fits_one_table(passage, last_passage)

        if not goes_on:
            blocks += [[" ".join(pending)]] if pending else []
            pending = []
        if kind == "row":
            blocks += [] if goes_on else [[f"*({label})*"], []]
            blocks[-1] += quotation.table(
                passage, sentence.quotes[0], marks, with_header=not goes_on
            )
        else:
            first, *rest = _lines(sentence, passage, is_further=sentence.label == last_item)
            is_sibling = (
                label == last_label and kind == previous and (kind == "quoted" or is_gathered)
            )
            is_sibling |= is_gathered and sentence.brief
            first += f" {marks}" + ("" if is_sibling else f" *({label})*")
            blocks += [] if goes_on else [[]]
            blocks[-1] += [first, *rest]
        notes = [
            note
            for note in footnotes(passage)
            if is_quoted and not is_gathered and note not in shown
        ]
        pending += [f"Footnote: {escape(note)}" for note in notes]
        shown.update(notes)
        previous, last_label, last_passage, last_item = kind, label, passage, sentence.label
        numbers = [citation.number for citation in cited]
        claims.append(Claim(text=_plain(sentence, passage), citations=numbers, verdict=verdict))
    blocks += [[" ".join(pending)]] if pending else []
    return "\n\n".join("\n".join(lines) for lines in blocks), claims


def write_table(
    node: NodeContext, verified: Verified, citations: Citations, columns: Sequence[str]
) -> tuple[str, list[Claim]]:
    lines, claims = [quotation.table_row(columns), quotation.table_row(["-"] * len(columns))], []
    for sentence, verdict in verified.statements:
        quote = sentence.quotes[0]
        passage = node.passages([quote.key])[quote.key]
        cited, text = citations.cite(quote, passage), joined(passage, quote.ranges)
        source = _label(node, cited[:1], None)
        change = (
            escape(sentence.label.partition(":")[0]) if sentence.label.startswith(_CHANGES) else ""
        )
        marks = "".join(f"[{citation.number}]" for citation in cited)
        name = f"**{change}**: {source}" if change else source
        words = escape_inline(" ".join(text.replace(" | ", "; ").split()))
        lines.append(quotation.table_row([name, f"{words} {marks}"]))
        claims.append(Claim(text=text, citations=[c.number for c in cited], verdict=verdict))
    return "\n".join(lines), claims


def _plain(sentence: Sentence, passage: Passage) -> str:
    quote = sentence.quotes[0]
    if quote.label:
        return sentence.label if sentence.brief else joined(passage, quote.ranges)
    if sentence.brief and quote.fact:
        return "; ".join(quote.fact.conditions) or sentence.label
    return "\n".join(line for _, line in excerpt_lines(passage, quote.ranges))


def _lines(sentence: Sentence, passage: Passage, *, is_further: bool) -> list[str]:
    """`is_further` if it is one more quote for the item before it."""
    quote = sentence.quotes[0]
    if quote.label:
        lines = ["" if sentence.brief else escape(joined(passage, quote.ranges))]
        if is_further:
            return [f"  - {lines[0]}"]
    elif sentence.brief and quote.fact:
        lines = [escape("; ".join(quote.fact.conditions))]
    else:
        lines = quotation.prose(passage, quote)
    if not sentence.label:
        return lines
    first = f"- **{escape(sentence.label)}**" + (
        f": {lines[0].removeprefix('- ')}" if lines[0] else ""
    )
    return [first, *(f"  {line}" for line in lines[1:])]


def _label(node: NodeContext, cited: Sequence[Citation], quoted: Passage | None) -> str:
    """A quote seldom names its own subject, so the reader needs to see what it stands under."""
    shelf = Counter(entry.publisher for entry in node.snapshot.catalog.by_id.values())
    parts = []
    for citation in cited:
        is_ambiguous = citation.publisher and shelf[citation.publisher] > 1
        title = f"{_short_title(node, citation.title)}, " if is_ambiguous else ""
        parts.append(title + citation.origin)
    if quoted:
        path = [part for part in quoted.path if part != cited[0].title][-2:]
        path = path if word_count(" ".join(path)) <= _HEADING_WORDS else path[-1:]
        parts.append(_opening(", ".join(path), _HEADING_WORDS))
    if any(citation.ocr for citation in cited):
        parts.append("read by OCR")
    return escape("; ".join(dict.fromkeys(filter(None, parts))))


def _short_title(node: NodeContext, title: str) -> str:
    """A long title often opens with words that the publisher's others share."""
    name = title.partition(":")[0]
    if word_count(name) <= _TITLE_WORDS:
        return name
    named = node.snapshot.knowledge.mentions_in(title, -1)
    subjects = (mention.text for mention in named if mention.type in ("disease", "drug"))
    short = next(subjects, None) or _opening(name, _TITLE_WORDS)
    return short[0].upper() + short[1:]


def _opening(text: str, count: int) -> str:
    words = text.split()
    return " ".join(words[:count]) + "…" * (len(words) > count)
