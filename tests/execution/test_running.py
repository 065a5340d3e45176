"""Where the work runs, the cache, and hostile conditions. None of them may change a result."""

import functools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import types
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medoidkit as mk
from tests.support.running import ROOT, python
from tests.support.samples import blobs, items_of

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def fingerprint(result):
    return result.medoid_indices.tolist(), result.labels.tolist(), result.cost


JOBS = [
    (blobs(1700), {"k": 4}),
    (blobs(9000), {"k": 4, "memory": "10MB"}),
    (blobs(3000), {"k": 140, "memory": "1MB"}),
    (blobs(2000), {"k": 600, "memory": "1MB"}),
    (items_of("dna", 300), {"max_distance": 5}),
    (list(range(0, 600, 7)), {"k": 3, "metric": lambda a, b: abs(a - b) + (a > b), "method": "clarans"}),
]


def assert_changes_nothing(executor):
    for items, options in JOBS:
        local, result = mk.cluster(items, **options), mk.cluster(items, executor=executor, **options)
        assert fingerprint(result) == fingerprint(local) and result.evaluations == local.evaluations
    with pytest.raises(ValueError, match=r"item . \(.\) and medoid . \(.\).*ZeroDivisionError"):
        mk.cluster([1, 2, 3], 1, metric=lambda a, b: 1 / abs(a - b), executor=executor)


def test_any_executor():
    for executor in ThreadPoolExecutor(2), ProcessPoolExecutor(2, multiprocessing.get_context("spawn")):
        with executor:
            assert_changes_nothing(executor)


def test_dask(client, command):
    assert_changes_nothing(client)
    assert not any(client.run(lambda: len(sys.modules["medoidkit.execution.workers"]._RECEIVED)).values())
    reads = ROOT / "examples" / "reads.fasta"
    assert (
        command("cluster", reads, "-k", 4, "--scheduler", client.scheduler.address).out
        == command("cluster", reads, "-k", 4).out
    )


@posix
def test_dask_survives_a_killed_worker(client, tmp_path):
    driver = os.getpid()

    def gap(a, b):
        if (a, b) == (40, 40) and os.getpid() != driver and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(a - b) ** 0.5

    result = mk.cluster(list(range(80)), 4, metric=gap, executor=client)
    assert (tmp_path / "killed").exists() and fingerprint(result) == fingerprint(
        mk.cluster(list(range(80)), 4, metric=gap)
    )


def test_a_slow_lambda_in_an_unguarded_script_spreads_over_processes(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time, medoidkit as mk\n"
        "slow = lambda a, b: open(f'pid{os.getpid()}', 'w').close() or time.sleep(0.004) or abs(a - b)\n"
        "print(mk.cluster(list(range(33)), 3, metric=slow, n_jobs=2, method='pam').cost)\n"
    )
    assert python("script.py", cwd=tmp_path).stdout == "90.0\n" and len(list(tmp_path.glob("pid*"))) > 1


def test_a_metric_that_cannot_travel_stays_here(monkeypatch):
    from medoidkit.execution import placement

    monkeypatch.setattr(placement, "_WORTH_PROCESSES", 0)
    lock = threading.Lock()
    assert (
        mk.cluster(list(range(21)), 1, metric=lambda a, b: lock and (time.sleep(0.001) or abs(a - b)), n_jobs=2).cost
        == 110
    )


class TestCache:
    values, power = list(range(0, 240, 4)), 1

    def run(self, folder, k=3, **options):
        calls = []

        def gap(a, b):
            calls.append(a)
            return abs(a - b) ** self.power

        return mk.cluster(self.values, k, metric=gap, cache=folder, **options), len(calls)

    def test_another_k_reuses_it(self, tmp_path):
        assert self.run(tmp_path)[1] >= 3600
        result, calls = self.run(tmp_path, 4)
        assert result.evaluations == calls <= 3 * len(self.values) and fingerprint(result) == fingerprint(
            self.run(None, 4)[0]
        )

    def test_stale_values_are_not_served(self, tmp_path):
        self.run(tmp_path)
        self.power = 2
        assert fingerprint(self.run(tmp_path)[0]) == fingerprint(self.run(None)[0])

    def test_the_key_covers_code_items_and_options(self, tmp_path):
        for items, metric in [
            (self.values, lambda a, b: abs(a - b)),
            (self.values, lambda a, b: abs(a - b) + (a == 4 and b == 8)),
            ([*self.values[:-1], 237], lambda a, b: abs(a - b)),
            (["ab", "Ab", "c"], mk.get_metric("levenshtein")),
            (["ab", "Ab", "c"], mk.get_metric("levenshtein", normalized=True)),
        ]:
            np.testing.assert_array_equal(
                mk.pairwise(items, metric=metric, cache=tmp_path), mk.pairwise(items, metric=metric)
            )
        assert len(list(tmp_path.iterdir())) == 5

    @pytest.mark.parametrize("style", ["closure", "object", "method", "partial", "global", "module", "class"])
    def test_the_key_covers_what_a_callable_holds_and_names(self, tmp_path, style):
        def gap(a, b, favourite):
            return abs(a - b) * (0.01 if b == favourite else 1)

        class Gap:
            def __call__(self, a, b):
                return gap(a, b, self.favourite)

        def metric(favourite):
            holder, settings = Gap(), types.ModuleType("settings")
            (Gap if style == "class" else holder).favourite = favourite
            settings.favourite = favourite
            return {
                "closure": lambda a, b: gap(a, b, favourite),
                "method": holder.__call__,
                "partial": functools.partial(gap, favourite=favourite),
                "global": eval("lambda a, b: gap(a, b, favourite)", {"gap": gap, "favourite": favourite}),
                "module": eval("lambda a, b: gap(a, b, settings.favourite)", {"gap": gap, "settings": settings}),
            }.get(style, holder)

        for favourite in 8, 12, 8:
            assert mk.cluster(self.values, 1, metric=metric(favourite), cache=tmp_path).medoids == [favourite]
        assert len(list(tmp_path.iterdir())) == 2

    def test_the_final_distances_are_checked_afresh(self, tmp_path):
        file = str(tmp_path / "penalty")

        def gap(a, b):
            if (a, b) != (0, 116):
                return abs(a - b)
            with open(file) as penalty:
                return abs(a - b) + float(penalty.read())

        for penalty, medoid in ("-1", 116), ("50", 120):
            (tmp_path / "penalty").write_text(penalty)
            assert mk.cluster(self.values, 1, metric=gap, cache=tmp_path / "cache").medoids == [medoid]

    @given(st.lists(st.integers(0, 20), min_size=3, max_size=9, unique=True), st.integers(1, 3), st.integers(1, 2))
    def test_a_cached_run_agrees_with_a_fresh_one(self, tmp_path, values, k, power):
        def gap(a, b):
            return abs(a - b) ** (power if a == 3 else 1)

        runs = [mk.cluster(values, k, metric=gap, cache=cache) for cache in (None, tmp_path, tmp_path)]
        assert fingerprint(runs[0]) == fingerprint(runs[1]) == fingerprint(runs[2])

    def test_damaged_blocks_are_computed_again(self, tmp_path):
        first, _ = self.run(tmp_path)
        cut, flipped, *_ = sorted(tmp_path.glob("*/*-0-60.npz"))
        cut.write_bytes(cut.read_bytes()[:100])
        flipped.write_bytes(flipped.read_bytes()[:300] + b"\xff" * 8 + flipped.read_bytes()[308:])
        again, calls = self.run(tmp_path)
        assert fingerprint(again) == fingerprint(first) and 120 <= calls - 2 * len(self.values) < 180 + len(self.values)

    @pytest.mark.parametrize("name", ["dna", "dtw", "gower", "topic", "graph_edit", "canberra"])
    def test_built_in_metrics_reuse_it(self, tmp_path, name):
        from tests.support.samples import items_for

        first, second = (
            mk.cluster(items_for(mk.get_metric(name), size=40), 3, metric=name, cache=tmp_path) for _ in "12"
        )
        assert fingerprint(first) == fingerprint(second) and second.evaluations < 25 + 3 * 40

    def test_a_sampled_run_reuses_it(self, tmp_path):
        runs = [mk.cluster(blobs(9000), 4, memory="10MB", cache=cache) for cache in (None, tmp_path, tmp_path)]
        assert (
            fingerprint(runs[0]) == fingerprint(runs[1]) == fingerprint(runs[2]) and runs[2].evaluations < 25 + 3 * 9000
        )

    @posix
    def test_a_killed_run_resumes(self, tmp_path):
        (tmp_path / "script.py").write_text(
            "import os, sys, time, medoidkit as mk\n"
            "calls = 0\n"
            "def gap(a, b):\n"
            "    global calls\n"
            "    calls += 1\n"
            "    if calls == int(sys.argv[1]): os.kill(os.getpid(), 9)\n"
            "    return time.sleep(0.001) or abs(a - b)\n"
            "print(mk.cluster(list(range(33)), 3, metric=gap, cache='cache', n_jobs=1, method='pam').cost, calls)\n"
        )
        assert python("script.py", 800, cwd=tmp_path).returncode == -9
        cost, calls = python("script.py", 0, cwd=tmp_path).stdout.split()
        assert cost == "90.0" and int(calls) < 33 * 33 - 600


@posix
@pytest.mark.parametrize(
    "small, large",
    [
        ("mk.pairwise(g.random((3, 9)), metric='dtw')", "mk.pairwise(g.random((400, 20_000)), metric='dtw')"),
        ("mk.pairwise(reads(9, 20), metric='dna')", "mk.pairwise(reads(70, 240_000), metric='dna')"),
        (
            "mk.cluster(g.random((1500, 2)), 9, method='pam')",
            "mk.cluster(g.random((9000, 2)), 4000, method=mk.methods.Pam('random'))",
        ),
    ],
)
def test_ctrl_c_stops_the_longest_kernels(small, large):
    script = (
        "import signal, numpy as np, medoidkit as mk\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "g = np.random.default_rng(0)\n"
        "reads = lambda n, size: [g.choice(np.frombuffer(b'ACGT', 'u1'), size).tobytes().decode() for _ in range(n)]\n"
        f"{small}\n"
        "print(flush=True)\n"
        f"try: {large}\n"
        "except KeyboardInterrupt: raise SystemExit(42)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            time.sleep(1.5)
            child.send_signal(signal.SIGINT)
            assert child.wait(5) == 42
        finally:
            child.kill()


def test_progress_shows_the_time_left_only_when_wanted(capsys):
    mk.cluster(blobs(1700), 3, progress=True)
    assert "Comparing items" in (shown := capsys.readouterr().err) and "<" in shown
    mk.cluster(blobs(1700), 3)
    assert capsys.readouterr() == ("", "")


def test_calls_from_several_threads_at_once():
    jobs = [(blobs(1700), 4), (items_of("dna", 200), 3), (items_of("series", 200), 3)] * 2
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: fingerprint(mk.cluster(*job)), jobs))
    assert together == [fingerprint(mk.cluster(*job)) for job in jobs]


@posix
def test_calls_after_a_fork():
    script = (
        "import multiprocessing, numpy as np, medoidkit as mk\n"
        "def cost(_): return mk.cluster(np.arange(3000.0) ** 2, 4).cost\n"
        "print({cost(0), *multiprocessing.get_context('fork').Pool(2).map(cost, [1, 2])}.__len__())\n"
    )
    assert python("-c", script).stdout == "1\n"


def test_no_folder_for_compiled_code_is_writable(tmp_path):
    """Files stand where the folders would go, which stops root too."""
    for package in ROOT / "medoidkit", ROOT / "plugins" / "medoidkit_plugins":
        shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [each for each in tmp_path.rglob("*") if each.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    kept = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    homeless = kept | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    script = "import medoidkit as mk; print(mk.pairwise([0, 2])[0, 1], mk.__file__)"
    assert python("-c", script, cwd=tmp_path, env=homeless).stdout.startswith(f"2.0 {tmp_path}")


@posix
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_long_run_says_so_and_its_workers_end_with_it(ending):
    script = (
        "import time, medoidkit as mk\n"
        "mk.cluster(list(range(5000)), 3, metric=lambda a, b: time.sleep(0.001) or abs(a - b), n_jobs=2)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as child:
        try:
            forecast = child.stderr.readline()
            workers = psutil.Process(child.pid).children(recursive=True)
        finally:
            child.send_signal(ending)
    assert all(part in forecast for part in ("hours", "25,000,000 pairs", "sampled", "symmetric=True")), forecast

    deadline = time.monotonic() + 20
    while (left := [each for each in workers if is_alive(each)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(workers) >= 2 and not left


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
