"""A mutable snapshot of a completed run, for states that would each require a Spark run."""

import copy

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from corpick.cli import export_model
from corpick.store import snapshot as snapshots
from corpick.store.stage_results import PublishResult
from corpick.store.summary import decode_summary


class FakeSnapshot:
    """Commands read this instead of the store. Tests may modify `rows` and `summary_json`."""

    def __init__(self, project, monkeypatch):
        snapshot = snapshots.open_snapshot(project.store)
        tables = {name: snapshot.open_table(name).to_table() for name in snapshot.table_names}
        self._schemas = {name: table.schema for name, table in tables.items()}
        self.rows = {name: table.to_pylist() for name, table in tables.items()}
        self.summary_json = copy.deepcopy(snapshot.get_result(PublishResult).summary)
        self.get_result = snapshot.get_result
        self.root, self.records, self.get_file = snapshot.root, snapshot.records, snapshot.get_file
        for module in (snapshots, export_model):
            monkeypatch.setattr(module, "open_snapshot", lambda _: self)

    @property
    def summary(self):
        return self.summary_json and self.get_summary()

    def get_summary(self):
        return decode_summary(self.summary_json)

    @property
    def table_names(self):
        return sorted(self.rows)

    def open_table(self, name):
        return ds.dataset(pa.Table.from_pylist(self.rows[name], self._schemas[name]))

    def connect_duckdb(self):
        db = duckdb.connect()
        for name in self.table_names:
            db.register(name, self.open_table(name))
        return db

    def drop_pair(self, pair_id, *tables):
        for name in tables:
            self.rows[name] = [row for row in self.rows[name] if row["pair_id"] != pair_id]

    def drop_selection_tables(self):
        kept_names = ("origins", "pairs", "rejected", "domain_rejected", "scores")
        self.rows, self.summary_json = {name: self.rows[name] for name in kept_names}, None
