"""The permissions, the validation sample and the write failures of `cache=`."""

import errno
import os
import stat
from pathlib import Path

import numpy as np
import pytest

import medoidkit as mk

ITEM_COUNT = 40


def create_file_metric(path, symmetric=False):
    """Return a metric on item indices that reads their coordinates from `path`, which no cache key covers."""
    filename = str(path)

    def compute_distance(item, medoid):
        coordinates = Path(filename).read_bytes()
        return abs(coordinates[item] - coordinates[medoid])

    return mk.pair_metric(compute_distance, symmetric=symmetric)


@pytest.mark.parametrize("symmetric, columns", [(False, None), (True, None), (False, range(35, ITEM_COUNT))])
def test_change_to_any_single_item_invalidates_cache(tmp_path, symmetric, columns):
    path = tmp_path / "coordinates"
    metric = create_file_metric(path, symmetric)
    rows = list(range(ITEM_COUNT if columns is None else 35))
    columns = columns and list(columns)
    coordinates = np.arange(ITEM_COUNT)

    for changed_index in range(ITEM_COUNT):
        coordinates[changed_index] += 101
        path.write_bytes(bytes(coordinates.tolist()))
        matrix = mk.pairwise(rows, columns, metric=metric, cache=tmp_path / "cache", n_jobs=1)
        np.testing.assert_array_equal(matrix, abs(coordinates[rows, None] - coordinates[columns or rows]))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
class TestPermissions:
    def test_new_directories_are_private(self, tmp_path):
        root = tmp_path / "cache"
        mk.pairwise([0, 1, 5], cache=root)
        assert [stat.S_IMODE(path.stat().st_mode) for path in (root, *root.iterdir())] == [0o700, 0o700]

    def test_existing_root_keeps_its_mode_and_blocks_become_private(self, tmp_path):
        mk.pairwise([0, 1, 5], cache=tmp_path)
        paths = [tmp_path, *tmp_path.iterdir()]
        for path in paths:
            path.chmod(0o755)
        mk.pairwise([0, 1, 5], cache=tmp_path)
        assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o755, 0o700]


def test_full_disk_logs_one_warning_and_keeps_result(tmp_path, monkeypatch, caplog):
    def write_until_disk_is_full(path, *arrays, **named_arrays):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", write_until_disk_is_full)
    assert mk.pairwise([0, 2], cache=tmp_path).tolist() == [[0, 2], [2, 0]]
    assert caplog.text.count("No space left on device") == 1
    assert list(tmp_path.glob("*/*")) == []
