"""An export's provenance: its run, its pair counts, and its inputs compared with the run's."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.errors import InputError
from corpick.export.destination import describe_file
from corpick.export.guard import iter_entries
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.filesystem.paths import compute_file_digest, is_local, parse_path
from corpick.io.reading import read_pairs
from corpick.native.strings import Column
from corpick.settings import Entry, Project
from corpick.settings.schema import RankSettings
from corpick.store import input_states
from corpick.store.extras import LICENCE
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import IngestResult, ReadResult, ScoreResult
from corpick.text.hashing import compute_pair_ids, parse_id_digits


class Provenance:
    """Each file is hashed once. A corpus is parsed only if exported pairs may have been deleted."""

    def __init__(self, project: Project, run: Snapshot) -> None:
        self._project, self._run, self._errors = project, run, list[str]()
        self._describe = cache(_describe_input)
        self._corpora = run.get_result(ReadResult).corpora
        rank_column = RankSettings(run.get_result(ScoreResult).method).column or None
        files = self._resolve_entries(project.settings.pool.paths)
        self._pool = [replace(file, rank_column=rank_column) for file in files]  # as in the run
        self._changed = [file for file in self._pool if not self._is_unchanged(file)]
        unchanged_names = {file.name for file in self._pool} - {file.name for file in self._changed}
        paths = [self._corpora[name].file for name in unchanged_names]
        self._unchanged_paths = pa.array(paths, pa.string())
        self._unverified: list[NDArray[np.int64]] = []
        self._counts = Counter[tuple[str, str, str | None]]()
        self._licences = self._resolve_licences()

    def add_pairs(self, part: str, pairs: pa.RecordBatch) -> None:
        """Count `pairs` under `part`. A pool pair's `licence` column overrides its corpus's."""
        keys = ["corpus"]
        if part == "pool":
            keys += [LICENCE] if LICENCE in pairs.schema.names else []
            stale_rows = pairs.filter(pc.invert(pc.is_in(pairs["file"], self._unchanged_paths)))
            self._unverified += [_get_keys(stale_rows["pair_id"])] if len(stale_rows) else []
        groups = pa.table(pairs.select(keys)).group_by(keys).aggregate([([], "count_all")])
        for row in groups.to_pylist():
            licence = row.get(LICENCE, self._licences.get(row["corpus"]))
            self._counts[part, row["corpus"], licence] += row["count_all"]

    def count_pairs(self, part: str) -> int:
        return sum(count for key, count in self._counts.items() if key[0] == part)

    def verify_and_describe(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the manifest's fields. Raise if an added pair has been deleted from the pool."""
        self._require_pairs_in_pool()
        summary, keys = self._run.summary, ("part", "corpus", "licence", "pairs")
        counts = [(*key, self._counts[key]) for key in sorted(self._counts, key=str)]
        return {
            "run": summary and summary.run,
            "run_time": summary and summary.time,
            "source": self._project.settings.source,
            "target": self._project.settings.target,
            "options": options,
            "pairs": [dict(zip(keys, row, strict=True)) for row in counts],
            "inputs": self._list_inputs(),
        }

    def _require_pairs_in_pool(self) -> None:
        if not self._unverified:
            return
        keys = np.sort(np.concatenate(self._unverified))
        is_missing = np.ones(len(keys), np.bool_)
        for current_keys in map(_get_keys, self._read_current_ids()):
            indices = np.searchsorted(keys, current_keys).clip(max=len(keys) - 1)
            is_missing[indices[keys[indices] == current_keys]] = False
            if not is_missing.any():
                return
        paths: set[str] = set()
        for rows in self._run.open_table("pairs").to_batches(["pair_id", "file"]):
            if len(rows):
                deleted_rows = rows.filter(np.isin(_get_keys(rows["pair_id"]), keys[is_missing]))
                paths.update(pc.unique(deleted_rows["file"]).to_pylist())
        path_list = ", ".join(sorted(paths)[:5]) + (", ..." if len(paths) > 5 else "")
        message = (
            f"{is_missing.sum():,} of the pairs to export were deleted from the pool after the "
            f"run, or a changed setting reads them differently. They were in {path_list}. Restore "
            "them, or update the store with `corpick run`."
        )
        raise InputError(" ".join([message, *self._errors[:1]]))

    def _resolve_licences(self) -> dict[str, str | None]:
        """Return the licences by corpus name. Raise if one changed while `pool.where` is set."""
        licences = {file.name: file.licence for file in self._pool}
        for name in licences if self._project.settings.pool.where else ():
            if name in self._corpora and licences[name] != self._corpora[name].licence:
                raise InputError(
                    f"The licence of {name} has changed since pool.where was applied. "
                    "Update the store with `corpick run`."
                )
        if summary := self._run.summary:
            licences |= {name: corpus.licence for name, corpus in summary.pool.corpora.items()}
        entries = list(iter_entries(self._project))
        for setting in ("domain.train", "domain.dev", "domain.test"):
            names = {entry.licence for key, entry in entries if key == setting and entry.licence}
            licences[setting] = ", ".join(sorted(names)) or None
        return licences

    def _list_inputs(self) -> list[dict[str, Any]]:
        """Return the manifest's `inputs`, excluding corpora that were added after the run."""
        inputs = []
        for key, entry in iter_entries(self._project):
            for file in self._resolve_entries([entry]) if key != "pool.paths" else ():
                inputs += [{"setting": key} | row for row in self._list_files(file)]
        names = self._corpora or self._run.get_result(IngestResult).corpora
        paths, changed = {corpus.file for corpus in self._corpora.values()}, set(self._changed)
        for file in self._pool:
            stored_path = input_states.get_stored_path(self._project, file.paths[0])
            if file.name in names or stored_path in paths:
                is_comparable = self._corpora and not file.in_catalogue
                fields = {"setting": "pool.paths", "corpus": file.name}
                status = {"changed_since_run": file in changed if is_comparable else None}
                inputs += [fields | row | status for row in self._list_files(file)]
        return inputs

    def _list_files(self, file: CorpusFile) -> Iterator[dict[str, Any]]:
        if file.in_catalogue:
            yield {"table": file.paths[0]}
        for path in filter(lambda path: path.exists(), file.list_data_files()):
            stored_path = input_states.get_stored_path(self._project, str(path))
            fields = self._describe(parse_path(input_states.resolve_parent(str(path))))
            yield {"path": re.sub("://[^/@]*@", "://", stored_path)} | fields

    def _resolve_entries(self, entries: Sequence[Entry]) -> list[CorpusFile]:
        """Resolve `entries`, skipping any that match no file: their pairs may be unused."""
        project, valid_entries = self._project, []
        with suppress(InputError):
            return resolve_entries(entries, project.directory, project.is_target_first)
        for entry in entries:
            try:
                resolve_entries([entry], project.directory)
                valid_entries.append(entry)
            except InputError as error:
                self._errors.append(str(error))
        return resolve_entries(valid_entries, project.directory, project.is_target_first)

    def _is_unchanged(self, file: CorpusFile) -> bool:
        def get_digest(path: Path) -> str:  # `compute_file_digest`, without a second read
            fields = self._describe(path)
            return str(fields.get("version") or fields["sha256"][:32])

        if not (corpus := self._corpora.get(file.name)):
            return False
        if file.in_catalogue:  # only Spark can read its rows
            return corpus.file == file.paths[0]
        digests = input_states.compute_digests(file, get_digest)
        state = input_states.describe_corpus(self._project, file, corpus.licence, digests)
        return compute_fingerprint(state) == corpus.state

    def _read_current_ids(self) -> Iterator[Column]:
        """Yield the pair ids of the changed corpora, then of duplicates in unchanged corpora."""
        for file in sorted(self._changed, key=lambda file: file.name not in self._corpora):
            if file.needs_spark():
                self._errors.append(f"{file.paths[0]} has changed, and only a run can read it.")
                continue
            inferences = self._corpora[file.name].inferences if file.name in self._corpora else {}
            try:
                for batch in read_pairs(file, self._project.languages, dict(inferences)):
                    if len(rows := batch.filter(pc.is_null(batch["reason"]))):
                        yield compute_pair_ids(rows["source"], rows["target"])
            except InputError as error:
                self._errors.append(str(error))
        is_unchanged = pc.field("file").isin(self._unchanged_paths)
        condition = (pc.field("reason") == "duplicate") & is_unchanged
        for batch in self._run.open_table("rejected").to_batches(["pair_id"], filter=condition):
            if len(batch):
                yield batch["pair_id"]


def _describe_input(path: Path) -> dict[str, Any]:
    """Return the size and checksum of `path`, or its version if remote, to avoid a download."""
    return describe_file(path) if is_local(path) else {"version": compute_file_digest(path)}


def _get_keys(ids: Column) -> NDArray[np.int64]:
    """Return the first 60 bits of each of `ids`, which take 8 bytes of memory per pair."""
    return parse_id_digits(ids, 0, 15)
