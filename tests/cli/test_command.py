import csv
import errno
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import medoidkit as mk
from tests.support.running import ROOT, python
from tests.support.samples import CLEAN, EUROPEAN

READS = ROOT / "examples" / "reads.fasta"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def test_a_run_writes_its_folder(command):
    ran = command("cluster", READS, "-k", 4, "-o", "out", "--json")
    summary, assigned = json.loads(ran.out), rows(Path("out/assignments.csv").read_text())
    assert summary == json.loads(Path("out/summary.json").read_text()) and "60 nucleotide sequences" in ran.err
    assert [summary[key] for key in ("n", "k", "metric", "method", "notes")] == [60, 4, "dna", "fasterpam", []]
    assert (
        list(assigned[0]) == ["id", "cluster", "medoid_id", "distance"]
        and [row["id"] for row in assigned] == mk.read(READS).ids
    )
    assert sum(float(row["distance"]) for row in assigned) == summary["cost"]
    assert mk.read("out/medoids.fasta").weights.tolist() == [cluster["size"] for cluster in summary["clusters"]]
    assert " generated: " in Path("out/medoids.fasta").read_text()
    again = rows(command("assign", "out", READS).out)
    assert [row.pop("outlier") for row in again] == ["false"] * 60 and again == assigned


def test_assign_reads_the_next_file_as_it_did_the_first(command):
    first = write("first.csv", "who,code,x,w\nann,01,0,1\nbob,01,1,2\ncy,20,10,1\ndee,20,NA,1\neve,20,11,3\n")
    command("cluster", first, "-k", 2, "--id", "who", "--weight", "w", "-o", "out")
    ran = command("assign", "out", write("next.csv", "Next month\nX;WHO;note;code\n10,5;fay;hi;20\n500;gus;ho;77\n"))
    assert [(row["id"], row["cluster"], row["outlier"]) for row in rows(ran.out)] == [
        ("fay", "0", "false"),
        ("gus", "0", "true"),
    ]
    assert "Unknown column 'code'" in command("assign", "out", write("bad.csv", "who,x\na,1\n"), fails=True).err


@pytest.mark.parametrize(
    "name, content, options",
    [
        ("t.csv", EUROPEAN, []),
        ("t.csv", CLEAN, ["--column", "region"]),
        ("t.csv", CLEAN.partition("\n")[2], []),
        ("w.txt", "cat\ncot\ncat\nhorse\nhouse\n", ["-p", "ignore_case=true", "-p", "weights=1,2,1.5"]),
        ("A_TRAIN.tsv", "1\t1\t2\n1\t1\t3\n2\t9\t9\n", ["-p", "radius=1"]),
        ("x.ts", "@classLabel false\n@data\n1,3:2,4\n1,2:2,4\n9:9\n", []),
        ("m.csv", ",a,b,c\na,0,1,5\nb,2,0,6\nc,5,7,0\n", ["--metric", "precomputed"]),
        ("wide.csv", "t,a,b,c\n1,1,1,9\n2,2,3,9\n", ["--time", "t"]),
        ("long.csv", "s,t,v\na,1,1\nb,1,2\nc,1,9\nc,2,8\n", ["--id", "s", "--time", "t", "--value", "v"]),
        ("x.fq", "@a\nACGT\n+\nIIII\n@b\nACGA\n+\nIIII\n@c\nTTTT\n+\nIIII\n", []),
        ("xy.csv", "x,y\n0,0.5\n1,0.5\n9,9\n", ["--metric", "manhattan"]),
    ],
)
def test_assign_reproduces_a_run(command, name, content, options):
    command("cluster", write(name, content), "-k", 2, "-o", "out", *options)
    command("assign", "out", name, "-o", "again.csv")
    again = [line.rpartition(",")[0] for line in Path("again.csv").read_text().splitlines()]
    assert (
        again == Path("out/assignments.csv").read_text().splitlines() and len(list(Path("out").glob("medoids.*"))) == 1
    )


def test_keep_exclude_radius_and_range(command):
    words = write("w.txt", "cat\ncot\ncut\nhorse\nhouse\nhouse\nmouse\n")

    def summary(*options):
        return json.loads(command("cluster", words, "--json", *options).out)

    assert {each["medoid_id"] for each in summary("-k", 2, "--keep", "cut", "--exclude", "house")["clusters"]} > {"cut"}
    assert summary("-k", 2, "--exclude", "house")["cost"] == 6
    assert summary("--max-distance", 1)["k"] == 2 and summary("-k", 2, "--time-limit", 5)["method"] == "exact"
    assert [row["k"] for row in summary("-k", "1..4", "--stability")["choice"]] == [1, 2, 3, 4]
    assert "suggested" in command("cluster", words, "-k", "2..4").out
    command("cluster", words, "--max-distance", 1, "-o", "out")
    assert command("assign", "out", write("new.txt", "zebra\n")).out.endswith("zebra,-1,,5,true\n")


def test_distances_round_trip(command):
    table = write("t.csv", CLEAN)
    command("distances", table, "-o", "d.npy")
    command("distances", table, "-o", "d.csv")
    matrix = mk.read("d.csv", metric="precomputed")
    np.testing.assert_array_equal(np.load("d.npy"), mk.pairwise(mk.read(table)))
    np.testing.assert_array_equal(np.load("d.npy"), matrix.items)
    assert matrix.ids == mk.read(table).ids
    assert "--metric precomputed" in command("cluster", "d.npy", "-k", 2, fails=True).err


def test_a_function_from_a_file(command):
    write("mine.py", "def gap(a, b):\n    return abs(len(a) - len(b))\n\ndef odd(a, b):\n    return len(a)\n")
    words = write("w.txt", "a\nbb\nccc\n")
    assert "cost 2" in command("cluster", words, "-k", 1, "--metric", "mine.py:gap", "-o", "out").out
    assert "--metric file.py:function" in command("assign", "out", words, fails=True).err
    assert "ccc,0,bb,1" in command("assign", "out", words, "--metric", "mine.py:gap").out
    assert "ok  an item is at 0" in command("check", "mine.py:gap", words).out
    assert "must be 0" in command("check", "mine.py:odd", words, fails=True).err
    assert "Did you mean 'gap'" in command("check", "mine.py:gapp", words, fails=True).err


def test_users_text_stays_text(command):
    texts = ["=1+1", "@cmd", "-2.5", "+x", "\x1b[31mred"]
    ran = command("cluster", write("w.txt", "\n".join(texts)), "-k", 5, "-o", "out")
    assert [row["id"] for row in rows(Path("out/assignments.csv").read_text())] == [
        "'=1+1",
        "'@cmd",
        "-2.5",
        "'+x",
        texts[4],
    ]
    assert [each["medoid_id"] for each in json.loads(Path("out/summary.json").read_text())["clusters"]] == texts
    assert "\x1b" not in ran.out + ran.err
    command("cluster", write("t.csv", "=a,b\n=x,-1\n=x,-2\n"), "-k", 1, "-o", "out")
    assert Path("out/medoids.csv").read_text() == "'=a,b\n'=x,-1\n" and not Path("out/medoids.txt").exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("cluster gone.txt -k 2", "no file"),
        ("cluster w.txt", "either -k"),
        ("cluster w.txt -k 9", "3 distinct"),
        ("cluster w.txt -k 0", "at least 1"),
        ("cluster w.txt -k two", "whole number"),
        ("cluster w.txt -k 2 --metric levenstein", "Did you mean 'levenshtein'"),
        ("cluster w.txt -k 2 --metric dtw", "which fit: levenshtein"),
        ("cluster w.txt -k 2 -p normalised=true", "Did you mean 'normalized'"),
        ("cluster w.txt -k 2 -p normalized", "KEY=VALUE"),
        ("cluster w.txt -k 2 -p weights=a,b,c", "three costs"),
        ("cluster w.txt -k 2 --keep caat", "Did you mean 'cat'"),
        ("cluster w.txt -k 2 --method pam --time-limit 1", "exact only"),
        ("cluster w.txt -k 2 --format fasta", "line 1"),
        ("cluster w.txt -k 2 --encoding klingon", "Unknown encoding"),
        ("cluster empty.txt -k 2", "no items"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, arguments, message):
    write("w.txt", "cat\ncot\ndog\n"), write("empty.txt", "")
    ran = command(*arguments.split(), "-o", "out", "-q", fails=True)
    assert message in ran.err and ran.err.count("\n") == 1 and not ran.out and len(list(Path().iterdir())) == 2


def test_an_input_is_never_overwritten(command):
    command("cluster", write("t.csv", CLEAN), "-k", 3, "-o", "out")
    before = Path("out/medoids.csv").read_text()
    for arguments in "cluster out/medoids.csv -k 2 -o out", "distances t.csv -o ./t.csv", "assign out t.csv -o t.csv":
        assert "would overwrite" in command(*arguments.split(), fails=True).err
    assert Path("out/medoids.csv").read_text() == before and Path("t.csv").read_text("utf-8") == CLEAN


def test_a_full_disk_leaves_the_last_run_whole(command, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    command("cluster", READS, "-k", 2, "-o", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr("zipfile.ZipFile.writestr", full)
    assert "No space left" in command("cluster", READS, "-k", 3, "-o", "out", fails=True).err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_kill_during_output_leaves_no_partial_directory(tmp_path):
    script = "import os, medoidkit.cli, medoidkit as m; m.Model.save = lambda *_: os._exit(9); medoidkit.cli.main()"
    assert python("-c", script, "cluster", READS, "-k", 2, "-o", tmp_path / "out").returncode == 9
    assert not (tmp_path / "out").exists()
    assert python("-m", "medoidkit", "cluster", READS, "-k", 2, "-o", tmp_path / "out").returncode == 0
    assert (tmp_path / "out" / "summary.json").exists()


@pytest.mark.parametrize(
    "content, metric", [(READS.read_text(), "dna"), (CLEAN, "gower"), ("cat\ndog\n", "levenshtein")]
)
def test_standard_input(command, monkeypatch, content, metric):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert json.loads(command("cluster", "-", "-k", 2, "--json").out)["metric"] == metric


def test_help_and_metrics(command):
    assert "Did you mean 'cluster'" in command("clustr", fails=True).err
    assert all(
        "Example" in command(name, "--help").out for name in ("cluster", "assign", "distances", "metrics", "check")
    )
    assert "medoidkit (series)" in command("metrics").out and "radius=None" in command("metrics", "dtw").out
    assert "numpy" not in python("-X", "importtime", "-m", "medoidkit", "--help").stderr


def test_a_reading_option_of_one_value_is_not_given_twice(command):
    table = write("t.csv", "long,lat\n1.5,2.5\n3.5,4.5\n")
    ran = command("cluster", table, "-k", 1, "--column", "long", "--column", "lat", fails=True)
    assert "--column takes one value" in ran.err and ran.code == 2
