"""The decoder's input and output types, and its features."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

FEATURES = (
    "language_model",
    "distortion",
    "word_penalty",
    "phrase_penalty",
    "unknown_word",
    *(f"{side}_{move}" for side in ("previous", "next") for move in ("monotone", "swap", "jump")),
    "inverse_phrase",
    "inverse_lexical",
    "direct_phrase",
    "direct_lexical",
)
"""The order of weights and feature values. Translation scores come last, in Moses's order."""

MOSES_WEIGHTS = (0.5, 0.3, -1.0, 0.2, 1.0, *[0.3] * 6, *[0.2] * 4)
SHARED_WEIGHTS = dict(zip(FEATURES[:-4], MOSES_WEIGHTS[:-4], strict=True))
TRANSLATION_WEIGHTS = dict(zip(FEATURES[-4:], MOSES_WEIGHTS[-4:], strict=True))


@dataclass(frozen=True)
class Phrases:
    """Phrase pairs as two string arrays of tokens. The rows of one source phrase are adjacent."""

    source: pa.Array
    target: pa.Array


@dataclass(frozen=True)
class PhraseScores:
    """One model's natural-log scores, a row for each of some `Phrases`.

    The model lacks the pairs that are not `present`, whose rows are undefined. `translation` has
    a column for each translation score, and `reordering` the six of `FEATURES`.
    """

    present: NDArray[np.bool_]
    translation: NDArray[np.float32]
    reordering: NDArray[np.float32]


@dataclass(frozen=True)
class PhraseTable:
    """`weights` maps the name of each translation score to its initial weight."""

    phrases: Phrases
    scores: PhraseScores
    weights: dict[str, float]
    path_count: int = 1
    """The number of decoding paths, by which the decoder's table limit is multiplied."""


@dataclass(frozen=True)
class Hypotheses:
    """Translations as tokens joined by spaces, ordered by sentence and then best first.

    The decoder also gives `origins`: for each output token in turn, the position in the source at
    which its phrase starts.
    """

    sentence: NDArray[np.int32]
    text: list[str]
    features: NDArray[np.float32]
    origins: NDArray[np.int32] | None = None
