"""Set and boolean metrics on vectors of counts."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import medoidkit as mk

COUNTS = np.random.default_rng(0).poisson(1.5, (30, 12))
BITS = np.random.default_rng(1).integers(0, 2, (20, 12))


def compute_naive_tanimoto(items, medoids):
    return np.array([[1 - np.minimum(a, b).sum() / np.maximum(a, b).sum() for b in medoids] for a in items])


@pytest.mark.parametrize("convert", [np.array, np.float32, np.ndarray.tolist, pd.DataFrame, sparse.csr_array])
def test_tanimoto_compares_counts_in_every_container(convert):
    distances = mk.pairwise(convert(COUNTS), metric="tanimoto")
    np.testing.assert_allclose(distances, compute_naive_tanimoto(COUNTS, COUNTS), atol=1e-12)


def test_tanimoto_reads_short_lists_as_counts():
    assert mk.pairwise([[1, 2, 0, 1], [9, 14, 0, 1]], metric="tanimoto")[0, 1] == pytest.approx(1 - 4 / 24)


@pytest.mark.parametrize(("items", "medoids"), [(COUNTS, BITS), (BITS, COUNTS), (BITS, BITS)])
def test_tanimoto_compares_bits_with_counts(items, medoids):
    distances = mk.pairwise(items, medoids, metric="tanimoto")
    np.testing.assert_allclose(distances, compute_naive_tanimoto(items, medoids), atol=1e-12)


def test_tanimoto_on_counts_satisfies_the_metric_contract():
    mk.testing.check_metric(mk.get_metric("tanimoto"), np.vstack([COUNTS, 2 * COUNTS, np.zeros((2, 12))]))


def test_saved_tanimoto_model_compares_counts(tmp_path):
    result = mk.cluster(COUNTS, 3, metric="tanimoto")
    result.save(tmp_path / "model")
    expected = compute_naive_tanimoto(COUNTS, COUNTS[result.medoid_indices])
    np.testing.assert_allclose(mk.load(tmp_path / "model").transform(COUNTS), expected, atol=1e-12)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_tanimoto_rejects_negative_values(convert):
    with pytest.raises(ValueError, match="position 1 has a negative value"):
        mk.pairwise(convert(np.array([[1, 2], [3, -1]])), metric="tanimoto")


@pytest.mark.parametrize("metric", ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"])
@pytest.mark.parametrize(("items", "expected"), [(COUNTS, True), (BITS, False), (BITS.astype(float), False)])
def test_boolean_metrics_report_binarized_counts(metric, items, expected):
    assert any("counted as 1" in note for note in mk.cluster(items, 2, metric=metric).notes) == expected
