"""Cutting rankings into ranges, interleaving the ranges, and grouping them into batches.

The rankings take turns to offer their next range. The integer part of a pair's priority is the
earliest turn that offers it, and the fraction is its relative position in that turn's ranking.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpick.metrics.formulas import FloatArray
from corpick.selection.judge import TrialBatch
from corpick.settings.values import Limit

ALWAYS_PRIORITY = -1.0
"""The priority of the pairs of `select.always`, which precedes every turn."""


def compute_range_ends(offer_count: int, range_count: int, growth: float) -> list[int]:
    """Return each range's last position. Each range is `growth` times the previous one.

    The first batches have the largest gains, so a `growth` above 1 searches them more finely.
    """
    sizes = [growth ** (step - range_count) for step in range(range_count)]
    ends = (offer_count * sum(sizes[: step + 1]) / sum(sizes) for step in range(range_count))
    return sorted({min(offer_count, math.ceil(round(end, 6))) for end in ends} - {0})


@dataclass(frozen=True)
class RoundRobin:
    range_ends: dict[str, list[int]]
    """For each ranking, the last position of each of its ranges."""
    offer_counts: dict[str, int]
    weights: tuple[float, ...]

    def compute_priorities(self, offers: pa.Table) -> FloatArray:
        """Return each offer's priority, lowest first, or NaN if it lies beyond every range."""
        priorities = np.where(offers["always"], ALWAYS_PRIORITY, np.nan)
        for index, (ranking, ends) in enumerate(self.range_ends.items()):
            positions = offers[f"{ranking}_position"].to_numpy().astype(np.float64)  # null is NaN
            range_indices = np.searchsorted(ends, positions)
            turns = range_indices * len(self.range_ends) + index
            values = turns + positions / (self.offer_counts[ranking] + 1)
            priorities = np.fmin(priorities, np.where(range_indices < len(ends), values, np.nan))
        return priorities

    def get_ranking(self, turn: int) -> str:
        return list(self.range_ends)[turn % len(self.range_ends)]

    def get_weight(self, turn: int) -> float:
        return self.weights[min(turn // len(self.range_ends), len(self.weights) - 1)]


@dataclass(frozen=True, order=True)
class RankRange:
    """The unbatched pairs of one turn, all within the budget or all beyond it."""

    turn: int
    within_budget: bool
    pair_count: int
    word_count: int


def sum_batch_sizes(batches: Sequence[TrialBatch | RankRange]) -> tuple[int, int]:
    """Return the total pair count and source word count of `batches`."""
    return sum(batch.pair_count for batch in batches), sum(batch.word_count for batch in batches)


def is_size_reached(size: Limit, batches: Sequence[TrialBatch | RankRange]) -> bool:
    """Return whether `batches` together reach `size` in pairs or in words."""
    pair_count, word_count = sum_batch_sizes(batches)
    return pair_count >= size.pairs or word_count >= size.words


def group_ranges(
    ranges: Sequence[RankRange], min_size: Limit, allow_pending: bool = True
) -> Iterator[list[RankRange]]:
    """Yield groups of consecutive `ranges` that reach `min_size`. None spans the budget's end.

    Leftover ranges join the last group on their side. With no such group, they are omitted if
    `allow_pending`, and otherwise form a group.
    """
    for within_budget in (True, False):
        groups: list[list[RankRange]] = []
        pending_ranges: list[RankRange] = []
        for rank_range in sorted(item for item in ranges if item.within_budget == within_budget):
            pending_ranges.append(rank_range)
            if is_size_reached(min_size, pending_ranges):
                groups, pending_ranges = [*groups, pending_ranges], []
        if groups:
            groups[-1] += pending_ranges
        elif pending_ranges and not allow_pending:
            groups = [pending_ranges]
        yield from groups
