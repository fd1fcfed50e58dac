"""One way to write each sign, number and contraction."""

import re
import unicodedata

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
        (r"(?<=\d),(?=\d{3}\b)|(?<=\d) (?=000\b)", ""),
        (r"(?<![\w.])(\d{1,3})k\b", r"\g<1>000"),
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


def clean(text: str) -> str:
    """Plain characters, without Markdown, citation marks and cross-references."""
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text)
    # A raised footnote mark must not join the number before it.
    text = re.sub(r"(?<![m²³])[⁰¹²³⁴-⁹]+|™", "", text)
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _CLEANING:
        text = pattern.sub(replacement, text)
    return text.strip()
