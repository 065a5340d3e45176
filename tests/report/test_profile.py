"""The profile of the clusters, against pandas."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from medoidkit.plugin import profile as profiling
from medoidkit.report.plots import as_png


def customers(size=300, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "customer_id": np.arange(size) + 1000,
            "age": random.integers(18, 80, size).astype(float),
            "plan": random.choice(["app", "shop", "phone"], size),
            "paid": random.random(size) < 0.4,
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, size), "D"),
            "remark": [f"remark number {at % (size - 5)}" for at in range(size)],
            "left": random.choice(["yes", "no"], size),
        }
    )
    table.loc[::7, "age"] = np.nan
    table.loc[::11, "plan"] = None
    return table


def explained_by_least_squares(values, labels, weights):
    values = np.asarray(values, float).reshape(len(labels), -1) * np.sqrt(weights)[:, None]

    def residual(design):
        design = np.asarray(design, float) * np.sqrt(weights)[:, None]
        return ((values - design @ np.linalg.lstsq(design, values)[0]) ** 2).sum()

    return 1 - residual(pd.get_dummies(labels)) / residual(np.ones((len(labels), 1)))


@pytest.mark.parametrize("dense_cells", [0, 10**6])
def test_means_shares_and_explained_are_weighted(monkeypatch, dense_cells):
    monkeypatch.setattr(profiling, "_DENSE_CELLS", dense_cells)
    table = customers()
    weights = np.random.default_rng(1).integers(0, 5, len(table))
    metric = mk.get_metric("gower", weights={"left": 0, "remark": 0, "customer_id": 0})
    result = mk.cluster(table, 4, metric=metric, weights=weights)
    profile = result.profile()

    assert list(profile.columns) == ["all", 0, 1, 2, 3, "explained"]
    assert {label.partition(" = ")[0] for label in profile.index} == {"age", "plan", "paid", "since", "left"}

    copies = table.assign(cluster=result.labels).loc[table.index.repeat(weights)]
    for name, part in [("all", copies), *copies.groupby("cluster")]:
        assert profile.loc["age", name] == pytest.approx(part.age.mean())
        assert profile.loc["plan = app", name] == pytest.approx((part.plan.dropna() == "app").mean())
        assert profile.loc["left = yes", name] == pytest.approx((part.left == "yes").mean())
        assert abs(profile.loc["since", name] - part.since.mean()) <= pd.Timedelta("1s")

    for label, name, values in ("age", "age", table.age), ("plan = app", "plan", pd.get_dummies(table.plan)):
        known = table[name].notna().to_numpy()
        expected = explained_by_least_squares(values[known], result.labels[known], weights[known])
        assert profile.loc[label, "explained"] == pytest.approx(expected)


def test_an_empty_cluster_has_no_means(tmp_path):
    items = pd.DataFrame({"x": [0.0, 1, 10, 11], "kind": list("aabb")})
    candidates = pd.DataFrame({"x": [0.5, 10.5, 5], "kind": list("abc")})
    result = mk.cluster(items, 3, candidates=candidates)

    assert sorted(result.profile().loc["x", [0, 1]]) == [0.5, 10.5]
    assert np.isnan(result.profile().loc["x", 2])
    result.report(tmp_path / "page.html")
    assert "<h2>Profile" in (tmp_path / "page.html").read_text()


def test_other_kinds_have_a_profile_or_an_empty_one():
    assert sorted(mk.cluster([[0, 1], [2, 1], [10, 1], [14, 1]], 2).profile().loc["feature 0", [0, 1]]) == [1, 12]
    assert mk.cluster(["a", "b", "bb"], 2).profile().empty
    assert mk.cluster(1 - np.eye(3), 2, metric="precomputed").profile().empty


def test_the_heat_map_has_numbers_and_fits_a_screen():
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"$c_{at}$": random.choice(list("abcdef"), 400) for at in range(40)})
    result = mk.cluster(table, 30)
    figure = result.plot()

    assert figure.get_size_inches()[1] <= 5.5
    assert len(figure.axes[0].texts) == figure.axes[0].images[0].get_array().size
    assert as_png(figure)


def test_a_printed_medoid_has_its_column_names():
    table = customers().drop(columns="customer_id")
    assert "age=" in str(mk.cluster(table[["age", "plan"]], 2))
    assert str(mk.cluster(table, 2)).splitlines()[5].split() == ["cluster", *table.columns]


def test_clusters_csv(command, tmp_path):
    pd.DataFrame({"id": ["=a", "=b", "=c", "=d"], "x": [0, 1, 4, 50], "n": [1, 2, 1, 1]}).to_csv("t.csv", index=False)
    command("cluster", "t.csv", "-k", "2", "--weight", "n", "--metric", "euclidean", "-o", "out")
    assert (tmp_path / "out" / "clusters.csv").read_text().splitlines() == [
        "cluster,size,weight,medoid_id,mean,max",
        "0,3,4.0,'=b,1.0,3.0",
        "1,1,1.0,'=d,0.0,0.0",
    ]


def embedded():
    texts = [f"{topic} in story {at}, as told on the day" for at in range(15) for topic in ("heavy rain", "late goal")]
    vectors = np.random.default_rng(0).normal(size=(30, 8)) + 10 * (np.arange(30) % 2)[:, None]
    return texts, vectors


def test_vectors_are_summarised_by_their_texts():
    texts, vectors = embedded()
    labels = np.arange(30)[::-1]
    result = mk.cluster(mk.Dataset(vectors, pd.Series(range(100, 130), labels), texts=pd.Series(texts, labels)), 2)
    summary = result.summary()

    assert [each["medoid"] for each in summary["clusters"]] == [texts[at] for at in result.medoid_indices]
    assert all(each["item"] == texts[int(each["id"]) - 100] for each in summary["worst"])
    assert "rain" in result.descriptions[result.labels[0]]
    with pytest.raises(mk.InputError, match="29 texts for 30"):
        mk.Dataset(vectors, range(30), texts=texts[1:])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("has_label", [False, True])
def test_a_file_of_embeddings_is_summarised_by_its_documents(command, tmp_path, suffix, has_label):
    texts, vectors = embedded()
    texts[4] = texts[2]
    table = pd.DataFrame({"id": [f"d{at}" for at in range(30)], "body": texts, "embedding": vectors.tolist()})
    if has_label:
        table["desk"] = ["weather", "sport"] * 15
    writers = {
        "csv": lambda path: table.to_csv(path, index=False),
        "parquet": table.to_parquet,
        "jsonl": lambda path: table.to_json(path, orient="records", lines=True),
    }
    writers[suffix](f"docs.{suffix}")
    column = ["--column", "embedding"] if has_label else []
    command("cluster", f"docs.{suffix}", *column, "-k", "2", "-o", "out", "--report")
    command("assign", "out", f"docs.{suffix}")

    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    page = (tmp_path / "out" / "report.html").read_text()
    medoids = mk.read(f"out/medoids.{suffix}", column="embedding")
    assert summary["metric"] == "euclidean"
    assert ("<strong>desk" in page) == has_label
    for each, text, vector in zip(summary["clusters"], medoids.texts, medoids.items, strict=True):
        position = int(each["medoid_id"][1:])
        assert each["medoid"] == text == texts[position]
        assert text in page
        np.testing.assert_allclose(vector, vectors[position], atol=1e-9)


def test_a_cut_vector_is_refused_with_its_line(tmp_path):
    (tmp_path / "v.csv").write_text("name,v\na,[0.5 1. 2e-1]\nb,[1.5 2 3 ... 4]\n")
    with pytest.raises(mk.InputError, match=r"line 3.*no complete list"):
        mk.read(tmp_path / "v.csv", column="v")


def test_a_file_is_shown_as_typed_and_its_ignored_columns_are_profiled(tmp_path):
    lines = ["code,loan,price,left,dose,remark,ticket_id"]
    lines += [f"007,yes,1.50,yes,<5,first remark {at},{at}" for at in range(20)]
    lines += [f"012,no,9.00,{'yes' if at < 3 else 'no'},{at},other remark {at},{at + 20}" for at in range(12)]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    dataset = mk.read(tmp_path / "t.csv", ignore=["left", "dose", "remark", "ticket_id"])
    result = pickle.loads(pickle.dumps(mk.cluster(dataset, 2)))

    assert result.summary()["clusters"][0]["row"] == {"code": "007", "loan": "yes", "price": "1.50"}
    assert result.profile().loc["left = yes", [0, 1]].tolist() == [1, 0.25]
    assert result.profile().loc["loan = no", [0, 1, "explained"]].tolist() == [0, 1, 1]
    assert {trait.column for trait in result.traits} == {"code", "loan", "price", "left", "dose"}


def test_short_titles_are_both_ids_and_texts(tmp_path):
    titles = [f"story number {at}" for at in range(30)]
    pd.DataFrame({"title": titles, "v": embedded()[1].tolist()}).to_csv(tmp_path / "t.csv", index=False)
    assert mk.read(tmp_path / "t.csv").texts == titles


def test_items_without_a_cluster_are_profiled_apart():
    result = mk.cluster(pd.DataFrame({"x": [0.0, 1, 2, 50, 90]}), 1, metric="euclidean", max_distance=5)
    assert result.profile().loc["x", ["all", 0, -1]].tolist() == pytest.approx([28.6, 1, 70])
