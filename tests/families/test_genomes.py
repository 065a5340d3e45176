"""`genome` and `snp`, and when each is the default."""

import shutil
import subprocess
import threading

import numpy as np
import pytest
from scipy.stats import spearmanr

import medoidkit as mk
from medoidkit.jit import Ragged
from medoidkit_plugins.dna import genome as genome_module
from medoidkit_plugins.dna.sketches import overlap, sketch
from tests.support.data import DATA
from tests.support.genomes import genome, mutated, snp_counts, spelt, turned, write_fasta
from tests.support.running import peak_bytes


@pytest.fixture
def random():
    return np.random.default_rng(0)


def split_kmers(sequence):
    middles = {}
    for start in range(len(sequence) - 30):
        window = sequence[start : start + 31]
        flanks, middle = min((each[:15] + each[16:], each[15]) for each in (window, turned(window)))
        if "N" not in window:
            middles.setdefault(flanks, set()).add(middle)
    return {flanks: found for flanks, found in middles.items() if len(found) == 1}


@pytest.mark.parametrize("length", [35, 47, 300, 3000])
def test_whole_sketches_count_as_sets_of_split_kmers_do(random, length):
    root = genome(random, length)
    texts = [spelt(mutated(random, root, rate)) for rate in (0, 0.01, 0.03)]
    texts += [turned(texts[1])[3:], texts[0] + "N" + texts[1], texts[2][:20] + "NN" + texts[2][22:]]
    sketches = [sketch(text, 10_000) for text in texts]
    side = Ragged.join([each.entries for each in sketches]), np.array([each.limit for each in sketches], np.uint64)
    counts = overlap(*side, *side)

    sets = list(map(split_kmers, texts))
    for (i, j), shared in np.ndenumerate(counts.shared):
        common = sets[i].keys() & sets[j].keys()
        assert shared == len(common)
        assert counts.differing[i, j] == sum(sets[i][flanks] != sets[j][flanks] for flanks in common)


@pytest.mark.parametrize("size", [65_536, 2000])
def test_ends_unknowns_strand_and_contig_order_do_not_count(random, size):
    whole = spelt(genome(random, 20_000))
    forms = [whole, whole[900:], whole[:-1500].lower(), turned(whole), whole[:5000] + "N" * 3000 + whole[8000:]]
    forms += [[whole[12_000:], turned(whole[:12_000])], whole.replace("T", "U")]
    assert not mk.pairwise(forms, metric=mk.get_metric("genome", size=size)).any()


@pytest.mark.parametrize("length", [50_000, 600_000])
def test_the_value_follows_the_rate_of_substitution(random, length):
    root = genome(random, length)
    rates = [0.001, 0.003, 0.01, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.15, 0.2]
    others = [spelt(mutated(random, root, rate)) for rate in rates] + [spelt(genome(random, length))]
    values = mk.pairwise(others, [spelt(root)], metric="genome")[:, 0]
    np.testing.assert_allclose(values, [*rates, 1 / 3], rtol=0.15)
    assert (np.diff(values) > 0).all()


def test_a_shared_element_does_not_make_strangers_near(random):
    element = spelt(genome(random, 1000))
    strangers = [spelt(genome(random, 50_000)) + element for _ in range(2)]
    assert mk.pairwise(strangers, metric="genome")[0, 1] > 0.1


def test_genome_keeps_the_laws_on_sampled_and_empty_sketches(random):
    root = genome(random, 9000)
    items = [spelt(mutated(random, root, 0.01 * at))[: 9000 - 700 * at] for at in range(12)] + ["", "NNN", "A" * 99]
    mk.testing.check_metric(mk.get_metric("genome", size=3000), items)


def test_a_large_genome_takes_little_memory(random):
    text = spelt(genome(random, 5_000_000))
    assert peak_bytes(lambda: sketch(text, 65_536)) < 20e6
    assert len(sketch(text, 65_536).entries) == 65_536


def test_a_sketch_is_the_smallest_entries_whatever_pads_or_repeats_them(random):
    text = spelt(genome(random, 400_000))
    smallest = sketch(text, 1_000_000).entries[:5000]
    assert len(sketch(text, 1_000_000).entries) == 400_000 - 30
    for form in text, "N" * 2_000_000 + text, "N".join([text, turned(text)] * 2):
        np.testing.assert_array_equal(sketch(form, 5000).entries, smallest)


def test_a_fragment_is_no_medoid_but_a_small_species_is(random):
    root = genome(random, 12_000)
    strains = [spelt(mutated(random, root, 0.003)) for _ in range(5)]
    result = mk.cluster([spelt(root)[:4000], spelt(genome(random, 4000)), *strains], 2)
    assert result.metric.name == "genome" and 0 not in result.medoid_indices and 1 in result.medoid_indices


def test_a_folder_of_assemblies_from_end_to_end(command, tmp_path, random):
    roots = [genome(random, 30_000) for _ in range(2)]
    for at in range(7):
        text = spelt(mutated(random, roots[at % 2], 0.005))
        write_fasta(tmp_path / ("in" if at < 6 else "new") / f"g{at}.fna", [text[18_000:], text[:18_000]])
    (tmp_path / "in" / "README.txt").write_text("Generated genomes.")

    assert "each file is an item" in command("cluster", "in", "-k", 2, "-o", "a").err
    command("cluster", *sorted(tmp_path.glob("in/*.fna")), "-k", 2, "-o", "b")
    assert (tmp_path / "a/assignments.csv").read_text() == (tmp_path / "b/assignments.csv").read_text()
    for copy in (tmp_path / "a/medoids").iterdir():
        assert copy.read_bytes() == (tmp_path / "in" / copy.name).read_bytes()
    assert len(mk.read("in", each="record")) == 12

    shutil.rmtree(tmp_path / "in")
    _, row = command("assign", "a", "new/g6.fna").out.splitlines()
    name, _, medoid, distance, _ = row.split(",")
    assert name == "g6.fna" and medoid in ("g0.fna", "g2.fna", "g4.fna")
    assert float(distance) == pytest.approx(0.01, rel=0.2)


def test_files_of_many_genomes_are_samples(tmp_path, random):
    root = genome(random, 9000)
    for name in "ab":
        write_fasta(tmp_path / f"{name}.fa", [spelt(mutated(random, root, 0.01))[at:] for at in range(3)], name)
    dataset = mk.read(tmp_path)
    assert len(dataset) == 6 and dataset.metric == "genome"

    write_fasta(tmp_path / "c.fa", [spelt(genome(random, 9000)) for _ in range(2)])
    with pytest.raises(mk.InputError, match="--each file or --each record"):
        mk.read(tmp_path)


@pytest.mark.parametrize(
    "length, form, expected",
    [
        (250, lambda text, at: text, "dna"),
        (1500, lambda text, at: text[at:], "dna"),
        (4500, lambda text, at: text[at:], "dna"),
        (10_000, lambda text, at: text[at:], "genome"),
        (10_000, lambda text, at: text[at : 9000 + at], "genome"),
        (1700, lambda text, at: text, "snp"),
        (1500, lambda text, at: text[at : 1400 + at], "dna"),
        (250, lambda text, at: "-" * at + text[at:], "snp"),
        (900, lambda text, at: "-" * 400 + text, "snp"),
    ],
)
def test_the_default(tmp_path, random, length, form, expected):
    root = genome(random, length)
    items = [form(spelt(mutated(random, root, 0.01)), at) for at in range(4)]
    assert mk.cluster(items, 1).metric.name == expected
    assert mk.cluster(mk.read(write_fasta(tmp_path / "x.fa", items)), 1).metric.name == expected


@pytest.mark.parametrize("width", [1, 63, 64, 65, 700])
@pytest.mark.parametrize("rate", [0.002, 0.5])
@pytest.mark.parametrize("known, unknown", [("ACGT", "N-R?n"), ("ACDEFGHIKLMNPQRSTVWY", "X-*B")])
def test_snp_counts_columns(random, width, rate, known, unknown):
    rows = np.tile(random.choice(list(known), width), (41, 1))
    for letters, share in (known + known.lower(), rate), (unknown, 0.1):
        is_changed = random.random(rows.shape) < share
        rows[is_changed] = random.choice(list(letters), is_changed.sum())
    rows = list(map("".join, rows))
    differing, compared = snp_counts(rows, known)

    options = {"alphabet": "dna" if len(known) == 4 else "protein"}
    np.testing.assert_array_equal(mk.pairwise(rows, metric=mk.get_metric("snp", **options)), differing)
    shares = mk.pairwise(rows, metric=mk.get_metric("snp", normalized=True, **options))
    is_empty = compared.diagonal() == 0
    disjoint_distances = ~(is_empty[:, None] & is_empty)
    np.testing.assert_allclose(shares, np.where(compared > 0, differing / compared.clip(1), disjoint_distances))
    # Fitted on a few rows, the others differ in columns that did not vary.
    np.testing.assert_array_equal(mk.pairwise(rows, rows[:3], metric=mk.get_metric("snp", **options)), differing[:, :3])


def test_normalized_snp_separates_rows_that_share_no_known_column():
    rows = ["ACGTACGT--------", "ACGTACGT--------", "--------TTGGCCAA"]
    result = mk.cluster(rows, metric=mk.get_metric("snp", normalized=True), max_distance=0.03)
    assert result.labels.tolist() == [0, 0, 1]


def test_snp_reads_letters_by_their_alphabet():
    assert mk.pairwise(["ACGTACGTN", "ACGUACGTA"], metric="snp")[0, 1] == 0
    assert mk.pairwise(["MKLEEFPQN", "MKLEEFPQA"], metric="snp")[0, 1] == 1


@pytest.mark.parametrize("partial", ["ACGT" + "N" * 12, "ACGTAAAAAAAA----"])
def test_a_partial_row_is_no_medoid(tmp_path, partial):
    rows = [partial, "ACGTAAAAAAAAAAAA", "ACGTCCCCAAAAAAAA", "ACGTAAAAAAAAGGG-"]
    result = mk.cluster(rows, 1)
    assert result.medoid_indices.tolist() == [1]

    result.save(tmp_path / "model")
    assert mk.load(tmp_path / "model").transform(["TTGTAAAAAAAAAAAC"]).tolist() == [[3]]


@pytest.mark.parametrize(
    "metric, last, message",
    [("snp", "ACGT", "has 4 columns"), ("snp", "ACGTAC!T", "'!' in column 7"), ("genome", "ACGTé", "holds 'é'")],
)
def test_a_bad_sequence_is_named(metric, last, message):
    with pytest.raises(mk.InputError, match=f"position 2.*{message}"):
        mk.pairwise(["ACGTACGT", "ACGTACGA", last], metric=metric)


@pytest.mark.skipif(not (DATA / "dna").exists() or not shutil.which("mafft"), reason="needs real data and mafft")
def test_zika_follows_its_snps(tmp_path):
    dataset = mk.read(DATA / "dna" / "zika.fasta.gz")
    command = ["mafft", "--quiet", "--retree", "1", write_fasta(tmp_path / "zika.fa", dataset.items)]
    (tmp_path / "zika.aln").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    counts, _ = snp_counts(mk.read(tmp_path / "zika.aln").items)
    pairs = np.triu_indices(len(dataset), 1)
    assert spearmanr(mk.pairwise(dataset)[pairs], counts[pairs])[0] >= 0.9


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_genomes_are_sketched_on_n_jobs_threads(monkeypatch, n_jobs):
    together = threading.Barrier(n_jobs, timeout=20)
    threads = set()
    sketch = genome_module.sketch

    def watched(sequence, size):
        threads.add(threading.get_ident())
        together.wait()
        return sketch(sequence, size)

    monkeypatch.setattr(genome_module, "sketch", watched)
    genomes = ["".join(np.random.default_rng(seed).choice(list("ACGT"), 200)) for seed in range(6)]
    mk.pairwise(genomes, metric="genome", n_jobs=n_jobs)
    assert len(threads) == n_jobs

    threads.clear()
    mk.cluster(genomes, 3, metric="genome", n_jobs=n_jobs).predict(genomes)
    assert (threads == {threading.get_ident()}) == (n_jobs == 1)
