"""Folds of the in-domain training pairs, which the trials translate as well as the dev set.

A thousand dev sentences cannot show a gain of a few tenths of a point. So a part of the in-domain
training pairs is held out too, one fold at a time, from a system that learns from all the rest.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.dedup.near_duplicates import group_near_copies, is_near_copy
from corpick.native.strings import Column
from corpick.text.hashing import argsort_ids, compute_pair_ids, ids_to_uniform
from corpick.text.tokeniser import count_tokens

NO_FOLD, FOLD_NUMBERS = 0, (1, 2)
MAX_SENTENCES, MAX_WORDS = 10_000, 100_000
"""Limits for all folds together. A trial's time grows with the number of their words."""
MAX_FOLD_SHARE = 0.5
"""The folds' largest share of the in-domain words. The greedy rankings learn from the rest."""
MAX_GROUP_COPIES, MAX_GROUP_SHARE = 3, 0.005
"""A group of near copies is excluded if its word count exceeds both this multiple of one pair's
and this share of the folds' capacity: it would hold out much text to test one sentence."""


@dataclass(frozen=True)
class Folds:
    """The folds, as two arrays with a value for each in-domain training pair."""

    assignments: NDArray[np.int64]
    """The pair's fold, or `NO_FOLD`. Near copies are in the same fold."""
    is_evaluated: NDArray[np.bool_]
    """Whether the pair is translated. Near copies are not independent, so only one of them is."""

    def get_held_out(self, train: pa.Table, fold: int | None = None) -> pa.Table:
        """Return the pairs of `train` to translate: those of `fold`, or of all folds."""
        return train.filter(self.is_evaluated & (self.assignments == fold if fold else True))

    def get_training_pairs(self, train: pa.Table, fold: int) -> pa.Table:
        """Return the pairs of `train` on which the system for `fold` is trained."""
        return train.filter(self.assignments != fold)

    def remove_fold_copies(self, lines: Column, train: pa.Table, side: str) -> Column:
        """Return the tokenised `lines` that are not near copies of the `side` of a fold's pair."""
        return lines.filter(~is_near_copy(lines, self.get_held_out(train)[f"{side}_tokens"]))

    @property
    def used_numbers(self) -> list[int]:
        return [fold for fold in FOLD_NUMBERS if (self.assignments == fold).any()]


def remove_near_copies(held_out: pa.Table, pairs: pa.Table) -> pa.Table:
    """Return `pairs` without near copies of `held_out` pairs, which would show a false gain."""
    sides = ("source_tokens", "target_tokens")
    masks = (is_near_copy(pairs[side], held_out[side]) for side in sides)
    return pairs.filter(~np.logical_or(*masks))


def make_empty_folds(train: pa.Table) -> Folds:
    return Folds(np.full(len(train), NO_FOLD), np.zeros(len(train), np.bool_))


def assign_folds(train: pa.Table) -> Folds:
    """Sample the folds of `train`. Groups of near copies are sampled by hash, in any row order."""
    groups = group_near_copies(train["source"], train["target"])
    lengths = count_tokens(train["source_tokens"])
    ids = compute_pair_ids(train["source"], train["target"])
    order = argsort_ids(ids)
    rows = order[np.unique(groups[order], return_index=True)[1]]  # each group's smallest id
    # Other digits of the id order the groups, so that a large one is no likelier than a small one.
    rows = rows[np.argsort(ids_to_uniform(ids)[rows], kind="stable")]
    sizes, capacity = np.bincount(groups, lengths)[groups[rows]], MAX_FOLD_SHARE * lengths.sum()
    is_small = sizes <= np.maximum(MAX_GROUP_SHARE * capacity, MAX_GROUP_COPIES * lengths[rows])
    rows, sizes = rows[is_small], sizes[is_small]
    is_within_limits = (sizes.cumsum() <= capacity) & (lengths[rows].cumsum() <= MAX_WORDS)
    rows = rows[is_within_limits][:MAX_SENTENCES]
    fold_by_group = np.full(len(train), NO_FOLD)
    fold_by_group[groups[rows]] = np.resize(FOLD_NUMBERS, len(rows))
    return Folds(fold_by_group[groups], np.isin(np.arange(len(train)), rows))
