"""Times of day such as "23:50", which wrap round at midnight."""

from dataclasses import dataclass

import numpy as np

import medoidkit as mk
from medoidkit.plugin import ItemError


def minutes(time: str) -> int:
    hours, rest = time.split(":")
    return 60 * int(hours) + int(rest)


@mk.pair_metric(symmetric=True, triangle=True)
def minutes_apart(a: str, b: str) -> int:
    """The minutes between two times of day, the short way round."""
    gap = abs(minutes(a) - minutes(b))
    return min(gap, 1440 - gap)


@dataclass(frozen=True)
class Clock(mk.Metric):
    """The minutes between two times on a dial of `hours` hours."""

    symmetric = triangle = thread_safe = True

    hours: int = 24

    def prepare(self, items: list[str]) -> np.ndarray:
        packed = np.empty(len(items), int)
        for position, time in enumerate(items):
            try:
                packed[position] = minutes(time) % (60 * self.hours)
            except (ValueError, AttributeError):
                raise ItemError(position, f"is {time!r}. Write a time as HH:MM.") from None
        return packed

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        gaps = abs(items[:, None] - medoids)
        return np.minimum(gaps, 60 * self.hours - gaps)


@mk.hookimpl
def medoidkit_metrics() -> list[object]:
    return [minutes_apart, Clock]
