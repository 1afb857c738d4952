"""Cynical selection (Axelrod, 2017): each pick most lowers the in-domain text's cross-entropy.

change = ln((W + w) / W) + sum over the pair's words v of p(v) ln((C(v) + e) / (C(v) + c(v)))

W and C(v) count the picks so far, w and c(v) the pair, and p is the in-domain unigram model.
Every pair is weighed at every step, with no shortlist by best word and no reduced vocabulary.
"""

from corpick.native.strings import to_buffers
from corpick.ranking.base import GreedyRanker, ModelWriters, Pairs, Vector
from corpick.ranking.target_ngrams import TargetNgrams, load_ngrams
from corpick.ranking.training import TrainingData
from corpick.text.tokeniser import count_tokens


class CynicalSelection(GreedyRanker):
    def train_models(self, data: TrainingData) -> ModelWriters:
        words = TargetNgrams(data.get_coverage_text(), 1)
        return words.iter_file_writers(words.counts / max(1, int(words.counts.sum())))

    def select_pairs(self, pairs: Pairs, limit: int) -> Vector:
        (words, (shares,)), lines = load_ngrams(self.model_files), pairs["source_tokens"]
        return words.select_by_entropy(to_buffers(lines), shares, count_tokens(lines), limit)
