"""Newick files and `patristic`."""

import io

import numpy as np
import pytest
from Bio import Phylo

import medoidkit as mk
from tests.support.data import DATA
from tests.support.samples import newick, tips


def paths(text, names):
    tree = Phylo.read(io.StringIO(text), "newick")
    return np.array([[tree.distance(a, b) for b in names] for a in names])


@pytest.mark.parametrize("size", [2, 3, 4, 5, 9, 17, 34])
def test_paths_are_biopythons(size):
    text = newick(np.random.default_rng(size), size)
    items = tips(text)
    np.testing.assert_allclose(mk.pairwise(items), paths(text, list(map(str, items))), atol=1e-12)


@pytest.mark.parametrize(
    "text, names, first_row",
    [
        ("((a:1,b:2)90:1,c:3,(d:1):1);", "a b c d", [0, 3, 5, 4]),
        ("[&R] ((a[&x={1,2}]:1, b:[&r=1]2e0)\n:1,\n c: 3):7;\n", "a b c", [0, 3, 5]),
        ("(('a,[1]':1,'it''s':2):1,c:3);", "a,[1] it's c", [0, 3, 5]),
        ("((a,b),c);", "a b c", [0, 2, 3]),
        ("((1:1,2:-0.1):1,3:3);", "1 2 3", [0, 1, 5]),
    ],
)
def test_trees_as_programs_write_them(text, names, first_row):
    items = tips(text)
    assert items == names.split() and mk.pairwise(items)[0].tolist() == first_row


@pytest.mark.parametrize(
    "text, message",
    [
        ("((a:1,b:2):1,c:3", "tree is incomplete"),
        ("(a:1,b:2);\n(a:2,b:1);", "2 trees"),
        ("(a:1,a:2);", "named 'a'"),
        ("(a:1,:2);", "has no name"),
        ("(Homo sapiens:1,b:2);", "single quotes"),
        ("(a:1x,b:2);", "must be a number"),
        ("(a:1 2,b:2);", "must be a number"),
        ("('a'b:1,c:2);", "single quotes"),
        ("(a'b':1,c:2);", "single quotes"),
        ("#NEXUS\nbegin trees; tree a = (a,b); tree b = (b,a); end;", "2 trees"),
        ("#NEXUS\nbegin trees; translate 1 a 2 b; tree t = (1,2); end;", "TRANSLATE entry"),
    ],
)
def test_a_bad_tree_is_refused(text, message):
    with pytest.raises(mk.InputError, match=message):
        tips(text)


@pytest.mark.parametrize(
    "text, expected_names",
    [
        ("('a\\':1,'b':2,c:1);", ["a\\", "b", "c"]),
        ("('it''s':1,'[b;]':2,'1':1)'root';", ["it's", "[b;]", "1"]),
        ("(a:1.,b:  2,c:\n1);", ["a", "b", "c"]),
        ("( a : 1.e0 ,\n\tb[it's] :[&rate=1] 2. , c:+.1E1 ) ;\n", ["a", "b", "c"]),
        (
            "#NEXUS\nBegin trees;\nTranslate\n1 n,\n2 's, w',\n3 e\n;\ntree T = [&R] (3:1,1[&p=1]:2,2:1);\nEnd;",
            ["e", "n", "s, w"],
        ),
        (
            "#nexus\nbegin taxa; taxlabels x 'y z' w; end; begin trees; tree * 'a=b'=(2:1,x:2,3:1); end;",
            ["y z", "x", "w"],
        ),
        (
            "#NEXUS\nbegin taxa; taxlabels 3 1 2; end; begin trees; utree t [&lnP=-1] = (1:1,2:2,3:1); end;",
            ["1", "2", "3"],
        ),
    ],
)
def test_labels_and_branch_lengths_are_parsed(tmp_path, text, expected_names):
    (tmp_path / "input").write_text(text)
    dataset = mk.read(tmp_path / "input")
    assert dataset.ids == expected_names
    assert mk.pairwise(dataset).tolist() == [[0, 3, 2], [3, 0, 3], [2, 3, 0]]


def test_nexus_without_trees_is_refused_by_name(tmp_path):
    (tmp_path / "rows.nex").write_text("#NEXUS\nbegin data; matrix a ACGT b ACGA; end;")
    with pytest.raises(mk.InputError, match="NEXUS"):
        mk.read(tmp_path / "rows.nex")


def test_a_deep_tree():
    size = 20_000
    items = tips("(" * (size - 1) + "t0:1" + "".join(f",t{at}:1):1" for at in range(1, size)) + ";")
    assert mk.pairwise(items[1:], items[:1])[:, 0].tolist() == list(range(2, size + 1))


def test_a_run_writes_the_tree_of_its_medoids_and_assigns_new_tips(command, tmp_path):
    text = newick(np.random.default_rng(0), 40).replace("t7:", "'t 7':")
    (tmp_path / "old.nwk").write_text(text)
    command("cluster", "old.nwk", "-k", 5, "--keep", "t 7", "-o", "out", "--report")
    model = mk.load("out")
    written = (tmp_path / "out/medoids.nwk").read_text()
    np.testing.assert_allclose(paths(written, model.medoid_ids), paths(text, model.medoid_ids), atol=1e-9)

    (tmp_path / "new.nwk").write_text(text.replace("'t 7':", "('t 7':0,new:0.5):"))
    rows = [line.split(",") for line in command("assign", "out", "new.nwk").out.splitlines()]
    assert [(row[2], float(row[3])) for row in rows if row[0] == "new"] == [("t 7", pytest.approx(0.5))]

    (tmp_path / "names.txt").write_text("t3\nt9\n")
    assert len(command("assign", "out", "names.txt").out.splitlines()) == 3
    (tmp_path / "other.nwk").write_text("(x:1,y:1);")
    assert "No tree holds both" in command("assign", "out", "other.nwk", fails=True).err


def test_the_plot_has_a_colour_for_each_cluster():
    result = mk.cluster(tips(newick(np.random.default_rng(0), 40)), 3)
    _, dots, *medoids = result.plot().axes[0].collections
    assert len(medoids) == 3 and len(np.unique(dots.get_facecolors(), axis=0)) == 3


@pytest.mark.skipif(not (DATA / "trees").exists(), reason="needs real data")
def test_the_optimum_of_influenza():
    result = mk.cluster(mk.read(DATA / "trees" / "H1N1_2020.tre"), 10)
    assert result.cost == pytest.approx(1.68883, abs=1e-9) and result.gap == 0
