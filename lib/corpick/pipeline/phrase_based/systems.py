"""Tuning and running a translation system on the driver."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import feather

from corpick.metrics.formulas import FloatArray
from corpick.models.phrase_based import tuning
from corpick.models.phrase_based.counts import PhraseCandidates
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.models.phrase_based.system import PhraseBasedSystem
from corpick.models.phrase_based.table import Phrases
from corpick.models.phrase_based.unmasking import unmask_translations
from corpick.native.strings import Column
from corpick.pipeline.executor.context import Context
from corpick.pipeline.training_text import get_domain, get_masked_sources
from corpick.settings.schema import ModelSettings, Tuner
from corpick.text.tokeniser import detokenise

DEV_TRANSLATIONS = "dev_translations.json"
"""A file of the stage `evaluate`: the final system's translation of each dev pair, by pair id."""


def get_model_settings(context: Context) -> ModelSettings:
    return ModelSettings(context.settings.model.combination, context.settings.model.language_model)


def get_dev_pairs(context: Context) -> pa.Table:
    """Return all dev sets, concatenated into one table."""
    return pa.concat_tables(get_domain(context).dev)


def get_target_texts(context: Context) -> dict[str, Column]:
    domain = get_domain(context)
    return {"train": domain.train["target_tokens"], "mono_target": domain.mono_target}


def read_aligned_domain(context: Context) -> pa.Table:
    """Return the in-domain training pairs, with their word alignments."""
    return feather.read_table(context.get_file("domain.arrow"))


def save_phrases(phrases: Phrases, path: Path) -> None:
    feather.write_feather(pa.table(vars(phrases)), path)


def load_candidates(path: Path) -> PhraseCandidates:
    sides = feather.read_table(path).columns
    return PhraseCandidates(Phrases(*(side.combine_chunks() for side in sides)))


def tune_system(
    context: Context,
    system: PhraseBasedSystem,
    tuner: Tuner,
    fixed_weights: FloatArray | None = None,
    dev: pa.Table | None = None,
) -> tuning.TuningResult:
    """Tune `system` on `dev`, by default the project's dev sets, from Moses's default weights.

    With `fixed_weights`, it is only scored.
    """
    dev, weights, round_count = dev or get_dev_pairs(context), fixed_weights, 0
    if weights is None:
        weights = np.array(list(system.initial_weights.values()))
        round_count = context.settings.tune.rounds
    decode, references = _build_decoder(context, system, dev), dev["target_tokens"].combine_chunks()
    return tuning.tune_weights(decode, references, weights, tuner, round_count)


def translate_pairs(
    context: Context, system: PhraseBasedSystem, weights: FloatArray, pairs: pa.Table
) -> list[str]:
    """Return the detokenised and unmasked translations of the source side of `pairs`."""
    decoded = _build_decoder(context, system, pairs)(weights, 1)
    texts, tokens = detokenise(decoded.text, context.languages[1]), pairs["source_tokens"]
    return unmask_translations(texts, get_masked_sources(pairs), tokens.to_pylist(), decoded)


def _build_decoder(
    context: Context, system: PhraseBasedSystem, pairs: pa.Table
) -> tuning.DecodeFunction:
    search, sources = SearchOptions(**vars(context.settings.decoder)), pairs["source_tokens"]
    return system.build_decoder(sources.combine_chunks(), search, context.thread_count)
