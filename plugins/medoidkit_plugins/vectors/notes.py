"""Notes on arrays that the default metric, `euclidean`, may not suit."""

import math

import numpy as np

_MIN_ROWS = 10
_MIN_SERIES_LENGTH = 12
_MAX_LAG_ONE_RATIO = 0.5  # of the mean squared difference between adjacent columns to that between any two
_MIN_IMAGE_WIDTH = 8
_MIN_SCALE_RATIO = 20  # of the largest standard deviation to a typical one
_MAX_TABLE_FEATURES = 50  # wider arrays have near-constant columns, such as the border of an image


def describe_metric_mismatch(rows: np.ndarray) -> list[str]:
    """Return a note if a sample of rows looks like time series, or has features of very different scales."""
    if len(rows) < _MIN_ROWS:
        return []
    centered = rows - rows.mean(axis=0)
    if _are_series(centered):
        return [
            "The rows look like time series: adjacent columns are strongly correlated. euclidean compares them step "
            "by step. To allow shifts in time, use metric='dtw'."
        ]

    deviations = np.where(np.ptp(rows, axis=0) > 0, centered.std(axis=0), 0)
    if not deviations.any():
        return []
    quantile = 0.25 if len(deviations) <= _MAX_TABLE_FEATURES else 0.5
    ratio = deviations.max() / np.quantile(deviations[deviations > 0], quantile, method="lower")
    if ratio < _MIN_SCALE_RATIO:
        return []
    return [
        f"The features have very different scales: the standard deviation of column {deviations.argmax()} is "
        f"{ratio:,.0f} times that of others, which euclidean nearly ignores. If their units differ, use "
        "metric='seuclidean' or 'gower', which scale each feature."
    ]


def _are_series(centered: np.ndarray) -> bool:
    """Whether adjacent columns are much closer than arbitrary ones, and the rows are not flattened square images."""
    column_count = centered.shape[1]
    if column_count < _MIN_SERIES_LENGTH:
        return False
    if _compute_variogram(centered, 1) >= _MAX_LAG_ONE_RATIO * 2 * centered.var(axis=1, ddof=1).mean():
        return False

    # In an image, the pixel one row below is about as similar as the next pixel, and more than one half a row away.
    width = math.isqrt(column_count)
    is_square = width >= _MIN_IMAGE_WIDTH and width**2 == column_count
    return not is_square or _compute_variogram(centered, width) >= _compute_variogram(centered, width // 2)


def _compute_variogram(centered: np.ndarray, lag: int) -> float:
    """Return the mean squared difference between columns that are `lag` apart."""
    return float(np.square(centered[:, lag:] - centered[:, :-lag]).mean())
