"""Tuned translation models: one run's, memory-mapped from files, or several combined."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.models.ngram.backoff import LanguageModel
from corpick.models.phrase_based.table import Phrases, PhraseScores, PhraseTable
from corpick.native.mapped import filter_by_phrases
from corpick.native.strings import to_numbers


@dataclass(frozen=True)
class StoredModel:
    """`phrases` comes from `serialise_phrase_table`, and `casing` from `learn_casing`."""

    languages: tuple[str, str]
    language_model: LanguageModel
    phrases: pa.RecordBatch
    casing: pa.RecordBatch
    weights: NDArray[np.float64]
    path_count: int

    def look_up_phrases(self, sentences: pa.Array) -> tuple[Phrases, PhraseScores]:
        return deserialise_phrase_table(filter_by_phrases(self.phrases, sentences))

    def look_up_casing(self, words: pa.Array) -> dict[str, str]:
        """Return the most frequent cased form of each of `words` that is in `casing`."""
        return dict(zip(*filter_by_phrases(self.casing, words).to_pydict().values(), strict=True))


@dataclass(frozen=True)
class MultiPathModel:
    """A joint model whose phrase tables are separate decoding paths, each with its own features."""

    models: Sequence[StoredModel | MultiPathModel]
    language_model: LanguageModel
    weights: NDArray[np.float64]

    @property
    def languages(self) -> tuple[str, str]:
        return self.models[0].languages

    @property
    def path_count(self) -> int:
        return sum(model.path_count for model in self.models)

    def look_up_phrases(self, sentences: pa.Array) -> tuple[Phrases, PhraseScores]:
        tables = [model.look_up_phrases(sentences) for model in self.models]
        source = pa.concat_arrays([phrases.source for phrases, _ in tables])
        target = pa.concat_arrays([phrases.target for phrases, _ in tables])
        blocks = [scores.translation for _, scores in tables]
        offsets = np.cumsum([(0, 0), *(block.shape for block in blocks)], axis=0)
        translation = np.zeros(offsets[-1], np.float32)  # block-diagonal
        for block, (top, left), (bottom, right) in zip(blocks, offsets, offsets[1:], strict=False):
            translation[top:bottom, left:right] = block
        order = pc.sort_indices(source)
        reordering, rows = np.vstack([scores.reordering for _, scores in tables]), to_numbers(order)
        joint_scores = PhraseScores(np.ones(len(rows), bool), translation[rows], reordering[rows])
        return Phrases(source.take(order), target.take(order)), joint_scores

    def look_up_casing(self, words: pa.Array) -> dict[str, str]:
        """Return the cased form of each of `words` from the first of `models` that contains it."""
        return dict(ChainMap(*(model.look_up_casing(words) for model in self.models)))


type TranslationModel = StoredModel | MultiPathModel


def serialise_phrase_table(table: PhraseTable) -> pa.RecordBatch:
    """Return the present phrase pairs as rows. `table` must be sorted by source bytes."""
    phrases, scores = table.phrases, table.scores
    columns = {name: side.cast(pa.large_string()) for name, side in vars(phrases).items()}
    for name in ("translation", "reordering"):
        values = getattr(scores, name)
        columns[name] = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    return pa.record_batch(columns).filter(scores.present)


def deserialise_phrase_table(rows: pa.RecordBatch) -> tuple[Phrases, PhraseScores]:
    """Return the phrases and scores in `rows`, the output of `serialise_phrase_table`."""
    columns = rows["translation"], rows["reordering"]
    scores = (to_numbers(column.flatten()).reshape(-1, column.type.list_size) for column in columns)
    return Phrases(rows["source"], rows["target"]), PhraseScores(np.ones(len(rows), bool), *scores)
