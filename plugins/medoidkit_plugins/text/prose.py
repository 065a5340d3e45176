"""Distinguishes prose, which is compared by subject, from names and addresses, which are compared by spelling."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterable

from medoidkit.plugin.words import UNSPACED
from medoidkit_plugins.text.function_words import SENTENCE_WORDS

_PREFIX_LENGTH = 1000  # characters of each text that are examined

# Median word counts.
_MIN_HEADLINE_WORDS = 4  # with function words
_MIN_SENTENCE_WORDS = 5  # with sentence case
_MIN_UNCASED_WORDS = 8  # with neither
_MAX_RECORD_WORDS = 24

_MIN_FUNCTION_WORD_TEXTS = 0.2  # fraction of the texts
_MIN_FIELD_TOKENS = 0.2  # fraction of the tokens that contain a digit or end a field
_MIN_NUMBERED_TEXTS = 0.7  # fraction of the texts that contain a digit
_MIN_LOWERCASE_WORDS = 0.65  # fraction of the cased words after the first, in sentence case

_FIELD_TOKEN = re.compile(r"\d|[,;|]")
_DIGIT = re.compile(r"\d")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_FIRST_KANA = "\u3040"
_CJK_PARTICLE = re.compile(r"[的了是我不在将请をがはにで]|ます|ません|です|[을를는]\b|에서|니다")


def is_prose(texts: list[str]) -> bool:
    """Whether a sample of strings consists of sentences, headlines or documents.

    Evidence is tried from strongest to weakest: length, function words, field structure, letter case.
    """
    texts = [text[:_PREFIX_LENGTH] for text in texts if text.strip()]
    word_count = statistics.median(map(_count_words, texts)) if texts else 0
    if word_count < _MIN_HEADLINE_WORDS:
        return False
    if word_count > _MAX_RECORD_WORDS or _has_function_words(texts):
        return True

    field_token_count = sum(bool(_FIELD_TOKEN.search(token)) for text in texts for token in text.split())
    if field_token_count >= _MIN_FIELD_TOKENS * sum(map(_count_words, texts)):
        return False

    is_lowercase = [
        word.islower() for text in texts for word in text.split()[1:] if word[0].isupper() or word[0].islower()
    ]
    has_capitals = _compute_fraction(text != text.lower() for text in texts) > 0.5
    is_cased = has_capitals and len(is_lowercase) >= len(texts)
    if is_cased and _compute_fraction(is_lowercase) >= _MIN_LOWERCASE_WORDS:
        return word_count >= _MIN_SENTENCE_WORDS
    if _compute_fraction(bool(_DIGIT.search(text)) for text in texts) >= _MIN_NUMBERED_TEXTS:
        return False
    return word_count >= _MIN_UNCASED_WORDS


def _has_function_words(texts: list[str]) -> bool:
    """The most frequent function word does not count, since it can be a constant field, such as the state "IN"."""
    word_sets = list(map(_find_function_words, texts))
    frequencies = Counter(word for word_set in word_sets for word in sorted(word_set))
    most_frequent = {word for word, _ in frequencies.most_common(1)}
    return _compute_fraction(bool(word_set - most_frequent) for word_set in word_sets) >= _MIN_FUNCTION_WORD_TEXTS


def _find_function_words(text: str) -> set[str]:
    """A function word precedes another word. A state code, such as "AS", precedes a postal code or nothing."""
    tokens = {token for token, next_token in itertools.pairwise(text.lower().split()) if not next_token[0].isdigit()}
    return (tokens & SENTENCE_WORDS) | set(_CJK_PARTICLE.findall(text))


def _count_words(text: str) -> int:
    """In a script without spaces, a word is two Han or kana characters, or five letters of an alphabet such as Thai."""
    characters = [] if text.isascii() else _UNSPACED_CHARACTER.findall(text)
    letter_count = sum(character < _FIRST_KANA for character in characters)
    return len(text.split()) + (len(characters) - letter_count) // 2 + letter_count // 5


def _compute_fraction(conditions: Iterable[bool]) -> float:
    return statistics.fmean(conditions)
