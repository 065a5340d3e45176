"""A frame of items and a frame of candidates are compared on the columns that both have."""

import pandas as pd
import pytest

import medoidkit as mk
from tests.cli.test_candidates import DEMAND, SITES, compute_expected_cost


@pytest.mark.parametrize("sites", [SITES, SITES.set_index("name"), SITES.assign(rent=[5.5, 3.5, 5.5])])
def test_the_shared_columns_are_compared(sites):
    result = mk.cluster(DEMAND, 2, candidates=sites, weights=DEMAND["population"])
    assert result.cost == pytest.approx(compute_expected_cost(), rel=1e-5)
    assert "region, households, population" in result.notes[0]
    assert result.predict(DEMAND).tolist() == result.labels.tolist()


@pytest.mark.parametrize("sites", [SITES.rename(columns={"long": "lon"}), SITES[["name"]]])
def test_a_missing_or_renamed_coordinate_is_an_error(sites):
    with pytest.raises(mk.InputError, match="candidates"):
        mk.cluster(DEMAND, 2, candidates=sites)


def test_a_function_receives_all_columns():
    items, candidates = pd.DataFrame({"x": [0, 4], "rate": [1, 3]}), pd.DataFrame({"x": [1, 3]})
    result = mk.cluster(items, 1, candidates=candidates, metric=lambda a, b: a.get("rate", 1) * abs(a["x"] - b["x"]))
    assert result.cost == 6
