"""Vectorised matching of text columns, and Python predicates on the rows that it preselects."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow.compute as pc

from corpick.native.strings import Column
from corpick.screening.base import Pairs, Vector


def has_match(texts: Column, pattern: str) -> Vector:
    """Return whether each of `texts` matches the RE2 `pattern`, with False for a null."""
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False), np.bool_)


def has_pair_match(pairs: Pairs, pattern: str) -> Vector:
    return has_match(pairs["source"], pattern) | has_match(pairs["target"], pattern)


def confirm_candidates(
    candidates: Vector, predicate: Callable[..., bool], columns: Iterable[Column]
) -> Vector:
    """Return the mask `candidates`, cleared for rows whose values in `columns` fail `predicate`."""
    is_confirmed = np.zeros(len(candidates), np.bool_)
    values = (column.filter(candidates).to_pylist() for column in columns)
    is_confirmed[candidates] = list(map(predicate, *values, strict=True))
    return is_confirmed
