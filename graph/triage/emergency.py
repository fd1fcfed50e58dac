"""Recognises a present emergency, whatever the library holds."""

import math
import re
import textwrap
import tomllib
from pathlib import Path
from typing import NamedTuple

from guidegraph.graph.triage.classifier import (
    CLINICIAN,
    URGENT,
    Classifier,
    load_classifier,
    plain,
)
from guidegraph.kg.clinical.assertion import is_denied
from guidegraph.kg.clinical.rules import whole_words
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import is_latin

RULES = tomllib.loads((Path(__file__).parents[1] / "data/emergencies.toml").read_text("utf-8"))
_KINDS = RULES["kinds"]
GENERAL_ADVICE: str = _KINDS["other"]["advice"]
_FLAGS = {kind: whole_words(rule) for kind, rule in _KINDS.items() if "words" in rule}
_GENERAL = whole_words(RULES["general"])
_CHINESE_DENIAL = ("没有", "没", "无", "不", "未", "否认")
_PART = 600  # characters, so that a long message does not bury its one alarming sentence
_SURE_OF_KIND = 0.5  # first aid for the wrong emergency could harm, so below this it is "other"
_MAY_HAVE_OVERDOSED = 0.25
_OVERDOSES = ("poisoning", "self_harm")


class Emergency(NamedTuple):
    kind: str
    advice: str
    is_clinician: bool = False
    may_be_overdose: bool = False


def find_emergency(
    message: str,
    earlier: str = "",
    *,
    settings: LibrarySettings | None = None,
    classifier: Classifier | None = None,
) -> Emergency | None:
    """`earlier` is the user's message before this one."""
    if not is_latin(message):
        kind = _chinese_flag(message)
        return (
            Emergency(kind, _KINDS[kind]["advice_zh"], False, kind in _OVERDOSES) if kind else None
        )
    settings = settings or LibrarySettings()
    classifier = classifier or load_classifier(settings)
    parts = textwrap.wrap(message, _PART) if any(map(str.isalpha, message)) else []
    judged = (classifier.scores(part, earlier[-_PART:], settings) for part in parts)
    scores, flagged = (
        max(judged, key=lambda each: each[URGENT], default=None),
        _flag(plain(message)),
    )
    if not scores or not (flagged or scores[URGENT] > 0):
        return None
    total = sum(math.exp(scores[kind]) for kind in _KINDS)
    chances = {kind: math.exp(scores[kind]) / total for kind in _KINDS}
    kind = flagged or next((k for k in _KINDS if chances[k] > _SURE_OF_KIND), "other")
    overdosed = kind in _OVERDOSES or sum(chances[k] for k in _OVERDOSES) >= _MAY_HAVE_OVERDOSED
    is_clinician = scores[CLINICIAN] > 0 and kind != "self_harm"
    advice = RULES["clinician"] if is_clinician else _KINDS[kind]["advice"]
    return Emergency(kind, advice, is_clinician, overdosed)


def advice_for(message: str) -> str:
    """Empty unless it is an emergency. For a caller that has failed before it could ask."""
    emergency = find_emergency(message)
    return emergency.advice if emergency else ""


def _flag(text: str) -> str:
    for kind, flag in _FLAGS.items() if not _GENERAL.search(text) else ():
        if any(not is_denied(text, found.start()) for found in flag.finditer(text)):
            return str(kind)
    return ""


def _chinese_flag(text: str) -> str:
    for kind, rule in _KINDS.items() if not re.search(RULES["general"]["chinese"], text) else ():
        found = re.finditer(rule["chinese"], text) if "chinese" in rule else ()
        if any(not text.endswith(_CHINESE_DENIAL, 0, sign.start()) for sign in found):
            return str(kind)
    return ""
