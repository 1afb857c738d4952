"""N-best lists for the optimisers: feature values and BLEU statistics, without text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.metrics.formulas import BLEU_ORDER, FloatArray, compute_effective_bleu
from corpick.models.phrase_based.table import Hypotheses
from corpick.native import _tuning
from corpick.native.strings import to_buffers


@dataclass(frozen=True)
class NBestLists:
    """A row for each hypothesis. Those of sentence `i` are `offsets[i]:offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    features: NDArray[np.float32]
    statistics: NDArray[np.float32]

    @classmethod
    def from_hypotheses(cls, hypotheses: Hypotheses, references: pa.Array) -> NBestLists:
        """Build lists with the BLEU statistics of `hypotheses` against tokenised `references`."""
        text = to_buffers(pa.array(hypotheses.text, pa.large_string()))
        sentence = hypotheses.sentence
        statistics = _tuning.compute_bleu_statistics(text, sentence, to_buffers(references))
        offsets = np.searchsorted(sentence, np.arange(len(references) + 1))
        if not np.diff(offsets).all():
            raise ValueError("every reference needs at least one hypothesis")
        return cls(offsets, hypotheses.features, statistics)

    @property
    def sentence_count(self) -> int:
        return len(self.offsets) - 1

    def sum_statistics(self, rows: NDArray[np.int64]) -> FloatArray:
        return self.statistics[rows].sum(axis=0, dtype=np.float64)

    def compute_bleu(self, sums: FloatArray) -> FloatArray:
        """Return BLEU for each row of `sums`, with the order capped at the longest reference."""
        max_length = self.statistics[self.offsets[:-1], 1].max()
        return compute_effective_bleu(sums, min(int(max_length), BLEU_ORDER))

    def merge(self, other: NBestLists) -> NBestLists:
        """Append the hypotheses of `other`, dropping duplicates in features and statistics."""
        rows = _deduplicate_rows(np.concatenate([self._stack_rows(), other._stack_rows()]))
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        sentence, features, statistics = np.hsplit(rows, [1, 1 + self.features.shape[1]])
        offsets = np.searchsorted(sentence[:, 0], np.arange(self.sentence_count + 1))
        return NBestLists(offsets, features.copy(), statistics.copy())

    def _stack_rows(self) -> NDArray[np.float32]:
        sentence = np.arange(self.sentence_count, dtype=np.float32).repeat(np.diff(self.offsets))
        return np.column_stack([sentence, self.features, self.statistics])


def _deduplicate_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the distinct `rows` in order of first occurrence. Arrow hashes; NumPy would sort."""
    row_type = pa.binary(rows[0].nbytes)
    unique = pa.Array.from_buffers(row_type, len(rows), [None, pa.py_buffer(rows)]).unique()
    values = np.frombuffer(unique.buffers()[1], np.float32, len(unique) * rows.shape[1])
    return values.reshape(len(unique), -1)
