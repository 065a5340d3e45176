"""FASTA and FASTQ parsing, and abundances in headers."""

import io
import random

import numpy as np
import pytest
from Bio import SeqIO

import medoidkit as mk
from medoidkit.api.reading import format_of
from tests.files.in_parts import datasets_of, parts_of

SEQUENCE = "ACGTACGTTAGCATGCAAGT"
DIGESTS = [f"{number:040x}" for number in range(3)]


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, name="input.txt", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return mk.read(tmp_path / name, **options)

    return write_and_read


def format_fasta(ids):
    return "".join(f">{id}\n{SEQUENCE}\n" for id in ids)


def generate_fastq(record_count):
    rng = random.Random(0)
    lengths = [rng.randint(20, 150) for _ in range(record_count)]
    return "".join(
        f"@r{index} lane 1\n{''.join(rng.choices('ACGT', k=length))}\n+\n{''.join(rng.choices('@+I>', k=length))}\n"
        for index, length in enumerate(lengths)
    )


@pytest.mark.parametrize("format", ["fasta", "fastq"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r", " \n", "\t\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_records_match_biopython(read_text, format, line_ending, encoding):
    records = list(SeqIO.parse(io.StringIO(generate_fastq(600)), "fastq"))
    text = "".join(record.format(format) for record in records)
    dataset = read_text(text.replace("\n", line_ending).encode(encoding))
    assert dataset.ids == [record.id for record in records]
    assert dataset.items == [str(record.seq) for record in records]


@pytest.mark.parametrize("prefix", ["", "@empty\n\n+\n\n", "\n"])
def test_written_fastq_records_keep_their_qualities(read_text, tmp_path, prefix):
    text = generate_fastq(1100)
    dataset = read_text(prefix + text)
    indices = np.array([1099, 0, 512, 511])
    format_of(dataset).write(dataset, indices, np.ones(4), tmp_path / "medoids")
    expected_qualities = [text.split("\n")[4 * index + 3] for index in indices]
    assert (tmp_path / "medoids.fastq").read_text().split("\n")[3::4] == expected_qualities


def test_qualities_of_a_changed_file_are_not_written(read_text, tmp_path):
    dataset = read_text(generate_fastq(3))
    (tmp_path / "input.txt").write_text(generate_fastq(4))
    with pytest.raises(mk.InputError, match="changed while it was being read"):
        format_of(dataset).write(dataset, np.array([0]), np.ones(1), tmp_path / "medoids")


def test_no_break_space_ends_an_id(read_text):
    assert read_text(format_fasta(["a\xa0first", "b\xa0second"])).ids == ["a", "b"]


@pytest.mark.parametrize("comment", ["; note", "# note", "! note", "// note", "Exported sequences, 2024\n-----\n"])
@pytest.mark.parametrize("name", ["input.txt", "input.fa"])
def test_text_before_the_first_fasta_header_is_skipped(read_text, comment, name):
    assert read_text(f"{comment}\n{comment}\n{format_fasta('ab')}", name).items == [SEQUENCE] * 2


def test_assemblies_may_begin_with_comments(tmp_path):
    genome = "".join(random.Random(0).choices("ACGT", k=8000))
    (tmp_path / "a.fa").write_text(f">contig\n{genome}\n")
    (tmp_path / "b").write_text(f"# note\nAssembled in 2024, version 2\n>contig\n{genome}\n")
    assert mk.pairwise(mk.read(tmp_path)).tolist() == [[0, 0], [0, 0]]


def test_quoted_prose_is_not_fasta(read_text):
    assert read_text("Hello Anna\n> See you then\nThanks\n").items == ["Hello Anna", "> See you then", "Thanks"]


@pytest.mark.parametrize("sequence", ["ACGT", "mkvlaagivgllaqwertypsd"])
def test_sequence_without_a_header_is_refused(read_text, sequence):
    with pytest.raises(mk.InputError, match="line 2: a FASTA record must begin with '>'"):
        read_text(f"first\n{sequence}\n{format_fasta('ab')}", "input.fa")


def test_fasta_blocks_blank_lines_and_case_are_handled(read_text):
    dataset = read_text(">a;size=3 first\nACGTACGTAC GT\nacgt\n\n >b\n; note\nACGA\n")
    assert dataset.items == ["ACGTACGTACGTacgt", "ACGA"]
    assert dataset.ids == ["a;size=3", "b"]
    assert dataset.weights.tolist() == [3, 1]


def test_proteins_are_normalized(read_text):
    dataset = read_text(">p\nmkvlW*\n")
    assert dataset.items == ["MKVLW"]
    assert dataset.metric == "levenshtein"


@pytest.mark.parametrize(("ending", "message"), [(b">caf\xe9\nACGT\n", "line 20001: .*--encoding"), (b"\0" * 9, "NUL")])
def test_invalid_bytes_late_in_fasta_are_refused(read_text, ending, message):
    with pytest.raises(mk.InputError, match=message):
        read_text(format_fasta(range(10_000)).encode() + ending)


@pytest.mark.parametrize("ending", ["@b", "@b\nACGT", "@b\nACGT\n+", "@b\nACGT\n+\nII", "@b\nAC\n+\nIIII"])
def test_invalid_fastq_record_is_reported_with_its_line(read_text, ending):
    with pytest.raises(mk.InputError, match="line 6: invalid FASTQ record"):
        read_text("\n@a\nACGT\n+\nIIII\n" + ending)


@pytest.mark.parametrize(
    "ids",
    [
        [f"{chr(97 + index)}_{20 - index}" for index in range(20)],
        ["a_2", "b_2", "c_1", "d_1"],
        ["a_length_9000", "b_length_200", "c_length_200"],
        ["Texas_2021", "Ohio_2020", "Utah_2019"],
        ["contig_1_length_500", "contig_2_length_400", "contig_3_length_1"],
        [f"{DIGESTS[0]}_{number}" for number in (1, 2, 3)],
    ],
)
def test_numeric_id_suffix_is_not_a_weight(read_text, ids):
    assert read_text(format_fasta(ids)).weights is None


def test_suffix_after_unique_digests_is_a_weight(read_text):
    text = format_fasta(f"{digest}_{count}" for digest, count in zip(DIGESTS, (2, 9, 1)))
    assert read_text(text).weights.tolist() == [2, 9, 1]
    assert read_text(text, swarm_counts=False).weights is None


def test_rank_abundance_suffixes_are_weights(read_text):
    assert read_text(format_fasta(["a_40", "b_7", "c_1", "d_1"])).weights.tolist() == [40, 7, 1, 1]


def test_swarm_counts_option_reads_any_suffix(read_text, tmp_path):
    assert read_text(format_fasta(["a_7", "b_2", "c"]), swarm_counts=True).weights.tolist() == [7, 2, 1]
    partitions = datasets_of(parts_of(tmp_path / "input.txt", 10, swarm_counts=True))
    assert np.concatenate([partition.weights for partition in partitions]).tolist() == [7, 2, 1]
