"""Brings the abbreviations of a claim and of its evidence to one spelling."""

import re

from guidegraph.kg.clinical.shorthand import meanings_of

_ABBREVIATION = re.compile(r"\b([a-z]?[A-Z][A-Za-z0-9]{0,4}[A-Z0-9][a-z]??)s?\b")
_BETWEEN_INITIALS = r"[a-z]+[- ](?:(?:of|and|for|the|in|to) )?"


def abbreviations(text: str) -> set[str]:
    return set(_ABBREVIATION.findall(text))


def spell_out(text: str, other: str) -> str:
    """Writes in full each abbreviation of `text` that only `other`'s words spell."""
    for short in sorted(abbreviations(text) - abbreviations(other))[:200]:
        forms = [re.sub(r"\\[- ]", "[- ]", re.escape(form)) for form in meanings_of(short)]
        if short.isalpha() and short.isupper() and (len(short) > 2 or not forms):
            forms.append(_BETWEEN_INITIALS.join(short) + "[a-z]+")
        matches = (re.search(rf"\b{form}", other, re.IGNORECASE) for form in forms)
        if not (found := next(filter(None, matches), None)):
            continue
        if found[0].lower() in text.lower():
            text = text.replace(f" ({short})", "")
        text = re.sub(rf"\b{short}s?\b", found[0], text)
    return text
