import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import medoidkit as mk
from tests.support.samples import blobs, items_of

ESTIMATORS = [mk.KMedoids, mk.CLARA, mk.CLARANS]


def get_expected_failures(estimator):
    reason = "as for KMeans, shuffled rows may select another of several optimal solutions"
    failures = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    if estimator.metric == "precomputed":
        return {
            "check_clustering": "it ignores the pairwise tag and fits a 50 x 2 X, which check_nonsquare_error forbids"
        }
    return failures


@parametrize_with_checks(
    [*(each() for each in ESTIMATORS), mk.KMedoids(metric="cosine"), mk.KMedoids(metric="precomputed")],
    expected_failed_checks=get_expected_failures,
)
def test_conformance(estimator, check):
    check(estimator)


def test_it_is_a_thin_layer():
    points, weights = blobs(), np.arange(300) % 4
    model, result = mk.KMedoids(3).fit(points, sample_weight=weights), mk.cluster(points, 3, weights=weights)
    assert model.inertia_ == result.cost == pytest.approx(-model.score(points, sample_weight=weights))
    np.testing.assert_array_equal(model.cluster_centers_, points[model.medoid_indices_])
    np.testing.assert_array_equal(model.transform(points).argmin(axis=1), result.labels)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    "kind, metric", [("strings", "levenshtein"), ("series", "dtw"), ("tables", "gower"), ("documents", None)]
)
def test_any_items_and_pickling(estimator, kind, metric):
    model = estimator(3, metric=metric)
    labels = model.fit_predict(items_of(kind))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(items_of(kind)), labels)


def test_pipelines_and_grid_search():
    search = GridSearchCV(make_pipeline(StandardScaler(), mk.KMedoids()), {"kmedoids__n_clusters": [1, 3]}, cv=2)
    assert search.fit(blobs()).best_params_ == {"kmedoids__n_clusters": 3}
    on_matrix = GridSearchCV(mk.KMedoids(metric="precomputed"), {"n_clusters": [1, 3]}, cv=2).fit(mk.pairwise(blobs()))
    assert on_matrix.best_params_ == {"n_clusters": 3} and on_matrix.best_estimator_.cluster_centers_ is None


@pytest.mark.parametrize("init", ["random", "heuristic", "k-medoids++", "build", blobs()[:3]])
@pytest.mark.parametrize("method", ["pam", "alternate"])
def test_scikit_learn_extra_programs(method, init):
    model = mk.KMedoids(
        n_clusters=3, metric="l1", method=method, init=init, max_iter=50, random_state=np.random.RandomState(0)
    )
    frame = pd.DataFrame(blobs(), columns=["x", "y"])
    assert model.fit(frame).cluster_centers_.shape == (3, 2) and 1 <= model.n_iter_ <= 50
    assert model.inertia_ == pytest.approx(abs(blobs() - model.cluster_centers_[model.predict(frame)]).sum())


def test_clara_arguments_and_callables():
    clara = mk.CLARA(3, n_sampling=40, n_sampling_iter=2, random_state=0, metric=lambda a, b: abs(a - b).sum())
    assert np.bincount(clara.fit(blobs()).labels_).tolist() == [100] * 3
    assert np.bincount(clara.fit(blobs().tolist()).labels_).tolist() == [100] * 3


def test_too_few_distinct_items_only_warn():
    with pytest.warns(ConvergenceWarning, match="2 distinct"):
        model = mk.KMedoids(3).fit([[0], [0], [0], [5]])
    assert model.labels_.tolist() == [0, 0, 0, 1] and model.transform([[1]]).tolist() == [[1, 4, 1]]


def test_max_iter_warns_when_it_cuts_the_search_short():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        mk.KMedoids(20, method="pam", init="random", max_iter=1).fit(blobs())


def test_a_function_takes_metric_params(tmp_path):
    def gap(a, b, power=1):
        return (abs(a - b) ** power).sum()

    model = mk.KMedoids(1, metric=gap, metric_params={"power": 2}).fit([[0], [2], [5]])
    assert model.inertia_ == 13
    model.model_.save(tmp_path / "model")
    assert mk.load(tmp_path / "model", metric=gap).transform(np.array([[6]])).tolist() == [[16]]
    with pytest.raises(TypeError, match="cannot take pwoer"):
        mk.KMedoids(1, metric=gap, metric_params={"pwoer": 2}).fit([[0], [2]])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "hamming", "jaccard", "gower", "dtw", "kl", None])
def test_the_centres_of_a_numeric_frame_are_an_array(metric):
    frame = pd.DataFrame({"a": [1, 2, 9, 8], "b": [0.5, 1, 7, 0]})
    model = mk.KMedoids(2, metric=metric).fit(frame)
    assert type(model.cluster_centers_) is np.ndarray
    np.testing.assert_array_equal(model.cluster_centers_, frame.to_numpy()[model.medoid_indices_])


def test_a_dataset_is_taken_like_its_items():
    dataset = mk.Dataset(np.array([[0.0, 0], [0, 1], [0, 2], [9, 9]]), ids=list("abcd"), weights=np.array([5, 1, 1, 1]))
    fitted = mk.KMedoids(2).fit(dataset)
    assert fitted.cluster_centers_.tolist() == [[0, 0], [9, 9]] and fitted.predict(dataset).tolist() == [0, 0, 0, 1]
    with pytest.raises(mk.InputError, match="euclidean"):
        mk.KMedoids(1).fit(mk.Dataset(["cat", "cot"], ids=["a", "b"]))


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("metric", ["precomputed", mk.get_metric("precomputed")], ids=["name", "instance"])
def test_cross_validation_on_a_matrix_equals_that_on_the_points(estimator, metric):
    points = blobs(60)
    scores = cross_val_score(estimator(3, metric=metric), mk.pairwise(points), cv=3, error_score="raise")
    np.testing.assert_allclose(scores, cross_val_score(estimator(3), points, cv=3), rtol=1e-6)


@pytest.mark.parametrize("convert", [pd.DataFrame, np.asarray, lambda frame: frame.to_numpy().tolist()])
def test_the_error_for_a_mixed_table_names_gower(convert):
    frame = pd.DataFrame({"size": [1.5, 2.5, 9.0, 8.0], "color": ["red", "red", "blue", "blue"]})
    with pytest.raises(ValueError, match='metric="gower"'):
        mk.KMedoids(2).fit(convert(frame))


def test_a_precomputed_matrix_may_hold_inf_and_have_candidates():
    model = mk.KMedoids(2, metric="precomputed").fit([[1, np.inf], [2, 5], [np.inf, 1]], candidates=range(2))
    assert model.inertia_ == 4
    assert model.predict([[np.inf, 7]]).tolist() == [1]
