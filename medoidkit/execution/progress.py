"""A progress bar that appears only once a run turns out to be long."""

import logging
import sys
import time
from typing import Any

from medoidkit.execution.throughput import ThroughputEstimator

# Seconds.
_BAR_DELAY = 0.5  # before a bar appears
_MIN_REPORTED_SECONDS = 30.0  # the remaining time from which an estimate is logged, with or without a bar


class Progress:
    """One stage at a time, on standard error. By default only terminals and notebooks get a bar."""

    def __init__(self, wanted: bool | None) -> None:
        interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.shown = interactive if wanted is None else wanted
        self.due = time.monotonic() + (0 if wanted else _BAR_DELAY)
        self.bar: Any = None
        self._may_forecast = wanted is not False
        self.stage("", 0)

    def stage(self, label: str, total: float | None, unit: str = "pairs", advice: str = "") -> None:
        """Start a stage of `total` steps, or of unknown length. `advice` says how to shorten it."""
        self.close()
        self.label = label
        self.total = total
        self.unit = unit
        self.done = 0.0
        self._advice = advice
        self._throughput = ThroughputEstimator()

    def advance(self, steps: float) -> None:
        self.done += steps
        if self._may_forecast and self.total:
            self._throughput.record_task(steps)
            self._log_estimate(self.total)
        if self.bar is not None:
            self.bar.total = self.total and max(self.total, self.done)
            self.bar.update(steps)
        elif self.shown and self.label and time.monotonic() >= self.due:
            from tqdm import tqdm

            self.bar = tqdm(
                desc=self.label, total=self.total, initial=self.done, unit=f" {self.unit}", unit_scale=True, leave=False
            )

    def _log_estimate(self, total: float) -> None:
        """Log the remaining time of a long stage, at most once per call."""
        rate = self._throughput.steps_per_second
        if not rate:
            return
        seconds = (total - self.done) / rate
        if seconds < _MIN_REPORTED_SECONDS:
            return

        self._may_forecast = False
        self.close()  # the bar comes back below the message
        message = f"{self.label} will take about {_in_words(seconds)} more, for {total:,.0f} {self.unit}"
        logging.getLogger("medoidkit").warning(f"{message}. {self._advice}." if self._advice else f"{message}.")

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None


def _in_words(seconds: float) -> str:
    for unit, length in ("days", 86_400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
