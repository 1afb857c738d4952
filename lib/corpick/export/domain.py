"""The in-domain pairs of an export: the current memory, partitioned by the run's held-out sets."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from corpick.dedup.decontamination import SIDES, HeldOutIndex
from corpick.dedup.domain_text import DomainText, read_domain, read_usable_pairs
from corpick.errors import InputError
from corpick.export.request import ExportRequest
from corpick.io.writers.base import EXPORT_SCHEMA
from corpick.settings import Project
from corpick.settings.schema import CoverageSettings, DomainSettings
from corpick.store.input_states import get_stored_path
from corpick.store.snapshot import Snapshot
from corpick.text.hashing import compute_leak_keys, compute_pair_ids

_USES = ("dev", "test")


def read_domain_subset(project: Project, domain: DomainSettings) -> DomainText:
    """Read only the entries of `domain`, without splitting off held-out pairs."""
    settings = replace(project.settings, domain=domain, coverage=CoverageSettings())
    return read_domain(replace(project, settings=settings), set_aside=False)


class DomainPairs:
    """Raises on creation if `domain.dev` or `domain.test` has other pairs than in the run."""

    def __init__(self, project: Project, run: Snapshot) -> None:
        self._project = project
        self.stored_text = feather.read_table(run.get_file("text.arrow"))
        tables = {use: self.stored_text.filter(pc.field("use") == use) for use in _USES}
        held_out_counts = run.records["domain"].result.get("set_aside") or {}
        self._set_aside = {use: tables[use] for use in _USES if held_out_counts.get(use)}
        self._given, self._given_sentences = self._read_given_sets()
        for use in _USES:
            expected = set() if use in self._set_aside else set(_get_ids(tables[use]).to_pylist())
            actual = set(self._given[use]["pair_id"].to_pylist())
            if actual != expected:
                raise InputError(
                    f"domain.{use} has changed since the run: {len(actual - expected):,} pairs "
                    f"were added and {len(expected - actual):,} removed. Restore it, or update "
                    "the store with `corpick run`, which removes its copies from the pool."
                )

    def get_parts(self, request: ExportRequest, *, has_splits: bool) -> dict[str, pa.Table]:
        """Return the requested parts: `domain` and `held_out` for training, `dev` and `test`."""
        with_domain, with_held_out = request.with_domain, request.with_held_out
        parts = dict(self._given) if has_splits else {}
        if not (with_domain or (self._set_aside and (with_held_out or has_splits))):
            return parts
        memory = self._read_memory()
        is_training = np.ones(len(memory), np.bool_)
        for use, stored_rows in reversed(self._set_aside.items()):
            indices = np.asarray(pc.index_in(_get_ids(stored_rows), memory["pair_id"]).drop_null())
            is_training[indices] = False
            parts[use] = memory.take(indices)
        # Add near duplicates to their held-out set: training on them would inflate its scores.
        for use, stored_rows in reversed(self._set_aside.items()):
            leaks = HeldOutIndex.from_tables([stored_rows]).find_pair_leaks(memory)
            is_near_duplicate = is_training & np.asarray(pc.is_valid(leaks))
            is_training &= ~is_near_duplicate
            if with_domain:
                parts[use] = pa.concat_tables([parts[use], memory.filter(is_near_duplicate)])
        if with_held_out or not has_splits:
            parts = {use: rows for use, rows in parts.items() if use not in self._set_aside}
            parts["held_out"] = memory.filter(~is_training)
        return parts | ({"domain": memory.filter(is_training)} if with_domain else {})

    def _read_given_sets(self) -> tuple[dict[str, pa.Table], HeldOutIndex]:
        domain = self._project.settings.domain
        text = read_domain_subset(self._project, DomainSettings(dev=domain.dev, test=domain.test))
        pairs_by_use = {}
        for use, tables in {"dev": text.dev, "test": [text.test] if text.test else []}.items():
            converted_tables = (self._convert_rows(rows, f"domain.{use}") for rows in tables)
            pairs_by_use[use] = pa.concat_tables([EXPORT_SCHEMA.empty_table(), *converted_tables])
        return pairs_by_use, text.held_out

    def _read_memory(self) -> pa.Table:
        """Return `domain.train` pairs of any length, except duplicates of dev or test text."""
        if not (entry := self._project.settings.domain.train):
            raise InputError("The project has no domain.train, so there is no memory to export.")
        rows = read_usable_pairs(self._project, entry, "domain.train")
        leak_keys = (compute_leak_keys(rows[side]) for side in SIDES)
        duplicate_matches = self._given_sentences.find_exact_copies(*leak_keys)
        return self._convert_rows(rows.filter(pc.is_null(duplicate_matches)), "domain.train")

    def _convert_rows(self, rows: pa.Table, corpus: str) -> pa.Table:
        paths = pc.unique(rows["file"])
        stored_paths = [get_stored_path(self._project, path) for path in paths.to_pylist()]
        columns = {name: rows[name] for name in ("line", "source", "target")} | {
            "pair_id": _get_ids(rows),
            "corpus": pa.repeat(corpus, len(rows)),
            "file": pa.array(stored_paths, pa.string()).take(pc.index_in(rows["file"], paths)),
            "score": pa.nulls(len(rows)),
            "batch": pa.nulls(len(rows)),
            "weight": pa.repeat(1.0, len(rows)),
        }
        return pa.table(columns).select(EXPORT_SCHEMA.names).cast(EXPORT_SCHEMA)


def _get_ids(rows: pa.Table) -> pa.Array:
    return compute_pair_ids(rows["source"], rows["target"])
