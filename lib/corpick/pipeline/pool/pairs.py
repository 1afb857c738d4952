"""The pool's pairs and their scores.

Each part of `scores` has the pairs of one part of `pairs`, in the same order. So a job can shuffle
only numbers and each pair's `address`, and then fetch the text of the few pairs that it keeps.
"""

import numpy as np
import pyarrow as pa

from corpick.pipeline.executor.context import Context
from corpick.pipeline.training_text import PairTokeniser
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.sampling import sample_by_id
from corpick.spark.stored_rows import get_part_indices
from corpick.store.extras import ExtrasIndex
from corpick.store.stage_results import ReadResult

TEXT_COLUMNS = ("source", "target")
TOKEN_COLUMNS = ("source_tokens", "target_tokens")


def scan_scores(context: Context, *columns: str) -> Rows:
    """Return `pair_id`, `source_words`, `address` and `columns` of `pairs` or `scores`."""
    tables = context.open_tables("pairs", "scores")
    return tables.scan_columns("pair_id", "source_words", "address", *columns)


def fetch_columns(context: Context, rows: Rows, *columns: str) -> Rows:
    """Return `rows` with `columns` of `pairs`, joined by `address`."""

    def join_columns(part: pa.Table, table: pa.Table) -> pa.Table:
        indices = np.searchsorted(part["address"].to_numpy(), table["address"].to_numpy())
        return with_columns(table, **{name: part[name].take(indices) for name in columns})

    pairs = context.open_tables("pairs")
    tables = pairs.join_by_partition(rows, get_part_indices, ["address", *columns], join_columns)
    return Rows(rows.cluster, tables)


def load_extras_index(context: Context) -> ExtrasIndex:
    corpora = context.get_result(ReadResult).corpora
    has_extras = any(corpus.extras for corpus in corpora.values())
    return ExtrasIndex.from_corpora(corpora, context.list_parts("extras") if has_extras else [])


def tokenise_rows(rows: Rows, tokeniser: PairTokeniser) -> Rows:
    """Return `rows` with the `TEXT_COLUMNS` replaced by the `TOKEN_COLUMNS`."""
    return rows.map(lambda table: tokeniser.add_tokens(table).drop_columns(list(TEXT_COLUMNS)))


def collect_token_sample(pairs: Rows, fraction: float, tokeniser: PairTokeniser) -> pa.Table:
    """Return about `fraction` of `pairs`, tokenised and sorted by id, on the driver."""
    return tokenise_rows(sample_by_id(pairs, fraction), tokeniser).collect().sort_by("pair_id")


def scan_text(context: Context, *columns: str) -> Rows:
    """Return `pair_id`, the text and `columns` of the table `pairs`."""
    return context.open_tables("pairs").scan_columns("pair_id", *TEXT_COLUMNS, *columns)
