"""Reads the things that a stretch of text enumerates."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from guidegraph.kg.knowledge.clauses import has_verb
from guidegraph.kg.knowledge.recognition import Found, Text
from guidegraph.kg.knowledge.wording import (
    FORMS,
    FUNCTION_WORDS,
    NEGATION,
    QUALIFIERS,
    VERBS,
    is_adjective,
)

_EXAMPLES = r"such as|including|for example|e\.?g\.?|i\.?e\.?|especially|particularly|notably|like"
_SEPARATOR = re.compile(
    rf"[(\[]|[)\]]|(?:(?:[,;](?!\d)| •| \+| and/or| and| or| as well as| plus| (?:{_EXAMPLES}):?)(?=[ ,]))+ ?"
)
_BRACKETED_EXAMPLES = re.compile(rf" ?[(\[](?:(?:{_EXAMPLES})[,:]? )?([^()\[\]]+)")
_FILLER = re.compile(
    r"(?:[\W_]+|(?:[a-z]|[ivx]+|\d{1,2})[.)] |\d+(?:\.\d+)+ "
    r"|(?:a|an|the|any|either|both|other|some|certain|also|and|or|then|rarely|possibly|sometimes"
    r"|occasionally|often|usually|typically|mainly|even|only|having|being|potential|possible"
    r"|however|therefore|thus|currently|additionally|furthermore|moreover|overall|similarly|clinically|generally|all|these|as)\b"
    r"|(?:use|presence|development|addition|administration|choice|option|trial|course|application"
    r"|evidence|cases|reports|treatment|management|diagnosis|onset|risk) of |(?:treatment|therapy|monotherapy) with "
    r"|(?:\w+ )?(?:treatment|management) of |(?:an? )?(?:increased|higher) risk of |developing |adopt "
    r"|(?:\w+ )?(?:patients?|people|persons|individuals|those|adults|anyone) (?:with|who have|on|taking) "
    r"|(?:\S+ ){0,2}(?:course|combination) of |using |starting |adding |offering )*"
)
_SAME_THING = re.compile(rf"(?:[ -](?:eye )?(?:{'|'.join(sorted(FORMS))})\b|[*†‡®™])*")
_TAIL = re.compile(
    r" ?(?:[(\[:]|[–—-] )| (?:in|for|if|when|unless|while|during|after|before|until|at|as|that|which"
    r"|who|where|because|but|since|due to|despite|within|alone|once|twice|daily|only|rather than"
    r"|instead of|compared|leading to|resulting in|caused by|associated with|characterized by"
    r"|requiring|occurring|affecting|involving|depending|according|followed by|with(?:out)?|covered"
    r"|accompanied|represented|irrespective|regardless|lasting|located|seen|found)\b"
)
_AFTER_NAME = re.compile(
    r"$|[ ,]*[.:;/]| ?[\d(\[]| (?:to|on|by|every|from|using|and|or|of|is|are|can|may|ha(?:s|ve)|should)\b"
)
_THRESHOLD = re.compile(
    r"(?:(?!(?:with|in|if|is|are|who|and)\b)[a-z][\w-]* ){1,4}(?:(?:less|greater|more|older|younger) than|below|above|over|under|[<>≤≥])"
    r" ?\d[\d.]*(?: ?(?!(?:in|if|with|who|and|or|is|are|for|at)\b)[^\s(\[,;]+){0,3}"
)
_VAGUE = re.compile(
    r"(?:\w+ )?(?:others?|factors?|conditions?|causes?|symptoms?|signs?|features?|effects?|events?"
    r"|patients?|people|drugs?|agents?|medications?|treatments?|reactions?|problems?|types?|forms?"
    r"|groups?|risks?|changes?|findings?|abnormalit(?:y|ies)|complications?|combinations?|ones?|things?|ways?|none|unknown|yes|n/a|total|following|mechanisms?)$"
    r"|^(?:diseases?|disorders?|infections?|table|figure|box|section|appendix)\b(?! of)"
)
_LINKS = frozenset({"of", "to", "the", "a", "an", "on", "from", "or", "and", "than", "over"})
_WORDS = re.compile(r"[^\s,]+")
_LONGEST_PHRASE = 8


class Item(NamedTuple):
    """One thing named: its words are text[start:end], and what qualifies it runs on to `stop`."""

    start: int
    end: int
    stop: int
    head: Found | None  # the entity that it is, or is a case of
    noun: str = ""  # borrowed from a later item: "iron" in "iron or zinc supplements"


class Part(NamedTuple):
    start: int
    end: int
    joined_by: str


def parts(text: Text, start: int, end: int) -> Iterator[Part]:
    """The stretches between commas and conjunctions, outside brackets and names."""
    depth, joined_by = 0, ""
    names = text.within(start, end)
    for match in _SEPARATOR.finditer(text.lowered, start, end):
        if match[0] in "([":
            depth += 1
        elif match[0] in ")]":
            if not depth:
                end = match.start()
                break
            depth -= 1
        elif not depth and not any(m.start < match.start() < m.end for m in names):
            if match.start() > start:
                yield Part(start, match.start(), joined_by)
            start, joined_by = match.end(), match[0].strip()
    if start < end:
        yield Part(start, end, joined_by)


def names(text: Text, start: int, end: int, types: Collection[str]) -> list[Item]:
    """The entities of these types that the stretch opens by listing."""
    found: list[Item] = []
    waiting: list[tuple[int, int]] = []
    for part in parts(text, start, end):
        if _skip_filler(text, part.start, part.end) == part.end:
            continue
        item = _name(text, part.start, part.end, types)
        if item is None:
            words = _WORDS.findall(text.lowered, _skip_filler(text, *part[:2]), part.end)
            if len(words) > 4 or not _is_noun_phrase(words):
                words = _WORDS.findall(text.lowered[part.start : part.end].partition("(")[0])
                if (
                    "(" in text.text[part.start : part.end]
                    and not NEGATION.search(" ".join(words))
                    and not found
                    and re.match(r"\W*(?:drugs|agents|medic)", words[0] if words else "")
                ):
                    found += _examples(text, part.start, part.end, types)
                break
            found += _examples(text, part.start, part.end, types)
            if len(words) == 1:
                waiting.append((part.end - len(words[0]), part.end))
            continue
        if has_verb(text.lowered[item.end : item.stop]) and found and " " not in part.joined_by[1:]:
            if not _TAIL.match(text.lowered, item.end):
                break  # it is the subject of the next clause
        noun = text.text[item.start : item.end].partition(" ")[2]
        found += [Item(first, last, last, None, noun) for first, last in waiting if noun]
        waiting = []
        found.append(item)
        found += _examples(text, item.end, item.stop, types)
        tail = text.lowered[item.end : item.stop]
        if partner := re.match(
            r"(?: \([^)]*\))? (?:with|in combination with|combined with) ", tail
        ):
            found += names(text, item.end + partner.end(), item.stop, types)
        elif re.search(r"[a-z]{2}", re.sub(r"\([^)]*\)|\d\S* ?\w*", "", tail)):
            break  # what follows belongs to the qualification
    return found


def _examples(text: Text, start: int, end: int, types: Collection[str]) -> list[Item]:
    bracket = text.lowered.find("(", start, end)
    match = _BRACKETED_EXAMPLES.match(text.lowered, bracket, end) if bracket >= 0 else None
    return names(text, *match.span(1), types) if match else []


def _name(text: Text, start: int, end: int, types: Collection[str]) -> Item | None:
    lowered = text.lowered
    start = _skip_filler(text, start, end)
    for mention in text.within(start, end, types):
        before = _WORDS.findall(lowered, start, mention.start)
        if len(before) > 3 or any(_ends_name(word) for word in before):
            return None
        after = _SAME_THING.match(lowered, mention.end, end)
        stop = after.end() if after else mention.end
        if _AFTER_NAME.match(lowered, stop, end) or _TAIL.match(lowered, stop, end):
            return Item(start, stop, end, mention)
    return None


def _ends_name(word: str) -> bool:
    return word in FUNCTION_WORDS or word in VERBS or word.endswith(("ing", ":", ")", "."))


def phrases(text: Text, start: int, end: int, *, listed: bool = False) -> list[Item]:
    """The noun phrases that the stretch opens by listing, known entities or not.

    Running text must name an entity in one of them. A list item or a cell is `listed`.
    """
    found: list[Item] = []
    shared: int | None = None  # "renal" in "renal or hepatic impairment" waits for its noun
    closed = False
    for part in parts(text, start, end):
        if (
            part.joined_by.startswith(";")
            and not listed
            and has_verb(text.lowered[part.start : end])
        ):
            break
        first = _skip_filler(text, part.start, part.end)
        if first == part.end:
            continue
        if (limit := _THRESHOLD.match(text.lowered, first, part.end)) and not closed:
            found.append(Item(first, limit.end(), part.end, None))
            continue
        tail = _TAIL.search(text.lowered, first, part.end)
        while tail and any(m.start < tail.start() < m.end for m in text.within(first, part.end)):
            tail = _TAIL.search(text.lowered, tail.end(), part.end)
        last = first + len(text.lowered[first : tail.start() if tail else part.end].rstrip(" .*†‡"))
        words = _WORDS.findall(text.lowered, first, last)
        mentions = text.within(first, last)
        if part.joined_by.startswith((";", "•")):
            closed = False
        if closed and (not listed or not mentions):
            if listed:
                continue
            break
        if not _is_noun_phrase(words):
            if not listed:
                break
            closed = True
            continue
        head = _head(text, first, last, mentions)
        lone = len(words) == 1 and (is_adjective(words[0]) or words[0] in QUALIFIERS)
        if not head and not tail and (lone or _awaits_noun(words)):
            shared = first if shared is None else shared
            continue
        if shared is not None and part.joined_by.endswith(("and", "or")):
            first = shared
        shared = None
        if head or not _VAGUE.match(" ".join(words)):
            found.append(Item(first, last, part.end, head))
        if tail and tail[0].strip() in "([:":
            examples = re.match(
                rf" ?(?:[(\[](?:{_EXAMPLES})[,:]? |: )", text.lowered[tail.start() :]
            )
            if examples:
                inside = phrases(text, tail.start() + examples.end(), part.end)
                found += [item for item in inside if item.head]
        elif tail:
            closed = True
    if listed or any(text.within(item.start, item.end) for item in found):
        return found
    return []


def _awaits_noun(words: list[str]) -> bool:
    return words[-1].endswith("-") or is_adjective(words[-1]) or words[-1].endswith("ed")


def _head(text: Text, start: int, end: int, mentions: list[Found]) -> Found | None:
    """The entity of which the phrase is a case: "severe liver disease", not "duration of gout"."""
    if mentions and mentions[-1].end == end:
        before = _WORDS.findall(text.lowered, start, mentions[-1].start)
        if not FUNCTION_WORDS.intersection(before) or before[-2:] == ["history", "of"]:
            return mentions[-1]
    return None


def _is_noun_phrase(words: list[str]) -> bool:
    if not 0 < len(words) <= _LONGEST_PHRASE or not re.search(r"[a-z]{2}", words[0] + words[-1]):
        return False
    if (
        words[0] in FUNCTION_WORDS
        or words[-1] in FUNCTION_WORDS
        or words[-1].endswith("ly")
        and len(words) == 1
    ):
        return False
    return not any(
        word in VERBS or (word in FUNCTION_WORDS and word not in _LINKS) or NEGATION.fullmatch(word)
        for word in words
    )


def _skip_filler(text: Text, start: int, end: int) -> int:
    filler = _FILLER.match(text.lowered, start, end)
    stop = filler.end() if filler else start
    inside = text.within(start, end)
    return next((m.start for m in inside if m.start < stop < m.end), stop)
