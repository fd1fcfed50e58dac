"""Which clauses of a question tell of something that is happening to someone."""

import re
from collections.abc import Iterator

from guidegraph.graph.triage.patterns import pattern

_SENTENCE = re.compile(r"(?:[^.!?;\n。]|(?<=\d)\.(?=\d))+")
_CLAUSE = re.compile(
    r"[,:] ?(?=(?:and |so )?(?:i|he|she|we|my|his|her|it|its|now|today|what|how|which|should|is"
    r"|can|could|do)\b)|,? (?=but |and (?:now|today|tonight|this|i|he|she|my|his|her|ha(?:s|ve))\b"
    r"|(?<!right )now (?:i|he|she|my)\b)"
    r"|,(?=现在|今天|但|该|应)"
)


def framed(name: str, text: str) -> bool:
    return bool(pattern("frames", name).search(text))


def current_clauses(text: str) -> list[str]:
    """The clauses that are neither textbook, hypothetical, habitual nor long past."""
    if framed("study", text) and not framed("insistent", text):
        return []
    personal = framed("person", text) or framed("now", text)
    if not personal and framed("textbook", text):
        return []
    current: list[str] = []
    past = False
    for sentence in _SENTENCE.findall(text):
        past = past or (framed("past", sentence) and not framed("began", sentence))
        for clause in _asserted(sentence.strip()):
            if past and not framed("present", clause):
                continue
            if past and framed("past", clause) and not framed("now", clause):
                clause = pattern("frames", "past").split(clause)[-1]
            if not framed("habit", clause) or framed("now", clause):
                current.append(clause)
        past = past and not framed("now", sentence)
    return current


def _asserted(sentence: str) -> Iterator[str]:
    if (supposed := pattern("frames", "supposing").search(sentence)) and not framed(
        "insistent", sentence[supposed.start() :]
    ):
        sentence = sentence[: supposed.start()]
    for clause in _CLAUSE.split(sentence):
        asks = framed("question", clause)
        if not asks or framed("report", clause) or framed("insistent", clause):
            yield clause
