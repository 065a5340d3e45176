"""The remaining time is estimated from steady-state throughput only. A fake clock supplies the timings."""

import contextlib
from types import SimpleNamespace

import pytest
from numba.core import event

from medoidkit.execution import throughput
from medoidkit.execution.progress import Progress


@pytest.fixture
def run_tasks(monkeypatch):
    """Start a stage of a million pairs, and return a function that completes tasks of it."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(throughput, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(throughput._COMPILATIONS, "_last_end_time", float("-inf"))
    progress = Progress(None)
    progress.stage("Comparing items", 1_000_000)

    def run(task_count, seconds, pair_count, compiles=False):
        for _ in range(task_count):
            with event.trigger_event("numba:compile") if compiles else contextlib.nullcontext():
                clock.now += seconds
            progress.advance(pair_count)

    return run


def test_steady_long_stage_logs_one_estimate(run_tasks, caplog):
    run_tasks(100, seconds=0.1, pair_count=100)
    assert caplog.messages == ["Comparing items will take about 17 minutes more, for 1,000,000 pairs."]


def test_slow_first_tasks_give_no_estimate(run_tasks, caplog):
    run_tasks(8, seconds=3, pair_count=100)
    run_tasks(90, seconds=0.1, pair_count=10_000)
    assert caplog.messages == []


def test_compilation_gives_no_estimate(run_tasks, caplog):
    run_tasks(30, seconds=1, pair_count=100, compiles=True)
    run_tasks(90, seconds=0.1, pair_count=10_000)
    assert caplog.messages == []


def test_single_stall_gives_no_estimate(run_tasks, caplog):
    run_tasks(40, seconds=0.1, pair_count=10_000)
    run_tasks(1, seconds=60, pair_count=10_000)
    run_tasks(50, seconds=0.1, pair_count=10_000)
    assert caplog.messages == []
