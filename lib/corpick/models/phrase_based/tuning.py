"""Fitting the decoder's weights to a dev set: decode, merge the n-best lists, optimise, repeat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpick.metrics.formulas import FloatArray
from corpick.models.phrase_based.nbest import NBestLists
from corpick.models.phrase_based.optimisers import run_mert, run_mira
from corpick.models.phrase_based.table import FEATURES, Hypotheses
from corpick.settings.schema import Tuner

type DecodeFunction = Callable[[FloatArray, int], Hypotheses]
"""Decodes the dev set, given the weights and the maximum number of hypotheses per sentence."""

_N_BEST = 100
_CONVERGENCE_TOLERANCE = 0.02
"""Tuning stops when the weight vector moves by less than this share of its norm."""


@dataclass(frozen=True)
class TuningResult:
    """The best weights found, their dev BLEU, and the BLEU of each decode from the first on."""

    weights: FloatArray
    bleu: float
    history: tuple[float, ...]


def tune_weights(
    translate: DecodeFunction,
    references: pa.Array,
    initial_weights: FloatArray,
    method: Tuner,
    rounds: int,
) -> TuningResult:
    """Maximise BLEU against `references`, as lines of tokens, in `rounds + 1` decodes at most.

    The unknown-word weight is fixed, and the others keep the norm that they have in
    `initial_weights`, so that the decoder's beam prunes as much as before.
    """
    weights = np.array(initial_weights, np.float64)
    tunable = np.arange(len(weights)) != FEATURES.index("unknown_word")
    norm = np.linalg.norm(weights[tunable])
    weight_history, bleu_history = [], []
    merged_lists: NBestLists | None = None
    for remaining_rounds in range(rounds, -1, -1):
        hypotheses = translate(weights, _N_BEST if remaining_rounds else 1)
        n_best = NBestLists.from_hypotheses(hypotheses, references)
        weight_history.append(weights)
        bleu_history.append(float(n_best.compute_bleu(n_best.sum_statistics(n_best.offsets[:-1]))))
        if not remaining_rounds:
            break
        merged_lists = n_best if merged_lists is None else merged_lists.merge(n_best)
        if method == "mert":
            proposed = run_mert(merged_lists, weights, weight_history[0], tunable)
        else:
            proposed = run_mira(merged_lists, weights, tunable)
        rescaled = proposed * norm / np.linalg.norm(proposed[tunable])
        weights = np.where(tunable, rescaled, initial_weights)
        if np.linalg.norm((weights - weight_history[-1])[tunable]) < _CONVERGENCE_TOLERANCE * norm:
            break
    best_index = int(np.argmax(bleu_history))
    return TuningResult(weight_history[best_index], bleu_history[best_index], tuple(bleu_history))
