"""Generate the saved models in `metrics/` and `readers/` with their expected results. See README.md."""

import hashlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import medoidkit as mk
from medoidkit.cli.commands import medoidkit as program
from tests.support.samples import built_in, items_for, items_of, newick

DIRECTORY = Path(__file__).parent
NAMES = ["A1", "A2", "A3", "B1", "B2", "B3"]


def build_metric_cases():
    """Return `{name: (items, new_items, arguments of cluster)}`."""
    cases = {}
    for name in built_in():
        metric = mk.get_metric(name)
        cases[name] = items_for(metric, size=12), items_for(metric, size=5, seed=1), {"metric": metric}

    def add_case(name, kind, metric, **options):
        cases[name] = items_of(kind, 12), items_of(kind, 5, seed=1), {"metric": mk.get_metric(metric, **options)}

    add_case("optimal_matching_rates", "states", "optimal_matching", costs="rates")
    add_case("optimal_matching_rates_normalized", "states", "optimal_matching", costs="rates", normalized=True)
    add_case("optimal_matching_maxlength", "states", "optimal_matching", costs=4, normalized=True)
    add_case("optimal_matching_indel", "states", "optimal_matching", costs=4, indel=3, normalized=True)
    add_case("dna_normalized", "dna", "dna", normalized=True)
    add_case("levenshtein_normalized", "strings", "levenshtein", normalized=True, ignore_case=True)
    add_case("dtw_z_normalize", "series", "dtw", z_normalize=True, radius=3)
    add_case("gower_robust", "tables", "gower", scale="robust", weights={"size": 2})
    add_case("tanimoto_counts", "vectors", "tanimoto")
    add_case("jaccard_counts", "vectors", "jaccard")
    add_case("cosine_vectors", "vectors", "cosine")

    subjects = "bill amount wrong invoice", "interest rate savings account", "top up card failed"
    random = np.random.default_rng(0)
    tickets = [f"why is the {' '.join(random.choice(subjects[i % 3].split(), 4))} so odd" for i in range(18)]
    new_tickets = ["my bill", "the amount of the invoice", "interest on my account", "top up failed", "card bill"]
    cases["topic_stop_words"] = tickets, new_tickets, {"metric": "topic"}
    cases["cosine_tfidf_stop_words"] = tickets, new_tickets, {"metric": "cosine"}
    cases["jaccard_stop_words"] = tickets, new_tickets, {"metric": "jaccard"}

    tips = items_of("tips", 17)
    cases["patristic"] = tips[:12], tips[12:], {"metric": "patristic"}
    points = random.normal(size=(17, 2))
    matrix = np.abs(points[:, None] - points[:12]).sum(axis=2)
    cases["precomputed"] = matrix[:12], matrix[12:], {"metric": "precomputed"}
    cases["euclidean_max_distance"] = points[:12], 2 * points[12:], {"k": None, "max_distance": 1.0}
    words = ["cat", "cot", "cart", "horse", "house", "mouse"]
    cases["levenshtein_max_distance"] = words, ["cut", "hose", "zebra"], {"k": None, "max_distance": 1}
    cases["levenshtein_outliers"] = words, ["cut", "hose", "zebra"], {"k": 2, "max_distance": 2}
    return cases


def format_rows(header, rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in ([header.split()] if header else []) + list(rows))


def format_column(name, cells):
    """Return a CSV table with these cells beside a numeric column."""
    rows = [(cell, (7 * index + 3) % 10 + 0.5) for index, cell in enumerate(cells.split("|"))]
    return format_rows(f"{name} size", rows)


def generate_frame(seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "name": [f"shop{seed}{letter}" for letter in "abcdefgh"],
            "sales": random.uniform(10, 90, 8).round(1),
            "staff": random.integers(1, 9, 8),
            "zone": random.choice([10, 20, 30], 8),
            "region": random.choice(["north", "south"], 8),
        }
    )


def serialize(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def write_workbook(buffer, seed):
    with pd.ExcelWriter(buffer, engine="xlsxwriter") as writer:
        pd.concat([generate_frame(5), generate_frame(6)]).to_excel(writer, sheet_name="archive", index=False)
        generate_frame(seed).to_excel(writer, sheet_name="current", index=False)


def generate_wide_series(seed, step_count=24, frequency="6h"):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(0, 9, (step_count, 3)).round(1), columns=["load", "wind", "solar"])
    frame.insert(0, "time", pd.date_range(f"2024-0{seed + 1}-01", periods=step_count, freq=frequency))
    return frame


def generate_sparse_series(seed):
    frame = generate_wide_series(seed, 96, "1h")
    frame.iloc[25:48, 1:] = np.nan
    return frame.to_csv(index=False)


def generate_long_series(seed, ids):
    random = np.random.default_rng(seed)
    rows = [(name, step, *random.uniform(0, 9, 2).round(1)) for name in ids for step in range(5)]
    return format_rows("id time value other", rows)


def generate_reads(seed, headers, template=">{0}\n{1}\n"):
    reads = items_of("dna", len(headers), seed)
    return "".join(template.format(header, read, "I" * len(read)) for header, read in zip(headers, reads, strict=True))


def generate_matrix(seed):
    """Return distances among NAMES for seed 0, and from three new items to NAMES for seed 1."""
    positions = np.array([0, 1, 3, 10, 12, 13])
    rows, names = (np.array([2, 9, 15]), ["N1", "N2", "N3"]) if seed else (positions, NAMES)
    return pd.DataFrame(np.abs(rows[:, None] - positions) * 0.5, names, NAMES)


def generate_pairs(seed, header, format_cells, delimiter=","):
    pairs = generate_matrix(seed).stack().items()
    return format_rows(header, [(*names, *format_cells(distance)) for names, distance in pairs], delimiter)


def build_reader_cases():
    """Return `{name: (suffix, options of the command, generate)}`; `generate(0)` is fitted, `generate(1)` assigned."""

    def build_column_case(name, fitted_cells, new_cells, options=""):
        return "csv", options, lambda seed: format_column(name, (fitted_cells, new_cells)[seed])

    def build_frame_case(options, suffix="csv", **to_csv):
        return suffix, options, lambda seed: generate_frame(seed).to_csv(index=False, **to_csv)

    def build_wide_case(options):
        return "csv", f"--time time {options}", lambda seed: generate_wide_series(seed).to_csv(index=False)

    def build_pair_case(suffix, options, *arguments):
        return suffix, f"--metric precomputed {options}", lambda seed: generate_pairs(seed, *arguments)

    def build_fasta_case(format_header, options=""):
        return "fasta", options, lambda seed: generate_reads(seed, [format_header(seed, i) for i in range(6)])

    def generate_series_rows(seed):
        return np.random.default_rng(seed).uniform(0, 9, (6, 5)).round(1)

    long_options = "--id id --time time --value value"
    names = "Anna Meier|Ana Meier|Anna Meyer|Bob Stone|Rob Stone|Bob Stein", "Anna Maier|Bobby Stone"
    towns = "Zürich\nZurich\nZüri\nGenève\nGeneve\nGenf\n", "Zürik\nGenèva\n"
    return {
        "csv": build_frame_case(""),
        "tsv": build_frame_case("", "tsv", sep="\t"),
        "id": build_frame_case("--id sales"),
        "ignore": build_frame_case("--ignore staff --ignore region"),
        "weight": build_frame_case("--weight staff"),
        "types": build_frame_case("--type zone=categorical"),
        "delimiter": build_frame_case("--delimiter :", sep=":"),
        "decimal": build_frame_case("--decimal ,", sep=";", decimal=","),
        "decimal_inferred": build_frame_case("", sep=";", decimal=","),
        "no_header": build_frame_case("--no-header", header=False),
        "header": build_frame_case("--header", header=["name", "1", "2", "3", "region"]),
        "max_distance": build_frame_case("--max-distance 0.3"),
        "column": build_column_case("person", *names, "--column person"),
        "missing": build_column_case("depth", "1.5|-999|2.5|8.5|9|7", "-999|2|8", "--missing -999"),
        "gaps": (
            "csv",
            "",
            lambda seed: ("x,y\n1.5,red\n-,red\n2,-\n8,blue\n9,blue\n7,-\n", "x,y\n1,-\n8,blue\n2,red\n")[seed],
        ),
        "spellings": build_column_case("color", "Red|Red|red|Blue|Blue|BLUE", "RED|blue|RED|green"),
        "units": build_column_case("mass", "1.5 kg|2 kg|3 kg|8 kg|9.5 kg|7 kg", "2.5 kg|8 kg|4"),
        "percent": build_column_case("rate", "5%|7%|6.5%|50%|55%|60%", "6%|52%|30%"),
        "currency": build_column_case("price", '$5.50|$7.00|$6.25|"$1,050.00"|$955.00|$860.10', '$6.00|"$1,200.00"'),
        "dates": build_column_case(
            "day",
            "01/02/2024|03/02/2024|05/01/2024|01/11/2024|02/12/2024|04/10/2024",
            "02/03/2024|03/11/2024",
            "--dates dmy",
        ),
        "dates_inferred": build_column_case(
            "day", "01/22/2024|03/02/2024|02/01/2024|11/11/2024|12/02/2024|10/04/2024", "02/10/2024|11/03/2024"
        ),
        "first_year": build_column_case(
            "born", "21.03.35|14.07.41|30.01.52|25.12.88|17.05.95|19.09.99", "13.03.36|22.08.66|15.02.01"
        ),
        "durations": build_column_case("finish", "58:10|59:30|55:05|41:20|39:45|42:00", "57:00|40:30|48:15"),
        "durations_mixed": build_column_case("finish", "58:10|59:30|55:05|1:02:20|1:09:45|1:12:00", "57:00|1:05:30"),
        "durations_typed": build_column_case(
            "finish", "58:10|59:30|55:05|41:20|39:45|42:00", "57:00|40:30", "--type finish=duration"
        ),
        "durations_with_units": build_column_case("wait", "1h 5m|1h 20m|55m|5h|4h 30m|6h 1m", "1h|5h 10m"),
        "times_of_day": build_column_case("start", "08:30|09:15|07:45|20:00|21:30|19:10", "08:00|22:15"),
        "times_of_day_am_pm": build_column_case("start", "8:30 AM|9:15 AM|7:45 AM|8:00 PM|9:30 PM", "8:00 AM|10:15 PM"),
        "booleans": build_column_case("member", "yes|yes|no|no|yes|no", "no|yes|yes"),
        "sheet": ("xlsx", "--sheet current", lambda seed: serialize(lambda buffer: write_workbook(buffer, seed))),
        "parquet": ("parquet", "", lambda seed: serialize(generate_frame(seed).to_parquet)),
        "jsonl": ("jsonl", "", lambda seed: generate_frame(seed).to_json(orient="records", lines=True)),
        "embeddings": (
            "jsonl",
            "--column vector",
            lambda seed: "".join(json.dumps({"vector": row}) + "\n" for row in generate_series_rows(seed).tolist()),
        ),
        "npy": ("npy", "", lambda seed: serialize(lambda buffer: np.save(buffer, generate_series_rows(seed)))),
        "lines": ("txt", "", lambda seed: towns[seed]),
        "encoding": ("txt", "--encoding cp850", lambda seed: towns[seed].encode("cp850")),
        "format": ("csv", "--format lines", lambda seed: names[seed].replace(" ", ",").replace("|", "\n")),
        "folder": ("", "", lambda seed: {f"{i}.txt": text for i, text in enumerate(items_of("documents", 4, seed))}),
        "matrix": ("csv", "--metric precomputed", lambda seed: generate_matrix(seed).iloc[:, :: 1 - 2 * seed].to_csv()),
        "matrix_candidates": (
            "csv",
            "--metric precomputed --candidates columns",
            lambda seed: generate_matrix(seed)[["A2", "A3", "B2"]].add_prefix("site_").to_csv(),
        ),
        "pairs": build_pair_case("csv", "", "from to distance", lambda distance: [distance]),
        "pairs_named_columns": build_pair_case(
            "csv", "--pair a --pair b --value km", "a b minutes km", lambda distance: [distance**2, distance]
        ),
        "pairs_percent_identity": build_pair_case("csv", "", "query target ANI", lambda distance: [100 - distance]),
        "pairs_fraction_identity": build_pair_case(
            "csv", "", "query target identity", lambda distance: [round(1 - distance / 100, 3)]
        ),
        "pairs_fastani": build_pair_case("tsv", "", "", lambda distance: [100 - distance, 900, 1000], "\t"),
        "pairs_mash": build_pair_case("tsv", "", "", lambda distance: [distance / 100, 0, "900/1000"], "\t"),
        "pairs_blast": build_pair_case(
            "m8", "", "", lambda distance: [100 - distance, 200, int(2 * distance), 0, 1, 200, 1, 200, 1e-50, 300], "\t"
        ),
        "pairs_blast_short_hits": build_pair_case(
            "m8",
            "",
            "",
            lambda distance: [100 - distance, length := 20 if distance else 900, 1, 0, 1, length, 1, length, 0.001, 40],
            "\t",
        ),
        "series_wide": build_wide_case(""),
        "series_ignore": build_wide_case("--ignore wind"),
        "period": build_wide_case("--period day"),
        "period_steps": build_wide_case("--period 3 --value load"),
        "period_keep_peak_rescale": build_wide_case("--period day --keep-peak load --rescale"),
        "period_skip_sparse": ("csv", "--time time --period day --skip-sparse", generate_sparse_series),
        "series_long": ("csv", long_options, lambda seed: generate_long_series(seed, NAMES)),
        "series_long_channels": (
            "csv",
            f"{long_options} --value other",
            lambda seed: generate_long_series(seed, NAMES),
        ),
        "series_ids_differ_in_case": (
            "csv",
            long_options,
            lambda seed: generate_long_series(seed, ["pump", "Pump", "valve", "motor"]),
        ),
        "ucr": (
            "_TRAIN.tsv",
            "",
            lambda seed: format_rows("", [(i % 2 + 1, *row) for i, row in enumerate(generate_series_rows(seed))], "\t"),
        ),
        "ts": (
            "ts",
            "",
            lambda seed: (
                "@problemName demo\n@univariate true\n@classLabel true a\n@data\n"
                + format_rows("", generate_series_rows(seed)).replace("\n", ":a\n")
            ),
        ),
        "fasta": build_fasta_case(lambda seed, i: f"read{seed}x{i}"),
        "fasta_sizes": build_fasta_case(lambda seed, i: f"read{i};size={i + seed + 1}"),
        "fasta_swarm_digests": build_fasta_case(
            lambda seed, i: f"{hashlib.sha1(bytes([seed, i])).hexdigest()}_{i % 3 + 1}"
        ),
        "fasta_swarm_counts": build_fasta_case(lambda seed, i: f"otu{'abcdef'[i]}_{[90, 41, 7, 2, 1, 1][i] + seed}"),
        "fasta_years_in_ids": build_fasta_case(
            lambda seed, i: f"Texas{'abcdef'[i]}_{[2021, 2021, 2020, 2018, 2015, 2015][i]}"
        ),
        "each_record": build_fasta_case(lambda seed, i: f"read{i}", "--each record"),
        "each_file": (
            "",
            "--each file",
            lambda seed: {f"genome{i}.fasta": generate_reads(3 * seed + i, ["one", "two"]) for i in range(3)},
        ),
        "fastq": ("fastq", "", lambda seed: generate_reads(seed, NAMES, "@{0}\n{1}\n+\n{2}\n")),
        "newick": ("nwk", "", lambda seed: newick(np.random.default_rng(0), 8)),
    }


def write_input(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        for name, text in content.items():
            write_input(path / name, text)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def run_command(*arguments):
    program.main([*map(str, arguments), "--quiet"], standalone_mode=False)


def save_metric_case(name, items, new_items, arguments):
    result = mk.cluster(items, **{"k": 3} | arguments)
    result.save(DIRECTORY / "metrics" / f"{name}.medoidkit")
    indices = np.arange(len(new_items))
    metric = mk.cluster(new_items, 1).metric if name == "precomputed" else result.metric
    container = mk.Model(metric, new_items, indices, list(map(str, indices)), np.zeros(len(indices)))
    container.save(DIRECTORY / "metrics" / f"{name}.new_items")
    return {"labels": result.predict(new_items).tolist(), "distances": result.transform(new_items).tolist()}


def save_reader_case(name, suffix, options, generate):
    file_name = name + (f".{suffix}" if suffix.isalnum() else suffix)
    model_path, new_path = DIRECTORY / "readers" / f"{name}.medoidkit", DIRECTORY / "readers" / file_name
    with tempfile.TemporaryDirectory() as directory:
        write_input(Path(directory, file_name), generate(0))
        run_command("cluster", Path(directory, file_name), "-k", 2, *options.split(), "-o", Path(directory, "run"))
        write_input(model_path, Path(directory, "run", "model.medoidkit").read_bytes())
        write_input(new_path, generate(1))
        run_command("assign", model_path, new_path, "-o", Path(directory, "assigned.csv"))
        assignments = Path(directory, "assigned.csv").read_text()
    weights = mk.read(new_path, **mk.load(model_path).reading).weights
    return {
        "file": file_name,
        "options": options,
        "assignments": assignments,
        "weights": None if weights is None else np.asarray(weights).tolist(),
    }


def save_missing_cases(group, cases, save_case):
    """Save each case that `expected.json` lacks. Existing models are never regenerated."""
    path = DIRECTORY / group / "expected.json"
    path.parent.mkdir(exist_ok=True)
    expected = json.loads(path.read_text()) if path.exists() else {}
    for name in sorted(cases.keys() - expected.keys()):
        expected[name] = save_case(name, *cases[name])
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(expected.items())]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    save_missing_cases("metrics", build_metric_cases(), save_metric_case)
    save_missing_cases("readers", build_reader_cases(), save_reader_case)
