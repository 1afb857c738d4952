"""Rules that reject a readable pair: its lengths, and exact copies of held-out sentences."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.io.rows import pick_first_reason
from corpick.settings.schema import CleanSettings
from corpick.text.hashing import compute_leak_keys
from corpick.text.language_codes import get_unspaced_language
from corpick.text.tokeniser import count_tokens

MAX_TOKENS = 255
"""The longest side that can be aligned, since an alignment stores each position in one byte."""
TOKENS_PER_WORD = 2.5
"""A generous count of the Chinese or Japanese tokens that translate one word."""


def get_token_limits(clean: CleanSettings, languages: tuple[str, str]) -> CleanSettings:
    """Return `clean` as limits on tokens, which are smaller than words in Chinese and Japanese."""
    if not any(map(get_unspaced_language, languages)):
        return clean
    max_tokens = min(MAX_TOKENS, int(clean.max_words * TOKENS_PER_WORD))
    return CleanSettings(max_tokens, clean.max_ratio * TOKENS_PER_WORD)


def check_lengths(
    source_tokens: NDArray[np.int32],
    target_tokens: NDArray[np.int32],
    max_tokens: int,
    max_ratio: float,
) -> pa.Array:
    """Return each pair's reject reason by its token counts, or null. The limits are inclusive."""
    min_lengths = np.minimum(source_tokens, target_tokens)
    max_lengths = np.maximum(source_tokens, target_tokens)
    return pick_first_reason(
        empty_side=min_lengths == 0,
        too_long=max_lengths > max_tokens,
        length_ratio=max_lengths / np.maximum(min_lengths, 1) > max_ratio,
    )


def measure_pairs(pairs: pa.Table | pa.RecordBatch) -> dict[str, NDArray[Any]]:
    """Return the token counts and leak keys of tokenised `pairs`, as columns of `origins`."""
    columns: dict[str, NDArray[Any]] = {}
    for side in ("source", "target"):
        columns[f"{side}_words"] = count_tokens(pairs[f"{side}_tokens"])
        columns[f"{side}_key"] = compute_leak_keys(pairs[side])
    return columns


def get_reject_reasons(
    measurements: Any, token_limits: CleanSettings, held_out_keys: NDArray[np.int64]
) -> pa.Array:
    """Return each pair's reject reason, or null. `measurements` is from `measure_pairs`."""
    source, target = (np.asarray(measurements[f"{side}_words"]) for side in ("source", "target"))
    leaks = [np.isin(measurements[f"{side}_key"], held_out_keys) for side in ("source", "target")]
    reasons = check_lengths(source, target, token_limits.max_words, token_limits.max_ratio)
    return pc.coalesce(reasons, pick_first_reason(leak=leaks[0] | leaks[1]))
