"""Dates and timestamps from text.

Arrow parses ISO 8601. Other cells are split into date, time of day and zone. Each of those has few unique values,
however long the column is, and pandas parses them by explicit formats: its own inference reads "Jan-21" as a day of
the year 1.
"""

import contextlib
import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from medoidkit.files.table import cells
from medoidkit.files.table.columns import CellError, Column, encode_column, find_first_row
from medoidkit.files.table.durations import parse_durations
from medoidkit.files.table.libraries import pa, pc, pd

_SUFFIX = "(?: [-\u2013] .*)?" r"(?: \([a-z/]+\))?$"  # an interval counts as its start
_FIELDS = rf"(?i)^(?P<date>.*?)(?:[t ,_]+(?P<clock>{cells.CLOCK}) ?(?P<zone>{cells.ZONE})?)?{_SUFFIX}"
_ISO_ZONE = r"(?P<zone>Z|[-+]\d\d:?(?:\d\d)?)$"
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_SHORT_YEAR = re.compile(r"(?:\d\d? \w+ |[a-z]{3} (?:\d\d? )?)(\d\d)")
EXCEL_SERIAL = r"^\d{5}([.,]\d+)?$"  # days since 1899-12-30: the years 1927 to 2173

# The formats of dates after `_normalize_date`.
_FORMATS = "%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b", "%Y %m", "%m %Y", "%Y m %m", "%G w %V %u"

# Hours east of UTC, for the abbreviations that mean one zone only in exported data.
_ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "aest": 10, "aedt": 11},
}
_MAX_YEARS_AHEAD = 10  # of the middle of a range of two-digit years


@dataclass(frozen=True)
class Times:
    """A column of dates, with or without times of day.

    Attributes
    ----------
    instants : ndarray of datetime64[us]
        In UTC where a zone is given, and otherwise as written. NaT for a missing value.
    offsets : ndarray of timedelta64[us], or None
        Each row's UTC offset. None if no row has a zone.
    """

    instants: np.ndarray
    offsets: np.ndarray | None = None

    @property
    def local(self) -> np.ndarray:
        """The local times."""
        return self.instants if self.offsets is None else self.instants + self.offsets


@dataclass
class DateConventions:
    """`order` is "dmy" or "mdy"; `first_year` starts the century of two-digit years. `parse_times` fills in None."""

    order: str | None
    first_year: int | None
    default_order: str | None = None  # applies where no date of the column shows the order


def convert_timestamps(column: Column) -> Times:
    """The times of a column that has a date or timestamp type."""
    instants = column.cast(pa.timestamp("us"), safe=False).to_numpy()
    if getattr(column.type, "tz", None) is None:
        return Times(instants)
    return Times(instants, pc.local_timestamp(column).cast(pa.timestamp("us"), safe=False).to_numpy() - instants)


def parse_times(column: Column, conventions: DateConventions) -> Times:
    """The times of a string column, with NaT for null and for invalid text."""
    first = column.drop_null()[:1]  # cast first, because Arrow is slow to fail on a long column
    with contextlib.suppress(pa.ArrowInvalid):
        first.cast(pa.timestamp("us"))
        return Times(column.cast(pa.timestamp("us")).to_numpy())
    with contextlib.suppress(pa.ArrowInvalid):
        first.cast(pa.timestamp("us", "UTC"))
        instants = column.cast(pa.timestamp("us", "UTC")).to_numpy()
        (zone,) = _extract_groups(pc.utf8_slice_codeunits(column, -len("+01:00")), _ISO_ZONE)
        return Times(instants, parse_unique(zone, _parse_offsets))

    if find_first_row(first, EXCEL_SERIAL) is not None and find_first_row(column, EXCEL_SERIAL, matches=False) is None:
        days = pc.replace_substring(column, ",", ".").cast(pa.float64()).to_numpy()
        return Times(np.datetime64("1899-12-30", "us") + np.rint(days * 86_400).astype("m8[s]"))

    for pattern, replacement in cells.TIMESTAMP_REWRITES.items():
        if find_first_row(first, pattern) is not None:
            column = pc.replace_substring_regex(column, pattern, replacement)

    date, clock, zone = _extract_groups(column, _FIELDS)
    local = parse_unique(date, lambda texts: _parse_dates(texts, conventions)) + parse_unique(clock, parse_durations)
    offsets = parse_unique(zone, _parse_offsets)
    return Times(local - offsets, offsets if find_first_row(zone, ".") is not None else None)


def parse_unique(column: Column, parse: Callable[[list[str]], np.ndarray]) -> np.ndarray:
    """Apply `parse` to the unique cells, and return its datetime64 or timedelta64 value for each row."""
    codes, texts = encode_column(column)
    try:
        values = parse(texts)
    except CellError as error:
        raise CellError(int(np.argmax(codes == error.row)), error.problem) from None
    return np.append(values, np.array("NaT", values.dtype))[codes]


def infer_date_order(texts: Iterable[str]) -> str | None:
    """Return "dmy" or "mdy" if some date has a field above 12, or dots, which mean "dmy"."""
    for match in filter(None, map(_YEAR_LAST.search, texts)):
        if int(match[3]) > 12:
            return "mdy"
        if int(match[1]) > 12 or match[2] == ".":
            return "dmy"
    return None


def _extract_groups(column: Column, pattern: str) -> list[Column]:
    """A column for each group of the pattern, which is matched once against each unique cell."""
    encoded = column.dictionary_encode().combine_chunks()
    groups = pc.extract_regex(encoded.dictionary, pattern).flatten()
    return [pa.chunked_array([group.take(encoded.indices)]) for group in groups]


def _parse_dates(texts: list[str], conventions: DateConventions) -> np.ndarray:
    conventions.order = conventions.order or infer_date_order(texts) or conventions.default_order
    for index, text in enumerate(texts if conventions.order is None else ()):
        match = _YEAR_LAST.search(text)
        if match and int(match[1]) != int(match[3]):
            raise CellError(index, "may have the day or the month first. Pass --dates dmy or --dates mdy")

    normalized = pd.Series(_expand_years(list(map(_normalize_date, texts)), conventions), dtype=object)
    dates = np.full(len(texts), "NaT", "M8[us]")
    for date_format in ("%m %d %Y" if conventions.order == "mdy" else "%d %m %Y", *_FORMATS):
        pending = np.isnat(dates)
        if pending.any():
            dates[pending] = pd.to_datetime(normalized[pending], format=date_format, errors="coerce").to_numpy()
    return dates


def _normalize_date(date: str) -> str:
    """Numbers and English month abbreviations, separated by spaces. A quarter or a week becomes its start."""
    date = re.sub(rf"^{cells.WEEKDAY}|(?<=\d)(st|nd|rd|th)\b", "", date.lower())
    if re.fullmatch(r"\d{8}", date):
        return f"{date[:4]} {date[4:6]} {date[6:]}"
    if quarter := re.search(r"q([1-4])", date):
        return f"{date.replace(quarter[0], '').strip(' -/')} {3 * int(quarter[1]) - 2}"

    words = [word if word.isdecimal() else _translate_month(word) for word in re.findall(r"\d+|[^\W\d_]+", date)]
    return " ".join([*words, "1"] if "w" in words else words)


def _translate_month(word: str) -> str:
    return next((month for month, pattern in cells.MONTHS.items() if re.fullmatch(pattern, word)), word)


def _expand_years(dates: list[str], conventions: DateConventions) -> list[str]:
    short_years = {date: int(match[1]) for date in dates if (match := _SHORT_YEAR.fullmatch(date))}
    if not short_years:
        return dates

    first = conventions.first_year = conventions.first_year or _choose_first_year(sorted(set(short_years.values())))
    return [
        f"{date[:-2]}{first + (short_years[date] - first) % 100}" if date in short_years else date for date in dates
    ]


def _choose_first_year(years: Sequence[int]) -> int:
    """The start of the century in which these sorted two-digit years lie closest together, and mostly in the past."""
    steps = np.diff([*years, years[0] + 100])
    widest = int(steps.argmax())
    middle = years[(widest + 1) % len(years)] + (100 - int(steps[widest])) // 2
    latest = datetime.date.today().year + _MAX_YEARS_AHEAD
    return latest - (latest - middle) % 100 - 49


def _parse_offsets(zones: list[str]) -> np.ndarray:
    return np.array([_parse_offset_minutes(zone.lower() or "z") for zone in zones], "m8[m]").astype("m8[us]")


def _parse_offset_minutes(zone: str) -> int | None:
    if match := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return int(f"{match[1]}1") * (60 * int(match[2]) + int(match[3] or 0))
    return 60 * _ZONE_HOURS[zone] if zone in _ZONE_HOURS else None
