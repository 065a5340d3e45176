"""Files as people save them give the same items as clean ones, or a message that names the cause."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from tests.support import data
from tests.support.cases import needs_data
from tests.support.running import python
from tests.support.samples import CLEAN, EUROPEAN


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return mk.read(tmp_path / name, **options)

    return write_and_read


def dates(template):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", template, CLEAN)


VARIANTS = {
    "semicolons and decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("15000,", "15.000,").replace("1200,", "1.200,"),
    "quoted thousands": CLEAN.replace("15000.75", '"$15,000.75"'),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Customers, 2024\n\n" + CLEAN,
    "padded title": "Customers,,,,,\nExported,2024-01-01,,,,\n,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": "\n" + CLEAN.replace("\n009", "\n\n,,,,,\n  \n009") + "\n\n",
    "spaces": CLEAN.replace(",", ", "),
    "spaces and quotes": CLEAN.replace(",", ", ").replace("Basel", '"Basel"'),
    "trailing comma": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,221,24532,,,\n",
    "units": CLEAN.replace("member\n", "member\n,years,CHF,,,\n"),
    "decomposed accents": CLEAN.replace("980.0,Zürich", "980.0,Zu\u0308rich"),
    "no last newline": CLEAN.strip(),
    "day first": dates(r"\3/\2/\1"),
    "month first": dates(r"\2/\3/\1"),
    "dotted dates": dates(r"\3.\2.\1"),
    "named month": CLEAN.replace("2020-01-31", "31 Jan 2020").replace("2021-06-15", '"June 15, 2021"'),
    "NA": CLEAN.replace(",,", ",NA,"),
    "question marks": CLEAN.replace(",,", ",?,"),
    "letter case": CLEAN.replace("true", "TRUE", 1).replace("980.0,Zürich", "980.0,ZÜRICH"),
}


def test_a_clean_table(read):
    table = read(CLEAN)
    assert table.ids == ["007", "008", "009", "010", "011", "012"] and table.items["income"][3] == 15000.75
    assert table.notes[:5] == [
        "6 rows; id: id",
        "numeric: age, income",
        "date: joined",
        "boolean: member",
        "categorical: region",
    ]


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_the_same(read, variant):
    clean, other = read(CLEAN), read(VARIANTS[variant])
    pd.testing.assert_frame_equal(other.items, clean.items)
    assert other.ids == clean.ids


def test_no_header(read):
    bare = read(CLEAN.partition("\n")[2])
    assert bare.ids == read(CLEAN).ids
    np.testing.assert_array_equal(mk.pairwise(bare), mk.pairwise(read(CLEAN)))
    assert len(read("red,S\nred,L\nblue,L\n")) == len(read("colour,size\nred,S\nred,L\nblue,L\n")) == 3
    assert len(read("2019,2020,2021\n1,5,3\n4,4,9\n")) == len(read("1,2,3\n4,5,9\n")) == 2


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".jsonl", ".tsv", ".txt"])
def test_other_containers(tmp_path, read, suffix, command):
    frame, path = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, parse_dates=["joined"]), tmp_path / f"t{suffix}"
    {
        ".xlsx": lambda: frame.to_excel(path, index=False, startrow=2, startcol=1),
        ".parquet": lambda: frame.to_parquet(path),
        ".jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    }.get(suffix, lambda: frame.to_csv(path, sep="\t", index=False))()
    assert mk.read(path).ids == read(CLEAN).ids
    np.testing.assert_allclose(mk.pairwise(mk.read(path)), mk.pairwise(read(CLEAN)))
    command("cluster", path, "-k", 6, "-o", "out")
    assert sorted(mk.read(next(tmp_path.glob("out/medoids.*"))).ids) == read(CLEAN).ids


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("a,day\n1,01/02/2024\n2,03/04/2024\n", {}, "line 2: .*'01/02/2024'.*--dates"),
        ("a,day\n1,13/02/2024\n2,03/14/2024\n", {}, "line 3: .*'03/14/2024' is no date"),
        ("a;b\nx;1.234\nx;950\n", {}, "line 2: .*'1.234'.*--decimal"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", {}, "line 4: this row has 3 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n', {}, "line 3: a quote"),
        ("a,b\n1,1\n2,1\n\n3,1\n7,1\nunknown,1\n9,1\n", {}, "line 7: .*'unknown' is no number.*--missing"),
        ("a,b\n1,1\n2,-1\n", {"weight": "b"}, "line 3: the weight"),
        (CLEAN, {"id": "regoin"}, "Did you mean 'region'"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", {}, "--metric precomputed"),
        ("", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not .*text"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "truncated or corrupt"),
    ],
)
def test_what_is_unclear_names_its_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_options_settle_what_is_unclear(read):
    assert read("a,day\n1,01/02/2024\n", dates="mdy").items["day"][0] == pd.Timestamp("2024-01-02")
    assert read("a;b\nx;1.234\nx;950\n", decimal=",").items["b"].tolist() == [1234, 950]
    assert read("a,b\n1,x\n999,unknown\n", missing=["999", "unknown"]).items.isna().sum().tolist() == [1, 1]
    table = read(CLEAN, id="JOINED", weight="income", ignore=["id", "member"], types={"age": "categorical"})
    assert table.ids[0] == "2020-01-31" and table.weights[0] == 1200.5 and list(table.items.dtypes) == ["category"] * 2
    assert read(CLEAN, column="region").items[:2] == ["Zürich", "Genève"]
    assert read("a,b\nЖ,1\nЖ,2\n".encode("cp1251"), encoding="cp1251").items["a"][0] == "Ж"


def test_values_stay_as_typed(read):
    table = read("region,postcode,genotype,n\nNA,02139,Aa,1\nEU,10001,AA,2\nNA,02139,aa,3\nAPAC,10001,Aa,9\n")
    assert table.items.iloc[0].tolist() == ["NA", "02139", "Aa", 1] and table.items["genotype"].nunique() == 3
    assert "'NA' is text" in " ".join(table.notes)


def test_identifiers_do_not_steer(read):
    rows = "".join(f"{at},{9000 - 37 * at},name{at},{at % 2}\n" for at in range(8))
    assert list(read(f",customerID,name,x\n{rows}").items) == ["x"]
    assert read("name\nAnna\nAnne\nAnna\nBob\n").items == ["Anna", "Anne", "Anna", "Bob"]


@pytest.mark.parametrize(
    "content, ids",
    [
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "abc"),
        ("a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "abc"),
        ("a,b,c\n0,1,2\n1,0,3\n2,3,0\n", "abc"),
        ("a,0,1,2\nb,1,0,3\nc,2,3,0\n", "abc"),
        (",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n", "abc"),
        (",a,b,c\na,0,,\nb,1,0,\nc,2,3,0\n", "abc"),
        (",0,1,2\n0,0,1,2\n1,1,0,3\n2,2,3,0\n", "012"),
        ("0,1,2\n1,0,3\n2,3,0\n", "012"),
        ("0.0 1.0 2.0\n1.0 0.0 3.0\n2.0 3.0 0.0\n", "012"),
        ("0,1,2\n1.5,0,3.5\n2.5,3.5,0\n", "012"),
    ],
)
def test_matrices(read, content, ids):
    matrix = read(content, metric="precomputed")
    assert np.floor(matrix.items).tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]] and matrix.ids == list(ids)


def test_lines_arrays_and_folders(read, tmp_path):
    assert read("Smith, John\n\n Doe, Jane \nRoe, R\n", "x.txt").items == ["Smith, John", "Doe, Jane", "Roe, R"]
    np.save(tmp_path / "x.npy", np.eye(3))
    assert mk.cluster(mk.read(tmp_path / "x.npy"), 2).metric.name == "euclidean"
    np.save(tmp_path / "x.npy", np.array([{}]))
    with pytest.raises(ValueError, match=r"no whole \.npy"):
        mk.read(tmp_path / "x.npy")
    (tmp_path / "docs" / "sub").mkdir(parents=True)
    for name, content in {
        "b.txt": b"one",
        "sub/a.md": "två".encode("utf-16"),
        ".hidden": b"x",
        "c.png": b"\0\1\2\xff",
    }.items():
        (tmp_path / "docs" / name).write_bytes(content)
    folder = mk.read(tmp_path / "docs")
    assert (folder.ids, folder.items) == (["b.txt", "sub/a.md"], ["one", "två"]) and "c.png" in folder.notes[1]


@pytest.mark.parametrize(
    "content, name, options",
    [
        ("1\t1.5\t2\t3\n2\t4\t5\tNaN\n", "X_TRAIN.tsv", {}),
        ("1\t1,5\t2\t3\n\n2\t4\t5\t\n", "x_test.tsv", {}),
        ("#c\n@classLabel true a b\n@data\n1.5,2,3:a\n4,5:b\n", "x.ts", {}),
        ("t,a,b\n3,3,5\n1,1.5,\n2,2,4\n", "wide.csv", {"time": "t"}),
        (
            "s,t,v\na,10:00,3\nb,9:30,5\na,8:00,1.5\nb,9:00,4\na,9:00,2\n",
            "long.csv",
            {"id": "s", "time": "t", "value": "v"},
        ),
        (
            "s;t;v\na;01.02.2020;3\na;31.01.2020;2\na;02.01.2020;1,5\nb;01.01.2020;4\nb;02.01.2020;5\n",
            "l.csv",
            {"id": "s", "time": "t"},
        ),
    ],
)
def test_series(read, content, name, options):
    series = read(content, name, **options)
    assert [steps[~np.isnan(steps)].tolist() for steps in series.items] == [
        [1.5, 2, 3],
        [4, 5],
    ] and series.metric == "dtw"


def test_series_channels_and_faults(read):
    assert read("s,t,x,y\na,2,3,4\na,1,1,2\n", id="s", time="t", value=["y", "x"]).items[0].tolist() == [[2, 1], [4, 3]]
    assert read("s,t,v\nNord,1,1\nNORD,2,2\n", id="s", time="t").ids == ["Nord"]
    assert read('{"n": "1.5"}\n{"n": "2"}\n', "x.jsonl").items["n"].tolist() == [1.5, 2]
    assert read("@classLabel false\n@data\n1,3:2,4\n", "x.ts").items[0].tolist() == [[1, 2], [3, 4]]
    assert read("age\tsex\n31\tf\n40\tm\n", "people_test.tsv").metric is None
    assert read("t,v\n1,1\n1,2\n", time="t").items[0].tolist() == [1.5]
    assert read("t,v\n1,1\n2,\n3,2\n", time="t").items[0].tolist() == [1, 1.5, 2]


@needs_data
def test_every_public_file_clusters():
    named = {
        "exchange_rates_monthly.csv": {"id": "Country", "time": "Date", "value": "Exchange rate"},
        "world-cities.csv": {"column": "name"},
        "ag_news_test.csv": {"column": 3},
        "eurodist.csv": {"metric": "precomputed"},
    }
    for folder in "dna", "timeseries", "tables", "strings", "text", "matrices":
        for path in (path for path in (data.DATA / folder).iterdir() if path.suffix != ".names"):
            assert mk.cluster(mk.read(path, **named.get(path.name, {})), 3, method="clara").sizes.all(), path


@pytest.mark.parametrize(
    "content, options",
    [
        (",a,b,c,w\na,0,1,2,1\nb,1,0,3,1\nc,2,3,0,9\n", {"weight": "w"}),
        ("w,name,a,b,c\n1,a,0,1,2\n1,b,1,0,3\n9,c,2,3,0\n", {"weight": "W"}),
        ("a,b,c,w\n0,1,2,1\n1,0,3,1\n2,3,0,9\n", {"weight": "w"}),
        ("a,0,1,2,1\nb,1,0,3,1\nc,2,3,0,9\n", {"weight": 5}),
        ("x,a,b,c,w,who\nu,0,1,2,1,a\nu,1,0,3,1,b\nv,2,3,0,9,c\n", {"weight": "w", "id": "who", "ignore": "x"}),
    ],
)
def test_a_matrix_has_weights(read, content, options):
    matrix = read(content, metric="precomputed", **options)
    assert matrix.items.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]] and matrix.ids == list("abc")
    result = mk.cluster(matrix, 1)
    assert (list(result.medoid_ids), result.cost) == (["c"], 5)


def test_later_rows_of_a_matrix_need_no_weights(read):
    first = read(",a,b,w\na,0,1,1\nb,1,0,9\n", metric="precomputed", weight="w")
    assert read(",b,a\nx,4,5\n", **first.options).items.tolist() == [[5, 4]]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"weight": "nosuch"}, "Unknown column"),
        ({"id": "nosuch"}, "Unknown column"),
        ({"weight": "b"}, "holds distances"),
        ({"ignore": "c"}, "holds distances"),
        ({"column": "a"}, "no option 'column'"),
        ({"time": "a"}, "no option 'time'"),
        ({"types": {"a": "date"}}, "no option 'types'"),
        ({"sheet": "one"}, "no option 'sheet'"),
    ],
)
def test_a_matrix_ignores_no_option(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", metric="precomputed", **options)


def test_reading_a_file_loads_no_compiler(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n3,5\n")
    script = "import sys, medoidkit as mk; mk.read('table.csv'); print('numba' in sys.modules)"
    assert python("-c", script, cwd=tmp_path).stdout.strip() == "False"
