"""Brings a claim and its evidence to one spelling."""

import re
import unicodedata

from guidegraph.graph.datafiles import read_data

_CLEANING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[\u00ad\ufffe\u200b-\u200d\ufeff®]|\*\*|`", ""),
        (r"[‐‑‒–−]", "-"),
        (r"—", " - "),
        (r"[‘’]", "'"),
        (r"⁄", "/"),
        (r"β", "beta"),
        (r"α", "alpha"),
        (r"(?<=\d)·(?=\d)", "."),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r">=|⩾|≧", "≥"),
        (r"<=|⩽|≦", "≤"),
        (r"(?i)\bcan't|\bcannot", "can not"),
        (r"n't\b", " not"),
        (r"(?i)\b(e\.g|i\.e|vs|approx)\.,?", r"\1"),
        (r"(?i)\b(max|min)\.(?=\d)", r"\1 "),
        (r" ?\[(?:\d+(?:[,-] ?\d+)*|\d{4}, amended \d{4}|[Ss]ee [^\]]{0,120})\]", ""),
        (r" ?\((?:[Aa]lso )?[Ss]ee [^()]{0,200}\)", ""),
        (r"(?m)^[ \t]*(?:• )?\d+\.\d+\.\d+ ", ""),
        (r"(?<=\S)[^\S\n]+", " "),
    ]
]
_ABBREVIATION = re.compile(r"\b([a-z]?[A-Z][A-Za-z0-9]{0,4}[A-Z0-9][a-z]??)s?\b")
_BETWEEN_INITIALS = r"[a-z]+[- ](?:(?:of|and|for|the|in|to) )?"


def clean(text: str) -> str:
    """Plain characters, without Markdown, citation marks and cross-references."""
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text)
    # A raised footnote mark must not join the number before it.
    text = re.sub(r"(?<![m²³])[⁰¹²³⁴-⁹]+|™", "", text)
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _CLEANING:
        text = pattern.sub(replacement, text)
    return text.strip()


def abbreviations(text: str) -> set[str]:
    return set(_ABBREVIATION.findall(text))


def spell_out(text: str, other: str) -> str:
    """Writes in full each abbreviation of `text` that only `other`'s words spell."""
    known = read_data("claims")["abbreviations"]
    for short in sorted(abbreviations(text) - abbreviations(other))[:200]:
        forms = [re.escape(form).replace(r"\-", "[- ]") for form in known.get(short, [])]
        if short.isalpha() and short.isupper() and (len(short) > 2 or not forms):
            forms.append(_BETWEEN_INITIALS.join(short) + "[a-z]+")
        matches = (re.search(rf"\b{form}", other, re.IGNORECASE) for form in forms)
        if not (found := next(filter(None, matches), None)):
            continue
        # The fullest form, so that a loose match never widens what the evidence says.
        full = known[short][0] if found[0].lower() in known.get(short, []) else found[0]
        if found[0].lower() not in full.lower():
            full = found[0]
        if found[0].lower() in text.lower():
            text = text.replace(f" ({short})", "")
        text = re.sub(rf"\b{short}s?\b", full, text)
    return text
