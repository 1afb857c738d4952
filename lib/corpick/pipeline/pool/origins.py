"""Writing a corpus's rows as parts of `origins`, and its extra columns as parts of `extras`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from corpick.dedup.cleaning import measure_pairs
from corpick.dedup.domain_text import add_token_columns
from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.extras import collection
from corpick.io.rows import PAIR_SCHEMA
from corpick.spark.distributed import with_columns
from corpick.store.delta.parts import Part, PartWriter
from corpick.store.extras import serialise_schema, write_extras
from corpick.store.stage_results import ExtrasMetadata
from corpick.text.hashing import compute_pair_ids

BYTES_PER_PART = 32 << 20
MAX_LABELS = 20_000
"""The maximum of distinct corpus names and licences in one file, as the summary lists them all."""
type _Labels = set[tuple[str, str]]
"""Corpus names, each with a licence, or with "" for none."""


class WrittenExtras(NamedTuple):
    part: Part
    first_line: int
    types: pa.Schema
    labels: _Labels


type WrittenParts = list[tuple[Part, WrittenExtras | None]]
"""Parts of `origins` in line order, each with any extra columns of its rows."""


@dataclass(frozen=True)
class CorpusWriter:
    """Writes the rows of `file`, with `stored_path` in their column `file`."""

    origins: PartWriter
    extras: PartWriter | None
    languages: tuple[str, str]
    rows_per_part: int
    file: CorpusFile
    stored_path: str

    def write_parts(self, pairs: Iterable[pa.RecordBatch]) -> WrittenParts:
        parts: WrittenParts = []
        all_labels: _Labels = set()
        for batches in self._split_into_parts(pairs):
            rows = pa.Table.from_batches(map(_drop_extras, batches)).combine_chunks()
            ids = compute_pair_ids(rows["source"], rows["target"])
            ids = pc.if_else(pc.is_null(rows["reason"]), ids, None)
            measures = measure_pairs(add_token_columns(rows, self.languages))
            rows, extras = self._add_origin(with_columns(rows, pair_id=ids, **measures)), None
            if self.extras and self.file.extra_columns:
                names = collection.get_batch_labels(batches, self.file.corpus_column)
                rows = with_columns(rows, corpus=pc.coalesce(names, rows["corpus"]))
                licences = collection.get_batch_labels(batches, self.file.licence_column)
                labels = _collect_labels(rows["corpus"], licences)
                self._enforce_label_limit(all_labels := all_labels | labels)
                values = collection.collect_extra_columns(batches)
                part = write_extras(self.extras, self.stored_path, values)
                types = collection.infer_schema(values)
                extras = WrittenExtras(part, values["line"][0].as_py(), types, labels)
            parts.append((self.origins.write_part(rows), extras))
        return parts

    def copy_parts(self, parts: Iterable[Part]) -> WrittenParts:
        """Copy `parts` of another store's `origins`, under this project's name for the corpus."""
        tables = (self._add_origin(part.read_rows()) for part in parts)
        return [(self.origins.write_part(rows), None) for rows in tables]

    def summarise_extras(self, parts: list[WrittenExtras]) -> ExtrasMetadata:
        labels, licences = {label for part in parts for label in part.labels}, defaultdict(list)
        self._enforce_label_limit(labels)
        for corpus, licence in sorted(labels):
            licences[corpus].append(licence)
        return ExtrasMetadata(
            keep=list(self.file.keep),
            corpus_column=self.file.corpus_column,
            licence_column=self.file.licence_column,
            types=serialise_schema(collection.merge_schemas([extras.types for extras in parts])),
            parts=[extras.part.key for extras in parts],
            first_lines=[extras.first_line for extras in parts],
            licences=dict(licences),
        )

    def _split_into_parts(self, pairs: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
        """Yield each part's batches. Extra columns do not count, so adding one moves no row."""
        batches, row_count, byte_count = [], 0, 0
        for remainder in pairs:
            while batch := remainder[: self.rows_per_part - row_count]:
                batches.append(batch)
                remainder, row_count = remainder[len(batch) :], row_count + len(batch)
                byte_count += _drop_extras(batch).nbytes
                if row_count == self.rows_per_part or byte_count >= BYTES_PER_PART:
                    yield batches
                    batches, row_count, byte_count = [], 0, 0
        if batches:
            yield batches

    def _add_origin(self, rows: pa.Table) -> pa.Table:
        corpus, file = pa.repeat(self.file.name, len(rows)), pa.repeat(self.stored_path, len(rows))
        return with_columns(rows, corpus=corpus, file=file)

    def _enforce_label_limit(self, labels: _Labels) -> None:
        if len(labels) > MAX_LABELS:
            raise InputError(
                f"{self.file.paths[0]}: its `corpus_column` and `licence_column` have over "
                f"{MAX_LABELS:,} different values, which is the limit. List such a column "
                "in `keep`."
            )


def _drop_extras(rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.select(PAIR_SCHEMA.names).replace_schema_metadata()


def _collect_labels(corpora: pa.ChunkedArray, licences: pa.Array) -> _Labels:
    labels = pa.table({"corpus": corpora, "licence": licences.fill_null("")})
    unique_labels = labels.group_by(labels.column_names, use_threads=False).aggregate([])
    return set(zip(*unique_labels.to_pydict().values(), strict=True))
