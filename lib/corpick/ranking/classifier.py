"""A classifier of in-domain against pool text (Aharoni and Goldberg, 2020), on hashed n-grams.

score = -(log odds that the source is the domain's + log odds that the target is)

Each side has a logistic regression of its own, so that monolingual text counts too. Without
in-domain text in the target language, only the source side is scored.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack, vstack
from threadpoolctl import threadpool_limits

from corpick.native import _coverage
from corpick.native.strings import Column, to_buffers
from corpick.ranking.base import ModelWriters, Pairs, Ranker, Vector
from corpick.ranking.training import TrainingData

ORDER, BUCKETS = 2, 2**19
MAX_LINES = 100_000
"""The maximum training lines of the domain, and of the pool. It bounds the driver's memory."""


class ClassifierRanker(Ranker):
    description = "Log odds against the domain"
    input_columns = ("source_tokens", "target_tokens")

    def train_models(self, data: TrainingData) -> ModelWriters:
        pool = pa.concat_tables(data.get_pool_samples())[:MAX_LINES]
        for side, domain in data.domain.items():
            weights = _fit_regression(_subsample_lines(domain), pool[f"{side}_tokens"])
            yield f"classifier-{side}.npy", partial(np.save, arr=weights)

    def score(self, pairs: Pairs) -> Vector:
        scores = np.zeros(len(pairs))
        for side in ("source", "target"):
            if path := self.model_files.get(f"classifier-{side}.npy"):
                weights = np.load(path, mmap_mode="r")
                scores -= extract_features(pairs[f"{side}_tokens"]) @ weights[:-1] + weights[-1]
        return scores


def count_hashed_ngrams(lines: Column) -> csr_array:
    """Return a line-by-bucket matrix of the counts of hashed words and bigrams in `lines`."""
    starts, buckets = _coverage.hash_ngrams(to_buffers(lines), ORDER, BUCKETS)
    indices = buckets.astype(np.int32), starts.astype(np.int32)
    counts = csr_array((np.ones(len(buckets), np.float32), *indices), (len(lines), BUCKETS))
    counts.sum_duplicates()
    return counts


def extract_features(lines: Column) -> csr_array:
    """Return the binary n-gram features of `lines`, with each row scaled to unit length.

    With counts, a line that repeats one of the domain's punctuation marks would rank first. At
    unit length the odds grow with the root of a line's n-grams, so a sentence of the domain ranks
    above a single word of it.
    """
    features = count_hashed_ngrams(lines)
    ngram_counts = np.diff(features.indptr)
    features.data[:] = np.repeat(np.maximum(ngram_counts, 1) ** -0.5, ngram_counts)
    return features


def _fit_regression(domain: Column, pool: Column) -> Vector:
    """Fit `domain` against `pool`, and return each bucket's weight, then the intercept."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and executors need none

    if not len(domain) or not len(pool):
        return np.zeros(BUCKETS + 1, np.float32)
    labels = np.repeat([1, 0], [len(domain), len(pool)])
    # The intercept is a constant feature, so that it is regularised like the other weights.
    constant = np.ones((len(labels), 1))
    matrix = hstack([vstack([extract_features(domain), extract_features(pool)]), constant], "csr")
    active_columns = np.unique(matrix.indices)
    model = LogisticRegression(
        class_weight="balanced", solver="newton-cg", fit_intercept=False, tol=1e-6
    )
    with threadpool_limits(1):  # BLAS sums in an order that depends on its thread count
        model.fit(matrix[:, active_columns], labels)
    weights = np.zeros(BUCKETS + 1, np.float32)
    weights[active_columns] = model.coef_[0]
    return weights


def _subsample_lines(lines: Column) -> Column:
    """Return at most MAX_LINES lines, sorted, since the solver's result depends on their order."""
    indices = np.linspace(0, len(lines), min(len(lines), MAX_LINES), endpoint=False).astype(int)
    return lines.take(pc.sort_indices(lines).take(indices))
