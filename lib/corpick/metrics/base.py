"""A metric is additive statistics for each sentence, and one function of their sum."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF, TER

from corpick.errors import InputError, MissingSegmenterError
from corpick.metrics import formulas
from corpick.metrics.formulas import FloatArray
from corpick.metrics.meteor import Meteor
from corpick.settings.schema import MetricName
from corpick.text.language_codes import get_base_language, get_unspaced_language, lowercase_turkic_i

_FORMULAS = {
    "bleu": formulas.compute_bleu,
    "chrf": formulas.compute_chrf,
    "ter": formulas.compute_ter,
    "meteor": formulas.compute_meteor,
}


class Metric:
    """One of sacreBLEU's metrics, or METEOR, against fixed references and ignoring case.

    TER and METEOR split at spaces alone, so their texts should be tokenised alike.
    """

    is_cased = False

    def __init__(self, name: MetricName, references: Sequence[str], target_language: str) -> None:
        if len(references) == 0:
            raise InputError(f"There are no references for {name}. Give at least one pair.")
        self.name, self._language, self._quality_formula = name, target_language, _FORMULAS[name]
        self._references = list(map(self._preprocess, references))
        self._caches: list[dict[str, list[float]]] = [{} for _ in references]
        if name == "meteor":
            meteor = Meteor(target_language)
            self.signature, self._compare_segments = meteor.signature, meteor.compute_statistics
            return
        # sacreBLEU has no public API for chrF's sentence statistics, or with cached references.
        scorer = _build_scorer(name, self._references, target_language, not self.is_cased)
        self.signature, self._references = scorer.get_signature().format(), scorer._ref_cache
        self._compare_segments = lambda hypothesis, reference: scorer._compute_segment_statistics(
            scorer._preprocess_segment(hypothesis), reference
        )
        if name == "bleu":
            max_length = max(reference["ref_lens"][0] for reference in scorer._ref_cache)
            order = min(max_length, formulas.BLEU_ORDER)
            self._quality_formula = partial(formulas.compute_effective_bleu, order=order)

    def compute_statistics(self, hypotheses: Sequence[str]) -> FloatArray:
        """Return a row of statistics for each of `hypotheses`. Rows are cached by sentence."""
        if len(hypotheses) != len(self._caches):
            raise InputError(
                f"Got {len(hypotheses)} translations for {len(self._caches)} references. "
                "Give one for each, in the same order."
            )
        rows = []
        for text, reference, cache in zip(hypotheses, self._references, self._caches, strict=True):
            if text not in cache:
                cache[text] = self._compare_segments(self._preprocess(text), reference)
            rows.append(cache[text])
        return np.array(rows, np.float64)

    def compute_score(self, sums: FloatArray) -> FloatArray:
        """Return the corpus score for each row of summed statistics in `sums`."""
        return _FORMULAS[self.name](sums)

    def compute_quality(self, sums: FloatArray) -> FloatArray:
        """Return the gate's score for `sums`: higher is better, and short sentences are scored.

        TER is negated. BLEU omits the orders that the references or the hypotheses are too
        short to have, where sacreBLEU would give even a perfect translation 0.
        """
        return -self._quality_formula(sums) if self.name == "ter" else self._quality_formula(sums)

    def _preprocess(self, text: str) -> str:
        return text if self.is_cased else lowercase_turkic_i(text, self._language)


def _build_scorer(name: str, references: list[str], target_language: str, lowercase: bool) -> Any:
    if name == "chrf":
        return CHRF(lowercase=lowercase, references=[references])
    if name == "ter":
        return TER(case_sensitive=not lowercase, references=[references])
    language = get_unspaced_language(target_language) or get_base_language(target_language)
    try:
        return BLEU(lowercase=lowercase, trg_lang=language, references=[references])
    except RuntimeError as error:
        raise MissingSegmenterError.from_language(language) from error
