"""`read` keeps `metric="precomputed"` for a .npy file."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import medoidkit as mk

CONDENSED = pdist([[0], [1], [3], [10], [11]])


@pytest.mark.parametrize("matrix", [CONDENSED, squareform(CONDENSED)], ids=["condensed", "square"])
def test_a_npy_matrix_is_clustered_as_precomputed(tmp_path, matrix):
    np.save(tmp_path / "d.npy", matrix)
    result = mk.cluster(mk.read(tmp_path / "d.npy", metric="precomputed"), 2)
    assert result.metric.name == "precomputed"
    assert result.cost == 4
