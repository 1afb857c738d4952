"""Choosing dev and test sets from the in-domain pairs, for a project that gives no dev set.

Each source sentence gets a pseudo-random priority from a hash of its text, and the lowest
values are taken. So the choice does not depend on the order of the rows, and new pairs displace
only their share of the old ones.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.dedup.decontamination import SIDES, HeldOutIndex
from corpick.dedup.near_duplicates import find_near_copies
from corpick.errors import InputError
from corpick.native.strings import Column
from corpick.text.hashing import compute_leak_keys
from corpick.text.tokeniser import count_tokens

MIN_SENTENCES = 100
MIN_PAIRS, MAX_PAIRS = 30, 1_000
"""Bounds on each set's size. No gain on fewer than 30 pairs is called significant."""
HELD_OUT_SHARE, MAX_SHARE_WITH_COPIES = 0.1, 0.15
"""Shares of the in-domain pairs: a set's size, and its maximum including near copies."""
REASON_BY_SPLIT = {"dev": "set_aside_dev", "test": "set_aside_test"}
COPY_REASON = "set_aside_copy"

_CANDIDATES_PER_PAIR = 3
_COPIES_PER_PENALTY, _MAX_COPIES = 10, 200
_SENTENCE_TOKENS = 10
_SMOOTHING_COUNT = 5
"""Added to each word's count, so that the absence of a rare word has little effect."""


def choose_held_out_rows(
    train: pa.Table, mono: Column, splits: Sequence[str], existing: HeldOutIndex
) -> dict[str, NDArray[np.int64]]:
    """Return the row indices of `train` for each of `splits`, "dev" or "test".

    Sentences like `mono`, which is source tokens, are preferred. Copies of `existing` are skipped.
    """
    keys = compute_leak_keys(train["source"])
    sentence_count = len(np.unique(keys))
    if sentence_count < MIN_SENTENCES:
        raise InputError(
            f"domain.train has {sentence_count} different usable sentences, and it takes "
            f"{MIN_SENTENCES} to set a dev set aside. Add pairs, give domain.dev, or rank the "
            "pool without a test by `corpick score`."
        )
    size = int(np.clip(HELD_OUT_SHARE * sentence_count, MIN_PAIRS, MAX_PAIRS))
    max_rows = int(MAX_SHARE_WITH_COPIES * len(train))
    draws = (keys.view(np.uint64) >> np.uint64(1)) / 2**63
    priorities = draws / _compute_sampling_weights(train, keys, mono)
    rows = _select_candidates(train, keys, priorities, _CANDIDATES_PER_PAIR * size * len(splits))
    rows = rows[np.asarray(pc.is_null(existing.find_pair_leaks(train.take(rows))))]
    copy_groups = _find_copy_groups(train, rows, min(_MAX_COPIES, max_rows // 2))
    selections: dict[str, list[int]] = {split: [] for split in splits}
    capacities, scored_rows, removed_rows = dict.fromkeys(splits, max_rows), set[int](), set[int]()
    # A template with many variants is sampled many times, so its priority is penalised.
    for row in sorted(
        copy_groups,
        key=lambda row: priorities[row] * (1 + len(copy_groups[row]) // _COPIES_PER_PENALTY),
    ):
        split, copy_group = splits[keys[row] % len(splits)], copy_groups[row]
        can_fit = len(selections[split]) < size and len(copy_group) <= capacities[split]
        if can_fit and row not in removed_rows and scored_rows.isdisjoint(copy_group):
            selections[split].append(row)
            capacities[split] -= len(copy_group - removed_rows)
            scored_rows.add(row)
            removed_rows |= copy_group
    if not all(selections.values()):
        raise InputError(
            "The pairs of domain.train are near copies of one another, so none can be set aside "
            "for a fair test. Give domain.dev, or rank the pool without a test by `corpick score`."
        )
    return {
        split: np.array(sorted(split_rows, key=keys.__getitem__))
        for split, split_rows in selections.items()
    }


def _select_candidates(
    train: pa.Table, keys: NDArray[np.int64], priorities: NDArray[np.float64], count: int
) -> NDArray[np.int64]:
    """Return the `count` rows with the lowest `priorities`, one for each source sentence."""
    sort_keys = pa.table({"priority": priorities} | {side: train[side] for side in SIDES})
    order = np.asarray(
        pc.sort_indices(sort_keys, [(name, "ascending") for name in sort_keys.column_names])
    )
    first_indices = np.sort(np.unique(keys[order], return_index=True)[1])
    return order[first_indices[:count]].astype(np.int64)


def _find_copy_groups(
    train: pa.Table, rows: NDArray[np.int64], max_size: int
) -> dict[int, set[int]]:
    """Map each of `rows` to itself and its near copies, omitting groups over `max_size`."""
    sources, targets = (
        find_near_copies(train[side].take(rows), train[side], max_size + 1) for side in SIDES
    )
    matches = zip(rows.tolist(), sources, targets, strict=True)
    copy_groups = {
        row: {row, *source_copies.tolist(), *target_copies.tolist()}
        for row, source_copies, target_copies in matches
    }
    return {
        row: copy_group for row, copy_group in copy_groups.items() if len(copy_group) <= max_size
    }


def _compute_sampling_weights(
    train: pa.Table, keys: NDArray[np.int64], mono: Column
) -> NDArray[np.float64]:
    """Return a weight per row of `train`: up to 1, far less for terms or untranslated text."""
    lengths = count_tokens(train["source_tokens"])
    median_length = np.median(count_tokens(mono)) if len(mono) else _SENTENCE_TOKENS
    weights = np.minimum(1, lengths / np.clip(median_length, 1, _SENTENCE_TOKENS)) ** 4
    weights[keys == compute_leak_keys(train["target"])] /= 1000
    return weights * _compute_similarity(train["source_tokens"], mono) if len(mono) else weights


def _compute_similarity(lines: Column, mono: Column) -> NDArray[np.float64]:
    """Return a weight for each of `lines`, which is 1 unless its words are rarer in `mono`."""
    token_lists = pc.split_pattern(lines, " ")
    words, mono_words = pc.list_flatten(token_lists), pc.list_flatten(pc.split_pattern(mono, " "))
    vocabulary = pc.unique(words)
    ids, mono_ids = (
        np.asarray(pc.index_in(tokens, vocabulary).drop_null()) for tokens in (words, mono_words)
    )
    smoothing = _SMOOTHING_COUNT / min(len(words), len(mono_words))
    line_frequencies = np.bincount(ids) / len(words) + smoothing
    mono_frequencies = (
        np.bincount(mono_ids, minlength=len(vocabulary)) / len(mono_words) + smoothing
    )
    rows = np.asarray(pc.list_parent_indices(token_lists))
    mean = np.bincount(rows, np.log(mono_frequencies / line_frequencies)[ids]) / np.bincount(rows)
    return np.exp(np.minimum(0, _SENTENCE_TOKENS * mean + 1))
