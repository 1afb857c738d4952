"""A project's input files: finding and fingerprinting them, and reading the in-domain ones."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from corpick.dedup.domain_text import read_domain
from corpick.errors import InputError
from corpick.io.compression import DECOMPRESSORS
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.filesystem.paths import compute_file_digest
from corpick.settings import Entry, Project
from corpick.settings.parsing import iter_setting_keys
from corpick.settings.schema import DomainSettings, Settings
from corpick.spark.distributed import Cluster
from corpick.spark.session import start_spark
from corpick.spark.table_reader import TableFile, TableReader
from corpick.store import input_states
from corpick.store.fingerprints import compute_fingerprint, is_unset

TYPICAL_COMPRESSION_RATIO = 3
_DOMAIN_FILE_KEYS = (*iter_setting_keys(DomainSettings, "domain."), "coverage.text")


class Inputs:
    """The files of `project`. With `rank_only`, no dev or test set is set aside."""

    def __init__(self, project: Project, rank_only: bool = False) -> None:
        self.project, pool, column = project, project.settings.pool, project.settings.rank.column
        self.resource_states: dict[str, dict[str, str]] = {}
        """By setting key, the named fingerprints of the code or model that the setting names."""
        self.loaded: dict[object, Any] = {}
        self._get_digest = cache(compute_file_digest)
        self._get_table_files = cache(self._scan_files)
        files = resolve_corpora(project, pool.paths)
        self.pool = [replace(file, rank_column=column or None) for file in files]
        self._rows_have_licences = bool(pool.where) or any(file.licence_column for file in files)
        self._require_store_outside_pool()
        with self.require_unchanged(self.list_files(*_DOMAIN_FILE_KEYS)):
            self.domain = read_domain(project, not rank_only)

    def load[T](self, build: Callable[..., T], *arguments: object) -> T:
        """Return `build(self, *arguments)`, cached with `build` as the only key."""
        if build not in self.loaded:
            self.loaded[build] = build(self, *arguments)
        return cast(T, self.loaded[build])

    @property
    def worker_paths(self) -> list[object]:
        """The paths that Spark's Python workers have to reach."""
        paths = (path for file in self.pool for path in file.paths)
        return [self.project.store, self.project.shared_store, *paths]

    @property
    def pool_state(self) -> dict[str, str]:
        """For each corpus, a fingerprint of its content, its path and its read options."""
        return {
            file.name: compute_fingerprint(self._describe_file(file, self.get_row_licence(file)))
            for file in self.pool
        }

    def get_row_licence(self, file: CorpusFile) -> str | None:
        """Return `file.licence` if a filter or a licence column needs it per row.

        Otherwise return None, so that editing a licence does not invalidate the stored corpus.
        """
        return file.licence if self._rows_have_licences else None

    def start_cluster(self) -> Cluster:
        """Start Spark for the preflight checks, which run before any stage."""
        return Cluster(start_spark(self.project.settings.spark, self.worker_paths))

    def open_table_reader(self, file: CorpusFile) -> TableReader:
        return TableReader(self.start_cluster(), file, self.project.languages)

    def scan_table(self, file: CorpusFile) -> list[TableFile]:
        """Return the data files of the Spark SQL table `file`. Starts Spark, and is cached."""
        return self._get_table_files(replace(file, name=""))

    def list_files(self, *keys: str) -> list[CorpusFile]:
        """Return the files that the in-domain settings `keys` name."""
        return [file for key in keys for files in self._resolve_setting(key) for file in files]

    def format_path(self, path: str) -> str:
        """Return `path` as stored: relative to the project's directory, so both can move."""
        return input_states.get_stored_path(self.project, path)

    def fingerprint_settings(self, names: Sequence[str]) -> dict[str, str]:
        """Return a fingerprint of each set setting whose key or section is in `names`."""
        keys = [key for key in iter_setting_keys(Settings) if {key, key.split(".")[0]} & set(names)]
        states = {key: self.get_setting_state(key) for key in keys}
        fingerprints = {
            key: compute_fingerprint(state) for key, state in states.items() if not is_unset(state)
        }
        for key in keys:
            fingerprints |= self.resource_states.get(key, {})
        return fingerprints

    def get_setting_state(self, key: str) -> object:
        """Return the value of `key` or, if it names in-domain files, their content's state."""
        # Splits of `domain.train` are identified by their sentences, not by the split method.
        if key == "domain.dev" and len(self.domain.set_aside):
            return compute_fingerprint(self.domain.held_out.sentences.to_pylist())
        if key in _DOMAIN_FILE_KEYS:
            state = [list(map(self._describe_file, files)) for files in self._resolve_setting(key)]
            # `leak_count` invalidates a store built from these files with test sentences in them.
            is_filtered = key in ("domain.dev", "coverage.text")
            leak_count = self.domain.count_leaks(key) if is_filtered else 0
            return [state, leak_count] if leak_count else state
        if key == "select.folds":
            return self.project.settings.select.uses_folds
        value = attrgetter(key)(self.project.settings)
        if key == "rank.options" and value:  # as text, so that a false or empty option counts too
            return json.dumps(value, sort_keys=True)
        if key == "screen.personal_data":  # unset and true exclude the same pool pairs
            return "excluded" if value is not False else False
        return list(map(compute_fingerprint, value)) if key == "screen.patterns" else value

    @contextmanager
    def require_unchanged(self, files: list[CorpusFile]) -> Iterator[None]:
        """Raise InputError after the block if one of `files` changed since it was fingerprinted."""
        expected_digests = {file: self._get_digests(file) for file in files}
        try:
            yield
        finally:
            compute_digest = cache(compute_file_digest)
            for file, digests in expected_digests.items():
                if _compute_digests(file, compute_digest, self._scan_files) != digests:
                    raise InputError(
                        f"{' or '.join(file.paths)} changed while it was being read, so nothing "
                        "of it was used. Run again once it is complete."
                    )

    def _get_digests(self, file: CorpusFile) -> list[str]:
        return _compute_digests(file, self._get_digest, self.scan_table)

    def _describe_file(self, file: CorpusFile, licence: str | None = None) -> object:
        return input_states.describe_corpus(self.project, file, licence, self._get_digests(file))

    def _scan_files(self, file: CorpusFile) -> list[TableFile]:
        return self.open_table_reader(file).scan_files()

    def _resolve_setting(self, key: str) -> list[list[CorpusFile]]:
        value = attrgetter(key)(self.project.settings)
        entries = value if isinstance(value, tuple) else (value,)
        return [resolve_corpora(self.project, [entry]) for entry in entries if entry]

    def _require_store_outside_pool(self) -> None:
        project, store = self.project, f"{self.project.store}/"
        paths = (path for entry in project.settings.pool.paths for path in entry.path)
        if any(store.startswith(f"{project.resolve_path(path)}/") for path in paths) or any(
            file.paths[0].startswith((f"{store}tables/", f"{store}runs/")) for file in self.pool
        ):
            raise InputError(
                f"pool.paths includes the store, {project.store}. Set store to another path."
            )


def resolve_corpora(project: Project, entries: Sequence[Entry]) -> list[CorpusFile]:
    """Return the corpora that `entries` name, with paths resolved from the project's directory."""
    return resolve_entries(entries, project.directory, project.is_target_first)


def to_shared_file(file: CorpusFile) -> CorpusFile:
    """`file` as `pool.shared` reads it: named by its real paths, without extras or a licence."""
    paths = file.paths if file.in_catalogue else tuple(map(input_states.resolve_parent, file.paths))
    return replace(file.with_extra_columns(), name="+".join(paths), paths=paths, licence=None)


def estimate_text_bytes(file: CorpusFile) -> int:
    """Return the approximate uncompressed size of `file` in bytes, for sizing tasks."""
    return sum(
        path.stat().st_size
        * (TYPICAL_COMPRESSION_RATIO if path.suffix.lower() in DECOMPRESSORS else 1)
        for path in file.list_data_files()
    )


def _compute_digests(
    file: CorpusFile,
    compute_digest: Callable[[Path], str],
    scan_table: Callable[[CorpusFile], list[TableFile]],
) -> list[str]:
    """Return digests that change with the rows of `file`. Only a catalogue table needs a JVM."""
    if file.in_catalogue:
        return [compute_fingerprint(scan_table(file))]
    return input_states.compute_digests(file, compute_digest)
