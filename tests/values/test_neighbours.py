"""Every index, and the pivots, against all pairs."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import numpy as np
import pytest

import medoidkit as mk
from medoidkit.jit import GramIndex, SegmentIndex
from medoidkit.plugin import Found
from medoidkit.testing import LawError, check_metric
from medoidkit_plugins.vectors import tree


def family(random, count, letters, lengths, edits, rare="", ancestors=40):
    """Distinct strings that descend from a few, by edits of all kinds and by losing their ends."""
    roots = [list(random.choice(list(letters), random.integers(*lengths))) for _ in range(ancestors)]
    found = {"": None}
    while len(found) < count:
        text = list(roots[random.integers(ancestors)])
        for _ in range(random.integers(edits + 1)):
            at = random.integers(len(text) + 1)
            text[at : at + random.integers(2)] = random.choice(list(letters + rare), random.integers(2))
        if random.random() < 0.2:
            text = text[random.integers(len(text) // 4 + 1) : len(text) - random.integers(len(text) // 4 + 1)]
        found["".join(text)] = None
    return list(found)


def assert_exact(metric, items, medoids, radius, random):
    metric = metric.fit(medoids, np.ones(len(medoids)))
    items, medoids = metric.prepare(items), metric.prepare(medoids)
    block = np.asarray(metric.cross(items, medoids), float)
    stops = np.where(random.random(len(items)) < 0.3, random.integers(len(medoids), size=len(items)), len(medoids))

    rows, columns, values, computed = metric.index(medoids, radius).near(items, stops)
    expected = np.argwhere((block <= radius) & (np.arange(len(medoids)) < stops[:, None]))
    assert len(expected)
    assert sorted(zip(rows.tolist(), columns.tolist())) == list(map(tuple, expected.tolist()))
    assert (values == block[rows, columns]).all()
    assert computed >= len(rows)


@pytest.fixture
def always(monkeypatch):
    """Indexes are built even where they would not pay."""
    monkeypatch.setattr(GramIndex, "pays", lambda self: True)
    monkeypatch.setattr(SegmentIndex, "suits", lambda codes, tolerance: True)
    monkeypatch.setattr(tree, "_MOST_NEAR", 2)


@pytest.mark.parametrize("radius", [0, 1, 2, 3.5, 0.1, 0.25, 1 / 3])
@pytest.mark.parametrize(("letters", "new_letters"), [("abc", ""), ("abcdefghijAB ", "é"), ("aбв語😀šá", "z")])
def test_short_strings(radius, letters, new_letters, always):
    random = np.random.default_rng(len(letters))
    names = family(random, 2500, letters, (1, 14), 4)
    names += ["ab" * 200, "ab" * 200 + "c"]
    items = names[::5] + [name + new_letters for name in names[-50:]]
    assert_exact(mk.get_metric("levenshtein", normalized=0 < radius < 1), items, names, radius, random)


@pytest.mark.parametrize("name", ["osa", "damerau", "indel", "hamming"])
@pytest.mark.parametrize("radius", [1, 2, 0.2])
def test_other_counts_of_edits(name, radius, always):
    random = np.random.default_rng(0)
    names = family(random, 900, "abé", (3, 12), 3)
    assert_exact(mk.get_metric(name, normalized=radius < 1), names[::4], names, radius, random)


@pytest.mark.parametrize("radius", [0, 7, 0.1, 0.6, 1e12])
@pytest.mark.parametrize("letters", ["ACDEFGHIKLMNPQRSTVWY", "aбв語"])
@pytest.mark.parametrize("ends", ["global", "free"])
def test_long_strings(radius, letters, ends, always):
    random = np.random.default_rng(1)
    texts = family(random, 200, letters, (30, 160), 14, ancestors=8)
    metric = mk.get_metric("levenshtein", normalized=0 < radius < 1, ends=ends)
    assert_exact(metric, texts[::2], texts[1:], radius, random)


@pytest.mark.parametrize("radius", [0, 4, 0.03, 0.1, 1.0])
@pytest.mark.parametrize("ends", ["global", "free"])
@pytest.mark.parametrize(("strand", "every"), [("forward", 3), ("both", 3), ("auto", 3), ("auto", 40)])
def test_reads(radius, ends, strand, every, always):
    random = np.random.default_rng(every)
    reads = family(random, 300, "ACGT", (90, 130), 8, rare="NRY", ancestors=4)
    for place in range(1, len(reads), every):
        reads[place] = reads[place][::-1].translate(str.maketrans("ACGTRY", "TGCAYR"))
    reads += ["N" * 100, "ACG"]
    metric = mk.get_metric("dna", strand=strand, ends=ends, normalized=isinstance(radius, float))
    assert_exact(metric, reads[1::2], reads, radius, random)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "options"),
    [("euclidean", {}), ("sqeuclidean", {}), ("manhattan", {}), ("chebyshev", {})]
    + [("minkowski", {"p": p}) for p in (0.5, 3)],
)
def test_points_on_the_very_radius(name, options, dimensions, always):
    random = np.random.default_rng(dimensions)
    points = 1000 + 0.1 * random.integers(30, size=(2100, dimensions))
    assert_exact(mk.get_metric(name, **options), points[:60], points, 0.3, random)


@pytest.mark.parametrize("radius", [300, 30_000])
def test_places(radius, always):
    random = np.random.default_rng(0)
    places = random.uniform([-90, -180], [90, 180], (2100, 2))
    assert_exact(mk.get_metric("haversine", degrees=True, radius=6371), places[:50], places, radius, random)


def cases():
    random = np.random.default_rng(0)
    return {
        "levenshtein": (family(random, 3000, "abcdefgh", (6, 14), 4), 1),
        "dna": (family(random, 1500, "ACGT", (150, 160), 8, rare="N", ancestors=300), 4),
        "euclidean": (random.random((4000, 2)), 0.005),
    }


CASES = cases()


@pytest.mark.parametrize("method", ["leaders", "cover"])
@pytest.mark.parametrize("metric", CASES)
def test_an_index_changes_only_the_work(metric, method, monkeypatch):
    items, radius = CASES[metric]
    result = mk.cluster(items[100:], max_distance=radius, metric=metric, method=method)
    labels, distances = result.assign(items)
    predicted = result.predict(items)

    monkeypatch.setattr(type(result.metric), "index", lambda self, medoids, radius: None)
    plain = mk.cluster(items[100:], max_distance=radius, metric=metric, method=method)
    assert (result.medoid_indices == plain.medoid_indices).all()
    assert (result.labels == plain.labels).all()
    assert result.evaluations < plain.evaluations / 2

    assert -1 in labels
    assert (labels == predicted).all()
    np.testing.assert_array_equal((labels, distances), plain.assign(items))


def test_processes_and_the_cache_give_the_same(tmp_path):
    items, radius = CASES["levenshtein"]
    alone = mk.cluster(items, max_distance=radius, n_jobs=1)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        remote = mk.cluster(items, max_distance=radius, executor=pool)
    assert (remote.labels == alone.labels).all()
    assert remote.evaluations == alone.evaluations

    mk.cluster(items, max_distance=radius, cache=tmp_path)
    again = mk.cluster(items, max_distance=radius, cache=tmp_path)
    assert (again.labels == alone.labels).all()
    validation_count = 2 * len(items)
    assert again.evaluations - validation_count < len(items)


@pytest.mark.parametrize("method", ["leaders", "cover"])
def test_pivots_spare_a_costly_metric_most_pairs(method):
    points = list(map(complex, *np.random.default_rng(0).random((2, 700))))
    calls = []

    def run(triangle):
        calls.clear()
        metric = mk.pair_metric(lambda a, b: calls.append(1) or abs(a - b), symmetric=True, triangle=triangle)
        return mk.cluster(points, max_distance=0.03, metric=metric, method=method, n_jobs=1)

    plain, pruned = run(False), run(True)
    assert (pruned.labels == plain.labels).all()
    assert pruned.evaluations == pytest.approx(len(calls), rel=0.01)
    assert pruned.evaluations < plain.evaluations / 3


def test_a_subclass_with_other_values_inherits_no_index():
    @dataclass(frozen=True)
    class Halved(type(mk.get_metric("euclidean"))):
        def cross(self, items, medoids):
            return super().cross(items, medoids) / 2

    points, radius = CASES["euclidean"]
    halved = mk.cluster(points, max_distance=radius / 2, metric=Halved())
    assert (halved.labels == mk.cluster(points, max_distance=radius, metric="euclidean").labels).all()


def test_check_metric_finds_a_faulty_index():
    @dataclass(frozen=True)
    class Strict:
        medoids: np.ndarray
        radius: float

        def near(self, items, stops):
            block = abs(items[:, None] - self.medoids)
            return Found(*np.nonzero(block < self.radius), block[block < self.radius], block.size)

    class Gap(mk.Metric):
        def cross(self, items, medoids):
            return abs(items[:, None] - medoids)

        def index(self, medoids, radius):
            return Strict(medoids, radius)

    with pytest.raises(LawError, match="misses the pair"):
        check_metric(Gap(), np.arange(50.0))
    assert "the index finds just the near pairs" in check_metric("levenshtein", CASES["levenshtein"][0])
