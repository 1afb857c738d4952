"""A translation model as a sum of counts, so that a batch can be added and subtracted again."""

import numpy as np
from numpy.typing import NDArray

from corpick.models.phrase_based.counts import PhraseCandidates, PhraseCounts
from corpick.models.phrase_based.table import PhraseScores
from corpick.native import _phrases

REORDERING_SMOOTHING = 0.5
WEIGHT_STEPS = 2**14


class MergedModel:
    """Gives the scores of training on the in-domain pairs and the merged batches together.

    Reordering is the exception: a phrase pair that occurs in-domain uses only its in-domain counts.
    """

    def __init__(self, candidates: PhraseCandidates, domain: PhraseCounts) -> None:
        index = candidates.index
        self._source, self._target = index.get_source_slots(), index.get_target_slots()
        self._orientations = slice(*index.get_orientation_slots())
        self._totals = _phrases.Totals(index)
        self.add_counts(domain)
        orientations = self._totals.get_dense_counts()[self._orientations].reshape(-1, 6)
        self._in_domain = np.flatnonzero(_sum_pair_counts(orientations))
        self._domain_reordering = _compute_reordering(orientations[self._in_domain])

    def add_counts(self, counts: PhraseCounts, weight: float = 1.0) -> None:
        """Add `counts` times `weight`, rounded to a binary fraction so subtraction is exact."""
        rounded = round(weight * WEIGHT_STEPS) / WEIGHT_STEPS
        self._totals.add(counts.slot, counts.detail, counts.count * np.float64(rounded))

    def subtract_counts(self, counts: PhraseCounts, weight: float = 1.0) -> None:
        self.add_counts(counts, -weight)

    def compute_scores(self) -> PhraseScores:
        totals = self._totals.get_dense_counts()
        orientations = totals[self._orientations].reshape(-1, 6)
        counts = _sum_pair_counts(orientations)
        present = counts > 0
        rows = np.flatnonzero(present)
        translation = np.zeros((len(counts), 4), np.float32)
        translation[rows, 0] = np.log(counts[rows] / totals[self._target[rows]])  # c(f,e) / c(e)
        translation[rows, 2] = np.log(counts[rows] / totals[self._source[rows]])  # c(f,e) / c(f)
        translation[:, 1::2] = self._totals.compute_lexical_weights()
        reordering = np.zeros((len(counts), 6), np.float32)
        reordering[rows] = _compute_reordering(orientations[rows])
        reordering[self._in_domain] = self._domain_reordering
        return PhraseScores(present, translation, reordering)

    def has_phrases(self) -> NDArray[np.bool_]:
        """Return, for each candidate, whether its target and source have nonzero counts."""
        return self._totals.get_dense_counts()[np.column_stack([self._target, self._source])] > 0

    def compute_joint_lexical_weights(self, other: MergedModel) -> NDArray[np.float32]:
        """Return lexical weights, pooling counts with `other` for the links that both have."""
        return self._totals.compute_pooled_lexical_weights(other._totals)


def _sum_pair_counts(orientations: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return c(f,e), the sum of the three previous-phrase columns of `orientations`."""
    return orientations[:, 0] + orientations[:, 1] + orientations[:, 2]


def _compute_reordering(orientations: NDArray[np.float64]) -> NDArray[np.float32]:
    """ln p(o|f,e) = ln (c(o,f,e) + 0.5) / (c(f,e) + 1.5), in each direction."""
    totals = _sum_pair_counts(orientations)[:, None] + 3 * REORDERING_SMOOTHING
    return np.log((orientations + REORDERING_SMOOTHING) / totals).astype(np.float32)
