"""Sequences and lines in parts are what reading them whole gives."""

import gzip
import random
import textwrap
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from xopen import xopen

import medoidkit as mk
from medoidkit.api.reading import format_of, read_in_parts
from medoidkit.plugin import Source, TooLargeError, concatenated
from tests.files.in_parts import assert_same_in_parts, datasets_of, parts_of, sent


def reads(count, seed=0, letters="ACGT"):
    draw = random.Random(seed)
    return ["".join(draw.choices(letters, k=draw.randint(30, 50))) for _ in range(count)]


def fasta(ids, sequences=None):
    sequences = sequences or reads(len(ids))
    return "".join(f">{id} x\n{read[:20]}\n{read[20:]}\n" for id, read in zip(ids, sequences))


def fastq(ids, sequences=None):
    sequences = sequences or reads(len(ids))
    return "".join(f"@{id}\n{read}\n+{id}\n{'@' * len(read)}\n" for id, read in zip(ids, sequences))


IDS = [f"r{number}" for number in range(40)]
TEXTS = {
    "wrapped.fasta": fasta(IDS),
    "late_size.fasta": fasta([*IDS, "z;size=7"]),
    "swarm.fasta": fasta([f"{number:032x}_{50 - number}" for number in range(40)]),
    "late_plain_id.fasta": fasta([*(f"{number:032x}_{50 - number}" for number in range(40)), "z_49"]),
    "late_duplicate.fasta": fasta([f"{number % 40:032x}_{50 - number}" for number in range(41)]),
    "ranked.fasta": fasta([f"{id}_{100 // rank}" for rank, id in enumerate(IDS, 1)]),
    "late_rise.fasta": fasta([*(f"{id}_{100 // rank}" for rank, id in enumerate(IDS, 1)), "z_3"]),
    "preamble.fasta": "Exported reads, 2024\n\n" + fasta(IDS),
    "protein.fasta": fasta(IDS, reads(3) + reads(37, letters="ACDEFGHIKLMNPQ-")),
    "late_gap.fasta": fasta(IDS, [read[:30] for read in reads(39)] + ["A-" * 15]),
    "long_aligned.fasta": fasta(IDS[:5], ["ACGT" * 300] * 5),
    "empty.fasta": "; note\n" + fasta(IDS, ["", *reads(30), "", "", *reads(7)]),
    "at_signs.fastq": fastq(IDS),
    "empty.fastq": "\n" + fastq(IDS, [read if number % 3 else "" for number, read in enumerate(reads(40))]),
    "wrapped.fastq": "".join(f"@{id}\nACGT\nACGT\nAC\n+\n@III\n@III\n+I\n" for id in IDS),
    "late_fault.fastq": fastq(IDS) + "@z\nACGT\n+\nII\n" + fastq(IDS),
    "words.txt": "\n\n".join(reads(40, letters="abcdefgh")) + "\nZürich",
}
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac": lambda text: text.replace("\n", "\r").encode("cp1252"),
    "wide": lambda text: text.encode("utf-16"),
    "packed": lambda text: gzip.compress(text.rstrip("\n").encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_one_file(tmp_path, name, saved):
    path = tmp_path / name
    path.write_bytes(SAVED[saved](TEXTS[name]))
    for size in 7, 300:
        parts = assert_same_in_parts(path, size)
        assert "fault" in name or len(parts.parts) > 2


@pytest.mark.parametrize("spell", [fasta, fastq])
@pytest.mark.parametrize("second", [["a", "b"], ["r39;size=3"], ["a", *IDS, "a#2", "a", *IDS[:5], "a"]])
def test_the_ids_of_samples(tmp_path, spell, second):
    paths = [tmp_path / f"{name}.{spell.__name__}" for name in ("gut", "none", "skin")]
    for path, ids in zip(paths, (IDS, [], second)):
        path.write_text(spell(ids))

    assert assert_same_in_parts(paths, 200).short_names == ["gut", "none", "skin"]
    assert assert_same_in_parts(tmp_path, 200)


@pytest.mark.parametrize("name", ["late_size.fasta", "at_signs.fastq", "words.txt"])
def test_selections_are_written_as_the_whole_is(tmp_path, name):
    (tmp_path / name).write_text(TEXTS[name], encoding="utf-8")
    whole = mk.read(tmp_path / name)
    format = format_of(whole)
    datasets = datasets_of(parts_of(tmp_path / name, 300))
    pool = format.join([sent(format.select(each, np.arange(len(each)))) for each in datasets])

    positions = np.array([39, 2, 17])
    format.write(whole, positions, np.ones(3), tmp_path / "whole")
    format.write(format.select(pool, positions), np.arange(3), np.ones(3), tmp_path / "parts")
    assert next(tmp_path.glob("parts.*")).read_bytes() == next(tmp_path.glob("whole.*")).read_bytes()


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Zürich café"),
        ("cp1251", "Москва и Санкт-Петербург"),
        ("shift_jis", "東京と大阪です"),
        ("utf-8", "é"),
    ],
)
def test_a_late_non_ascii_line_is_read_or_refused_as_in_memory(tmp_path, encoding, words):
    path = tmp_path / "words.txt"
    path.write_bytes(("plain words and no others\n" * 20_000 + words).encode(encoding))
    assert_same_in_parts(path, 100_000)
    assert datasets_of(parts_of(path, 100_000, encoding=encoding))[-1].items[-1] == words


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    lengths=st.lists(st.integers(0, 12), min_size=1, max_size=12),
    qualities=st.text("@+I", min_size=12, max_size=12),
    width=st.sampled_from([3, 5, 100]),
    newline=st.sampled_from(["\n", "\r\n"]),
    size=st.integers(1, 60),
)
def test_fastq_is_cut_between_records(tmp_path_factory, lengths, qualities, width, newline, size):
    def wrapped(text):
        return "\n".join(textwrap.wrap(text, width))

    records = [
        f"@r{at}\n{wrapped('A' * length)}\n+\n{wrapped(qualities[:length])}" for at, length in enumerate(lengths)
    ]
    path = tmp_path_factory.mktemp("cut") / "reads.fastq"
    path.write_bytes("\n".join(records).replace("\n", newline).encode())
    assert_same_in_parts(path, size)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_packed_parts_can_be_read_in_any_order_from_any_folder(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    name = f"reads.fasta.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("reads.fasta", fasta(IDS))
    else:
        with xopen(name, "w", threads=0) as file:
            file.write(fasta(IDS))

    parts = assert_same_in_parts(name, 300).parts
    monkeypatch.chdir(tmp_path.parent)
    backwards = [sent(part).read().ids for part in reversed(parts)]
    assert [id for ids in reversed(backwards) for id in ids] == IDS


def test_no_file_is_read_whole(tmp_path, monkeypatch):
    for name in "a.fasta", "b":
        (tmp_path / name).write_text(fasta(IDS))
    monkeypatch.setattr(Source, "data", None)
    for path in tmp_path, tmp_path / "b":
        assert datasets_of(parts_of(path, 300))[0].ids[0].endswith("r0")


def test_a_file_that_is_damaged_late_or_changes_is_refused(tmp_path):
    path = tmp_path / "reads.fasta.gz"
    packed = gzip.compress(fasta(IDS).encode() * 2000)
    path.write_bytes(packed[:-30])
    with pytest.raises(mk.InputError, match="truncated or corrupt"):
        parts_of(path, 1_000_000)

    path.write_bytes(gzip.compress(fasta(IDS).encode()))
    parts = parts_of(path, 300)
    path.write_bytes(packed)
    with pytest.raises(mk.InputError, match="changed while it was being read"):
        datasets_of(parts)


def test_only_the_ratio_of_unpacking_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("medoidkit.files.source._ALWAYS_ALLOWED_BYTES", 100)
    monkeypatch.setattr("medoidkit.files.source._MAX_IN_MEMORY_BYTES", 100)
    path = tmp_path / "reads.fasta.gz"
    path.write_bytes(gzip.compress(fasta(IDS).encode()))
    assert sum(map(len, datasets_of(parts_of(path, 300)))) == len(IDS)

    path.write_bytes(gzip.compress(b">a\nACGT\n" * 100_000))
    with pytest.raises(TooLargeError):
        parts_of(path, 300)


def test_containers_are_joined_in_their_own_type():
    frames = [pd.DataFrame({"c": pd.Categorical(labels)}) for labels in (["a"], [None], ["b", "a"])]
    whole = concatenated(frames)["c"]
    assert (list(whole.cat.categories), whole.cat.codes.tolist()) == (["a", "b"], [0, -1, 1, 0])
    assert concatenated([sparse.csr_array([[1, 0]]), sparse.csr_array([[0, 2]])]).toarray().tolist() == [[1, 0], [0, 2]]
    assert concatenated([np.empty((0, 0)), np.ones((2, 3))]).shape == (2, 3)

    polars = pytest.importorskip("polars")
    assert concatenated([polars.DataFrame({"x": [1]}), polars.DataFrame({"x": [2.5]})])["x"].to_list() == [1, 2.5]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "cp1252"])
def test_the_start_of_a_file_is_whole_lines_of_its_text(tmp_path, encoding):
    path = tmp_path / "words.txt"
    path.write_bytes(("Zürich café\n" * 100).encode(encoding))
    for size in range(400, 440, 4):
        assert set(Source(path).start(size).text.splitlines(keepends=True)) == {"Zürich café\n"}


def test_a_small_input_is_left_to_be_read_whole(tmp_path):
    path = tmp_path / "reads.fasta.gz"
    path.write_bytes(gzip.compress(fasta(IDS).encode()))
    assert read_in_parts(path, memory=len(fasta(IDS)), spread=None) is None
    assert read_in_parts("-", memory=0, spread=None) is None
