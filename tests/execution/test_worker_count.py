"""The number of workers follows the CPU quota and the current size of a Dask cluster."""

import numpy as np
import pytest

import medoidkit as mk
from medoidkit.execution.evaluator import Evaluator
from medoidkit.execution.placement import Placement
from medoidkit.execution.settings import Runtime


@pytest.mark.parametrize("n_jobs, expected", [(None, 2), (-1, 2), (-2, 1), (-5, 1), (8, 8)])
def test_n_jobs_respects_cpu_quota(monkeypatch, n_jobs, expected):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(64)), raising=False)
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda visible_count: 2)
    assert Runtime.checked(n_jobs=n_jobs).n_jobs == expected


def test_late_dask_workers_get_task_slots(client, monkeypatch):
    monkeypatch.setattr("medoidkit.execution.workers._RECOUNT_INTERVAL", 0)
    thread_counts = {}
    monkeypatch.setattr(client, "nthreads", lambda: thread_counts)
    points = np.zeros((3, 1))
    placement = Placement(Evaluator(mk.get_metric("euclidean"), points, points), Runtime.checked(executor=client))
    try:
        slots_before = placement.slots(seconds_left=100, busy=True)
        thread_counts.update(first=4, second=4)
        slots_after = placement.slots(seconds_left=100, busy=True)
    finally:
        placement.close(wait=True)
    assert (slots_before, slots_after) == (3, 17)
