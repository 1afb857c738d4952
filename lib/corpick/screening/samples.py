"""The in-domain data that `Rule.fit` receives, and deterministic samples of it."""

from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa

from corpick.screening.base import SIDES
from corpick.text.hashing import argsort_ids, compute_pair_ids

MAX_SAMPLE_PAIRS = 50_000
"""The maximum size of a sample, of each in-domain text and of the offered pairs."""


class DomainData(dict[str, pa.ChunkedArray]):
    """Maps each side to its in-domain sentences: those of `pairs`, then those of `monolingual`."""

    def __init__(
        self, languages: tuple[str, str], pairs: pa.Table, monolingual: Mapping[str, pa.Array]
    ) -> None:
        super().__init__({side: _concatenate(pairs[side], monolingual[side]) for side in SIDES})
        self.languages, self.pairs, self._monolingual = languages, pairs.select(SIDES), monolingual

    @cached_property
    def pair_sample(self) -> pa.Table:
        return sample_pairs(self.pairs)

    def sample_mono_text(self, side: str) -> pa.ChunkedArray:
        return sample_pairs(pa.table(dict.fromkeys(SIDES, self._monolingual[side])))[side]

    def sample_sentences(self, side: str) -> pa.ChunkedArray:
        return _concatenate(self.pair_sample[side], self.sample_mono_text(side))


def sample_pairs(pairs: pa.Table, max_count: int = MAX_SAMPLE_PAIRS) -> pa.Table:
    """Return the `max_count` pairs with the lowest ids, so that the input order has no effect."""
    if not len(pairs):
        return pairs
    return pairs.take(argsort_ids(compute_pair_ids(pairs["source"], pairs["target"]))[:max_count])


def _concatenate(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([*first.chunks, *second.chunks], pa.string())
