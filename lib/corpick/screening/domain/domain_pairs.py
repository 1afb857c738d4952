"""Rules that compare a pair with the in-domain pairs, by the keys that `near_duplicate` uses."""

import numpy as np
import pyarrow as pa

from corpick.dedup.normalised_text import combine_hashes, hash_letters
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.samples import DomainData


def compute_pair_keys(pairs: Pairs) -> Vector:
    """Hash each of `pairs`, ignoring case, punctuation, spacing, digits and placeholders."""
    return combine_hashes(hash_letters(pairs["source"]), hash_letters(pairs["target"]))


class _TextIndex:
    """A map from keys to texts. Of several texts with one key, it keeps the first in byte order."""

    def __init__(self, keys: Vector, texts: pa.ChunkedArray) -> None:
        rows = pa.table({"key": keys, "text": texts}).group_by("key", use_threads=False)
        rows = rows.aggregate([("text", "min")]).sort_by("key")
        self._keys, self._texts = rows["key"].to_numpy(), rows["text_min"].combine_chunks()

    def has_keys(self, keys: Vector) -> Vector:
        return np.searchsorted(self._keys, keys, "right") > np.searchsorted(self._keys, keys)

    def get_texts(self, keys: Vector) -> pa.Array:
        return self._texts.take(np.searchsorted(self._keys, keys))


class AlreadyInDomain(Rule):
    description = "the in-domain pairs have it, or nearly the same pair"
    matched_description = "the in-domain source"

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        self._sources = _TextIndex(compute_pair_keys(domain.pairs), domain.pairs["source"])

    def score(self, pairs: Pairs) -> Vector:
        return self._sources.has_keys(compute_pair_keys(pairs))

    def get_matched_texts(self, pairs: Pairs, failed: Vector) -> pa.Array:
        return self._sources.get_texts(compute_pair_keys(pairs.filter(failed)))


class ContradictsDomain(AlreadyInDomain):
    description = "the in-domain pairs translate this source differently"
    matched_description = "the in-domain translation"

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        super().fit(domain, pool)
        self._targets = _TextIndex(hash_letters(domain.pairs["source"]), domain.pairs["target"])

    def score(self, pairs: Pairs) -> Vector:
        mask = self._targets.has_keys(hash_letters(pairs["source"]))
        mask[mask] = ~super().score(pairs.filter(mask))
        return mask

    def get_matched_texts(self, pairs: Pairs, failed: Vector) -> pa.Array:
        return self._targets.get_texts(hash_letters(pairs["source"].filter(failed)))
