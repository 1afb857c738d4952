"""Reading a published run's selection on Spark, whichever release of corpick wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from corpick.io.filesystem.paths import parse_path
from corpick.pipeline.pool.alignments import ALIGNMENT_COLUMNS
from corpick.settings import Project
from corpick.spark.distributed import Cluster, Rows
from corpick.spark.sampling import inner_join, map_shards
from corpick.spark.session import start_spark
from corpick.spark.stored_rows import StoredRows
from corpick.spark.workers import unwrap_spark_errors
from corpick.store.delta.schemas import get_schema
from corpick.store.snapshot import SELECTION_FILE, Snapshot


@contextmanager
def open_cluster(project: Project, runs: list[Snapshot]) -> Iterator[Cluster]:
    """Yield a Spark cluster that can read `runs`, and release its caches on exit."""
    cluster = Cluster(start_spark(project.settings.spark, [run.root for run in runs]))
    try:
        with unwrap_spark_errors():
            yield cluster
    finally:
        cluster.release_caches()


def scan_published_alignments(cluster: Cluster, run: Snapshot, *columns: str) -> Rows:
    """Return the selection's rows of `alignments`, with `weight` and `columns` of `selected`."""
    path = str(run.root / run.records["publish"].files[SELECTION_FILE])
    names = ["pair_id", "weight", *columns]

    def read_row_groups(groups: list[int]) -> pa.Table:
        with parse_path(path).open("rb") as file:
            rows = pq.ParquetFile(file).read_row_groups(groups, names, use_threads=False)
        return rows.cast(get_schema("selected").empty_table().select(names).schema)

    metadata = pq.read_metadata(run.get_file(SELECTION_FILE))
    sizes = [metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)]
    tasks = cluster.assign_partitions(sizes)
    selected = Rows(cluster, cluster.context.parallelize(tasks, len(tasks)).map(read_row_groups))
    stored_rows = StoredRows(cluster, alignments=run.list_parts("alignments"))
    return map_shards(inner_join, selected, stored_rows.scan_columns(*ALIGNMENT_COLUMNS))
