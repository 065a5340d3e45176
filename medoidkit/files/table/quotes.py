"""Scans delimited text for quoted fields, to find unclosed quotes and the line feeds that end records."""

import re

from medoidkit.files.table.rows import TAIL_ROWS

_OPEN_FIELD = r'"[^"]*+(?:""[^"]*+)*+'  # up to its closing quote
_ONE_LINE_FIELD = r'"[^"\n]*+"'
_MAX_RECORD_BYTES = 1 << 26  # a quote that stays open for longer is left for the parser to report


def find_stray_quote(text: bytes, delimiter: str, *, lenient: bool = False) -> int | None:
    """The offset of a quote that opens a field and does not close at its end; if `lenient`, nor on its line."""
    if b'"' not in text:
        return None

    mark = re.escape(delimiter)
    field = _build_field_pattern(mark) + (f"|{_ONE_LINE_FIELD}" if lenient else "")
    valid = re.match(rf'(?:[^"]++|(?<=[^{mark}\n])"|{field})*+'.encode(), text)
    return valid.end() if valid and valid.end() < len(text) else None


def find_record_boundary(delimiter: str, lines: bytes) -> int:
    """The `boundary` of `cut_text`. It holds back `TAIL_ROWS` lines, so that a footer lies in the last partition."""
    end = len(lines)
    for _ in range(TAIL_ROWS + 1):
        end = max(0, lines.rfind(b"\n", 0, end))
    end += end > 0
    if b'"' not in lines:
        return end

    mark = re.escape(delimiter)
    quoted = rf' *+(?:{_build_field_pattern(mark)}|{_ONE_LINE_FIELD}(?!")|(?!{_OPEN_FIELD}\Z)")'
    field = rf'(?:{quoted}|(?! *"))[^{mark}\n]*+'
    # Atomic groups: in Python 3.11, a possessive repeat of a group with a lookahead can stop inside a failed record.
    records = re.compile(rf"(?>(?:(?>{field}){mark})*(?>{field})\n)*".encode()).match(lines, 0, end)
    return records.end() if records and end - records.end() <= _MAX_RECORD_BYTES else end


def _build_field_pattern(mark: str) -> str:
    return rf'{_OPEN_FIELD}"(?= *(?:[{mark}\n]|\Z))'
