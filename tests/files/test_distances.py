"""Triangles, PHYLIP, rectangles and lists of pairs."""

import numpy as np
import pytest

import medoidkit as mk

SQUARE = [[0, 1, 8], [1, 0, 7], [8, 7, 0]]


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        (tmp_path / "d.txt").write_text(content)
        return mk.read(tmp_path / "d.txt", **{"metric": "precomputed", **options})

    return write_and_read


def get_entries(dataset):
    stored = dataset.items.tocoo()
    return {(dataset.ids[i], dataset.columns[j]): value for i, j, value in zip(*stored.coords, stored.data)}


@pytest.mark.parametrize(
    "content, ids",
    [
        ("3\na\nb 1\nc 8 7\n", "abc"),
        ("\t3\na\nb\t1\nc\t8\t7\n", "abc"),
        ("3\na 0\nb 1 0\nc 8 7 0\n", "abc"),
        ("  3\nHomo sapie0 1 8\nPan trog  1 0\n  7\nGorilla   8 7 0\n", ["Homo sapie", "Pan trog", "Gorilla"]),
        ("0\n1,0\n8,7,0\n", "012"),
        ("0 1 8\n0 7\n0\n", "012"),
        (",a,b\nb,1\nc,8,7\n", "abc"),
        ("a;0\nb;1,0;0\nc;8,0;7,0;0\n", "abc"),
        ("city,a,b\nb,1\nc,8,7\n", "abc"),
        ("a,b,c,city\n0,1,8,a\n1,0,7,b\n8,7,0,c\n", "abc"),
        ("3\na 1 8\nb 7\nc\n", "abc"),
        (",a,b,c\na,,,\nb,1,,\nc,8,7,\n", "abc"),
        (",a,b,c\na,0,0,0\nb,1,0,0\nc,8,7,0\n", "abc"),
        ('"1" "2" "3"\n"1" 0 1 8\n"2" 1 0 7\n"3" 8 7 0\n', "123"),
    ],
)
def test_dense_layouts_give_the_same_matrix(read, content, ids):
    matrix = read(content)
    assert matrix.items.tolist() == SQUARE
    assert list(matrix.ids) == list(matrix.columns) == list(ids)


@pytest.mark.parametrize(
    "content",
    [
        "a,b,1\na,c,8\nb,c,7\n",
        "a b 1\nc a 8\nb c 7\nb b 0\n",
        "km,from,to\n1,a,b\n8,a,c\n7,b,c\n",
        "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\na\tb\t99\t50\na\tc\t92\t60\nb\tc\t93\t70\n",
        "".join(
            f"{pair}\t{identity}" + "\t5" * 9 + "\n"
            for pair, identity in [("a\tb", 99), ("a\tc", 92), ("b\tc", 93), ("a\tb", 80)]
        ),
    ],
)
def test_pairs_count_both_ways(read, content):
    assert get_entries(read(content)) == {
        (a, b): SQUARE[i][j] for i, a in enumerate("abc") for j, b in enumerate("abc")
    }


def test_zero_is_stored_and_absent_pair_is_unreachable(read):
    entries = get_entries(read("a,b,0\nb,c,2\nc,b,5\nc,d,inf\n"))
    assert {pair: value for pair, value in entries.items() if pair[0] != pair[1]} == {
        ("a", "b"): 0,
        ("b", "a"): 0,
        ("b", "c"): 2,
        ("c", "b"): 5,
    }


def test_pairs_need_no_dense_matrix(read):
    chain = read("".join(f"n{index},n{index + 1},1.5\n" for index in range(200_000)))
    assert chain.items.shape == (200_001, 200_001)
    assert chain.items.nnz == 600_001


def test_pairs_of_items_and_separate_candidates(read):
    content = "site,tract,km,people\nS,01,1,5\nS,02,4,6\nT,02,2,6\nT,03,0,7\n"
    with pytest.raises(ValueError, match="--candidates columns"):
        read(content)

    fitted = read(content, candidates="columns", weight="people")
    assert get_entries(fitted) == {("01", "S"): 1, ("02", "S"): 4, ("02", "T"): 2, ("03", "T"): 0}
    assert fitted.weights.tolist() == [5, 6, 7]
    assert read(content, candidates="columns", pair=["site", "tract"]).ids == ["S", "T"]

    new_rows = read("site,tract,km\nT,09,3\nS,09,4\nU,09,1\n", **fitted.options)
    assert get_entries(new_rows) == {("09", "S"): 4, ("09", "T"): 3}

    with pytest.raises(ValueError, match=r"line 4: .*second weight"):
        read(content.replace("2,6", "2,9"), candidates="columns", weight="people")


def test_rectangular_matrix_has_candidate_columns(read):
    content = "who,S,T\nx,1,\ny,inf,2\nz,3,4\n"
    with pytest.raises(ValueError, match="--candidates columns"):
        read(content + "w,1,1\n")

    matrix = read(content, candidates="columns")
    assert matrix.items.tolist() == [[1, np.inf], [np.inf, 2], [3, 4]]
    assert (matrix.ids, matrix.columns) == (list("xyz"), ["S", "T"])
    assert read("who,T,S\nq,,5\n", **matrix.options).items.tolist() == [[5, np.inf]]


@pytest.mark.parametrize(
    "content, message",
    [
        ("a,b,bitscore\nx,y,300\ny,z,20\n", "scores.*--value"),
        ("a,b,p,q\nx,y,1,2\ny,z,3,4\n", "any of p, q.*--value"),
        ("x,y,1\ny,z,\nx,z,2\n", "line 2: .*missing"),
        (",a,b,c\na,inf\nb,1,0\nc,8,7,0\n", "do not match its header"),
        (",b,a,c\na,0\nb,1,0\nc,8,7,0\n", "do not match its header"),
        ("4\na\nb 1\nc 8 7\n", "announces 4"),
        (",a,b,c\na,0,1,\nb,1,0,7\nc,8,7,0\n", "line 2: .*'c' is missing"),
    ],
)
def test_invalid_input_is_rejected(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_list_of_pairs_is_not_taken_for_records(tmp_path):
    path = tmp_path / "mash.tsv"
    path.write_text("".join(f"{a}\t{b}\t{abs(ord(a) - ord(b)) / 10:g}\t0\n" for a in "abc" for b in "abc"))
    with pytest.raises(mk.InputError, match=r"list of pairs.*--metric precomputed"):
        mk.read(path)
    assert len(mk.read(path, metric="precomputed")) == 3
    assert len(mk.read(path, metric="gower")) == 9


def test_cells_that_hold_lists_are_no_names_of_a_pair(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(f'{{"p": "{name}", "q": [{index}], "r": "x"}}\n' for index, name in enumerate("abcab")))
    with pytest.raises(mk.InputError, match="column 'q' holds lists"):
        mk.read(path)

    path.write_text("".join(f'{{"p": {index % 3}, "q": {index % 3}, "r": [{index}]}}\n' for index in range(5)))
    with pytest.raises(mk.InputError):
        mk.read(path, metric="precomputed")


SKANI_HEADER = "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\tAlign_fraction_query\tRef_name\tQuery_name"


def format_hit(query, target, identity, length, score):
    return f"{query}\t{target}\t{identity}\t{length}\t0\t0\t1\t{length}\t{length}\t1\t1e-9\t{score}\n"


def get_off_diagonal(dataset):
    return {first + second: value for (first, second), value in get_entries(dataset).items() if first != second}


@pytest.mark.parametrize("unaligned", ["NA", "0.00"])
def test_ani_triangle_needs_the_similarity_option(read, unaligned):
    content = f"3\na\nb\t98.5\nc\t{unaligned}\t80\n"
    with pytest.raises(mk.InputError, match=r"--similarity.*--no-similarity"):
        read(content)
    assert read(content, similarity=True).items.tolist() == [[0, 1.5, np.inf], [1.5, 0, 20], [np.inf, 20, 0]]


def test_no_similarity_keeps_values_in_the_ani_range(read):
    assert read("3\na\nb 98\nc 75 80\n", similarity=False).items[2].tolist() == [75, 80, 0]


@pytest.mark.parametrize(
    "content",
    [
        "3\na\t100\nb\t99\t100\nc\t92\t93\t100\n",
        "a,100\nb,99,100\nc,92,93,100\n",
        ",a,b,c\na,100,99,92\nb,99,100,93\nc,92,93,100\n",
    ],
)
def test_maximal_diagonal_identifies_similarities(read, content):
    assert read(content).items.tolist() == SQUARE


def test_similarity_scale_applies_to_new_rows(read):
    fitted = read(",a,b\na,100,90\nb,90,100\n")
    assert read(",b,a\nx,1,0.5\n", **fitted.options).items.tolist() == [[99.5, 99]]


def test_medoids_of_a_similarity_triangle_are_assigned_to_themselves(command, tmp_path):
    (tmp_path / "ani.txt").write_text("4\na\nb\t98.5\nc\tNA\tNA\nd\tNA\tNA\t97\n")
    command("cluster", tmp_path / "ani.txt", "--metric", "precomputed", "--similarity", "-k", 2, "-o", "out")
    model = mk.load("out")
    _, distances = model.assign(mk.read("out/medoids.tsv", **model.reading))
    assert distances.tolist() == [0, 0]


def test_jaccard_column_needs_self_pairs_or_an_option(read):
    content = "first,second,jaccard\na,b,0.75\nb,c,0\n"
    with pytest.raises(mk.InputError, match="--similarity"):
        read(content)
    assert get_off_diagonal(read(content, similarity=True)) == {"ab": 0.25, "ba": 0.25, "bc": 1, "cb": 1}
    assert get_off_diagonal(read(content, similarity=False))["ab"] == 0.75
    assert get_off_diagonal(read(content + "a,a,1\nb,b,1\n"))["ab"] == 0.25
    assert get_off_diagonal(read(content + "a,a,0\nb,b,0\n"))["ab"] == 0.75


@pytest.mark.parametrize(
    "content",
    [
        f"{SKANI_HEADER}\na\tb\t98\t90\t91\tx\tx\nb\tc\t99\t0.9\t1.2\tx\tx\n",
        "a\tb\t98\t900\t1000\nb\tc\t99\t12\t1000\n",
        "query,target,pident,qcov,tcov\na,b,98,0.9,0.9\nb,c,99,0.01,0.01\n",
        format_hit("a", "b", 98, 900, 1500) + format_hit("b", "c", 99, 30, 50) + format_hit("c", "c", 100, 800, 1400),
    ],
    ids=["skani", "fastani", "mmseqs2", "blast"],
)
def test_low_coverage_pair_is_unreachable(read, content):
    assert get_off_diagonal(read(content)) == {"ab": 2, "ba": 2}
    assert get_off_diagonal(read(content, min_coverage=0)) == {"ab": 2, "ba": 2, "bc": 1, "cb": 1}


def test_fragment_cannot_represent_the_genome_that_contains_it(read):
    content = f"{SKANI_HEADER}\na\tb\t98\t3\t99\tx\tx\nb\tc\t99\t99\t3\tx\tx\n"
    assert get_off_diagonal(read(content)) == {"ba": 2, "bc": 1}


def test_hit_with_the_highest_bit_score_counts(read):
    content = format_hit("a", "b", 100, 500, 900) + format_hit("a", "b", 90, 900, 1200)
    assert get_off_diagonal(read(content + format_hit("b", "c", 95, 900, 1400)))["ab"] == 10


def test_model_saved_without_min_coverage_uses_the_smallest_distance(read):
    content = format_hit("a", "b", 99, 30, 50) + format_hit("a", "b", 90, 900, 1200) + format_hit("b", "c", 95, 900, 9)
    options = read(content).options
    del options["layout"]["min_coverage"]
    assert get_off_diagonal(read(content, **options))["ab"] == 1


def test_skani_records_of_one_file_are_the_items(read):
    content = f"{SKANI_HEADER}\nf\tf\t98\t90\t90\ta\tb\nf\tf\t97\t90\t90\tb\tc\n"
    assert get_off_diagonal(read(content)) == {"ab": 2, "ba": 2, "bc": 3, "cb": 3}


def test_skani_confidence_interval_is_not_the_value(read):
    rows = "a\tb\t98\t90\t90\tx\tx\t97\t99\nb\tc\t96\t90\t90\tx\tx\t95\t97\n"
    assert get_off_diagonal(read(f"{SKANI_HEADER}\tANI_5_percentile\tANI_95_percentile\n{rows}"))["ab"] == 2


@pytest.mark.parametrize("tail", ["0.5\t0\t9/1000", "99.5\t900\t1000", "99.5\t900\t4\t0\t1\t900\t1\t900\t0\t99"])
def test_tool_output_may_have_numbered_ids(read, tail):
    content = "".join(f"{first}\t{second}\t{tail}\n" for first, second in ["12", "13", "23"])
    assert get_off_diagonal(read(content)) == dict.fromkeys(["12", "13", "21", "23", "31", "32"], 0.5)


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("a,b,1\nb,c,2\n", {"min_coverage": 0.5}, "--min-coverage"),
        ("0,1\n1,0\n", {"min_coverage": 0.5}, "--min-coverage"),
        ("a\tb\t98\t900\t1000\nb\tc\t99\t12\t1000\n", {"min_coverage": 50}, "from 0 to 1"),
        ("a,b,40,9,99,99" + ",1" * 6 + "\nb,c,30,9,99,99" + ",1" * 6 + "\n", {}, "--similarity"),
        ("a,b,300\nb,c,20\n", {"similarity": True}, "largest value is 300"),
        ("x,y\n1,2\n3,4\n5,6\n", {"similarity": True, "metric": None}, "--metric precomputed"),
        ("3\na\nb 1\nc 8 7\n", {"weight": 2}, "--weight"),
        ("3\na\nb 1\nc 8 x\n", {}, "'x'"),
        ("3\na\nb 1\nc NA 7\n", {}, "'c' is missing"),
    ],
)
def test_inapplicable_option_or_invalid_cell_is_rejected(read, content, options, message):
    with pytest.raises(mk.InputError, match=message):
        read(content, **options)
