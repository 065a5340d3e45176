"""Timestamps, ids, sentinel values and peaks of series read from files."""

import datetime

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk

UNVERSIONED_LAYOUT = {"format": "series", "series": {"channels": None, "clock": True}}
SOURCE_YEARS = [2005, 1996, 2011, 1999, 2003, 1991, 2008, 2008, 1997, 2010, 2001, 1994]


@pytest.fixture
def read_frame(tmp_path):
    def read_frame(frame, **options):
        frame.to_csv(tmp_path / "series.csv", index=False)
        return mk.read(tmp_path / "series.csv", **{"time": "time", **options})

    return read_frame


def make_load(row_count=96, start="2023-01-02", frequency="h"):
    times = pd.date_range(start, periods=row_count, freq=frequency)
    return pd.DataFrame({"time": times, "load": np.random.default_rng(0).uniform(20, 50, row_count).round(2)})


def split_timestamp(frame, format_hour=lambda hour: hour + 1, date_format="%Y-%m-%d"):
    dates = frame["time"].dt.strftime(date_format)
    return pd.DataFrame({"date": dates, "hour": frame["time"].dt.hour.map(format_hour), "load": frame["load"]})


def make_typical_year(years=SOURCE_YEARS):
    frame = make_load(365 * 4, "2021-01-01", "6h")
    return frame.assign(time=[time.replace(year=years[time.month - 1]) for time in frame["time"]])


def test_peak_in_excluded_period_is_an_error(read_frame):
    frame = make_load(80)
    frame.loc[75, "load"] = 90
    with pytest.raises(ValueError, match="maximum, 90, is in period 2023-01-05"):
        read_frame(frame, period="day", keep_peak="load")


def test_peak_in_skipped_sparse_period_is_an_error(read_frame):
    frame = make_load().drop(index=range(25, 47))
    frame.loc[24, "load"] = 90
    with pytest.raises(ValueError, match="maximum, 90, is in period 2023-01-03"):
        read_frame(frame, period="day", keep_peak="load", skip_sparse=True)


def test_excluded_peak_is_compared_across_files(tmp_path):
    first, second = make_load(80), make_load(48, "2023-02-01")
    first.loc[75, "load"] = 90
    second.loc[30, "load"] = 95
    first.to_csv(tmp_path / "a.csv", index=False)
    second.to_csv(tmp_path / "b.csv", index=False)
    dataset = mk.read([tmp_path / "a.csv", tmp_path / "b.csv"], time="time", period="day", keep_peak="load")
    assert list(dataset.keep) == [4]


@pytest.mark.parametrize("period", [datetime.timedelta(seconds=90), np.timedelta64(90, "s"), "90s", "1.5min"])
def test_period_is_not_rounded_to_minutes(read_frame, period):
    frame = make_load(36, frequency="10s")
    np.testing.assert_allclose(read_frame(frame, period=period).items, frame["load"].to_numpy().reshape(4, 9, 1))


def test_model_saves_timedelta_period(read_frame, tmp_path):
    frame = make_load(20, frequency="100ms")
    mk.cluster(read_frame(frame, period=datetime.timedelta(milliseconds=500)), 2).save(tmp_path / "model")
    assert read_frame(frame, **mk.load(tmp_path / "model").reading).items.shape == (4, 5, 1)


@pytest.mark.parametrize(
    "ids, times, expected",
    [
        (["abc", "abc", "ABC", "ABC"], [0, 1, 0, 1], ["abc", "ABC"]),
        (["aBc", "aBc", "AbC", "AbC"], [0, 1, 2, 3], ["aBc", "AbC"]),
        (["Nord", "NORD", "nord", "Nord"], [0, 1, 2, 3], ["Nord"]),
        (["Nord", "Nord.", "\uff2eord", "Nord"], [0, 1, 2, 3], ["Nord"]),
        (["Inc", "Inc", "Inc.", "Inc."], [0, 1, 0, 1], ["Inc", "Inc."]),
    ],
)
def test_id_spellings_are_merged_only_without_conflicts(read_frame, ids, times, expected):
    assert read_frame(pd.DataFrame({"id": ids, "time": times, "load": range(4)}), id="id").ids == expected


def test_unversioned_model_folds_id_case(read_frame):
    frame = pd.DataFrame({"id": ["abc", "ABC"], "time": 0, "load": [1, 3]})
    assert read_frame(frame, id="id", layout=UNVERSIONED_LAYOUT).items[0].tolist() == [2]


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%Y%m%d"])
@pytest.mark.parametrize(
    "format_hour",
    [int, lambda hour: hour + 1, "{:02}".format, "{:02}:00".format, lambda hour: f"{hour + 1:02}:00"],
)
def test_date_and_hour_columns_equal_one_timestamp(read_frame, format_hour, date_format):
    frame = make_load(start="2023-01-02 05:00")
    expected = read_frame(frame, period="day")
    dataset = read_frame(split_timestamp(frame, format_hour, date_format), time=["date", "hour"], period="day")
    assert dataset.ids == expected.ids
    np.testing.assert_allclose(dataset.items, expected.items)


def test_saved_hour_convention_applies_to_partial_day(command):
    frame = make_load()
    split_timestamp(frame).to_csv("load.csv", index=False)
    split_timestamp(frame[:20]).to_csv("partial.csv", index=False)
    command("cluster", "load.csv", "--time", "date", "--time", "hour", "--period", "day", "-k", 2, "-o", "out")
    np.testing.assert_allclose(mk.read("partial.csv", **mk.load("out").reading).items[0, :20, 0], frame["load"][:20])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"time": "date", "period": "day"}, "--time date --time hour"),
        ({"time": "date", "period": "week"}, "--time date --time hour"),
        ({"time": "date"}, "--time date --time hour"),
        ({"time": "date", "value": "load"}, "--time date --time hour"),
        ({"time": "hour"}, "--time date --time hour"),
        ({"time": "date", "ignore": "hour", "period": "day"}, "into one step"),
        ({"time": ["hour", "date"]}, "date column as the first --time"),
        ({"time": ["date", "load"]}, "not an hour from 0 to 24"),
        ({"time": ["date", "hour", "load"]}, "--time takes one column"),
    ],
)
def test_incomplete_timestamp_is_an_error(read_frame, options, message):
    with pytest.raises(ValueError, match=message):
        read_frame(split_timestamp(make_load(24 * 7)), **options)


def test_ignored_hour_column_gives_daily_means(read_frame):
    frame = make_load()
    dataset = read_frame(split_timestamp(frame), time="date", ignore="hour")
    np.testing.assert_allclose(dataset.items[0], frame["load"].to_numpy().reshape(4, 24).mean(axis=1))


@pytest.mark.parametrize("sentinel, scale", [(-999, 1), (-9999, 1), (-99.9, 1), (9999, 1), (-999, 1000)])
def test_sentinel_is_an_error(read_frame, sentinel, scale):
    frame = make_load()
    frame["load"] *= scale
    frame.loc[30, "load"] = sentinel
    with pytest.raises(ValueError, match=f"32.*--missing {sentinel}"):
        read_frame(frame, period="day")


@pytest.mark.parametrize(
    "values, options, expected",
    [
        ([1, -999, 3], {"missing": "-999"}, [1, 2, 3]),
        ([1, -999, 3], {"check_sentinels": False}, [1, -999, 3]),
        ([1, -999, 3], {"layout": UNVERSIONED_LAYOUT}, [1, -999, 3]),
        ([500, -999, -800], {}, [500, -999, -800]),
        ([998, 999, 998], {}, [998, 999, 998]),
    ],
)
def test_declared_or_plausible_sentinel_is_read(read_frame, values, options, expected):
    assert read_frame(pd.DataFrame({"time": range(3), "load": values}), **options).items[0].tolist() == expected


@pytest.mark.parametrize("is_sorted", [False, True])
def test_typical_year_runs_from_january_to_december(read_frame, is_sorted):
    frame = make_typical_year()
    dataset = read_frame(frame.sort_values("time") if is_sorted else frame, period="day")
    assert dataset.ids == frame["time"][::4].dt.strftime("%Y-%m-%d").tolist()
    np.testing.assert_allclose(dataset.items.ravel(), frame["load"])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_suggested_missing_option_matches_float_sentinel(tmp_path, suffix):
    path = tmp_path / f"load.{suffix}"
    getattr(pd.DataFrame({"time": range(3), "load": [1.5, -999.0, 2.5]}), f"to_{suffix}")(path, index=False)
    with pytest.raises(ValueError, match="--missing") as error:
        mk.read(path, time="time")
    missing = str(error.value).split("--missing ")[1].split()[0]
    assert mk.read(path, time="time", missing=missing).items[0].tolist() == [1.5, 2, 2.5]


def test_typical_year_weeks_span_month_boundaries(read_frame):
    frame = make_typical_year()
    np.testing.assert_allclose(read_frame(frame, period="week").items.ravel(), frame["load"][: 52 * 28])


def test_typical_year_accepts_interval_end_timestamps(read_frame):
    frame = make_typical_year()
    frame["time"] += pd.Timedelta(hours=6)
    np.testing.assert_allclose(read_frame(frame).items[0], frame["load"])


def test_consecutive_months_stay_chronological(read_frame):
    assert read_frame(make_typical_year([2022] * 6 + [2021] * 6), period="day").ids[0] == "2021-07-01"


def test_unversioned_model_keeps_source_year_order(read_frame):
    assert read_frame(make_typical_year(), period="day", layout=UNVERSIONED_LAYOUT).ids[0] == "1991-06-01"


@pytest.mark.parametrize(
    "labels, message",
    [("Nov Dec Jan Nov Dec", "'Nov' in column 'time' recurs"), ("Apr Aug Dec Feb Jan", "sorted alphabetically")],
)
def test_labels_without_usable_row_order_are_an_error(read_frame, labels, message):
    with pytest.raises(ValueError, match=message):
        read_frame(pd.DataFrame({"time": labels.split(), "load": range(5)}))


def test_missing_id_is_an_error(read_frame):
    with pytest.raises(ValueError, match=r"line 3.*series id in column 'id' is missing"):
        read_frame(pd.DataFrame({"id": ["a", "", "b"], "time": 0, "load": range(3)}), id="id")


def test_exported_row_index_is_not_a_series(tmp_path):
    make_load().to_csv(tmp_path / "load.csv")
    with pytest.raises(ValueError, match="--ignore 1"):
        mk.read(tmp_path / "load.csv", time="time")
    assert mk.read(tmp_path / "load.csv", time="time", ignore=1).ids == ["load"]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("A_TRAIN.tsv", "1\t1.5\t2\n2\t4\t5\n```\n", "line 3.*has no values"),
        ("A_TRAIN.tsv", "1\t1,294\t2\n2\t4\t5\n", "line 1.*thousands separator"),
        ("a.ts", "@timeStamps true\n@data\n(2,1.5),(1,2)\n", "line 3.*ascending order"),
    ],
)
def test_ambiguous_archive_line_is_an_error(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        mk.read(tmp_path / name)


@pytest.mark.parametrize("header", ["label\t1\t2", "class\tt1\tt2", "Export of 2024"])
def test_ucr_header_is_not_a_series(tmp_path, header):
    (tmp_path / "A_TRAIN.tsv").write_text(f"{header}\n1\t1.5\t2\n2\t4\t5\n")
    np.testing.assert_array_equal(mk.read(tmp_path / "A_TRAIN.tsv").items, [[1.5, 2], [4, 5]])


def test_integer_feature_file_keeps_first_column(tmp_path):
    (tmp_path / "X_train.tsv").write_text("1\t2\t3\n4\t5\t6\n7\t8\t8\n")
    assert mk.read(tmp_path / "X_train.tsv").items.shape == (3, 3)
