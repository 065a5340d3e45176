"""Compares reading in parts with reading whole."""

import pickle
import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from medoidkit.api import reading
from medoidkit.items.joining import chained
from medoidkit.plugin import InputError


def sent(value):
    return pickle.loads(pickle.dumps(value))


def spread(function, jobs):
    """A plain loop, through which everything is pickled as it would be for a worker."""
    return [sent(sent(function)(sent(job))) for job in jobs]


def parts_of(paths, size, **options):
    with mock.patch.object(reading, "_part_size", return_value=size):
        return reading.read_in_parts(paths, memory=0, spread=spread, **options)


def datasets_of(parts):
    return [sent(part).read() for part in parts.parts]


def assert_same_items(found, expected):
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_categorical=False)
        assert found.attrs == expected.attrs
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        np.testing.assert_equal(found, expected)
        assert list(map(type, found)) == list(map(type, expected))


def remove_cell_list(message):
    """Keep the file, line, column and first invalid cell. A partition can list only the other cells that it holds."""
    return re.split(r"\. (?:Nor is|Correct the cells)", message)[0]


def assert_same_in_parts(paths, size, **options):
    """Assert that the input is partitioned, and gives the same dataset or error. Return the parts, or None on error."""
    try:
        whole = mk.read(paths, **options)
    except InputError as error:
        with pytest.raises(InputError) as raised:
            datasets_of(parts_of(paths, size, **options))
        assert remove_cell_list(str(raised.value)) == remove_cell_list(str(error))
        return None

    parts = parts_of(paths, size, **options)
    assert parts is not None
    datasets = datasets_of(parts)
    joined = chained([replace(dataset, cells=None) for dataset in datasets])
    assert_same_items(joined.items, whole.items)
    assert list(joined.ids) == list(whole.ids)
    np.testing.assert_equal(joined.weights, whole.weights)
    assert joined.skipped == whole.skipped
    assert joined.texts == whole.texts

    expected_options = whole.options
    if whole.cells is not None:
        expected_options = {**whole.options, "layout": {**whole.options["layout"], "is_sampled": True}}
        assert [f"{len(whole):,} {parts.notes[0]}", *sorted(parts.notes[1:])] == [
            whole.notes[0],
            *sorted(whole.notes[1:]),
        ]
    for dataset in datasets:
        assert dataset.metric == whole.metric
        assert dataset.options == expected_options

    assert list(parts.short_names) == (list(whole.files.names) if whole.files else [])
    if whole.files:
        files = np.repeat([part.file for part in parts.parts], list(map(len, datasets)))
        assert files.tolist() == whole.files.of_item.tolist()
    return parts
