"""Reads the things that a stretch of text enumerates."""

import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from guidegraph.kg.clinical.assertion import NEGATION
from guidegraph.kg.clinical.quantities import find_quantities
from guidegraph.kg.knowledge.recognition import Found, Text
from guidegraph.kg.knowledge.rules.clauses import has_verb
from guidegraph.kg.knowledge.word_classes import (
    AILMENTS,
    FORMS,
    FUNCTION_WORDS,
    QUALIFIERS,
    VERBS,
    is_adjective,
)

_EXAMPLES = r"such as|including|for example|e\.?g\.?|i\.?e\.?|especially|particularly|notably|like"
_SEPARATOR = re.compile(
    r"[(\[]|[)\]]|(?:(?:[,;](?!\d)| •| \+| and/or| (?:and|or)(?: with)?| as well as| plus"
    rf"| accompanied by| (?:{_EXAMPLES}):?)(?=[ ,]))+ ?"
)
_BRACKETED_EXAMPLES = re.compile(rf"[(\[](?:(?:{_EXAMPLES})[,:]? )?([^()\[\]]+)")
_EXAMPLES_FOLLOW = re.compile(rf" ?(?:[(\[](?:{_EXAMPLES})[,:]? |: )")
_SOME_DRUGS = re.compile(r"(?:drugs|agents|medicines|medications) (?:that|which)\b")
_FILLER = re.compile(
    r"(?:\(?(?:[a-z]|[ivx]+|\d{1,2})[.)] |[^\w(\[<>≤≥]+|\d+(?:\.\d+)+ "
    r"|(?:table|box|figure) [\divx][\w.]*"
    r"|(?:an?|the|any|either|both|other|some|certain|also|and|or|then|rarely|possibly|sometimes"
    r"|occasionally|often|usually|typically|mainly|only|having|being|potential|possible|all"
    r"|however|therefore|thus|currently|additionally|furthermore|moreover|overall|similarly|these"
    r"|even(?! as)|clinically|generally|as|using|starting|adding|offering|developing|adopt)\b(?!-)"
    r"|(?:use|presence|development|addition|administration|choice|option|trial|application"
    r"|evidence|cases|reports|diagnosis|onset|(?:increased |higher )?risk|(?:high|low"
    r"|large) doses) of "
    r"|(?:[\w-]+ )?(?:treatment|management|stages?) of |(?:treatment|therapy|monotherapy) with "
    r"|(?:\w+ )?(?:patients?|people|persons|individuals|those|adults|anyone)"
    r" (?:with|who have|who are|on|taking) "
    r"|(?:\S+ ){0,2}(?:course|combination) of )*"
)
_SAME_THING = re.compile(rf"(?:[ -](?:eye )?(?:{'|'.join(sorted(FORMS))})\b|[*†‡®™])*")
_COMPLEMENT = re.compile(r"(?: of|(?:(?<=allergy)|(?<=sensitivity)) to)(?: [\w-]+){1,3}(?=\.?$)")
# Where a phrase's own words end, and what qualifies it begins.
_TAIL = re.compile(
    r" ?(?:[(\[:]|[–—]|- )| (?:in|for|if|when|unless|while|during|after|before|until|at|as|that"
    r"|which|who|where|because|but|since|due to|despite|within|alone|once|twice|daily|only"
    r"|rather than|instead of|compared|leading to|resulting in|caused by|associated with"
    r"|characteri[sz]ed by|requiring|occurring|affecting|involving|depending|according|followed by"
    r"|with(?:out)?|covered|represented|irrespective|regardless|lasting|located|seen|found"
    r"|worldwide)\b"
)
_AFTER_NAME = re.compile(
    r"$|[ ,]*[.:;/]| ?[\d(\[]"
    r"| (?:to|on|by|every|from|using|and|or|of|is|are|can|may|has|have|should)\b"
)
_PARTNER = re.compile(r"(?: \([^)]*\))? (?:with|in combination with|combined with|using) ")
_ASIDES_AND_AMOUNTS = re.compile(r"\([^)]*\)|\d\S* ?\w*")
_MEASURE = re.compile(r"(?:(?!(?:with|in|if|is|are|who|and|at)\b)[a-z][\w-]* ){1,4}")
_LONGEST_THRESHOLD = 120
_VAGUE = re.compile(
    r"(?:\w+ )?(?:(?:other|factor|condition|cause|symptom|sign|feature|effect|event|patient|drug"
    r"|agent|medication|treatment|reaction|problem|type|form|group|risk|change|finding|one|thing"
    r"|complication|combination|way|mechanism|caution)s?|people|unknown|yes|n/a|total|following"
    r"|abnormalit(?:y|ies))$"
    r"|(?:diseases?|disorders?|infections?)$|(?:table|figure|box|section|appendix|none|use)\b"
    r"|(?:number|variety|range|forms?|types?|case|one|part) of\b|(?:results?|leads?) (?:in|to)\b"
    r"|.*\bcategory \w$"
)
_LINKS = frozenset({"of", "to", "the", "a", "an", "on", "from", "or", "and", "than", "over"})
_PREPOSITION = re.compile(r"\b(in|for|with|by|to|of|during) ?$")
_WORDS = re.compile(r"[^\s,]+")
_LONGEST_PHRASE = 8
_LONGEST_TAIL = 600  # characters; bounds the depth to which tails are read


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
    """The stretches between commas and conjunctions, outside brackets and names, less filler."""
    preposition = _PREPOSITION.search(text.lowered, max(0, start - len("during ")), start)
    again = f"{preposition[1]} " if preposition else ""  # as in "in asthma and in pregnancy"
    depth, joined_by, start = 0, "", _skip_filler(text, start, end)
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
            if (first := _skip_filler(text, start, match.start())) < match.start():
                yield Part(first, match.start(), joined_by)
            start, joined_by = match.end(), match[0].strip()
            if joined_by.endswith(("and", "or")) and text.lowered.startswith(again, start, end):
                start += len(again)
    if (first := _skip_filler(text, start, end)) < end:
        yield Part(first, end, joined_by)


def names(text: Text, start: int, end: int, types: Collection[str]) -> list[Item]:
    """The entities of these types that the stretch opens by listing."""
    lowered = text.lowered
    found: list[Item] = []
    waiting: list[Part] = []
    for part in parts(text, start, end):
        item = _name(text, part.start, part.end, types)
        if item is None:
            words = _WORDS.findall(lowered[part.start : part.end].partition("(")[0])
            unknown = len(words) <= 4 and _is_noun_phrase(words)
            if unknown or _SOME_DRUGS.match(lowered, part.start):
                found += _examples(text, part.start, part.end, types)
            if not unknown:
                break
            waiting += [part] if len(words) == 1 else []
            continue
        tail = lowered[item.end : item.stop]
        if (
            found
            and has_verb(tail)
            and not _TAIL.match(tail)
            and part.joined_by.startswith((",", ";"))
        ):
            break  # it is the subject of the next clause
        noun = text.text[item.start : item.end].partition(" ")[2]
        found += [Item(first, last, last, None, noun) for first, last, _ in waiting if noun]
        waiting = []
        examples = _examples(text, item.end, item.stop, types)
        found += [item, *(other for other in examples if _key(other) != _key(item))]
        if (partner := _PARTNER.match(tail)) and len(tail) < _LONGEST_TAIL:
            found += names(text, item.end + partner.end(), item.stop, types)
        elif re.search(r"[a-z]{2}", _ASIDES_AND_AMOUNTS.sub("", tail)):
            break  # what follows belongs to the qualification
    return found


def _key(item: Item) -> str | None:
    return item.head.key if item.head else None


def _examples(text: Text, start: int, end: int, types: Collection[str]) -> list[Item]:
    match = _BRACKETED_EXAMPLES.search(text.lowered, start, end)
    return names(text, *match.span(1), types) if match else []


def _name(text: Text, start: int, end: int, types: Collection[str]) -> Item | None:
    lowered = text.lowered
    for mention in text.within(start, end, types):
        before = _WORDS.findall(lowered, start, mention.start)
        if len(before) > 3 or any(map(_ends_name, before)):
            return None
        own = _COMPLEMENT if mention.type in AILMENTS else _SAME_THING
        after = own.match(lowered, mention.end, end)
        stop = after.end() if after and not has_verb(after[0]) else mention.end
        if _AFTER_NAME.match(lowered, stop, end) or _TAIL.match(lowered, stop, end):
            apart = "called" in before or "/" in "".join(before)
            return Item(mention.start if apart else start, stop, end, mention)
    return None


def _ends_name(word: str) -> bool:
    return word in FUNCTION_WORDS or word in VERBS or word.endswith(("ing", ":", ")", "."))


def phrases(text: Text, start: int, end: int, *, listed: bool = False) -> list[Item]:
    """The noun phrases that the stretch opens by listing, known entities or not.

    Running text must name an entity in one of them. A list item or a cell is `listed`.
    """
    found: list[Item] = []
    shared: int | None = None  # "renal" in "renal or hepatic impairment" waits for its noun
    closed = False  # the series is over, and what follows may belong to a qualification
    series = list(parts(text, start, end))
    for part, following in zip_longest(series, series[1:]):
        if part.joined_by.startswith((";", "•")):
            if not listed and has_verb(text.lowered[part.start : end]):
                break
            closed = False
        if closed and not listed:
            break
        item = _phrase(text, part)
        if item is None or (closed and not item.head):
            closed = True
            continue
        words = _WORDS.findall(text.lowered, item.start, item.end)
        tail = _TAIL.match(text.lowered, item.end, item.stop)
        paired = following is not None and following.joined_by in ("and", "or")
        if not item.head and not tail and (_awaits_noun(words) or (len(words) == 1 and paired)):
            shared = item.start if shared is None else shared
            continue
        if shared is not None and part.joined_by.endswith(("and", "or")):
            item = item._replace(start=shared)
        shared = None
        alone = listed and len(series) == 1
        if item.head or not (_VAGUE.match(" ".join(words)) or (len(words) == 1 and not alone)):
            found.append(item)
        examples = _EXAMPLES_FOLLOW.match(text.lowered, item.end, item.stop)
        if (
            examples
            and item.stop - item.end < _LONGEST_TAIL
            and not (item.head and examples[0].strip() == ":")
        ):
            found += [other for other in phrases(text, examples.end(), item.stop) if other.head]
        closed |= bool(tail and tail[0].strip() not in "([:")
    return found if listed or any(text.within(item.start, item.end) for item in found) else []


def _threshold_end(lowered: str, start: int, end: int) -> int | None:
    """Of a part that opens as "eGFR below 30 mL/min" does."""
    words = lowered[start:end][:_LONGEST_THRESHOLD].replace("²", "2")
    limits = find_quantities(words) if any(map(str.isdigit, words)) else []
    limits = [limit for limit in limits if limit.bound not in ("", "within")]
    if not (limits and _MEASURE.fullmatch(words, 0, limits[0].start)):
        return None
    is_range = limits[1:] and words[limits[0].end : limits[1].start] in (" but ", " and ")
    return start + limits[1 if is_range else 0].end


def _phrase(text: Text, part: Part) -> Item | None:
    lowered, (start, end, _) = text.lowered, part
    if limit := _threshold_end(lowered, start, end):
        return Item(start, limit, end, None)
    mentions = text.within(start, end)
    tails = (
        tail.start()
        for tail in _TAIL.finditer(lowered, start, end)
        if not any(mention.start < tail.start() < mention.end for mention in mentions)
        # A bare noun needs its complement: "changes in mood".
        if tail[0] != " in"
        or " " in lowered[start : tail.start()]
        or text.within(start, tail.start())
    )
    last = start + len(lowered[start : next(tails, end)].rstrip(" .*†‡"))
    words = [word for word in _WORDS.findall(lowered, start, last) if word != "in"]
    if not _is_noun_phrase(words):
        return None
    return Item(start, last, end, _head(text, start, last, text.within(start, last)))


def _awaits_noun(words: list[str]) -> bool:
    return words[-1].endswith(("-", "ed")) or is_adjective(words[-1]) or words[-1] in QUALIFIERS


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
    if {words[0], words[-1]} & FUNCTION_WORDS or (
        len(words) == 1 and re.search(r"(?<!ega)ly$", words[0])
    ):
        return False
    denials = NEGATION.findall(" ".join(words))
    return not any(
        word in VERBS or (word in FUNCTION_WORDS and word not in _LINKS) or word in denials
        for word in words
    )


def _skip_filler(text: Text, start: int, end: int) -> int:
    filler = _FILLER.match(text.lowered, start, end)
    stop = filler.end() if filler else start
    inside = text.within(start, end)
    return next((m.start for m in inside if m.start < stop < m.end), stop)
