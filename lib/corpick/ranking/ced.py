"""Bilingual cross-entropy difference (Axelrod et al., 2011), in bits per token.

ced = H_domain(source) - H_general(source) + H_domain(target) - H_general(target)

A side's models share one vocabulary: the words that occur twice or more in-domain. Without
in-domain text in the target language, only the source side is scored.

A general-domain model overfits its own sample, which would push those pairs down the ranking. So
they are scored by a second general-domain model, of another sample.
"""

from functools import partial

import numpy as np

from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.kneser_ney import estimate_model, find_frequent_words
from corpick.models.ngram.scoring import compute_cross_entropy
from corpick.ranking.base import ModelWriters, Pairs, Ranker, Vector
from corpick.ranking.training import TrainingData
from corpick.text.tokeniser import count_tokens


class CrossEntropyDifference(Ranker):
    description = "Cross-entropy difference"
    input_columns: tuple[str, ...] = ("source_tokens", "target_tokens", "in_first_sample")

    def train_models(self, data: TrainingData) -> ModelWriters:
        for side, domain in data.domain.items():
            if f"{side}_tokens" not in self.input_columns:
                continue
            texts, budget = {"domain": domain}, count_tokens(domain).sum()
            for name, sample in zip(("first", "second"), data.get_pool_samples(), strict=True):
                lines = sample[f"{side}_tokens"]
                texts[name] = lines[: np.searchsorted(np.cumsum(count_tokens(lines)), budget) + 1]
            vocabulary = find_frequent_words(domain, min_count=2)
            for name, lines in texts.items():
                model = estimate_model(lines, data.order, vocabulary, data.threads)
                yield f"{side}-{name}.arpa", partial(write_arpa, model)

    def score(self, pairs: Pairs) -> Vector:
        in_first_sample, scores = np.asarray(pairs["in_first_sample"]), np.zeros(len(pairs))
        for side in ("source", "target"):
            if f"{side}_tokens" in self.input_columns and f"{side}-domain.arpa" in self.model_files:
                lines = pairs[f"{side}_tokens"]
                scores += compute_cross_entropy(self.model_files[f"{side}-domain.arpa"], lines)
                for name, mask in ("first", ~in_first_sample), ("second", in_first_sample):
                    path = self.model_files[f"{side}-{name}.arpa"]
                    scores[mask] -= compute_cross_entropy(path, lines.filter(mask))
        return scores


class SourceCrossEntropyDifference(CrossEntropyDifference):
    """Cross-entropy difference on the source side alone (Moore and Lewis, 2010)."""

    input_columns = ("source_tokens", "in_first_sample")
