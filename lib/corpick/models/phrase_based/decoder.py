"""Phrase-based beam search with Moses's standard features."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.models.ngram.backoff import LanguageModel
from corpick.models.phrase_based.table import Hypotheses, Phrases, PhraseScores
from corpick.native import _decoder
from corpick.native.strings import to_buffers, to_strings


@dataclass(frozen=True)
class SearchOptions:
    """Beam search limits.

    `beam` is the cube-pruning pop limit of each stack, `table_limit` the number of targets tried
    for a source phrase, and `distortion_limit` the longest jump between phrases, in source words.
    Hypotheses scoring far below their stack's best are pruned, by a margin that grows with `beam`.
    """

    beam: int = 100
    table_limit: int = 20
    distortion_limit: int = 6

    def scale_table_limit(self, path_count: int) -> SearchOptions:
        """Return options for `path_count` decoding paths, which share one phrase table."""
        return replace(self, table_limit=self.table_limit * path_count)


class PhraseDecoder:
    """Translates the same sentences many times, under changing scores and weights.

    It copies what the sentences can use of the language model and the phrases, and keeps neither.
    A translation does not depend on the threads, the other sentences or earlier calls.
    """

    def __init__(
        self,
        language_model: LanguageModel,
        phrases: Phrases,
        sentences: pa.Array,
        search: SearchOptions,
        threads: int,
    ) -> None:
        self._native = _decoder.Decoder(
            to_buffers(language_model.vocabulary),
            language_model.orders,
            to_buffers(phrases.source),
            to_buffers(phrases.target),
            to_buffers(sentences),
            search.beam,
            search.table_limit,
            search.distortion_limit,
            threads,
        )

    def translate(
        self, scores: PhraseScores, weights: NDArray[np.float64], n_best: int = 1
    ) -> Hypotheses:
        """Return one to `n_best` distinct translations of each sentence.

        A word that no present phrase translates on its own may be copied through, and its
        unknown-word feature is then -100. Scores below -100 count as -100.
        """
        sentence, text, features, origins = self._native.translate(
            scores.present.view(np.uint8), scores.translation, scores.reordering, weights, n_best
        )
        return Hypotheses(sentence, to_strings(text).to_pylist(), features, origins)
