from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

type _Ngrams = tuple[
    NDArray[np.uint32], NDArray[np.uint32], NDArray[np.float32], NDArray[np.float32]
]

class Decoder:
    def __init__(
        self,
        vocabulary: Buffers,
        orders: Sequence[_Ngrams],
        sources: Buffers,
        targets: Buffers,
        sentences: Buffers,
        beam_size: int,
        table_limit: int,
        distortion_limit: int,
        thread_count: int,
        /,
    ) -> None: ...
    def translate(
        self,
        present: NDArray[np.uint8],
        translation: NDArray[np.float32],
        reordering: NDArray[np.float32],
        weights: NDArray[np.float64],
        n_best: int,
        /,
    ) -> tuple[NDArray[np.int32], Buffers, NDArray[np.float32], NDArray[np.int32]]: ...
