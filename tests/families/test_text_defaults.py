"""Prose detection, the stop words of `topic`, and the null reference of `choose_k`."""

import csv
import itertools

import numpy as np
import pytest

import medoidkit as mk
from medoidkit.plugin.registry import kinds_of
from tests.support.cases import needs_data
from tests.support.data import DATA
from tests.support.samples import items_of

PROSE = {
    "headlines": ["Oil prices climb after storm", "Senate to vote on budget", "United win at home", "Fed holds rates"],
    "numbered tickets": ["order 123 has not arrived", "my invoice 88 is wrong", "where is parcel 4410 now"],
    "German": ["Bahn streikt nach Ostern weiter", "Regierung hat keine Mehrheit", "Preise sind stark gestiegen"],
    "Russian": ["Банк не снизил ставку", "Цены на нефть выросли", "Команда вышла из группы"],
    "Hungarian": ["Emelkedik az olaj világpiaci ára", "Holnap erős vihar érkezik nyugatról"],
    "Chinese": ["我的包裹还没有送到", "银行在今天降低了利率", "这不是我订购的商品"],
}
NAMES = {
    "addresses": ["Ann Lee, 12 Oak Street, Fort Wayne, IN 46802", "Bo Diaz, 7 North Elm Road, South Bend, IN 46601"],
    "unpunctuated": ["Ann Lee 12 Oak Street North Fort Wayne Indiana", "Bo Diaz 7 North Elm Road South Bend Indiana"],
    "French": ["Jean Roux, 12 rue de la Paix, 75002 Paris", "Anne Petit, 3 avenue du Parc, 69006 Lyon"],
    "Japanese": ["東京都千代田区丸の内1丁目2番3号", "大阪府大阪市北区梅田3丁目1番1号"],
    "companies": ["First National Bank of Omaha", "Smith and Sons Trading Company", "Acme Global Logistics Ltd"],
    "products": ["Rustic Oak Desk Lamp for Kids", "Steel Office Chair with Armrests", "Galaxy S21 Ultra 128GB Black"],
}


def get_default_metric_name(texts):
    return next(kinds_of(texts)).metric


def fit_vocabulary(texts, **options):
    return mk.get_metric("topic", **options).fit(texts, np.ones(len(texts))).state["vocabulary"]


def has_no_structure_note(choice):
    return any("no real structure" in note for note in choice.notes)


@pytest.mark.parametrize("name", PROSE)
def test_short_prose_gets_topic(name):
    assert get_default_metric_name(PROSE[name]) == "topic"


@pytest.mark.parametrize("convert_case", [str, str.lower, str.upper])
@pytest.mark.parametrize("name", NAMES)
def test_names_get_levenshtein(name, convert_case):
    assert get_default_metric_name(list(map(convert_case, NAMES[name]))) == "levenshtein"


@needs_data
@pytest.mark.parametrize(
    ("path", "columns", "expected"),
    [("text/ag_news_test.csv", slice(1, 2), "topic"), ("strings/world-cities.csv", slice(3), "levenshtein")],
)
def test_default_metric_of_real_texts(path, columns, expected):
    with open(DATA / path, encoding="utf-8") as file:
        assert get_default_metric_name([", ".join(row[columns]) for row in csv.reader(file)]) == expected


def test_topic_separates_tickets_by_a_single_content_word():
    subjects = ["bill", "amount", "interest", "top up"]
    templates = ["what is the {} on this", "why was my {} there", "about the {} that I have"]
    tickets = [template.format(subject) for subject, template in itertools.product(subjects, templates)]
    labels = mk.cluster(tickets, 4, metric="topic").labels.reshape(4, 3)
    assert sorted(labels.tolist()) == [[label] * 3 for label in range(4)]


def test_topic_keeps_the_subject_of_most_documents():
    assert "bill" in fit_vocabulary([f"{'bill' if index % 5 else 'parcel'} case {index}" for index in range(200)])


@pytest.mark.parametrize(
    ("stop_words", "expected"),
    [("english", ["bill", "dear"]), (None, ["bill", "dear", "the"]), ({"Dear"}, ["bill", "the"])],
)
def test_stop_words_option(stop_words, expected):
    assert fit_vocabulary(["dear the bill", "the bill"], stop_words=stop_words) == expected


def test_stop_words_are_saved(tmp_path):
    mk.cluster(items_of("documents"), 3, metric=mk.get_metric("topic", stop_words={"rain"})).save(tmp_path / "model")
    assert mk.load(tmp_path / "model").metric.stop_words == ["rain"]


@pytest.mark.parametrize("stop_words", ["german", 3, [1]])
def test_invalid_stop_words_are_rejected(stop_words):
    with pytest.raises(ValueError, match="stop_words must be"):
        mk.get_metric("topic", stop_words=stop_words)


@pytest.mark.parametrize("document_count", [60, 300])
def test_choose_k_finds_no_structure_in_shuffled_words(document_count):
    tokens = np.random.default_rng(1).permutation(" ".join(items_of("documents", document_count)).split())
    documents = list(map(" ".join, tokens.reshape(document_count, -1)))
    assert has_no_structure_note(mk.choose_k(documents, [3, 8], metric="topic"))


def test_choose_k_finds_real_topics():
    choice = mk.choose_k(items_of("documents", 60), range(1, 5))
    assert choice.k == 3
    assert not has_no_structure_note(choice)


def test_unsmoothed_metric_has_no_null_silhouette():
    assert "null_silhouette" not in mk.choose_k(items_of("documents"), [2, 3], metric="cosine").rows[0]
