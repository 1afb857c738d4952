"""The text as translation systems see it. Normalising enters the pipeline here, and only here."""

from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from corpick.dedup.decontamination import SIDES
from corpick.dedup.domain_text import DomainText, add_token_columns
from corpick.models.normalising.lexicon import Lexicon
from corpick.models.normalising.normaliser import Normaliser
from corpick.native.strings import Column, from_texts
from corpick.pipeline.executor.context import Context
from corpick.pipeline.executor.inputs import Inputs
from corpick.selection.folds import Folds, assign_folds, make_empty_folds
from corpick.settings.schema import MAX_WORDS
from corpick.text.masking import MaskedText, Masker
from corpick.text.tokeniser import count_tokens, tokenise


@dataclass(frozen=True)
class PairTokeniser:
    """Tokenises training pairs. With a `masker`, URLs, tags and similar values are masked first."""

    languages: tuple[str, str]
    masker: Masker | None = None

    def tokenise_targets(self, lines: Column) -> pa.Array:
        tokenise_lines = self.masker.mask_and_tokenise if self.masker else tokenise
        return tokenise_lines(lines, self.languages[1])

    def add_tokens(self, pairs: pa.Table) -> pa.Table:
        """Append token columns to `pairs`. A side over `MAX_WORDS` after masking stays unmasked."""
        if self.masker is None:
            return add_token_columns(pairs, self.languages)
        for side, language in zip(SIDES, self.languages, strict=True):
            tokens = self.masker.mask_and_tokenise(pairs[side], language)
            if (is_too_long := count_tokens(tokens) > MAX_WORDS).any():
                tokens = pc.if_else(is_too_long, tokenise(pairs[side], language), tokens)
            pairs = pairs.append_column(f"{side}_tokens", tokens)
        return pairs


def get_tokeniser(context: Context) -> PairTokeniser:
    """Return the tokeniser of training pairs, which masks if `[normalise]` enables masking."""
    return context.load(_create_tokeniser)


def get_normaliser(context: Context) -> Normaliser | None:
    """Return the source language's normaliser, or None unless `normalise.apply` is on."""
    return context.load(_load_normaliser, context)


def get_domain(context: Context) -> DomainText:
    """Return the in-domain text for the systems, normalised if `normalise.apply` is true."""
    domain, normaliser = context.raw_domain, get_normaliser(context)
    return context.load(_normalise_domain, normaliser) if normaliser else domain


def get_folds(context: Context) -> Folds:
    """Return the folds of `domain.train`, which are empty if `select.folds` is false."""
    context.require_settings("the folds", "select.folds", "domain.train")
    return context.load(_assign_folds)


def tokenise_held_out(
    pairs: pa.Table, normaliser: Normaliser | None, languages: tuple[str, str]
) -> pa.Table:
    """Return the held-out `pairs` with token columns, and any that `get_masked_sources` reads."""
    if normaliser is None:
        return add_token_columns(pairs, languages)
    sources = normaliser.normalise_texts(pairs["source"].to_pylist())
    masked_texts = from_texts([source.text for source in sources])
    columns = {
        "source_tokens": tokenise(masked_texts, languages[0]),
        "target_tokens": _to_tokeniser(normaliser, languages).tokenise_targets(pairs["target"]),
        "masked": masked_texts,
        "values": pa.array([source.values for source in sources], pa.list_(pa.string())),
    }
    return pa.table({side: pairs[side] for side in SIDES} | columns)


def get_masked_sources(pairs: pa.Table) -> list[MaskedText]:
    """Return the sources of `pairs`, a result of `tokenise_held_out`, with their masked values."""
    if "masked" not in pairs.column_names:
        return list(map(MaskedText, pairs["source"].to_pylist()))
    texts, values = pairs["masked"].to_pylist(), pairs["values"].to_pylist()
    return list(map(MaskedText, texts, values, strict=True))


def normalise_domain(
    domain: DomainText, normaliser: Normaliser, languages: tuple[str, str]
) -> DomainText:
    """Return `domain` with the dev and test sets normalised, and the training text masked."""
    tokeniser = _to_tokeniser(normaliser, languages)
    return replace(
        domain,
        train=tokeniser.add_tokens(domain.train.select(SIDES)),
        dev=tuple(tokenise_held_out(pairs, normaliser, languages) for pairs in domain.dev),
        test=domain.test and tokenise_held_out(domain.test, normaliser, languages),
        mono_target=pa.chunked_array([tokeniser.tokenise_targets(domain.raw_text["mono_target"])]),
    )


def _create_tokeniser(inputs: Inputs) -> PairTokeniser:
    settings = inputs.project.settings.normalise
    masker = Masker(settings.patterns) if settings.is_masking else None
    return PairTokeniser(inputs.project.languages, masker)


def _to_tokeniser(normaliser: Normaliser, languages: tuple[str, str]) -> PairTokeniser:
    return PairTokeniser(languages, normaliser.masker if "mask" in normaliser.steps else None)


def _load_normaliser(inputs: Inputs, context: Context) -> Normaliser | None:
    settings = inputs.project.settings
    if not settings.normalise.apply:
        return None
    return Normaliser(Lexicon.load(context.get_file), settings.source, settings.normalise)


def _normalise_domain(inputs: Inputs, normaliser: Normaliser) -> DomainText:
    return normalise_domain(inputs.domain, normaliser, inputs.project.languages)


def _assign_folds(inputs: Inputs) -> Folds:
    uses_folds = inputs.project.settings.select.uses_folds
    return (assign_folds if uses_folds else make_empty_folds)(inputs.domain.train)
