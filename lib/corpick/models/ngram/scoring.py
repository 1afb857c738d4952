"""Scoring lines with KenLM."""

import math
from functools import lru_cache

import kenlm
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.errors import InputError
from corpick.native import _ngrams
from corpick.native.strings import Column, to_buffers

MODEL_CACHE_SIZE = 16
"""Exceeds the models that a stage uses at once, and bounds a long-lived worker's memory."""


def compute_cross_entropy(arpa_path: str, lines: Column) -> NDArray[np.float64]:
    """Return each line's bits per token, counting `</s>`. The model is cached by `arpa_path`."""
    texts = lines.cast(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()
    log10_scores = np.fromiter(map(_load_kenlm(arpa_path).score, texts), np.float64, len(texts))
    return log10_scores * -math.log2(10) / (_ngrams.count_line_words(to_buffers(lines)) + 1)


@lru_cache(MODEL_CACHE_SIZE)
def _load_kenlm(arpa_path: str) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(arpa_path, config)
    except OSError as error:
        raise InputError(f"{error}. KenLM needs an ARPA file of order 2 to 6.") from error
