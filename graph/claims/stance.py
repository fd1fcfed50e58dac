"""A claim must keep its evidence's negations and strength."""

import re
from collections.abc import Iterator

from guidegraph.graph.claims.conditions import IF_WORDS, WHO_WORDS
from guidegraph.graph.claims.statements import Case
from guidegraph.graph.claims.tokens import Token, keys, split_at, wording

CONTRASTS = {"but", "whereas", "however", "although", "though", "while", ";"}
_CONDITIONS = IF_WORDS | WHO_WORDS
_NEGATORS = {"not", "no", "never", "without", "nor", "neither"}
_NEGATIVE = re.compile(
    r"\b(?:not?|never|nor|neither|none|nothing|without|non|against|avoid\w*|contraindicat\w+"
    r"|lack\w*"
    r"|absen\w+|fail\w*|unless|except|exclud\w+|free|stop\w*|discontinu\w+|withh\w+|only|instead"
    r"|rather|little|few|poor\w*|limited|despite|regardless|irrespective|similar\w*|same|until"
    r"|discourag\w+|comparabl\w|equal\w*|alone|(?:un|non)(?!der|it|iv|ifo|il)\w{4,}"
    r"|in(?:suffic|adequ|effect|toler|appropr|conclus|depend|frequ|activ)\w+)\b"
)
_AGAINST = re.compile(
    r"\b(?:(?:do|should|must|may|can) (?:not|never)|^never|avoid\w*|contraindicated|unsafe"
    r"|(?:not|no longer) (?:\w+ ){0,2}(?:recommend|advis|indicated|suitable|safe|be )\w*"
    r"|(?:recommend|advis)\w* against|discouraged|no \w+ should)"
)
_IMPERATIVE = r"(?:^|[,:] )(?:give|use|start|prescribe|refer|treat|add|take|stop|perform)\b"
# These can be nouns too, so they mark advice without saying how firm it is.
_INSTRUCTION = re.compile(
    r"(?:^|[,:] )(?:check|measure|test|screen|monitor|review|assess|reduce|increase|aim|apply"
    r"|administer|continue|discontinue|withhold|restart|switch|repeat|admit|discharge)\b"
)
_FIRM = r"must|mandat\w+|compulsory|obligatory|essential|contraindicat\w+|prohibit\w+|forbidden"
_FIRM += r"|(?:is|are) required|(?:is|are|still) necessary"
_FIRM += r"|(?:has|have) to|strongly|strong recommendation"
_LEVELS = [
    (1, r"consider(?:ing|ation)?|be considered|may|might|can(?! not)|could|option\w*|suggest\w*"),
    (1, r"conditional\w*|caution\w*|reasonable|think about|possibl\w+"),
    (1, r"discuss (?:whether|\w+ing)"),
    (2, rf"should(?! (?:\w+ )?(?:be )?consider)|offer\w*|recommend\w*|advis\w+|{_IMPERATIVE}"),
    (2, r"do not|only|avoid\w*|needs? to|indicated"),
    (3, _FIRM),
]
_STRENGTH = [(level, re.compile(rf"(?<!\w)(?:{words})\b")) for level, words in _LEVELS]
# A claim with the first kind of word needs evidence with the second.
_OVERSTATED = [
    (re.compile(rf"\b(?:{claimed})\b"), re.compile(rf"\b(?:{stated})"))
    for claimed, stated in [
        (
            r"(?:all|every) (?:\w+ )?(?:patient|person|people|adult|child|case)\w*"
            r"|always|invariably|everyone|regardless|irrespective|whatever|whether or not",
            r"always|all\b|every|each|any|regardless|irrespective|whatever|whether|independent",
        ),
        (
            r"proven?|proved|proves|definite\w*|conclusive\w*|guarantee\w*|certainly|cure[sd]?",
            r"prove|definit|conclusiv|guarantee|certain|cur[ea]|establish|confirm|demonstrat",
        ),
        (r"completely|entirely|eliminates?", r"complete|entire|total|full|eliminat|all\b"),
        (r"safe(?:ly)?|harmless", r"safe|harmless|tolerated"),
        (r"contraindicated", r"contra ?indicat|must not|do not|should not|never"),
        (r"never", r"never|not\b|no\b|contraindicat"),
        (r"(?:the )?only (?:\w+ )?(?:drug|treatment|option|way|cause)", r"only|sole"),
    ]
]
_HEDGED = re.compile(r"\b(?:may|might|possibl\w+|appears?|seems?|suggests?|potential\w*|could)\b")
_SOFT = re.compile(r"\b(?:can|likel\w+|probabl\w+|some\w*|risk|tend\w*|thought|chance|worth)\b")


def check_negation(case: Case) -> Iterator[str]:
    claimed = list(split_at(case.claim.tokens, CONTRASTS))
    stated = [clause for s in case.support for clause in split_at(s.tokens, CONTRASTS)]
    for ours, theirs, side in ((claimed, stated, "claim"), (stated, claimed, "evidence")):
        for word in _negated(ours):
            echoes = [clause for clause in theirs if word.key in keys(clause)]
            plain = any(word.key in keys(c) and not is_negative(c) for c in ours)
            if echoes and not plain and not any(map(is_negative, echoes)):
                yield f'Only the {side} negates "{word.text}".'
    if _negated(claimed) and not is_negative(case.context) and _stance(case.claim.tokens) < 0:
        yield "The claim advises against something, and the evidence does not."
    for clause in claimed:
        if not (stance := _stance(clause)):
            continue
        for token in _main(clause):
            if token.kind not in ("drug", "class", "group"):
                continue
            about = [other for other in stated if token.key in keys(_main(other))]
            excepted = _has(clause, {"if", "when", "only", "unless"}) and any(
                _has(other, {"unless", "except", "only"}) for other in [clause, *about]
            )
            if about and not excepted and all(_stance(other) == -stance for other in about):
                yield f'The evidence advises the opposite about "{token.text}".'


def _has(tokens: list[Token], words: set[str]) -> bool:
    return any(token.text in words for token in tokens)


def _negated(clauses: list[list[Token]]) -> list[Token]:
    heads = []
    for clause in clauses:
        for index, token in enumerate(clause):
            following = clause[index + 1 : index + 5]
            if token.text in _NEGATORS and not _has(following[:1], {"only", ",", "they"}):
                heads += [other for other in following if other.kind != "glue"][:1]
    return heads


def is_negative(tokens: list[Token]) -> bool:
    return bool(_NEGATIVE.search(wording(tokens)))


def _main(clause: list[Token]) -> list[Token]:
    """Without each run from "if" or the like to the next comma, or to the main verb."""
    main, inside = [], False
    for token in clause:
        ends = token.text in (",", ")", "|", "should", "must", "consider", "offer", "may")
        inside = token.text in _CONDITIONS or (inside and not ends)
        if not inside:
            main.append(token)
    return main


def _stance(clause: list[Token]) -> int:
    """1 if it advises something, -1 if it advises against, 0 if neither or both."""
    text = wording(_main(clause))
    if _AGAINST.search(text):
        return 0 if _has(clause, {"instead"}) else -1
    advises = re.search(r"\b(?:offer\w*|consider\w*|recommended|be (?:used|given)|safe)\b", text)
    return 1 if advises and not _NEGATIVE.search(text) else 0


def _closest(clause: list[Token], case: Case) -> list[Token]:
    stated = [part for s in case.support for part in split_at(s.tokens, CONTRASTS)]
    return max(stated, key=lambda other: len(keys(other) & keys(clause)))


def _levels(tokens: list[Token]) -> set[int]:
    text = wording(_main(tokens))
    return {level for level, pattern in _STRENGTH if pattern.search(text)}


def _late_levels(tokens: list[Token]) -> set[int]:
    """In "people who smoke are required to stop" no comma shows where the condition ends."""
    return (
        {3} if re.search(r"\b(?:are|is) required to|\bha(?:s|ve) to\b", wording(tokens)) else set()
    )


def check_strength(case: Case) -> Iterator[str]:
    claim, evidence = wording(case.claim.tokens), wording(case.context)
    for claimed, stated in _OVERSTATED:
        if (word := claimed.search(claim)) and not stated.search(evidence):
            yield f'The evidence does not go as far as "{word[0]}".'
    for clause in split_at(case.claim.tokens, CONTRASTS):
        closest = _closest(clause, case)
        ours = _levels(clause) or _late_levels(clause)
        theirs = _levels(closest) or _levels(case.said)
        text, source = wording(_main(clause)), wording(_main(closest))
        firmer = ours and 1 not in ours and theirs == {1}
        must = 3 in ours and theirs and 3 not in theirs and not re.search("should|not", source)
        if firmer or must:
            yield "The claim is firmer than the evidence."
        elif re.search(r"consider|optional", text) and theirs and min(theirs) > 1:
            if "consider" not in evidence:
                yield "The claim is weaker than the evidence."
        elif not ours and (hedge := _dropped_hedge(clause, closest)):
            yield f'The claim leaves out the evidence\'s "{hedge}".'


def _dropped_hedge(clause: list[Token], stated: list[Token]) -> str:
    text = wording(clause)
    if _HEDGED.search(text) or _SOFT.search(text):
        return ""
    for index, token in enumerate(stated):
        if token.text in ("may", "might", "could"):
            verb = [other for other in stated[index + 1 : index + 4] if other.kind != "glue"][:1]
            if keys(verb) & keys(clause):
                return token.text
    return ""


def advises(tokens: list[Token]) -> bool:
    doses = any(token.facet in ("#mg", "#%", "#mmHg") for token in tokens)
    return doses or bool(_levels(tokens) or _INSTRUCTION.search(wording(tokens)))


def forbids(tokens: list[Token]) -> bool:
    return _stance(tokens) < 0
