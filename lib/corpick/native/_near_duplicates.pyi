import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

def find_nearest(
    lines: Buffers, sentences: Buffers, character_table: NDArray[np.uint16], /
) -> NDArray[np.int64]: ...
def find_duplicates(
    lines: Buffers, sentences: Buffers, character_table: NDArray[np.uint16], max_count: int, /
) -> NDArray[np.int64]: ...
def cluster_pairs(
    sources: Buffers, targets: Buffers, character_table: NDArray[np.uint16], /
) -> NDArray[np.int64]: ...
