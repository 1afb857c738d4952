"""The selection's pairs, and the controls: other pool pairs that it is compared with."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.alignments import join_alignments
from corpick.pipeline.pool.limits import scan_allowed_pairs
from corpick.settings.values import Limit
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.top_k import take_top
from corpick.store.delta.schemas import get_schema
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.stage_results import SelectResult
from corpick.text.hashing import ids_to_uniform


def scan_batches(context: Context, batch_numbers: Sequence[int]) -> Rows:
    """Return the rows of the table `batches` that have one of `batch_numbers`."""
    rows = context.open_tables("batches").scan_columns(*get_schema("batches").names)
    return rows.map(lambda table: table.filter(np.isin(table["batch"], batch_numbers)))


def scan_selection(context: Context) -> Rows:
    """Return the rows of the table `batches` that are in the selection."""
    selection = context.get_result(SelectResult)
    rows = scan_batches(context, selection.batches)
    if selection.last_pair is None:
        return rows
    (last_priority, last_id), priority = selection.last_pair, pc.field("priority")
    is_tied = (priority == last_priority) & (pc.field("pair_id") <= last_id)
    is_selected = (priority < last_priority) | is_tied
    if selection.cut_batch is not None:
        is_selected |= pc.field("batch") != selection.cut_batch
    return rows.filter(is_selected)


def fingerprint_selection(context: Context, *tables: str) -> str:
    """Return a fingerprint of the selection and of the rows of `tables`, with no Spark job."""
    result = context.get_result(SelectResult)
    content = context.fingerprint_tables("batches", *tables) if result.pairs else None
    return compute_fingerprint(result.batches, result.last_pair, result.cut_batch, content)


def scan_aligned_selection(context: Context) -> Rows:
    """Return the selected pairs' rows of `alignments`, with their `weight`."""
    pairs = scan_selection(context).select("pair_id", "weight")
    return join_alignments(context.list_parts("alignments"), pairs)


def select_control(context: Context, name: str, word_count: int) -> Rows:
    """Return the whole `pool`, or `word_count` source words at `random` or from the `top`."""
    if name == "pool":
        return scan_allowed_pairs(context)
    if name == "top":
        return take_top(scan_allowed_pairs(context, "score"), "score", Limit(words=word_count))
    return sample_by_words(scan_allowed_pairs(context), word_count)


def sample_by_words(rows: Rows, word_count: int) -> Rows:
    """Return `word_count` source words of `rows`, in the order of an exported control."""
    rows = rows.map(lambda table: with_columns(table, draw=ids_to_uniform(table["pair_id"])))
    return take_top(rows, "draw", Limit(words=word_count))
