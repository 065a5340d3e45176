"""`optimal_matching`, against the plain recurrence and TraMineR's published values."""

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from medoidkit.plugin.defaults import Unnamed
from tests.support.data import DATA
from tests.support.running import python
from tests.support.samples import items_of, values

NAMES = ["home", "job", "school"]
COSTS = pd.DataFrame([[0, 1.3, 0.4], [1.3, 0, 1.9], [0.4, 1.9, 0]], NAMES, NAMES)


def naive(items, costs, indel):
    def one(a, b):
        row = [indel * step for step in range(len(b) + 1)]
        for state in a:
            above, row = row, [row[0] + indel]
            for step, other in enumerate(b):
                row.append(min(above[step] + costs[state][other], above[step + 1] + indel, row[-1] + indel))
        return row[-1]

    return np.array([[one(a, b) for b in items] for a in items])


def test_every_form_of_costs(tmp_path):
    items = [*items_of("states"), []]
    expected = naive(items, COSTS.to_dict("index"), 0.7)
    COSTS.to_csv(tmp_path / "costs.csv")
    pairs = {("home", "job"): 1.3, ("school", "home"): 0.4, ("job", "school"): 1.9}
    frames = COSTS, COSTS.iloc[::-1], COSTS.reset_index(), COSTS.reset_index(drop=True)

    for costs in *frames, COSTS.to_dict(), pairs, COSTS.to_numpy(), tmp_path / "costs.csv":
        np.testing.assert_allclose(values(items, "optimal_matching", costs=costs, indel=0.7), expected, atol=1e-12)
    turned = values(items, "optimal_matching", costs=COSTS.to_numpy()[::-1, ::-1], states=NAMES[::-1], indel=0.7)
    np.testing.assert_allclose(turned, expected, atol=1e-12)


def test_costs_that_differ_by_direction():
    items = items_of("states", 40)
    costs = COSTS + np.triu(np.ones((3, 3)), 1)
    found = values(items, "optimal_matching", costs=costs, indel=2)
    np.testing.assert_allclose(found, naive(items, costs.to_dict("index"), 2), atol=1e-12)


def test_the_default_is_the_indel_distance():
    items = items_of("states")
    np.testing.assert_array_equal(values(items, "optimal_matching"), values(items, "indel"))


@pytest.mark.parametrize("options", [{"costs": "rates"}, {"costs": COSTS, "indel": 0.1}, {"normalized": True}])
def test_the_laws(options):
    mk.testing.check_metric(mk.get_metric("optimal_matching", **options), [*items_of("states"), [None, "job"], []])


def test_rates_are_weighted():
    metric = mk.get_metric("optimal_matching", costs="rates", indel=5)
    fitted = mk.cluster(["aab", "ba", "bb"], k=1, metric=metric, weights=[1, 3, 1]).metric
    assert mk.pairwise(["a", "b"], metric=fitted)[0, 1] == pytest.approx(2 - 1 / 2 - 3 / 4)


def test_tables_lists_and_strings_agree():
    lists = [[1, 2, 2, 3], [1, None, 2], [3], [2, 2, 1, 1]]
    expected = values(lists, "optimal_matching")
    assert expected[1].tolist() == [3, 0, 4, 5]
    table = pd.DataFrame(map(pd.Series, lists))
    for items in table, table.to_numpy(), ["1-2-2-3", "1--2", "3", "2-2-1-1"]:
        np.testing.assert_array_equal(values(items, "optimal_matching"), expected)


def test_a_saved_model_meets_new_states(tmp_path):
    metric = mk.get_metric("optimal_matching", costs="rates")
    result = mk.cluster([list("aaab"), list("aaaa"), list("cccc")], k=2, metric=metric)
    result.save(tmp_path / "model")
    assert mk.load(tmp_path / "model").predict([list("xcyc"), list("aazz")]).tolist() == result.labels[[2, 1]].tolist()

    apart = mk.cluster([list("ax"), list("ay")], k=1, metric=metric, candidates=[list("zz"), list("zy")])
    assert apart.distances.tolist() == [3.5, 2]


@pytest.mark.parametrize(
    "items, options, message",
    [
        ([["home"], ["sea"]], {"costs": COSTS}, "position 1.*'sea'"),
        (["ab", "c"], {"costs": {("a", "b"): 1, ("a", "c"): 1}}, "no entry for 'b' and 'c'"),
        (["ab", "b"], {"costs": np.ones((2, 2))}, "for itself"),
        (["aB", "B"], {"costs": 1 - np.eye(2)}, "states="),
        (["ab", "b"], {"costs": "rtaes"}, "neither"),
        (pd.DataFrame({"w": [0.5, 2], "t1": ["a", "b"], "t2": ["a", "a"]}), {}, "'w'.*--weight"),
    ],
)
def test_bad_input(items, options, message):
    with pytest.raises(ValueError, match=message):
        values(items, "optimal_matching", **options)


def test_the_plot_and_the_descriptions():
    result = mk.cluster(["aaab", "aabb", "aab", "cc", "ccc", "cc"], k=2, metric="optimal_matching")
    assert sorted(result.descriptions) == ["a (2) > b (1)", "c (2)"]
    figure = result.plot()
    assert len(figure.axes) == 2 and [label.get_text() for label in figure.legends[0].texts] == ["a", "b", "c"]


def test_the_command(tmp_path):
    rows = ["id,w,sex,t1,t2,t3", "p,2,f,yes,yes,no", "q,1,m,no,yes,maybe", "r,1,f,no,maybe,", "s,1,m,yes,no,no"]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    (tmp_path / "costs.csv").write_text(",yes,no,maybe\nyes,0,2,1\nno,2,0,1\nmaybe,1,1,0")
    options = "--weight w --ignore sex --metric optimal_matching -p costs=costs.csv -p indel=3"
    python("-m", "medoidkit", "cluster", "in.csv", "-k", "1", "-o", "out", *options.split(), cwd=tmp_path)
    assert pd.read_csv(tmp_path / "out" / "assignments.csv")["distance"].tolist() == [0, 3, 6, 2]

    (tmp_path / "costs.csv").unlink()
    python("-m", "medoidkit", "assign", "out/model.medoidkit", "in.csv", "-o", "again.csv", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "again.csv")["distance"].tolist() == [0, 3, 6, 2]


def test_only_its_own_options_select_it():
    table = pd.DataFrame({"t1": ["a", "b", "a"], "t2": ["b", "b", "a"]})
    assert mk.cluster(table, k=1).metric.name == "gower"
    assert mk.cluster(table, k=1, metric=Unnamed({"indel": 2})).metric.name == "optimal_matching"
    with pytest.raises(ValueError, match="no option 'normalized'"):
        mk.cluster(table, k=1, metric=Unnamed({"normalized": True}))


@pytest.mark.skipif(not (DATA / "states").exists(), reason="needs the real data")
def test_the_values_of_traminer():
    careers = mk.read(DATA / "states" / "mvad.csv", weight="weight")
    learned = mk.cluster(careers, k=1, metric=mk.get_metric("optimal_matching", costs="rates", indel=1)).metric
    published = pd.read_csv(DATA / "states" / "mvad_sm.csv", index_col=0)
    np.testing.assert_allclose(learned.state["costs"][:-1, :-1], published, atol=1e-13, rtol=0)

    for metric in learned, mk.get_metric("optimal_matching", costs=published, indel=1):
        matrix = mk.pairwise(careers, metric=metric)
        assert matrix[0, 1] == pytest.approx(138.544411, abs=5e-7)
        assert matrix.sum() == pytest.approx(42_957_015.7627, abs=5e-5)


@pytest.mark.parametrize(
    "items", [["aabab", "bbab", "ab"], pd.DataFrame(map(pd.Series, map(list, ["aabab", "bbab", "ab"])))]
)
def test_default_indel_is_half_the_largest_transition_rate_cost(items):
    cost = 2 - 4 / 5 - 2 / 3
    expected = naive(["aabab", "bbab", "ab"], {"a": {"a": 0, "b": cost}, "b": {"a": cost, "b": 0}}, cost / 2)
    np.testing.assert_allclose(values(items, "optimal_matching", costs="rates"), expected, atol=1e-12)


def test_normalized_divides_by_length_times_indel():
    assert values(["aaaaaaa", "aaaaba"], "optimal_matching", costs=4, normalized=True)[0, 1] == pytest.approx(6 / 14)


def test_default_indel_is_positive_when_substitutions_are_free():
    assert values(["abab", "ba"], "optimal_matching", costs="rates")[0, 1] == 2
