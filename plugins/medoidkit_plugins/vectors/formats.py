"""NumPy's .npy files."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from medoidkit.plugin import NPY_SIGNATURE, Dataset, Files, Format, Source, atomically, distinct_ids, short_names


class Npy(Format):
    name = "npy"
    rank = 90
    options = ("metric",)

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        return source.suffix == ".npy" or source.binary_format == NPY_SIGNATURE

    def read(self, source: Source, **options: Any) -> Dataset:
        precomputed = options.get("metric") == "precomputed"
        try:
            if precomputed and source.path is not None and source.path.suffix.lower() == ".npy":
                array = np.load(source.path, mmap_mode="r")
            else:
                array = np.load(io.BytesIO(source.data))
            size = len(array) if array.ndim > 1 or not precomputed else int(np.ceil(np.sqrt(2 * len(array))))
        except (ValueError, EOFError, TypeError, AttributeError, SyntaxError, MemoryError):
            raise source.error("it is no whole .npy array of numbers or text. Save it again with numpy.save.") from None
        metric = "precomputed" if precomputed else None
        return Dataset(array, list(map(str, range(size))), metric=metric, notes=[f"an array of shape {array.shape}"])

    def read_several(self, sources: Sequence[Source], **options: Any) -> Dataset:
        parts = [self.read(source) for source in sources]
        first = parts[0].items
        for source, part in zip(sources, parts):
            if _item_form(part.items) != _item_form(first):
                raise source.error(
                    f"its items are {part.items.dtype} of shape {part.items.shape[1:]}, and those of "
                    f"{sources[0].name} {first.dtype} of shape {first.shape[1:]}. Give arrays that are alike."
                )

        array = np.concatenate([part.items for part in parts])
        files = Files.of(short_names(sources), list(map(len, parts)))
        ids = distinct_ids([each for part in parts for each in part.ids], files)
        return Dataset(array, ids, notes=[f"an array of shape {array.shape}"], files=files)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        is_condensed = dataset.items.ndim == 1 and dataset.options.get("metric") == "precomputed"
        rows = _square_rows(dataset.items, len(dataset), positions) if is_condensed else dataset.items[positions]
        with atomically(stem.with_suffix(".npy"), "wb") as file:
            np.save(file, rows)


def _item_form(array: np.ndarray) -> tuple[object, ...]:
    """What arrays must share to be joined. Numbers of any type go together, and so does text of any length."""
    kind = "f" if array.dtype.kind in "biuf" else array.dtype.kind
    return array.shape[1:], kind, array.dtype.names


def _square_rows(condensed: np.ndarray, size: int, positions: np.ndarray) -> np.ndarray:
    """Some rows of the matrix whose upper triangle is given, as SciPy's `pdist` lays it out."""
    rows = np.zeros((len(positions), size), condensed.dtype)
    for row, position in zip(rows, positions):
        others = np.delete(np.arange(size), position)
        low = np.minimum(others, position)
        high = np.maximum(others, position)
        row[others] = condensed[size * low - low * (low + 1) // 2 + high - low - 1]
    return rows
