"""SQL over a run, in bounded memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import duckdb

from corpick.errors import CorpickError
from corpick.store.checksums import diagnose_corruption
from corpick.store.snapshot import Snapshot

BASE_MEMORY_MIB = 1024
THREAD_MEMORY_MIB = 128


@contextmanager
def open_database(run: Snapshot | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a connection with a view of each table of `run`. Large queries spill to disk."""
    connect = run.connect_duckdb if run else duckdb.connect
    with tempfile.TemporaryDirectory(prefix="corpick-") as directory, connect() as db:
        [(thread_count,)] = db.execute("SELECT current_setting('threads')").fetchall()
        memory_mib = BASE_MEMORY_MIB + THREAD_MEMORY_MIB * thread_count
        db.execute(f"SET memory_limit = '{memory_mib}MiB'")
        db.execute("SET temp_directory = ?", [directory])
        db.execute("SET enable_progress_bar = false")
        db.execute("SET python_enable_replacements = false")  # hides Python variables from SQL
        try:
            with diagnose_corruption(run.root) if run else nullcontext():
                yield db
        except duckdb.Error as error:
            raise CorpickError(f"DuckDB failed: {error}") from error


def disable_join_reordering(db: duckdb.DuckDBPyConnection) -> None:
    """Make the right side of each join in `db` the build side, and the left the probe side.

    DuckDB has no size estimate for an Arrow dataset, and would often load the pool into memory.
    """
    db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
