"""Stage `align`: word alignments for each offered pair, with their scores in both directions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool import alignments
from corpick.pipeline.pool.alignments import ALIGNER_FILE, AlignmentSize, align_shard
from corpick.pipeline.pool.pairs import TEXT_COLUMNS, scan_text, tokenise_rows
from corpick.pipeline.training_text import PairTokeniser, get_tokeniser
from corpick.spark.distributed import Rows, map_groups
from corpick.spark.sampling import anti_join, assign_shards, is_in
from corpick.store.delta.parts import Part
from corpick.store.stage_results import IngestResult, OfferResult
from corpick.text.hashing import argsort_ids


def run_stage(context: Context) -> None:
    """Align the offers. A shard whose pairs have changed is aligned again, as in a fresh store."""
    parts, columns = list[Part](), ("round", "pair_id", "source_words", *TEXT_COLUMNS)
    all_offers = context.open_tables("offers").scan_columns(*columns)
    for round_number, size in enumerate(context.get_result(OfferResult).extents, 1):
        write = partial(_write_shards, context, round_number, AlignmentSize(*size).shard_count)
        offers = all_offers.filter(pc.field("round") == round_number)
        if shared := alignments.get_aligned_pool(context):
            ids, shared_parts = offers.select("pair_id"), shared.list_parts("alignments")
            parts += write(lambda rows: rows, alignments.join_alignments(shared_parts, ids))
        else:
            tokens = tokenise_rows(offers, get_tokeniser(context))
            parts += write(partial(align_shard, context.add_artifact(ALIGNER_FILE)), tokens)
    context.commit_table("alignments", parts)


def align_shared_pool(context: Context) -> None:
    """Align a shared pool. That is slow, so pairs that are already aligned keep their links."""
    pool, artifact = context.get_result(IngestResult), context.add_artifact(ALIGNER_FILE)

    def align_new_pairs(pairs: pa.Table, existing: pa.Table) -> pa.Table:
        new_rows = align_shard(artifact, anti_join(pairs, existing))
        return pa.concat_tables([existing.filter(is_in(existing, pairs)), new_rows])

    pairs = tokenise_rows(scan_text(context, "source_words"), PairTokeniser(context.languages))
    existing = context.open_tables("alignments").scan_columns(*alignments.ALIGNMENT_COLUMNS)
    shard_count = AlignmentSize(pool.kept, pool.word_pairs).shard_count
    parts = _write_shards(context, 1, shard_count, align_new_pairs, pairs, existing)
    context.commit_table("alignments", parts)


def _write_shards(
    context: Context, offer_round: int, shard_count: int, align: Callable[..., Any], *inputs: Rows
) -> list[Part]:
    writer = context.create_writer("alignments")

    def write_shard(shard: int, pairs: pa.Table, *tables: pa.Table) -> Part:
        pairs = pairs.take(argsort_ids(pairs["pair_id"]))
        key = alignments.compute_part_key(offer_round, shard, pairs["pair_id"])
        return writer.existing.get(key) or writer.write_part(align(pairs, *tables), key)

    partitioner = partial(assign_shards, shard_count=shard_count)
    return map_groups(inputs, partitioner, shard_count, write_shard).collect()
