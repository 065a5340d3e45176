"""With the garbage collector disabled, no public call leaves a large array or a thread behind."""

import contextlib
import gc
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pytest

import medoidkit as mk
from medoidkit.methods import BY_NAME
from tests.support.samples import blobs, items_of

ITEM_COUNT = 600
POINTS = blobs(ITEM_COUNT)
LABELS = np.arange(ITEM_COUNT) % 3
# The smallest matrix of these items, at one byte per pair, is larger.
MAX_RETAINED_BYTES = 300_000


class Difference(mk.Metric):
    """Absolute difference, which is NaN or raises for one pair of the later items if `failure` says so."""

    thread_safe = True

    def __init__(self, failure):
        self.failure = failure

    def prepare(self, items):
        return np.asarray(items, float)

    def cross(self, items, medoids):
        block = abs(np.subtract.outer(items, medoids))
        is_failing = np.logical_and.outer(items == ITEM_COUNT - 7, medoids == ITEM_COUNT - 9)
        if self.failure is not None and is_failing.any():
            raise self.failure("test failure")
        return np.where(is_failing, np.nan, block)


class FailingMethod(mk.methods.Method):
    def run(self, problem, values):
        stored = values.store(problem.candidates)
        raise RuntimeError(f"test failure after storing {len(stored.candidates)} rows")


def compute_matrix():
    return mk.pairwise(POINTS)


def fit_points():
    return mk.cluster(POINTS, 3)


def fit_many_medoids():
    return mk.cluster(POINTS, 200, method="alternate")


CALLS = {
    **{
        f"method={name}": lambda name=name, size=size: mk.cluster(POINTS, method=name, n_jobs=2, **size)
        for name, method in BY_NAME.items()
        for size in [{"max_distance": 3} if method.takes_radius else {"k": 3}]
    },
    "restarts": lambda: mk.cluster(POINTS, 3, method=mk.methods.FasterPam(restarts=3), n_jobs=2),
    "objective=max": lambda: mk.cluster(POINTS, 3, objective="max"),
    "objective=silhouette": lambda: mk.cluster(POINTS, 3, objective="silhouette"),
    "outliers": lambda: mk.cluster(POINTS, 3, max_distance=2),
    "capacity": lambda: mk.cluster(POINTS, 3, capacity="equal"),
    "candidates": lambda: mk.cluster(POINTS, 3, candidates=POINTS + 0.1),
    "out-of-core": lambda: mk.cluster(POINTS, 3, memory="1MB"),
    "out-of-core with large k": lambda: mk.cluster(POINTS, 150, memory="1MB"),
    "precomputed": lambda: mk.cluster(compute_matrix(), 3, metric="precomputed"),
    "strings": lambda: mk.cluster(items_of("dna", ITEM_COUNT), 3, n_jobs=2),
    "cache": lambda: mk.cluster(POINTS, 3, cache="cache"),
    "pairwise": compute_matrix,
    "choose_k": lambda: mk.choose_k(POINTS, [2, 3], stability=2),
    "silhouette": lambda: mk.silhouette(POINTS, LABELS),
    "precomputed silhouette": lambda: mk.silhouette(compute_matrix(), LABELS, metric="precomputed"),
    "result silhouette": lambda: fit_points().silhouette(),
    "between": lambda: fit_points().between(np.arange(ITEM_COUNT)),
    "predict": lambda: fit_points().predict(np.tile(POINTS, (50, 1))),
    "assign": lambda: fit_points().assign(np.tile(POINTS, (50, 1))),
    "transform": lambda: fit_many_medoids().transform(POINTS),
    "KMedoids": lambda: mk.KMedoids(3).fit(POINTS).score(POINTS),
    "CLARA": lambda: mk.CLARA(3).fit_transform(np.tile(POINTS, (1, 50))),
    "CLARANS": lambda: mk.CLARANS(3).fit_predict(np.tile(POINTS, (1, 50))),
    "summary": lambda: fit_points().summary(),
}


@contextlib.contextmanager
def disable_garbage_collector():
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def measure_retained_resources(call):
    """Return the bytes of NumPy data and the threads that remain after `call`, whose result is discarded."""
    call()  # imports modules and loads kernels
    threads_before = set(threading.enumerate())
    with disable_garbage_collector():
        tracemalloc.start()
        try:
            call()
            new_threads = set(threading.enumerate()) - threads_before
            snapshot = tracemalloc.take_snapshot()
        finally:
            tracemalloc.stop()
    arrays = snapshot.filter_traces([tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)])
    return sum(trace.size for trace in arrays.traces), new_threads


def assert_releases_resources(call):
    retained_bytes, new_threads = measure_retained_resources(call)
    assert retained_bytes < MAX_RETAINED_BYTES
    assert new_threads == set()


@pytest.fixture(autouse=True)
def working_directory(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def low_thread_threshold(monkeypatch):
    """Start the thread pool for small inputs too."""
    monkeypatch.setattr("medoidkit.execution.placement._WORTH_THREADS", -1)


@pytest.mark.parametrize("name", CALLS)
def test_call_releases_arrays_and_threads(name):
    assert_releases_resources(CALLS[name])


def test_report_releases_arrays_and_threads():
    assert_releases_resources(lambda: fit_points().report("report.html"))


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "options, expected_error",
    [
        ({"metric": Difference(None)}, mk.InputError),
        ({"metric": Difference(ZeroDivisionError)}, mk.InputError),
        ({"metric": Difference(MemoryError)}, MemoryError),
        ({"method": FailingMethod()}, RuntimeError),
    ],
)
def test_failing_call_releases_arrays_and_threads(options, expected_error, n_jobs):
    def call_and_discard_error():
        try:
            mk.cluster(np.arange(ITEM_COUNT), 3, n_jobs=n_jobs, **options)
        except expected_error:
            return
        pytest.fail(f"{expected_error.__name__} was not raised.")

    assert_releases_resources(call_and_discard_error)


@pytest.mark.parametrize("call", [lambda items: mk.cluster(items, 3), lambda items: fit_points().transform(items)])
def test_local_dask_cluster_releases_arrays_and_threads(call, monkeypatch):
    monkeypatch.setattr("medoidkit.shards.panel._PANEL", 300)
    assert_releases_resources(lambda: call(da.from_array(blobs(30_000), chunks=(15_000, 2))))


def test_user_executor_retains_no_matrix():
    with ThreadPoolExecutor(1) as executor:
        assert_releases_resources(lambda: mk.cluster(POINTS, 3, executor=executor))
