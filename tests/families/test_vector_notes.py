"""The notes on 2-D arrays that the default metric may not suit."""

import numpy as np
import pytest
from scipy.ndimage import zoom
from sklearn import datasets

import medoidkit as mk

RANDOM = np.random.default_rng(0)
DIGITS = datasets.load_digits().data[:300]


def generate_cylinder_bell_funnel(length):
    steps = np.arange(length)
    rows = []
    for index in range(45):
        start = RANDOM.integers(length // 8, length // 4)
        stop = start + RANDOM.integers(length // 4, 3 * length // 4)
        ramp = (steps - start) / (stop - start)
        shape = [1, ramp, 1 - ramp][index % 3] * ((start <= steps) & (steps <= stop))
        rows.append(RANDOM.normal(6) * shape + RANDOM.normal(size=length))
    return np.array(rows)


@pytest.mark.parametrize(
    ("items", "suggested_metric"),
    [
        (generate_cylinder_bell_funnel(128), "dtw"),
        (generate_cylinder_bell_funnel(100), "dtw"),
        (RANDOM.normal(size=(40, 24)).cumsum(axis=1).tolist(), "dtw"),
        (datasets.load_wine().data, "seuclidean"),
        (RANDOM.normal([40, 50_000], [10, 20_000], (50, 2)), "seuclidean"),
    ],
)
def test_note_suggests_a_metric_and_euclidean_stays(items, suggested_metric):
    result = mk.cluster(items, 3)
    assert result.metric.name == "euclidean"
    assert suggested_metric in result.choices[0]


@pytest.mark.parametrize(
    "items",
    [
        datasets.load_iris().data,
        DIGITS,
        np.array([zoom(row.reshape(8, 8), 3.5, order=1).ravel() for row in DIGITS]),
        datasets.make_blobs(100, 384, random_state=0)[0],
        np.column_stack([RANDOM.normal(size=(50, 2)), np.full(50, 0.1)]),
    ],
    ids=["iris", "digits", "images", "embeddings", "constant column"],
)
def test_ordinary_vectors_get_no_note(items):
    assert not mk.cluster(items, 3).choices


def test_named_metric_gets_no_note():
    assert not mk.cluster(datasets.load_wine().data, 3, metric="euclidean").choices
