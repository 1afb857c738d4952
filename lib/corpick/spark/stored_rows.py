"""Reading the Parquet parts of a store's tables on the executors."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD

from corpick.spark.distributed import Cluster, Partitioner, Rows, map_groups
from corpick.store.delta.parts import Part
from corpick.store.delta.schemas import get_schema

_ROW_BITS = 32


class StoredRows:
    """A table's parts, or those of several tables whose parts contain the same pairs in one order.

    The virtual column `address` combines a row's part index and its row index in that part.
    """

    def __init__(self, cluster: Cluster, **tables: Sequence[Part]) -> None:
        self._cluster, self._tables = cluster, tables
        sizes = [sum(part.size for part in parts) for parts in zip(*tables.values(), strict=True)]
        self._part_count, self._tasks = len(sizes), cluster.assign_partitions(sizes)

    def scan_columns(self, *columns: str) -> Rows:
        return self._cluster.load_tables(partial(_read_parts, self._tables, columns), self._tasks)

    def join_by_partition[T](
        self, rows: Rows, partitioner: Partitioner, columns: Sequence[str], join: Callable[..., T]
    ) -> RDD[T]:
        """Send `rows` to the tasks that read the parts which `partitioner` assigns them to.

        `join` receives a task's stored `columns`, in address order, and the rows sent to the task.
        """
        tasks, read_parts = self._tasks, partial(_read_parts, self._tables, columns)
        task_by_part = np.zeros(self._part_count, np.int64)
        for task, part_indices in enumerate(tasks):
            task_by_part[part_indices] = task

        def join_partition(task: int, table: pa.Table) -> T:
            return join(read_parts(tasks[task]), table)

        def assign_tasks(table: pa.Table) -> NDArray[np.int64]:
            return task_by_part[partitioner(table)]

        return map_groups([rows], assign_tasks, len(tasks), join_partition, len(tasks))


def compute_addresses(part_index: int, part: Part) -> NDArray[np.int64]:
    return np.arange(part.row_count) + (part_index << _ROW_BITS)


def get_part_indices(rows: pa.Table) -> NDArray[Any]:
    return rows["address"].to_numpy() >> _ROW_BITS


def get_row_indices(rows: pa.Table) -> NDArray[Any]:
    return rows["address"].to_numpy() & (2**_ROW_BITS - 1)


def _read_parts(
    tables: Mapping[str, Sequence[Part]], columns: Sequence[str], indices: list[int]
) -> pa.Table:
    """Read each of `columns` from the first table that has it, in the parts at `indices`."""
    arrays: dict[str, Any] = {}
    for table, parts in tables.items():
        schema = get_schema(table)
        if names := [name for name in schema.names if name in columns and name not in arrays]:
            empty = schema.empty_table().select(names)
            rows = pa.concat_tables([empty, *(parts[index].read_rows(names) for index in indices)])
            arrays |= {name: rows[name] for name in names}
    if "address" in columns:
        addresses = (compute_addresses(index, parts[index]) for index in indices)
        arrays["address"] = np.concatenate([np.zeros(0, np.int64), *addresses])
    return pa.table({name: arrays[name] for name in columns})
