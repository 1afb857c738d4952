"""The rule that finds sides with different names, as pages made from one template have."""

import re
import unicodedata
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native.strings import Column
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import confirm_candidates, has_match
from corpick.screening.samples import DomainData
from corpick.screening.words import EncodedWords, encode_words, fold_text, is_in_vocabulary

MAX_DOMAIN_FAILURE_SHARE = 0.03
"""If more of the domain's own pairs break the rule, its languages do not copy names."""
MIN_NAME_SHARE = 0.04
"""Names that the sample lacks must be this share of a side's words: long texts have rare words."""
MAX_WORD_SHARE = 0.02
"""A word in over this share of the pairs co-occurs with any other by chance."""
MIN_SIMILARITY = 0.6
"""Two spellings are one name if they share this much of their letters: "Lisbon", "Lissabon"."""
_WORD = re.compile(r"[^\W\d_]+")


class WrongNames(Rule):
    description = "each side has a name that the other lacks"
    _is_disabled = False

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        sample = domain.pair_sample
        source, target = map(encode_words, pa.concat_tables([sample, pool]).columns)
        self._vocabularies = _NameVocabulary(source, target), _NameVocabulary(target, source)
        sample = sample.take(np.arange(0, len(sample), len(sample) // 5_000 + 1))
        max_failures = max(MAX_DOMAIN_FAILURE_SHARE * len(sample), 5)
        self._is_disabled = self.score(sample).sum() > max_failures

    def score(self, pairs: Pairs) -> Vector:
        if self._is_disabled:
            return np.zeros(len(pairs))
        mask = np.ones(len(pairs), np.bool_)
        for texts, vocabulary in zip(pairs.columns, self._vocabularies, strict=True):
            mask[mask] = vocabulary.has_name_candidate(texts.filter(mask))
        return confirm_candidates(mask, self._has_name_mismatch, pairs.columns)

    def get_warnings(self) -> list[str]:
        message = "Names are not compared, since the in-domain pairs often spell them differently."
        return [message] if self._is_disabled else []

    def _has_name_mismatch(self, source: str, target: str) -> bool:
        """Return whether `source` and `target` each have an unmatched name in the same script."""
        source_words, target_words = self._vocabularies
        source_names = source_words.find_unmatched_names(source, target)
        target_names = target_words.find_unmatched_names(target, source) if source_names else []
        if set(map(_get_script, source_names)).isdisjoint(map(_get_script, target_names)):
            return False
        all_names = {*source_names, *target_names}
        return bool(all_names & source_words.names or all_names & target_words.names) or all(
            len(names) >= MIN_NAME_SHARE * len(text.split())
            for names, text in ((source_names, source), (target_names, target))
        )


class _NameVocabulary:
    """One language's names and common words. Case is insufficient: German capitalises nouns."""

    def __init__(self, words: EncodedWords, other_words: EncodedWords) -> None:
        copies, non_copies = words.count_copies(other_words)
        is_lower = has_match(words.vocabulary, r"^\p{Ll}")
        is_ordinary = (non_copies > copies) & (is_lower | _has_translation(words, other_words))
        common_words = pc.utf8_lower(words.vocabulary.filter(is_ordinary))
        self._common = frozenset(common_words.to_pylist())
        is_name = ~is_lower & (copies >= 2) & (copies >= 4 * non_copies)
        self.names = frozenset(words.vocabulary.filter(is_name).to_pylist())
        """Capitalised words that translators mostly copy."""

    def has_name_candidate(self, column: Column) -> Vector:
        words = encode_words(column)
        is_capitalised = has_match(words.vocabulary, r"\p{Lu}\p{Ll}")
        is_name = confirm_candidates(is_capitalised, self._is_name_candidate, [words.vocabulary])
        return np.bincount(words.rows[is_name[words.word_ids]], minlength=len(column)) > 0

    def find_unmatched_names(self, text: str, other_text: str) -> list[str]:
        """Return the names in `text` that have no similar spelling in `other_text`."""
        names = [
            word
            for index, word in enumerate(_WORD.findall(text))
            if len(word) > 2 and word.istitle() and word not in other_text
            if word in self.names or (index and not is_in_vocabulary(word.lower(), self._common))
        ]
        words = _WORD.findall(fold_text(other_text)) if names else []
        return [name for name in names if not _has_similar_word(fold_text(name), words)]

    def _is_name_candidate(self, word: str) -> bool:
        return word in self.names or word.lower() not in self._common


def _has_translation(words: EncodedWords, other_words: EncodedWords) -> Vector:
    """Flag each entry of `words` with a distinctive translation in a third of its pairs.

    A name that occurs in many mismatched pairs has none, and so is not classified as a noun.
    """
    pair_count = int(max(words.rows.max(initial=0), other_words.rows.max(initial=0))) + 1
    matrix, other_matrix = (
        words.build_presence_matrix(pair_count),
        other_words.build_presence_matrix(pair_count),
    )
    counts, other_counts = matrix.sum(axis=0), other_matrix.sum(axis=0)
    is_distinctive = np.less(*other_words.count_copies(words))
    is_distinctive &= other_counts <= max(MAX_WORD_SHARE * pair_count, 20)
    word_ids = np.flatnonzero(has_match(words.vocabulary, r"^\p{Lu}") & (counts >= 2))
    cooccurrences = (matrix[:, word_ids].T @ other_matrix[:, is_distinctive]).tocoo()
    is_translation = cooccurrences.data >= np.maximum(counts[word_ids][cooccurrences.row] / 3, 2)
    is_translation &= cooccurrences.data >= other_counts[is_distinctive][cooccurrences.col] / 50
    flags = counts > max(MAX_WORD_SHARE * pair_count / 4, 20)  # too frequent to be an error
    flags[word_ids[cooccurrences.row[is_translation]]] = True
    return flags


def _has_similar_word(name: str, words: list[str]) -> bool:
    letters = set(name)
    # The test of shared letters avoids most of the slow comparisons.
    candidates = (word for word in words if 2 * len(letters & set(word)) >= len(letters))
    return any(name[:4] in word for word in words) or any(
        SequenceMatcher(None, name, word).ratio() >= MIN_SIMILARITY for word in candidates
    )


def _get_script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]
