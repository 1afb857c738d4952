"""Data selection with importance resampling (Xie et al., 2023), on the source side.

ln w(sentence) = sum over its hashed words and bigrams b of ln p_domain(b) - ln p_pool(b)

With Gumbel noise added to ln w, the top N pairs are a sample in proportion to w, for any N.
"""

from functools import partial

import numpy as np

from corpick.native import _coverage
from corpick.native.strings import Column, to_buffers
from corpick.ranking.base import ModelWriters, Pairs, Ranker, Vector
from corpick.ranking.training import TrainingData
from corpick.text.hashing import ids_to_uniform

ORDER, BUCKETS = 2, 10_000
_MIN_PROBABILITY = 1e-8


class ImportanceResampling(Ranker):
    input_columns = ("pair_id", "source_tokens")

    def train_models(self, data: TrainingData) -> ModelWriters:
        texts = data.domain["source"], data.get_general_text()
        yield "dsir.npy", partial(np.save, arr=np.subtract(*map(_compute_log_frequencies, texts)))

    def score(self, pairs: Pairs) -> Vector:
        gumbel = -np.log(-np.log(ids_to_uniform(pairs["pair_id"]).clip(16.0**-13)))
        return -(self.compute_log_weights(pairs["source_tokens"]) + gumbel)

    def compute_log_weights(self, lines: Column) -> Vector:
        """Return ln w for each of the tokenised `lines`, without Gumbel noise."""
        starts, buckets = _coverage.hash_ngrams(to_buffers(lines), ORDER, BUCKETS)
        rows = np.repeat(np.arange(len(lines)), np.diff(starts))
        return np.bincount(rows, np.load(self.model_files["dsir.npy"])[buckets], len(lines))


def _compute_log_frequencies(lines: Column) -> Vector:
    _, buckets = _coverage.hash_ngrams(to_buffers(lines), ORDER, BUCKETS)
    return np.log(np.bincount(buckets, minlength=BUCKETS) / max(1, len(buckets)) + _MIN_PROBABILITY)
