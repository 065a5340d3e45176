"""The tolerance of `max_distance`: a distance that exceeds it only by rounding error counts as inside it.

The radius is widened once for a fit or a prediction. Indexes and methods compare with that value exactly.
"""

from collections.abc import Mapping
from typing import Any

from medoidkit.collection.collection import Collection
from medoidkit.items.containers import is_frame
from medoidkit.items.matrices import Lines

# Relative to the radius. Both exceed the machine epsilon, because the rounding error of a difference is proportional
# to its operands: they allow for coordinates of about 1e6 times the radius in float64, and 100 times in float32.
_FLOAT64_TOLERANCE = 1e-9
_FLOAT32_TOLERANCE = 1e-5
_MAX_ABSOLUTE_TOLERANCE = 0.5  # keeps an integer distance of radius + 1 outside an integer radius of any size


def compute_inclusion_radius(max_distance: float | None, items: Collection, candidates: Collection) -> float:
    """Return the largest distance that counts as within `max_distance`, or infinity if `max_distance` is None."""
    if max_distance is None:
        return float("inf")
    is_float32 = _has_float32_values(items.items) or _has_float32_values(candidates.items)
    relative_tolerance = _FLOAT32_TOLERANCE if is_float32 else _FLOAT64_TOLERANCE
    return max_distance + min(relative_tolerance * max_distance, _MAX_ABSOLUTE_TOLERANCE)


def _has_float32_values(data: Any) -> bool:
    """Inspect the dtype of an array or matrix, the columns of a frame, or the first element of a list."""
    if isinstance(data, Lines):
        return _has_float32_values(data.matrix)
    if isinstance(data, Mapping):
        return any(map(_has_float32_values, data.values()))
    if isinstance(data, list | tuple):
        return any(map(_has_float32_values, data[:1]))
    dtypes = data.dtypes if is_frame(data) else [getattr(data, "dtype", None)]
    return any(str(dtype).lower() in ("float32", "float[pyarrow]") for dtype in dtypes)
