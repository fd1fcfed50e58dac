"""Recognises a greeting or thanks, which asks nothing."""

from guidegraph.kg.text import STOP_WORDS, words

_COURTESIES = frozenset(
    """thanks thank thx ty ta cheers ok okay great perfect brilliant lovely good fine cool noted got
    understood helpful helps appreciated hello hi hey bye goodbye 谢 谢谢 你好 好的""".split()  # noqa: SIM905
)
_FILLERS = STOP_WORDS | {"many", "much", "lot", "really", "morning", "evening", "你", "好", "的"}


def is_courtesy(message: str) -> bool:
    said = set(words(message))
    is_question = "?" in message or "？" in message
    return not is_question and bool(said & _COURTESIES) and said <= _COURTESIES | _FILLERS
