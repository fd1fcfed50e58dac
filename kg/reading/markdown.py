"""Markdown, with the extensions that documentation sites use, read through its HTML."""

import html
import re

import yaml
from markdown_it import MarkdownIt

from guidegraph.kg.reading.content import Content, one_line, year_in
from guidegraph.kg.reading.html import read_html
from guidegraph.kg.reading.limits import MAX_NESTING, too_deep

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_CALLOUT = re.compile(r'(?:!!!|\?\?\?\+?|===) +([\w-]*) *(?:"(.*)")?\s*$')
_DECORATION = re.compile(
    r":(?:material|octicons|fontawesome|simple)-[\w-]+:|\{: ?[^{}\n]*\}|\{ ?[#.][a-z][^{}\n]*\}"
    r"|^:::+ *[\w-]*$",
    re.MULTILINE,
)
_FOOTNOTE = re.compile(r"^\[\^([\w-]+)\]: *(.*(?:\n(?: {2,}|\t)\S.*)*)", re.MULTILINE)
_ELEMENTS = """a abbr article aside b big blockquote br button caption center cite code col colgroup
    dd del details div dl dt em figcaption figure font footer h[1-6] header hr i iframe img input
    ins kbd li main mark nav ol p pre s script section small source span strike strong style sub
    summary sup svg path table tbody td tfoot th thead tr u ul video
    label option select textarea math m[ino] mfrac mroot mrow msqrt msub msup mtext"""
# "<LLN or >ULN" is text, though it has the shape of a tag.
_FALSE_TAG = re.compile(rf"<(?!/?(?:{'|'.join(_ELEMENTS.split())})[\s/>]|!--)", re.IGNORECASE)


def read_markdown(source: str) -> Content:
    fields, text = _split_front_matter(source)
    text = _DECORATION.sub("", _unfold_callouts(text))
    text = re.sub(r"(?<=\d)\*(?=\d)", r"\\*", text)  # 2*5 mg and 3*10 mg is not emphasis
    text = re.sub(r"(?<=\w)\^([\w+−-]{1,6})\^", r"<sup>\1</sup>", text)
    text = re.sub(r"(?<=[A-Za-z])~(\w{1,4})~", r"<sub>\1</sub>", text)
    text = re.sub(r"^( *(?:[-*+] +)?)>(?==?\d)", r"\1\\>", text, flags=re.M)  # ">65" is no quote
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(
        ["table", "strikethrough"]
    )
    text = _FOOTNOTE.sub(
        lambda note: f'\n<p id="fn-{note[1]}">{parser.renderInline(note[2])}</p>\n', text
    )
    text = re.sub(r"\[\^([\w-]+)\]", r'<sup><a href="#fn-\1">†</a></sup>', text)
    links: dict[str, object] = {}
    tokens = parser.parse(text, links)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):  # the parser skips what lies deeper
        raise too_deep()
    page = parser.renderer.render(tokens, parser.options, links)
    content = read_html(_FALSE_TAG.sub("&lt;", page))
    dates = (fields.get(key, "") for key in ("year", "updated", "last_updated", "date"))
    content.title = fields.get("title", "")
    content.publisher = fields.get("publisher") or fields.get("organization", "")
    content.year = year_in(" ".join(dates))
    return content


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = dict(re.findall(r"^(title|publisher|year|date): *(.*)", match[1], re.M)) or None
    if not isinstance(fields, dict):
        return {}, text
    strings = {key.lower(): one_line(v) for key, v in fields.items() if isinstance(v, str)}
    return strings, text[match.end() :]


def _unfold_callouts(text: str) -> str:
    """The indented body of `!!! warning "Title"` is Markdown, and the title leads into it."""
    lines: list[str] = []
    depth = 0
    for line in text.split("\n"):
        line = re.sub(r"^\s+", lambda indent: indent[0].expandtabs(4), line)
        if line.strip():
            depth = min(depth, (len(line) - len(line.lstrip(" "))) // 4)
        line = line[4 * depth :]
        if callout := _CALLOUT.match(line):
            title = html.escape(callout[2] or callout[1].capitalize(), quote=False)
            lines += ["", title.rstrip(":") + ":"]
            depth += 1
        else:
            lines.append(line)
    return "\n".join(lines)
