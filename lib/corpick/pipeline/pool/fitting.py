"""Fitting rankers and the lexicon, on in-domain text and general-domain samples of the pool."""

from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from corpick.models.normalising.lexicon import Lexicon
from corpick.models.normalising.normaliser import Normaliser
from corpick.models.normalising.unknown import OovAnalyser
from corpick.native.strings import Column, from_texts
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.pairs import TEXT_COLUMNS, TOKEN_COLUMNS, collect_token_sample, scan_text
from corpick.pipeline.training_text import PairTokeniser, get_domain, get_folds, get_normaliser
from corpick.ranking.base import GreedyRanker, ModelWriters
from corpick.ranking.training import AnyRanker, TrainingData, fit_ranker
from corpick.settings.schema import CoverageSettings
from corpick.spark.distributed import Rows
from corpick.spark.sampling import compute_id_bound, sample_by_id
from corpick.store.stage_results import IngestResult
from corpick.text.masking import Masker
from corpick.text.tokeniser import count_tokens, tokenise

GENERAL_SAMPLE_PAIRS = 1_000_000
_SAMPLE_MARGIN = 1.2
"""A sample is drawn this much too large, and then cut to the in-domain text's word count."""
LEXICON_SAMPLE_WORDS = 5_000_000


def fit_rankers(context: Context, *rankers: AnyRanker) -> ModelWriters:
    """Fit `rankers` on the same samples of the pool, and yield the files of their models."""
    is_greedy = any(isinstance(ranker, GreedyRanker) for ranker in rankers)
    data = TrainingData(
        domain=_get_domain_lines(context),
        order=context.settings.rank.order,
        get_pool_samples=cache(partial(_draw_pool_samples, context)),
        get_general_text=partial(_sample_general_text, context),
        get_coverage_text=partial(_get_coverage_text, context),
        get_oov_words=partial(_find_valid_oov_words, context),
        get_raw_text=partial(_get_raw_text, context),
        domain_sources=context.raw_domain.train["source_tokens"],
        coverage=context.settings.coverage if is_greedy else CoverageSettings(),
        threads=context.thread_count,
    )
    for ranker in rankers:
        yield from fit_ranker(ranker, data)


def _get_raw_text(context: Context) -> tuple[dict[str, pa.ChunkedArray], pa.Table]:
    text, domain = context.raw_domain, {}
    for side, mono in zip(TEXT_COLUMNS, ("mono", "mono_target"), strict=True):
        chunks = [] if context.settings.rank.text == "mono" else text.train[side].chunks
        domain[side] = pa.chunked_array([*chunks, *text.raw_text[mono].chunks], pa.string())
    pool = sample_by_id(scan_text(context), 2 * compute_sample_fraction(context)).collect()
    return domain, pool.sort_by("pair_id").select(TEXT_COLUMNS)


def _draw_pool_samples(context: Context) -> tuple[pa.Table, pa.Table]:
    fraction = compute_sample_fraction(context)
    pairs = collect_token_sample(scan_text(context), 2 * fraction, PairTokeniser(context.languages))
    is_first_half = pc.less(pairs["pair_id"], compute_id_bound(fraction))
    return pairs.filter(is_first_half), pairs.filter(pc.invert(is_first_half))


def _sample_general_text(context: Context) -> Column:
    pairs = context.open_tables("pairs").scan_columns("pair_id", "source")
    pairs = sample_by_id(pairs, GENERAL_SAMPLE_PAIRS / context.get_result(IngestResult).kept)
    language = context.languages[0]
    return pairs.map(lambda rows: pa.table([tokenise(rows["source"], language)], [""])).collect()[0]


def compute_sample_fraction(context: Context) -> float:
    """Return the fraction of the pool's pairs in each of the two general-domain samples."""
    word_count = max(count_tokens(side).sum() for side in _get_domain_lines(context).values())
    return min(0.5, _SAMPLE_MARGIN * word_count / context.get_result(IngestResult).words)


def _get_domain_lines(context: Context) -> dict[str, Column]:
    text = context.raw_domain
    if context.settings.rank.text == "mono":
        lines = {"source": text.mono, "target": text.mono_target}
    else:
        lines = {side: text.get_training_lines(side) for side in TEXT_COLUMNS}
    return {side: lines[side] for side in TEXT_COLUMNS if len(lines[side])}


def _get_coverage_text(context: Context) -> Column:
    """Return the text to cover. Pool pairs are unmasked, so a masked value matches nothing.

    The folds are excluded, as they would leak into the ranking and inflate its measured gain.
    """
    text, has_coverage_text = context.raw_domain, context.settings.coverage.text
    monolingual = text.to_translate if has_coverage_text else text.mono
    if normaliser := get_normaliser(context):
        masked_texts = normaliser.normalise_texts(_get_monolingual_lines(context))
        lines = from_texts([line.text for line in masked_texts])
        monolingual = pa.chunked_array([tokenise(lines, context.languages[0])])
    if has_coverage_text:
        return monolingual
    folds = get_folds(context)
    sources = get_domain(context).train["source_tokens"].filter(folds.assignments == 0)
    monolingual = folds.remove_fold_copies(monolingual, text.train, "source")
    return pa.chunked_array([*sources.chunks, *monolingual.chunks], pa.string())


def _find_valid_oov_words(context: Context) -> Column:
    normaliser = get_normaliser(context) or Normaliser(
        build_project_lexicon(context), context.languages[0], context.settings.normalise
    )
    analyser = OovAnalyser(normaliser, context.raw_domain.train["source_tokens"])
    return from_texts(analyser.find_valid_words(_get_monolingual_lines(context)))


def _get_monolingual_lines(context: Context) -> list[str]:
    raw_text = context.raw_domain.raw_text
    return raw_text["to_translate" if context.settings.coverage.text else "mono"].to_pylist()


def build_project_lexicon(context: Context) -> Lexicon:
    """Return the lexicon of the project's in-domain text and pool."""
    train, mono = context.raw_domain.train, context.raw_domain.raw_text["mono"]
    pool, word_count = scan_text(context), context.get_result(IngestResult).words
    masker = Masker(context.settings.normalise.patterns)
    return learn_pool_lexicon(pool, word_count, train, mono, context.languages, masker)


def learn_pool_lexicon(
    pool: Rows,
    pool_word_count: int,
    train: pa.Table,
    mono: Column,
    languages: tuple[str, str],
    masker: Masker,
) -> Lexicon:
    """Learn the lexicon from `pool` and the untokenised in-domain `train` and `mono` text."""
    from corpick.models.normalising.learning import learn_lexicon  # its dictionaries load slowly

    tokeniser, language = PairTokeniser(languages, masker), languages[0]
    sample = collect_token_sample(pool, LEXICON_SAMPLE_WORDS / pool_word_count, tokeniser)
    train = tokeniser.add_tokens(train.select(TEXT_COLUMNS))
    pairs = pa.concat_tables(rows.select(TOKEN_COLUMNS) for rows in (train, sample))
    lines = pa.chunked_array([*train["source"].chunks, *mono.chunks], pa.string())
    tokens = masker.mask_and_tokenise(lines, language)
    return learn_lexicon(tokens, lines.to_pylist(), pairs, sample["source_tokens"], language)
