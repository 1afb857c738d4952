"""Word alignments of the pool's pairs, and the table `alignments` that stores them.

EM continues within each shard of the pairs, to learn the shard's rare words. So a pair's links
depend on its shard. The table has a part for each shard, so a join can send the other rows to that
part. Each round of offers has separate shards, so that a new round changes no earlier links.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import RDD

from corpick.models.alignment.aligner import AlignmentModel, align_words, train_aligner
from corpick.native import count_usable_cores
from corpick.native.strings import Column, to_buffers
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.pairs import TEXT_COLUMNS, TOKEN_COLUMNS, fetch_columns, tokenise_rows
from corpick.pipeline.training_text import get_tokeniser
from corpick.spark.distributed import Cluster, Rows, with_columns
from corpick.spark.sampling import assign_shards, inner_join, map_shards, sample_by_id
from corpick.spark.stored_rows import StoredRows
from corpick.spark.workers import get_artifact_path, write_artifact
from corpick.store.delta.parts import Part, cast_to_schema, hash_buffers
from corpick.store.delta.schemas import get_schema
from corpick.store.snapshot import Snapshot
from corpick.text.hashing import compute_pair_ids
from corpick.text.tokeniser import count_tokens

ALIGNER_FILE = "aligner.npy"
PAIRS_PER_SHARD, WORD_PAIRS_PER_SHARD = 50_000, 30_000_000
SAMPLE_PAIRS, SAMPLE_WORD_PAIRS = 500_000, 50_000_000
ALIGNMENT_COLUMNS = tuple(get_schema("alignments").names)


class AlignmentSize(NamedTuple):
    """The amount of text to align. Memory grows with `word_pair_count`."""

    pair_count: int
    word_pair_count: int

    @classmethod
    def from_rows(cls, rows: Rows) -> AlignmentSize:
        sizes = rows.map_and_collect(lambda table: (len(table), count_word_pairs(table)))
        return cls(*map(sum, zip(*sizes, strict=True)))

    @property
    def shard_count(self) -> int:
        ratios = self.pair_count / PAIRS_PER_SHARD, self.word_pair_count / WORD_PAIRS_PER_SHARD
        return math.ceil(max(1, *ratios))

    @property
    def sample_fraction(self) -> float:
        """The fraction of the pairs that an aligner is trained on."""
        return min(SAMPLE_WORD_PAIRS / self.word_pair_count, SAMPLE_PAIRS / self.pair_count)


def count_word_pairs(rows: pa.Table) -> int:
    """Return the sum over `rows` of the source length times the target length."""
    return int(rows["source_words"].to_numpy().astype(np.int64) @ rows["target_words"].to_numpy())


def train_on_sample(sample: pa.Table) -> AlignmentModel:
    return train_aligner(sample["source_tokens"], sample["target_tokens"], count_usable_cores())


def align_shard(artifact: str, rows: pa.Table) -> pa.Table:
    """Return rows of `alignments` for the tokenised `rows`, using the model in `artifact`."""
    if not len(rows):
        return get_schema("alignments").empty_table()
    aligned = align_words(_load_cached_aligner(artifact), *rows.select(TOKEN_COLUMNS).columns)
    return cast_to_schema(with_columns(rows, **vars(aligned)), "alignments")


def compute_part_key(offer_round: int, shard: int, ids: Column) -> str:
    """Return the key of a part of `alignments`, which sorts by round and then by shard."""
    return f"{offer_round:02}_{shard:06}_{hash_buffers(to_buffers(ids)[0])}"


def map_with_alignments[T](
    cluster: Cluster,
    parts: Sequence[Part],
    rows: Rows,
    columns: Sequence[str],
    function: Callable[[pa.Table], T],
) -> RDD[T]:
    """Join `rows` with `columns` of the `parts` of `alignments`, and map `function` over them."""

    def join_shard(alignments: pa.Table, table: pa.Table) -> T:
        return function(inner_join(table, alignments))

    columns, results = list(dict.fromkeys(["pair_id", *columns])), []
    for shards in (list(group) for _, group in groupby(parts, lambda part: part.key.split("_")[0])):
        stored_rows = StoredRows(cluster, alignments=shards)  # the parts of one round
        partitioner = partial(assign_shards, shard_count=len(shards))
        results.append(stored_rows.join_by_partition(rows, partitioner, columns, join_shard))
    return cluster.context.union(results) if len(results) > 1 else results[0]


def join_alignments(parts: Sequence[Part], rows: Rows) -> Rows:
    """Return `rows`, joined with all columns of the `parts` of `alignments`."""
    tables = map_with_alignments(rows.cluster, parts, rows, ALIGNMENT_COLUMNS, lambda table: table)
    return Rows(rows.cluster, tables)


def get_aligned_pool(context: Context) -> Snapshot | None:
    """Return any store of `pool.shared`, unless masking makes its alignments unusable."""
    return None if get_tokeniser(context).masker else context.shared_pool


def align_pool_pairs(context: Context, rows: Rows) -> Rows:
    """Return rows of `alignments` for any `rows` of the pool that have an `address`."""
    if shared := get_aligned_pool(context):
        return join_alignments(shared.list_parts("alignments"), rows.select("pair_id"))
    rows = rows.select("pair_id", "source_words", "address")
    rows = fetch_columns(context, rows, *TEXT_COLUMNS, "target_words")
    rows = tokenise_rows(rows, get_tokeniser(context)).cache()
    align = partial(align_shard, context.add_artifact(ALIGNER_FILE))
    return map_shards(align, rows, shard_count=AlignmentSize.from_rows(rows).shard_count)


def realign_with_domain(domain: pa.Table, pool_rows: Rows) -> Rows:
    """Return rows of `alignments` for `domain` and `pool_rows`, from a model of only those."""

    def add_word_counts(rows: pa.Table) -> pa.Table:
        lengths = {f"{side}_words": count_tokens(rows[f"{side}_tokens"]) for side in TEXT_COLUMNS}
        return with_columns(rows.select(["pair_id", *TOKEN_COLUMNS]), **lengths)

    domain = with_columns(domain, pair_id=compute_pair_ids(domain["source"], domain["target"]))
    domain_rows = pool_rows.cluster.parallelise_table(add_word_counts(domain))
    corpus = pool_rows.map(add_word_counts).union(domain_rows).cache()
    size = AlignmentSize.from_rows(corpus)
    model = train_on_sample(sample_by_id(corpus, size.sample_fraction).collect().sort_by("pair_id"))
    artifact = write_artifact(pool_rows.cluster.context, "joined.npy", model.save)
    return map_shards(partial(align_shard, artifact), corpus, shard_count=size.shard_count)


@lru_cache(1)
def _load_cached_aligner(name: str) -> AlignmentModel:
    return AlignmentModel.load(get_artifact_path(name))
