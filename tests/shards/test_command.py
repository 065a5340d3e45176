"""The command on files that are larger than --memory, against the same files read whole."""

import gzip
import importlib.util
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from tests.support.samples import items_of

READS = items_of("dna", 1500)
TABLE = items_of("tables", 1500).drop(columns="grade").assign(id=[f"row{at}" for at in range(1500)])


def fasta(reads, first=0):
    return "".join(f">r{at};size={1 + at % 3}\n{read}\n" for at, read in enumerate(reads, first))


WRITERS = {
    "reads.fasta": lambda path: path.write_text(fasta([*READS[:900], "", *READS[900:]])),
    "reads.fastq.gz": lambda path: path.write_bytes(
        gzip.compress("".join(f"@r{at}\n{read}\n+\n{'@' * len(read)}\n" for at, read in enumerate(READS)).encode())
    ),
    "words.txt": lambda path: path.write_text("\n".join(f"{word}x" * 3 for word in items_of("strings", 1500))),
    "rows.csv": lambda path: TABLE.to_csv(path, index=False),
    "rows.parquet": lambda path: TABLE.to_parquet(path, row_group_size=200),
    "rows.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
}


@pytest.fixture
def in_parts(client, monkeypatch):
    monkeypatch.setattr("medoidkit.api.reading._MOST_SMALL_PARTS", 5)
    return "--memory", "20KB", "--scheduler", client.scheduler.address


@pytest.mark.parametrize("name", WRITERS)
def test_each_format(command, in_parts, name):
    WRITERS[name](Path(name))
    ran = command("cluster", name, "-k", 3, "-o", "out", *in_parts)
    assert f"Read {name}: 1,500 " in ran.err and "parts, on Dask" in ran.err and "weighted sample" in ran.err

    whole = mk.read(name)
    model = mk.load("out")
    summary = json.loads(Path("out/summary.json").read_text())
    distances = model.assign(whole)[1]
    assert summary["cost"] == pytest.approx(distances @ (np.ones(1500) if whole.weights is None else whole.weights))
    sampled_fields = {"is_sampled": True} if whole.cells else {}
    assert model.reading == {**whole.options, "layout": whole.options["layout"] | sampled_fields}
    assert model.medoid_ids == [whole.ids[at] for at in model.medoid_indices]
    assert model.predict(mk.read(next(Path("out").glob("medoids.*")), **whole.options)).tolist() == [0, 1, 2]

    streamed = command("assign", "out", name, *in_parts)
    assert "parts" in streamed.err and streamed.out == command("assign", "out", name).out
    fitted = Path("out/assignments.csv").read_text().splitlines()
    assert fitted == [line.rpartition(",")[0] for line in streamed.out.splitlines()]


def test_several_files_within_a_radius(command, in_parts):
    Path("a.fasta").write_text(fasta(READS[:1000]))
    Path("b.fasta").write_text(fasta(READS[1000:], 1000))
    command("cluster", "a.fasta", "b.fasta", "--max-distance", 9, "--keep", "r1400", "-o", "out", *in_parts)

    whole = mk.read(["a.fasta", "b.fasta"])
    rows = pd.read_csv("out/assignments.csv")
    assert rows.id.tolist() == whole.ids and rows.distance.max() <= 9 and rows.medoid_id[1400] == "r1400"
    counts = pd.crosstab(rows.cluster, whole.files.of_item, whole.weights, aggfunc="sum").fillna(0)
    np.testing.assert_array_equal(pd.read_csv("out/counts.tsv", sep="\t")[["a", "b"]], counts)


def test_a_bad_item_in_a_late_part_leaves_nothing(command, in_parts):
    Path("a.fasta").write_text(fasta(READS[:1000]))
    Path("b.fasta").write_text(fasta([*READS[1000:], "ACGT7ACGT"], 1000))
    message = "In b.fasta: The item at position 500 (id 'r1500')"
    assert message in command("cluster", "a.fasta", "b.fasta", "-k", 3, "-o", "out", *in_parts, fails=True).err

    command("cluster", "a.fasta", "-k", 3, "-o", "run")
    assert message in command("assign", "run", "a.fasta", "b.fasta", "-o", "new.csv", *in_parts, fails=True).err
    assert sorted(path.name for path in Path().iterdir()) == ["a.fasta", "b.fasta", "run"]


def test_without_a_scheduler_the_workers_are_local(command, in_parts):
    Path("reads.fasta").write_text(fasta(READS))
    local = command("cluster", "reads.fasta", "-k", 3, "--jobs", 2, *in_parts[:2])
    assert local == command("cluster", "reads.fasta", "-k", 3, *in_parts)


def test_what_cannot_run_in_parts(command, monkeypatch):
    Path("reads.fasta").write_text(fasta(READS))
    small = "cluster", "reads.fasta", "--memory", "100KB"
    assert "Raise --memory above" in command(*small, "-k", 3, "--method", "pam", fails=True).err

    find_spec = importlib.util.find_spec
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None if name == "distributed" else find_spec(name))
    assert 'pip install "dask[distributed]"' in command(*small, "-k", 3, fails=True).err
    assert "parts" not in command(*small, "-k", 3, "--objective", "max").err
