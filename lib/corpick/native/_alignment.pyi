from typing import Any

from numpy.typing import NDArray

from corpick.native.strings import Buffers

type _Arrays = tuple[NDArray[Any], ...]
type _Parameters = tuple[float, float, float, float]

def train_model(
    source: Buffers,
    target: Buffers,
    parameters: _Parameters,
    iteration_count: int,
    min_count: float,
    thread_count: int,
    /,
) -> tuple[_Arrays, _Arrays, _Arrays]:
    """The fields of `LinkCounts`, then those of the source's and the target's `Evidence`."""

def align_corpus(
    model: _Arrays,
    source: Buffers,
    target: Buffers,
    parameters: _Parameters,
    iteration_count: int,
    thread_count: int,
    /,
) -> tuple[Buffers, _Arrays, _Arrays]:
    """Each pair's links, then the fields of the source's and the target's `Evidence`."""
