"""The pool's extra columns in the store. They are stored once, and joined by `file` and `line`.

The table `extras` has a part for each part of `origins` whose entry has extra columns. Their types
differ from corpus to corpus, so a part's single row stores the values as a nested Parquet file.
"""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpick.io.extras.collection import get_labels, merge_schemas
from corpick.io.extras.projection import get_extra_key
from corpick.io.extras.types import cast_column
from corpick.native.strings import Column
from corpick.store.delta.parts import Part, PartWriter
from corpick.store.delta.schemas import get_schema
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import CorpusMetadata, ReadResult

LICENCE = "licence"
NO_PART = -1
_RESERVED_NAMES = (*get_schema("selected").names, LICENCE, "translation", "exact")
"""Column names that `selected` or an export already uses."""


def write_extras(writer: PartWriter, file: str, extras: pa.Table) -> Part:
    """Write `extras`, the extra columns of a row range of the input `file`, as one part."""
    sink = pa.BufferOutputStream()
    pq.write_table(extras, sink, write_statistics=False)
    return writer.write_part(pa.table({"file": [file], "cells": [sink.getvalue().to_pybytes()]}))


def read_extras(part: Part) -> pa.Table:
    """Return the columns that `write_extras` stored in `part`."""
    cells = part.read_rows(["cells"])["cells"][0].as_buffer()
    return pq.ParquetFile(pa.BufferReader(cells)).read(use_threads=False)


def serialise_schema(schema: pa.Schema) -> str:
    """Return `schema` as Base64 text, for storage in the manifest."""
    return base64.b64encode(schema.serialize()).decode()


def deserialise_schema(encoded: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded)))


def resolve_kept_names(corpora: Iterable[CorpusMetadata]) -> dict[str, str]:
    """Return a map from each kept column's name in `selected` to its name in the entries."""
    names: dict[str, str] = {}
    for extras in filter(None, (corpus.extras for corpus in corpora)):
        roles = {"corpus": extras.corpus_column, LICENCE: extras.licence_column}
        for name in extras.keep:
            if (roles.get(name.lower()) or "").lower() != name.lower():
                names.setdefault(name.lower(), name)
    names_by_alias: dict[str, str] = {}
    for name in names.values():
        alias = name
        while alias.lower() in _RESERVED_NAMES or (alias != name and alias.lower() in names):
            alias = f"kept_{alias}"
        names_by_alias[alias] = name
    return names_by_alias


@dataclass(frozen=True)
class _FileIndex:
    first_lines: NDArray[np.int64]
    """The first line of each of the file's parts, which are adjacent in `ExtrasIndex.parts`."""
    first_part: int
    licence_column: str | None


@dataclass(frozen=True)
class ExtrasIndex:
    """An index of the stored extra columns. It is small, so it can be sent to executors."""

    parts: list[Part]
    files: dict[str, _FileIndex]
    types: pa.Schema
    """The type of every extra column, by `get_extra_key`."""
    kept_names: dict[str, str]
    licences: dict[str, str]
    """For each file, the licence that its entry states."""

    @classmethod
    def from_corpora(
        cls, corpora: Mapping[str, CorpusMetadata], stored_parts: Iterable[Part]
    ) -> ExtrasIndex:
        parts_by_key = {part.key: part for part in stored_parts}
        parts, files, schemas = list[Part](), {}, []
        for corpus in corpora.values():
            if extras := corpus.extras:
                first_lines = np.array(extras.first_lines, np.int64)
                files[corpus.file] = _FileIndex(first_lines, len(parts), extras.licence_column)
                parts += [parts_by_key[key] for key in extras.parts]
                schemas.append(deserialise_schema(extras.types))
        licences = {corpus.file: corpus.licence for corpus in corpora.values() if corpus.licence}
        kept_names = resolve_kept_names(corpora.values())
        return cls(parts, files, merge_schemas(schemas), kept_names, licences)

    @classmethod
    def from_run(cls, run: Snapshot) -> ExtrasIndex:
        if "extras" not in run.table_names:
            return cls.from_corpora({}, [])
        return cls.from_corpora(run.get_result(ReadResult).corpora, run.list_parts("extras"))

    @property
    def output_names(self) -> dict[str, str]:
        """The columns added to `selected` and exports, as `names` for `build_schema`."""
        has_licences = any(file.licence_column for file in self.files.values())
        return self.kept_names | ({LICENCE: LICENCE} if has_licences else {})

    def build_schema(self, names: Mapping[str, str]) -> pa.Schema:
        """Return the schema for `names`, a map from output column to column in the entries."""
        types = {alias: self._get_column_type(name) for alias, name in names.items()}
        return pa.schema(types | ({LICENCE: pa.string()} if LICENCE in names else {}))

    def find_part_indices(self, rows: pa.Table) -> NDArray[np.int64]:
        """Return each row's index in `parts`, or `NO_PART`. `rows` has `file` and `line`."""
        indices, lines = np.full(len(rows), NO_PART), rows["line"].to_numpy()
        for name in pc.unique(rows["file"]).to_pylist():
            if file_index := self.files.get(name):
                is_in_file = np.asarray(pc.equal(rows["file"], name))
                offsets = np.searchsorted(file_index.first_lines, lines[is_in_file], "right") - 1
                indices[is_in_file] = file_index.first_part + offsets
        return indices

    def read_columns(
        self, part_index: int, rows: pa.Table, names: Mapping[str, str]
    ) -> dict[str, Column]:
        """Return the columns of `build_schema(names)` for `rows`, all in part `part_index`."""
        values, licence_column = rows.select(["line"]), None
        if part_index != NO_PART and len(rows):
            part = read_extras(self.parts[part_index])
            values = part.take(np.searchsorted(part["line"].to_numpy(), rows["line"].to_numpy()))
            licence_column = self.files[rows["file"][0].as_py()].licence_column

        def build_column(field: pa.Field) -> Column:
            if field.name == LICENCE:
                entry_licences = self._get_entry_licences(rows["file"])
                return pc.coalesce(get_labels(values, licence_column), entry_licences)
            if (key := get_extra_key(names[field.name])) in values.column_names:
                return cast_column(values[key], field.type)
            return pa.nulls(len(rows), field.type)

        return {field.name: build_column(field) for field in self.build_schema(names)}

    def _get_entry_licences(self, files: Column) -> Column:
        indices = pc.index_in(files, pa.array(list(self.licences), pa.string()))
        return pa.array(list(self.licences.values()), pa.string()).take(indices)

    def _get_column_type(self, name: str) -> pa.DataType:
        key = get_extra_key(name)
        data_type = self.types.field(key).type if key in self.types.names else pa.null()
        return pa.string() if data_type == pa.null() else data_type
