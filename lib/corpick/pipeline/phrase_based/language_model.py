"""Stage `language_model`: the target language model that all trials and compared systems share."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from corpick.models.ngram.adaptation import build_linear_mixture
from corpick.models.ngram.storage import save_model
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based.systems import get_dev_pairs, get_target_texts
from corpick.pipeline.pool.limits import scan_allowed_pairs
from corpick.pipeline.pool.pairs import fetch_columns
from corpick.pipeline.training_text import get_domain, get_folds, get_tokeniser
from corpick.settings.values import Limit
from corpick.spark.top_k import take_top
from corpick.store.stage_results import LanguageModelResult

POOL_WORDS_FOR_FOLDS = 1_000_000
"""Each fold needs a separate model, and a smaller model measures a batch's gain equally well."""


def run_stage(context: Context) -> LanguageModelResult:
    """Mix models of the in-domain text and of the best pool pairs by cross-entropy difference.

    Always using `ced` keeps the model the same under every `rank.method`.
    """
    settings, tokenise = context.settings.language_model, get_tokeniser(context).tokenise_targets

    def tokenise_targets(rows: pa.Table) -> pa.Table:
        return rows.select(["words"]).append_column("text", tokenise(rows["target"]))

    def save_mixture(file: str, texts: dict[str, pa.ChunkedArray]) -> dict[str, float]:
        dev = get_dev_pairs(context)["target_tokens"]
        model, weights = build_linear_mixture(texts, dev, settings.order, context.thread_count)
        context.save_file(file, partial(save_model, model))
        return weights

    top_rows = take_top(scan_allowed_pairs(context, "ced"), "ced", Limit(words=settings.pool_words))
    targets = fetch_columns(context, top_rows.select("address", "words"), "target")
    pool = targets.map(tokenise_targets).collect()
    weights = save_mixture("target.lm", get_target_texts(context) | {"pool": pool["text"]})
    folds, domain = get_folds(context), get_domain(context)
    if folds.used_numbers:
        pool_lines = pool.filter(pc.field("words") <= POOL_WORDS_FOR_FOLDS)["text"]
        texts = {
            name: folds.remove_fold_copies(lines, domain.train, "target")
            for name, lines in (("mono_target", domain.mono_target), ("pool", pool_lines))
        }
        for fold in folds.used_numbers:
            train = folds.get_training_pairs(domain.train, fold)["target_tokens"]
            save_mixture(f"fold{fold}.lm", {"train": train} | texts)
    return LanguageModelResult({name: round(weight, 4) for name, weight in weights.items()})
