"""Finding a term in a sentence, and its translation in another, whatever their inflection."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

import snowballstemmer

from corpick.screening.words import fold_text
from corpick.text.language_codes import get_base_language
from corpick.text.unicode import find_common_prefix

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
"""Scripts that put no space after a word, or none before its particles."""
_WORD = re.compile(
    rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[^\W_]|[\u0300-\u036f\u0900-\u0963\u0981-\u0df3])+[+#]{{0,2}}"
)
_SNOWBALL = """
ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english es:spanish et:estonian
eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi hu:hungarian hy:armenian id:indonesian
it:italian lt:lithuanian nb:norwegian ne:nepali nl:dutch no:norwegian pl:polish pt:portuguese
ro:romanian ru:russian sr:serbian sv:swedish ta:tamil tr:turkish
"""
_STEMMERS = dict(entry.split(":") for entry in _SNOWBALL.split())
_MIN_ROOT_LENGTH, _DISTINCTIVE_ROOT_LENGTH = 3, 5
_VOWELS = "aeiouyаеиоуыэюяіьйαεηιουω"


def split_words(text: str) -> list[str]:
    """Return the words of `text`. In scripts without spaces, each character is a word."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


@lru_cache(200_000)
def stem_word(word: str, language: str) -> str:
    """Return the Snowball stem or, if `language` has no stemmer, `word` without final vowels."""
    stemmer = _get_stemmer(get_base_language(language))
    return fold_text(stemmer(word.lower())) if stemmer else _strip_final_vowels(fold_text(word))


def get_word_root(word: str, language: str) -> str:
    """Return the prefix that the inflected forms of `word` share, unless a vowel changes."""
    common_prefix = find_common_prefix([fold_text(word), stem_word(word, language)])
    return word[: max(len(_strip_final_vowels(common_prefix)), _MIN_ROOT_LENGTH)]


def is_inflection_of(word: str, term: str, language: str) -> bool:
    """Return whether `word` inflects `term` of the same stem: "accounts", not "accounting"."""
    if term.isupper() and len(term) > 1:
        return word.startswith(term)  # "IT" is not "it"
    max_suffix_length = 2 if get_base_language(language) == "en" else 4
    return -1 <= len(word) - len(term) <= max_suffix_length


class TranslationMatcher:
    """An approved translation. Its words may be inflected, in compounds, and in any order."""

    def __init__(self, text: str, language: str) -> None:
        self._language = language
        runs = re.findall(rf"[{_UNSPACED}]+|[^\s{_UNSPACED}]+", text)
        words = [*chain(*([run] if _is_unspaced(run) else split_words(run) for run in runs))]
        # Articles and prepositions change with the sentence, as "de" does to "du".
        words = [word for word in words if len(word) > 2 or not word.islower()] or words or [text]
        self._patterns = [_compile_word_pattern(word, language) for word in words]
        self._stems = [stem_word(word, language) for word in words]

    def is_in(self, text: str) -> bool:
        folded_text = fold_text(text)
        return all(
            pattern.search(folded_text)
            or any(stem_word(word, self._language) == stem for word in split_words(text))
            for pattern, stem in zip(self._patterns, self._stems, strict=True)
        )


def _compile_word_pattern(word: str, language: str) -> re.Pattern[str]:
    folded_word = fold_text(word)
    escaped_word = re.escape(folded_word)
    if _is_unspaced(word):
        return re.compile(escaped_word)
    if len(folded_word) < _MIN_ROOT_LENGTH:
        return re.compile(rf"(?<![^\W{_UNSPACED}]){escaped_word}s?(?![^\W{_UNSPACED}])")
    if len(folded_word) == _MIN_ROOT_LENGTH:  # so few letters occur inside any word
        return re.compile(rf"\b{escaped_word}|{escaped_word}\w{{0,3}}\b")
    root = get_word_root(folded_word, language)
    if len(root) >= _DISTINCTIVE_ROOT_LENGTH:
        return re.compile(re.escape(root))
    # "Konto" is in "Kontostand", "Bankkonten" and "Kontenplan", and is not in "Kontakt".
    return re.compile(rf"{escaped_word}|{re.escape(root)}(?:\w{{0,2}}\b|e[ns]|s)")


def _strip_final_vowels(word: str) -> str:
    return word[: max(len(word.rstrip(_VOWELS)), _MIN_ROOT_LENGTH)]


def _is_unspaced(word: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", word))


@cache
def _get_stemmer(language: str) -> Callable[[str], str] | None:
    return snowballstemmer.stemmer(_STEMMERS[language]).stemWord if language in _STEMMERS else None
