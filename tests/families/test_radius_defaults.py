"""The default metric under `max_distance`, and the radii that are rejected."""

import json

import dask.bag
import numpy as np
import pytest

import medoidkit as mk
from medoidkit.plugin import Default, Kind
from medoidkit.plugin.registry import registry
from tests.support.samples import items_of

RANDOM = np.random.default_rng(0)
TEMPLATES = ["".join(RANDOM.choice(list("ACGT"), 100)) for _ in range(3)]
READS = [read[:index] + read[index + 1 :] for read in TEMPLATES for index in range(0, 100, 10)]
PROTEINS = ["".join(RANDOM.choice(list("ACDEFGHIKLMNPQRSTVWY"), 60)) for _ in range(5)]
ADDRESSES = [
    "Ann Lee, 12 Oak Street, Fort Wayne, IN 46802",
    "Ann Lea, 12 Oak Stret, Fort Wayne, IN 46802",
    "Bo Diaz, 7 North Elm Road, South Bend, IN 46601",
]
SENTENCES = ["my parcel has not arrived at the depot", "my parcel has not arived at the depot", "the bill is too high"]
VECTORS = RANDOM.random((20, 2))


@pytest.mark.parametrize("items", [ADDRESSES, SENTENCES])
def test_integer_radius_counts_edits(items):
    assert mk.cluster(items, max_distance=2).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize(("variant_count", "expected"), [(20, True), (2, False)])
def test_note_reports_a_frequent_name_that_was_merged(variant_count, expected):
    result = mk.cluster(["Berlin"] * 30 + ["Bern"] * variant_count, max_distance=2)
    assert any("Bern into Berlin" in note for note in result.notes) == expected


def test_fractional_radius_on_prose_keeps_topic():
    assert mk.cluster(SENTENCES, max_distance=0.5).metric.name == "topic"


@pytest.mark.parametrize(
    ("items", "radius", "expected_k"),
    [
        (READS, 0.03, 3),
        (ADDRESSES, 0.1, 2),
        ([*PROTEINS, PROTEINS[0][1:]], 0.1, 5),
        (["ACGT-ACGTA", "ACGT-ACGTC"], 0.2, 1),
    ],
    ids=["reads", "addresses", "proteins", "alignment"],
)
def test_fractional_radius_means_normalized(items, radius, expected_k):
    result = mk.cluster(items, max_distance=radius)
    assert result.k == expected_k
    assert "normalized=true" in result.choices[-1]


def test_estimator_normalizes():
    assert mk.KMedoids(3, metric=None, max_distance=0.03).fit(READS).model_.metric.normalized


def test_choose_k_normalizes():
    assert mk.choose_k(READS, [3], max_distance=0.03).results[3].metric.normalized


@pytest.fixture(params=[False, True], ids=["fetched", "partitioned"])
def read_bag(request, monkeypatch):
    if request.param:
        monkeypatch.setattr("medoidkit.api.sharded.panel_size", lambda *arguments: 20)
    return dask.bag.from_sequence(READS, npartitions=2)


def test_dask_input_normalizes(client, read_bag):
    assert mk.cluster(read_bag, max_distance=0.03, executor=client).k == 3


def test_dask_input_rejects_fractional_radius_of_integer_metric(client, read_bag):
    with pytest.raises(ValueError, match="distances are integers"):
        mk.cluster(read_bag, max_distance=0.03, metric="dna", executor=client)


def test_command_normalizes(command, tmp_path):
    (tmp_path / "reads.fasta").write_text("".join(f">r{index}\n{read}\n" for index, read in enumerate(READS)))
    assert json.loads(command("cluster", "reads.fasta", "--max-distance", 0.03, "--json").out)["k"] == 3


def test_command_keeps_explicit_normalized_option(command, tmp_path):
    (tmp_path / "names.txt").write_text("\n".join(ADDRESSES))
    run = command("cluster", "names.txt", "--max-distance", 0.1, "-p", "normalized=false", fails=True)
    assert "distances are integers" in run.err


@pytest.mark.parametrize("metric", ["levenshtein", "hamming", "dna", "snp", "optimal_matching"])
def test_fractional_radius_of_integer_metric_is_rejected(metric):
    with pytest.raises(ValueError, match=r"distances are integers\. Set normalized=true"):
        mk.cluster(TEMPLATES, max_distance=0.03, metric=metric)


def test_fractional_edit_costs_allow_fractional_radius():
    metric = mk.get_metric("levenshtein", weights=(1, 1, 0.5))
    assert mk.cluster(["cat", "cot", "coat"], max_distance=0.5, metric=metric).k == 2


@pytest.mark.parametrize(
    ("items", "metric"),
    [
        (READS, None),
        (READS, "dna"),
        (READS, mk.get_metric("dna", normalized=True)),
        (READS, "genome"),
        (PROTEINS, None),
    ],
)
def test_identity_as_radius_is_rejected(items, metric):
    with pytest.raises(ValueError, match=r"Did you mean max_distance=0\.03,"):
        mk.cluster(items, max_distance=0.97, metric=metric)


BOUNDED_METRICS = [
    ("topic", {}, items_of("documents"), 2),
    ("cosine", {}, SENTENCES, 1),
    ("cosine", {}, VECTORS - 0.5, 2),
    ("jaccard", {}, SENTENCES, 1),
    ("tanimoto", {}, VECTORS, 1),
    ("levenshtein", {"normalized": True}, ADDRESSES, 1),
    ("jaro_winkler", {}, ADDRESSES, 1),
    ("hamming", {}, VECTORS, 1),
    ("dna", {"normalized": True}, READS, 1),
    ("genome", {}, TEMPLATES, 0.5),
    ("protein", {"normalized": True}, PROTEINS, 1),
    ("optimal_matching", {"normalized": True}, PROTEINS, 2),
    ("dice", {}, VECTORS > 0.5, 1),
    ("yule", {}, VECTORS > 0.5, 2),
    ("braycurtis", {}, VECTORS, 1),
    ("correlation", {}, VECTORS, 2),
    ("hellinger", {}, VECTORS, 1),
    ("haversine", {}, VECTORS, 15),
    ("gower", {}, VECTORS, 1),
]


@pytest.mark.parametrize(("name", "options", "items", "radius"), BOUNDED_METRICS)
def test_radius_that_spans_the_range_is_rejected(name, options, items, radius):
    with pytest.raises(ValueError, match="includes every pair"):
        mk.cluster(items, max_distance=radius, metric=mk.get_metric(name, **options))


@pytest.mark.parametrize(("name", "options", "items"), [case[:3] for case in BOUNDED_METRICS])
def test_distances_are_within_the_upper_bound(name, options, items):
    metric = mk.cluster(items, 1, metric=mk.get_metric(name, **options)).metric
    assert mk.pairwise(items, metric=metric).max() <= metric.upper_bound + 1e-12


def test_plugin_default_without_radius_parameter_is_used(monkeypatch):
    class PluginKind(Kind):
        name = "plugin"
        metric = "levenshtein"

        def recognises(self, items):
            return True

        def default(self, items, given):
            return Default("osa", {"ignore_case": True})

    monkeypatch.setattr(registry(), "kinds", [PluginKind()])
    assert mk.cluster(["Form", "from"], max_distance=1).k == 1
