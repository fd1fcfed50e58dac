"""A claim must keep the patients, thresholds and conditions that its evidence is limited to.

"Offer metformin" is true word for word of a list's item, and false without the "for an eGFR above
30:" that the list hangs from. An entailment model sees nothing wrong in a sentence that is only
shorter, so this is left to rules.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from guidegraph.graph.claims.numbers import same_amount
from guidegraph.graph.claims.statements import Case
from guidegraph.graph.claims.terms import IMPLIED_BY
from guidegraph.kg.clinical.assertion import CONTRASTS, advises, is_negative, stance
from guidegraph.kg.clinical.conditions import IF_WORDS, WHO_WORDS, Condition, find_conditions
from guidegraph.kg.clinical.groups import SPECIAL, YOUNG
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.clinical.tokens import Token, keys, read_tokens, split_at, wording

_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_DOSE_UNITS = {"mg", "mg/kg", "mg/m2", "units", "units/kg", "ml", "every", "tablet", "drop", "puff"}
_POPULATIONS = {"age", "sex", "motherhood", "organ", "ancestry"}
_SPECIAL = {*YOUNG, "elderly", *SPECIAL}
# Stems that limit nothing by themselves, as in "if appropriate" or "in cases associated with".
_EMPTY = {"need", "necessari", "possibl", "appropri", "indic", "toler", "avail", "feasibl"}
_EMPTY |= {"exclud", "circumst"}
_EMPTY |= {"adults", "age", "old", "year", "case", "associ", "treatment", "histori", "present"}
_QUALIFYING = {"with", "without", "for", "in", "after", "once", *IF_WORDS, *WHO_WORDS}
_SECTION = re.compile(r"\d+\.\d+")  # a cross-reference, as in "(2.3)"
_STATE = re.compile(r"\w{3,}ed|resistant|refractory|active|latent|persistent|recurrent|symptomatic")
# A ban that loses one of these becomes a ban on every use.
_PARTIAL_BANS = [
    re.compile(rf"\b(?:{words})\b")
    for words in (
        r"monotherapy|alone|on (?:its|their) own|by itself|sole\w*|single",
        r"routine\w*|generally|usually",
        r"(?:first|second) (?:line|choice)|initial\w*",
        r"initiat\w+|start\w*|begin\w*|commenc\w+",
        r"long term|prolonged|continuous\w*|maintenance|chronic\w*",
    )
]


def check_limits(case: Case) -> Iterator[str]:
    for source in _sources(case):
        yield from check_headings(case.claim, source)
        for lost in _lost_limits(case, source):
            yield f'The claim leaves out the condition "{lost}".'


def check_headings(claim: Statement, source: Statement) -> Iterator[str]:
    for heading in source.subheadings:
        lost = [t for t in heading if _is_threshold(t) and not _is_kept(t, claim, source)]
        # A heading that names patients may only be a topic, unless advice stands under it.
        if not lost and advises(claim.tokens):
            lost = _lost_population(heading, claim, source)
        yield from (f'The claim leaves out the heading\'s "{token.text}".' for token in lost)


def _sources(case: Case) -> Iterator[Statement]:
    """The closest statement, and each further one that the claim takes a drug or a number from."""
    wanted = keys(t for t in case.claim.tokens if t.kind in ("drug", "class", "quantity"))
    for statement in case.support:
        if statement is case.support[0] or wanted & statement.keys:
            yield statement
        wanted -= statement.keys


def _lost_limits(case: Case, source: Statement) -> Iterator[str]:
    claim = case.claim
    opening, stated = _opening(source), _bearing_on(claim, source)
    is_advice = advises(claim.tokens) or (advises(stated) and not source.is_row)
    lost = [t for t in opening if _is_threshold(t) and not _is_kept(t, claim, source)]
    if is_advice:
        lost += _lost_population(opening, claim, source) + _lost_modifiers(stated, claim, source)
        lost += _lost_states(stated, case)
    yield from (token.text for token in lost)
    yield from _lost_conditions(stated, case, source, is_advice)
    if stance(claim.tokens) < 0:
        yield from _lost_from_ban(_unconditional(stated), claim)


def _lost_from_ban(ban: list[Token], claim: Statement) -> Iterator[str]:
    for words in _PARTIAL_BANS:
        if (found := words.search(wording(ban))) and not words.search(wording(claim.tokens)):
            yield found[0]
    for first, second in pairwise(token for token in ban if token.kind in ("drug", "class")):
        between = wording(ban[ban.index(first) + 1 : ban.index(second)])
        together = re.match(r"(?:\w+ )?with\b", between) or "combination of" in wording(ban)
        if together and (first.key in claim.keys) != (second.key in claim.keys):
            yield f"{first.text} {between} {second.text}"


def _opening(source: Statement) -> list[Token]:
    """A list's lead-in, or a row's first cell."""
    return next(split_at(source.tokens, {"|"})) if source.is_row else read_tokens(source.lead_in)


def _bearing_on(claim: Statement, source: Statement) -> list[Token]:
    """The opening, and the cells or clauses that the claim's own words come from."""
    start = len(_opening(source))
    clauses: list[list[Token]] = []
    for clause in split_at(source.tokens[start:], {"|"} if source.is_row else CONTRASTS):
        if clauses and re.match(r"but (?:not|only)\b", wording(clause)):
            clauses[-1] += clause
        else:
            clauses.append(clause)
    wanted, chosen = claim.keys - keys(source.tokens[:start]), list[Token]()
    while clauses and (not chosen or any(t.facet and t.key in wanted for c in clauses for t in c)):
        closest = max(clauses, key=lambda clause: len(keys(clause) & wanted))
        clauses.remove(closest)
        chosen += closest
        wanted -= keys(closest)
    return source.tokens[:start] + sorted(chosen, key=lambda token: token.start)


def _unconditional(stated: list[Token]) -> list[Token]:
    inside = {token for condition in find_conditions(stated) for token in condition.tokens}
    return [token for token in stated if token not in inside]


def _lost_conditions(
    stated: list[Token], case: Case, source: Statement, is_advice: bool
) -> Iterator[str]:
    # The people of one sentence are alternatives. Those of a lead-in and its item are not.
    people: dict[bool, list[list[str]]] = {}
    # To repeat the title or the advice is not to repeat a condition. Ages are checked apart.
    granted = _EMPTY | source.topic | keys(t for t in _unconditional(stated) if not t.quantity)
    granted |= keys(token for token in stated if token.facet == "age")
    granted |= {b.key for a, b in pairwise(stated) if a.text == "(" and _SECTION.fullmatch(b.text)}
    for condition in find_conditions(stated):
        if _qualifies_something_else(condition, stated, case.claim):
            continue
        lost = []
        for part in condition.parts:
            alternatives = [words for words in part if keys(words) - granted]
            if alternatives and not any(
                _is_said([t for t in words if t.key not in granted], condition, case, source)
                for words in alternatives
            ):
                lost.append(wording(alternatives[0]))
        if not condition.names_people:
            yield from lost
        elif is_advice:
            people.setdefault(condition.tokens[0].start < len(source.lead_in), []).append(lost)
    for losses in people.values():
        yield from min(losses, key=len)


def _qualifies_something_else(condition: Condition, stated: list[Token], claim: Statement) -> bool:
    """A condition that follows words which the claim does not repeat belongs to those words."""
    before = stated[: stated.index(condition.tokens[0])]
    # A bracket belongs to what stands before it.
    before = before[:-1] if before and before[-1].text == "(" else before
    phrase = list(split_at(before, {",", "and", "(", "or"}))[-1] if before else []
    return bool(keys(phrase)) and phrase != before and not keys(phrase) & claim.keys


def _is_said(words: list[Token], condition: Condition, case: Case, source: Statement) -> bool:
    claim = case.claim
    if not all(_is_kept(t, claim, source) for t in words if _is_threshold(t) or _narrows(t)):
        return False
    kept = {t.key for t in words if t.kind != "glue" and _is_kept(t, claim, source)}
    if 2 * len(kept) >= len(keys(words)) or any(_is_threshold(token) for token in words):
        return True
    if condition.is_exception and not is_negative(claim.tokens):
        return bool(kept)
    # Words that the evidence lacks may be the condition, reworded. The model judges that.
    qualified = any(token.text in _QUALIFYING for token in claim.tokens)
    return qualified and len(case.novel) + len(kept) > 1 and bool(case.novel)


def _lost_modifiers(stated: list[Token], claim: Statement, source: Statement) -> list[Token]:
    """The "severe" of "for severe acne", the "in children", or the "at an eGFR below 30"."""
    facets = {token.facet for token in claim.tokens}
    lost = []
    if not facets & {"age", "motherhood"} and not {"age", "old", "fetus"} & claim.keys:
        lost = [t for t in stated if t.key in _SPECIAL and "adults" not in keys(stated)][:1]
    words = [token for token in _unconditional(stated) if token.kind != "glue"]
    for index, token in enumerate(words):
        is_example = stated[stated.index(token) - 1].text == "including"
        narrows = _narrows(token) and not is_example
        modifies = narrows and keys(words[index + 1 : index + 3]) & claim.keys
        bounds = _is_threshold(token) and token.facet != "#time"
        limits = modifies or (bounds and not _is_alternative(token, stated))
        if limits and token.facet not in facets and token.key not in source.topic:
            lost += [] if _is_kept(token, claim, source) else [token]
    return lost


def _lost_states(stated: list[Token], case: Case) -> list[Token]:
    """The "suspected" of "with suspected glaucoma", unless another word stands in its place."""
    claim = case.claim
    bare = {word.key for before, word in pairwise(claim.tokens) if before not in case.novel}
    return [
        state
        for before, state, head in zip(stated, stated[1:], stated[2:], strict=False)
        if before.text in ("with", "for", "in", "treat")
        and _STATE.fullmatch(state.text)
        and state.key not in claim.keys
        and head.key in bare & claim.keys
    ]


def _is_alternative(threshold: Token, stated: list[Token]) -> bool:
    """As in "a field defect or a pressure of 24 mmHg or more"."""
    before = wording(stated[: stated.index(threshold)])
    return bool(re.search(r"\bor(?: (?!at\b|for\b|in\b|with\b)\w+){1,4}$", before))


def _lost_population(part: list[Token], claim: Statement, source: Statement) -> list[Token]:
    """Of several groups, a claim may speak of one. Adults are whom a reader assumes anyway."""
    groups = [token for token in part if token.facet in _POPULATIONS]
    if "adults" in keys(groups):
        groups = [token for token in groups if token.facet != "age"]
    return [] if any(_is_kept(group, claim, source) for group in groups) else groups[:1]


def _narrows(token: Token) -> bool:
    """A severity, a type or stage, or a group of patients other than by age."""
    is_group = token.kind == "group" and token.facet not in ("age", "electrolyte", "vitamin")
    return is_group or token.facet == "severity"


def _is_threshold(token: Token) -> bool:
    found = token.quantity
    if not found or (found.pair and not found.bound) or found.unit in _DOSE_UNITS:
        return False
    is_count = not found.unit and found.values[0] <= 3  # "1 or more of the following"
    is_date = not found.unit and 1900 < found.values[0] < 2100
    return bool(found.bound or len(found.values) > 1) and not is_count and not is_date


def _is_kept(token: Token, claim: Statement, source: Statement) -> bool:
    if ({token.key} | IMPLIED_BY.get(token.key, set())) & claim.keys:
        return True
    if not (limit := token.quantity):
        return token.facet == "age" and bool({"age", "old"} & claim.keys)
    figures = set(_FIGURE.findall(token.text.partition("/1.73")[0]))
    return bool(figures and figures <= set(_FIGURE.findall(claim.text))) or any(
        len(ours.quantity.values) == len(limit.values) and same_amount(ours.quantity, limit, source)
        for ours in claim.tokens
        if ours.quantity
    )
