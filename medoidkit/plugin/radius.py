"""Errors for a `max_distance` whose unit cannot be the metric's."""

from medoidkit.errors import require

_MIN_IDENTITY_THRESHOLD = 0.7  # unrelated sequences are 0.5 to 0.85 apart, so a larger radius merges them


def is_fraction(radius: float | None) -> bool:
    """Whether `radius` lies strictly between 0 and 1."""
    return radius is not None and 0 < radius < 1


def reject_identity_threshold(radius: float) -> None:
    """Raise if a radius for biological sequences is a sequence identity, such as 0.97, instead of a distance."""
    require(
        not _MIN_IDENTITY_THRESHOLD <= radius < 1,
        f"max_distance={radius:g} would put unrelated sequences in one cluster: it is a distance, not an identity. "
        f"Did you mean max_distance={1 - radius:.6g}, which is {100 * radius:g}% identity?",
    )
