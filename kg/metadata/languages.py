"""A text's language, by its script and its commonest words."""

import re
from collections import Counter

_SCRIPTS = {
    "zh": "\u3400-\u9fff",
    "ja": "\u3040-\u30ff",
    "ko": "\uac00-\ud7af",
    "ru": "\u0400-\u04ff",
    "el": "\u0370-\u03ff",
    "he": "\u0590-\u05ff",
    "ar": "\u0600-\u06ff",
    "hi": "\u0900-\u097f",
    "bn": "\u0980-\u09ff",
    "ta": "\u0b80-\u0bff",
    "th": "\u0e00-\u0e7f",
    "am": "\u1200-\u137f",
}
_SHARING_A_SCRIPT = {"ru": ("uk", "[іїє]"), "ar": ("fa", "[پچژگ]")}
_COMMON_WORDS = {
    "en": "the of and to in is for with are or be should that not if a as on by at an may was no",
    "es": "el la los las de del en y que con para por una es se no debe al un o como más",
    "pt": "o os de do da dos das em e que com para por uma não deve ao um ou é são na no",
    "fr": "le la les de des du en et que avec pour par une est ne pas doit au un ou chez dans à",
    "it": "il la le di del della dei in e che con per una è non deve al un nei gli sono nel",
    "de": "der die das und in mit für ist nicht bei von zu den eine oder werden soll sollte im",
    "nl": "de het een en van in met voor is niet bij te dat of worden zijn op wordt",
    "sv": "och att det som en av för med är inte vid till på eller ska bör",
    "da": "og at det som en af for med er ikke ved til på eller skal bør",
    "no": "og å det som en av for med er ikke ved til på eller skal bør",
    "fi": "ja on ei että tai ovat kun jos myös voi tulee kanssa sekä",
    "pl": "i w z na się nie do jest lub że u dla należy oraz przez",
    "cs": "a v se na je s u nebo že pro při není jsou být",
    "ro": "și în de la cu pentru este nu sau că trebuie din sunt",
    "tr": "ve bir bu ile için veya olarak olan değil daha gibi hastalarda",
    "id": "dan yang di dengan untuk pada tidak atau dari dalam adalah harus",
    "vi": "và của là có không cho với được các trong người hoặc",
    "sw": "na ya wa kwa za katika ni au kama la cha",
}
_VOTES = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}


def language_of(text: str) -> str:
    """An ISO 639-1 code; English where the text gives no sign."""
    if not text.isascii():
        counts = {code: len(re.findall(f"[{span}]", text)) for code, span in _SCRIPTS.items()}
        code = max(counts, key=counts.__getitem__)
        # A Chinese character says as much as several letters.
        if counts[code] * (3 if code in ("zh", "ja", "ko") else 1) > len(
            re.findall("[A-Za-z]", text)
        ):
            if code == "zh" and counts["ja"] > 0.1 * counts["zh"]:
                return "ja"
            other, letters = _SHARING_A_SCRIPT.get(code, (code, "$^"))
            return other if len(re.findall(letters, text)) > 0.01 * counts[code] else code
    words = Counter(re.findall(r"[^\W\d]+", text.lower()))
    found = {language: common & words.keys() for language, common in _VOTES.items()}
    scores = {language: sum(words[word] for word in seen) for language, seen in found.items()}
    best = max(scores, key=scores.__getitem__)
    is_clear = len(found[best]) >= 3 and scores[best] > max(1.5 * scores["en"], words.total() / 12)
    return best if is_clear else "en"
