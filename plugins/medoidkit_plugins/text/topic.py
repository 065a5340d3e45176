"""The cosine distance between documents in a reduced, smoothed TF-IDF space.

Two short documents on one topic often share no word, so the medoids of plain TF-IDF are little better than chance.
Here a document is reduced by latent semantic analysis, and then replaced by the mean of its nearest fitted documents.
"""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.jit.fold import Products, fold, tiling
from medoidkit.plugin import Metric, require
from medoidkit.plugin.words import words
from medoidkit_plugins.text import tfidf
from medoidkit_plugins.text.cosine import Directions, batches, cosine_block
from medoidkit_plugins.text.function_words import ENGLISH_STOP_WORDS

_DOCUMENTS, _LANDMARKS, _WORDS = 20_000, 8_000, 20_000  # the most that is learned from, and kept
_SMOOTHINGS = 3
_OWN_SHARE = 0.2  # of a document's own vector, which keeps those with the same neighbours apart
_MAX_DOCUMENT_FREQUENCY = 0.95  # a word in nearly all documents is boilerplate, and distinguishes none
_MARKUP = re.compile(r"</?[A-Za-z][^<>]{0,500}>|https?://\S+|\bquot;")


@dataclass(frozen=True, kw_only=True)
class Topic(Metric):
    """What documents are about: the cosine distance in a reduced TF-IDF space, smoothed over similar documents.

    dimensions: of the reduced space; fewer are used for a small corpus.
    neighbors: how many similar documents each one is averaged over; fewer are used for a small corpus.
    stop_words: the words to ignore: "english" for English function words, a list of words, or None.
    """

    kinds = ("documents", "strings")
    symmetric = True
    thread_safe = True
    upper_bound = 2.0

    dimensions: int = 100
    neighbors: int = 60
    stop_words: Any = "english"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            1 <= self.dimensions <= 1000 and self.neighbors >= 0, "dimensions runs from 1 to 1000, neighbors from 0."
        )
        if self.stop_words is None or (isinstance(self.stop_words, str) and self.stop_words == "english"):
            return
        is_word_list = isinstance(self.stop_words, Collection) and not isinstance(self.stop_words, str)
        require(
            is_word_list and all(isinstance(word, str) for word in self.stop_words),
            f"stop_words must be 'english', a list of words such as ['dear'], or None; not {self.stop_words!r}.",
        )
        vars(self)["stop_words"] = sorted(map(str, self.stop_words))  # plain data, for the model file

    def _get_stop_words(self) -> frozenset[str]:
        if self.stop_words == "english":
            return ENGLISH_STOP_WORDS
        return frozenset(words(" ".join(self.stop_words or ())))

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        from sklearn.utils.extmath import randomized_svd

        texts = _evenly(sorted({text for batch in batches(items) for text in batch}), _DOCUMENTS)
        counts, vocabulary = _count_informative_words(texts, self._get_stop_words())
        idf = tfidf.inverse_frequencies(counts, np.ones(len(texts)))
        rows = tfidf.weighted(counts, idf, damped=True)
        dimensions = min(self.dimensions, max(len(texts) // 4, min(len(texts), 8)), rows.shape[1])
        _, strengths, axes = randomized_svd(rows, dimensions, random_state=0)
        axes = (axes.T * np.sqrt(strengths)).astype(np.float32)  # the main directions count for more
        landmarks = _units(rows[_evenly(np.arange(len(texts)), _LANDMARKS)] @ axes).astype(np.float32)
        smoothed = landmarks
        if (neighbors := self._neighbors(landmarks, landmarks)) is not None:
            for _ in range(_SMOOTHINGS - 1):
                smoothed = _units(neighbors @ smoothed)
            smoothed = (smoothed - smoothed.mean(axis=0)).astype(np.float32)
        return self.learned(vocabulary=vocabulary, idf=idf, axes=axes, landmarks=landmarks, smoothed=smoothed)

    def prepare(self, items: Any) -> Directions:
        return Directions.of(np.concatenate([self._embed(batch) for batch in batches(items)]), items)

    def _embed(self, texts: list[str]) -> np.ndarray:
        counts, _ = tfidf.count_words(list(map(_without_markup, texts)), self.state["vocabulary"])
        vectors = _units(tfidf.weighted(counts, self.state["idf"], damped=True) @ self.state["axes"])
        neighbors = self._neighbors(vectors, self.state["landmarks"])
        return vectors if neighbors is None else _units(neighbors @ self.state["smoothed"]) + _OWN_SHARE * vectors

    def _neighbors(self, vectors: np.ndarray, landmarks: np.ndarray) -> Any:
        """A sparse matrix of each vector's likeness to its nearest landmarks; None for too small a corpus."""
        from scipy import sparse

        count = min(self.neighbors, len(landmarks) // 20)
        landmarks = landmarks.astype(float)
        if count < 2:
            return None
        nearest = np.empty((len(vectors), count), np.intp)
        likeness = np.empty((len(vectors), count))
        for start in range(0, len(vectors), 128):
            span = slice(start, start + 128)
            block = fold(Products(), landmarks, vectors[span]).T
            nearest[span] = np.argpartition(block, -count)[:, -count:]
            likeness[span] = np.take_along_axis(block, nearest[span], 1).clip(0)
        entries = likeness.ravel(), nearest.ravel(), np.arange(len(vectors) + 1) * count
        return sparse.csr_array(entries, (len(vectors), len(landmarks)))

    def generate_null_items(self, items: Any, random: np.random.Generator) -> list[str]:
        """Shuffle the words across documents, which preserves word frequencies and document lengths."""
        documents = [words(_without_markup(text)) for text in items]
        tokens = np.array([word for document in documents for word in document], object)
        offsets = np.cumsum(list(map(len, documents)))[:-1]
        return [" ".join(document) for document in np.split(random.permutation(tokens), offsets)]

    def tiling(self, packed: Directions) -> tuple[int, int]:
        return tiling(packed.units.shape[1])

    def eligible(self, packed: Directions) -> np.ndarray:
        return packed.blank == 0

    def cross(self, items: Directions, medoids: Directions) -> np.ndarray:
        return cosine_block(items, medoids)


def _without_markup(text: str) -> str:
    """Tags and links say where a text was published, not what it is about."""
    return _MARKUP.sub(" ", html.unescape(text)) if "<" in text or ";" in text or "://" in text else text


def _count_informative_words(texts: list[str], stop_words: frozenset[str]) -> tuple[Any, list[str]]:
    """Count the most frequent words, except numbers, `stop_words` and, in a large corpus, those in one or all texts."""
    counts, vocabulary = tfidf.count_words(list(map(_without_markup, texts)))
    found_in = (counts > 0).sum(axis=0)[: len(vocabulary)]
    useful = np.array([word not in stop_words and not word.isdigit() for word in vocabulary], bool)
    if len(texts) >= 100:
        useful &= (found_in > 1) & (found_in <= _MAX_DOCUMENT_FREQUENCY * len(texts))
    columns = np.flatnonzero(useful) if useful.any() else np.arange(len(vocabulary))
    columns = np.sort(columns[np.argsort(-found_in[columns], kind="stable")[:_WORDS]])
    return counts[:, columns if len(columns) else [0]], [vocabulary[column] for column in columns]


def _evenly(things: Any, most: int) -> Any:
    return things if len(things) <= most else [things[at * len(things) // most] for at in range(most)]


def _units(vectors: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.divide(vectors, norms, out=np.zeros_like(vectors), where=norms > 1e-9)
