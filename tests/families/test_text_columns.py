"""Text columns of data frames under gower."""

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk

COLUMNS = {"size": ["1.5", " ", "2.5", "9", "10", "11"], "color": [*"rgrgbb"], "age": [3, 4, 5, 6, 8, 9]}


def has_numeric_text_note(result):
    return any("numbers as text" in note for note in result.notes)


def test_multiindex_columns_are_parsed_as_flat_columns():
    frame = pd.DataFrame({(name, "first"): values for name, values in COLUMNS.items()})
    np.testing.assert_allclose(mk.pairwise(frame), mk.pairwise(pd.DataFrame(COLUMNS)))


def test_a_saved_model_parses_multiindex_columns(tmp_path):
    frame = pd.DataFrame({(name, "first"): values for name, values in COLUMNS.items()})
    result = mk.cluster(frame, 2)
    result.save(tmp_path / "model.medoidkit")
    np.testing.assert_allclose(mk.load(tmp_path / "model.medoidkit").assign(frame)[1], result.distances)


def test_named_gower_notes_numbers_that_are_compared_as_categories():
    assert has_numeric_text_note(mk.cluster(pd.DataFrame(COLUMNS), 2, metric="gower"))


@pytest.mark.parametrize("options", [{"parse_text": True}, {"types": {"size": "categorical"}}])
def test_parsed_or_explicitly_typed_text_gets_no_note(options):
    assert not has_numeric_text_note(mk.cluster(pd.DataFrame(COLUMNS), 2, metric=mk.get_metric("gower", **options)))


def test_zero_padded_codes_get_no_note():
    frame = pd.DataFrame({"zip": ["02139", "10001", "94110"] * 2, "age": COLUMNS["age"]})
    assert not has_numeric_text_note(mk.cluster(frame, 2))


def test_a_model_fitted_on_percentages_rejects_a_float_column():
    result = mk.cluster(pd.DataFrame({"rate": ["5%", "7%", "50%"], "age": [1, 2, 4]}), 2)
    with pytest.raises(mk.InputError, match="was in %"):
        result.predict(pd.DataFrame({"rate": [0.5], "age": [3]}))
