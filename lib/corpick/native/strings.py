"""Passing Arrow arrays to C++ and NumPy, and back, without copying them.

These functions work on buffers, as `pa.array` and `to_numpy` import pandas, which takes most of a
second.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

type Column = pa.Array | pa.ChunkedArray
type Buffers = tuple[NDArray[np.uint8], NDArray[np.int64]]
"""A column of strings: its bytes, and the offset of each string's start and of the last one's
end."""


def to_buffers(column: Column) -> Buffers:
    """View a string or binary column that has no nulls as `corpick::Strings` expects it."""
    array = column.cast(pa.large_binary())
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if len(array) == 0:
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return np.frombuffer(data or b"", np.uint8), bounds


def to_binary(buffers: Buffers) -> pa.Array:
    """Wrap what a `corpick::StringsBuilder` returned as a binary array."""
    data, offsets = buffers
    parts = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, parts).cast(pa.binary())


def to_strings(buffers: Buffers) -> pa.Array:
    """Wrap what a `corpick::StringsBuilder` returned, which must be UTF-8, as a string array."""
    return to_binary(buffers).view(pa.string())


def from_texts(texts: Sequence[str]) -> pa.Array:
    """Return `texts` as a string array."""
    return from_utf8([text.encode() for text in texts])


def from_utf8(encoded: Sequence[bytes]) -> pa.Array:
    """Return `encoded`, which must be UTF-8, as a string array."""
    offsets = np.cumsum([0, *map(len, encoded)])
    return to_strings((np.frombuffer(b"".join(encoded), np.uint8), offsets))


def from_numbers(values: NDArray[Any]) -> pa.Array:
    """View a contiguous NumPy array as an Arrow array."""
    arrow_type = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(arrow_type, len(values), [None, pa.py_buffer(values)])


def to_numbers(values: pa.Array) -> NDArray[Any]:
    """Return a read-only NumPy view of an array that has no nulls."""
    return np.asarray(memoryview(values.to_tensor()))
