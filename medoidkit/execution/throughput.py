"""Measures the steady-state throughput of a stage, from which its remaining time is estimated."""

import time
from collections import deque

from numba.core import event

# A measurement window ends when it has reached both minimums.
_MIN_WINDOW_SECONDS = 1.5
_MIN_WINDOW_TASKS = 5
_COMPARED_WINDOWS = 2


class _CompilationMonitor(event.Listener):
    """Tracks Numba's compilations in this process. Numba's compiler lock serializes the calls."""

    def __init__(self) -> None:
        self._active_count = 0
        self._last_end_time = float("-inf")

    def on_start(self, compilation: event.Event) -> None:
        self._active_count += 1

    def on_end(self, compilation: event.Event) -> None:
        self._last_end_time = time.monotonic()
        self._active_count = max(0, self._active_count - 1)  # it may have started before this module was imported

    def has_compiled_since(self, start_time: float) -> bool:
        return self._active_count > 0 or self._last_end_time > start_time


_COMPILATIONS = _CompilationMonitor()
event.register("numba:compile", _COMPILATIONS)


class ThroughputEstimator:
    """Measures steps per second over consecutive windows.

    The first window is a warm-up, in which workers start and tasks are small. It is ignored, and so is any window in
    which a kernel was compiled.
    """

    def __init__(self) -> None:
        self._rates: deque[float] = deque(maxlen=_COMPARED_WINDOWS)
        self._is_warm = False
        self._start_window()

    @property
    def steps_per_second(self) -> float | None:
        """The highest rate of the latest windows, so that one stall does not count. None until enough are measured."""
        return max(self._rates) if len(self._rates) == _COMPARED_WINDOWS else None

    def record_task(self, step_count: float) -> None:
        """Record a task that has just completed `step_count` steps."""
        self._step_count += step_count
        self._task_count += 1
        seconds = time.monotonic() - self._start_time
        if seconds < _MIN_WINDOW_SECONDS or self._task_count < _MIN_WINDOW_TASKS:
            return

        if self._is_warm and not _COMPILATIONS.has_compiled_since(self._start_time):
            self._rates.append(self._step_count / seconds)
        self._is_warm = True
        self._start_window()

    def _start_window(self) -> None:
        self._start_time = time.monotonic()
        self._step_count: float = 0
        self._task_count: int = 0
