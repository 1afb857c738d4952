"""The rule that finds a side which was cut short or padded."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native.strings import Column
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import has_match, has_pair_match
from corpick.screening.samples import DomainData
from corpick.text.language_codes import get_base_language, get_unspaced_language

MIN_LENGTH, MIN_RATIO_ONLY_LENGTH = 20, 40
"""The longer side's minimum characters: for any check, and for a check of the ratio alone. The
translation of a term or a label can have any length."""
SMOOTHING = 20
"""Characters added to both sides, since short sentences vary more than long ones."""
MAX_Z_SCORE, MAX_Z_UNFINISHED, MAX_Z_FEWER_SENTENCES = 3.2, 1.7, 0.8
"""Limits on the length ratio's z-score: in general, if only the longer side ends a sentence, and if
the shorter side has fewer sentences."""
MIN_DEVIATION = 0.1
MIN_EXAMPLES = 30

_SYLLABIC = ("zh", "ja", "ko", "yue")
_STOP = "[.!?…。．！？؟।॥۔։።។။།]"
_CLOSERS = r"""["'“”‘’«»)\]」』）\s]*"""
_SENTENCE_END = rf"(?:{_STOP}|[:;：；]){_CLOSERS}$"
_BOUNDARY = (
    rf"""((?:\pL\p{{Ll}}{{2}}|\p{{Lu}}{{2}}|[)"“”]|\pN\pN) ?[.!?]{_CLOSERS}) (["„“«¿¡]?\p{{Lu}})"""
    # In a script without capitals, such as Hebrew or Hangul, any letter may start a sentence.
    r"|([؟।۔։።។။]|[\p{Lo}\pM\p{Georgian}]{2}[.!?] )(\s*\pL)"
)
"""The end of one sentence and the start of the next, as two groups."""
_NO_FULL_STOP = ("th", "lo")


class WrongLength(Rule):
    """The score is the log length ratio's z-score, divided by the limit that applies to it."""

    description = "one side is cut short or padded"
    threshold = 1.0

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        self._languages = domain.languages
        self._ratio, self._deviation = 1.0, np.inf
        self._has_stops = set(map(get_base_language, self._languages)).isdisjoint(_NO_FULL_STOP)
        self._joins_clauses = any(map(get_unspaced_language, self._languages))
        """Chinese and Japanese join with a comma what other languages make into sentences."""
        pairs = pa.concat_tables([domain.pair_sample, pool])
        source, target = self._measure_sides(pairs)
        is_sentence = source >= MIN_LENGTH
        if is_sentence.sum() >= MIN_EXAMPLES:
            self._ratio = float(np.median(target[is_sentence] / source[is_sentence]))
            errors = np.abs(_compute_log_ratio(*self._measure_sides(pairs)))[is_sentence]
            # The median of a normal distribution's absolute values is 0.6745 deviations.
            self._deviation = max(float(np.median(errors)) / 0.6745, MIN_DEVIATION)

    def score(self, pairs: Pairs) -> Vector:
        source_lengths, target_lengths = self._measure_sides(pairs)
        z_scores = _compute_log_ratio(source_lengths, target_lengths) / self._deviation
        max_lengths, magnitudes = np.maximum(source_lengths, target_lengths), np.abs(z_scores)
        scores = magnitudes / MAX_Z_SCORE * (max_lengths >= MIN_RATIO_ONLY_LENGTH)
        if not self._has_stops:
            return scores
        source_ends, target_ends = (has_match(texts, _SENTENCE_END) for texts in pairs.columns)
        unfinished_scores = (target_ends.astype(int) - source_ends) * z_scores / MAX_Z_UNFINISHED
        scores = np.maximum(scores, unfinished_scores * (max_lengths >= MIN_LENGTH))
        if self._joins_clauses:
            return scores
        mask = (magnitudes > MAX_Z_FEWER_SENTENCES) & (scores <= self.threshold)
        mask &= has_pair_match(pairs, _BOUNDARY)
        mask[mask] = self._has_missing_sentence(pairs.filter(mask))
        return np.where(mask, magnitudes / MAX_Z_FEWER_SENTENCES, scores)

    def _has_missing_sentence(self, pairs: Pairs) -> Vector:
        """Flag `pairs` where removing one side's extra sentence reduces the length-ratio error.

        The error must fall by half of `_deviation`, which excludes joined or split sentences.
        """
        lengths, flags = self._measure_sides(pairs), np.zeros(len(pairs), np.bool_)
        max_errors = np.abs(_compute_log_ratio(*lengths)) - self._deviation / 2
        sentences = [
            pc.split_pattern(pc.replace_substring_regex(texts, _BOUNDARY, "\\1\\3\0\\2\\4"), "\0")
            for texts in pairs.columns
        ]
        counts = [np.asarray(pc.list_value_length(lists)) for lists in sentences]
        for side, other_side in ((0, 1), (1, 0)):
            rows = pc.list_parent_indices(sentences[side]).to_numpy()
            sentence_lengths = _measure_lengths(
                pc.list_flatten(sentences[side]), self._languages[side]
            )
            remainders = lengths[side][rows] - sentence_lengths / (1, self._ratio)[side]
            is_below_max_error = (
                np.abs(_compute_log_ratio(remainders, lengths[other_side][rows])) < max_errors[rows]
            )
            flags[rows[is_below_max_error & (counts[side] > counts[other_side])[rows]]] = True
        return flags

    def _measure_sides(self, pairs: pa.Table) -> tuple[Vector, Vector]:
        source, target = map(_measure_lengths, pairs.columns, self._languages, strict=True)
        return source, target / self._ratio


def _measure_lengths(column: Column, language: str) -> Vector:
    """Return lengths in characters, or in bytes for CJK: an ideograph equals about 3 letters."""
    measure = pc.binary_length if get_base_language(language) in _SYLLABIC else pc.utf8_length
    return np.asarray(measure(column), np.float64)


def _compute_log_ratio(source_lengths: Vector, target_lengths: Vector) -> Vector:
    return np.log((target_lengths + SMOOTHING) / (source_lengths + SMOOTHING))
