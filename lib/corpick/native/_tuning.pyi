import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

def compute_bleu_statistics(
    hypotheses: Buffers, sentences: NDArray[np.int32], references: Buffers, /
) -> NDArray[np.float32]:
    """A row of BLEU statistics for each hypothesis, in sacreBLEU's order."""

def compute_upper_envelope(
    offsets: NDArray[np.int64],
    features: NDArray[np.float32],
    weights: NDArray[np.float64],
    direction: NDArray[np.float64],
    max_step: float,
    /,
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
    """The best rows along `weights + step * direction`, from `-max_step` to `max_step`.

    Returns each sentence's initial row, then each breakpoint's step, previous row and next row.
    """

def run_mira(
    offsets: NDArray[np.int64],
    features: NDArray[np.float32],
    statistics: NDArray[np.float32],
    sentence_order: NDArray[np.int64],
    weights: NDArray[np.float64],
    is_tunable: NDArray[np.bool_],
    max_step: float,
    /,
) -> NDArray[np.float64]:
    """A row of weights for each sentence in `sentence_order`: those after its update."""
