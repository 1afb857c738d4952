"""How well one side of a pair explains the other, judged without the pair's own counts.

A token is "explained" if the other side has its likely translation, and then counts in the pair's
favour. An unexplained token counts against the pair only as far as its word is known from other
pairs, so unknown words have no effect. The constants are fitted to injected misalignments in
English-German and English-French text.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

HALF_EXPLAINED_RATIO = 4
HALF_KNOWN_OCCURRENCES = 3
HALF_RARE_OCCURRENCES = 300
"""A shared stem counts less the commoner it is: any two sentences may share a full stop."""
LENGTH_EXPONENT = 0.7
"""Tokens are not independent evidence, so their sum is divided by this power of their number."""
PENALTY = 0.5
"""What an unexplained known token costs, where an explained one earns 1."""
TRUSTED_SHARE = 0.55
"""The penalty shrinks for a model that explains less than this share of its sample's tokens."""
SKEW_TOLERANCE = 0.25
SKEW_PENALTY = 0.5
"""The penalty grows by this much with the log ratio of the sides' sizes, beyond the usual."""


class AlignmentStatistics(NamedTuple):
    """The aligner's statistics for one side of a batch of sentence pairs."""

    byte_counts: NDArray[np.int64]
    token_counts: NDArray[np.int64]
    """`byte_counts` and `token_counts` have an entry per sentence."""
    occurrences: NDArray[np.float32]
    """For each token, how often its stem occurs in other pairs."""
    likelihood_ratio: NDArray[np.float32]
    """For each token, its probability given the other side, over its unigram probability."""
    same_stem: NDArray[np.float32]
    """For each token, 1 if the other side has its stem, and else 0."""

    def compute_support(self) -> NDArray[np.float32]:
        """Return each token's evidence, from 0 to 1, that the other side has its translation."""
        by_spelling = self.same_stem / (1 + self.occurrences / HALF_RARE_OCCURRENCES)
        by_likelihood = self.likelihood_ratio / (self.likelihood_ratio + HALF_EXPLAINED_RATIO)
        return np.maximum(by_likelihood, by_spelling)

    def compute_reliability(self) -> NDArray[np.float32]:
        """Return each token's reliability, from 0 to 1, which increases with `occurrences`."""
        return self.occurrences / (self.occurrences + HALF_KNOWN_OCCURRENCES)


class Calibration(NamedTuple):
    """The share of tokens explained, and the ratio of the sides' sizes, in the training sample."""

    explained_source: float
    explained_target: float
    size_ratio: float


def build_statistics(text: Buffers, arrays: tuple[NDArray[Any], ...]) -> AlignmentStatistics:
    """Combine the byte counts of one side's `text` with the native aligner's `arrays` for it."""
    return AlignmentStatistics(np.diff(text[1]), *arrays)


def fit_calibration(source: AlignmentStatistics, target: AlignmentStatistics) -> Calibration:
    size_ratio = float((target.byte_counts.sum() + 1) / (source.byte_counts.sum() + 1))
    return Calibration(_get_explained_share(source), _get_explained_share(target), size_ratio)


def score_pairs(
    source: AlignmentStatistics, target: AlignmentStatistics, calibration: Calibration
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return each pair's forward and backward score: 0 if its words occur in no other pair."""
    size_ratios = (target.byte_counts / calibration.size_ratio + 5) / (source.byte_counts + 5)
    penalties = PENALTY + SKEW_PENALTY * np.maximum(np.abs(np.log(size_ratios)) - SKEW_TOLERANCE, 0)
    forward = _score_side(target, penalties, calibration.explained_target)
    return forward, _score_side(source, penalties, calibration.explained_source)


def _get_explained_share(side: AlignmentStatistics) -> float:
    """Return the fraction of `side`'s tokens with support above 0.5, independent of row order."""
    return int(np.count_nonzero(side.compute_support() > 0.5)) / max(len(side.occurrences), 1)


def _score_side(
    side: AlignmentStatistics, penalties: NDArray[np.float64], explained_share: float
) -> NDArray[np.float32]:
    pair_count, support = len(side.token_counts), side.compute_support()
    rows = np.repeat(np.arange(pair_count), side.token_counts)
    positive = np.bincount(rows, support, pair_count)
    negative = np.bincount(rows, (1 - support) * side.compute_reliability(), pair_count)
    penalties = penalties * min(explained_share / TRUSTED_SHARE, 1) ** 2
    scores = (positive - penalties * negative) / (side.token_counts + 2) ** LENGTH_EXPONENT
    return scores.astype(np.float32)
