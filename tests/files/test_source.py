"""Decompression, decoding, format signatures and size estimates of a `Source`."""

import gzip
import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from xopen import xopen

import medoidkit as mk
from medoidkit.files import signatures
from medoidkit.files.sizes import streamable_size
from medoidkit.plugin import Source, TooLargeError, cut_text

ASCII_LINES = "plain words and no others\n" * 20_000
LEGACY_TEXTS = [("cp1252", "São Paulo"), ("cp1250", "Łódź"), ("cp1251", "Москва"), ("shift_jis", "東京")]


def map_serially(function, jobs):
    return list(map(function, jobs))


def create_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_compressed(path, data):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("content", data)
    else:
        with xopen(path, "wb", threads=0, compresslevel=1) as file:
            file.write(data)


@pytest.fixture
def create_source(tmp_path):
    def write_source(data, name="input.txt", encoding=None):
        (tmp_path / name).write_bytes(data)
        return Source(tmp_path / name, encoding)

    return write_source


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr("medoidkit.files.source._ALWAYS_ALLOWED_BYTES", 100_000)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.txt.bz2", "a.txt.xz", "a.txt.zst", "a.txt.zip"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, lambda data: create_zip({"a": data, "__MACOSX/._a": ""})])
def test_compression_is_detected_from_content(create_source, name, compress):
    assert create_source(compress(b"one\ntwo\n"), name).text == "one\ntwo\n"


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_truncated_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.txt.{suffix}"
    write_compressed(path, ASCII_LINES.encode())
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(mk.InputError, match="truncated or corrupt"):
        mk.read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_unicode_encodings_and_line_endings_are_normalized(create_source, encoding, newline):
    text = "Zürich and Genève\n" * 20
    source = create_source(text.replace("\n", newline).encode(encoding))
    assert source.head == text
    assert source.text == text


def test_late_utf8_character_is_decoded(create_source):
    assert create_source((ASCII_LINES + "é").encode()).text.endswith("é")


def test_encoding_sample_may_end_inside_a_character(create_source):
    text = "a" + "é" * 150_000
    assert create_source(text.encode()).text == text


@pytest.mark.parametrize(("encoding", "word"), LEGACY_TEXTS)
def test_late_legacy_character_is_refused_with_its_line(create_source, encoding, word):
    with pytest.raises(mk.InputError, match=r"line 20001: .*--encoding"):
        mk.read(create_source((ASCII_LINES + word).encode(encoding)).path)


@pytest.mark.parametrize(("encoding", "word"), LEGACY_TEXTS)
def test_explicit_encoding_decodes_late_legacy_character(create_source, encoding, word):
    assert create_source((ASCII_LINES + word).encode(encoding), encoding=encoding).text.endswith(word)


@pytest.mark.parametrize("text", ["@r\nACGTACGT\n+\n~{<:Ky~}\n", "@r\nACGTACGTAC\n+\n+AGEAYgBj-\n"])
def test_quality_strings_are_not_escape_sequences(create_source, text):
    assert create_source(text.encode()).text == text


def test_unknown_encoding_is_refused(create_source):
    with pytest.raises(mk.InputError, match="Unknown encoding 'klingon'"):
        mk.read(create_source(b"a\n").path, encoding="klingon", format="lines")


@pytest.mark.parametrize(
    "members",
    [
        {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "styles.xml": "", "content.xml": ""},
        {"[Content_Types].xml": "", "_rels/.rels": "", "xl/workbook.xml": ""},
    ],
)
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_workbooks_are_detected(create_source, members, compress):
    assert create_source(compress(create_zip(members))).binary_format == signatures.WORKBOOK


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (b"CCO\t101\nCCCO\t102\nc1ccccc1\t103\n", "molecules.smi", "SMILES"),
        (b"smiles name\nCCO ethanol\nCCCO propanol\n", "molecules.smiles", "SMILES"),
        (create_zip({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ""}), "a", "OpenDocument"),
        (create_zip({"[Content_Types].xml": "", "word/document.xml": ""}), "a", "Word"),
        (create_zip({"a.npy": ""}), "a", r"\.npz"),
        (create_zip({"a.csv": "", "b.csv": ""}), "a", "zip archive of several files"),
    ],
    ids=["smi", "smiles", "odt", "docx", "npz", "zip"],
)
def test_unsupported_format_is_refused_by_name(create_source, data, name, message):
    with pytest.raises(mk.InputError, match=message):
        mk.read(create_source(data, name).path)


def test_smiles_without_names_are_lines(create_source):
    assert mk.read(create_source(b"CCO\nCCCO\nc1ccccc1\n", "molecules.smi").path).items == ["CCO", "CCCO", "c1ccccc1"]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
@pytest.mark.parametrize("header", [b"", b">a\n", b"@a\nA\n+\nI\n@b\n"])
def test_decompression_is_limited(tmp_path, low_limit, suffix, header):
    path = tmp_path / f"a.txt.{suffix}"
    write_compressed(path, header + b"A" * 2_000_000)
    for input_path in path, tmp_path:
        with pytest.raises(TooLargeError, match="decompress it first"):
            mk.read(input_path)


def test_ordinary_compression_ratio_is_allowed(tmp_path, low_limit):
    write_compressed(tmp_path / "a.txt.gz", "".join(f"word{number}\n" for number in range(0, 10**9, 33_331)).encode())
    assert len(mk.read(tmp_path / "a.txt.gz")) == 30_003


def test_decompression_is_limited_in_directories_workbooks_and_parquet(tmp_path, low_limit):
    (tmp_path / "docs").mkdir()
    for name in "abc":
        (tmp_path / "docs" / f"{name}.gz").write_bytes(gzip.compress(b"a" * 60_000))
    with zipfile.ZipFile(tmp_path / "x.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b"")
        archive.writestr("xl/sharedStrings.xml", b" " * 5_000_000)
    pd.DataFrame({"x": np.zeros(1_000_000)}).to_parquet(tmp_path / "numbers.parquet")
    pd.DataFrame({"x": ["a" * 5000] * 1000}).to_parquet(tmp_path / "text.parquet")

    for path in tmp_path.iterdir():
        with pytest.raises(TooLargeError):
            mk.read(path)


@pytest.mark.parametrize("suffix", ["txt", "gz", "zip"])
@pytest.mark.parametrize("byte_count", [1000, 6_000_000])
def test_decompressed_size_is_estimated(tmp_path, suffix, byte_count):
    path = tmp_path / f"a.{suffix}"
    write_compressed(path, random.Random(0).randbytes(byte_count // 2).hex().encode())
    assert streamable_size([Source(path)]) == pytest.approx(byte_count, rel=0.05)


def test_archive_is_not_streamable(create_source):
    assert streamable_size([create_source(create_zip({"a": "x", "b": "y"}))]) is None


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "iso2022_jp"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_pieces_read_concurrently_give_the_text_and_line_numbers(create_source, encoding, compress):
    lines = [f"BZh9 § {number}\n" for number in range(1, 500)]
    pieces = cut_text(
        [create_source(compress(("0\n" + "".join(lines)).encode(encoding)), encoding=encoding)], 100, map_serially
    )
    with ThreadPoolExecutor(4) as executor:
        excerpts = list(executor.map(lambda piece: piece.source(), pieces))

    assert "".join(excerpt.text for excerpt in excerpts) == "0\n" + "".join(lines)
    assert excerpts[-1].start().text == excerpts[-1].text
    last_line_number = excerpts[-1].text.count("\n")
    assert "line 500:" in str(excerpts[-1].error("invalid.", last_line_number))
