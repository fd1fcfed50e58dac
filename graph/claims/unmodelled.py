"""Checks text that the English model cannot read: only a close excerpt of a statement passes."""

import re
from difflib import SequenceMatcher

from guidegraph.kg.clinical.statement import Statement

_PARTICLES = re.compile(r"根据本?指南|指南(?:指出|认为)|[的了是为]|[^\w,;.%<>≥≤/~+-]|\.(?!\d)")
_CLAUSE = re.compile(r"[^,;]+")
# Words whose loss changes who a statement is for, or when it holds.
_LIMITS = re.compile(
    r"若|如果|假如|当|时$|者|除|但|仅|只|须|对于|孕|妊娠|哺乳|儿|老年|岁|不|禁|无|未|慎|后$|前$"
)
_OMISSIBLE = re.compile(r"一般|通常|主要|常|等|均|都|也|还|则|即|其|进行|临床上?|目前")


def is_excerpt(claim: str, statement: Statement) -> bool:
    """Whether the claim is a run of the statement's whole clauses that leaves no limit behind."""
    wanted = "".join(_clauses(claim))
    clauses = _clauses(statement.text)
    for first in range(len(clauses)):
        run = ""
        for last in range(first, len(clauses)):
            run += clauses[last]
            if len(run) > len(wanted) + 8:
                break
            if not _same(wanted, run):
                continue
            dropped = clauses[:first] + clauses[last + 1 :]
            # Other scripts have no list of limiting words, so nothing may be left out of them.
            if all(re.search("[\u3400-\u9fff]", c) and not _LIMITS.search(c) for c in dropped):
                return first == 0 or len(wanted) >= 10
    return False


def _clauses(text: str) -> list[str]:
    return _CLAUSE.findall(_PARTICLES.sub("", text.lower()))


def _same(claim: str, source: str) -> bool:
    if abs(len(claim) - len(source)) > 8:
        return False
    changes = SequenceMatcher(None, source, claim, autojunk=False).get_opcodes()
    return all(
        not _OMISSIBLE.sub("", source[a:b]) and not _OMISSIBLE.sub("", claim[c:d])
        for kind, a, b, c, d in changes
        if kind != "equal"
    )
