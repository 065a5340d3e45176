"""Readers of precomputed distances: matrices, triangles and pair lists. Built on `medoidkit.files.table`."""

from medoidkit.files.distances.ragged import is_ragged_matrix
from medoidkit.files.distances.reader import read_distances, reject_distance_table, reject_ragged_matrix

__all__ = ["is_ragged_matrix", "read_distances", "reject_distance_table", "reject_ragged_matrix"]
