"""A document's title, from its cover, its properties or, last, its file's name."""

import html
import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import median

from rapidfuzz import fuzz, utils

from guidegraph.kg.metadata.front_matter import FrontMatter
from guidegraph.kg.metadata.publishers import short_name
from guidegraph.kg.reading.content import Block, Content

_LONGEST = 250
_SMALL_WORDS = re.compile(r"an?|and|at|by|for|from|in|of|on|or|the|to|with", re.IGNORECASE)
_NO_TITLE = re.compile(
    r"\W*(?:[\d.]+ )?(?:untitled.*|title|document ?\d*|home|index|abstract|background|overview"
    r"|scope|introduction|summary|recommendations?|(?:table of )?contents|preface|foreword|purpose"
    r"|draft|(?:clinical |practice )*guidelines?|(?:original |review |research )*article|review"
    r"|research|open access|supplementa\w+ \w+|main text|key points|目 ?录|前 ?言"
    r"|(?:slide|sheet|page|layout|presentation|book) ?\d+|(?:word|powerpoint) \w+)\W*"
    r"|.*(?:https?:|www\.|©|\\|\w_\w+_|\.(?:docx?|pdf|indd|qx[dp]|rtf|xlsx?|pptx?|html?)\b).*"
    r"|microsoft \w+ - .*|[^ ]*\d[^ ]*[/-][^ ]*",
    re.IGNORECASE,
)
_KIND = re.compile(r"guid|manual|handbook|protocol|recommendation|statement|指南|共识", re.I)
_ISSUER = re.compile(r"ministry|department|programm?e?\b|society|college|hospital|trust", re.I)
_PART = re.compile(r"(?:section|part|chapter|volume|module|annex|book) [\dIVXA-F]+\b", re.I)
_US_LABEL = re.compile(r"([A-Z][A-Z\d ,/-]+?) ?- ([a-z][a-z\d ,/-]+)")
_HIGHLIGHTS = re.compile(r"information needed to use (.{3,120}?) safely")
_LABEL_KIND = re.compile(
    r"product (?:monograph|information)"
    r"|(?:including )?patient (?:medication )?information(?: leaflet)?"
    r"|package (?:leaflet|insert)(?:: information for the \w+)?|(?:\w+ ){0,2}data sheet"
    r"|(?:professional|prescribing) information|medication guide",
    re.IGNORECASE,
)
_PRODUCT = re.compile(r"1\.? name of the medicinal product:? *(.*)", re.IGNORECASE)


def us_label_drug(content: Content) -> str:
    """The drug and its form, if this is a US drug label as the FDA and DailyMed set them out."""
    blocks = [block.text for block in content.blocks if block.kind != "furniture"]
    sections = ("INDICATIONS AND USAGE", "INDICATIONS & USAGE", "PACKAGE LABEL")
    named = _US_LABEL.match(blocks[0]) if blocks else None
    if named and any(section in text for text in blocks for section in sections):
        brand, generic = named[1].lower(), named[2].strip(" ,")
        return generic.capitalize() if brand in generic else f"{brand.title()} ({generic})"
    highlights = _HIGHLIGHTS.search(" ".join(blocks[:30]))
    if not highlights:
        return ""
    brand = _tidy(highlights[1])
    pattern = rf"{re.escape(brand)}[®™]? ?(\([a-z][^()]*\)(?: [A-Za-z-]+s\b| injection)?)"
    full = re.search(pattern, " ".join(blocks[:30]))
    return brand.capitalize() + (f" {full[1].lower()}" if full else "")


def find_title(content: Content, front: FrontMatter, file_words: list[str]) -> str:
    if drug := us_label_drug(content):
        return f"{drug}: prescribing information"
    if product := _european_label_product(content.blocks[:20]):
        return f"{product}: summary of product characteristics"
    if label := _named_after_its_kind(content.blocks[:20]):
        return label
    text = " ".join([*front.cover, *(block.text for block in content.blocks[:2000])])
    hint = _tidy(html.unescape(content.title))
    hint = hint if _could_be_title(hint) else ""
    if any(block.page for block in content.blocks):
        heads = [head for head in front.running_heads if len(head.split()) > 3]
        agreeing = (head for head in heads if hint.startswith(head))
        candidates = [_on_cover(content.blocks, hint, heads), *agreeing, hint, *heads]
    else:
        candidates = _without_pages(content.blocks, hint, text)
    candidates.append(_from_file_name(file_words, text, must_occur=True))
    candidates += [block.text for block in content.blocks[:40] if block.kind == "heading"]
    title = next((c for c in map(_tidy, candidates) if _could_be_title(c)), "")
    return recased(title, text) or _from_file_name(file_words, text, must_occur=False)


def recased(line: str, text: str) -> str:
    """A line set in capitals, in title case, but for what the text never writes otherwise."""
    if not line.isupper():
        return line
    lower = {word.lower() for word in re.findall(r"\w+", text) if not word.isupper()}

    def word(match: re.Match[str]) -> str:
        if match.start() and _SMALL_WORDS.fullmatch(match[0]) and match[0] != "A":
            return match[0].lower()
        is_word = match[0].lower() in lower or len(match[0]) > 5
        return match[0].capitalize() if is_word and not _is_publisher(match[0]) else match[0]

    return re.sub(r"[\w'’]+", word, line)


def _is_publisher(word: str) -> bool:
    return short_name(word.lower()) == word.upper() and word.isalpha()


def _tidy(title: str) -> str:
    return " ".join(re.sub("[®™]", "", title).split()).strip(" .:*†‡|#")


def _could_be_title(text: str) -> bool:
    is_publisher = short_name(text) != text or _is_publisher(text)
    has_word = bool(re.search(r"[^\W\d]{3}|[\u4e00-\u9fff]{2}", text))
    return has_word and len(text) <= _LONGEST and not (_NO_TITLE.fullmatch(text) or is_publisher)


def _european_label_product(blocks: list[Block]) -> str:
    for block, following in pairwise(blocks):
        if named := _PRODUCT.fullmatch(block.text):
            return _tidy(named[1] or following.text)[:120]
    return ""


def _named_after_its_kind(blocks: list[Block]) -> str:
    """A cover that says "Product Monograph" goes on to name the product."""
    lines = [_tidy(b.text) for b in blocks if b.kind != "furniture" and b.page in (None, 1)]
    kinds = [position for position, line in enumerate(lines) if _LABEL_KIND.fullmatch(line)]
    if not kinds or not (after := [line for line in lines[kinds[-1] + 1 :] if line]):
        return ""
    brand = re.sub(r"^Pr ?(?=[A-Z])", "", after[0])  # Canada's sign for a prescription drug
    generic = re.match(r"\(?([a-z][a-z ,/-]+)", after[1]) if after[1:] else None
    if len(brand.split()) > 8:
        return ""
    named = f"{brand} ({generic[1].strip(' ,')})" if generic else brand
    return f"{named}: {lines[kinds[0]].lower().partition(':')[0]}"


def _without_pages(blocks: list[Block], hint: str, text: str) -> list[str]:
    readable = [block for block in blocks if block.kind != "furniture"]
    heading = next((block for block in readable[:4] if block.kind == "heading"), None)
    peers = [b for b in readable if heading and b.kind == "heading" and b.level <= heading.level]
    # One of several headings of its rank names a section, unless it opens the document.
    leads = heading and (len(peers) == 1 or heading is readable[0])
    caption = next((block.caption for block in readable[:3] if block.caption), "")
    caption = re.sub(r"(?i)^table \w+[.:]? ", "", caption)
    # A web page's title ends with its site's name; a template's title is about something else.
    hint = hint.split(" | ")[0]
    opening = text[:20_000].lower()
    fits = any(word in opening for word in re.findall(r"\w{4,}|[\u4e00-\u9fff]", hint.lower()))
    fits = fits or not (heading and heading.level == 1)  # then nothing in it looks like a title
    return [hint if fits else "", heading.text if heading and leads else "", hint, caption]


def _size(block: Block) -> float:
    return median(span.bottom - span.top for span in block.spans) if block.spans else 0.0


def _is_upright(block: Block) -> bool:
    """A word that runs up the margin or an axis is tall, though its type is small."""
    widths = [(s.right - s.left) / max(s.end - s.start, 1) for s in block.spans]
    return bool(widths) and median(widths) > 0.15 * _size(block)


def _on_cover(blocks: list[Block], hint: str, heads: list[str]) -> str:
    """The largest type on the first page, with the lines that complete it."""
    cover = [b for b in blocks if b.page == 1 and _is_upright(b)]
    sizes = Counter[float]()
    for block in cover if sum(len(block.text) for block in cover) > 1500 else blocks[:400]:
        sizes[round(_size(block), 3)] += len(block.text)
    body = sizes.most_common(1)[0][0]
    candidates = [
        block
        for block in cover
        if _could_be_title(_tidy(block.text))
        and not re.search(r"[a-z]{3}\. [A-Z].*\.$", block.text)
        and (block.kind == "heading" or _size(block) > 1.15 * body)
    ]
    if not candidates:
        return ""
    largest = max(map(_size, candidates))
    large = [block for block in candidates if _size(block) >= 0.95 * largest]
    # Of lines in one size, the issuing body's often stands above the title.
    named = [b for b in large if _KIND.search(b.text) and len(b.text.split()) > 3]
    main = named[0] if named and _ISSUER.search(large[0].text) else large[0]
    # Where a series is named as large as the work, the running head repeats the work's name.
    rivals = [block for block in candidates if _size(block) >= 0.85 * largest]
    repeated = max(rivals, key=lambda block: _share_repeated(block.text, heads))
    if _share_repeated(main.text, heads) < 0.5 < _share_repeated(repeated.text, heads):
        main = repeated
    if len(hint.split()) > 3 and len(main.text.split()) <= 3:  # a journal's name over the title
        main = next((block for block in candidates if _alike(block.text, hint)), main)
    title = _completed(cover, cover.index(main))
    # The properties spell it better than the page can, if they hold all of it.
    holds_it = (
        len(hint) >= 0.95 * len(_tidy(title))
        and fuzz.partial_ratio(title, hint, processor=utils.default_process) >= 90
    )
    has_site_name = re.match(rf"{re.escape(_tidy(title))} [-|] ", hint)
    return hint if holds_it and not has_site_name else title


def _share_repeated(text: str, heads: list[str]) -> float:
    """The share of its words that stand in a row in a running head, if they are several."""
    words = utils.default_process(text).split()
    matchers = (SequenceMatcher(None, words, utils.default_process(h).split()) for h in heads)
    longest = max((matcher.find_longest_match().size for matcher in matchers), default=0)
    return longest / len(words) if longest > 3 else 0.0


def _alike(text: str, other: str) -> bool:
    return fuzz.ratio(text, other, processor=utils.default_process) >= 85


def _completed(cover: list[Block], position: int) -> str:
    main = cover[position]
    title = main.text
    if position and _ends_open(cover[position - 1].text) and len(cover[position - 1].text) < 100:
        title = f"{cover[position - 1].text} {title}"
    for previous, block in zip(cover[position:], cover[position + 1 : position + 4], strict=False):
        gap = block.spans[0].top - previous.spans[-1].bottom
        is_close = -_size(main) < gap < 2 * _size(main)
        runs_on = _ends_open(title) or (is_close and block.text[0].islower())
        is_as_large = is_close and _size(block) >= 0.95 * _size(main) and "," not in block.text
        is_part = _PART.match(block.text) and (is_close or len(cover) < 12)
        if len(title) + len(block.text) > _LONGEST or not _could_be_title(_tidy(block.text)):
            break
        if runs_on or (is_as_large and not is_part):
            is_subtitle = not runs_on and _KIND.search(block.text) and len(title.split()) > 3
            title += (": " if is_subtitle else " ") + block.text
        elif is_part:
            return f"{_tidy(title)}: {block.text}"
        else:
            break
    return title


def _ends_open(text: str) -> bool:
    if re.search(r"[a-z] A$", text):  # "Annex A"
        return False
    return text.endswith((":", ",", "–", "—")) or bool(_SMALL_WORDS.fullmatch(text.split()[-1]))


def _from_file_name(words: list[str], text: str, must_occur: bool) -> str:
    """The name's words, in capitals where the text has them so."""
    used = set(re.findall(r"\w+", text))
    lower = {word.lower() for word in used}
    if must_occur and not any(len(w) > 3 and w.isalpha() and w.lower() in lower for w in words):
        return ""
    cased = [w.upper() if w.upper() in used and w not in used and len(w) < 7 else w for w in words]
    title = " ".join(cased)
    return title[:1].upper() + title[1:]
