"""Training the domain classifier, and choosing the threshold below which it is undecided."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from corpick.metrics.formulas import FloatArray
from corpick.serving.routing.classifier import (
    DomainClassifier,
    compute_margins,
    extract_ngrams,
    tokenise_for_routing,
)

MAX_LINES = 200_000
"""Maximum training lines per domain. A larger text is subsampled at a fixed stride."""
MISROUTING_COST = 4
"""The loss from using another domain's model, where the loss from using the joint model is 1."""

LinesByDomain = Sequence[Sequence[str]]


def build_labels(texts: LinesByDomain) -> NDArray[np.int64]:
    """Return the domain index of each line of the concatenated `texts`."""
    return np.repeat(np.arange(len(texts)), [len(lines) for lines in texts])


def train_classifier(texts: LinesByDomain, dev: LinesByDomain, language: str) -> DomainClassifier:
    """Train on `texts`, giving each domain the same weight, and choose the threshold on `dev`."""
    texts = [lines[:: math.ceil(len(lines) / MAX_LINES)] for lines in texts]
    vectoriser = TfidfVectorizer(analyzer=extract_ngrams, sublinear_tf=True)
    tokens = tokenise_for_routing([line for lines in texts for line in lines], language)
    rows = vectoriser.fit_transform(tokens.to_pylist())
    svm = LinearSVC(class_weight="balanced", random_state=0).fit(rows, build_labels(texts))
    weights, intercepts = svm.coef_, svm.intercept_
    if len(texts) == 2:  # scikit-learn then gives only the second domain's weights
        weights, intercepts = np.vstack([-weights, weights]), np.hstack([-intercepts, intercepts])
    columns = {"isf": vectoriser.idf_} | {str(index): row for index, row in enumerate(weights)}
    features = pa.record_batch(
        {"ngram": pa.array(vectoriser.get_feature_names_out(), pa.large_string())}
        | {name: values.astype(np.float32) for name, values in columns.items()}
    )
    classifier = DomainClassifier(language, features.sort_by("ngram"), intercepts.tolist())
    scores = classifier.score_lines([line for lines in dev for line in lines])
    is_error = scores.argmax(axis=1) != build_labels(dev)
    return replace(classifier, threshold=find_best_threshold(compute_margins(scores), is_error))


def find_best_threshold(margins: FloatArray, is_wrong: NDArray[np.bool_]) -> float:
    """Return the lowest threshold of minimum cost: 1 per undecided line, more per error."""
    values, bin_ids = np.unique(margins, return_inverse=True)
    savings = np.cumsum([0, *np.bincount(bin_ids, MISROUTING_COST * is_wrong - 1.0)])
    undecided_bins = int(savings.argmax())
    return float(np.nextafter(values[undecided_bins - 1], np.inf)) if undecided_bins else 0.0
