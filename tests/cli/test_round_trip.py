"""Whatever we write, we read back."""

import bz2
import csv
import gzip
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import medoidkit as mk
from medoidkit.files.escaping import escaped, unescaped, unescaped_column
from medoidkit.files.writing import write_csv

PIECES = [*"=+-@'\",;|\t\n %$a1.Łź#>\\", "Total", "ve", ", "]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
# Readers of tables trim their cells.
names = st.lists(hostile.map(str.strip).filter(bool), min_size=4, max_size=6, unique=True)
EXAMPLE = ["@a", "+ve", "'=x", "-5%", "Total"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def run_and_assign(command, source, k, *options):
    """Each medoid, as it was written, must come back as itself. Returns the ids that it comes back with."""
    shutil.rmtree("out", ignore_errors=True)
    summary = json.loads(command("cluster", source, "-k", k, "-o", "out", "--json", *options).out)
    assigned = rows(command("assign", "out", next(Path("out").glob("medoids*"))).out)
    assert sorted(int(row["cluster"]) for row in assigned) == list(range(k))
    assert all(float(row["distance"]) == pytest.approx(0, abs=1e-6) for row in assigned)
    assert {unescaped(row["medoid_id"]) for row in assigned} == {each["medoid_id"] for each in summary["clusters"]}
    return [unescaped(row["id"]) for row in assigned]


@given(st.lists(hostile | st.text("'=-\r\t5"), min_size=1))
def test_escaping_is_undone_exactly(cells):
    file = io.StringIO(newline="")
    write_csv(file, None, [cells, np.array(cells)])
    written = list(csv.reader(io.StringIO(file.getvalue(), newline="")))
    assert [[unescaped(cell) for cell in row] for row in written] == [[cell, cell] for cell in cells]
    assert unescaped_column(pa.chunked_array([[row[0] for row in written]])).to_pylist() == cells


def test_numbers_and_gaps_stay_as_typed():
    for cell in "-5%", "-$120", "-", "--", "+3", "-1 234,5 €", "-.5", "-1e-3", "-1'000", "it's":
        assert escaped(cell) == cell
    for cell in "+ve", "@a", "=1", "-1+1", "-A1", "-$A$1", "\t=1", "'=1", "-2+cmd|' /C calc'!A0":
        assert escaped(cell) == f"'{cell}"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "psv", "xlsx", "parquet", "jsonl"])
@settings(max_examples=settings().max_examples // 6)
@given(ids=names, texts=st.lists(hostile, min_size=6, max_size=6), k=st.sampled_from([1, 2, 4]))
@example(ids=EXAMPLE, texts=["+ve", "-ve", "=x", "'+ve", "@", "-"], k=5)
def test_tables(command, suffix, ids, texts, k):
    amounts = ["-5", "-$120", "-", "7", "+3", "12"]
    frame = pd.DataFrame({"id": ids, "text": texts[: len(ids)], "-x": amounts[: len(ids)]})
    frame["y"] = [2**row for row in range(len(ids))]  # no value is the sum of those above, as in a row of totals
    path = f"t.{suffix}"
    options = ["--id", "id", "--type", "text=categorical"]
    if suffix == "xlsx":
        frame.to_excel(path, index=False, sheet_name="Q1", engine_kwargs={"options": {"strings_to_formulas": False}})
        options += ["--sheet", "Q1"]
    elif suffix == "parquet":
        frame.to_parquet(path)
    elif suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        delimiter = {"csv": ",", "tsv": "\t", "psv": "|"}[suffix]
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            write_csv(file, list(frame), frame.to_dict("list").values(), delimiter)
        options += ["--delimiter", delimiter]

    medoids = run_and_assign(command, path, k, *options)
    assert medoids == list(mk.load("out").medoid_ids) and set(medoids) <= set(ids)
    assert mk.read("out/assignments.csv", column="id").items == ids


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@settings(max_examples=settings().max_examples // 2)
@given(ids=names)
@example(ids=EXAMPLE)
@example(ids=["=", "+", "-", ";;"])
def test_distances(command, suffix, ids):
    pd.DataFrame({"id": ids, "x": np.arange(len(ids)) ** 0.5}).to_parquet("t.parquet")
    command("distances", "t.parquet", "--id", "id", "-o", f"d.{suffix}")
    matrix = mk.read(f"d.{suffix}", metric="precomputed")
    assert matrix.ids == ids
    np.testing.assert_array_equal(matrix.items, mk.pairwise(mk.read("t.parquet", id="id")))


@settings(max_examples=settings().max_examples // 4)
@given(lines=names.filter(lambda lines: "\n" not in "".join(lines)))
def test_lines(command, lines):
    Path("w.txt").write_text("\n".join(lines), "utf-8")
    assert set(run_and_assign(command, "w.txt", 3, "--format", "lines", "--metric", "levenshtein")) <= set(lines)
    assert mk.read("out/assignments.csv", column="id").items == lines


@pytest.mark.parametrize(
    "name, content, options",
    [
        ("x.fa", ">@a\nACGT\n>=b\nACGA\n>-c\nTTTT\n", ""),
        ("x.fq", "@@a\nACGT\n+\n@III\n@+b\nACGA\n+\nIIII\n@c\nTTTT\n+\n+III\n", ""),
        ("A_TRAIN.tsv", "-1\t1\t2\n-1\t1\t3\n1\t-9\t9\n", ""),
        ("x.ts", "@classLabel false\n@data\n1,3:2,4\n1,2:2,4\n9:9\n", ""),
        ("wide.csv", "t,@a,+b,=c\n1,1,1,-9%\n2,2,3,-9%\n", "--time t"),
        ("long.csv", "s,t,v\n@a,1,1\n+b,1,2\n=c,1,-$9\n=c,2,8\n", "--id s --time t"),
        ("m.csv", ",@a,+b,=c,w\n@a,0,1,5,1\n+b,1,0,6,2\n=c,5,6,0,1\n", "--metric precomputed --weight w"),
        ("t.csv", "id;x\na,b;1,5\nc,d;2,5\ne,f;9,5\n", ""),
        ("w.txt", "кот\nкит\nлошадь\n".encode("cp1251"), "--encoding cp1251"),
        ("w.txt", "cat\ncot\nhorse\n".encode("utf-16"), "--encoding utf-16"),
    ],
)
def test_other_formats(command, name, content, options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    run_and_assign(command, name, 2, *options.split())


def test_arrays(command):
    points = np.random.default_rng(0).random((7, 2))
    for array, metric in (points, "euclidean"), (pdist(points), "precomputed"):
        np.save("x.npy", array)
        run_and_assign(command, "x.npy", 3, "--metric", metric)
    np.testing.assert_array_equal(np.load("out/medoids.npy"), squareform(array)[mk.load("out").medoid_indices])


def test_documents(command):
    files = {"@a.txt": b"red apple", "@a.txt.gz": gzip.compress(b"blue sea"), "b.bz2": bz2.compress(b"green hill")}
    Path("docs").mkdir()
    for name, content in files.items():
        Path("docs", name).write_bytes(content)
    assert run_and_assign(command, "docs", 3) == list(files)
