"""The rule of `screen.model`, which compares the sides' sentence embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.models.neural.embeddings import embed_sentences
from corpick.models.neural.factory import resolve_model
from corpick.screening.base import SIDES, Pairs, Rule, Vector
from corpick.screening.misaligned import TOKEN_COLUMNS, Misaligned, is_dictionary_entry
from corpick.screening.samples import DomainData
from corpick.settings import Project

DISSIMILAR_LEVEL, SIMILAR_LEVEL = 0.65, 0.85
"""Cosines, rescaled so that unrelated sentences have 0 and a typical translation has 1. A pair
below DISSIMILAR_LEVEL is screened out, and one that reaches SIMILAR_LEVEL is never `misaligned`."""
MIN_COSINE_GAP = 0.1
"""The minimum difference between the cosines of translations and of unrelated sentences. A model
with a smaller gap does not support the project's languages."""
CALIBRATION_PAIRS = 200
_MIN_SENTENCE_BYTES = 30


class Dissimilar(Rule):
    """The score is minus the cosine. `fit` sets the threshold, as each model has its own range."""

    description = "the embeddings of screen.model find that the sides differ in meaning"
    input_columns = (*SIDES, *TOKEN_COLUMNS)

    def __init__(self, model: str, other_rules: Sequence[object] = ()) -> None:
        """Make `model` override the rule `Misaligned` too, if `other_rules` contains it."""
        self._model = model
        for rule in other_rules:
            if isinstance(rule, Misaligned):
                rule.is_similar = self.is_similar

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        pairs, baseline, gap = pa.concat_tables([domain.pair_sample, pool]), 0.0, 0.0
        is_sentence = pc.greater_equal(pc.binary_length(pairs["source"]), _MIN_SENTENCE_BYTES)
        if len(pairs := pairs.filter(is_sentence)[:CALIBRATION_PAIRS]):
            source, target = self._embed_sides(pairs)
            baseline = float(np.median(np.vecdot(source, np.roll(target, 1, axis=0))))
            gap = float(np.median(np.vecdot(source, target))) - baseline
        if gap < MIN_COSINE_GAP:
            raise InputError(
                f"screen.model: {self._model} does not tell translations from unrelated sentences "
                f"in {len(pairs):,} of this project's pairs. Choose a model that supports both "
                "languages, or unset screen.model."
            )
        self.threshold = -(baseline + DISSIMILAR_LEVEL * gap)
        self._similar_cosine = baseline + SIMILAR_LEVEL * gap

    def score(self, pairs: Pairs) -> Vector:
        scores = np.full(len(pairs), -np.inf, np.float32)
        if (is_sentence := ~is_dictionary_entry(pairs)).any():
            scores[is_sentence] = -np.vecdot(*self._embed_sides(pairs.filter(is_sentence)))
        return scores

    def is_similar(self, pairs: Pairs) -> Vector:
        return np.vecdot(*self._embed_sides(pairs)) >= self._similar_cosine

    def _embed_sides(self, pairs: Pairs) -> list[Vector]:
        return [embed_sentences(self._model, pairs[side].to_pylist()) for side in SIDES]


def resolve_screen_model(project: Project) -> str | None:
    """Return `screen.model` as executors load it: an absolute directory, or a name on the hub."""
    model = project.settings.screen.model
    return resolve_model(project, "screen.model", model) if model else None


def list_model_files(project: Project) -> list[Path]:
    """Return the files of `screen.model` if it is a directory, and none for a name on the hub."""
    model = Path(resolve_screen_model(project) or "")
    return sorted(filter(Path.is_file, model.rglob("[!.]*"))) if model.is_absolute() else []
