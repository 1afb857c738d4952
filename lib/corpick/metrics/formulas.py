"""Corpus scores as functions of summed statistics, for many sums at once.

The last axis holds the statistics, in sacreBLEU's order for its metrics. Scores run from 0 to 100.
"""

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]

BLEU_ORDER = 4
CHRF_BETA = 2


def compute_bleu(sums: FloatArray) -> FloatArray:
    """Return BLEU from `sums`: hypothesis and reference lengths, then matches and n-gram totals."""
    return np.where(sums[..., -1] > 0, compute_effective_bleu(sums), 0.0)[()]


def compute_effective_bleu(sums: FloatArray, order: int = BLEU_ORDER) -> FloatArray:
    """Return BLEU up to `order` from `sums`, omitting orders with no hypothesis n-gram."""
    length, reference_length = sums[..., 0], sums[..., 1]
    matches, totals = sums[..., 2:][..., :order], sums[..., 2 + BLEU_ORDER :][..., :order]
    smoothed = 0.5 ** np.cumsum(matches == 0, axis=-1)  # NIST's smoothing of orders with no match
    precisions = _divide_safely(np.where(matches > 0, matches, smoothed), totals, default=1.0)
    mean = _divide_safely(np.log(precisions).sum(axis=-1), (totals > 0).sum(axis=-1))
    brevity = np.minimum(0.0, 1 - _divide_safely(reference_length, length))
    return 100 * np.exp(mean + brevity) * matches.any(axis=-1)


def compute_chrf(sums: FloatArray) -> FloatArray:
    """Return chrF from `sums`: hypothesis n-grams, reference n-grams and matches per order."""
    hypothesis, reference, matches = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
    order_count = ((hypothesis > 0) & (reference > 0)).sum(axis=-1)
    precision = _divide_safely(_divide_safely(matches, hypothesis).sum(axis=-1), order_count)
    recall = _divide_safely(_divide_safely(matches, reference).sum(axis=-1), order_count)
    numerator = (1 + CHRF_BETA**2) * precision * recall
    return 100 * _divide_safely(numerator, CHRF_BETA**2 * precision + recall)


def compute_ter(sums: FloatArray) -> FloatArray:
    """Return TER from `sums`: edits and reference length. Lower is better; it can exceed 100."""
    edits, length = sums[..., 0], sums[..., 1]
    return 100 * np.where(length > 0, _divide_safely(edits, length), edits > 0)


def compute_meteor(sums: FloatArray) -> FloatArray:
    """Return METEOR (recall weight 0.9) from `sums`: matches, both lengths and chunk count."""
    matches, length, reference_length, chunks = np.moveaxis(sums, -1, 0)
    mean = _divide_safely(matches, 0.9 * reference_length + 0.1 * length)
    return 100 * mean * (1 - 0.5 * _divide_safely(chunks, matches) ** 3)


def _divide_safely(
    numerator: FloatArray, denominator: FloatArray | NDArray[np.int64], default: float = 0.0
) -> FloatArray:
    quotients = np.full(np.shape(numerator), default)
    return np.divide(numerator, denominator, out=quotients, where=denominator > 0)
