"""The domain classifier: a linear SVM over words and bigrams, with tf-isf (sentence tf-idf)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.metrics.formulas import FloatArray
from corpick.native.mapped import filter_by_phrases
from corpick.native.strings import from_texts, to_numbers
from corpick.text.tokeniser import tokenise

type Route = int | None
"""A domain's index, or None for the joint model of all domains."""

_SUBSTITUTIONS = ((r"(^|[^\pL\pN])(\p{Lu})", r"\1^\2"), (r"\d", "0"))
"""Mark capitals, which are predictive of the domain, and map digits, which are not, to 0."""


def tokenise_for_routing(lines: Sequence[str], language: str) -> pa.Array:
    texts = from_texts(lines)
    for pattern, replacement in _SUBSTITUTIONS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return from_texts([f"<s> {line} </s>" for line in tokenise(texts, language).to_pylist()])


def extract_ngrams(tokens: str) -> list[str]:
    words = tokens.split()
    return [*words, *map(" ".join, pairwise(words))]


@dataclass(frozen=True)
class DomainClassifier:
    """`features` has a row per `ngram`, in byte order, with its `isf` and per-domain weights."""

    language: str
    features: pa.RecordBatch
    intercepts: list[float]
    threshold: float = 0.0
    """A line is undecided if the margin between its two best scores is less than this."""

    def score_lines(self, lines: Sequence[str]) -> FloatArray:
        """Return a score per line and domain. Features are (1 + ln tf) * isf, L2-normalised."""
        tokens = tokenise_for_routing(lines, self.language)
        features = filter_by_phrases(self.features, tokens)
        row_by_ngram = {ngram: row for row, ngram in enumerate(features["ngram"].to_pylist())}
        counters = [
            Counter(map(row_by_ngram.get, extract_ngrams(token_line)))
            for token_line in tokens.to_pylist()
        ]
        for counts in counters:
            del counts[None]
        line_ids = np.repeat(np.arange(len(lines)), np.fromiter(map(len, counters), int))
        rows = np.fromiter((row for counts in counters for row in counts), int)
        tf = np.fromiter((count for counts in counters for count in counts.values()), float)
        isf, *weights = (to_numbers(column)[rows] for column in features.columns[1:])
        values = (1 + np.log(tf)) * isf
        values /= np.sqrt(np.bincount(line_ids, values**2))[line_ids]
        sums = [np.bincount(line_ids, values * column, len(lines)) for column in weights]
        return np.add(np.column_stack(sums), self.intercepts, dtype=np.float64)

    def classify_lines(self, lines: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Return each line's best domain index, and whether its margin reaches `threshold`."""
        scores = self.score_lines(lines)
        return scores.argmax(axis=1), compute_margins(scores) >= self.threshold

    def assign_routes(self, lines: Sequence[str]) -> list[Route]:
        """Return each line's domain index, or None if the classifier is undecided."""
        decisions = zip(*self.classify_lines(lines), strict=True)
        return [int(domain) if is_decided else None for domain, is_decided in decisions]


def compute_margins(scores: FloatArray) -> FloatArray:
    second_scores, top_scores = np.sort(scores, axis=1)[:, -2:].T
    return top_scores - second_scores
