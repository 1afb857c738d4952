"""Language model adaptation: combining several texts (Banerjee, 2013, section 5.3.5)."""

from collections.abc import Mapping

import pyarrow as pa

from corpick.models.ngram.backoff import LanguageModel
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.mixture import fit_mixture_weights, interpolate_models
from corpick.native.strings import Column

type Texts = Mapping[str, Column]
type Models = dict[str, LanguageModel]


def adapt_language_models(
    method: str, texts: Texts, dev: Column, order: int, threads: int
) -> Models:
    """Return models by name: one per non-empty text for "log_linear", otherwise one in total."""
    if method == "concatenation":
        joined = pa.concat_tables(pa.table({"line": lines}) for lines in texts.values())
        return {method: estimate_model(joined["line"], order, None, threads)}
    if method == "linear":
        return {method: build_linear_mixture(texts, dev, order, threads)[0]}
    return _estimate_models(texts, order, threads)


def build_linear_mixture(
    texts: Texts, dev: Column, order: int, threads: int
) -> tuple[LanguageModel, dict[str, float]]:
    """Return a linear mixture of the texts' models, and its weights, which are fitted to `dev`."""
    models = _estimate_models(texts, order, threads)
    weights = _fit_named_weights(models, dev)
    return interpolate_models(list(models.values()), list(weights.values()), threads), weights


def fit_text_weights(texts: Texts, dev: Column, order: int, threads: int) -> dict[str, float]:
    """Return only the weights of `build_linear_mixture`, to mix phrase tables (section 5.2.4)."""
    return _fit_named_weights(_estimate_models(texts, order, threads), dev)


def _fit_named_weights(models: Models, dev: Column) -> dict[str, float]:
    return dict(zip(models, fit_mixture_weights(list(models.values()), dev).tolist(), strict=True))


def _estimate_models(texts: Texts, order: int, threads: int) -> Models:
    non_empty = ((name, lines) for name, lines in texts.items() if len(lines))
    return {name: estimate_model(lines, order, None, threads) for name, lines in non_empty}
