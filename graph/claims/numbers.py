"""A number must be in the evidence with the same unit and bound, said of the same thing."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from guidegraph.graph.claims.statements import Case
from guidegraph.kg.clinical.quantities import Quantity
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.clinical.tokens import Token, keys, split_at, wording

# Where the words between two numbers divide: at the first kind of break that is there.
_BREAKS = [
    {"|", ";"},
    {"but", "whereas", "while", "than", "compared", "vs", "versus", "then"},
    {","},
    {"and", "or"},
    {"to", "(", ")"},
]
_SIDE = {">": 1, "≥": 1, "over": 1, "<": -1, "≤": -1, "within": -1, "": 0}
_IMPLIED_UNITS = {"time", "mmHg", "ml/min", "kg/m2", "times"}  # often left unsaid, as in "aged 60"
_CEILING = re.compile(r"\b(?:max\w*|limit\w*|cap(?:ped)?|ceiling|highest|exceed\w*)\b")
_THRESHOLD = re.compile(r"\b(?:threshold|target|goal|cut|minimum|from|reach\w*|start\w* at)\b")
_DOSES = {"#mg", "#units"}


def check_numbers(case: Case) -> Iterator[str]:
    claimed = case.claim.tokens
    for token in claimed:
        if not token.quantity or token.quantity.optional:
            continue
        if any(same_amount(token.quantity, given, case.asked) for given in case.asked.quantities):
            continue
        places = [
            (statement, found)
            for statement in case.statements
            for found in statement.tokens
            if found.quantity and same_amount(token.quantity, found.quantity, statement)
        ]
        if not places:
            if not _stated_otherwise(token.quantity, case):
                yield f'The evidence does not give "{token.text}".'
            continue
        faults = [_fault(token, case, statement, found) for statement, found in places[:20]]
        if all(faults):
            yield faults[0]


def same_amount(claimed: Quantity, found: Quantity, statement: Statement) -> bool:
    if claimed.unit != found.unit and not (claimed.unit == "" and found.unit != "every"):
        implied = not found.unit and claimed.unit in _IMPLIED_UNITS
        if not implied:
            return False
    values = claimed.values
    if "time" in (claimed.unit, found.unit) and claimed.unit != found.unit:  # an age
        values = tuple(v * 8760 if found.unit else v / 8760 for v in values)
    # Only a proportion may be rounded.
    tolerance = claimed.tolerance if claimed.unit == "%" else 1e-6

    def close(a: float, b: float) -> bool:
        return math.isclose(a, b, rel_tol=tolerance)

    if len(values) == len(found.values):
        return all(map(close, values, found.values))
    if len(values) > 1:
        return False
    if found.pair or statement.text[: found.start].lower().endswith("from "):
        return any(close(values[0], value) for value in found.values)
    side = _SIDE[claimed.bound]
    return bool(side) and close(values[0], found.values[side < 0])


def _stated_otherwise(claimed: Quantity, case: Case) -> bool:
    """In a heading, or as two separate numbers, such as a systolic and a diastolic pressure."""
    for statement in case.support:
        titled = (token.quantity for token in statement.heading_tokens if token.quantity)
        if any(
            same_amount(claimed, found, statement) and _SIDE[claimed.bound] == _SIDE[found.bound]
            for found in titled
        ):
            return True
    if not (claimed.pair or case.claim.text[: claimed.start].lower().endswith("from ")):
        return False
    singles = {
        found.values
        for token in case.said
        if (found := token.quantity)
        and (found.unit == claimed.unit or not (found.unit and claimed.unit))
        and _SIDE[found.bound] == _SIDE[claimed.bound]
    }
    return all((value,) in singles for value in claimed.values)


def _fault(token: Token, case: Case, statement: Statement, found: Token) -> str:
    claimed, stated = _territories(case.claim, token.facet), _territories(statement, found.facet)
    mine, theirs = claimed[token], stated[found]
    if not _same_bound(token, _clause(case.claim, token), found, _clause(statement, found)):
        return f'The claim says "{token.text}" where the evidence says "{found.text}".'
    elsewhere = f'In the evidence, "{token.text}" belongs to something else.'
    if token.facet in _DOSES:
        drug, owner = _drug_of(case.claim, token), _drug_of(statement, found)
        if drug and owner and drug != owner:
            return elsewhere
    if _other_clauses_group(mine, statement, found):
        return elsewhere
    own = _labels(statement, stated, found)
    for rival in stated:
        if rival.key != found.key and _fits_better(mine, _labels(statement, stated, rival), own):
            return elsewhere
    whole = [*statement.tokens, *statement.heading_tokens]
    for other in case.statements:
        rivals = [t for t in other.tokens if t.facet == found.facet and t.key != found.key]
        if other is not statement and _borrowed(mine, other, whole, bool(rivals), token):
            return elsewhere
    if token.facet in _DOSES and (how_often := _dropped_frequency(case.claim, theirs)):
        return f'The claim leaves out "{how_often}".'
    return ""


def _other_clauses_group(claimed: list[Token], statement: Statement, found: Token) -> bool:
    """Whether the claim is about people or ages that only another clause speaks of."""
    clauses = list(split_at(statement.tokens, {"but", "whereas", "however"}))
    own = next(clause for clause in clauses if found in clause)
    named = [token for token in claimed if token.kind == "group" or token.facet == "#"]
    if keys(named) & statement.keys - keys(own) - keys(statement.heading_tokens):
        return True
    # In "type 1 after 5 years and type 2 at once", each half has its own group and its own words.
    halves = list(split_at(own, {"and", ";"}))
    half = next(part for part in halves if found in part)
    for facet in {token.facet for token in named if token.kind == "group"}:
        ours, theirs = (keys(t for t in side if t.facet == facet) for side in (named, half))
        others = [part for part in halves if part is not half and keys(part) & ours]
        if theirs and not ours & theirs and any(len(keys(part)) > 2 for part in others):
            return halves.index(others[0]) > halves.index(half)
    return False


def _same_bound(token: Token, around: str, found: Token, around_found: str) -> bool:
    assert token.quantity and found.quantity
    claimed, stated = token.quantity.bound, found.quantity.bound
    if len(token.quantity.values) < len(found.quantity.values) and not found.quantity.pair:
        return True  # one end of a range, whose side has been checked
    if claimed and stated:
        loose = {claimed, stated} & {"over", "within"} or "up to" in token.text + found.text
        return claimed == stated or (bool(loose) and _SIDE[claimed] == _SIDE[stated])
    bound, context = (claimed, around_found) if claimed else (stated, around)
    if bound in ("", "over", "within"):
        return True
    if _CEILING.search(context):
        return _SIDE[bound] < 0 or "exceed" in context
    # "Five times higher" says in its own words that it is a comparison.
    return bool(_THRESHOLD.search(context)) or token.facet == "#times"


def _clause(statement: Statement, token: Token) -> str:
    index = statement.tokens.index(token)
    before = wording(statement.tokens[max(0, index - 12) : index])
    after = wording(statement.tokens[index + 1 : index + 5])
    return f"{re.split(r'[|;]', before)[-1]} {re.split(r'[|;,(]| and ', after)[0]}"


def _territories(statement: Statement, facet: str) -> dict[Token, list[Token]]:
    """Shares out a statement's tokens among its quantities of one kind."""
    tokens = statement.tokens
    places = [index for index, token in enumerate(tokens) if token.facet == facet]
    cuts = [0]
    for left, right in pairwise(places):
        between = range(left + 1, right)
        options = ([i for i in between if tokens[i].text in marks] for marks in _BREAKS)
        breaks = next(filter(None, options), [right])
        # In "for A, 5 mg, for B, 10 mg" the last comma only stands between a label and its number.
        apart = [i for i in breaks if keys(tokens[i:right])]
        cuts.append((apart or breaks)[-1])
    cuts.append(len(tokens))
    territories = {tokens[p]: tokens[cuts[n] : cuts[n + 1]] for n, p in enumerate(places)}
    if "respectively" in statement.text and len(places) > 1:
        for other in {token.facet for token in tokens} - {"", facet}:
            labels = [token for token in tokens if token.facet == other]
            if len(labels) == len(places):
                for (quantity, words), label in zip(territories.items(), labels, strict=True):
                    words[:] = [label, *(t for t in words if t is quantity or t not in labels)]
    return territories


def _labels(
    statement: Statement, territories: dict[Token, list[Token]], token: Token
) -> list[Token]:
    """A quantity's own words, without the start of the sentence, which all of them share."""
    sides = {}
    for quantity, words in territories.items():
        content = [word for word in words if word.kind != "glue"]
        index = content.index(quantity)
        sides[quantity] = content[:index], content[index + 1 :]
    before, after = sides[token]
    others = [side for quantity, side in sides.items() if quantity is not token]
    if others and token is next(iter(sides)):
        if statement.is_row:
            cell = statement.text.rfind("|", 0, token.start)
            return [word for word in before if word.start > cell] + after
        keep = max(len(side[0]) for side in others)
        parallel = {word.facet for side in others for word in side[0] + side[1]} - {""}
        shared, before = before[: max(0, len(before) - keep)], before[max(0, len(before) - keep) :]
        before = [word for word in shared if word.facet in parallel] + before
    return before + after


def _fits_better(claimed: list[Token], rival: list[Token], own: list[Token]) -> bool:
    said = keys(claimed)
    only_own, only_rival = keys(own) - keys(rival), keys(rival) - keys(own)
    if (verdict := _by_facet(said, rival, own)) is not None:
        return verdict
    if not only_own or not only_rival:
        return False
    return len(said & only_rival) / len(only_rival) > len(said & only_own) / len(only_own) + 0.25


def _by_facet(said: set[str], rival: list[Token], own: list[Token]) -> bool | None:
    """Whether the claim names the rival's drug, group or time in place of the number's own."""
    verdict = None
    for facet in {token.facet for token in own} & {token.facet for token in rival} - {"", "amount"}:
        ours, theirs = ({t.key for t in side if t.facet == facet} for side in (own, rival))
        if said & (theirs - ours) and not said & ours:
            return True
        if said & (ours - theirs):
            verdict = False
    return verdict


def _borrowed(
    claimed: list[Token], other: Statement, own: list[Token], has_rival: bool, token: Token
) -> bool:
    """Whether the words around the number are those of another sentence, item or row."""
    said = keys(claimed) - {token.key}
    theirs = [*other.tokens, *other.heading_tokens]
    if not has_rival:
        theirs = [word for word in theirs if word.kind in ("drug", "group")]
    if (verdict := _by_facet(said, theirs, own)) is not None:
        return verdict
    ours, others = len(said & keys(own) - keys(theirs)), len(said & keys(theirs) - keys(own))
    return has_rival and others > 2 * ours


def _drug_of(statement: Statement, dose: Token) -> str:
    index = statement.tokens.index(dose)
    for token in statement.tokens[index + 1 : index + 4]:
        if token.kind == "drug":
            return token.key
        if token.text != "of" and token.facet != "route":
            break
    if "respectively" in statement.text:
        return ""
    return next((t.key for t in reversed(statement.tokens[:index]) if t.kind == "drug"), "")


def _dropped_frequency(claim: Statement, stated: list[Token]) -> str:
    """A weekly dose without its "weekly" reads as a daily one."""
    if any(token.facet == "#every" for token in claim.tokens):
        return ""
    rare = (t for t in stated if t.quantity and t.facet == "#every" and t.quantity.values[0] == 168)
    return next((token.text for token in rare), "")
