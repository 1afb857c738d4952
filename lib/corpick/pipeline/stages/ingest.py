"""Stage `ingest`: each row of `origins` goes to `pairs`, or to `rejected` with its reason.

Only ids and addresses are shuffled, to find the duplicates. Each part of `origins` is split into a
part of either table, which is rewritten only if its rows' outcomes have changed. A part is searched
for near copies of held-out sentences only once, and `rejected` then stores the result.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.dedup.cleaning import get_reject_reasons, get_token_limits
from corpick.dedup.decontamination import HeldOutIndex
from corpick.native.strings import Column, to_buffers
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.alignments import count_word_pairs
from corpick.pipeline.pool.filtering import FILTERED, RowFilter, find_private_rows
from corpick.pipeline.pool.pairs import load_extras_index
from corpick.pipeline.preflight import build_empty_pool_error
from corpick.screening.personal_data import PRIVATE_REASONS, resolve_personal_data
from corpick.settings.schema import ScreenSettings
from corpick.spark.distributed import Rows, map_groups, with_columns
from corpick.spark.sampling import left_join, map_shards, mark_duplicates
from corpick.spark.stored_rows import StoredRows, get_part_indices, get_row_indices
from corpick.store.delta.parts import Part, PartWriter, hash_buffers
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.stage_results import IngestResult, ReadResult, RowCounts

FIRST_RUN = 0
"""The value of the column `refresh` for the pairs that no refresh added."""
_MEASURE_COLUMNS = ("reason", "source_words", "target_words", "source_key", "target_key")


class _SplitResult(NamedTuple):
    origin_key: str
    parts: dict[str, Part]
    counts: dict[str, np.ndarray]
    """For each corpus, the values of the fields of `RowCounts`."""
    word_pair_count: int
    reasons: Counter[str]


@dataclass(frozen=True)
class _Splitter:
    origins: list[Part]
    writers: dict[str, PartWriter]
    find_reasons: Callable[[pa.Table], pa.ChunkedArray]
    held_out: HeldOutIndex
    leak_checked: dict[str, Part | None]
    """The keys of the parts of `origins` split before, each with any part of `rejected`."""

    def split_part(self, part_index: int, marks: pa.Table, *exclusions: pa.Table) -> _SplitResult:
        """Split a part of `origins`. Among `exclusions`, an earlier table's reason has priority."""
        origin, row_indices = self.origins[part_index], get_row_indices(marks)
        measures = origin.read_rows(["corpus", *_MEASURE_COLUMNS])
        is_duplicate = np.zeros(origin.row_count, np.bool_)
        refresh = np.full(origin.row_count, FIRST_RUN, np.int32)
        is_duplicate[row_indices], refresh[row_indices] = marks["duplicate"], marks["refresh"]
        reasons, read_rows = self.find_reasons(measures), cache(origin.read_rows)
        for excluded in reversed(exclusions):
            indices = pc.index_in(np.arange(origin.row_count), pa.array(get_row_indices(excluded)))
            reasons = pc.coalesce(excluded["reason"].take(indices), reasons)
        leaks = self._find_leaks(origin, read_rows, reasons)
        reasons = pc.if_else(is_duplicate, "duplicate", reasons)
        reasons = pc.if_else(pc.is_valid(leaks), "leak", reasons)
        is_kept = np.asarray(pc.is_null(reasons))
        digest = hash_buffers(to_buffers(reasons.drop_null())[0], is_kept, refresh[is_kept])
        key, parts = f"{origin.key}_{digest}", {}
        for table, mask in ("pairs", is_kept), ("rejected", ~is_kept):
            if key in (writer := self.writers[table]).existing:
                parts[table] = writer.existing[key]
            elif mask.any():
                rows = with_columns(read_rows(), reason=reasons, matched=leaks, refresh=refresh)
                parts[table] = writer.write_part(rows.filter(mask), key)
        word_pair_count = count_word_pairs(measures.filter(is_kept))
        counts = _count_by_corpus(measures, is_kept)
        reason_counts = Counter(reasons.drop_null().to_pylist())
        return _SplitResult(origin.key, parts, counts, word_pair_count, reason_counts)

    def _find_leaks(self, part: Part, read_rows: Callable[[], pa.Table], reasons: Column) -> Column:
        """Return the held-out sentence that each row nearly copies, if it has no other reason."""
        is_candidate = pc.equal(reasons.fill_null("leak"), "leak")
        if part.key in self.leak_checked:
            if (rejected := self.leak_checked[part.key]) is None:
                return pa.nulls(part.row_count, pa.string())
            stored = rejected.read_rows(["line", "reason", "matched"])
            stored = stored.take(pc.index_in(part.read_rows(["line"])["line"], stored["line"]))
            # An excluded row was not searched, and its extra columns may have changed since.
            stored_reasons = pc.unique(stored["reason"].filter(is_candidate)).to_pylist()
            if {FILTERED, *PRIVATE_REASONS}.isdisjoint(stored_reasons):
                return pc.if_else(is_candidate, stored["matched"], None)
        return pc.if_else(is_candidate, self.held_out.find_pair_leaks(read_rows()), None)


def run_stage(context: Context) -> IngestResult:
    previous, read = context.get_previous_result(IngestResult), context.get_result(ReadResult)
    refresh = previous.refresh + 1 if previous else FIRST_RUN
    by_key = {part.key: part for part in context.list_parts("origins")}
    origins = [by_key[key] for name in sorted(read.corpora) for key in read.corpora[name].parts]
    if not origins:
        raise build_empty_pool_error({})
    where, screen = context.settings.pool.where, context.settings.screen
    privacy = ScreenSettings(personal_data=screen.personal_data, patterns=screen.patterns)
    privacy, extras = resolve_personal_data(privacy), load_extras_index(context)
    row_filter = RowFilter(context.cluster, where, read.corpora, extras) if where else None
    exclusions = [row_filter.find_failing_rows(origins)] if row_filter else []
    if privacy.personal_data or privacy.patterns:
        # This reason has priority, since the report detects a private kept column only by it.
        exclusions.insert(0, find_private_rows(context.cluster, origins, extras, privacy))
    splits = _split_origins(context, origins, exclusions, refresh)

    counts = defaultdict[str, np.ndarray](lambda: np.zeros(len(fields(RowCounts)), np.int64))
    reasons = Counter[str]()
    for split in splits:
        reasons.update(split.reasons)
        for name, values in split.counts.items():
            counts[name] += values
    result = IngestResult(
        **vars(RowCounts(*np.sum(list(counts.values()), axis=0).tolist())),
        reasons=dict(sorted(reasons.items())),
        corpora={name: RowCounts(*counts[name].tolist()) for name in read.corpus_names},
        word_pairs=sum(split.word_pair_count for split in splits),
        refresh=refresh,
        where=where,
        excludes_personal_data=bool(privacy.personal_data),
        pattern_digests=list(map(compute_fingerprint, privacy.patterns)),
    )
    if not result.kept:
        raise build_empty_pool_error(result.reasons)
    fingerprint = context.fingerprint_tables("pairs")
    for table in ("pairs", "rejected"):
        context.commit_table(table, filter(None, (split.parts.get(table) for split in splits)))
    for name in (name for name, corpus in result.corpora.items() if not corpus.read):
        context.add_warning(f"The corpus {name} has no rows.")
    if row_filter:
        _warn_missing_columns(context, row_filter, splits)
    if previous and context.fingerprint_tables("pairs") == fingerprint:
        return replace(result, refresh=previous.refresh)  # so that later stages stay up to date
    return result


def _split_origins(
    context: Context, origins: list[Part], exclusions: list[Rows], refresh: int
) -> list[_SplitResult]:
    """Find the duplicates among the usable rows of `origins`, and then split each part."""
    limits, held_out = get_token_limits(context.settings.clean, context.languages), context.held_out
    keys = held_out.keys  # `find_reasons` must not capture the whole index

    def find_reasons(rows: pa.Table) -> pa.ChunkedArray:
        return pc.coalesce(rows["reason"], get_reject_reasons(rows, limits, keys))

    def filter_usable(rows: pa.Table, excluded: pa.Table | None = None) -> pa.Table:
        rows = rows.select(["pair_id", "address"]).filter(pc.is_null(find_reasons(rows)))
        return rows.filter(~np.isin(rows["address"], excluded["address"])) if excluded else rows

    stored = StoredRows(context.cluster, origins=origins)
    columns = "pair_id", "address", *_MEASURE_COLUMNS
    if exclusions:
        excluded = Rows.union(*exclusions)
        tables = stored.join_by_partition(excluded, get_part_indices, columns, filter_usable)
        inputs = [Rows(context.cluster, tables)]
    else:
        inputs = [stored.scan_columns(*columns).map(filter_usable)]
    if refresh != FIRST_RUN:
        inputs.append(context.open_tables("pairs").scan_columns("pair_id", "refresh"))
    marks = map_shards(partial(_mark_rows, refresh), *inputs)
    writers = {table: context.create_writer(table) for table in ("pairs", "rejected")}
    # Earlier leak searches are still valid, since a change in the held-out sets rebuilds the stage.
    kept, rejected = (
        {key.partition("_")[0]: part for key, part in writer.existing.items()}
        for writer in writers.values()
    )
    leak_checked = dict.fromkeys(kept) | rejected
    split_part = _Splitter(origins, writers, find_reasons, held_out, leak_checked).split_part
    return map_groups([marks, *exclusions], get_part_indices, len(origins), split_part).collect()


def _mark_rows(refresh: int, rows: pa.Table, old_rows: pa.Table | None = None) -> pa.Table:
    """Return the `rows` that are a `duplicate`, or whose pair a `refresh` added.

    The first row of a pair is kept, by its file's or entry's name and then by line: address order.
    """
    rows = rows.take(np.argsort(rows["address"].to_numpy()))
    is_duplicate, values = mark_duplicates(rows["pair_id"]), np.full(len(rows), refresh, np.int32)
    if old_rows is not None:
        values = left_join(rows, old_rows)["refresh"].fill_null(refresh).to_numpy()
    marks = pa.table({"address": rows["address"], "duplicate": is_duplicate, "refresh": values})
    return marks.filter(is_duplicate | (values != FIRST_RUN))


def _count_by_corpus(rows: pa.Table, is_kept: np.ndarray) -> dict[str, np.ndarray]:
    corpora = rows["corpus"].combine_chunks().dictionary_encode()
    weights = None, is_kept, ~is_kept, rows["source_words"].to_numpy() * is_kept
    sums = np.column_stack([np.bincount(corpora.indices, weight) for weight in weights])
    return dict(zip(corpora.dictionary.to_pylist(), sums.astype(np.int64), strict=True))


def _warn_missing_columns(context: Context, where: RowFilter, splits: list[_SplitResult]) -> None:
    filtered_counts = {split.origin_key: split.reasons[FILTERED] for split in splits}
    for name, corpus in context.get_result(ReadResult).corpora.items():
        row_count = sum(filtered_counts[key] for key in corpus.parts)
        if row_count and (missing := where.find_missing_columns(corpus)):
            context.add_warning(
                f"pool.where filtered out {row_count:,} rows of {name}, which has no "
                f"{' or '.join(missing)}: that is null there, and a null result fails. To let such "
                f"rows pass, write ({missing[0]} IS NULL OR …)."
            )
