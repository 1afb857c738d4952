"""Counting the phrases of aligned pairs on Spark, for several systems in the same two passes.

The first pass finds each system's candidate phrase pairs, and the second counts them. Only sums
are shuffled.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from corpick.models.phrase_based import counts
from corpick.models.phrase_based.counts import PhraseCandidates, PhraseCounts
from corpick.models.phrase_based.table import Phrases
from corpick.native.strings import Column
from corpick.pipeline.phrase_based.systems import load_candidates, save_phrases
from corpick.spark import distributed
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.workers import get_artifact_path, write_artifact
from corpick.text.hashing import compute_leak_keys

TARGETS_PER_SOURCE = 30
"""The targets kept for each source phrase from the in-domain pairs, and as many again from the
pool. The decoder's table limit applies after a merge."""
PAIRS_PER_CHUNK = 200_000
PAIRS_PER_UNFILTERED_CHUNK = 25_000
_SCHEMA = pa.schema({"source": "string", "target": "string", "count": "int64", "system": "int64"})


def label_systems(systems: Sequence[Rows]) -> Rows:
    """Return the union of the aligned pairs of `systems`, with `group` and `system` columns."""

    def add_system_index(index: int, rows: pa.Table) -> pa.Table:
        rows = rows.select([*counts.ALIGNED_COLUMNS, "group"])
        return with_columns(rows, system=np.full(len(rows), index))

    parts = [rows.map(partial(add_system_index, index)) for index, rows in enumerate(systems)]
    return parts[0].union(*parts[1:])


def find_candidate_phrases(
    text: Column,
    domain: pa.Table,
    aligned: Rows | None,
    system_count: int = 1,
    max_targets: int = TARGETS_PER_SOURCE,
) -> list[Phrases]:
    """Return each system's top targets for the phrases of `text` in `domain` and `aligned`."""
    in_domain = counts.keep_top_translations(counts.extract_phrase_pairs(text, domain), max_targets)
    in_pool = _SCHEMA.empty_table()
    if aligned:
        in_pool = find_top_targets(aligned, text, max_targets=max_targets).collect()
    masks = (in_pool["system"].to_numpy() == index for index in range(system_count))
    return [counts.collect_phrases(in_domain, in_pool.filter(mask)) for mask in masks]


def find_top_targets(
    aligned: Rows,
    text: Column | None,
    task_count: int | None = None,
    max_targets: int = TARGETS_PER_SOURCE,
) -> Rows:
    """Return each `system`'s most frequent `target`s per `source` phrase, with their `count`.

    Only the phrases of `text` are listed, unless that is None.
    """
    chunk_size = PAIRS_PER_UNFILTERED_CHUNK if text is None else PAIRS_PER_CHUNK
    task_count = task_count or aligned.partition_count

    def count_chunks(rows: pa.Table) -> Iterator[pa.Table]:
        yield _SCHEMA.empty_table()
        for system, pairs in _split_by_column(rows, "system"):
            for start in range(0, len(pairs), chunk_size):
                phrases = counts.extract_phrase_pairs(text, pairs[start : start + chunk_size])
                yield with_columns(phrases, system=np.full(len(phrases), system)).cast(_SCHEMA)

    def assign_groups(rows: pa.Table) -> np.ndarray:
        return compute_leak_keys(rows["source"]) % task_count

    def keep_top_targets(_group: int, rows: pa.Table) -> pa.Table:
        sums = rows.group_by(["system", "source", "target"], False).aggregate([("count", "sum")])
        sums = sums.rename_columns({"count_sum": "count"}).select(_SCHEMA.names)
        systems = _split_by_column(sums, "system")
        tables = (counts.keep_top_translations(phrases, max_targets) for _, phrases in systems)
        return pa.concat_tables([rows[:0], *tables])

    chunks = Rows(aligned.cluster, aligned.tables.flatMap(count_chunks))
    tables = distributed.map_groups(
        [chunks], assign_groups, task_count, keep_top_targets, task_count
    )
    return Rows(aligned.cluster, tables)


def count_phrases(aligned: Rows, candidates: Sequence[Phrases]) -> list[dict[int, PhraseCounts]]:
    """Return, for each system in `aligned`, the counts of its `candidates` by `group`."""
    writers = (partial(save_phrases, phrases) for phrases in candidates)
    files = [write_artifact(aligned.cluster.context, "phrases.arrow", write) for write in writers]

    def count_groups(rows: pa.Table) -> Iterator[tuple[tuple[int, int], PhraseCounts]]:
        for system, system_rows in _split_by_column(rows, "system"):
            for group, pairs in _split_by_column(system_rows, "group"):
                yield (system, group), _load_cached_candidates(files[system]).count_phrases(pairs)

    sums = aligned.tables.flatMap(count_groups).reduceByKey(
        lambda *terms: counts.sum_counts(terms), aligned.cluster.count_tasks(0), hash
    )
    encoded_counts = distributed.collect_in_batches(sums.mapValues(PhraseCounts.to_bytes))
    counts_by_system: list[dict[int, PhraseCounts]] = [{} for _ in candidates]
    for (system, group), cells in sorted(encoded_counts):
        counts_by_system[system][group] = PhraseCounts.from_bytes(cells)
    return counts_by_system


def _split_by_column(rows: pa.Table, column: str) -> Iterator[tuple[int, pa.Table]]:
    return distributed.split_by_key(rows, rows[column].to_numpy())


@lru_cache(1)
def _load_cached_candidates(name: str) -> PhraseCandidates:
    return load_candidates(get_artifact_path(name))
