"""Saved models give the results that they gave when they were saved. See README.md."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from medoidkit.plugin.format import declared_options
from medoidkit.plugin.registry import registry
from tests.support.samples import built_in

METRICS_DIRECTORY = Path(__file__).parent / "metrics"
READERS_DIRECTORY = Path(__file__).parent / "readers"
METRIC_CASES = json.loads((METRICS_DIRECTORY / "expected.json").read_text())
READER_CASES = json.loads((READERS_DIRECTORY / "expected.json").read_text())
UNRELEASED_FLAGS = {
    "--swarm-counts",
    "--durations",
    "--check-sentinels",
    "--min-coverage",
    "--similarity",
}  # each needs a model once it is released


def load_metric_case(name):
    return mk.load(METRICS_DIRECTORY / f"{name}.medoidkit"), mk.load(METRICS_DIRECTORY / f"{name}.new_items").medoids


@pytest.mark.parametrize("name", METRIC_CASES)
def test_saved_model_gives_the_same_distances(name):
    model, new_items = load_metric_case(name)
    np.testing.assert_allclose(model.transform(new_items), METRIC_CASES[name]["distances"], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", METRIC_CASES)
def test_saved_model_predicts_the_same_labels(name):
    model, new_items = load_metric_case(name)
    assert model.predict(new_items).tolist() == METRIC_CASES[name]["labels"]


@pytest.mark.parametrize("name", READER_CASES)
def test_saved_model_assigns_a_new_file_identically(command, name):
    case = READER_CASES[name]
    output = command("assign", READERS_DIRECTORY / f"{name}.medoidkit", READERS_DIRECTORY / case["file"]).out
    actual, expected = (
        pd.read_csv(io.StringIO(text), dtype={"id": str, "medoid_id": str, "distance": float})
        for text in (output, case["assignments"])
    )
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-5, atol=1e-6)


# The weights recorded for fasta_years_in_ids are years that were misread as counts. Its assignments do not use them.
@pytest.mark.parametrize("name", [name for name in READER_CASES if name != "fasta_years_in_ids"])
def test_saved_reading_options_give_the_same_weights(name):
    case = READER_CASES[name]
    dataset = mk.read(READERS_DIRECTORY / case["file"], **mk.load(READERS_DIRECTORY / f"{name}.medoidkit").reading)
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    assert list(weights) == (case["weights"] or [1] * len(dataset))


def test_every_registered_metric_has_a_saved_model():
    assert {"precomputed", *built_in()} - METRIC_CASES.keys() == set()


def test_every_reader_option_has_a_saved_model():
    declared_flags = {
        option.spelling
        for file_format in registry().formats
        if type(file_format).__module__.startswith("medoidkit_plugins")
        for option in declared_options(file_format).values()
        if option.help
    }
    saved_flags = {word for case in READER_CASES.values() for word in case["options"].split()}
    assert declared_flags - UNRELEASED_FLAGS - saved_flags == set()
