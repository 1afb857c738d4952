import numpy as np
from numpy.typing import NDArray

from corpick.native.strings import Buffers

def align_lines(
    lines: Buffers, references: Buffers, /
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """The shifted words' positions and slots, line after line, and each line's edits. See ter.h."""
