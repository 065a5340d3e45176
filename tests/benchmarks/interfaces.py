"""The command, the readers, the estimator and the analysis."""

import functools
import importlib.util
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import silhouette_score

import medoidkit as mk
from tests.benchmarks import peers
from tests.benchmarks.fits import fastest_edit_matrix
from tests.benchmarks.harness import (
    Peer,
    best,
    fastest,
    group,
    race,
    rehearsed,
    row,
    scaled,
    seconds,
    unchecked,
    unless_missing,
)
from tests.benchmarks.inputs import ADULT, CITIES, READS
from tests.support import samples

SCRIPT = """
import kmedoids; from rapidfuzz import distance, process
words = open("words.txt", encoding="utf-8").read().splitlines()
print(kmedoids.fasterpam(process.cdist(words, words, scorer=distance.Levenshtein.distance, dtype="int32"), 5).medoids)
"""


@group
def command():
    """Whole processes, from start to end"""
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        reading(Path(folder), scaled(1_000_000))

    points = samples.blobs(scaled(2000), 8, features=8)
    race(
        f"`KMedoids`, {len(points):,} generated points, within a process",
        lambda: mk.KMedoids().fit(points).inertia_,
        Peer("Our `cluster`", lambda: mk.cluster(points, 8).cost, floor=1 / 1.05),
    )


def python(folder, *arguments, needs="medoidkit"):
    """A route that runs Python and returns what it prints."""

    def run():
        if importlib.util.find_spec(needs) is None:
            raise ModuleNotFoundError(name=needs)
        return peers.run_program(sys.executable, *arguments, folder=folder)

    return run


def start_up(folder):
    (folder / "words.txt").write_text("\n".join(CITIES.distinct(200)), "utf-8")
    script = python(folder, "-c", SCRIPT, needs="kmedoids")
    outcomes = race(
        f"`cluster`, 200 {CITIES}",
        python(folder, "-m", "medoidkit", "cluster", "words.txt", "-k", "5"),
        Peer("Three lines of rapidfuzz and kmedoids", script, floor=1 / 1.5, agree=unchecked, note="mostly imports"),
    )

    elapsed, _ = best(python(folder, "-m", "medoidkit", "--help"))
    is_met = all(elapsed <= 0.3 * outcome.their_time for outcome in outcomes)
    row("`--help`", "", seconds(elapsed), "0.3 of that script's time", is_met)


def reading(folder, count):
    def same_count(ours, theirs):
        assert int(ours) == int(theirs) == count

    def ours(name):
        return python(folder, "-c", f"import medoidkit as mk; print(len(mk.read('{name}')))")

    def pandas(name, engine, floor):
        code = f"import pandas; print(len(pandas.read_csv('{name}', engine='{engine}')))"
        return Peer(f'pandas, `engine="{engine}"`', python(folder, "-c", code), floor=floor, agree=same_count)

    ADULT.load().sample(count, replace=True, random_state=0).to_csv(folder / "rows.csv", index=False)
    pd.DataFrame(samples.blobs(count, features=6).round(5)).add_prefix("x").to_csv(folder / "numbers.csv")
    for name, work in ("rows.csv", f"{ADULT}"), ("numbers.csv", "generated rows of numbers, with ids"):
        race(f"Reading {count:,} {work}", ours(name), pandas(name, "c", 0.8), pandas(name, "pyarrow", 0.8))

    reads = READS.load()
    templates = {"fasta": ">read{0}\n{1}\n", "fastq": "@read{0}\n{1}\n+\n{2}\n"}
    for suffix, template in templates.items():
        sequences = itertools.islice(itertools.cycle(reads), count)
        records = (template.format(index, sequence, "I" * len(sequence)) for index, sequence in enumerate(sequences))
        (folder / f"reads.{suffix}").write_text("".join(records))
        code = f"import dnaio; print(len([(read.id, read.sequence) for read in dnaio.open('reads.{suffix}')]))"
        dnaio = Peer("dnaio", python(folder, "-c", code), floor=0.8, agree=same_count)
        race(f"Reading {count:,} {READS}, from {suffix.upper()}", ours(f"reads.{suffix}"), dnaio)


@group
@rehearsed
def analysis():
    """Choosing k, and silhouettes, all cores"""
    words = CITIES.distinct(4000)
    work = f"`choose_k`, 2 to 20, {len(words):,} {CITIES}"
    with unless_missing(work, "kmedoids"):
        choosing_k(work, words, range(2, 21))

    for dtype in np.float32, np.float64:
        silhouettes(mk.pairwise(samples.blobs(scaled(8000), 10, features=10)).astype(dtype))


def silhouette_by_product(matrix, labels):
    """The mean silhouette. One product gives each item's summed distance to each cluster."""
    sizes = np.bincount(labels)
    totals = matrix @ np.eye(len(sizes), dtype=matrix.dtype)[labels]
    own = np.arange(len(labels)), labels
    within = totals[own] / np.maximum(sizes[labels] - 1, 1)

    totals[own] = np.inf
    between = (totals / sizes).min(axis=1)
    return np.mean(np.where(sizes[labels] > 1, (between - within) / np.maximum(between, within), 0))


def choosing_k(work, words, ks):
    name, make_matrix = fastest_edit_matrix(words)
    _, search = fastest(peers.fasterpam_peer(peers.layouts(make_matrix().astype(np.float32)), 10, floor=None))
    order = "C" if search.args[1].flags.c_contiguous else "F"

    def theirs():
        matrix = make_matrix().astype(np.float32)
        layout = matrix if order == "C" else matrix.T
        results = [peers.in_kmedoids("fasterpam", layout, k, **search.keywords) for k in ks]
        return results, [silhouette_by_product(matrix, result.labels.astype(int)) for result in results]

    def costs(choice, answer):
        excess = np.mean([choice.results[k].cost / result.loss - 1 for k, result in zip(ks, answer[0])])
        return f"cost {excess:+z.2%} on average"

    peer = Peer(f"{name}, kmedoids and a NumPy product", theirs, floor=3, agree=costs)
    race(work, lambda: mk.choose_k(words, ks), peer)


def silhouettes(matrix):
    labels = np.arange(len(matrix)) % 10

    def by_kmedoids(layout, cores):
        return peers.in_kmedoids("silhouette", layout, labels, n_cpu=cores)[0]

    routes = [
        functools.partial(by_kmedoids, layout, cores)
        for layout in peers.layouts(matrix)
        for cores in (1, peers.ALL_CORES)
    ]
    race(
        f"`silhouette`, the {matrix.dtype} matrix of {len(matrix):,} generated points",
        lambda: mk.silhouette(matrix, labels, metric="precomputed").mean(),
        Peer("One NumPy product", lambda: silhouette_by_product(matrix, labels), note="it does not check the matrix"),
        Peer("kmedoids", *routes, floor=2),
        Peer("scikit-learn", lambda: silhouette_score(matrix, labels, metric="precomputed"), floor=2),
    )
