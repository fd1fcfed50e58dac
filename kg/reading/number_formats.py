"""A spreadsheet's values as its number formats show them."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_NUMBER_TOKEN = re.compile(rf"{_LITERAL}|General|[0#?.][0#?,.]*(?:E[+-]0+)?|.", re.IGNORECASE)
_DATE_TOKEN = re.compile(rf"{_LITERAL}|AM/PM|y+|m+|d+|h+|s+|.", re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>=]+)(-?[\d.]+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
    "<>": operator.ne,
}
_FRACTION = re.compile(r'(?P<whole>[#0,]+(?:\\? |" ")+)?[?#0]+ ?/ ?(?P<below>[1-9]\d*|[?#0]+)')
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SYSTEM_DATES = ("mm-dd-yy", "m/d/yy h:mm", "General")  # shown in the order of the reader's country
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def shown(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), number_format)
    if isinstance(value, timedelta):
        return _duration(round(value.total_seconds()), number_format)
    if isinstance(value, time):
        return _date(datetime.combine(date.min, value), number_format)
    if isinstance(value, datetime):
        return _date(value, number_format)
    text = "" if value is None else str(value)
    tokens = _NUMBER_TOKEN.findall(_sections(number_format)[-1])
    return "".join(text if t == "@" else _literal(t) for t in tokens) if "@" in tokens else text


def _sections(number_format: str) -> list[str]:
    return re.findall(rf"(?:^|;)((?:{_LITERAL}|[^;])*)", number_format)


def _section_for(value: Decimal, number_format: str) -> str:
    sections = _sections(number_format)[:3]
    if not _CONDITION.search(number_format):
        position = 1 if value < 0 else 2 if value == 0 else 0
        return sections[position if position < len(sections) else 0]
    for position, section in enumerate(sections):
        if condition := _CONDITION.search(section):
            if _COMPARISONS.get(condition[1], operator.eq)(value, Decimal(condition[2])):
                return section
        elif position == len(sections) - 1 or value < 0:
            return section
    return "General"


def _number(value: Decimal, number_format: str) -> str:
    section = _section_for(value, number_format)
    printed = re.sub(r"\[[^\]]*\]", "", section)
    is_signed = section != _sections(number_format)[0] and re.search("[-−(]", printed)
    sign = "-" if value < 0 and not is_signed else ""  # a colour alone would be lost
    if found := _FRACTION.search(section):
        before, after = (
            "".join(map(_literal, _NUMBER_TOKEN.findall(part)))
            for part in (section[: found.start()], section[found.end() :])
        )
        return sign + before + _fraction(abs(value), found) + after
    tokens = _NUMBER_TOKEN.findall(section)
    value = abs(value) * (100 if "%" in tokens else 1)
    patterns = [t for t in tokens if re.search("^[0#?]|^\\.[0#?]|^general$|^@", t, re.IGNORECASE)]
    if len(patterns) > 1:  # digits in groups, as a telephone number has them
        places = [place for place, token in enumerate(tokens) if token in patterns]
        tokens[places[0] : places[-1] + 1] = patterns = ["General"]
    return sign + "".join(_digits(value, t) if t in patterns else _literal(t) for t in tokens)


def _digits(value: Decimal, pattern: str) -> str:
    if pattern.lower() in ("general", "@"):
        return f"{value.normalize():f}"
    pattern, exponent, _ = pattern.upper().partition("E")
    value /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    whole, _, places = pattern.rstrip(",").partition(".")
    if exponent:
        return f"{float(value):.{len(places)}E}"
    rounded = value.quantize(Decimal(1).scaleb(-len(places)), ROUND_HALF_UP, Context(prec=400))
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(places.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _fraction(value: Decimal, pattern: re.Match[str]) -> str:
    if pattern["below"].isdigit() and int(pattern["below"]):
        below = int(pattern["below"])
        above = int((value * below).to_integral_value(ROUND_HALF_UP))
    else:
        most = 10 ** len(pattern["below"]) - 1
        above, below = Fraction(value).limit_denominator(most).as_integer_ratio()
    whole, above = divmod(above, below) if pattern["whole"] else (0, above)
    return f"{whole or ''} {above}/{below}".lstrip() if above else str(whole)


def _duration(seconds: int, number_format: str) -> str:
    """The first field counts all the time elapsed, and each later one what is left."""
    text = ""
    for token in _DATE_TOKEN.findall(_sections(number_format)[0]):
        if field := re.fullmatch(r"\[?(d+|h+|m+|s+)\]?", token.lower()):
            count, seconds = divmod(seconds, _SECONDS[field[1][0]])
            text += str(count).zfill(len(field[1]))
        else:
            text += _literal(token)
    return text


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _date(value: datetime, number_format: str) -> str:
    if number_format in _SYSTEM_DATES:
        number_format = "yyyy-mm-dd hh:mm" if value.time() != time.min else "yyyy-mm-dd"
    tokens = _DATE_TOKEN.findall(number_format.split(";")[0])
    fields = [(n, t[0].lower()) for n, t in enumerate(tokens) if t[0].lower() in "ymdhs"]
    order = "".join(letter for _, letter in fields)
    # "m" means minutes after hours or before seconds, and otherwise the month.
    minutes = {fields[match.start()][0] for match in re.finditer("(?<=h)m|m(?=s)", order)}
    hour = (value.hour - 1) % 12 + 1 if "am/pm" in number_format.lower() else value.hour
    month, day = _MONTHS.split()[value.month - 1], _DAYS.split()[value.weekday()]
    names = {"mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day}
    names |= {"yy": f"{value.year % 100:02}", "am/pm": "AM" if value.hour < 12 else "PM"}
    numbers = {"y": value.year, "m": value.month, "d": value.day, "h": hour, "s": value.second}
    text = ""
    for position, token in enumerate(tokens):
        number = value.minute if position in minutes else numbers.get(token[0].lower())
        if token.lower() in names:
            text += names[token.lower()]
        else:
            text += _literal(token) if number is None else str(number).zfill(min(len(token), 2))
    return text
