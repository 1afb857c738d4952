"""After the trials: the learning curve, the selection's size, and the need for more offers."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil, inf, log2
from typing import Any

from corpick.selection.batching import is_size_reached, sum_batch_sizes
from corpick.selection.gates import MIN_GAIN
from corpick.selection.judge import Judge, TrialBatch
from corpick.settings.values import Limit

EXTRA_POINT_COUNT = 6
LAST_DOUBLING_SHARE = 0.4
"""The last batches with this share of the tried pairs count as the latest doubling in size."""


def _sort_for_curve(batches: list[TrialBatch], accepted: set[int]) -> list[TrialBatch]:
    """Return `batches` in order, with those whose numbers are `accepted` first."""
    return sorted(batches, key=lambda batch: batch.number not in accepted)


def iter_curve_points(
    batches: list[TrialBatch], accepted_numbers: set[int], selected_numbers: set[int], judge: Judge
) -> Iterator[dict[str, Any]]:
    """Yield the rows of `curve`: the baseline, then a batch per step, `accepted_numbers` first.

    `selected_numbers` are the batches in the selection, which with `select.size` may be refused
    ones. After the accepted batches, only evenly spaced steps that end with the last are scored.
    """
    ordered_batches = _sort_for_curve(batches, accepted_numbers)
    spacing = ceil((len(batches) - len(accepted_numbers)) / EXTRA_POINT_COUNT)
    for step in range(len(ordered_batches) + 1):
        prefix = ordered_batches[:step]
        is_scored = step <= len(accepted_numbers) or (len(batches) - step) % spacing == 0
        yield {
            "point": step,
            "batch": prefix[-1].number if prefix else None,
            "selected": not prefix or prefix[-1].number in selected_numbers,
            "pairs": sum(batch.pair_count for batch in prefix),
            "words": sum(batch.word_count for batch in prefix),
            "metric": judge.metric.name,
            "quality": judge.compute_score(prefix) if is_scored else None,
        }


def take_until_size(size: Limit, batches: list[TrialBatch], accepted: set[int]) -> list[TrialBatch]:
    """Return the shortest prefix of the curve that reaches or exceeds `size`, or else all."""
    curve = _sort_for_curve(batches, accepted)
    return [batch for end, batch in enumerate(curve) if not is_size_reached(size, curve[:end])]


def count_required_doublings(size: Limit, batches: Sequence[TrialBatch]) -> int:
    """Return how often the offers must double to reach `size`, at the same screening rate."""
    pair_count, word_count = sum_batch_sizes(batches)
    ratio = min(size.pairs / pair_count, size.words / word_count) if pair_count else inf
    return 1 if ratio == inf else max(1, ceil(log2(ratio)))


def is_still_improving(
    judge: Judge,
    tried_batches: Sequence[TrialBatch],
    accepted: set[int],
    next_share: float,
    fixed: Sequence[TrialBatch] = (),
) -> bool:
    """Return whether the last doubling gained the minimum for a further `next_share` of the pool.

    Marginal gains decrease, and each round repeats several stages, so the measured gain must exceed
    that minimum by a standard error. The `fixed` batches are in every system, as in the trials.
    """
    totals = list(accumulate(batch.pair_count for batch in tried_batches))
    end = sum(total <= (1 - LAST_DOUBLING_SHARE) * totals[-1] for total in totals)
    baseline = [*fixed, *(batch for batch in tried_batches[:end] if batch.number in accepted)]
    candidate = [*fixed, *(batch for batch in tried_batches if batch.number in accepted)]
    measured_gain = judge.measure_gain(baseline, candidate)
    return measured_gain.gain - measured_gain.standard_error > MIN_GAIN * next_share
