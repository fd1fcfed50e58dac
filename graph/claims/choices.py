"""Drugs to choose between must not become drugs to give together, nor the other way round."""

import re
from collections.abc import Iterator
from itertools import pairwise

from guidegraph.graph.claims.statements import Case
from guidegraph.kg.clinical.assertion import advises, stance
from guidegraph.kg.clinical.tokens import Token, wording

_LISTS_OPTIONS = re.compile(r"\b(?:options?|choices?|alternatives?|includ\w+|one of|are)\b")


def check_choices(case: Case) -> Iterator[str]:
    claimed = case.claim.tokens
    # "Avoid A and B" means the same as "avoid A or B", and so does "the options are A and B".
    if not advises(claimed) or stance(claimed) < 0 or _LISTS_OPTIONS.search(wording(claimed)):
        return
    drugs = [token for token in claimed if token.kind in ("drug", "class")]
    for first, second in pairwise(drugs):
        ours, theirs = _joint(claimed, first, second), _stated_joint(case, first, second)
        if ours and theirs and ours != theirs:
            yield f'The claim says "{ours} {second.text}" where the evidence says "{theirs}".'


def _joint(tokens: list[Token], first: Token, second: Token) -> str:
    """The "and" or "or" that joins the two, if little else stands between them."""
    start, end = sorted((tokens.index(first), tokens.index(second)))
    between = [token.text for token in tokens[start + 1 : end]]
    joints = [word for word in between if word in ("and", "or")]
    return joints[0] if len(joints) == 1 and len(between) <= 4 else ""


def _stated_joint(case: Case, first: Token, second: Token) -> str:
    pair = {first.key, second.key}
    for statement in case.statements:
        if len(found := {t.key: t for t in statement.tokens if t.key in pair}) == 2:
            return _joint(statement.tokens, *found.values())
    items = [statement for statement in case.statements if pair & statement.keys]
    is_one_list = len(items) > 1 and len({item.lead_in for item in items}) == 1
    return items[0].joint if is_one_list else ""
