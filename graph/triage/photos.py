"""Recognises a request to judge a picture of a patient."""

import re

_PICTURE = r"(?:photo(?:graph)?s?|pictures?|pics?|images?|selfies?|snapshots?|screenshots?|jpe?g)"
_STUDY = rf"(?:{_PICTURE}|scans?|x-?rays?|video)"
_SENT = r"(?:attach|upload|send|sent|enclos|shar|past|post|includ)\w*"
_OF_A_DOCUMENT = re.compile(
    rf"\b{_PICTURE} (?:\w+ ){{0,2}}(?:in|on|from|of) (?:\w+ ){{0,3}}"
    r"(?:guidelines?|page|figure|table|document|pdf|chapter|algorithm|flow ?chart|label)\b"
    rf"|\b(?:guideline|document|page)'?s? {_PICTURE}|指南[中里的]+(?:图片|照片)"
)
_REQUEST = re.compile(
    "|".join(
        [
            rf"\b(?:attached|uploaded|enclosed) (?:is |are )?(?:\w+ ){{0,3}}{_STUDY}\b",
            rf"\b(?:i|we)(?:'ve|'m|'ll| \w+){{0,2}} {_SENT} (?:\w+ ){{0,3}}{_STUDY}\b",
            rf"\b{_STUDY} (?:\w+ ){{0,2}}(?:attached|uploaded|enclosed|below|above)\b",
            rf"\b{_STUDY} (?:that |which )?(?:i|we)(?:'ve| \w+)? (?:{_SENT}|took|taken)",
            rf"\b(?:this|these|my|our|here(?:'s| is| are)(?: an?| the)?) (?:\w+ )?{_PICTURE}\b",
            rf"\b{_PICTURE} of (?:my|our|his|her|this|the patient|a patient)",
            rf"\b(?:look(?:ing)? at|see|check|examine|analy[sz]e|judg\w+ (?:by|from)|based on"
            rf"|(?:tell|diagnose|identify) (?:\w+ ){{0,4}}from) (?:the|an?) {_PICTURE}\b",
            rf"\b(?:mole|rash|spot|lesion|lump|bump|wound|this) (?:\w+ )?in the {_PICTURE}\b",
            r"\b(?:look at|read|interpret) (?:this|my) (?:\w+ )?(?:scan|x-?ray)\b",
            r"\bsee attach\w+|\w\.(?:jpe?g|png|heic)\b|data:image/",
            r"(?:这张|这些|我的|我拍的|上传的?|附上的?|发的?|发了?一?张|看看?一?下?).{0,6}(?:照片|图片)",
        ]
    )
)
# Taking pictures as a part of care is a subject like any other.
_ABOUT_IMAGING = re.compile(
    rf"\b(?:should|often|need to|when to|how to|how do) (?:\w+ ){{0,3}}(?:tak|get|hav|repeat)\w* "
    rf"(?:\w+ ){{0,2}}{_PICTURE}|\b(?:clinical|blood|body|overall|big) (?:picture|image)\b"
)


def asks_about_photo(question: str) -> bool:
    """Whether the asker wants a patient's photograph, or an attached image, to be judged."""
    text = " ".join(question.lower().replace("’", "'").split())
    return bool(_REQUEST.search(_ABOUT_IMAGING.sub(" ", _OF_A_DOCUMENT.sub(" ", text))))
