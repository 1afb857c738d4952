"""Tracking mask tokens from a source to its translation.

A phrase pair must have the same mask tokens on both sides, without duplicates. So the phrase that
produces a mask token identifies its value, and no value is lost or duplicated.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.text.tokeniser import MASK_TOKEN


def filter_mask_consistent(pairs: pa.Table) -> pa.Table:
    """Return the phrase `pairs` with the same mask tokens on both sides, without duplicates."""
    sides = pairs["source"], pairs["target"]
    has_mask = pc.or_(*(pc.match_substring_regex(side, MASK_TOKEN.pattern) for side in sides))
    mask_tokens = (map(MASK_TOKEN.findall, side.filter(has_mask).to_pylist()) for side in sides)
    is_kept = np.ones(len(pairs), bool)
    is_kept[has_mask.to_numpy()] = [
        sorted(source) == sorted(target) == sorted(set(source))
        for source, target in zip(*mask_tokens, strict=True)
    ]
    return pairs.filter(is_kept)


def find_mask_order(sentence: str, translation: str, origins: list[int]) -> list[int]:
    """Return, for each mask token of `translation`, its index among those of `sentence`.

    `origins` has, for each token of `translation`, the source position at which its phrase starts.
    """
    source = sentence.split(" ")
    positions = [position for position, token in enumerate(source) if MASK_TOKEN.match(token)]
    index_by_position = {position: index for index, position in enumerate(positions)}
    return [
        index_by_position[source.index(mask_token, start)]
        for token, start in zip(translation.split(" "), origins, strict=True)
        for mask_token in MASK_TOKEN.findall(token)
    ]
