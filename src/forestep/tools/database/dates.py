"""The dates and times that a cell may stand for, written as SQLite compares them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

from forestep.tools.database.numbers import Value

ORDERS = ("day-first", "month-first", "year-first")
FIRST_YEAR = 1930
"""Excel reads a year of two digits as one of the hundred from this one."""
POSIX_FIRST_YEAR = 1969
"""Most other programs start here, so the years between the two are in doubt."""
DATE = "YYYY-MM-DD"
COMPACT = re.compile(r"(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])")

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_TIME = re.compile(
    r"""(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?|(?=\s?[ap]))
    (?:\s?(?P<half>[ap])\.?m\.?)?
    \s?(?:(?P<utc>Z|UTC|GMT)|(?P<offset>[-+][01]\d)(?::?(?P<offset_minutes>\d\d))?)?""",
    re.ASCII | re.VERBOSE | re.IGNORECASE,
)
_DAY_AND_TIME = re.compile(r"(?P<day>.{6,40}?)(?:(?:T|,? | at )(?P<time>\d\d?(?::\d\d| ?[ap]\.?m).*))?", re.IGNORECASE)
_IN_DIGITS = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?", re.ASCII)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_WITH_MONTH_NAME = [
    re.compile(_WEEKDAY + form, re.ASCII | re.IGNORECASE)
    for form in (
        rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH}[-/ ]{_DAY},?[-/ ](?P<year>\d{{4}}|\d\d)",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}",
        rf"(?P<day>){_MONTH}[-/ ](?P<year>\d{{4}})",
    )
]
_RESEMBLES_DATE = re.compile(
    rf"""(\w+\.?,?\ )?\d\d?\.?[-\ ](de\ )?[^\W\d]{{3,}}\.?[-\ ](de\ )?(\d\d|(19|20)\d\d\b.*)  # 3 mars 2024
    | (\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d{{4}}[-/.]\d\d?[-/.]\d\d?)([\ T].*)? | \d{{4}}[\u5e74\ub144].* | \d\d?/(19|20)\d\d
    | (\d\d?[-\ ])({"|".join(_MONTHS)}) | (\w+,?\ )?({"|".join(_MONTHS)})[-\ ]\d\d?\b.{{0,22}}""",
    re.VERBOSE | re.IGNORECASE,
)
_SERIAL = re.compile(r"(?P<days>[1-9][0-9]{2,5})(?:[.,](?P<fraction>[0-9]+))?")
_SERIAL_ZERO = datetime(1899, 12, 30)
_SECONDS_A_DAY = 86_400


def read_dates(cell: str, first_year: int = FIRST_YEAR) -> dict[str, Value]:
    """Return a cell's date under each of the `ORDERS` that can read it, or else its time of day under `time`."""
    cell = " ".join(cell.split())
    if clock := _time(cell, with_seconds=False):
        return {"time": clock}
    parts = _DAY_AND_TIME.fullmatch(cell)
    if parts is None:
        return {}
    values = _days(parts["day"], first_year)
    if parts["time"] is None:
        return values
    clock = _time(parts["time"], with_seconds=True)
    if clock is None or clock.text >= "24":
        return {}
    return {
        order: day._replace(text=f"{day.text} {clock.text}", kind=f"{day.kind} {clock.kind}", unit=clock.unit)
        for order, day in values.items()
    }


def read_day_number(cell: str) -> dict[str, Value]:
    """Return the date of a spreadsheet's count of days such as 45322, under `serial`, or of digits such as 20240131."""
    if COMPACT.fullmatch(cell):
        return _days(f"{cell[:4]}-{cell[4:6]}-{cell[6:]}", FIRST_YEAR)
    serial = _SERIAL.fullmatch(cell)
    if serial is None:
        return {}
    seconds = round(float(f"0.{serial['fraction'] or 0}") * _SECONDS_A_DAY)
    moment = _SERIAL_ZERO + timedelta(days=int(serial["days"]), seconds=seconds)
    return {"serial": Value(str(moment), f"{DATE} HH:MM:SS") if seconds else Value(str(moment.date()), DATE)}


def resembles_date(cell: str) -> bool:
    """Whether a cell that cannot be read is likely a date all the same, as one in another language or with no year."""
    return bool(_RESEMBLES_DATE.fullmatch(cell))


@lru_cache(maxsize=10_000)
def _days(text: str, first_year: int) -> dict[str, Value]:
    """Return a date without a time under each order that can read it. Every order reads one that is beyond doubt."""
    values: dict[str, Value | None] = {}
    if digits := _IN_DIGITS.fullmatch(text):
        first, _, middle, last = digits.groups()
        values["year-first"] = _day(first, middle, last, first_year)
        if len(first) == 4:
            values = dict.fromkeys(ORDERS, values["year-first"])
        else:
            values["day-first"] = _day(last, middle, first, first_year)
            values["month-first"] = _day(last, first, middle, first_year)
    else:
        named = next(filter(None, (form.fullmatch(text) for form in _WITH_MONTH_NAME)), None)
        if named and (month := _MONTHS.get(named["month"].lower())):
            values = dict.fromkeys(ORDERS, _day(named["year"], str(month), named["day"], first_year))
    return {order: value for order in ORDERS if (value := values.get(order))}


def _day(year: str, month: str, day: str, first_year: int) -> Value | None:
    """Return a date, or with no day a month. Return None if the calendar has no such date."""
    if len(year) == 1 or len(day) > 2:
        return None
    is_short = len(year) == 2
    full_year = first_year + (int(year) - first_year) % 100 if is_short else int(year)
    with suppress(ValueError):
        kind = DATE if day else "YYYY-MM"
        return Value(date(full_year, int(month), int(day or 1)).isoformat()[: len(kind)], kind, "", is_short)
    return None


@lru_cache(maxsize=2000)
def _time(text: str, *, with_seconds: bool) -> Value | None:
    """Return a time on the 24-hour clock, with its zone as its unit. It gains seconds only if they are asked for."""
    time = _TIME.fullmatch(text)
    if time is None or (time["half"] and not 1 <= int(time["hour"]) <= 12):
        return None
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].lower() == "p" else 0)
    written = f"{hour:02}:{time['minute'] or '00'}"
    kind = "HH:MM"
    if time["second"] or with_seconds:
        written += f":{time['second'] or '00'}" + f".{time['fraction'] or ''}".rstrip("0").rstrip(".")
        kind += ":SS"
    zone = f"UTC{time['offset'] or '+00'}:{time['offset_minutes'] or '00'}"
    return Value(written, kind, zone if time["utc"] or time["offset"] else "")
