"""`pool.shared`: a store of the work that depends on the pool alone, for several projects."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import msgspec

from corpick.dedup.domain_text import read_domain
from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.filesystem.paths import is_local, parse_path
from corpick.pipeline.executor.context import Workspace
from corpick.pipeline.executor.inputs import Inputs, resolve_corpora, to_shared_file
from corpick.pipeline.executor.plan import build_plan, get_stage_weights
from corpick.pipeline.executor.runner import run_steps
from corpick.pipeline.executor.stage import ProgressReporter, resolve_dependencies
from corpick.pipeline.graph import SHARED_STAGES
from corpick.settings import Project, schema
from corpick.store.checksums import try_read_json
from corpick.store.directory import Store, open_store
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.lease import StoreInUseError
from corpick.store.maintenance.garbage_collection import remove_manifest_drafts, vacuum_store
from corpick.store.manifest import read_manifest
from corpick.store.project_identity import get_project_file, read_other_project
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import ReadResult

_MEMBERS_FILE = "manifest/members"


def update_shared_store(workspace: Workspace, goal: str, rebuild: bool) -> Snapshot:
    """Update the shared store as far as the stage `goal`, and return it.

    Old files are deleted before the update and not after it, so that a project that is still
    reading the previous state does not fail.
    """
    project, progress = workspace.inputs.project, workspace.progress
    inputs = create_shared_inputs(workspace.inputs)
    with _wait_for_store(inputs.project.store, progress) as store:
        stages = resolve_dependencies(goal, SHARED_STAGES)
        if workspace.is_purge:  # the stages that this project does not use also store the text
            names = {*store.records, *(stage.name for stage in stages)}
            stages = [stage for stage in SHARED_STAGES if stage.name in names]
        steps = build_plan(stages, inputs, store.snapshot, rebuild)
        weights = get_stage_weights(steps)
        if "read" in weights and "read" in store.records:
            _require_common_pool(project, store, rebuild)
        _record_member(project, store, replace_others=rebuild)
        if weights:
            vacuum_store(store)
            progress.plan_stages(weights)
            run_steps(steps, Workspace(inputs, store, progress), rebuild)
        if workspace.is_purge:
            remove_manifest_drafts(store)
            vacuum_store(store)
        return store.snapshot


def create_shared_inputs(inputs: Inputs) -> Inputs:
    """Return the pool of `inputs` without the in-domain text, filters and corpus names."""
    settings = replace(
        inputs.project.settings,
        store=str(inputs.project.shared_store),
        domain=schema.DomainSettings(),
        pool=replace(inputs.project.settings.pool, where=None),
        screen=schema.ScreenSettings(personal_data=False),
        select=schema.SelectSettings(),
        normalise=schema.NormaliseSettings(),
        clean=schema.CleanSettings(schema.MAX_WORDS, math.inf),
    )
    shared = copy(inputs)  # which shares the cache of file digests
    shared.project, shared.loaded = Project(settings, Path(os.sep)), {}
    shared.pool, shared.domain = list(map(to_shared_file, inputs.pool)), read_domain(shared.project)
    return shared


def invalidate_outdated_aligner(store: Store, shared: Snapshot) -> bool:
    """Mark this store's aligner as outdated, and return True, if the shared one was retrained.

    Otherwise screening would compare alignment scores of two different models.
    """
    record = store.records.get("aligner")
    if not record or record.files["aligner.npy"] == shared.records["aligner"].files["aligner.npy"]:
        return False
    store.commit_stage("aligner", replace(record, fingerprint="outdated"))
    return True


@contextmanager
def _wait_for_store(root: Path, progress: ProgressReporter) -> Iterator[Store]:
    """Open the store at `root`, waiting while it is in use, as projects often run concurrently."""
    with ExitStack() as stack:
        for attempt in count():
            try:
                store = stack.enter_context(open_store(root))
                break
            except StoreInUseError as error:
                if attempt == 0:
                    progress.show_warning(str(error).replace("Wait for", "Waiting for"))
        yield store


@dataclass(frozen=True)
class _Member:
    file: str | None
    """The project file, or None if `pool.paths` came from a mapping or an override."""
    definition: str
    """A fingerprint of `pool.paths`. The paths are not stored, as a purge must remove names."""


def _require_common_pool(project: Project, shared: Store, rebuild: bool) -> None:
    """Raise InputError unless `project` may change the shared tables to its own files.

    It may if all other members name those files too, or if it is a member and rebuilds.
    """
    members, key = _read_members(shared), _get_key(project.store, shared)
    is_member = key in members or "read" in read_manifest(project.store).stages
    if rebuild and is_member:
        return
    conflicts = [
        str(_get_path(member.file or name, shared))
        for name, member in members.items()
        if name != key and _get_path(name, shared).exists()
        if not _has_same_pool(member, project, shared)
    ]
    if not (conflicts or is_member) and _drops_existing_files(project, shared):
        conflicts = ["the project that built it"]
    if conflicts:
        raise InputError(
            f"pool.paths names other files than {conflicts[0]} does, which also uses pool.shared "
            f"({shared.root}). Remove pool.shared from this project, or set another directory. To "
            "change the common pool, give every project the new pool.paths before running one, "
            "or run one that already shares the pool with --rebuild."
        )


def _record_member(project: Project, shared: Store, replace_others: bool) -> None:
    """Add `project` to the members. With `replace_others`, drop those with another pool."""
    overridden_keys = {override.split("=")[0].strip() for override in project.overrides}
    path = None if overridden_keys & {"pool", "pool.paths"} else get_project_file(project)
    old_members = _read_members(shared)
    member = _Member(_get_key(path, shared) if path else None, _fingerprint_pool(project))
    kept_members = {
        name: old_member
        for name, old_member in old_members.items()
        if not replace_others or _has_same_pool(old_member, project, shared)
    }
    if (members := kept_members | {_get_key(project.store, shared): member}) != old_members:
        shared.inventory.write_json(shared.root / _MEMBERS_FILE, msgspec.to_builtins(members))


def _read_members(shared: Store) -> dict[str, _Member]:
    """Return the members of `shared`, keyed by the path of their own store."""
    return msgspec.convert(try_read_json(shared.root / _MEMBERS_FILE) or {}, dict[str, _Member])


def _get_key(path: Path, shared: Store) -> str:
    """Return `path` as a key: relative to `shared` if local, so that both can move together."""
    is_relative = is_local(path) and is_local(shared.root)
    return os.path.relpath(path, shared.root) if is_relative else str(path)


def _get_path(key: str, shared: Store) -> Path:
    return Path(os.path.normpath(shared.root / key)) if key.startswith(".") else parse_path(key)


def _fingerprint_pool(project: Project) -> str:
    fingerprints = []
    for entry in project.settings.pool.paths:
        paths = [str(project.resolve_path(path)) for path in entry.path]
        fingerprints.append(compute_fingerprint(paths, entry.table, entry.columns, entry.encoding))
    return compute_fingerprint(sorted(fingerprints), project.is_target_first)


def _list_corpora(project: Project) -> set[CorpusFile]:
    return set(map(to_shared_file, resolve_corpora(project, project.settings.pool.paths)))


def _has_same_pool(member: _Member, project: Project, shared: Store) -> bool:
    member_project = read_other_project(_get_path(member.file, shared)) if member.file else None
    if member_project is None:
        return member.definition == _fingerprint_pool(project)
    with suppress(InputError):
        return _list_corpora(member_project) == _list_corpora(project)
    return False


def _drops_existing_files(project: Project, shared: Store) -> bool:
    corpora = shared.snapshot.get_result(ReadResult).corpora
    dropped_names = corpora.keys() - {file.name for file in _list_corpora(project)}
    paths = (path for name in dropped_names for path in (name, name.split("+")[0]))
    return any(parse_path(path).exists() for path in paths)
