"""Text from documents, users and models stays text in an answer."""

import re

_MARKUP = re.compile(r"[\\`*\[\]]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<!\w)_|_(?!\w)|~(?=~)")
_BLOCK_OPENING = re.compile(r"^(?:[#>+=~|-]|\d+(?=[.)](?:\s|$)))")


def escape_inline(text: str) -> str:
    """On one line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def escape(text: str) -> str:
    """Safe at the start of a line too: there ">20" would lose its sign."""
    text = escape_inline(text)
    return _BLOCK_OPENING.sub(lambda m: f"{m[0]}\\" if m[0].isdigit() else f"\\{m[0]}", text)
