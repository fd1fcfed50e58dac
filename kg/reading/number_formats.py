"""A spreadsheet's values as its number formats show them."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_NUMBER_TOKEN = re.compile(rf"{_LITERAL}|General|[0#?.][0#?,.]*(?:E[+-]0+)?|.", re.IGNORECASE)
_DATE_TOKEN = re.compile(rf"{_LITERAL}|AM/PM|y+|m+|d+|h+|s+|.", re.IGNORECASE)
_SYSTEM_DATES = ("mm-dd-yy", "m/d/yy h:mm", "General")  # shown in the order of the reader's country
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def shown(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), number_format)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        tail = f":{seconds:02}" if "s" in number_format else ""
        return f"{minutes // 60}:{minutes % 60:02}{tail}"
    if isinstance(value, time):
        return _date(datetime.combine(date.min, value), number_format)
    if isinstance(value, datetime):
        return _date(value, number_format)
    return "" if value is None else str(value)


def _number(value: Decimal, number_format: str) -> str:
    sections = re.findall(rf"(?:^|;)((?:{_LITERAL}|[^;])*)", number_format)
    if re.search(r"\[[<>=]", number_format):  # conditions are rare; the bare value is never wrong
        return f"{value:f}"
    sign = "-" if value < 0 else ""
    section = sections[0]
    if value < 0 and len(sections) > 1:
        section = sections[1]
        sign = "" if re.search("[-−(]", section) else sign  # a colour alone would be lost
    elif value == 0 and len(sections) > 2:
        section = sections[2]
    tokens = _NUMBER_TOKEN.findall(section)
    value = abs(value) * (100 if "%" in tokens else 1)
    patterns = [t for t in tokens if re.search("^[0#?]|^\\.[0#?]|^general$|^@", t, re.IGNORECASE)]
    if len(patterns) > 1:
        return sign + (_fraction(value) if "/" in tokens and "?" in section else f"{value:f}")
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


def _fraction(value: Decimal) -> str:
    whole, part = divmod(Fraction(value).limit_denominator(99), 1)
    return " ".join(str(number) for number in (whole, part) if number) or "0"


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
