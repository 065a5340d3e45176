"""Splits table files into partitions, each with a picklable function that parses it into a `Table`."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from medoidkit.errors import InputError
from medoidkit.files.pieces import Piece, Spread, cut_text
from medoidkit.files.source import Source
from medoidkit.files.table import parquet
from medoidkit.files.table.containers import infer_text_layout
from medoidkit.files.table.delimited import parse_delimited
from medoidkit.files.table.delimited_layout import DelimitedLayout
from medoidkit.files.table.json_rows import parse_documents, read_json
from medoidkit.files.table.quotes import find_record_boundary
from medoidkit.files.table.rows import HEAD_ROWS
from medoidkit.files.table.table import Table

_START_SIZES = (
    1 << 21,
    1 << 24,
    1 << 26,
)  # bytes; the larger ones are for tables so wide that their first rows need them
_MAX_SLICES = 8  # of a row group, which each slice has to decode from its start


class Loader(NamedTuple):
    """`file` indexes the sources. `load` may run in any process, and more than once."""

    file: int
    load: Callable[[], Table]


def split_delimited(sources: Sequence[Source], size: int, spread: Spread, options: Mapping[str, Any]) -> list[Loader]:
    """The start of a file gives its layout, and its last partition holds any footer."""
    layouts = spread(functools.partial(_infer_layout, options), [source.reopen() for source in sources])
    boundaries = [functools.partial(find_record_boundary, layout.dialect.delimiter) for layout in layouts]
    pieces = cut_text(sources, size, spread, boundaries)

    loaders = []
    for piece, following in itertools.zip_longest(pieces, pieces[1:]):
        layout = layouts[piece.file]
        has_footer = layout.has_footer and (following is None or following.file != piece.file)
        layout = replace(layout, skipped_lines=max(0, layout.skipped_lines - piece.lines_before), has_footer=has_footer)
        loaders.append(Loader(piece.file, functools.partial(_load_delimited, piece, layout, options)))
    return loaders


def _infer_layout(options: Mapping[str, Any], source: Source) -> DelimitedLayout:
    for size in _START_SIZES:
        start = source.start(size)
        if start.is_whole or start.utf8.count(b"\n") >= 2 * HEAD_ROWS:
            break

    layout = infer_text_layout(start, options)
    if not start.is_whole:  # cut inside a quoted field, it would seem to have a stray quote
        start.utf8 = start.utf8[: find_record_boundary(layout.dialect.delimiter, start.utf8) or None]
        layout = infer_text_layout(start, options)
    return replace(layout, used_columns=parse_delimited(start, layout, options).field_indices)


def _load_delimited(piece: Piece, layout: DelimitedLayout, options: Mapping[str, Any]) -> Table:
    return parse_delimited(piece.source(), layout, options)


def split_json(sources: Sequence[Source], size: int, spread: Spread, options: Mapping[str, Any]) -> list[Loader] | None:
    """None unless each file starts with one record a line."""
    if not all(spread(_is_json_lines, [source.reopen() for source in sources])):
        return None
    return [
        Loader(piece.file, functools.partial(_load_json, piece, options)) for piece in cut_text(sources, size, spread)
    ]


def _is_json_lines(source: Source) -> bool:
    start = source.start()
    try:
        documents, _ = parse_documents(start)
    except InputError:
        return False
    return len(documents) == sum(bool(line.strip()) for line in start.text.split("\n")) > 1


def _load_json(piece: Piece, options: Mapping[str, Any]) -> Table:
    return read_json(piece.source(), options)


def split_parquet(
    sources: Sequence[Source], size: int, spread: Spread, options: Mapping[str, Any]
) -> list[Loader] | None:
    """Partitions are runs of row groups, or slices of a large one. None if a file was compressed as a whole."""
    if not all(source.is_folder or (source.path and parquet.has_parquet_magic(source.path)) for source in sources):
        return None

    loaders = []
    for file, source in enumerate(source.reopen() for source in sources):
        with parquet.translate_arrow_errors(source):
            loaders += [Loader(file, load) for load in _split_dataset(source, size, options)]
    return loaders


def _split_dataset(source: Source, size: int, options: Mapping[str, Any]) -> Iterator[Callable[[], Table]]:
    dataset = parquet.open_dataset(source)
    total_bytes = 0
    for fragment in dataset.get_fragments():
        row_counts = [group.num_rows for group in fragment.row_groups]
        byte_count = parquet.unpacked_parquet_size(Path(fragment.path))
        total_bytes += byte_count
        source.require_unpackable(total_bytes, in_parts=True)

        group_count = max(1, size * len(row_counts) // max(1, byte_count))
        slice_count = int(np.clip(byte_count // (size * max(1, len(row_counts))), 1, _MAX_SLICES))
        file_row_count = None if source.is_folder else sum(row_counts)
        for first in range(0, len(row_counts), group_count):
            groups = fragment.subset(row_group_ids=range(len(row_counts))[first : first + group_count])
            bounds = np.linspace(0, sum(row_counts[first : first + group_count]), slice_count + 1, dtype=int)
            for start, stop in itertools.pairwise(bounds.tolist()):
                arguments = source, groups, dataset.schema, range(start, stop), options
                yield functools.partial(_load_parquet, *arguments, file_row_count, sum(row_counts[:first]) + start)


def _load_parquet(
    source: Source,
    fragment: Any,
    schema: Any,
    rows: range,
    options: Mapping[str, Any],
    file_row_count: int | None,
    row_offset: int,
) -> Table:
    with parquet.translate_arrow_errors(source):
        stored = fragment.scanner(schema, batch_size=max(1, len(rows)), batch_readahead=0).take(np.array(rows, int))
        return parquet.build_parquet_table(source, stored, options, file_row_count, row_offset)
