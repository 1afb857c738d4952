"""A phrase table with its language models, for tuning and translation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from corpick.metrics.formulas import FloatArray
from corpick.models.ngram.backoff import LanguageModel
from corpick.models.ngram.mixture import compute_log_probabilities, multiply_models
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import SHARED_WEIGHTS, Hypotheses, PhraseTable
from corpick.models.phrase_based.tuning import DecodeFunction


@dataclass(frozen=True)
class PhraseBasedSystem:
    """Multiple language models form a log-linear mixture: the first is feature 0, others last."""

    table: PhraseTable
    language_models: Mapping[str, LanguageModel]

    @property
    def initial_weights(self) -> dict[str, float]:
        """Each feature's name, and the weight that tuning starts from."""
        weights, count = SHARED_WEIGHTS | self.table.weights, len(self.language_models)
        if count == 1:
            return weights
        share = weights.pop("language_model") / count
        first_name, *extra_names = (f"language_model_{name}" for name in self.language_models)
        return {first_name: share} | weights | dict.fromkeys(extra_names, share)

    def merge_language_models(
        self, weights: FloatArray, threads: int
    ) -> tuple[LanguageModel, FloatArray]:
        """Return one language model for the mixture, and `weights` that give the same scores."""
        models = list(self.language_models.values())
        if len(models) == 1:
            return models[0], weights
        first_lm, non_lm, extra_lms = np.split(weights, [1, len(weights) - len(models) + 1])
        powers = np.concatenate([first_lm, extra_lms])
        total = np.abs(powers).sum()
        return multiply_models(models, powers / total, threads), np.concatenate([[total], non_lm])

    def build_decoder(
        self, sentences: pa.Array, search: SearchOptions, threads: int
    ) -> DecodeFunction:
        """Return a function that decodes `sentences`, given weights and an n-best size."""
        search = search.scale_table_limit(self.table.path_count)
        models, table = list(self.language_models.values()), self.table

        def bind_decoder(model: LanguageModel) -> DecodeFunction:
            decoder = PhraseDecoder(model, table.phrases, sentences, search, threads)
            return partial(decoder.translate, table.scores)

        def decode_log_linear(weights: FloatArray, n_best: int) -> Hypotheses:
            model, merged_weights = self.merge_language_models(weights, threads)
            hypotheses = bind_decoder(model)(merged_weights, n_best)
            lines = pa.array(hypotheses.text, pa.large_string())
            first_lm, *extra_lms = compute_log_probabilities(models, lines)
            features = np.column_stack([first_lm, hypotheses.features[:, 1:], *extra_lms])
            return replace(hypotheses, features=features.astype(np.float32))

        return bind_decoder(models[0]) if len(models) == 1 else decode_log_linear
