"""Writing the selection as one Parquet file, since only a file can be replaced atomically."""

import uuid
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpick.io.filesystem.paths import open_atomic, parse_path
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.pairs import load_extras_index
from corpick.pipeline.pool.selected_pairs import scan_selection
from corpick.spark.distributed import Rows, map_groups, with_columns
from corpick.spark.sampling import inner_join, left_join, map_shards
from corpick.store.delta.parts import get_parquet_options, open_for_arrow
from corpick.store.delta.schemas import get_schema
from corpick.store.extras import LICENCE, NO_PART, ExtrasIndex
from corpick.store.stage_results import ALWAYS_BATCH, BatchResult, SelectResult

ROWS_PER_RANGE = 250_000
_OFFER_COLUMNS = ("pair_id", "corpus", "file", "line", "source", "target", "score")


def write_selection(context: Context, path: Path) -> Counter[tuple[str, str | None]]:
    """Write the selection to `path`. Executors join and sort it, and the driver numbers the rows.

    Returns the pair counts by corpus and licence, which is None unless a column gives licences.
    """
    extras, counts = load_extras_index(context), Counter[tuple[str, str | None]]()
    schema = pa.schema([*get_schema("selected"), *extras.build_schema(extras.output_names)])
    directory, range_paths = path.parent.with_name("ranges"), []
    if context.get_result(SelectResult).pairs:
        range_paths = _write_sorted_ranges(context, directory, extras, schema)
    options = get_parquet_options("selected", list(extras.output_names))
    count_keys = [name for name in ("corpus", LICENCE) if name in schema.names]
    with open_atomic(path) as file, pq.ParquetWriter(file, schema, **options) as writer:
        for range_path in range_paths:
            with open_for_arrow(range_path) as range_file:
                rows = pa.ipc.open_file(range_file).read_all()
            writer.write_table(with_columns(rows, place=counts.total() + 1 + np.arange(len(rows))))
            for group in rows.group_by(count_keys).aggregate([([], "count_all")]).to_pylist():
                counts[group["corpus"], group.get(LICENCE)] += group["count_all"]
    context.store.inventory.remove_under(directory)
    return counts


def _write_sorted_ranges(
    context: Context, directory: Path, extras: ExtrasIndex, schema: pa.Schema
) -> list[str]:
    """Sort the selection: the pairs of `select.always`, those of `ordering`, then unordered pairs.

    Returns the paths of Arrow files in `directory`, which are faster than collecting via the JVM.
    """
    token = context.store.inventory.reserve_names(directory, "{}" + "?" * 32)
    prefix = f"{directory}/{token}"
    sizes = {batch.number: batch.pairs for batch in context.get_result(BatchResult).batches}
    always_count = sizes.get(ALWAYS_BATCH, 0)
    ordered_count = sum(part.row_count for part in context.list_parts("ordering"))

    def add_sort_key(selected: pa.Table, offers: pa.Table, ordering: pa.Table) -> pa.Table:
        rows = inner_join(selected, offers)
        rows = left_join(rows, ordering.rename_columns({"position": "pick"}))
        positions = rows["position"].to_numpy()
        keys = pc.coalesce(pc.add(rows["pick"], always_count), pa.array(ordered_count + positions))
        return with_columns(rows, place=np.where(positions <= always_count, positions, keys))

    def assign_ranges(rows: pa.Table) -> NDArray[np.int64]:
        return rows["place"].to_numpy() // ROWS_PER_RANGE

    def write_range(_: int, rows: pa.Table) -> str | None:
        if not len(rows):
            return None
        path, rows = prefix + uuid.uuid4().hex, rows.sort_by("place").select(schema.names)
        with parse_path(path).open("wb") as file, pa.ipc.new_file(file, schema) as writer:
            writer.write_table(rows.cast(schema).combine_chunks())
        return path

    offers = context.open_tables("offers").scan_columns(*_OFFER_COLUMNS)
    ordering = context.open_tables("ordering").scan_columns("pair_id", "position")
    rows = map_shards(add_sort_key, scan_selection(context), offers, ordering)
    rows = _join_extras(rows, extras) if extras.output_names else rows
    range_count = (ordered_count + sum(sizes.values())) // ROWS_PER_RANGE + 1
    paths = map_groups([rows], assign_ranges, range_count, write_range, range_count).collect()
    return list(filter(None, paths))


def _join_extras(rows: Rows, extras: ExtrasIndex) -> Rows:
    """Add the extra columns in a group per part of `extras`. Other rows spread over the tasks."""
    part_count, task_count = len(extras.parts), rows.partition_count

    def assign_groups(table: pa.Table) -> NDArray[np.int64]:
        indices, lines = extras.find_part_indices(table), table["line"].to_numpy()
        return np.where(indices == NO_PART, part_count + lines % task_count, indices)

    def append_extras(group: int, table: pa.Table) -> pa.Table:
        part_index = group if group < part_count else NO_PART
        return with_columns(table, **extras.read_columns(part_index, table, extras.output_names))

    rows, group_count = rows.select(*get_schema("selected").names), part_count + task_count
    return Rows(rows.cluster, map_groups([rows], assign_groups, group_count, append_extras))
