"""Finds a document's recommendations: by its own numbers, grades and tables, or by their words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from guidegraph.kg.clinical.sections import is_background, roles_of
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.excerpts import joined, overlaps
from guidegraph.kg.knowledge.recommendations.grades import graded_row, grades_in
from guidegraph.kg.knowledge.recommendations.statements import DATE_TAG, Part, Said, sentences_of
from guidegraph.kg.knowledge.rules.cautions import cautions_in, is_advisory, section_role
from guidegraph.kg.knowledge.rules.clauses import has_verb
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.snapshot import Snapshot, document_passages, per_snapshot
from guidegraph.kg.text import sentence_ranges, word_count, words

_NUMBER = re.compile(
    r"(?:(?P<plain>\d+(?:\.\d+)+[a-z]?|R\d+)[.:]?|(?:Summary Statement|Recommendation|Statement) "
    r"(?P<named>\d+(?:\.\d+)*[a-z]?)[.:])\s+(?=[A-Z(\"'‘“]|e[A-Z])"
)
_COMMANDS = (
    "offer|consider|do not|avoid|give|use|start|prescribe|refer|treat|add|stop|check|measure|test"
    "|screen|monitor|review|assess|reduce|aim|apply|administer|continue|discontinue|withhold|ask"
    "|switch|repeat|admit|advise|discuss|ensure|explain|provide|perform|initiate|inform|encourage"
    "|evaluate|obtain|take|tell|counsel|instruct|titrate|be aware"
)
_ADVISES = re.compile(
    r"\b(?:should|must)\b(?! (?:\w+ )?(?:be )?(?:noted|interpreted|remembered|emphasi[sz]ed))"
    r"|\b(?:is|are|be|not|strongly) (?:\w+ly |also |still |not )?"
    r"(?:recommended|advised|suggested|contraindicated)|\bmay be considered\b|\bis reasonable to\b"
    r"|\b(?:recommends|suggests(?! that)|we (?:recommend|suggest))\b|\brecommended \w* ?dos"
    rf"|(?:^|^(?:if|when|for|in|before|after)\b[^.]*?, )(?:{_COMMANDS}) (?!of |is |was |has |and )"
)
_REPORTS = re.compile(
    r"\b(?:previous|earlier|former)(?:ly)? (?:\w+ ){0,3}(?:recommend|guid|edition|version)"
    r"|\b(?:was|were|had been) (?:\w+ )?recommended|\b(?:future|further) (?:research|stud|trial)"
    r"|\b(?:research|studies|trials) (?:should|is needed|are needed)|\bet al\b|\bcommittee\b"
    r"|\b(?:this|these|the) (?:guidelines?|document|parameters?|report) (?:should|must)|copyright"
)
_ASIDE = re.compile(
    r"(?i)glossary|terms used|definitions?$|disclaimer|responsibility|context$|of others"
)
_EXPLAINS = re.compile(
    r"(?i)for a short explanation|why the committee made|full details of the evid"
)
_TABLE_OF_THEM = re.compile(r"(?i)(?:table|box) \w+\W+(?:\w+ ){0,3}recommendations\b")
_NAMED_NUMBER = re.compile(r"(?:Statement|Recommendation) (\d+(?:\.\d+)*[a-z]?):")
_NEXT_NUMBER = re.compile(r"[.)] [ABCE] (?=\d+\.\d+[a-z]? [A-Z])")
_LEGEND = re.compile(r"\*|†|[A-Z][\w-]{1,6}, [A-Za-z]")
_LEADERS = re.compile(r"(?:\. ?){5}")
_FEWEST_WORDS = 4
_LONGEST_RUN = 5  # of passages that go on with one recommendation
_SHORT_STATEMENT = 3  # sentences
_FORMAL_SHARE = 0.2  # of its advice, at least, which a document sets apart if it sets any apart


@per_snapshot(128)
def recommendations_of(snapshot: Snapshot, document: int) -> list[Said]:
    distinct: dict[tuple[str, ...], Said] = {}
    for said in find_recommendations(document_passages(snapshot, document)):
        context = said.passage.path[-1:] if word_count(said.text) < 8 else ()
        identity = (said.number,) if said.number else (*context, *words(said.text))
        distinct.setdefault(identity, said)  # a summary repeats them
    return list(distinct.values())


def find_recommendations(passages: Mapping[Key, Passage]) -> list[Said]:
    """In the order of the document."""
    whole = [Part(key, passage, [(0, len(passage.text))]) for key, passage in passages.items()]
    whole = [part for part in whole if not _LEADERS.search(part.passage.text)]
    roles = {section_role(part.passage) for part in whole}
    formal = list(_numbered([piece for part in whole for piece in _split_at_numbers(part)]))
    taken = {part.key for said in formal for part in said.parts}
    rest = [part for part in whole if part.key not in taken]
    if {"indications", "dosing", "contraindications"} <= roles and len(taken) < len(whole) / 10:
        return list(_of_label(whole))
    graded = list(_graded(rest))
    taken = {said.key for said in graded}
    worded = list(_worded([part for part in rest if part.key not in taken]))
    # Where a document sets its recommendations apart, the "should" of its prose only discusses.
    tabled = [Said([part]) for part in rest if part.key not in taken and _is_tabled(part.passage)]
    worded = [said for said in worded if not _is_tabled(said.passage)]
    apart = len(formal) + len(tabled) + sum(map(_stands_alone, graded))
    formal += tabled if apart >= max(_FORMAL_SHARE * len(worded), 1) else [*tabled, *worded]
    return sorted([*formal, *graded], key=lambda said: (said.key, said.parts[0].ranges))


def advises(text: str) -> bool:
    lowered = text.lower().lstrip("•0123456789. ")
    return bool(_ADVISES.search(lowered)) and not (_REPORTS.search(lowered) or "?" in lowered)


def is_aside(passage: Passage) -> bool:
    """Whether it stands where a document explains itself, and gives no advice."""
    near = passage.path[-3:]
    return any(is_background(part) or _ASIDE.search(part) for part in near) or any(
        "rationale" in roles_of(part) for part in passage.path
    )


def _is_tabled(passage: Passage) -> bool:
    """Under such a caption a sentence need not say "should". Its legend has no verb."""
    is_under = _TABLE_OF_THEM.match("".join(passage.path[-1:])) and not _LEGEND.match(passage.text)
    return bool(is_under) and has_verb(passage.text.lower())


def _split_at_numbers(part: Part) -> Iterator[Part]:
    """A journal runs one on from the grade of the last: "… is advised. B 2.28 Screen…"."""
    text = part.passage.text
    cuts = [0, *(match.end() for match in _NEXT_NUMBER.finditer(text)), len(text)]
    return (part._replace(ranges=[(a, b - (b < len(text)))]) for a, b in pairwise(cuts))


def _text(part: Part) -> str:
    return joined(part.passage, part.ranges)


def _stands_alone(said: Said) -> bool:
    return said.passage.kind != "figure_text" and said.parts[0].ranges[0][0] == 0


def _numbered(whole: Sequence[Part]) -> Iterator[Said]:
    """If most numbered paragraphs advise, all do: "Be aware that…" has a number as well."""
    found: dict[str, Said] = {}
    for position, part in enumerate(whole):
        passage = part.passage
        match = _NUMBER.match(_text(part))
        if not match or word_count(_text(part)) <= _FEWEST_WORDS or _is_research(passage):
            continue
        number = match["plain"] or match["named"]
        if said := found.get(number):
            if part.key[1] == said.parts[-1].key[1] + 1:  # a long list repeats its lead-in
                rest = passage.text.find("\n") + 1
                said.parts.append(Part(part.key, passage, [(rest, len(passage.text))]))
                said.parts += _run_on(part, whole[position + 1 :][:_LONGEST_RUN])
                continue
            if advises(_words_of(said)):
                continue
        found[number] = Said([part, *_run_on(part, whole[position + 1 :][:_LONGEST_RUN])], number)
    stated = [said for said in found.values() if _is_sentence(said)]
    advising = [
        s for s in stated if advises(_words_of(s)) or grades_in(_words_of(s), is_numbered=True)
    ]
    for said in stated if 2 * len(advising) > len(stated) else advising:
        text = _words_of(said)
        said.shown = _EXPLAINS.split(text)[0].strip()
        if grades := grades_in(text, is_numbered=True):
            _, said.strength, said.grade = grades[0]
        yield said


def _is_sentence(said: Said) -> bool:
    """Not a heading that was taken for a paragraph, with the text that follows it."""
    own = _text(said.parts[0])
    return bool(re.search(r"[.:\]]\s|[.:\])]$", _NUMBER.sub("", own, count=1))) or (
        bool(said.parts[1:]) and (advises(own) or _is_closed(_words_of(said)))
    )


def _words_of(said: Said) -> str:
    lines = ("\n" * p.passage.text.startswith("•", p.ranges[0][0]) + _text(p) for p in said.parts)
    return _NUMBER.sub("", " ".join(lines), count=1)


def _is_research(passage: Passage) -> bool:
    return passage.text.rstrip().endswith("?") or any(
        "rationale" in roles_of(part)
        or re.search(r"(?i)for research|research rec|update info", part)
        for part in passage.path
    )


def _run_on(first: Part, following: Sequence[Part]) -> list[Part]:
    """Up to its closing date or grade; without one, while a sentence or the advice goes on."""
    run, sure, last = list[Part](), 0, _text(first)
    for part in following:
        text = _text(part)
        if _is_closed(last) or _EXPLAINS.search(last):
            break
        if part.passage.path != first.passage.path or part.passage.cells:
            break
        if _NUMBER.match(text) or _EXPLAINS.match(text):
            break
        run.append(part)
        if sure == len(run) - 1 and (not last.rstrip().endswith((".", ")")) or advises(text)):
            sure = len(run)
        last = text
    return run if _is_closed(last) else run[:sure]


def _is_closed(text: str) -> bool:
    ends = [m.end() for m in DATE_TAG.finditer(text)]
    ends += [graded.span[1] for graded in grades_in(text, is_numbered=True)]
    return max(ends, default=-2) >= len(text) - 1


def _graded(whole: Sequence[Part]) -> Iterator[Said]:
    for position, (key, passage, _) in enumerate(whole):
        if row := passage.cells[1:] and graded_row(passage):
            said = Said([Part(key, passage, [(0, len(passage.text))])], "", row.strength, row.grade)
            said.shown = passage.text[slice(*row.span)].lstrip("• ")
            yield said
            continue
        start = 0
        for (first, last), strength, grade in grades_in(passage.text):
            before = passage.text[start:first]
            if word_count(before) >= _FEWEST_WORDS:
                spans = sentence_ranges(before)
                is_whole = passage.kind == "list" or len(spans) <= _SHORT_STATEMENT
                opening = spans[0 if is_whole and advises(before) else -1][0]
                parts = [Part(key, passage, [(start + opening, last)])]
            elif not start and position and not whole[position - 1].passage.cells:
                parts = [*sentences_of(*whole[position - 1][:2])][-1:]
                parts.append(Part(key, passage, [(0, last)]))
            else:
                continue
            start = last
            if word_count(joined(parts[0].passage, parts[0].ranges)) >= _FEWEST_WORDS:
                named = _NAMED_NUMBER.search(before)
                yield Said(parts, named[1] if named else "", strength, grade)


def _worded(whole: Sequence[Part]) -> Iterator[Said]:
    for key, passage, ranges in (part for part in whole if not is_aside(part.passage)):
        if _is_one_list(passage):
            yield Said([Part(key, passage, ranges)])
            continue
        for part in sentences_of(key, passage):
            own = passage.text[slice(*part.ranges[-1])]
            is_sentence = word_count(own) >= _FEWEST_WORDS and not own[:1].islower()
            if is_sentence and advises(own) and not read_statement(own).narrates:
                yield Said([part])


def _is_one_list(passage: Passage) -> bool:
    """Whether its items are the options or conditions of one piece of advice."""
    lead_in = passage.text.partition("\n")[0]
    return passage.kind == "list" and lead_in.endswith(":") and advises(lead_in)


def _of_label(whole: Sequence[Part]) -> Iterator[Said]:
    for key, passage, ranges in whole:
        role = section_role(passage)
        if not is_advisory(role) or re.search(r"(?i)\byour?\b", passage.text):  # the leaflet's
            continue
        if _is_one_list(passage):
            yield Said([Part(key, passage, ranges)])
            continue
        barred = [c.span for c in cautions_in(passage, role) if c.severity != "caution"]
        for part in sentences_of(key, passage):
            start, end = part.ranges[-1]
            own = passage.text[start:end]
            statement = read_statement(own)
            is_dose = role == "dosing" and statement.gives_dose
            is_barred = overlaps((start, end), barred)
            if own.endswith(":") or "----" in own:
                continue
            if is_barred or ((is_dose or advises(own)) and not statement.narrates):
                yield Said([part])
