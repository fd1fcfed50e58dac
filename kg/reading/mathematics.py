"""Formulas on one line, written so that they compute as the printed ones do."""

import re

from lxml.etree import _Element as Element

from guidegraph.kg.reading.scripts import exponent, lowered

_ONE_TERM = re.compile(r"\d+(?:\.\d+)?|[^\W\d]\w*|√?\([^()]*\)[⁰¹²³⁴-⁹]*")
_ROOT_SIGNS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_UNPRINTED = ("annotation", "annotation-xml", "mphantom", "phant", "del")
_INVISIBLE_OPERATORS = str.maketrans({"\u2061": "", "\u2062": "×", "\u2063": ",", "\u2064": " "})


def fraction(numerator: str, denominator: str) -> str:
    """With a space before it, so that one and a half is never 11/2."""
    return f" {_bracketed(numerator)}/{_bracketed(denominator)} "


def root(radicand: str, degree: str = "") -> str:
    sign = _ROOT_SIGNS.get(degree := degree.strip())
    return f"{sign}({radicand.strip()})" if sign else f"({radicand.strip()})^(1/{degree})"


def formula(element: Element) -> str:
    """Of a MathML element, or of an equation of Word's."""
    text = " ".join(_written(element).translate(_INVISIBLE_OPERATORS).split())
    text = re.sub(r"(?<=[(=×+−]) (?=\S*/)|(?<=\S) (?=\))", "", text)
    return f" {text}" if re.match(r"\d+/", text) else text


def _written(element: Element) -> str:
    name = _name(element)
    if name in _UNPRINTED or name.endswith("Pr"):
        return ""
    children = list(element.iterchildren("*"))
    if not children:
        text = element.text or ""
        return " " if name == "mspace" else text if name in ("t", "mtext") else text.strip()
    parts = [_written(child) for child in children if not _name(child).endswith("Pr")]
    match name, parts:
        case "mfrac" | "f", [above, below]:
            return fraction(above, below)
        case "msqrt", _:
            return root("".join(parts))
        case ("mroot", [radicand, degree]) | ("rad", [degree, radicand]):
            return root(radicand, degree)
        case "rad", [radicand]:
            return root(radicand)
        case "msup" | "sSup", [base, power]:
            return _base(base) + exponent(power)
        case "msub" | "sSub", [base, index]:
            return base + lowered(base, index)
        case "msubsup" | "sSubSup", [base, index, power]:
            return base + lowered(base, index) + exponent(power)
        case "mfenced", _:
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")  # type: ignore[no-any-return]
        case "d", _:
            between = _sign(element, "sepChr", "|").join(part.strip() for part in parts)
            return _sign(element, "begChr", "(") + between + _sign(element, "endChr", ")")
        case "nary", [start, end, term]:
            return f"{_sign(element, 'chr', '∫')}[{start}…{end}]({term})"
        case "munderover", [sign, start, end]:
            return f"{sign}[{start}…{end}]"
        case "func", [function, argument]:
            return f"{function} {argument}"
        case "mtable" | "m" | "eqArr" | "oMathPara", _:
            return "; ".join(parts)
        case "mtr" | "mr" | "munder" | "mover" | "limLow" | "limUpp" | "sPre", _:
            return " ".join(parts)
    return "".join(parts)


def _name(element: Element) -> str:
    return re.split("[}:]", element.tag)[-1]


def _sign(element: Element, setting: str, default: str) -> str:
    found = element.find(f"*/{{*}}{setting}")
    return default if found is None else "".join(found.attrib.values())


def _base(text: str) -> str:
    """Word takes a closing bracket, or the end of a longer run of text, for the base."""
    return f"({text.strip()})" if text.startswith(" ") and "/" in text else text


def _bracketed(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
