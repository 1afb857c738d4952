"""The rows of `origins` that the user's rules exclude: `pool.where`, personal data, patterns."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.io.extras.projection import get_extra_key
from corpick.screening.base import SIDES
from corpick.screening.personal_data import get_privacy_reasons
from corpick.settings.schema import ScreenSettings
from corpick.spark.condition import SqlPredicate
from corpick.spark.distributed import Cluster, Rows, with_columns
from corpick.spark.stored_rows import compute_addresses
from corpick.store.delta.parts import Part
from corpick.store.delta.schemas import get_schema
from corpick.store.extras import LICENCE, NO_PART, ExtrasIndex, deserialise_schema
from corpick.store.stage_results import CorpusMetadata

FILTERED = "filtered"
_ORIGIN_COLUMNS = ("pair_id", "corpus", "file", "line", *SIDES, "source_words", "target_words")
_EXCLUSION_SCHEMA = pa.schema({"address": pa.int64(), "reason": pa.string()})


class RowFilter:
    """The condition `where`, validated against the columns of `corpora`."""

    def __init__(
        self, cluster: Cluster, where: str, corpora: dict[str, CorpusMetadata], extras: ExtrasIndex
    ) -> None:
        names = _resolve_extra_names(corpora.values(), extras)
        extra_keys, origins = set(map(str.lower, names)), get_schema("origins")
        origin_fields = [origins.field(name) for name in _ORIGIN_COLUMNS if name not in extra_keys]
        schema = pa.schema([*extras.build_schema(names), *origin_fields])
        keys = SqlPredicate(cluster, where, schema).resolve_columns()
        self._predicate = SqlPredicate(cluster, where, pa.schema(map(schema.field, keys)))
        self._extras, self._extra_names = (
            extras,
            {key: names[key] for key in keys if key in names},
        )

    def find_failing_rows(self, origins: list[Part]) -> Rows:
        """Return the `address` and `reason` of each readable row that fails the condition."""
        columns = self._predicate.schema.names[len(self._extra_names) :]
        load = partial(_read_columns, origins, self._extras, self._extra_names, columns)
        tasks = self._predicate.cluster.assign_partitions([part.size for part in origins])
        rows = self._predicate.find_failing_rows(tasks, load)
        return rows.map(lambda table: with_columns(table, reason=pa.repeat(FILTERED, len(table))))

    def find_missing_columns(self, corpus: CorpusMetadata) -> list[str]:
        """Return the columns that the condition uses and `corpus` lacks."""
        extras, names = corpus.extras, self._extra_names.items()
        keys = set(deserialise_schema(extras.types).names if extras else ())
        if corpus.licence or (extras and get_extra_key(extras.licence_column or "") in keys):
            keys.add(get_extra_key(LICENCE))
        return [name for name, column in names if get_extra_key(column) not in keys]


def find_private_rows(
    cluster: Cluster, origins: list[Part], extras: ExtrasIndex, settings: ScreenSettings
) -> Rows:
    """Return the `address` and `reason` of the rows with a private side or kept column."""
    read_part = partial(_read_columns, origins, extras, extras.kept_names, list(SIDES))

    def search_parts(part_indices: list[int]) -> pa.Table:
        tables = [_EXCLUSION_SCHEMA.empty_table()]
        for index in part_indices:
            addresses, *texts = read_part(index).columns
            reasons = get_privacy_reasons(settings, *texts)
            tables.append(pa.table([addresses, reasons], schema=_EXCLUSION_SCHEMA).drop_null())
        return pa.concat_tables(tables)

    tasks = cluster.assign_partitions([part.size for part in origins])
    return cluster.load_tables(search_parts, tasks).cache()


def _resolve_extra_names(corpora: Iterable[CorpusMetadata], extras: ExtrasIndex) -> dict[str, str]:
    """Map each name that a condition may use, an entry's or `selected`'s, to its extra column."""
    names = dict(extras.kept_names) | {name: name for name in extras.kept_names.values()}
    for metadata in filter(None, (corpus.extras for corpus in corpora)):
        label_columns = filter(None, (metadata.corpus_column, metadata.licence_column))
        names |= {name: name for name in label_columns if name.lower() != "corpus"}
    names[LICENCE] = LICENCE
    spellings = {name.lower(): name for name in names} | {LICENCE: LICENCE}
    return {name: names[name] for name in spellings.values()}


def _read_columns(
    origins: list[Part], extras: ExtrasIndex, names: dict[str, str], columns: list[str], index: int
) -> pa.Table:
    """Return the addresses, extra columns `names` and `columns` of a part's readable rows."""
    rows = origins[index].read_rows(list(dict.fromkeys(["file", "line", "reason", *columns])))
    is_readable = np.asarray(pc.is_null(rows["reason"]))
    rows, addresses = rows.filter(is_readable), compute_addresses(index, origins[index])
    extras_index = int(extras.find_part_indices(rows[:1])[0]) if len(rows) else NO_PART
    values = extras.read_columns(extras_index, rows, names) if names else {}
    arrays = [addresses[is_readable], *values.values(), *rows.select(columns).columns]
    return pa.table(arrays, list(map(str, range(len(arrays)))))
