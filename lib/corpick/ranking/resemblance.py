"""An order in which any first N pairs have the in-domain n-grams in about their true proportions.

gain(pair) = closeness(pair) * sum over its n-grams m of p(m) ln(1 + 1 / (1 + C(m))) / size

p is the domain's share of each word and bigram, on each side, and C counts the earlier picks. The
sum is about what the pair adds to the domain's likelihood under the picks' n-gram counts, as in
cynical selection (Axelrod, 2017). So the next pair brings a topic or phrase that the picks still
lack, whereas sorting by a score would repeat the domain's most typical one. `closeness` is from the
classifier, and keeps out pairs that have the domain's words in another sense or style.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from corpick.ranking.base import GreedyRanker, ModelWriters, Pairs, Vector
from corpick.ranking.classifier import ClassifierRanker, count_hashed_ngrams
from corpick.ranking.training import TrainingData

RECOMPUTE_SHARE = 0.01
"""Gains are computed again each time that the picks have grown by this share."""
_DISCOUNT = 0.75
"""Subtracted from each n-gram's count, since a count of 1 overestimates how often it recurs."""
_LENGTH_OFFSET = 4
"""Added to a pair's size in n-grams. Otherwise single words would all come first."""


class ResemblanceRanker(GreedyRanker):
    input_columns = ("source_tokens", "target_tokens")

    def train_models(self, data: TrainingData) -> ModelWriters:
        yield from ClassifierRanker().train_models(data)
        for side, lines in data.domain.items():
            counts = count_hashed_ngrams(lines).sum(axis=0, dtype=np.float64)
            shares = np.maximum(counts - _DISCOUNT, 0) / max(1, counts.sum())
            yield f"resemblance-{side}.npy", partial(np.save, arr=shares)

    def select_pairs(self, pairs: Pairs, limit: int) -> Vector:
        """Return the indices of the top `limit` of `pairs`. Pairs with zero gain rank last."""
        files = self.model_files
        sides = [side for side in ("source", "target") if f"resemblance-{side}.npy" in files]
        shares = np.concatenate([np.load(files[f"resemblance-{side}.npy"]) for side in sides])
        counts = hstack([count_hashed_ngrams(pairs[f"{side}_tokens"]) for side in sides], "csr")
        closeness = expit(-ClassifierRanker().with_model_files(files).score(pairs) / len(sides))
        factors = closeness / (counts.sum(axis=1) + _LENGTH_OFFSET)
        columns = np.flatnonzero(shares)
        return _rank_greedily(counts[:, columns], shares[columns], factors, min(limit, len(pairs)))


def _rank_greedily(counts: csr_array, shares: Vector, factors: Vector, limit: int) -> Vector:
    presence, values = counts.sign().astype(np.float64), shares * np.log(2)
    gains, totals = presence @ values * factors, np.zeros(len(shares))
    selected_rows, selected_count = np.empty(limit, np.int64), 0
    while selected_count < limit:
        step = min(max(1, int(selected_count * RECOMPUTE_SHARE)), limit - selected_count)
        # Gains only decrease, so a row whose stale gain is below `min_gain` needs no update.
        rows = _find_top_rows(gains, min(2 * step + 64, len(gains) - selected_count))
        min_gain = np.sort(presence[rows] @ values * factors[rows])[-step]
        rows = np.flatnonzero(gains >= min_gain)
        gains[rows] = presence[rows] @ values * factors[rows]
        top_rows = rows[_find_top_rows(gains[rows], step)]
        selected_rows[selected_count : selected_count + step], gains[top_rows] = top_rows, -1
        selected_count += step
        delta = counts[top_rows]
        np.add.at(totals, delta.indices, delta.data)
        values[delta.indices] = shares[delta.indices] * np.log1p(1 / (1 + totals[delta.indices]))
    return selected_rows


def _find_top_rows(gains: Vector, count: int) -> Vector:
    """Return the indices of the top `count` `gains`. Ties are stable, unlike `argpartition`'s."""
    rows = np.flatnonzero(gains >= np.partition(gains, -count)[-count])
    return rows[np.argsort(-gains[rows], kind="stable")[:count]]
