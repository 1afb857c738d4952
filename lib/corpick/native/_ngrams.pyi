from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

type _Order = tuple[
    NDArray[np.uint32], NDArray[np.uint32], NDArray[np.float32], NDArray[np.float32]
]

class Model:
    def __init__(self, vocabulary: Buffers, orders: Sequence[_Order], /) -> None: ...
    def format_arpa_entries(self, level: int, first: int, end: int, /) -> NDArray[np.uint8]: ...

def count_line_words(lines: Buffers, /) -> NDArray[np.uint32]: ...
def find_frequent_words(lines: Buffers, min_count: int, /) -> Buffers: ...
def estimate_model(
    lines: Buffers, vocabulary: Buffers, order: int, thread_count: int, /
) -> list[_Order]: ...
def score_lines(
    component: tuple[Model, float], vocabulary: Buffers, lines: Buffers, /
) -> NDArray[np.float32]: ...
def mix_linear(
    components: Sequence[tuple[Model, float]],
    vocabulary: Buffers,
    weights: Sequence[float],
    thread_count: int,
    /,
) -> list[_Order]: ...
def mix_log_linear(
    components: Sequence[tuple[Model, float]],
    vocabulary: Buffers,
    exponents: Sequence[float],
    thread_count: int,
    /,
) -> list[_Order]: ...
