"""Data selection by sentence embeddings (Aharoni and Goldberg, 2020), as a peer of the export.

A sentence encoder is too slow for a whole pool on a CPU. So static word vectors rank the pool, and
the encoder reranks the best pairs. Both see the English source only.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

Vectors = NDArray[np.float32]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKED_PAIRS = 10_000
STATIC_EXAMPLES, ENCODER_EXAMPLES = 30_000, 3_000
"""Maximum training lines of each classifier, from the domain and from the pool."""
BATCH_LINES = 50_000
_TAIL_OFFSET = 1e6


def compute_embedding_scores(domain: list[str], pool: list[str]) -> dict[str, NDArray[np.float64]]:
    """Score `pool`, lower being better. `static` uses word vectors; `encoder` reranks its head."""
    static = _fit_classifier(_embed_static, domain, pool, STATIC_EXAMPLES)(pool)
    head = np.argsort(static, kind="stable")[:RERANKED_PAIRS]
    reranked = static.astype(float) + _TAIL_OFFSET
    score_lines = _fit_classifier(_load_encoder().encode, domain, pool, ENCODER_EXAMPLES)
    reranked[head] = score_lines([pool[index] for index in head])
    return {"static": static, "encoder": reranked}


def _fit_classifier(
    embed: Callable[[list[str]], Vectors], domain: list[str], pool: list[str], max_examples: int
) -> Callable[[list[str]], NDArray[np.float64]]:
    rng = np.random.default_rng(0)
    samples = [
        [lines[index] for index in rng.permutation(len(lines))[:max_examples]]
        for lines in (domain, pool)
    ]
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    model.fit(embed([*samples[0], *samples[1]]), np.repeat([1, 0], list(map(len, samples))))

    def score_lines(lines: list[str]) -> NDArray[np.float64]:
        parts = (lines[index : index + BATCH_LINES] for index in range(0, len(lines), BATCH_LINES))
        return -np.concatenate([model.decision_function(embed(part)) for part in parts])

    return score_lines


def _embed_static(lines: list[str]) -> Vectors:
    tokeniser, vectors = _load_encoder().tokenizer, _compute_word_vectors()
    ids = tokeniser(lines, add_special_tokens=False, verbose=False)["input_ids"]
    ends = np.cumsum([0, *map(len, ids)])
    cells = np.ones(ends[-1], np.float32), [token_id for line in ids for token_id in line], ends
    return normalize(csr_array(cells, (len(lines), len(vectors))) @ vectors)


@cache
def _compute_word_vectors() -> Vectors:
    """Return the mean-centred embedding of each piece in the encoder's vocabulary."""
    tokeniser = _load_encoder().tokenizer
    pieces = tokeniser.convert_ids_to_tokens(range(len(tokeniser)))
    vectors = _load_encoder().encode([piece.removeprefix("##") for piece in pieces], batch_size=512)
    return vectors - vectors.mean(axis=0)


@cache
def _load_encoder() -> Any:
    from sentence_transformers import SentenceTransformer  # only this part needs torch

    return SentenceTransformer(ENCODER)
