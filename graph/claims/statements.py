"""Cuts evidence into statements that can be read alone, and picks those that bear on a claim."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.clinical.tokens import Token, keys
from guidegraph.kg.text import sentence_ranges

_HEADING_JOINT = " › "
_ITEM = re.compile(r"( *)(?:[•*-]|\d{1,2}[.)]) +(.*)")
_ALL_NEEDED = re.compile(r"\b(?:all|both) (?:of )?the(?:se| following)|\bif (?:all|both)\b")
_OPENS_CONDITIONS = re.compile(r"\b(?:if|when|who|with|provided)\b[^,.]{0,30}$")
_REFERS_BACK = re.compile(r"(?i)(?:it|its|they|this|these|such|however|then|otherwise)\b")
_MOST_STATEMENTS = 4


def cut_statements(evidence: str) -> list[Statement]:
    evidence = re.sub(r"(?<=\S) +(?=• )", "\n", evidence)
    evidence = re.sub(r"(?<=[a-z,])\n(?=[a-z]+\b(?![A-Z:]))(?!.* \| )", " ", evidence)  # wrapped
    lines = [line.rstrip() for line in evidence.splitlines() if line.strip()]
    statements: list[Statement] = []
    heading, after_heading, position = tuple[str, ...](), False, 0
    while position < len(lines):
        line = lines[position]
        opens = not _ITEM.fullmatch(line)
        position += opens
        items = []
        while position < len(lines) and (item := _ITEM.fullmatch(lines[position])):
            items.append((len(item[1]), item[2]))
            position += 1
        # A line over a list is its lead-in, unless it is a path of headings.
        stands_over = _HEADING_JOINT in line if items else position < len(lines)
        if opens and stands_over and _is_heading(line):
            heading = (*(heading if after_heading else ()), *line.split(_HEADING_JOINT))
            after_heading, position = True, position - len(items)
            continue
        after_heading = False
        sentences = [line] if " | " in line else split_sentences(line) if opens else []
        introduces = items and sentences and re.search(r"[^.]$|following", sentences[-1])
        lead_in = sentences.pop() if introduces else ""
        statements += [Statement(sentence, "", heading) for sentence in sentences]
        statements += _list_statements(lead_in, items, heading)
    return statements


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_ranges(text)]


def _is_heading(line: str) -> bool:
    return len(line) < 300 and " | " not in line and not line.endswith((".", "。", ";"))


def _list_statements(
    lead: str, items: list[tuple[int, str]], heading: tuple[str, ...]
) -> Iterator[Statement]:
    joined = any(text.endswith(" and") for _, text in items)
    if _ALL_NEEDED.search(lead) or (joined and _OPENS_CONDITIONS.search(lead)):
        # Conditions that must all hold say nothing one at a time.
        parts = [re.sub(r",?(?: and)?\.?$", "", text) for _, text in items]
        yield Statement(" and ".join(parts), lead, heading)
        return
    ends = ((depth, text.rpartition(" ")[2]) for depth, text in items)
    joints = {depth: word for depth, word in ends if word in ("and", "or")}
    parents: list[tuple[int, str]] = []
    for index, (depth, text) in enumerate(items):
        parents = [parent for parent in parents if parent[0] < depth]
        if index + 1 < len(items) and items[index + 1][0] > depth:
            parents.append((depth, text))
            continue
        lead_in = " ".join([lead, *(parent for _, parent in parents)]).strip()
        for sentence in split_sentences(re.sub(r",? (?:and|or|but)$", "", text)):
            yield Statement(sentence, lead_in, heading, joints.get(depth, ""))


def choose_support(claim: list[Token], statements: list[Statement]) -> list[Statement]:
    """The fewest statements that cover the claim's words, the most telling first."""
    spread = Counter(key for statement in statements for key in statement.keys)
    weights = {
        token.key: (2 if token.facet else 1) / math.sqrt(spread[token.key])
        for token in claim
        if token.kind != "glue" and token.key in spread
    }
    support: list[Statement] = []
    titled: set[str] = set()
    while len(support) < _MOST_STATEMENTS:

        def gain(statement: Statement) -> tuple[float, int]:
            fresh = (weights[key] for key in sorted(statement.keys & weights.keys()))
            return round(sum(fresh), 6), -len(statement.keys)

        best = max(statements, key=gain)
        added = best.keys & weights.keys()
        typed = any(token.facet and token.key in added - titled for token in claim)
        listed = any(best.lead_in and best.lead_in == other.lead_in for other in support)
        if support and not (typed or len(added - titled) > 1 or (listed and added)):
            break
        support.append(best)
        titled |= keys(best.heading_tokens)
        for key in added:
            del weights[key]
    return support


def premise(support: list[Statement], statements: list[Statement]) -> str:
    """The support as prose, with its headings and the sentences that it refers back to."""
    places = {statements.index(statement) for statement in support}
    before = {p - 1 for p in places if p and _REFERS_BACK.match(statements[p].own)}
    wider = _prose([statements[place] for place in sorted(places | before)])
    title, *path = support[0].headings or [""]
    heading = ". ".join(filter(None, [title, ": ".join(path)]))
    return f"{heading}: {wider}" if heading else wider


def _prose(statements: list[Statement]) -> str:
    text, lead_in = "", ""
    for statement in statements:
        if statement.lead_in and statement.lead_in == lead_in:
            text = f"{text.rstrip('.')}, {statement.own}"
        elif statement.is_row:
            first, *cells = statement.own.split(" | ")
            said = [re.sub(r"^([^:]+): ", r"the \1 is ", cell) for cell in cells]
            text += f" For {first.replace(': ', ' ', 1)}, {' and '.join(said)}."
        else:
            text += f" {statement.text}"
        lead_in = statement.lead_in
    return text.strip()


@dataclass(frozen=True)
class Case:
    """One sentence of a claim, before its evidence."""

    claim: Statement
    support: list[Statement]
    statements: list[Statement]
    asked: Statement  # the question, whose facts the claim may repeat

    @cached_property
    def said(self) -> list[Token]:
        """The tokens of the supporting statements."""
        return [token for statement in self.support for token in statement.tokens]

    @cached_property
    def context(self) -> list[Token]:
        """The tokens of the supporting statements and their headings."""
        return self.said + [t for statement in self.support for t in statement.heading_tokens]

    @cached_property
    def known(self) -> set[str]:
        """The key of everything in the evidence and the question."""
        headings = {statement.headings: statement for statement in self.statements}
        titles = [keys(statement.heading_tokens) for statement in headings.values()]
        return self.asked.keys.union(*(statement.keys for statement in self.statements), *titles)

    @cached_property
    def novel(self) -> list[Token]:
        """The claim's words that are nowhere in the evidence."""
        return [t for t in self.claim.tokens if t.kind != "glue" and t.key not in self.known]
