"""Durations and times of day from text."""

import numpy as np

from medoidkit.files.table import cells
from medoidkit.files.table.columns import CellError, Column, build_string_column, find_first_row
from medoidkit.files.table.libraries import pc, pd

_TWO_FIELDS = r"^(-?)(\d+):(\d\d(?:[.,]\d+)?)$"
_PAST_A_DAY = r"^-?0*(2[5-9]|[3-9]\d|[1-9]\d\d+):\d\d$|^-?\d+:\d\d[.,]"
_THREE_FIELDS = r"^-?\d+:\d\d:[\d.,]+$"
_MERIDIEM = rf"(?i){cells.SPACE}?[ap]\.?m\.?$"
_HALF_DAY = np.timedelta64(12, "h")
# Substitutions, in order, that give the spellings that pandas parses.
_REWRITES = {
    "^$": "0:00",
    rf"(?i)^(\d+){cells.SPACE}?[ap]\.?m\.?$": r"\1:00",
    _MERIDIEM: "",
    r"(^|[^\d:])(\d+:\d\d)$": r"\1\2:00",
    r"(:\d\d),": r"\1.",
    r"(\d),(\d\d?\D)": r"\1.\2",  # pandas ignores commas, and would read "1,5h" as 15 hours
    r"(hr|min|sec)s\b": r"\1",
    r"(?i) days?": " days",
}
# The spellings with the units that pandas needs: it would take a bare number for nanoseconds.
_PARSABLE = rf"^(?:{cells.DURATION}|[^:]*\d ?[A-Za-z][^:]*)$"


def infer_duration_format(column: Column) -> str | None:
    """What "58:10" means in a column: "hm" (hours and minutes), "ms" (minutes and seconds), or None if none occurs.

    It is a time of day unless some such cell cannot be one. Beside "1:00:20" the choice changes the distances, so a
    column that fits both readings is an error.
    """
    row = find_first_row(column, _TWO_FIELDS)
    if row is None:
        return None

    exceeds_a_day = find_first_row(column, _PAST_A_DAY) is not None
    if find_first_row(column, _THREE_FIELDS) is None:
        return "ms" if exceeds_a_day else "hm"
    if exceeds_a_day and find_first_row(column, r"^-?([6-9]\d|\d{3,}):\d\d$|^-?(2[5-9]|[3-9]\d):\d\d:") is None:
        return "ms"
    raise CellError(row, "may be hours and minutes, or minutes and seconds. Pass --durations hm or --durations ms")


def parse_durations(texts: list[str], duration_format: str | None = "hm") -> np.ndarray:
    """Return timedelta64[us] values, with NaT for invalid text. A time of day counts from midnight."""
    original = column = build_string_column(texts)
    if duration_format == "ms":
        column = pc.replace_substring_regex(column, r"^(-?\d+):([0-5]\d)(?:[.,](\d+))?$", r"\1min \2.\30s")
    for pattern, replacement in _REWRITES.items():
        column = pc.replace_substring_regex(column, pattern, replacement)

    column = pc.if_else(pc.match_substring_regex(column, _PARSABLE), column, None)
    durations = pd.to_timedelta(column.to_numpy(), errors="coerce").to_numpy().astype("m8[us]")
    has_meridiem = pc.match_substring_regex(original, _MERIDIEM).to_numpy() & ~np.isnat(durations)
    is_afternoon = pc.match_substring_regex(original, r"(?i)p\.?m\.?$").to_numpy()
    durations[has_meridiem] = durations[has_meridiem] % _HALF_DAY + _HALF_DAY * is_afternoon[has_meridiem]
    return durations
