"""A partitioned table equals the table read whole, or a cell that contradicts the sample is an error."""

import csv
import gzip
import io
import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import medoidkit as mk
from medoidkit.api.reading import format_of, read_in_parts
from medoidkit.items.joining import chained
from medoidkit.plugin import Source
from tests.files.in_parts import assert_same_in_parts, datasets_of, parts_of, sent, spread
from tests.files.test_cases import CASES

ROWS = 90
EARLY = {
    "empty": lambda row: "",
    "whole": lambda row: str(row * 7 % 13),
    "count": lambda row: str(row + 1),
    "point": lambda row: f"{row % 9 + 1}.{row % 7}25",
    "comma": lambda row: f"{row % 9 + 1},{row % 7}25",
    "unit": lambda row: f"{row % 11} kg",
    "money": lambda row: f"${row % 11}",
    "label": lambda row: ["red", "Blue", "blue", "NA"][row % 4],
    "truth": lambda row: ["yes", "no"][row % 2],
    "name": lambda row: f"name{row}",
    "prose": lambda row: f'said "{row % 5}",\nand left',
    "iso": lambda row: f"2024-01-{row % 28 + 1:02}",
    "either": lambda row: f"0{row % 9 + 1}/0{row % 7 + 1}/2{row % 3}",
    "clock": lambda row: f"{row % 12}:30",
    "vector": lambda row: f"[0.{row}, 1.5, 2.5]",
}
LATE = ["", "NA", "-", "1.5", "1,5", "1.234,5", "007", "oops", "Blue", "BLUE", "name3", "3", "inf", "2 g", "5 kg", "€4"]
LATE += ["13/01/99", "01/13/24", "Zürich", "'=1", '5" nail', "[1.5, 2.5, 3.5, 4.5]"]


def as_csv(columns, delimiter=",", newline="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=newline).writerows([list(columns), *zip(*columns.values())])
    return text.getvalue()


def column(kind, late=None, rows=ROWS):
    cells = list(map(EARLY[kind], range(rows)))
    if late is not None:
        cells[-40] = late
    return cells


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    kinds=st.lists(st.tuples(st.sampled_from(list(EARLY)), st.none() | st.sampled_from(LATE)), min_size=1, max_size=3),
    delimiter=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n"]),
    rows=st.sampled_from([ROWS, ROWS, 700]),
    files=st.integers(1, 2),
    options=st.sampled_from([{}, {}, {}, {"ignore": "c0"}, {"weight": "c0"}, {"id": "c0"}, {"missing": "3"}]),
)
def test_a_late_cell_in_csv(tmp_path_factory, kinds, delimiter, newline, rows, files, options):
    folder = tmp_path_factory.mktemp("late")
    paths = [folder / f"{name}.csv" for name in "ab"[:files]]
    for path in paths:
        is_last = path == paths[-1]
        columns = {f"c{at}": column(kind, late if is_last else None, rows) for at, (kind, late) in enumerate(kinds)}
        path.write_bytes(as_csv(columns | {"x": column("whole", rows=rows)}, delimiter, newline).encode())
    assert_same_in_parts(paths, 6 * rows, **options)


VALUES = [
    None,
    1,
    2.5,
    True,
    "a",
    "7",
    "2024-01-02",
    [1, 2],
    [1.5],
    ["a"],
    [],
    {"p": 1},
    {"q": {"r": "s"}},
    2**60,
    2**70,
]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    pairs=st.lists(st.tuples(st.sampled_from(VALUES), st.sampled_from(VALUES)), min_size=1, max_size=2),
    files=st.integers(1, 2),
)
@example(pairs=[(None, {"p": 1})], files=1)
@example(pairs=[(None, {"p": 1})], files=2)
def test_a_late_value_in_json(tmp_path_factory, pairs, files):
    assume(not any(isinstance(early, dict) and not isinstance(late, dict | None) for early, late in pairs))
    folder = tmp_path_factory.mktemp("late")
    records = [{"x": row % 7, **{f"c{at}": early for at, (early, _) in enumerate(pairs)}} for row in range(30)]
    records[25] = {"new": 1, "x": 2, **{f"c{at}": late for at, (_, late) in enumerate(pairs)}}
    if files == 2:
        records[3]["new"] = None

    paths = [folder / f"{name}.jsonl" for name in "ab"[:files]]
    for path, own in zip(paths, [records] if files == 1 else [records[:12], records[12:]]):
        path.write_text("".join(json.dumps(record) + "\n" for record in own))
    assert_same_in_parts(paths, 200)


def test_a_late_scalar_among_json_objects_is_an_error(tmp_path):
    records = [{"x": row % 7, "user": 1 if row == 25 else {"age": row % 3}} for row in range(30)]
    (tmp_path / "table.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    with pytest.raises(mk.InputError, match=r"table\.jsonl: column 'user' holds objects.*--memory"):
        parts_of(tmp_path / "table.jsonl", 200)


BODY = as_csv({"id": column("name"), "x": column("point"), "kind": column("label")})
LAYOUTS = {
    "titles and totals": f"Report 2024\n\n{BODY}Total,{sum(map(float, column('point'))):.2f},\n\nSource: made up\n",
    "a company named Total": f"{BODY}Total,12.5,red\n",
    "no header": BODY.partition("\n")[2],
    "blank rows and comments": BODY.replace("name20,", "\n,,\n# a remark\nname20,"),
    "a short row": BODY.replace("name9,1.225,Blue", "name9,1.225"),
    "cut short": BODY + "z,1",
    "a long row": BODY.replace("name50,", "name50,1,"),
    "an open quote": BODY.replace("name50,", '"name50,'),
    "a late unnamed column": BODY.replace("\n", ",\n").replace(",\nname51", ",late\nname51"),
    "spaces": BODY.replace(",", "   "),
    "spaces before quotes": BODY.replace(",red", ',"r,\ned"').replace(",", ", "),
    "a late stray quote between tabs": BODY.replace(",", "\t").replace("red", '"red"').replace("name50", '"name50'),
    "row names": BODY.removeprefix("id,"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(LAYOUTS[name].encode()))
    for size in 60, 400:
        assert_same_in_parts(path, size)


TABLE_CASES = [path for name in ("t_*.[ct]sv", "s_*.csv", "*.jsonl", "*.parquet") for path in CASES.glob(f"*/{name}")]
SQUARE_CASES = "t_wb.csv", "s_long_noval.csv", "t_de.csv"


@pytest.mark.parametrize("path", sorted(TABLE_CASES), ids=lambda path: path.name)
def test_pinned_cases_equal_the_whole_read(path):
    if path.name in SQUARE_CASES:  # they could be distance matrices, which are recognized whole
        assert parts_of(path, 16) is None
    else:
        assert_same_in_parts(path, 16)


@pytest.fixture
def small_sample(monkeypatch):
    """Only the first 20 rows of each partition are sampled."""
    monkeypatch.setattr("medoidkit.files.table.partitions._SAMPLE_BYTES", 1)


def write_late_cell(tmp_path, kind, cell, delimiter=","):
    """Write 700 rows with `cell` on line 652, which no partition of 4,000 bytes samples."""
    cells = column(kind, rows=700)
    cells[650] = cell
    path = tmp_path / "table.csv"
    path.write_text(as_csv({"late": cells, "x": column("whole", rows=700), "y": column("iso", rows=700)}, delimiter))
    return path


@pytest.mark.parametrize(
    "kind, cell, option",
    [
        ("whole", "oops", "--missing oops"),
        ("whole", "007", "--type late=categorical"),
        ("truth", "maybe", "--type late=categorical"),
        ("point", "1,5", "--decimal"),
        ("iso", "soon", "--missing soon"),
        ("unit", "2 g", "--ignore"),
    ],
)
def test_a_cell_that_contradicts_the_sample_is_an_error(tmp_path, small_sample, kind, cell, option):
    path = write_late_cell(tmp_path, kind, cell, "\t")
    parts = parts_of(path, 4000)
    with pytest.raises(mk.InputError, match=rf"table\.csv, line 652: in column 'late'.*{option}"):
        datasets_of(parts)


@pytest.mark.parametrize("kind, cell", [("label", "BLUE"), ("whole", "2.5"), ("empty", "2.5"), ("whole", "")])
def test_an_unsampled_cell_that_fits_the_schema_is_read(tmp_path, small_sample, kind, cell):
    path = write_late_cell(tmp_path, kind, cell)
    items = chained(datasets_of(parts_of(path, 4000))).items
    np.testing.assert_array_equal(mk.pairwise(items), mk.pairwise(mk.read(path)))


def test_partitions_agree_on_a_category_that_the_sample_lacks(tmp_path, small_sample):
    cells = column("label", rows=700)
    cells[100], cells[650] = "Green", "GREEN"
    (tmp_path / "table.csv").write_text(
        as_csv({"label": cells, "x": column("whole", rows=700), "y": column("iso", rows=700)})
    )
    labels = chained(datasets_of(parts_of(tmp_path / "table.csv", 4000))).items["label"]
    assert labels[100] == labels[650]


def test_an_inferred_id_that_repeats_outside_the_sample_gives_way_to_positions(tmp_path, small_sample):
    path = write_late_cell(tmp_path, "name", "name3")
    assert list(chained(datasets_of(parts_of(path, 4000))).ids) == list(map(str, range(700)))


def test_a_late_value_in_an_unnamed_field_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("medoidkit.files.table.partition_loaders._START_SIZES", [700])
    (tmp_path / "table.csv").write_text(LAYOUTS["a late unnamed column"])
    with pytest.raises(mk.InputError, match="field 4 has no name"):
        datasets_of(parts_of(tmp_path / "table.csv", 400))


def typed_frame():
    rows = np.arange(ROWS)
    return pd.DataFrame(
        {
            "key": [f"k{row}" for row in rows],
            "whole": pd.array([*(rows[:-1] % 5), None], "Int64"),
            "flag": [*(rows[:-1] % 2 == 0).tolist(), None],
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rows % 9, "D"),
            "size": pd.Categorical.from_codes(rows // 40, ["S", "M", "L"], ordered=True),
            "shop": column("label"),
            "user": [{"age": int(row % 3)} for row in rows],
        }
    )


@pytest.fixture(params=["csv", "jsonl", "parquet", "groups", "folder", "two csv", "two parquet", "two jsonl"])
def stored(request, tmp_path):
    frame = typed_frame()
    table = pa.Table.from_pandas(frame).replace_schema_metadata()
    kind = request.param.removeprefix("two ")
    paths = [tmp_path / f"{name}.{kind}" for name in ("ab" if "two" in request.param else "a")]
    for path in paths:
        if kind == "csv":
            frame.to_csv(path, index=False)
        elif kind == "jsonl":
            frame.to_json(path, orient="records", lines=True, date_format="iso")
        elif kind == "folder":
            parquet.write_to_dataset(table, path, ["shop"])
        else:
            parquet.write_table(table, path, row_group_size=7 if kind == "groups" else None)
    return paths


def test_selections_are_written_and_shown_as_the_whole_is(stored, tmp_path):
    options = {"ignore": ["when", "shop"]}
    datasets = datasets_of(assert_same_in_parts(stored, 600, **options))
    assert len(datasets) > 1

    whole = mk.read(stored, **options)
    format = format_of(whole)
    pool = format.join([sent(format.select(each, np.arange(len(each)))) for each in datasets])
    positions = np.array([89, 2, 41])
    chosen = sent(format.select(pool, positions))
    assert chosen.cells.at(np.arange(3)) == whole.cells.at(positions)

    format.write(whole, positions, np.ones(3), tmp_path / "whole")
    format.write(chosen, np.arange(3), np.ones(3), tmp_path / "parts")
    found, expected = (next(tmp_path.glob(f"{stem}.*")) for stem in ("parts", "whole"))
    if found.suffix == ".parquet":
        assert parquet.read_table(found).to_pylist() == parquet.read_table(expected).to_pylist()
    else:
        assert found.read_text() == expected.read_text()


def test_a_later_file_is_read_by_the_options_of_a_model(stored):
    assert assert_same_in_parts(stored, 600, **mk.read(stored).options)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_is_longer_than_its_start(tmp_path, encoding):
    rows = 60_000
    columns = {kind: column(kind, rows=rows) for kind in ("name", "prose", "iso")}
    columns["Straße"] = column("label", "Zürich", rows)
    path = tmp_path / "table.csv"
    path.write_bytes(as_csv(columns, newline="\r\n").encode(encoding))
    assert not Source(path).start().is_whole
    assert chained(datasets_of(assert_same_in_parts(path, 700_000))).items["Straße"].iloc[-40] == "Zürich"


def test_embeddings_keep_their_texts(tmp_path):
    path = tmp_path / "table.parquet"
    vectors = np.random.default_rng(0).random((ROWS, 4), np.float32)
    pd.DataFrame({"text": [f"document number {row}" for row in range(ROWS)], "v": list(vectors)}).to_parquet(path)
    last = datasets_of(assert_same_in_parts(path, 500))[-1]
    assert (last.texts[-1], last.items[-1].tolist()) == ("document number 89", vectors[-1].tolist())


def test_a_late_fault_in_parquet_has_its_true_row(tmp_path):
    path = tmp_path / "table.parquet"
    pd.DataFrame({"x": np.arange(ROWS) % 7, "w": [1.0] * 80 + [-1.0] * 10}).to_parquet(path)
    with pytest.raises(mk.InputError, match="in row 81: the weight"):
        datasets_of(parts_of(path, 100, weight="w"))


def test_planning_scans_each_partition_once_and_hashes_its_ids_once(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(as_csv({kind: column(kind, rows=30_000) for kind in ("name", "point", "label", "iso", "money")}))
    jobs = []

    def counting(function, some):
        jobs.extend(some)
        return spread(function, some)

    parts = read_in_parts(path, memory=path.stat().st_size - 1, spread=counting)
    assert len(jobs) <= 2 * len(parts.parts) + 2
    assert max(len(pickle.dumps(part)) for part in parts.parts) < 16_000
