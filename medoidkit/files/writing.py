"""Atomic file output, and CSV output with spreadsheet formulas escaped."""

import contextlib
import csv
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from medoidkit.files.atomic_write import add_path_to_errors, copy_permissions, create_staging_directory
from medoidkit.files.escaping import escape_column, join_strings


@contextlib.contextmanager
def atomically(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """Open a temporary file that replaces `path`, and takes its permissions, if the block raises no exception.

    Text is UTF-8. The path "-" is standard output.
    """
    destination = Path(path).expanduser()
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": "", "errors": "backslashreplace"}
    if path == "-":
        yield sys.stdout.buffer if "b" in mode else sys.stdout
    elif destination.is_fifo() or destination.is_char_device():
        with add_path_to_errors(destination), destination.open(mode, **options) as file:
            yield file
    else:
        with create_staging_directory(destination) as staging_directory:
            with (staging_directory / "output").open(mode, **options) as file:
                yield file
            copy_permissions(destination, Path(file.name))
            destination.resolve().parent.mkdir(parents=True, exist_ok=True)
            os.replace(file.name, destination.resolve())


def write_csv(
    file: IO[str], header: Sequence[Any] | None, columns: Iterable[Sequence[Any]], delimiter: str = ","
) -> None:
    """Write `columns` as CSV. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""
    header_rows = [] if header is None else [header]
    columns = list(columns)

    # With QUOTE_MINIMAL, the csv module may leave a carriage return unquoted, which would end the row.
    has_carriage_return = any("\r" in join_strings(cells) for cells in header_rows + columns)
    quoting: Any = csv.QUOTE_NONNUMERIC if has_carriage_return else csv.QUOTE_MINIMAL
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=quoting)
    writer.writerows(map(escape_column, header_rows))
    writer.writerows(zip(*map(escape_column, columns)))
