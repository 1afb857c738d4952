"""Infrequent n-gram recovery (Gascó et al., 2012).

gain(pair) = sum over its distinct in-domain n-grams m of max(0, threshold - count(m))

The count is that in the in-domain pairs and the picks so far. Ranking ends when no gain is left.
"""

import numpy as np

from corpick.native.strings import Column, to_buffers
from corpick.ranking.base import GreedyRanker, ModelWriters, Pairs, Vector
from corpick.ranking.target_ngrams import TargetNgrams, load_ngrams
from corpick.ranking.training import TrainingData
from corpick.text.tokeniser import count_tokens


class InfrequentNgrams(GreedyRanker):
    def train_models(self, data: TrainingData) -> ModelWriters:
        ngrams = TargetNgrams(self._get_target_text(data), data.coverage.order)
        deficits = float(data.coverage.threshold) - ngrams.count_occurrences(data.domain_sources)
        return ngrams.iter_file_writers(self._weight_ngrams(ngrams) * (deficits > 0), deficits)

    def select_pairs(self, pairs: Pairs, limit: int) -> Vector:
        ngrams, (weights, deficits) = load_ngrams(self.model_files)
        lines = to_buffers(pairs["source_tokens"])
        return ngrams.select_by_recovery(lines, weights, deficits, self._weight_pairs(pairs), limit)

    def _get_target_text(self, data: TrainingData) -> Column:
        return data.get_coverage_text()

    def _weight_ngrams(self, ngrams: TargetNgrams) -> Vector:
        """Return the factor of each n-gram's term in the gain."""
        return np.ones(len(ngrams.counts))

    def _weight_pairs(self, pairs: Pairs) -> Vector:
        """Return the factor of each pair's gain."""
        return np.ones(len(pairs))


class OovCoverage(InfrequentNgrams):
    """Covers the valid words that the in-domain pairs lack (Banerjee, 2013, chapter 4)."""

    def _get_target_text(self, data: TrainingData) -> Column:
        return data.get_oov_words()


class WeightedNgrams(InfrequentNgrams):
    """Prefers n-grams that are likely to recur, in pairs that are short and close to the domain."""

    input_columns = ("source_tokens", "ced")

    def _weight_ngrams(self, ngrams: TargetNgrams) -> Vector:
        """Weight `ngrams` by expected recurrence: higher if frequent, and for unigrams."""
        return np.minimum(ngrams.counts - 0.5, 8) * np.where(ngrams.lengths == 1, 1, 0.15)

    def _weight_pairs(self, pairs: Pairs) -> Vector:
        """Weight `pairs` higher if short and low in `ced`: their words align more reliably."""
        lengths = np.maximum(count_tokens(pairs["source_tokens"]), 1)
        return np.sqrt(np.exp2(-np.clip(pairs["ced"].to_numpy(), -5, 10)) / lengths)
