"""Feature decay (Biçici and Yuret, 2015), with the defaults of FDA5.

value(m)   = ln(pool words / pool count of m) * words of m * 0.5 ^ count of m in the picks
gain(pair) = sum of value(m) over its occurrences of in-domain n-grams m, divided by its words
"""

import numpy as np

from corpick.native.strings import to_buffers
from corpick.ranking.base import GreedyRanker, ModelWriters, Pairs, Vector
from corpick.ranking.target_ngrams import TargetNgrams, load_ngrams
from corpick.ranking.training import TrainingData
from corpick.text.tokeniser import count_tokens


class FeatureDecay(GreedyRanker):
    def train_models(self, data: TrainingData) -> ModelWriters:
        ngrams = TargetNgrams(data.get_coverage_text(), data.coverage.order)
        pool = data.get_general_text()
        word_count = max(1, int(count_tokens(pool).sum()))
        inverse_frequencies = np.log(word_count / np.maximum(1, ngrams.count_occurrences(pool)))
        return ngrams.iter_file_writers(inverse_frequencies * ngrams.lengths)

    def select_pairs(self, pairs: Pairs, limit: int) -> Vector:
        (ngrams, (values,)), lines = load_ngrams(self.model_files), pairs["source_tokens"]
        return ngrams.select_by_feature_decay(to_buffers(lines), values, count_tokens(lines), limit)
