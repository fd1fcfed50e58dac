"""The drugs, groups of people and other technical terms of a claim must be the evidence's."""

import re
from collections.abc import Iterator
from itertools import chain

from rapidfuzz.distance import Prefix

from guidegraph.graph.claims.abbreviations import abbreviations
from guidegraph.graph.claims.statements import Case
from guidegraph.kg.clinical.tokens import Token, keys, split_at, wording

_TECHNICAL = re.compile(
    r"\w{3,}(?:itis|osis|iasis|omas?|a?emia|pathy|ectomy|otomy|ostomy|plasty|scopy|graphy|metry"
    r"|algia|uria|penia|plasia|trophy|opia|edema|cardia|therapy|coagulation|toxicity)"
    r"|(?:hyper|hypo)\w{4,}|asthma|diabetes|stroke|cancer|gout|acne|eczema|cataracts?|migraines?"
    r"|seizures?|epilepsy|dementia|depression|infarction|obesity|rosacea|lupus|angina|biopsy"
    r"|surgery|laser|dialysis|ultrasound|smok\w+|alcohol|blindness|ulcers?|fractures?"
)
IMPLIED_BY = {
    "women": {"pregnancy", "breastfeeding", "childbear", "mother"},
    "newborns": {"pregnancy", "fetus"},
    "infants": {"newborns", "pregnancy", "breastfeeding", "fetus"},
    "children": {"adolescents", "infants", "newborns"},
    "adolescents": {"children"},
    "adults": {"elderly", "men", "women"},
    "kidney": {"egfr", "gfr", "creatinin", "glomerular", "dialysi"},
    "pregnancy": {"fetus", "childbear", "conceiv", "concept", "teratogen"},
    "systemic": {"oral", "intravenous"},
    "oral": {"tablet", "capsul"},
}
_VERB = re.compile(r"\w+(?:ed|ing|ly)")  # or adverb: these are reworded far more often than swapped
_COMPARING = {"than", "compared", "versus", "vs"}
_OPPOSED = ("amount", "outcome")


def check_names(case: Case) -> Iterator[str]:
    for token in case.novel:
        if IMPLIED_BY.get(token.key, set()) & case.known or _follows_from_age(token, case):
            continue
        named = token.kind in ("drug", "class", "group") or token.facet == "route"
        if named or (_TECHNICAL.fullmatch(token.text) and not _has_cognate(token, case.known)):
            yield f'The evidence does not mention "{token.text}".'
    novel = {token.text for token in case.novel if token.kind == "word"}
    for short in sorted(abbreviations(case.claim.text)):
        if short.lower() in novel:
            yield f'The evidence does not mention "{short}".'


def check_slots(case: Case) -> Iterator[str]:
    """A sentence that is copied but for one name, or whose two drugs have changed places."""
    claimed = [token for token in case.claim.tokens if token.text not in ("the", "a", "an")]
    stated = [token for token in case.said if token.text not in ("the", "a", "an")]
    for index, token in enumerate(claimed):
        lone_name = case.novel == [token] and token.kind == "word"
        if not (token.kind == "drug" or (lone_name and not _VERB.fullmatch(token.text))):
            continue
        slot = _slot(claimed, index)
        fillers = [other for n, other in enumerate(stated) if _slot(stated, n) == slot]
        alike = [other for other in fillers if other.kind == token.kind]
        if not alike or token.key in keys(fillers):
            continue
        if (alike[0].key in case.claim.keys) != lone_name and not {"and", "or", ","} & set(slot):
            yield f'The claim says "{token.text}" where the evidence says "{alike[0].text}".'


def check_columns(case: Case) -> Iterator[str]:
    """A row's side effect must not be given as its contraindication."""
    row, said = case.support[0], case.claim.keys
    cells = [list(split_at(cell, {":"})) for cell in split_at(row.tokens, {"|"})][1:]
    headed = [(cell[0], keys(chain(*cell[1:]))) for cell in cells if len(cell) > 1]
    for header, content in headed:
        if keys(header) <= said and not content & said:
            for other, borrowed in headed:
                if len(borrowed & said) > 1 and not keys(other) & said:
                    yield f'In the evidence, that stands under "{wording(other[1:])}".'


def _slot(tokens: list[Token], index: int) -> tuple[str, ...]:
    near = (index - 1, index + 1, index + 2)
    return tuple(tokens[n].key if 0 <= n < len(tokens) else "" for n in near)


def _follows_from_age(token: Token, case: Case) -> bool:
    if token.facet != "age" or any(other.facet == "age" for other in case.said):
        return False
    if not any(other.key in ("age", "old") or "old" in other.text for other in case.said):
        return False
    ages = [t.quantity for t in case.said if t.quantity and t.facet in ("#time", "#")]
    years = [age.values[0] / (8760 if age.unit else 1) for age in ages]
    low, high = {"adults": (18, 120), "elderly": (60, 120)}.get(token.key, (0, 18))
    return any(low <= age <= high for age in years)


def _has_cognate(token: Token, known: set[str]) -> bool:
    """As "psoriatic" is to "psoriasis". Two operations on one organ are not cognates."""
    return any(
        (shared := Prefix.similarity(token.key, key)) >= 5
        and shared >= max(len(token.key), len(key)) - 3
        for key in known
    )


def check_rivals(case: Case) -> Iterator[str]:
    """Oral for topical, children for adults, raises for lowers."""
    compared = _comparison_agrees(case)
    if compared is False:
        yield "The comparison runs the other way in the evidence."
    for token in case.claim.tokens:
        if token.kind not in ("rival", "group", "drug", "class"):
            continue
        if token.facet in _OPPOSED and compared:
            continue
        if IMPLIED_BY.get(token.key, set()) & keys(case.said):
            continue
        rivals = [other for other in case.said if other.facet == token.facet]
        unused = [other for other in rivals if other.key not in case.claim.keys]
        scope = case.context if token.kind in ("drug", "class") else case.said
        if unused and token.key not in keys(scope):
            if token.facet == "sequence" and {"until", "wait"} & {
                t.text for t in case.claim.tokens
            }:
                continue
            if token.facet in ("amount", "sequence") and not _same_object(token, unused, case):
                continue
            yield f'The claim says "{token.text}" where the evidence says "{unused[0].text}".'
        elif token.facet == "amount" and (rival := _opposite_effect(token, rivals, case)):
            yield f'The claim says "{token.text}" where the evidence says "{rival.text}".'


def _neighbours(token: Token, tokens: list[Token], before: int, after: int) -> set[str]:
    content = [other for other in tokens if other.kind != "glue" or other.text in ",;|"]
    index = content.index(token)
    near = set()
    for side in (content[index + 1 : index + 1 + after], content[:index][::-1][:before]):
        for other in side:
            if other.kind == "glue" or other.facet == token.facet:
                break
            near.add(other.key)
    return near


def _same_object(token: Token, rivals: list[Token], case: Case) -> bool:
    mine = _neighbours(token, case.claim.tokens, 2, 3)
    return any(mine & _neighbours(rival, case.said, 2, 3) for rival in rivals)


def _opposite_effect(token: Token, stated: list[Token], case: Case) -> Token | None:
    """In evidence that has both directions, the one said of the same thing must agree."""
    mine = _neighbours(token, case.claim.tokens, 1, 2)
    shared = {other: len(mine & _neighbours(other, case.said, 1, 2)) for other in stated}
    agreeing = max((n for other, n in shared.items() if other.key == token.key), default=0)
    return next((other for other, n in shared.items() if n > agreeing), None)


def _comparison_agrees(case: Case) -> bool | None:
    """ "A is lower than B" may become "B is higher than A", but may not change in one way only."""
    claimed = _comparison(case.claim.tokens)
    stated = _comparison(case.support[0].tokens)
    if not claimed or not stated or claimed[0].facet != stated[0].facet:
        return None
    (direction, left, right), (stated_direction, stated_left, stated_right) = claimed, stated
    kept = len(right & stated_right - stated_left)
    swapped = len(right & stated_left - stated_right)
    if swapped > kept and left & stated_right - stated_left:
        return direction.key != stated_direction.key
    return direction.key == stated_direction.key if kept > swapped else None


def _comparison(tokens: list[Token]) -> tuple[Token, set[str], set[str]] | None:
    left, *rest = split_at(tokens, _COMPARING)
    directions = [token for token in left if token.facet in _OPPOSED]
    comparative = [token for token in directions if re.search("er$|^more|^less|ior$", token.text)]
    if not rest or not directions or left[-1].text == "rather":
        return None
    right = [t for t in next(split_at(rest[0], {",", ";", "and"})) if t.kind != "glue"][:3]
    return (comparative or directions)[-1], keys(left), keys(right)
