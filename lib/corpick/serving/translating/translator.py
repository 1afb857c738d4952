"""Translating any text with a stored model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpick.models.normalising.normaliser import Normaliser
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.unmasking import unmask_translations
from corpick.native.strings import from_texts
from corpick.serving.translating.casing import WORD
from corpick.serving.translating.detokeniser import Detokeniser, find_verbatim_spans
from corpick.serving.translating.placeholders import PLACEHOLDER_MASKER, drop_spurious_placeholders
from corpick.serving.translating.stored_model import TranslationModel
from corpick.text.masking import MaskedText
from corpick.text.tokeniser import tokenise


@dataclass(frozen=True)
class Translation:
    """`features` are in the order of the model's weights, and `score` is their weighted sum."""

    text: str
    features: NDArray[np.float32]
    score: float


@dataclass(frozen=True)
class Translator:
    model: TranslationModel
    search: SearchOptions
    threads: int
    normaliser: Normaliser | None = None

    def translate(self, lines: list[str], n_best: int = 1) -> list[list[Translation]]:
        """Return up to `n_best` translations per line, best first, independent of other lines."""
        model, weights = self.model, self.model.weights
        sources = self._preprocess_lines(lines)
        lines = [source.text for source in sources]
        sentences = tokenise(from_texts(lines), model.languages[0])
        phrases, scores = model.look_up_phrases(sentences)
        decoder = PhraseDecoder(model.language_model, phrases, sentences, self.search, self.threads)
        hypotheses = decoder.translate(drop_spurious_placeholders(phrases, scores), weights, n_best)
        detokenisers = self._build_detokenisers(lines, hypotheses.text)
        outputs = zip(hypotheses.sentence, hypotheses.text, strict=True)
        texts = [detokenisers[index].render_translation(tokens) for index, tokens in outputs]
        texts = unmask_translations(texts, sources, sentences.to_pylist(), hypotheses)
        translations: list[list[Translation]] = [[] for _ in lines]
        rows = zip(hypotheses.sentence, texts, hypotheses.features, strict=True)
        for index, text, features in rows:
            translations[index].append(Translation(text, features, float(features @ weights)))
        return translations

    def _preprocess_lines(self, lines: list[str]) -> list[MaskedText]:
        if self.normaliser:
            sources = self.normaliser.normalise_texts(lines)
            if "mask" in self.normaliser.steps:
                return sources
            lines = [source.text for source in sources]
        return PLACEHOLDER_MASKER.mask_lines(lines)

    def _build_detokenisers(self, lines: list[str], translations: list[str]) -> list[Detokeniser]:
        source, target = self.model.languages
        words = from_texts(list({word for text in translations for word in WORD.findall(text)}))
        forms = self.model.look_up_casing(words)
        spans_by_line = list(map(find_verbatim_spans, lines))
        all_spans = [span for spans in spans_by_line for span in spans]
        token_lines = tokenise(from_texts(all_spans), source).to_pylist()
        tokens = dict(zip(all_spans, token_lines, strict=True))
        return [
            Detokeniser(line, {tokens[span]: span for span in spans}, forms, target, source)
            for line, spans in zip(lines, spans_by_line, strict=True)
        ]
