"""Names what an answer depends on and its question does not say about the patient."""

import re
from typing import NamedTuple

from guidegraph.graph.triage.patterns import EDGE


class _Factor(NamedTuple):
    decides: str  # in the answer
    given: str  # in the question


_YOUNG = r"child(?!-?bearing)\w*|pa?ediatric|infants?|neonat\w+|adolescents?"
_OLD = r"elderly|geriatric|older (?:adults|people|patients)"
_AGE = r"\d+[- ]?(?:year|yr|month|week|day)s?[- ](?:old|of age)|aged? (?:\w+ ){0,2}[<>≥≤]? ?\d+"
_KIDNEY = r"e?gfr|creatinine|crcl|dialysis|ha?emodialysis|ckd"
_FACTORS = {
    "age": _Factor(
        rf"{_YOUNG}|{_OLD}|{_AGE}|\d+ years (?:and|or) (?:over|older|younger)"
        r"|(?:older|younger) than \d+|(?:people|adults|those) (?:over|under) \d+|儿童|老年|\d+ ?岁",
        rf"{_YOUNG}|{_OLD}|{_AGE}|adults?|bab(?:y|ies)|toddlers?|kids?|teen\w*|newborns?|ages?"
        r"|young people|\d+ ?(?:yo|y/o|[mf])|(?:i'?m|am|is|he's|she's|over|under|than) \d\d?(?! ?m)"
        r"|in (?:my|his|her|their) \w+(?:ties|0s)|pregnan\w+|儿|老年|成人|岁",
    ),
    "pregnancy": _Factor(
        r"pregnan\w+|childbearing|teratogen\w*|fo?etal|妊娠|孕妇",
        r"pregnan\w+|trimester|expecting|conceive|childbearing|contracepti\w+|\w*menopaus\w+|m[ae]n"
        r"|males?|boys?|he|his|him|husband|father|dad|son|brother|grand\w+|bab(?:y|ies)|infants?"
        rf"|toddlers?|child\w*|{_OLD}|(?:[6-9]\d|\d)[- ]?(?:years?[- ]old|yo)|妊娠|孕|男",
    ),
    "kidney function": _Factor(
        rf"{_KIDNEY}|(?:renal|kidney) (?:impairment|function|disease|failure|insufficiency)"
        r"|glomerular filtration|肾功能",
        rf"{_KIDNEY}|renal\w*|kidneys?|nephro\w+|glomerular|肾",
    ),
    "liver function": _Factor(
        r"(?:hepatic|liver) (?:impairment|function|disease|failure|insufficiency|dysfunction)"
        r"|cirrhosis|child-pugh|肝功能",
        r"hepat\w+|liver|cirrho\w+|child-pugh|lfts?|肝",
    ),
    "weight": _Factor(
        r"\w*(?:/| per )(?:kg|kilogram)|weighing|weighs?|[<>≥≤] ?\d+ ?kg"
        r"|(?:than|over|under|least) \d+ ?kg|体重",
        r"\d+ ?(?:kgs?|kilo\w*|lbs?|pounds|stone)|weigh\w*|per kg|mg/kg|bmi|体重|公斤",
    ),
}
_ABOUT_TREATING = (
    r"dos(?:e|es|ed|ing|age)|how (?:much|many)|treat\w*|therapy|prescrib\w+|tak(?:e|ing)|give|given"
    r"|start\w*|use|offer\w*|safe\w*|first[- ]line|drugs?|medic(?:ine|ation)s?|tablets?|manag\w+"
    r"|antibiotics?|switch|剂量|治疗|用药|服用|吃"
)
# The answer to these is itself the list of who must take care.
_ABOUT_WHO = r"contraindications|(?:side|adverse)[- ]effects|risk factors|who should not|prevalence"


def missing_context(question: str, answer_text: str) -> list[str]:
    """Which of age, pregnancy, kidney function, liver function and weight should be asked for."""
    if not _says(_ABOUT_TREATING, question) or _says(_ABOUT_WHO, question):
        return []
    return [
        name
        for name, factor in _FACTORS.items()
        if _says(factor.decides, answer_text) and not _says(factor.given, question)
    ]


def _says(words: str, text: str) -> bool:
    return bool(re.search(f"{EDGE}(?:{words}){EDGE}", text.lower().replace("’", "'")))
