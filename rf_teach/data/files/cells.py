"""Parse one cell as a boolean, a number or a time. Each parser returns None on failure."""

import re
import unicodedata
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache

# Missing in every column. Excel translates these when it saves a CSV: German names follow English.
SPREADSHEET_ERRORS = {
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"),
    *("#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!", "#GETTING_DATA"),
    *("#ERROR!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#ÜBERLAUF!", "#KALK!"),
}
_MARKERS = ["na", "n/a", "n.a.", "nan", "null", "none", "<NA>", "?", ".", "-", "--", "–", "—"]
# Missing among numbers, dates or booleans.
MISSING_MARKERS = {
    *("", "NaN", "NaT"),
    *SPREADSHEET_ERRORS,
    *_MARKERS,
    *map(str.upper, _MARKERS),
    *map(str.title, _MARKERS),
}

NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{mark}]\d*)?"
        rf"|[{mark}]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?",
        re.IGNORECASE,
    )
    for mark, group in [(".", ", '’"), (",", ". '’")]
}
CURRENCY = re.compile(r"\s*([$€£¥₹￥])\s*")
# As in 8%, 3504 lb, 45m² and 25岁, but not 1st, 1e3 or 4WD.
UNIT = re.compile(r"(?<=\d)(?!st$|nd$|rd$|th$|e[-+]?\d|[A-Z])\s?([%％]|°?[^\W\d_][^\s\d]*[23]?)$")
TIME = re.compile(r"(-?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])m)?", re.IGNORECASE)


def normalize_cell(cell: object) -> str:
    """Return `cell` as stripped NFC text. A workbook's duration becomes [h]:mm:ss."""
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        hours, remainder = divmod(abs(cell), timedelta(hours=1))
        sign = "-" if cell < timedelta(0) else ""
        return sign + str(hours) + str(remainder).removeprefix("0")
    return unicodedata.normalize("NFC", str(cell)).replace("\xa0", " ").strip()


def parse_boolean(cell: str) -> bool | None:
    """Parse "true" or "false", in any case."""
    return {"true": True, "false": False}.get(cell.lower())


def parse_number(cell: str, decimal_mark: str) -> float | None:
    """Parse a number such as 1,234.5, $12, 8%, (7) or 3504 lb.

    Parameters
    ----------
    cell : str
        A normalized cell.
    decimal_mark : {".", ","}

    Returns
    -------
    float or None
    """
    if cell.removeprefix("-").isdecimal():
        return float(cell)
    cell = CURRENCY.sub("", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    is_percentage = cell.endswith("%")
    cell = UNIT.sub("", cell)
    if cell.endswith("-") or (cell.startswith("(") and cell.endswith(")")):
        cell = "-" + cell.lstrip("(")[:-1]  # accounting notation for a negative number
    if not NUMBER_PATTERNS[decimal_mark].fullmatch(cell):
        return None
    integer, mark, fraction = cell.partition(decimal_mark)
    value = float(re.sub("[., '’]", "", integer) + "." * len(mark) + fraction)
    return float(Decimal(repr(value)) / 100) if is_percentage else value  # 1.1 / 100 != 0.011


@lru_cache(maxsize=10_000)
def parse_hours(cell: str) -> float | None:
    """Parse a time of day or a duration as hours: 17:30 and 5:30 PM are both 17.5."""
    if not (match := TIME.fullmatch(cell)):
        return None
    sign, hour_text, minutes, seconds, meridiem = match.groups()
    hour = int(hour_text)
    if meridiem:
        hour = hour % 12 + (12 if meridiem in "pP" else 0)
    hours = hour + int(minutes) / 60 + float(seconds or 0) / 3600
    return -hours if sign else hours
