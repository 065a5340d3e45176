"""Finds the footnotes and comments below a table."""

import re
import statistics

from medoidkit.files.table import cells
from medoidkit.files.table.rows import Row, count_filled, find_value_columns, format_row, is_comment

_FOOTNOTE_PREFIX = re.compile(
    r"[#*©†]|```|\(\d+ rows?( affected)?\)|(sources?|notes?|quelle|fuente|copyright)\b|[^\W\d][\w ]*: ", re.IGNORECASE
)
_MIN_SENTENCE_WORDS = 4
_MAX_FOOTNOTE_ROWS = 5  # below the empty row that separates them from the table


def count_footer_rows(tail: list[Row], body: list[Row], notes: list[str]) -> int:
    """How many rows at the end of `tail` are footnotes or empty. Each footnote is added to `notes`.

    `body` holds the first records, padded to the table's width, with their empty rows.
    """
    records = [row for row in body if any(row)]
    end = len(tail)
    for index in reversed(range(1, len(tail))):
        if any(tail[index]):
            is_separated = all(map(any, body[:2])) and not all(
                map(any, tail[max(1, index - _MAX_FOOTNOTE_ROWS) : index])
            )
            if not records or not _is_footnote(tail[index], records, is_separated):
                break
            notes.append(f"skipped below the table: {format_row(tail[index])}")
            end = index
    return len(tail) - end


def _is_footnote(row: Row, records: list[Row], is_separated: bool) -> bool:
    """Whether the row is text that does not fit the columns of the records."""
    filled = list(filter(None, row))
    usual_count = statistics.median_low(map(count_filled, records))
    value_columns = find_value_columns(records)
    if is_comment(row, value_columns) and (usual_count > 1 or row[0].startswith("# ")):
        return True
    if is_separated and value_columns and all(map(cells.is_word, filled)) and len(row) != len(records[0]):
        return True
    if len(filled) >= usual_count or cells.is_value(filled[0]):
        return False
    if _FOOTNOTE_PREFIX.match(filled[0]) and (len(filled) == 1 or is_separated):
        return True
    if any(map(cells.is_value, filled)):
        return False

    index = min(row.index(filled[0]), len(records[0]) - 1)
    max_words = max((len(record[index].split()) for record in records if count_filled(record) > 1), default=0)
    words = filled[0].split()
    is_name = 2 * sum(map(str.istitle, words)) > len(words)
    is_sentence = len(words) >= max(_MIN_SENTENCE_WORDS, max_words + 1) and not is_name
    return is_sentence or (len(filled) == 1 and (is_separated or index in value_columns))
