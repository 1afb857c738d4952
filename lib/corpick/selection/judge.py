"""The interface of a judge: any trainable translation system that can measure a batch's gain."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpick.metrics import seeds
from corpick.metrics.base import Metric
from corpick.metrics.formulas import FloatArray
from corpick.metrics.significance import Gain


@dataclass(frozen=True)
class TrialBatch:
    number: int
    pair_count: int
    word_count: int
    weight: float = 1.0
    late: bool = False
    """Whether a refresh added the batch, which is then tried even after the trials stopped."""
    within_budget: bool = False
    """Whether its pairs ranked within the budget, so that it is tried even if that is full."""


class Judge(ABC):
    """Scores systems on one dev set. It translates with each set of batches only once.

    `folds` contains a judge for each fold of the in-domain pairs. Gains count their sentences too.
    """

    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self.folds: Sequence[Judge] = ()
        self._statistics: dict[frozenset[TrialBatch], FloatArray] = {}

    @abstractmethod
    def translate(self, batches: Sequence[TrialBatch]) -> seeds.SeedTranslations:
        """Translate the dev set with a system trained on the in-domain pairs and `batches`.

        If training depends on a seed, use several, so that gains include the noise between them.
        """

    def compute_score(self, batches: Sequence[TrialBatch]) -> float:
        return seeds.score_statistics(self.metric, self._get_statistics(batches))

    def measure_gain(self, before: Sequence[TrialBatch], after: Sequence[TrialBatch]) -> Gain:
        """Return the gain of `after` over `before`, on the dev set and the folds together."""
        return seeds.compute_gain(self.metric, *map(self._get_pooled_statistics, (before, after)))

    def measure_dev_gain(self, before: Sequence[TrialBatch], after: Sequence[TrialBatch]) -> Gain:
        return seeds.compute_gain(self.metric, *map(self._get_statistics, (before, after)))

    def count_sentences(self, batches: Sequence[TrialBatch]) -> int:
        """Return the number of sentences in the dev set and the folds, scored with `batches`."""
        return self._get_pooled_statistics(batches).shape[1]

    def _get_pooled_statistics(self, batches: Sequence[TrialBatch]) -> FloatArray:
        return np.hstack([judge._get_statistics(batches) for judge in (self, *self.folds)])

    def _get_statistics(self, batches: Sequence[TrialBatch]) -> FloatArray:
        if (key := frozenset(batches)) not in self._statistics:
            translations = self.translate(batches)
            self._statistics[key] = seeds.compute_seed_statistics(self.metric, translations)
        return self._statistics[key]
