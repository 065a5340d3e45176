"""The table reader guesses only on evidence, and refuses what has two readings."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import medoidkit as mk
from tests.files.in_parts import assert_same_in_parts

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return mk.read(tmp_path / "table.csv", **options)

    return write_and_read


def test_a_year_above_similar_numbers_is_refused():
    with pytest.raises(mk.InputError, match="--header or --no-header"):
        mk.read(INPUTS / "year_header.csv")


def test_header_option_resolves_a_year_above_similar_numbers():
    assert mk.read(INPUTS / "year_header.csv", header=True).items["2022"].tolist()[:2] == [1710, 2350]


def test_a_year_above_years_is_data(read_text):
    assert len(read_text("ann,1984\nbob,1990\ncy,2001\ndi,1975\n")) == 4


def test_a_row_that_starts_with_a_hash_and_fits_the_columns_is_a_record():
    dataset = mk.read(INPUTS / "hash_row.csv")
    assert dataset.items["rooms"].tolist() == [2, 3, 4, 1, 3]


def test_a_last_record_that_starts_with_a_hash_is_kept(read_text):
    assert read_text("address,rooms\n2 Oak Rd,2\n9 Ash Ln,4\n1 Fir Ct,1\n# 5 Elm St,3\n").items["rooms"].sum() == 10


def test_a_skipped_comment_is_noted(read_text):
    dataset = read_text("a,b,c\n1,2,3\n# checked, by hand\n4,5,9\n7,1,1\n")
    assert len(dataset) == 3
    assert "checked" in dataset.notes[-1]


def test_a_row_named_total_without_the_sums_is_a_record():
    assert mk.read(INPUTS / "total_is_a_name.csv").ids[-1] == "Total"


@pytest.mark.parametrize("last_row", ["Total,445,120.7", "TOTAL:,445,40.2", "Sum,,121"])
def test_a_row_with_a_column_sum_is_dropped(read_text, last_row):
    text = f"company,staff,revenue\nAster,120,31.5\nBirch,85,12.0\nCobalt,240,77.2\n{last_row}\n"
    assert read_text(text).items["staff"].tolist() == [120, 85, 240]


def test_a_row_named_total_with_a_category_is_a_record(read_text):
    assert read_text("company,sector,sites\nAster,oil,1\nBirch,gas,2\nTotal,oil,3\n").items["sites"].tolist() == [
        1,
        2,
        3,
    ]


def test_two_fields_beside_hours_are_minutes_and_seconds():
    seconds = mk.read(INPUTS / "race_times.csv").items["time"].dt.total_seconds()
    assert seconds.tolist() == [3490, 3570, 3620, 3730, 2465]


@pytest.mark.parametrize(
    "cells, options, expected",
    [
        ("8:30 17:05 24:00", {}, [30_600, 61_500, 86_400]),
        ("58:10 9:05 41:00", {}, [3490, 545, 2460]),
        ("1:02.5 0:59.0 1:10.25", {}, [62.5, 59, 70.25]),
        ("37:30 40:00 8:00", {"durations": "hm"}, [135_000, 144_000, 28_800]),
        ("5:10 1:00:20 7:00", {"durations": "ms"}, [310, 3620, 420]),
    ],
)
def test_duration_formats(read_text, cells, options, expected):
    dataset = read_text("x,time\n" + "".join(f"1,{cell}\n" for cell in cells.split()), **options)
    assert dataset.items["time"].dt.total_seconds().tolist() == expected


@pytest.mark.parametrize(
    "cell, hours", [("-1 day, 23:00:00", -1), ("-1 days +23:00:00", -1), ("-1:30:00", -1.5), ("1,5h", 1.5)]
)
def test_negative_and_fractional_durations(read_text, cell, hours):
    dataset = read_text(f"x;time\n1;{cell}\n2;1:00:00\n3;2:00:00\n")
    assert dataset.items["time"][0] == pd.Timedelta(hours=hours)


def test_a_missing_marker_applies_to_stored_categories(tmp_path):
    frame = pd.DataFrame({"plan": pd.Categorical(["a", "Unknown", "a", "b"]), "x": [1.5, 2, 3, 4]})
    frame.to_parquet(tmp_path / "table.parquet")
    dataset = mk.read(tmp_path / "table.parquet", missing="Unknown")
    assert dataset.items["plan"].isna().tolist() == [False, True, False, False]


def test_a_duration_with_two_readings_is_refused(read_text):
    with pytest.raises(mk.InputError, match=r"line 2: .*'5:10'.*--durations"):
        read_text("x,time\n1,5:10\n2,1:00:20\n")


def test_a_later_file_keeps_the_duration_format(read_text):
    options = mk.read(INPUTS / "race_times.csv").options
    assert read_text("runner,time\nFay,19:30\n", **options).items["time"][0] == pd.Timedelta(minutes=19.5)


def test_percentages_mixed_with_fractions_are_refused():
    with pytest.raises(mk.InputError, match=r"line 3: .*'0\.05' has no percent sign"):
        mk.read(INPUTS / "percent_and_fraction.csv")


@pytest.mark.parametrize("fitted, later", [("5%", "0.51"), ("0.05", "51%"), ("$5", "¥500"), ("$5", "5%")])
def test_a_later_file_in_another_symbol_is_refused(read_text, fitted, later):
    options = read_text(f"x,rate\n1,{fitted}\n2,{fitted}\n").options
    with pytest.raises(mk.InputError, match="column 'rate' is in"):
        read_text(f"x,rate\n1,{later}\n", **options)


@pytest.mark.parametrize("fitted, later, expected", [("5%", "51%", 51), ("5%", "0", 0), ("$5", "7", 7)])
def test_a_later_file_in_the_same_symbol_is_read(read_text, fitted, later, expected):
    options = read_text(f"x,rate\n1,{fitted}\n2,{fitted}\n").options
    assert read_text(f"x,rate\n1,{later}\n", **options).items["rate"].tolist() == [expected]


def test_typed_numbers_are_refused_after_percentages():
    options = mk.read(pd.DataFrame({"rate": ["5%", "7%", "50%"], "x": [1, 2, 2]})).options
    with pytest.raises(mk.InputError, match="column 'rate' is in plain numbers"):
        mk.read(pd.DataFrame({"rate": [0.5], "x": [2]}), **options)


def test_a_frame_has_the_default_decimal_mark_of_its_csv_file():
    frame = pd.DataFrame({"spend": ["$1,200", "$80", "$80"], "x": [1, 2, 2]})
    assert mk.read(frame).items["spend"].tolist() == [1200, 80, 80]


def test_a_closing_markdown_fence_is_no_record(read_text):
    assert list(read_text("```csv\nname,x,y\na,1,2\nb,3,4\nc,5,9\nd,1,1\n```\n").ids) == list("abcd")


def test_one_error_lists_the_words_in_all_numeric_columns(read_text):
    text = "a,b\n1,1\n2,**\nUnknown,3\n4,4\n5,5\n6,tbd\n7,7\n"
    with pytest.raises(mk.InputError, match=r"line 4: .*--missing Unknown --missing '\*\*' --missing tbd"):
        read_text(text)
    assert read_text(text, missing=["Unknown", "**", "tbd"]).items.isna().sum().tolist() == [1, 2]


def test_an_ods_workbook_is_read():
    expected = pd.read_excel(INPUTS / "table.ods", engine="calamine")
    dataset = mk.read(INPUTS / "table.ods")
    assert len(dataset) == 4
    assert dataset.items.iloc[:, -1].tolist() == expected.iloc[:, -1].tolist()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_excel_serials_are_dates_under_the_date_type(tmp_path, suffix):
    frame = pd.DataFrame({"x": [1, 1], "day": [45292, 45323.5]})
    path = tmp_path / f"table{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=False)
    expected = [datetime.datetime(2024, 1, 1), datetime.datetime(2024, 2, 1, 12)]
    assert mk.read(path, types={"day": "date"}).items["day"].tolist() == expected


def test_a_range_index_gives_the_ids():
    assert assert_same_in_parts(INPUTS / "range_index.parquet", 16)
    assert mk.read(INPUTS / "range_index.parquet").ids == ["1001", "1002", "1003", "1004"]


def test_levels_of_a_multiindex_are_not_compared(tmp_path):
    frame = pd.DataFrame({"shop": [1, 1, 2, 2], "year": [2020, 2021] * 2, "x": [1.5, 2, 3, 9], "y": [1, 1, 2, 2]})
    frame.set_index(["shop", "year"]).to_parquet(tmp_path / "table.parquet")
    assert list(mk.read(tmp_path / "table.parquet").items) == ["x", "y"]


def test_a_parquet_directory_equals_one_file(tmp_path, command):
    string_type = pa.string_view() if int(pa.__version__.partition(".")[0]) >= 21 else pa.large_string()
    files = {
        "year=2020": {"x": pa.array([1, 2], pa.int32()), "plan": pa.array(["a", "b"], string_type)},
        "year=2021": {"x": [2.5, 7.0], "plan": ["a", "a"], "extra": [3, 9]},
        "year=__HIVE_DEFAULT_PARTITION__": {"x": [4.0, 4.5], "plan": ["b", None], "extra": [4, 4]},
    }
    for name, columns in files.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        parquet.write_table(pa.table(columns), tmp_path / "data" / name / "0.parquet")
    rows = {"x": [1, 2, 2.5, 7, 4, 4.5], "plan": [*"abaab", None], "extra": [None, None, 3, 9, 4, 4]}
    parquet.write_table(pa.table(rows | {"year": [2020, 2020, 2021, 2021, None, None]}), tmp_path / "one.parquet")

    np.testing.assert_allclose(mk.pairwise(mk.read(tmp_path / "data")), mk.pairwise(mk.read(tmp_path / "one.parquet")))
    assert assert_same_in_parts(tmp_path / "data", 16)
    command("cluster", "data", "-k", 2, "-o", "out")
    assert len(pd.read_parquet("out/medoids.parquet")) == 2


@pytest.mark.parametrize("options", [{}, {"id": "name"}])
def test_lazy_ids_behave_as_a_list(read_text, monkeypatch, command, options):
    text = "name,x\na,1\na,2\nb,7\nb,9\n"
    expected = read_text(text, **options).ids
    monkeypatch.setattr("medoidkit.items.lazy_ids._MAX_EAGER_IDS", 0)
    ids = read_text(text, **options).ids
    assert ids[np.intp(-1)] == expected[-1]
    assert ids[1:3] == expected[1:3]
    assert ids == expected
    assert mk.cluster(read_text(text, **options), 2).to_frame()["id"].tolist() == expected

    command("cluster", "table.csv", "-k", 2, "-o", "out", *(["--id", "name"] if options else []))
    assert pd.read_csv("out/assignments.csv", dtype=str)["id"].tolist() == expected
