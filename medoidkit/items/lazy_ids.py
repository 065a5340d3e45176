"""Ids that stay in an Arrow column until all of them are needed."""

import functools
from collections import UserList
from collections.abc import Iterator, Sequence
from typing import Any

_MAX_EAGER_IDS = 100_000  # a million strings take a tenth of the time of reading their table


def convert_ids(column: Any) -> Sequence[str]:
    """Return an Arrow chunked array of strings or integers, without nulls, as a sequence of `str`."""
    ids = LazyIds(column)
    return ids if len(column) > _MAX_EAGER_IDS else ids.data


class LazyIds(UserList[str]):
    """Behaves as a list, which is built on first use. Most calls look up only the ids of the medoids."""

    def __init__(self, column: Any) -> None:
        self._column = column

    @functools.cached_property
    def data(self) -> list[str]:  # type: ignore[override]
        """`UserList` passes a list to the constructor for the result of `+` and `*`."""
        return self._column if isinstance(self._column, list) else self._column.cast("string").to_numpy().tolist()

    def __len__(self) -> int:
        return len(self._column)

    def __iter__(self) -> Iterator[str]:
        return iter(self.data)

    def __getitem__(self, index: Any) -> Any:
        return self.data[index] if "data" in vars(self) or isinstance(index, slice) else str(self._column[index])
