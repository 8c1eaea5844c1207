"""Parse one cell as a date, given the order of its fields and the century of a two-digit year."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from rf_teach.data.files.cells import parse_hours

DATE_ORDERS = ("dmy", "mdy", "ymd")
POSIX_LATEST_YEAR = 2068  # strptime reads 69 as 1969, and 68 as 2068

MONTH_NUMBERS = {
    names[month].lower(): month
    for names in (calendar.month_name, calendar.month_abbr)
    for month in range(1, 13)
}
_MONTH_NAME = r"[A-Za-z]{3,9}"
# Each spelling, and the field orders that it can have.
SPELLINGS = [
    (re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?"), ["ymd"]),
    (re.compile(r"([12]\d{3})(?:[-/](?=\d\d)|年)(\d\d?)月?"), ["ym"]),
    (re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})"), ["dmy", "mdy"]),
    (re.compile(r"(\d\d?)/(\d\d?)/(\d\d)"), DATE_ORDERS),
    (re.compile(r"(\d\d)[-.](\d\d)[-.](\d\d)"), DATE_ORDERS),  # not 1.2.10, a version
    (re.compile(rf"(\d\d?)[- ]({_MONTH_NAME}),?[- ](\d{{4}}|\d\d)"), ["dmy"]),
    (re.compile(rf"({_MONTH_NAME}) (\d\d?),?[- ](\d{{4}}|\d\d)"), ["mdy"]),
    (re.compile(rf"({_MONTH_NAME})[- ](\d{{4}})"), ["my"]),
]
TIME_SEPARATOR = re.compile(r"[ T](?=\d\d?:)")
# Matches the start of every cell whose value depends on the field order.
ORDER_DEPENDENT = re.compile(r"\d\d?[-/.]\d")


def parse_date(cell: str, order: str, latest_year: int = POSIX_LATEST_YEAR) -> datetime | None:
    """Parse a date, with or without a time. A time with a zone becomes UTC.

    Parameters
    ----------
    cell : str
        A normalized cell.
    order : {"dmy", "mdy", "ymd"}
        The field order, for a spelling that can have several.
    latest_year : int
        The last year that a two-digit year can mean.

    Returns
    -------
    datetime or None
        A month without a day is its first day.
    """
    if cell[4:5] == cell[7:8] == "-":
        with suppress(ValueError, OverflowError):
            return convert_to_utc(datetime.fromisoformat(cell))
    day_text, *time_texts = TIME_SEPARATOR.split(cell, maxsplit=1)
    day = _parse_day(day_text, order, latest_year)
    if day is None or not time_texts:
        return day
    hours = parse_hours(time_texts[0])
    if hours is None or timedelta(hours=hours) > datetime.max - day:
        return None
    return day + timedelta(hours=hours)


def convert_to_utc(timestamp: datetime) -> datetime:
    """Return `timestamp` without a time zone, in UTC if it had one."""
    return timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp.tzinfo else timestamp


def expand_year(year: int, latest_year: int) -> int:
    """Return the last year up to `latest_year` that ends in the same two digits as `year`."""
    return latest_year - (latest_year - year) % 100


@lru_cache(maxsize=50_000)
def _parse_day(text: str, order: str, latest_year: int) -> datetime | None:
    for pattern, orders in SPELLINGS:
        if not (match := pattern.fullmatch(text)):
            continue
        if len(orders) > 1 and order not in orders:
            return None
        fields = dict(zip(order if len(orders) > 1 else orders[0], match.groups(), strict=True))
        if len(fields["y"]) == 1:
            return None
        year = int(fields["y"])
        if len(fields["y"]) == 2:
            year = expand_year(year, latest_year)
        with suppress(ValueError):
            month = MONTH_NUMBERS.get(fields["m"].lower()) or int(fields["m"])
            return datetime(year, month, int(fields.get("d", 1)))
    return None
