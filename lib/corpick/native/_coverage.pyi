import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

type _Floats = NDArray[np.float64]

def hash_ngrams(
    lines: Buffers, order: int, bucket_count: int, /
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The offsets of each line's n-grams, and the bucket of each n-gram."""

class TargetNgrams:
    """The n-grams of a text, for greedy rankings to cover. Each `select_` returns ranked rows."""

    def __init__(self, text: Buffers, order: int, /) -> None: ...
    def get_ngram_lengths(self) -> NDArray[np.uint8]: ...
    def count_occurrences(self, lines: Buffers, /) -> NDArray[np.int64]: ...
    def select_by_recovery(
        self,
        lines: Buffers,
        weights: _Floats,
        deficits: _Floats,
        line_factors: _Floats,
        max_count: int,
        /,
    ) -> NDArray[np.int64]: ...
    def select_by_feature_decay(
        self, lines: Buffers, values: _Floats, word_counts: NDArray[np.int32], max_count: int, /
    ) -> NDArray[np.int64]: ...
    def select_by_entropy(
        self,
        lines: Buffers,
        probabilities: _Floats,
        word_counts: NDArray[np.int32],
        max_count: int,
        /,
    ) -> NDArray[np.int64]: ...
