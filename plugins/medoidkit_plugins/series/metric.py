"""What all metrics for series share: the axes, gaps, scales and coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from medoidkit.plugin import InputError, ItemError, Metric, Ragged, require, take, unknown
from medoidkit_plugins.series import tracks
from medoidkit_plugins.series.channels import deviations, imbalance, ranges, standardised
from medoidkit_plugins.series.gaps import Gappy, interpolate, trimmed
from medoidkit_plugins.series.layout import (
    are_periods,
    axes_of,
    doubtful_shape,
    is_time_first,
    only_channels_first,
    reading_note,
)
from medoidkit_plugins.series.packing import checked, pack, refuse_steps


@dataclass(frozen=True, kw_only=True)
class SeriesMetric(Metric):
    """The base of the metrics for series.

    Parameters
    ----------
    z_normalize : bool
        Compare shapes, by bringing each channel of each series to mean 0 and deviation 1.
    channels_first : bool, optional
        Whether a series has the shape (channel, time). By default, only if (time, channel) makes no sense.
    scale : {"std", "range"}, optional
        Divide each channel by its standard deviation, or its range, over all fitted series.
    weights : sequence of float, or mapping, optional
        A factor for each channel, applied last. A mapping gives some by name, and leaves the others at 1.
    geographic : bool, optional
        Whether the series are tracks of latitude and longitude, to be measured in metres. By default, if the
        channels' names say so and none of `z_normalize`, `scale` and `weights` is set.
    """

    kinds = ("series",)
    symmetric = True
    longest: ClassVar[int] = 100_000
    takes_gaps: ClassVar[bool] = False  # whether `cross` wants long gaps left as NaN

    z_normalize: bool = False
    channels_first: bool | None = None
    scale: Literal["std", "range"] | None = None
    weights: Sequence[float] | Mapping[str, float] | None = None
    geographic: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not (self.geographic and self._changes_units),
            "geographic measures in metres, so it goes with none of z_normalize, scale and weights.",
        )
        if self.weights is None:
            return

        by_name = self.weights if isinstance(self.weights, Mapping) else None
        factors = np.asarray(self.weights if by_name is None else [1, *by_name.values()])
        numeric = factors.ndim == 1 and factors.dtype.kind in "iuf"
        sound = numeric and np.isfinite(factors).all() and (factors >= 0).all() and factors.any()
        require(sound, f"weights must be numbers of 0 or more, and not all 0; not {self.weights!r}.")
        if by_name is None:
            vars(self)["weights"] = tuple(factors.tolist())

    @property
    def keeps_clock(self) -> bool:
        """Whether a step's position counts, so that a late start must not become a shift."""
        return False

    @property
    def _changes_units(self) -> bool:
        return self.z_normalize or self.scale is not None or self.weights is not None

    def fit(self, items: Any, weights: np.ndarray) -> Self:
        if self.channels_first is None:
            fitted = self.learned(channels_first=only_channels_first(items), doubtful=doubtful_shape(items))
        else:
            fitted = self.learned(channels_first=bool(self.channels_first) and not is_time_first(items))

        axes = axes_of(items)
        channels = fitted.packed(take(items, range(1))).data.shape[1]
        fitted = fitted.learned(
            channels=channels,
            names=list(axes.channels) if len(axes.channels) == channels else [],
            whole=are_periods(items) or (self.keeps_clock and axes.times is not None),
        )
        if self.weights is not None:
            fitted = fitted.learned(factors=fitted._factors())

        places = fitted._places(items)
        if places:
            fitted = fitted.learned(places=places)
            steps = fitted.as_given(items).data[:, places]
            return fitted.learned(centre=tracks.centre_of(steps[~np.isnan(steps).any(axis=1)]))

        if channels > 1 and not self.takes_gaps:
            steps = fitted.packed(items).data
            fitted = fitted.learned(levels=np.nansum(steps, axis=0) / np.isfinite(steps).sum(axis=0).clip(1))
        if self.z_normalize or (channels == 1 and self.scale is None):
            return fitted
        series = fitted.as_given(items)
        return fitted.learned(spreads=ranges(series.data) if self.scale == "range" else deviations(series, weights))

    def _factors(self) -> list[float]:
        """The weight of each channel."""
        names = self.state["names"]
        channels = self.state["channels"]
        if not isinstance(self.weights, Mapping):
            factors = list(self.weights or ())
            require(len(factors) == channels, f"weights must hold a number for each of the {channels} channels.")
            return factors

        require(names, "These channels have no names. Give weights as a list, with a number for each.")
        for name in self.weights:
            if name not in names:
                raise InputError(f"In weights: {unknown('channel', name, names)}")
        factors = [self.weights.get(name, 1) for name in names]
        require(any(factors), "weights must not all be 0.")
        return factors

    def _places(self, items: Any) -> list[int] | None:
        """The channels of the latitude and the longitude, if the series are measured as tracks."""
        names = self.state["names"]
        if self.geographic is False or self._changes_units or not (self.geographic or len(names) > 1):
            return None

        series = self.packed(items)
        found = tracks.track_channels(names, series.data, np.repeat(np.arange(len(series)), series.lengths))
        if found is None and self.geographic:
            require(self.state["channels"] == 2, "geographic needs two channels: the latitude, then the longitude.")
            return [0, 1]
        return found

    def packed(self, items: Any) -> Ragged:
        """The steps of each series as they came, NaN and all."""
        state = self.state
        return pack(items, state.get("channels"), state.get("channels_first", False), state.get("names", ()))

    def as_given(self, items: Any) -> Gappy:
        """The steps of each series in their own units, without padding and with their gaps bridged."""
        series = self.packed(items)
        if not self.state.get("whole"):
            series = trimmed(series, leading=not self.keeps_clock, trailing=True)
        gappy = checked(series)
        if are_periods(items):  # their short gaps were filled as they were read
            gappy = replace(gappy, unfit=gappy.missing > 0)

        if places := self.state.get("places"):
            is_astray = tracks.off_the_globe(gappy.data[:, places])
            refuse_steps(gappy, is_astray, "no place on Earth", "Give degrees, the latitude first.")
            tracks.unwrap(gappy, places[1])
        if gappy.missing.any():
            self._bridge_gaps(gappy)
        return gappy

    def _bridge_gaps(self, series: Gappy) -> None:
        if self.takes_gaps:
            interpolate(series, np.repeat(~series.unfit, series.lengths))
            series.unfit[:] = np.logical_or.reduceat(np.isnan(series.data).any(axis=1), series.starts)
            return

        interpolate(series)
        if "levels" in self.state:  # for a channel that has no value at all
            np.copyto(series.data, self.state["levels"], where=np.isnan(series.data))
        compared = series.data[:, self.state.get("places") or slice(None)]
        refuse_steps(series, np.isnan(compared).any(axis=1), "an empty channel, beginning", "Remove the series.")

    def as_compared(self, items: Any) -> Gappy:
        """The steps of each series: in metres, or normalised, scaled and weighted."""
        series = self.as_given(items)
        steps = series.data
        if places := self.state.get("places"):
            steps = tracks.in_metres(steps[:, places], self.state["centre"])
        elif self.z_normalize:
            steps = standardised(series)
        elif self.scale is not None:
            spreads = self.state["spreads"]
            steps = steps / np.where(spreads > 0, spreads, 1)

        if self.weights is not None:
            steps = steps * self.state.get("factors", self.weights)
        return replace(series, data=steps)

    def prepare(self, items: Any) -> Any:
        series = self.as_compared(items)
        if (steps := series.lengths.max()) > self.longest:
            problem = f"has {steps:,} steps, and {self.name} compares up to {self.longest:,}. Downsample it."
            raise ItemError(int(series.lengths.argmax()), problem)
        return series

    def between_points(self, squares: np.ndarray) -> np.ndarray:
        """The distances of pairs of steps, from their squares. Those of tracks follow the Earth's surface."""
        distances = np.sqrt(squares)
        return tracks.along_the_surface(distances) if self.state.get("places") else distances

    def eligible(self, packed: Any) -> np.ndarray | None:
        unfit = getattr(packed, "series", packed).unfit
        return ~unfit if unfit.any() else None

    def notes(self, packed: Any, weights: np.ndarray) -> list[str]:
        notes = _gap_notes(getattr(packed, "series", packed))
        names = self.state.get("names", ())
        if shape := self.state.get("doubtful"):
            notes.append(reading_note(tuple(shape), channels_first=False))

        if self.state.get("places") and not self.geographic:
            others = [name for channel, name in enumerate(names) if channel not in self.state["places"]]
            without = f", without {', '.join(others)}" if others else ""
            notes.append(f"The series are tracks, and are compared in metres{without}. If not, set geographic=false.")

        as_they_are = self.scale is None and self.weights is None
        if as_they_are and "spreads" in self.state and (clause := imbalance(self.state["spreads"], names)):
            notes.append(f"{clause}, and drowns it out. To make the channels count alike, set scale=std.")
        return notes


def _gap_notes(series: Gappy) -> list[str]:
    notes = []
    bridged = series.missing[~series.unfit]
    if bridged.any():
        notes.append(f"Short gaps were interpolated in {np.count_nonzero(bridged):,} of the series.")
    if series.unfit.any():
        notes.append(
            f"Long gaps rule out {series.unfit.sum():,} of the series as medoids, while others are left. "
            "Each is still assigned."
        )
    return notes
