"""The source sentence's perplexity under an in-domain model (Banerjee, 2013, chapter 6)."""

from functools import partial

import numpy as np

from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.scoring import compute_cross_entropy
from corpick.ranking.base import ModelWriters, Pairs, Ranker, Vector
from corpick.ranking.training import TrainingData


class PerplexityRanker(Ranker):
    description = "Perplexity"
    input_columns = ("source_tokens",)

    def train_models(self, data: TrainingData) -> ModelWriters:
        """Train with an open vocabulary: a frequent `<unk>` would favour OOV text."""
        model = estimate_model(data.domain["source"], data.order, None, data.threads)
        yield "perplexity.arpa", partial(write_arpa, model)

    def score(self, pairs: Pairs) -> Vector:
        path = self.model_files["perplexity.arpa"]
        return np.exp2(compute_cross_entropy(path, pairs["source_tokens"]))
