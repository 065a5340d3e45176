"""The spellings of missing values, booleans, numbers, dates and durations in one cell."""

import re
import unicodedata

_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null! #nv #wert! #bezug! #zahl! #n/d #valeur! #n/b"
UNAMBIGUOUS_MISSING_MARKERS = frozenset({"", "?", "n/a", "nan", "null", "<na>", "\\n", *_SPREADSHEET_ERRORS.split()})
# The additional markers may be categories in a text column, such as the region "NA".
MISSING_MARKERS = UNAMBIGUOUS_MISSING_MARKERS | {
    *("na", "n.a.", "n.a", "#na", "n/d", "nat", "none", "nil", "missing"),
    *("-", "--", "---", ".", "..", "...", ":", "\u2013", "\u2014"),
}

TRUTHS = {
    **dict.fromkeys(["true", "yes", "wahr", "vrai", "verdadero", "vero", "waar"], True),
    **dict.fromkeys(["false", "no", "falsch", "faux", "falso", "onwaar"], False),
}

# Arrow's regular expression engine (RE2) also runs these patterns, so they use no look-around.
SPACE = "[ \u00a0\u202f]"
CURRENCY = "[$€£¥₹₩₽]"
_DIGITS = (
    r"\d+(?:[.,]\d+)?|[.,]\d+|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?"
    r"|\d{1,3}(?:[ '’" + "\u00a0\u202f" + r"]\d{3})+(?:[.,]\d+)?"
)
_AMOUNT = rf"{CURRENCY}? ?[-+−(]?{CURRENCY}?(?:{_DIGITS})\.?(?:[eE][-+]?\d+)?(?:{SPACE}?(?:{CURRENCY}|%))?[-)]?"
NUMBER = rf"^{_AMOUNT}$"

# A word before a number usually makes a name ("Store 1"), and so does a letter attached behind it ("12b").
_CURRENCY_CODE = (
    r"USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|(?:US|[RAC])\$|Rs\.?|kr\.?|Fr\."
)
_ATTACHED_UNIT = r"[kmµ]?g|[kcmµn]?m|ml|lbs?|oz|ft|mi|ms|min|[kMG]Wh?|[kKMGT]B|[kMG]?Hz|°[CF]?|km/h|mph"
QUANTITY = (
    rf"^(?:(?P<before>{_CURRENCY_CODE}){SPACE}?)?(?P<amount>{_AMOUNT})"
    rf"(?:(?P<attached>{_ATTACHED_UNIT})|{SPACE}(?P<after>[^\d\s]{{1,8}}))?$"
)

CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:" + SPACE + r"?[ap]\.?m\.?)?|\d{1,2} ?[ap]m"
ZONE = r"z|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc|gmt|[a-z]{2,3}t"
DURATION = r"-?(?:\d+ days?,? \+?)?\d+:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"
# In English, German, French, Spanish, Italian, Dutch and Portuguese.
MONTHS = {
    "jan": r"jan(?:uary?|uari|v|vier|eiro)?|ene(?:ro)?|gen(?:naio)?",
    "feb": r"feb(?:ruary?|ruari|rero|braio)?|f[ée]v(?:r|rier|ereiro)?",
    "mar": r"mar(?:ch|s|zo|ço)?|märz?|mrz|mrt|maart",
    "apr": r"apr(?:ile?)?|a[vb]r(?:il)?",
    "may": r"ma[yi]o?|mag(?:gio)?|mei",
    "jun": r"jun(?:e|io?|ho)?|juin|giu(?:gno)?",
    "jul": r"jul(?:y|io?|ho)?|juil(?:let)?|lug(?:lio)?",
    "aug": r"aug(?:ust|ustus)?|août|ago(?:sto)?",
    "sep": r"sep(?:t|tember|tembre|tiembre)?|set(?:tembre|embro)?",
    "oct": r"o[ck]t(?:ober|obre|ubre)?|ott(?:obre)?|out(?:ubro)?",
    "nov": r"nov(?:ember|embre|iembre|embro)?",
    "dec": r"d[ée][cz](?:ember|embre|embro)?|dic(?:iembre|embre)?",
}
_MONTH = rf"(?:{'|'.join(MONTHS.values())})\.?"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATES = (
    r"\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?|\d{4}\.\d\d?\.\d\d?",
    r"\d\d?/\d\d?/(?:\d{4}|\d\d)|\d\d?-\d\d?-(?:\d{4}|\d\d)|\d\d?\. ?\d\d?\. ?\d{4}|\d\d?\.\d\d\.\d\d",
    rf"(?:{_DAY_OF_MONTH}[-/ ]?{_MONTH}|{_MONTH}(?:[-/ ]{_DAY_OF_MONTH})?),?[-/ ]?(?:\d{{4}}|\d\d)",
    rf"{_YEAR}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?",
    rf"{_YEAR}[-/m](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{_YEAR}",
    rf"{_YEAR}[-/ ]?q[1-4]|q[1-4][-/ ]?{_YEAR}|{_YEAR}-?w[0-5]\d",
)
_TIMESTAMP = rf"(?:{WEEKDAY})?(?:{'|'.join(_DATES)})(?:[t ,_]+(?:{CLOCK}) ?(?:{ZONE})?)?"

# Substitutions that put the date before the time of day, with a space between them.
TIMESTAMP_REWRITES = {
    r"^[A-Z][a-z]{2} ([A-Z][a-z]{2}) +(\d\d?) ([\d:]{8})( \S+|) (\d{4})$": r"\2 \1 \5 \3\4",  # C's ctime
    r"^\[?(\d\d/[A-Z][a-z]{2}/\d{4}):([^\]]*)\]?$": r"\1 \2",  # web servers' logs
    r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(Z?)$": r"\1-\2-\3 \4:\5:\6\7",  # ISO 8601's basic form
    r"^(\d{4})(\d\d)(\d\d)[T:](\d\d)(\d\d)(Z?)$": r"\1-\2-\3 \4:\5\6",
}
_DURATION_WITH_UNITS = (
    r"(?:\d+ ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?) ?){2,}|p(?:\d+d)?t(?:[\d.]+[hms])+"
)

# These are compiled on first use, through the cache of `re`: that takes 30 ms, and most commands read no table.
_APPROXIMATE_NUMBER = rf"[<>≤≥~≈]=? ?{_AMOUNT}|{_AMOUNT}([+*]+|[kKM]|bn| ?± ?{_AMOUNT})|(?i:[-+]?inf(inity)?)"
_DATE = rf"(?i){_TIMESTAMP}(?: [-\u2013] (?:{_TIMESTAMP}|{CLOCK}))?(?: \([a-z/]+\))?"
_DURATION = rf"(?i){DURATION}|\d+:[0-5]\d[.,]\d+|{CLOCK}|{_DURATION_WITH_UNITS}"
_REWRITTEN_TIMESTAMP = "|".join(TIMESTAMP_REWRITES)
_MAX_DATE_LENGTH = 80  # characters; an interval of two full times has about 70


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_MARKERS


def is_number(cell: str) -> bool:
    return bool(re.match(NUMBER, cell, re.ASCII))


def is_approximate_number(cell: str) -> bool:
    """Whether the cell is a bound, an estimate or infinity, such as "<0.5", "10k" or "inf"."""
    return bool(re.fullmatch(_APPROXIMATE_NUMBER, cell))


def is_date(cell: str) -> bool:
    if len(cell) > _MAX_DATE_LENGTH or not re.search(r"\d\d", cell):
        return False
    return bool(re.fullmatch(_DATE, cell) or re.match(_REWRITTEN_TIMESTAMP, cell))


def is_duration(cell: str) -> bool:
    """Whether the cell is a length of time, or a time of day."""
    return bool(re.fullmatch(_DURATION, cell))


def is_value(cell: str) -> bool:
    """Whether the cell is a number, date, duration or boolean, as a column name rarely is."""
    return is_number(cell) or is_date(cell) or is_duration(cell) or cell.lower() in ("true", "false")


def is_word(cell: str) -> bool:
    """Whether the cell is text that is neither missing nor any kind of value."""
    return not (is_missing(cell) or is_value(cell) or is_approximate_number(cell))


def fold_case(label: str) -> str:
    """The key by which categories are merged. Short codes, such as the genotypes "Aa" and "AA", keep their case."""
    label = unicodedata.normalize("NFC", label)
    return label.casefold() if len(label) > 2 else label
