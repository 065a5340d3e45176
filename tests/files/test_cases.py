"""Each row of cases/EXPECTED.tsv: small generated files, grouped by what makes them hard to read."""

import csv
import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import medoidkit as mk

CASES = Path(__file__).parent / "cases"
with (CASES / "EXPECTED.tsv").open(encoding="utf-8") as listing:
    ROWS = list(csv.DictReader(listing, delimiter="\t"))


def table(row_count, first_row):
    """The number of rows, and the compared cells of the first."""
    return lambda read: (len(read), read.items.iloc[0].to_dict()), (row_count, first_row)


def texts(*expected):
    return lambda read: read.items, list(expected)


def column(name, *values):
    return lambda read: read.items[name].tolist()[: len(values)], list(values)


def gaps(name, *flags):
    return lambda read: (read.items[name].dtype.kind, read.items[name].isna().tolist()[:3]), ("f", list(flags))


def names(*expected):
    return lambda read: list(read.items), list(expected)


def first_item(text):
    return lambda read: (read.items[0], "not UTF-8" in read.notes[-1]), (text, True)


def sequences(count, metric):
    return lambda read: (len(read), read.metric), (count, metric)


def cost(expected):
    return lambda read: mk.cluster(read, 2).cost, expected


def steps(count):
    return lambda read: read.items[0].tolist(), list(range(1, count + 1))


def partition(read):
    labels = mk.cluster(read, 2, metric="cosine").labels
    return sorted("".join(np.array(read.ids)[labels == label]) for label in (0, 1))


# What is looked at and what it must be; or the pattern of a refusal.
RIGHT = {
    "encodings/e_cp1250.txt": first_item("Łódź"),
    "encodings/e_cp1251.txt": first_item("Москва"),
    "encodings/e_shift_jis.txt": first_item("東京"),
    "excel/t_de_total.csv": table(5, {"Alter": 23, "Umsatz": 10.5}),
    "excel/x_dates.xlsx": column("since", pd.Timestamp("2020-01-03")),
    "excel/x_dec2.xlsx": column("x", 1.234, 2, 7.125),
    "excel/x_footer.xlsx": table(5, {"plan": "a", "x": 1, "y": 2}),
    "excel/x_hidden.xlsx": names("plan", "x", "y"),
    "excel/x_merged.xlsx": column("plan", *"aabb"),
    "excel/x_offset.xlsx": "line 17: .*'oops'",
    "falls-to-lines/f_ext.fa.bgz": sequences(3, "dna"),
    "falls-to-lines/f_ext.pep": (lambda read: read.ids, list("abc")),
    "falls-to-lines/m_phylip.dist": "add --metric precomputed",
    "falls-to-lines/s_tsf.tsf": r"\.tsf file",
    "falls-to-lines/t_arff.arff": "an ARFF file",
    "falls-to-lines/t_onecol.txt": column("1", 9, 10, 11, 99, 100, 101),
    "falls-to-lines/t_rtable.txt": (lambda read: (len(read), list(read.items)), (5, ["age", "plan", "spend"])),
    "header/t_blankhead.csv": (
        lambda read: (read.source.names, read.source.texts("label")),
        (["label", "text"], ["ham", "spam"] * 2),
    ),
    "header/t_dates_head.csv": table(5, {"2024-01-01": 1, "2024-01-02": 2, "2024-01-03": 3}),
    "header/t_names.csv": (lambda read: "header: 'Northwind Ltd'" in read.notes[-1], True),
    "header/t_spectra.csv": table(5, {"400": 0.11, "402": 0.2, "404": 0.3}),
    "header/t_wb.csv": (lambda read: (len(read), read.items.iloc[0][["2019", "2021"]].tolist()), (6, [0.5, 2.5])),
    "header/t_years5.csv": table(5, {"1990": 1.1, "1995": 2.2, "2000": 3.3}),
    "list-columns/j_nested.jsonl": names("user.age", "user.plan", "n"),
    "list-columns/p_embed.parquet": (partition, ["abe", "cd"]),
    "lost-columns/t_div0.csv": gaps("ratio", False, True, False),
    "lost-columns/t_dur.csv": column("time", pd.Timedelta(minutes=5, seconds=10)),
    "lost-columns/t_lod.csv": "line 2: .*'<0.5'",
    "lost-columns/t_paid.csv": column("amount_paid", 100, 120),
    "lost-columns/t_tz.csv": column("at", pd.Timestamp("2024-01-01 09:00")),
    "lost-columns/t_units.csv": (lambda read: read.items.iloc[2].tolist(), ["b", 99, 30]),
    "lost-columns/x_times.xlsx": column("arrival", pd.Timedelta(hours=8)),
    "matrices/m_lower.csv": cost(1),
    "matrices/m_mash_long.tsv": (lambda read: (read.ids, read.items.nnz, read.items[0, 3]), (list("abcd"), 16, 0.3)),
    "matrices/m_phylip.dist": cost(3),
    "matrices/m_rtable.txt": cost(1),
    "matrices/m_upper_zero.csv": cost(3),
    "other/X_train.txt": (lambda read: read.items.shape, (4, 3)),
    "other/p_index.parquet": (lambda read: (read.notes[0], "customer" in read.items), ("5 rows; id: customer", False)),
    "other/t_born.csv": column("born", pd.Timestamp("1955-01-25")),
    "other/t_quote.tsv": texts(
        '"Great value, I would say', "slow parcel", 'the 5" screen broke', "fine by me", "late again"
    ),
    "refusals/j_pandas.json": column("a", 1, 2, 9),
    "refusals/j_strings.json": (lambda read: read.items, ["cat", "cot", "horse", "house"]),
    "refusals/j_surrogate.jsonl": texts("cut emoji ?", "plain", "plan", "plane"),
    "refusals/j_wrapped.json": table(3, {"a": 1, "b": "x"}),
    "refusals/n_z.npz": r"NumPy \.npz archive",
    "refusals/p_dir.parquet": table(5, {"plan": "a", "size": "S", "x": 1, "g": "a"}),
    "refusals/s_long_noval.csv": "'region'.*--value",
    "refusals/t_de.csv": gaps("Umsatz", False, False, True),
    "refusals/t_eurostat.tsv": "line 4: .*'3.2 e' is no number",
    "refusals/t_footer.csv": table(4, {"plan": "a", "x": 1, "y": 2}),
    "refusals/t_noaa.csv": table(80, {"year": 1990, "month": 1, "average": 350}),
    "refusals/t_savetxt3.txt": column("x", 1.5, 2.5, 7.5, 8.5, 9.5),
    "refusals/t_zip.csv.zip": table(4, {"plan": "a", "x": 1}),
    "sequences/f_empty.fastq": (lambda read: (read.ids, "'b'" in read.notes[-1]), (["a", "c"], True)),
    "sequences/f_primers.fa": sequences(5, "dna"),
    "sequences/f_semicolon.fa": (lambda read: (read.items[0], read.metric), ("ACGTTGCAAGGCTTAACCGT", "dna")),
    "sequences/f_size_first.fa": (lambda read: read.weights.tolist(), [10, 3]),
    "sequences/f_wrap.fastq": texts("ACGTTGCAAGGCTTAACCGT", "TTGACCATGGCAATCGGATA"),
    "sequences/f_x.fa": (lambda read: (read.items[0][-4:], read.metric), ("TNNN", "dna")),
    "time-order/s_ampm.csv": steps(4),
    "time-order/s_dm.csv": steps(4),
    "time-order/s_entsoe.csv": steps(4),
    "time-order/s_mmdotyyyy.csv": steps(4),
    "time-order/s_monyy.csv": steps(5),
    "time-order/s_qyyyy.csv": steps(4),
    "time-order/s_ym.csv": steps(4),
    "time-order/t_monyy.csv": column("month", *pd.to_datetime(["2021-01", "2021-02", "2023-01", "2023-03", "2020-12"])),
    "trailing-separator/t_headcomma.csv": table(4, {"plan": "a", "x": 1, "y": 2}),
    "trailing-separator/t_onecol_de.csv": column("Wert", 9.5, 10.5, 11.25),
    "trailing-separator/t_short.csv": (lambda read: read.items["note"].isna().tolist(), [0, 1, 1, 0, 1]),
    "trailing-separator/t_trailing_num.csv": (
        lambda read: dict(read.items.iloc[0]),
        {"age": 23, "income": 100, "kids": 0},
    ),
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_case(row):
    words = row["options"].split()
    options = {flag[2:]: value for flag, value in zip(words[::2], words[1::2]) if flag != "-o"}
    right = RIGHT[row["file"]]
    if isinstance(right, str):
        with pytest.raises(ValueError, match=right):
            mk.read(CASES / row["file"], **options)
    else:
        look, expected = right
        assert look(mk.read(CASES / row["file"], **options)) == expected


def test_a_workbook_is_written_with_typed_cells(command):
    command("cluster", CASES / "excel/x_dates.xlsx", "-k", 2, "-o", "out")
    _, *rows = CalamineWorkbook.from_path("out/medoids.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [list(map(type, row)) for row in rows] == [[str, datetime.date, bool]] * 2


def test_an_empty_read_keeps_its_row(command):
    command("cluster", CASES / "sequences/f_empty.fastq", "-k", 1, "-o", "out")
    assigned = pd.read_csv("out/assignments.csv")
    assert assigned["id"].tolist() == list("abc")
    assert assigned["cluster"].tolist() == [0, -1, 0]
