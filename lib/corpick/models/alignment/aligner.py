"""Word alignment: diagonal-prior IBM Model 2, its two directions sharing one table of counts.

A word is identified by its stem, which is its first five letters. EM under Model 2 learns how stems
translate. The links are then chosen under a hidden Markov model, which also expects neighbours to
stay together. native/alignment/hmm.cpp has that model's constants.

A model is trained once, on a sample. Aligning a text continues EM on it, with the model's counts
added to the text's own, so that words the sample missed are learnt too. Results depend on which
pairs are aligned together, but not on their order or on the number of threads.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.models.alignment import scores
from corpick.native import _alignment
from corpick.native.strings import Column, to_binary, to_buffers


class AlignerParameters(NamedTuple):
    tension: float = 6.0
    """How strongly links prefer the diagonal during EM."""
    null_probability: float = 0.08
    """The prior probability that a word translates nothing."""
    smoothing: float = 0.1
    """The weight, in links, of the unigram distribution in each word's translations."""
    same_stem: float = 0.5
    """Links credited to two words for having one stem, as names, numbers and cognates do."""


PARAMETERS = AlignerParameters()
TRAINING_STEPS = 5
ADAPTATION_STEPS = 2
MIN_LINK_COUNT = 0.02
"""A stored model drops the word pairs with fewer expected links."""


class LinkCounts(NamedTuple):
    """Expected link counts between hashed stems. native/alignment/model.h has the layout."""

    source_words: NDArray[np.uint64]
    source_occurrences: NDArray[np.uint32]
    source_links: NDArray[np.float32]
    target_words: NDArray[np.uint64]
    target_occurrences: NDArray[np.uint32]
    target_links: NDArray[np.float32]
    starts: NDArray[np.uint32]
    partners: NDArray[np.uint32]
    counts: NDArray[np.float32]
    pairs: NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class AlignmentModel:
    counts: LinkCounts
    calibration: scores.Calibration

    def save(self, path: Path) -> None:
        """Write the model to `path` as consecutive NumPy arrays. The bytes are deterministic."""
        with path.open("wb") as file:
            for array in (*self.counts, np.array(self.calibration)):
                np.save(file, array)

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as file:
            counts = LinkCounts(*(np.load(file) for _ in LinkCounts._fields))
            return cls(counts, scores.Calibration(*np.load(file).tolist()))


@dataclass(frozen=True)
class Alignments:
    """The word links and alignment scores of some sentence pairs, with a row for each.

    `links` holds two bytes for each link, source position then target position, from 0, sorted.
    `forward` measures how well the source explains the target, and `backward` the reverse: above 0
    is evidence for a translation and below 0 against.
    """

    links: pa.Array
    forward: NDArray[np.float32]
    backward: NDArray[np.float32]


def train_aligner(source: Column, target: Column, threads: int = 1) -> AlignmentModel:
    """Estimate a model from `source` and `target` lines of at most 255 tokens.

    Memory grows with the sum, over the pairs, of source length times target length.
    """
    text = to_buffers(source), to_buffers(target)
    counts, *sides = _alignment.train_model(
        *text, PARAMETERS, TRAINING_STEPS, MIN_LINK_COUNT, threads
    )
    statistics = map(scores.build_statistics, text, sides, strict=True)
    return AlignmentModel(LinkCounts(*counts), scores.fit_calibration(*statistics))


def align_words(
    model: AlignmentModel, source: Column, target: Column, threads: int = 1
) -> Alignments:
    """Align and score `source` and `target` lines (at most 255 tokens), seen by `model` or not."""
    text = to_buffers(source), to_buffers(target)
    links, *sides = _alignment.align_corpus(
        model.counts, *text, PARAMETERS, ADAPTATION_STEPS, threads
    )
    source_statistics, target_statistics = map(scores.build_statistics, text, sides, strict=True)
    forward, backward = scores.score_pairs(source_statistics, target_statistics, model.calibration)
    return Alignments(to_binary(links), forward, backward)
