"""`--candidates FILE` compares the columns that both files have."""

import json
from pathlib import Path

import pandas as pd
import pytest

import medoidkit as mk
from tests.support.samples import blobs

POINTS = [45, -73] + blobs(12) / 100
DEMAND = pd.DataFrame(
    {
        "name": [f"T{number}" for number in range(12)],
        "region": ["East", "West"] * 6,
        "households": [300 + 17 * (number % 5) for number in range(12)],
        "population": [900 + 41 * (number % 7) for number in range(12)],
        "lat": POINTS[:, 0].round(3),
        "long": POINTS[:, 1].round(3),
    }
)
SITES = pd.DataFrame({"name": ["S0", "S1", "S2"], "lat": [45.12, 45.01, 44.5], "long": [-73.01, -72.9, -73.5]})
ARGUMENTS = [
    "cluster",
    "demand.csv",
    "--candidates",
    "sites.csv",
    "--weight",
    "population",
    "-k",
    "2",
    "--json",
    "-o",
    "out",
]


def compute_expected_cost():
    metric = mk.get_metric("haversine", degrees=True, radius=6371.0088)
    distances = mk.pairwise(DEMAND[["lat", "long"]].to_numpy(), SITES[["lat", "long"]].to_numpy(), metric=metric)
    return distances[:, :2].min(axis=1) @ DEMAND["population"]


@pytest.mark.parametrize("sites", [SITES, SITES.assign(rent=[5.5, 3.5, 5.5]), SITES.rename(columns=str.upper)])
def test_the_shared_columns_are_compared(command, sites):
    DEMAND.to_csv("demand.csv", index=False)
    sites.to_csv("sites.csv", index=False)
    ran = command(*ARGUMENTS)
    assert json.loads(ran.out)["metric"] == "haversine"
    assert json.loads(ran.out)["cost"] == pytest.approx(compute_expected_cost(), rel=1e-5)
    assert "The candidates lack region, households" in ran.err


def test_the_saved_model_needs_only_the_shared_columns(command):
    DEMAND.to_csv("demand.csv", index=False)
    SITES.to_csv("sites.csv", index=False)
    command(*ARGUMENTS)
    DEMAND[["name", "lat", "long"]].to_csv("new.csv", index=False)
    command("assign", "out", "new.csv", "-o", "assigned.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("assigned.csv").drop(columns="outlier"), pd.read_csv("out/assignments.csv")
    )


@pytest.mark.parametrize("sites", [SITES.rename(columns={"long": "lon"}), SITES.drop(columns="long"), SITES[["name"]]])
def test_a_missing_or_renamed_coordinate_is_an_error(command, sites):
    DEMAND.to_csv("demand.csv", index=False)
    sites.to_csv("sites.csv", index=False)
    assert "sites.csv" in command(*ARGUMENTS, fails=True).err
    assert not Path("out").exists()
