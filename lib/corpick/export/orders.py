"""Pairs in order, with any extra columns. DuckDB sorts them, so any number fits in memory."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
from duckdb.func import ARROW

from corpick.io.writers.base import EXPORT_SCHEMA, RecordBatches
from corpick.query.sql import disable_join_reordering, open_database
from corpick.settings.values import Limit
from corpick.store.extras import ExtrasIndex
from corpick.store.snapshot import Snapshot
from corpick.text.hashing import ids_to_uniform

ROWS_PER_BATCH = 20_000
_ROWS_PER_EXTRAS_LOOKUP = 200_000
_SCORE_ORDER_SQL = """
    SELECT pair_id, source_words, score, NULL::INT AS batch, NULL::DOUBLE AS weight,
           {} AS first_key, pair_id AS second_key
    FROM {}"""
_ORDER_SQL = {
    "top": _SCORE_ORDER_SQL.format("score", "scores"),
    "screened": _SCORE_ORDER_SQL.format(
        "score", "offers ANTI JOIN (SELECT pair_id FROM screened) USING (pair_id)"
    ),
    "random": _SCORE_ORDER_SQL.format("ids_to_uniform(pair_id)", "scores"),
    # The selection comes first, even where a limit truncates a batch. An untested run has no curve.
    "curve": """
        SELECT pair_id, source_words, score, batch, batches.weight,
               (pair_id NOT IN (SELECT pair_id FROM selected), coalesce(point, batch)) AS first_key,
               batches.position AS second_key
        FROM batches LEFT JOIN (SELECT batch, point FROM curve) USING (batch)
        JOIN (SELECT pair_id, score FROM offers) USING (pair_id)""",
}
_EXCLUSION_SQL = """
    ANTI JOIN (SELECT pair_id FROM origins WHERE list_contains($never, corpus)) USING (pair_id)"""
_TOP_SQL = """
    CREATE TEMP TABLE top AS
    SELECT pair_id, source_words, score, batch, weight, row_number() OVER prefix AS place
    FROM ({order}) {exclusion}
    WINDOW prefix AS (ORDER BY first_key, second_key ROWS UNBOUNDED PRECEDING)
    QUALIFY place <= $pairs AND sum(source_words) OVER prefix <= $words"""
_TEXT_JOIN_SQL = f"""
    SELECT {", ".join(EXPORT_SCHEMA.names)}, place
    FROM (SELECT pair_id, corpus, file, line, source, target FROM pairs)
    JOIN top USING (pair_id)"""
# Only the in-domain text can contain duplicate pairs, which the line number distinguishes.
_SHUFFLE_SQL = """
    FROM unshuffled
    ORDER BY md5_number(concat(pair_id, if(corpus = 'domain.train', line, 0))), file, line"""


def build_export_schema(extras: ExtrasIndex) -> pa.Schema:
    return pa.schema([*EXPORT_SCHEMA, *extras.build_schema(extras.output_names)])


def iter_selection(run: Snapshot) -> Iterator[pa.RecordBatch]:
    """Yield the selected pairs of `run`, in export order."""
    schema = build_export_schema(ExtrasIndex.from_run(run))
    column_list = ", ".join('"{}"'.format(name.replace('"', '""')) for name in schema.names)
    with open_database(run) as db:
        yield from _iter_results(db, f"SELECT {column_list} FROM selected ORDER BY place", schema)


def iter_top_pairs(
    run: Snapshot, order: str, limit: Limit, never: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    """Yield the first pairs by `_ORDER_SQL[order]`, except those in the corpora `never`."""
    extras, query = ExtrasIndex.from_run(run), "SELECT * EXCLUDE (place) FROM {} ORDER BY place"
    schema = build_export_schema(extras)
    with _open_top_pairs(run, order, limit, never) as db:
        if not extras.output_names:
            yield from _iter_results(db, query.format(f"({_TEXT_JOIN_SQL})"), schema)
            return
        db.execute(f"CREATE TEMP TABLE texts AS {_TEXT_JOIN_SQL}")
        fields = [pa.field("place", pa.int64()), *extras.build_schema(extras.output_names)]
        with _spill_to_view(db, "lookup", _read_extras(db, extras), pa.schema(fields)):
            yield from _iter_results(db, query.format("texts JOIN lookup USING (place)"), schema)


def measure_top_pairs(
    run: Snapshot, order: str, limit: Limit, never: Sequence[str]
) -> tuple[int, int]:
    """Return the pair count and source word count of `iter_top_pairs`, without reading text."""
    with _open_top_pairs(run, order, limit, never) as db:
        return db.sql("SELECT count(*), coalesce(sum(source_words), 0) FROM top").fetchall()[0]


def shuffle_pairs(batches: RecordBatches, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield the pairs of `batches` sorted by hash, deterministically across machines."""
    with open_database() as db, _spill_to_view(db, "unshuffled", batches, schema):
        yield from _iter_results(db, _SHUFFLE_SQL, schema)


@contextmanager
def _open_top_pairs(
    run: Snapshot, order: str, limit: Limit, never: Sequence[str]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a connection whose table `top` has the ids of `order`'s pairs up to `limit`."""
    query = _TOP_SQL.format(order=_ORDER_SQL[order], exclusion=_EXCLUSION_SQL if never else "")
    parameters = {"pairs": float(limit.pairs), "words": float(limit.words)}
    with open_database(run) as db:
        # The run's random control is sorted by this function too.
        db.create_function("ids_to_uniform", ids_to_uniform, ["TEXT"], "DOUBLE", type=ARROW)
        disable_join_reordering(db)
        yield db.execute(query, parameters | ({"never": list(never)} if never else {}))


def _read_extras(db: duckdb.DuckDBPyConnection, extras: ExtrasIndex) -> Iterator[pa.Table]:
    """Yield the extra columns of table `texts` in line order, to minimise rereads of parts."""
    origins = db.sql("SELECT place, file, line FROM texts ORDER BY file, line")
    for rows in map(pa.table, origins.to_arrow_reader(_ROWS_PER_EXTRAS_LOOKUP)):
        part_indices = extras.find_part_indices(rows)
        for part_index in np.unique(part_indices).tolist():
            part_rows = rows.filter(part_indices == part_index)
            columns = extras.read_columns(part_index, part_rows, extras.output_names)
            yield pa.table({"place": part_rows["place"]} | columns)


@contextmanager
def _spill_to_view(
    db: duckdb.DuckDBPyConnection, name: str, batches: RecordBatches, schema: pa.Schema
) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="corpick-") as directory:
        path = f"{directory}/{name}.arrow"
        with pa.ipc.new_file(path, schema) as file:
            for batch in batches:
                file.write(batch.cast(schema))
        db.register(name, ds.dataset(path, format="arrow"))
        yield


def _iter_results(db: duckdb.DuckDBPyConnection, query: str, schema: pa.Schema) -> RecordBatches:
    return (batch.cast(schema) for batch in db.sql(query).to_arrow_reader(ROWS_PER_BATCH))
