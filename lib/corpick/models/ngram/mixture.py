"""Linear and log-linear mixtures of language models, over the union of their vocabularies.

A model divides its probability of `<unk>` equally among the words that only other models contain,
after reserving a share for words that none contains. So each model is a distribution over the same
words, and none gains from having a small vocabulary.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from corpick.errors import InputError
from corpick.metrics.formulas import FloatArray
from corpick.models.ngram.backoff import UNKNOWN_ID, LanguageModel, build_vocabulary, sum_by_line
from corpick.native import _ngrams
from corpick.native.strings import Column, to_buffers

type Component = tuple[_ngrams.Model, float]
"""A model, and the share of its `<unk>` probability reserved for words that no model knows."""

MAX_ITERATIONS = 1000
TOLERANCE = 1e-7


def fit_mixture_weights(models: Sequence[LanguageModel], held_out: Column) -> FloatArray:
    """Return the weights that maximise the likelihood of `held_out`, by EM; uniform if empty."""
    weights = np.full(len(models), 1 / len(models))
    if len(held_out) == 0:
        return weights
    probabilities = 10 ** _score_words(models, held_out)
    for _ in range(MAX_ITERATIONS):
        joint = weights[:, None] * probabilities
        old_weights, weights = weights, (joint / joint.sum(axis=0)).mean(axis=1)
        if np.abs(weights - old_weights).max() < TOLERANCE:
            break
    return weights


def interpolate_models(
    models: Sequence[LanguageModel], weights: ArrayLike, threads: int = 1
) -> LanguageModel:
    """Return one back-off model for the linear mixture, with `weights` normalised to sum to 1.

    An n-gram that any of `models` contains gets exactly the mixture's probability. The others are
    approximated by backing off, with back-offs that make every context sum to 1.
    """
    shares = np.asarray(weights, np.float64)
    if shares.shape != (len(models),) or (shares < 0).any() or not 0 < shares.sum() < np.inf:
        raise InputError(
            f"Cannot mix {len(models)} language models with weights {shares}. "
            "Give each a weight of 0 or more, and one a weight above 0."
        )
    vocabulary, components = _prepare_mixture(models)
    shares = shares / shares.sum()
    orders = _ngrams.mix_linear(components, to_buffers(vocabulary), shares.tolist(), threads)
    return LanguageModel.from_native(vocabulary, orders)


def multiply_models(
    models: Sequence[LanguageModel], powers: ArrayLike, threads: int = 1
) -> LanguageModel:
    """Return an unnormalised model whose log score is the sum of the models', weighted by `powers`.

    The sum is exact for models with an open vocabulary.
    """
    vocabulary, components = _prepare_mixture(models)
    weights = np.asarray(powers, np.float64).tolist()
    orders = _ngrams.mix_log_linear(components, to_buffers(vocabulary), weights, threads)
    return LanguageModel.from_native(vocabulary, orders)


def compute_log_probabilities(models: Sequence[LanguageModel], lines: Column) -> FloatArray:
    """Return each line's natural log probability under each mixture component, a row per model."""
    return sum_by_line(_score_words(models, lines), lines) * np.log(10)


def _score_words(models: Sequence[LanguageModel], lines: Column) -> FloatArray:
    vocabulary, components = _prepare_mixture(models)
    buffers = to_buffers(vocabulary), to_buffers(lines)
    return np.array([_ngrams.score_lines(component, *buffers) for component in components], float)


def _prepare_mixture(models: Sequence[LanguageModel]) -> tuple[pa.Array, list[Component]]:
    """Return the union vocabulary and the mixture's components.

    All models reserve the same unigram probability for unknown words: half the lowest that any
    gives `<unk>`. Such a word then biases no weight, and scores about as low as the rarest words.
    """
    unk_masses = [10 ** float(model.orders[0].log_probability[UNKNOWN_ID]) for model in models]
    shares = [min(unk_masses) / 2 / mass for mass in unk_masses]
    vocabulary = build_vocabulary(pa.chunked_array([model.vocabulary for model in models]))
    return vocabulary, list(zip(map(LanguageModel.to_native, models), shares, strict=True))
