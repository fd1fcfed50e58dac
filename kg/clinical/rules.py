"""The word lists in data/. A rule is a pattern over lower-case text, with an example of it."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"


@cache
def read_rules(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text("utf-8"))


def whole_words(*rules: dict[str, Any]) -> re.Pattern[str]:
    """Matches any of the rules. A line break in one stands for "|"."""
    alternatives = "|".join(rule["words"].strip().replace("\n", "|") for rule in rules)
    return re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)")
