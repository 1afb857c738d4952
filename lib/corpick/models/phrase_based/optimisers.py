"""MERT and MIRA. Each improves `weights` on fixed n-best lists, changing only `tunable` ones."""

import numpy as np
from numpy.typing import NDArray

from corpick.metrics.formulas import FloatArray
from corpick.models.phrase_based.nbest import NBestLists
from corpick.native import _tuning

_SEED = 1
_MERT_SWEEPS, _MERT_RANDOM_DIRECTIONS = 3, 10
_MERT_PENALTY = 2.0
"""The cost, in BLEU points, of moving the weights by the norm of the initial weight vector."""
_MIRA_EPOCHS = 20
_MIRA_MAX_STEP = 0.001
"""The paper's C. Its value there, 0.01, fits the dev set better but generalises worse."""


def run_mert(
    n_best: NBestLists, weights: FloatArray, initial_weights: FloatArray, tunable: NDArray[np.bool_]
) -> FloatArray:
    """Minimum error rate training (Och, 2003), regularised towards `initial_weights`."""
    rng = np.random.default_rng(_SEED)
    scale = float(np.linalg.norm(initial_weights[tunable]))
    for _ in range(_MERT_SWEEPS):
        random_directions = rng.normal(size=(_MERT_RANDOM_DIRECTIONS, len(weights))) * tunable
        random_directions /= np.linalg.norm(random_directions, axis=1, keepdims=True)
        for direction in [*np.eye(len(weights))[tunable], *random_directions]:
            steps, bleu = run_line_search(n_best, weights, direction, max_step=scale)
            points = weights + steps[:, None] * direction
            distances = np.square((points - initial_weights) / scale).sum(axis=1)
            weights = points[np.argmax(bleu - _MERT_PENALTY * distances)]
    return weights


def run_line_search(
    n_best: NBestLists, weights: FloatArray, direction: FloatArray, max_step: float
) -> tuple[FloatArray, FloatArray]:
    """Evaluate BLEU at `weights + step * direction`, for every step within `max_step` of 0.

    BLEU is piecewise constant in the step. Returns each interval's midpoint, and its BLEU.
    """
    start_rows, breakpoints, old_rows, new_rows = _tuning.compute_upper_envelope(
        n_best.offsets, n_best.features, weights, direction, max_step
    )
    order = np.argsort(breakpoints, kind="stable")
    differences = n_best.statistics[new_rows[order]] - n_best.statistics[old_rows[order]]
    sums = np.vstack([n_best.sum_statistics(start_rows), differences]).cumsum(axis=0)
    edges = np.concatenate([[-max_step], breakpoints[order], [max_step]])
    # Steps that coincide differ only by rounding, so no weights lie between them.
    has_width = np.diff(edges) > 1e-6 * max_step
    return (edges[:-1] + edges[1:])[has_width] / 2, n_best.compute_bleu(sums[has_width])


def run_mira(n_best: NBestLists, weights: FloatArray, tunable: NDArray[np.bool_]) -> FloatArray:
    """K-best batch MIRA (Cherry and Foster, 2012). Small steps and averaging regularise it."""
    rng = np.random.default_rng(_SEED)
    order = np.concatenate([rng.permutation(n_best.sentence_count) for _ in range(_MIRA_EPOCHS)])
    arrays = n_best.offsets, n_best.features, n_best.statistics
    return _tuning.run_mira(*arrays, order, weights, tunable, _MIRA_MAX_STEP).mean(axis=0)
