"""Rows distributed over Spark's executors, as an RDD of Arrow tables.

Python workers process them with Arrow, NumPy and C++, so the JVM only schedules tasks and moves
bytes. DataFrames would convert every row twice, and take seconds to plan their first query.
"""

import math
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from heapq import heapreplace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import RDD, SparkContext, StorageLevel

from corpick.errors import InputError

type Partitioner = Callable[[pa.Table], NDArray[Any]]
"""Returns each row's group index, from 0."""
BYTES_PER_TASK = 32 << 20
_MAX_RESULT_BYTES = 256 << 20
"""Maximum bytes of task results per job. The driver JVM briefly holds two copies of them all."""
_SCHEMA_GROUP = -1
"""The group index of the empty table that gives a group without rows its columns."""


@dataclass
class Cluster:
    context: SparkContext
    _cached: list[RDD[Any]] = field(default_factory=list)

    def count_tasks(self, byte_count: float) -> int:
        """Return a multiple of the core count, or `spark.sql.shuffle.partitions` if greater."""
        core_count = self.context.defaultParallelism
        setting = self.context.getConf().get("spark.sql.shuffle.partitions", "1")
        wave_count = math.ceil((byte_count + 1) / BYTES_PER_TASK / core_count)
        return max(core_count * wave_count, int(setting) if setting.isdigit() else 1)

    def assign_partitions(self, sizes: Sequence[float]) -> list[list[int]]:
        """Balance items of these byte `sizes` over tasks, and return each task's item indices."""
        task_count = min(self.count_tasks(sum(sizes)), len(sizes)) or 1
        tasks: list[list[int]] = [[] for _ in range(task_count)]
        loads = [(0.0, task) for task in range(task_count)]
        for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
            load, task = loads[0]
            tasks[task].append(index)
            heapreplace(loads, (load + sizes[index] + 1, task))
        return list(map(sorted, tasks))

    def map_items[T, U](
        self, function: Callable[[T], U], items: Sequence[T], sizes: Sequence[float]
    ) -> list[U]:
        """Return `function` of each item, in any order. `sizes` are the items' byte counts."""
        tasks = [[items[index] for index in indices] for indices in self.assign_partitions(sizes)]
        rdd = self.context.parallelize(tasks, len(tasks))
        results = rdd.map(lambda task: defer_input_error(map(function, task)))
        return merge_task_results(results.collect()) if items else []

    def load_tables[T](self, load: Callable[[T], pa.Table], tasks: Sequence[T]) -> Rows:
        """Return rows with a partition for each of `tasks`, whose table `load` returns."""
        return Rows(self, self.context.parallelize(tasks, len(tasks)).map(load))

    def parallelise_table(self, table: pa.Table) -> Rows:
        return self.load_tables(_deserialise_table, [_serialise_table(table)])

    def release_caches(self) -> None:
        while self._cached:
            self._cached.pop().unpersist()


@dataclass(frozen=True)
class Rows:
    """Unordered rows in one or more Arrow tables, any of which may be empty."""

    cluster: Cluster
    tables: RDD[pa.Table]

    def map(self, function: Callable[[pa.Table], pa.Table]) -> Rows:
        return Rows(self.cluster, self.tables.map(function))

    def select(self, *columns: str) -> Rows:
        return self.map(lambda table: table.select(columns))

    def filter(self, predicate: pc.Expression) -> Rows:
        return self.map(lambda table: table.filter(predicate))

    def union(self, *others: Rows) -> Rows:
        rdds = [rows.tables for rows in (self, *others)]
        return Rows(self.cluster, self.cluster.context.union(rdds)) if others else self

    @property
    def partition_count(self) -> int:
        return self.tables.getNumPartitions()

    def cache(self) -> Rows:
        """Keep the rows on the executors' disks until `Cluster.release_caches`."""
        self.cluster._cached.append(self.tables.persist(StorageLevel.DISK_ONLY))
        return self

    def map_and_collect[T](self, function: Callable[[pa.Table], T]) -> list[T]:
        """Run a job, and return `function` of each table."""
        return self.tables.map(function).collect()

    def collect(self) -> pa.Table:
        serialised = collect_in_batches(self.tables.map(_serialise_table))
        return pa.concat_tables(map(_deserialise_table, serialised))


def defer_input_error[T](results: Iterable[T]) -> list[T] | InputError:
    """On a worker, return a task's `results`, or the InputError that computing them raises.

    If the error failed the job, other tasks would keep writing while the driver removes files.
    """
    try:
        return list(results)
    except InputError as error:
        return InputError(str(error))


def merge_task_results[T](task_results: list[list[T] | InputError]) -> list[T]:
    """On the driver, concatenate the results of `defer_input_error`, or raise the first error."""
    merged: list[T] = []
    for results in task_results:
        if isinstance(results, InputError):
            raise results
        merged += results
    return merged


def collect_in_batches[T](items: RDD[T]) -> list[T]:
    """Collect `items`, in as many jobs as `spark.driver.maxResultSize` requires.

    In the first job, a task whose items exceed its share of the limit returns only their size.
    Such tasks are then run again, a few per job.
    """
    context: Any = items.context
    limit = context._jsc.sc().conf().getSizeAsBytes("spark.driver.maxResultSize", "1g")
    job_bytes = min(limit // 2 or _MAX_RESULT_BYTES, _MAX_RESULT_BYTES)
    task_bytes = job_bytes // max(1, items.getNumPartitions())
    pickles = items.mapPartitions(lambda partition: [pickle.dumps(list(partition))])
    payloads: RDD[Any] = pickles.map(lambda data: data if len(data) <= task_bytes else len(data))
    results = payloads.collect()
    while pending_tasks := [task for task, result in enumerate(results) if isinstance(result, int)]:
        totals = accumulate(results[task] for task in pending_tasks)
        tasks = pending_tasks[: max(1, sum(total <= job_bytes for total in totals))]
        for task, data in zip(tasks, context.runJob(pickles, iter, tasks), strict=True):
            results[task] = data
    return [item for _ in range(len(results)) for item in pickle.loads(results.pop(0))]


def map_groups[T](
    inputs: Sequence[Rows],
    partitioner: Partitioner,
    group_count: int,
    function: Callable[..., T],
    task_count: int = 0,
) -> RDD[T]:
    """Shuffle `inputs`, and call `function(group, *tables)` with each input's rows of each group.

    A task processes consecutive groups. `task_count` defaults to the largest partition count.
    """
    task_count = min(group_count, task_count or max(rows.partition_count for rows in inputs))
    sides = range(len(inputs))

    def write_shuffle(side: int, tables: Iterable[pa.Table]) -> Iterator[tuple[int, Any]]:
        for index, table in enumerate(tables):
            if index == 0:
                schema = _serialise_table(table.schema.empty_table())
                yield from ((task, (_SCHEMA_GROUP, side, schema)) for task in range(task_count))
            for group, rows in split_by_key(table, partitioner(table)):
                yield group * task_count // group_count, (group, side, _serialise_table(rows))

    def read_shuffle(task: int, records: Iterable[tuple[int, Any]]) -> Iterator[T]:
        blocks: dict[tuple[int, int], list[bytes]] = defaultdict(list)
        for _, (group, side, data) in records:
            blocks[group, side].append(data)
        start, end = (-(-index * group_count // task_count) for index in (task, task + 1))
        for group in range(start, end):
            parts = (blocks.pop((group, side), blocks[_SCHEMA_GROUP, side][:1]) for side in sides)
            tables = (pa.concat_tables(map(_deserialise_table, data)) for data in parts)
            yield function(group, *tables)

    records = (inputs[side].tables.mapPartitions(partial(write_shuffle, side)) for side in sides)
    # The union of RDDs with the same partitioner merges their partitions, and keeps their count.
    shuffled = reduce(RDD.union, (rdd.partitionBy(task_count, int) for rdd in records))
    return shuffled.mapPartitionsWithIndex(read_shuffle)


def split_by_key(rows: pa.Table, keys: NDArray[Any]) -> Iterator[tuple[int, pa.Table]]:
    """Yield each distinct integer of `keys`, in ascending order, with the rows that have it."""
    order = np.argsort(keys, kind="stable")
    distinct_keys, starts = np.unique(keys[order], return_index=True)
    rows = rows.take(order) if len(distinct_keys) > 1 else rows
    for key, (start, end) in zip(distinct_keys, pairwise([*starts, len(rows)]), strict=True):
        yield int(key), rows[start:end]


def with_columns(rows: pa.Table, /, **columns: Any) -> pa.Table:
    """Return `rows` with `columns` added, replacing any that have the same names."""
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns)


def _serialise_table(rows: pa.Table) -> bytes:
    """Return `rows` as Arrow IPC, because pickling a slice copies the whole underlying table."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue().to_pybytes()


def _deserialise_table(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
