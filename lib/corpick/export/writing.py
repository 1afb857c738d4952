"""Runs an export: validates the output, collects the pairs, and writes them."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.export import orders
from corpick.export.consistency import check_settings
from corpick.export.destination import MANIFEST_SUFFIX, Destination
from corpick.export.domain import DomainPairs
from corpick.export.pool import read_pool_pairs
from corpick.export.provenance import Provenance
from corpick.export.request import ExportRequest
from corpick.io.writers.base import RecordBatches, WriterOptions
from corpick.io.writers.directories import FILES_BY_FORMAT, is_directory_output, write_directory
from corpick.io.writers.pairs import get_output_paths, write_pairs
from corpick.screening import personal_data
from corpick.settings import Project
from corpick.store.checksums import diagnose_corruption
from corpick.store.extras import ExtrasIndex
from corpick.store.snapshot import Snapshot

PART_LABELS = {
    "domain": "of the domain",
    "held_out": "that were set aside",
    "pool": "of the pool",
    "dev": "of the dev set",
    "test": "of the test set",
}
"""The parts of an export, each with the words that follow "pairs" in a message."""


def export_pairs(
    project: Project, project_file: Path | None, run: Snapshot, request: ExportRequest
) -> dict[str, Any]:
    """Return the `files`, the `pairs` written and `left_out` of each part, and the `warnings`."""
    with diagnose_corruption(run.root):
        destination, names = _create_destination(project, project_file, request)
        destination.check_paths(names)
        check_settings(project, run, is_tested=not (request.top or request.curve))
        exporter = _Exporter(project, run, request, is_directory=destination.is_exclusive)
        return exporter.write_files(destination, names)


def _create_destination(
    project: Project, project_file: Path | None, request: ExportRequest
) -> tuple[Destination, list[str]]:
    """Return the destination, and the names of the files that the export may write there."""
    output, arguments = Path(request.output), (project, project_file, request.format)
    if is_directory_output(request.format, request.output):
        names = list(FILES_BY_FORMAT[request.format].values())
        return Destination(*arguments, output / MANIFEST_SUFFIX, is_exclusive=True), names
    if output.name in ("", "..") or request.output.endswith("/"):
        raise InputError(f"--output {request.output}: give a local file's name.")
    paths = get_output_paths(request.format, output, project.languages)
    named_file = output if output in paths else None  # the output of `moses` is only a prefix
    manifest_path = output.with_name(output.name + MANIFEST_SUFFIX)
    return Destination(*arguments, manifest_path, named_file), [path.name for path in paths]


class _Exporter:
    """Collects the parts of one export, and drops private pairs under any run's settings."""

    def __init__(
        self, project: Project, run: Snapshot, request: ExportRequest, is_directory: bool
    ) -> None:
        self._request, self._is_directory, self._warnings = request, is_directory, list[str]()
        self._domain_parts = self._read_domain_parts(DomainPairs(project, run))
        self._pool_pairs = read_pool_pairs(project, run, request, self._warnings.append)
        self._provenance, extras = Provenance(project, run), ExtrasIndex.from_run(run)
        schema = orders.build_export_schema(extras)
        self._options = WriterOptions(project.languages, schema, **vars(project.settings.export))
        personal_data.validate_patterns(project.settings.screen.patterns)
        self._screens = dict.fromkeys(PART_LABELS, project.settings.screen)
        self._screens["pool"] = personal_data.resolve_personal_data(project.settings.screen)
        self._screened_columns = ["source", "target", *extras.kept_names]
        self._dropped_counts = dict.fromkeys(PART_LABELS, 0)

    def write_files(self, destination: Destination, names: list[str]) -> dict[str, Any]:
        request, options, parts = self._request, self._options, {}
        for part, rows in self._domain_parts.items():
            tables = options.schema.empty_table(), rows
            table = pa.concat_tables(tables, promote_options="default")  # nulls in extra columns
            parts[part] = self._screen_pairs(part, table.to_batches(orders.ROWS_PER_BATCH))
        domain: RecordBatches = chain(parts.pop("domain", ()), parts.pop("held_out", ()))
        pool = self._screen_pairs("pool", self._pool_pairs)
        if request.shuffle and request.format == "opustrainer":
            self._warnings.append("--shuffle has no effect: OpusTrainer shuffles each file.")
        elif request.shuffle:
            domain, pool = (), orders.shuffle_pairs(chain(domain, pool), options.schema)
        with destination.create_staging_directory() as staging:
            files = [staging / name for name in names]
            if self._is_directory:
                splits = {use: rows for use, batches in parts.items() if (rows := list(batches))}
                files = write_directory(request.format, staging, (domain, pool), splits, options)
            elif warning := write_pairs(chain(domain, pool), request.format, files, options):
                self._warnings.append(warning)
            manifest = self._provenance.verify_and_describe(request.get_options())
            paths = destination.commit(files, manifest)
        return {
            "files": list(map(str, paths)),
            "pairs": {part: self._provenance.count_pairs(part) for part in PART_LABELS},
            "left_out": self._dropped_counts,
            "warnings": [*self._warnings, *self._format_privacy_warnings()],
        }

    def _read_domain_parts(self, domain: DomainPairs) -> dict[str, pa.Table]:
        parts = domain.get_parts(self._request, has_splits=self._is_directory)
        if self._request.with_held_out and not parts.get("held_out"):
            self._warnings.append(
                "--with-held-out has no effect: the run split off no held-out pairs. "
                "domain.dev and domain.test are never added to the training pairs."
            )
        elif self._request.with_held_out and not self._request.with_domain:
            self._warnings.append(
                "Only the held-out pairs of domain.train are added. --with-domain adds all pairs."
            )
        return parts

    def _screen_pairs(self, part: str, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            columns = batch.select(self._screened_columns).columns
            reasons = personal_data.get_privacy_reasons(self._screens[part], *columns)
            kept_rows = batch.filter(pc.is_null(reasons))
            self._dropped_counts[part] += len(batch) - len(kept_rows)
            if len(kept_rows):
                self._provenance.add_pairs(part, kept_rows)
                yield kept_rows

    def _format_privacy_warnings(self) -> Iterator[str]:
        for part, screen in self._screens.items():
            enabled_keys = (key for key in ("personal_data", "patterns") if getattr(screen, key))
            setting_names = " and ".join(f"screen.{key}" for key in enabled_keys)
            if count := self._dropped_counts[part]:
                yield f"{setting_names} excluded {count:,} of the pairs {PART_LABELS[part]}."
