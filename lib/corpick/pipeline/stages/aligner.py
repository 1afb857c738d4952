"""Stage `aligner`: a word alignment model of the pool, and the in-domain pairs aligned with it."""

import shutil
from functools import partial

from pyarrow import feather

from corpick.models.alignment.aligner import AlignmentModel, align_words
from corpick.models.phrase_based.counts import ALIGNED_COLUMNS
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool import alignments
from corpick.pipeline.pool.alignments import ALIGNER_FILE, AlignmentSize
from corpick.pipeline.pool.pairs import TEXT_COLUMNS, TOKEN_COLUMNS, collect_token_sample, scan_text
from corpick.pipeline.training_text import get_domain, get_tokeniser
from corpick.store.stage_results import IngestResult


def run_stage(context: Context) -> None:
    if shared := alignments.get_aligned_pool(context):
        context.save_file(ALIGNER_FILE, partial(shutil.copy, shared.get_file(ALIGNER_FILE)))
    else:
        train_pool_aligner(context)
    model, pairs = AlignmentModel.load(context.get_file(ALIGNER_FILE)), get_domain(context).train
    sources, targets = pairs.select(TOKEN_COLUMNS).columns
    aligned = align_words(model, sources, targets, context.thread_count)
    pairs = pairs.append_column("links", aligned.links).select([*TEXT_COLUMNS, *ALIGNED_COLUMNS])
    context.save_file("domain.arrow", partial(feather.write_feather, pairs))


def train_pool_aligner(context: Context) -> None:
    pool = context.get_result(IngestResult)
    fraction = AlignmentSize(pool.kept, pool.word_pairs).sample_fraction
    sample = collect_token_sample(scan_text(context), fraction, get_tokeniser(context))
    context.save_file(ALIGNER_FILE, alignments.train_on_sample(sample).save)
