"""Reads a file, or several as one, whole or in parts, with whichever format claims it."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from medoidkit.errors import InputError, require, unknown
from medoidkit.files.sizes import streamable_size
from medoidkit.files.source import Source, TooLargeError
from medoidkit.files.table.frames import MemorySource
from medoidkit.items.containers import is_frame
from medoidkit.items.dataset import Dataset
from medoidkit.items.index import get_index
from medoidkit.plugin.format import Format, Option, declared_options
from medoidkit.plugin.parts import Part, Parts, Spread
from medoidkit.plugin.registry import registry

Location = str | os.PathLike[str]

_UTF8 = "ascii", "utf-8", "utf-8-sig"
_HINTS = "metric", "layout", "candidates"  # not the user's options for this file: a format may ignore them

# Reading a part takes several times its size, and each thread reads one.
_PARTS_IN_MEMORY = 64
_LARGEST_PART = 16_000_000

# Each part costs a task in every pass. However tiny `memory` is, parts below this size are no more than so many.
_SMALL_PART = 4_000_000
_MOST_SMALL_PARTS = 16


def read(
    path: Location | Iterable[Location] | Any, *, format: str | None = None, encoding: str | None = None, **options: Any
) -> Dataset:
    """Read a file, several files, a directory, standard input or a data frame. Compressed files work as they are.

    Parameters
    ----------
    path : str or path, a list of them, or a pandas or polars frame
        The file or directory, or "-" for standard input. A frame takes the options of a table file.
        Several files of one format are read as one collection.
    format : str, optional
        Its name, if the suffix and the content do not tell it.
    encoding : str, optional
        Of the text. It is detected if not given, and named in the notes unless it is UTF-8.
    **options
        The options that the format declares; `medoidkit cluster --help` and docs/files.md list them.
        `metric="precomputed"` reads a distance matrix.

    Returns
    -------
    Dataset
        The items with their ids and weights. `read(other, **dataset.options)` reads another file in the same way.
    """
    sources: list[Source] = [MemorySource(path)] if is_frame(path) else _sources(path, encoding)
    source = sources[0]
    options = {name: value for name, value in options.items() if _is_given(value)}
    skipped: list[str] = []
    chosen = find_format(format) if format else _common_claimant(sources, options, skipped)
    values = _values(source, chosen, options)

    dataset = chosen.read(source, **values) if len(sources) == 1 else _read_several(chosen, sources, options, values)
    if not len(dataset):
        raise _no_items(sources)

    notes = [*dataset.notes, *_encoding_notes(source, encoding)]
    if skipped:
        notes = [*(notes or [f"{len(dataset):,} items"]), *skipped]

    again = {"format": format, "encoding": encoding, **_remembered(chosen, options)}
    index = get_index(path) if is_frame(path) and chosen.name == "frame" else dataset.index
    return _with_options(replace(dataset, notes=notes, index=index), chosen.name, again)


def read_in_parts(
    paths: Location | Iterable[Location],
    *,
    memory: int,
    spread: Spread,
    format: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Parts | None:
    """The input as parts that any process can read, if it unpacks to more than `memory` bytes.

    None means that `read` should read it: it is small enough, or it is a pipe, a distance matrix or in a format that
    has no parts. Only the start of each file is read here; every pass over one goes through `spread`, which works like
    `map`. The other arguments are those of `read`.
    """
    sources = _sources(paths, encoding)
    options = {name: value for name, value in options.items() if _is_given(value)}
    total = streamable_size(sources)
    if total is None or total <= memory or options.get("metric") == "precomputed":
        return None

    skipped: list[str] = []
    chosen = find_format(format) if format else _common_claimant(sources, options, skipped, by_start=True)
    values = _values(sources[0], chosen, options)

    found = chosen.parts(sources, _part_size(memory, total), spread, **values)
    if found is None:
        return None
    if not found.parts:
        raise _no_items(sources)

    again = {"format": format, "encoding": encoding, **_remembered(chosen, options)}
    parts = [Part(part.file, functools.partial(_read_part, part.read, chosen.name, again)) for part in found.parts]
    return replace(found, parts=parts, notes=[*found.notes, *_encoding_notes(sources[0], encoding), *skipped])


def _part_size(memory: int, total: int) -> int:
    least = min(total // _MOST_SMALL_PARTS + 1, _SMALL_PART)
    return min(max(memory // _PARTS_IN_MEMORY, least), _LARGEST_PART)


def _read_part(read_items: Callable[[], Dataset], format: str, again: Mapping[str, Any]) -> Dataset:
    return _with_options(read_items(), format, again)


def _values(source: Source, chosen: Format, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as the format gets them."""
    if source.is_folder and not chosen.reads_folders:
        raise InputError(f"{source.name} is a folder, not a {chosen.name} file.")

    declared = declared_options(chosen)
    _refuse_unused(source, chosen, declared, options)
    return {name: declared[name].value_of(value) for name, value in options.items() if name in declared}


def _remembered(chosen: Format, options: Mapping[str, Any]) -> dict[str, Any]:
    """As given, not as converted: a saved model holds plain data only."""
    declared = declared_options(chosen)
    kept = {name: value for name, value in options.items() if name in declared and declared[name].remembered}
    return {"metric": options.get("metric"), **kept}


def _with_options(dataset: Dataset, format: str, given: Mapping[str, Any]) -> Dataset:
    """The dataset with all the options that read another file in the same way."""
    again = {**given, **dataset.options, "layout": {**dataset.options.get("layout", {}), "format": format}}
    return replace(dataset, options={name: value for name, value in again.items() if value is not None})


def _encoding_notes(source: Source, given: str | None) -> list[str]:
    if given or not source.encoding or source.encoding.lower() in _UTF8:
        return []
    return [f"the text is not UTF-8, and was read as {source.encoding} (if letters look wrong, use --encoding)"]


def _no_items(sources: list[Source]) -> InputError:
    return sources[0].error("it holds no items." if len(sources) == 1 else "it holds no items, nor do the others.")


def find_format(name: str) -> Format:
    """The installed format of this name."""
    for known in registry().formats:
        if known.name == name.lower():
            return known
    raise InputError(unknown("format", name, sorted(known.name for known in registry().formats)))


def format_of(dataset: Dataset) -> Format:
    """The format that read a dataset."""
    return find_format(dataset.options["layout"]["format"])


def _sources(given: Location | Iterable[Location], encoding: str | None) -> list[Source]:
    paths = [given] if isinstance(given, str | os.PathLike) else list(given)
    require(paths, "There are no files to read. Give at least one.")
    sources = [Source(path, encoding) for path in paths]
    if len(sources) == 1:
        return sources

    seen = set()
    for source in sources:
        if source.is_folder:
            raise source.error("it is a folder. Give one folder alone, or name the files in it.")
        place = source.path and source.path.resolve()
        if place in seen:
            raise source.error("it is given twice. Name each file once.")
        seen.add(place)
    return sources


def _read_several(
    chosen: Format, sources: list[Source], options: Mapping[str, Any], values: Mapping[str, Any]
) -> Dataset:
    require(options.get("metric") != "precomputed", "Distance matrices cannot be joined. Give one file.")
    try:
        return chosen.read_several(sources, **values)
    except NotImplementedError:
        raise InputError(f"Files of the format {chosen.name} cannot be joined. Give one file.") from None


def _common_claimant(
    sources: list[Source], options: Mapping[str, Any], skipped: list[str], *, by_start: bool = False
) -> Format:
    """The one format of all the sources. An empty file, such as a sample without reads, suits any."""
    if len(sources) == 1:
        source = sources[0]
        return _claimant(source.start() if by_start and not source.is_folder else source, options, skipped)

    first_of: dict[str, Source] = {}
    for source in sources:
        passing = source.start() if by_start else source.reopen()
        if passing.data and not passing.data.isspace():
            first_of.setdefault(_claimant(passing, options, skipped).name, source)
    require(first_of, "All of the files are empty.")

    name, *others = first_of
    if others:
        raise first_of[others[0]].error(
            f"it is read as {others[0]}, and {first_of[name].name} as {name}. Give files of one format, or name it "
            "with --format."
        )
    return find_format(name)


def _is_given(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return len(value) > 0
    return value is not None


def _refuse_unused(source: Source, chosen: Format, declared: Mapping[str, Option], options: Mapping[str, Any]) -> None:
    given = sorted(name for name in options if name not in _HINTS)
    is_new_matrix = options.get("metric") == "precomputed" and "layout" not in options
    for name in given:
        if name not in declared:
            problem = f"it is read as {chosen.name}, which has no option {name!r}."
            raise source.error(f"{problem} Drop that, or name a --format.")
        if is_new_matrix and not declared[name].for_matrices:
            raise source.error(f"it is read as a distance matrix, which has no option {name!r}. Drop that.")


def _claimant(source: Source, options: Mapping[str, Any], skipped: list[str]) -> Format:
    """The format for a source. A sentence for each format that failed to answer is added to `skipped`."""
    earlier = options.get("layout", {}).get("format")
    tells_nothing = source.suffix in ("", ".txt") and not source.is_folder
    if earlier and tells_nothing and not isinstance(source, MemorySource) and not find_format(earlier).reads_folders:
        return find_format(earlier)

    for known in registry().formats:
        if source.is_folder and not known.reads_folders:
            continue
        try:
            if known.claims(source, options):
                return known
        except TooLargeError:
            raise
        except InputError:  # it looked for text in a file that holds none, say
            continue
        except (Exception, SystemExit) as error:
            skipped.append(registry().record(f"The format {known.name}", error))

    if source.known_format:  # this raises if the source is damaged, or is neither text nor a known format
        raise source.error(f"it is {source.known_format.name}, which is not read. {source.known_format.hint}")
    raise source.error(" ".join(["no installed plugin reads it.", *skipped]))
