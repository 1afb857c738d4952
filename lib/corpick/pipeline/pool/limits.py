"""The user's limits: which pairs are eligible, and how many may be selected."""

import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.pairs import scan_scores
from corpick.settings.values import Limit, Size
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.sampling import anti_join, map_shards
from corpick.spark.stored_rows import StoredRows
from corpick.spark.top_k import take_top
from corpick.store.stage_results import IngestResult, OfferResult, ReadResult

DEFAULT_BUDGET = Size(15, "%")
MIN_DEFAULT_BUDGET = 10_000


def scan_corpus_ids(context: Context, corpora: tuple[str, ...], apply_where: bool = False) -> Rows:
    """Return the ids of the pairs in `corpora`, even if stored under another corpus.

    With `apply_where`, only the rows that pass `pool.where` count.
    """
    if apply_where and context.settings.pool.where:
        rejected = context.open_tables("rejected").scan_columns("pair_id", "corpus", "reason")
        duplicates = rejected.filter(pc.field("reason") == "duplicate")
        rows = context.open_tables("pairs").scan_columns("pair_id", "corpus").union(duplicates)
    else:
        read = context.get_result(ReadResult)
        names = (name for name in read.corpora if set(corpora) & set(read.get_corpus_names(name)))
        keys = {key for name in names for key in read.corpora[name].parts}
        parts = [part for part in context.list_parts("origins") if part.key in keys]
        rows = StoredRows(context.cluster, origins=parts).scan_columns("pair_id", "corpus")
    is_member = pc.field("corpus").isin(corpora) & pc.field("pair_id").is_valid()
    return rows.filter(is_member).select("pair_id")


def exclude_corpora(context: Context, rows: Rows, corpora: tuple[str, ...]) -> Rows:
    """Return `rows` without the pairs that occur in any of `corpora`."""
    return map_shards(anti_join, rows, scan_corpus_ids(context, corpora)) if corpora else rows


def scan_allowed_pairs(context: Context, *columns: str) -> Rows:
    """Return the `scan_scores` of the pairs that occur in no corpus of `select.never`."""
    return exclude_corpora(context, scan_scores(context, *columns), context.settings.select.never)


def scan_eligible_pairs(context: Context, *columns: str) -> Rows:
    """Return the allowed pairs that a ranking may offer. A capped corpus keeps its best scores."""
    select, pool = context.settings.select, context.get_result(IngestResult)
    cap_columns = ["corpus", "score"] if select.corpus_cap else []
    rows = scan_scores(context, *dict.fromkeys([*columns, *cap_columns]))
    rows = exclude_corpora(context, rows, select.never + select.always)
    if select.min_words > 1:
        rows = rows.filter(pc.field("source_words") >= select.min_words)
    if select.corpus_cap is None:
        return rows
    names = pa.array(list(pool.corpora))
    rows = rows.map(lambda table: with_columns(table, corpus=pc.index_in(table["corpus"], names)))
    top_rows = take_top(rows, "score", select.corpus_cap.to_limit(pool.kept), group_column="corpus")
    return top_rows.select("pair_id", "source_words", "address", *columns)


def compute_budget(size: Size | None, pool_size: int, always_count: int = 0) -> Limit:
    """Return `size` as a limit, or else the default budget plus `always_count` pairs."""
    if size:
        return size.to_limit(pool_size)
    return Limit(always_count + max(DEFAULT_BUDGET.to_limit(pool_size).pairs, MIN_DEFAULT_BUDGET))


def require_always_fits(key: str, size: Size, pool_size: int, totals: tuple[int, int]) -> None:
    """Check the pair and word `totals` of `select.always` against the `size` of `select.<key>`."""
    if not size.to_limit(pool_size).can_fit(*totals):
        raise InputError(
            f"select.always has {totals[0]:,} pairs of {totals[1]:,} words, which is more than "
            f"select.{key} = {size}. Raise the {key}."
        )


def get_selection_budget(context: Context) -> Limit:
    offers = context.get_result(OfferResult)
    return compute_budget(context.settings.select.budget, offers.pool_pairs, offers.always)
