"""The ways that people and workbooks write dates and times."""

import re

from forestep.policy.answers.notation import caseless

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?P<month>(?a:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?))\b\.?"
)
_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? (?:the )?)?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_WHOLE_DATES = [
    caseless(rf"\b{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}\b"),
    caseless(rf"\b{_WEEKDAY}{_DAY}(?: of |[ -]){_MONTH},?[ -]{_YEAR}\b"),
    caseless(rf"\b{_WEEKDAY}{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)"),
]
_MONTH_OF_YEAR = caseless(rf"\b{_MONTH},? {_YEAR}\b")
_TIME = caseless(
    r"(?<![\w:.])(?P<hour>\d\d?)(?=:\d\d| ?[ap]\.?m\b)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.0+)?)?)?"
    r"(?: ?(?P<half>[ap])\.?m\b)?(?![\d:])"
)
_DOTTED_TIME = caseless(r"(?<![\w:.])(\d\d?)\.(?=[0-5]\d ?[ap]\.?m\b)")
_NOON = caseless(r"\b(?:12(?::00)? )?(?:noon|midday)\b")
_MIDNIGHT_IN_WORDS = caseless(r"\b(?:12(?::00)? )?midnight\b")
_BEFORE_TIME = re.compile(r"(?<=\d{4}-\d\d-\d\d)(?:T|,? at |, )(?=\d\d?(?::| ?[apAP]))")
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d) 00:00(?![\d:])")


def standard_dates(text: str) -> str:
    """Rewrite dates and times as 2024-03-01 09:30. Midnight, which a workbook adds to a date, is dropped."""
    for pattern in _WHOLE_DATES:
        text = pattern.sub(lambda date: f"{date['year']}-{_month(date):02}-{int(date['day']):02}", text)
    text = _MONTH_OF_YEAR.sub(lambda date: f"{date['year']}-{_month(date):02}", text)
    text = _DOTTED_TIME.sub(r"\1:", text)
    text = _NOON.sub("12:00", text)
    text = _MIDNIGHT_IN_WORDS.sub("00:00", text)
    text = _TIME.sub(_standard_time, _BEFORE_TIME.sub(" ", text))
    return _MIDNIGHT.sub("", text)


def _month(date: re.Match[str]) -> int:
    if date["month"].isdigit():
        return int(date["month"])
    return _MONTHS.index(date["month"][:3].lower()) + 1


def _standard_time(time: re.Match[str]) -> str:
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour %= 12
        if time["half"].lower() == "p":
            hour += 12
    written = f"{hour:02}:{time['minute'] or '00'}"
    if time["second"] not in (None, "00"):
        written += f":{time['second']}"
    return written
