"""Deriving a new project from the arguments of `corpick init`."""

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from corpick.cli.init.corpora import inspect_memory, inspect_pool
from corpick.cli.init.entries import EntryBuilder
from corpick.cli.init.file_discovery import CorpusInventory
from corpick.cli.init.inspection import infer_column_order
from corpick.cli.init.samples import Languages
from corpick.dedup.domain_text import read_domain
from corpick.errors import InputError
from corpick.io.archives import split_archive_path
from corpick.io.filesystem.paths import is_local
from corpick.io.rows import format_reason_counts
from corpick.settings.schema import DomainSettings, PoolSettings, Project, Settings

_MAX_SHOWN_ERRORS = 5
_MIN_UNIFORM_COUNT = 10


@dataclass
class ProjectProposal:
    project: Project
    memory: CorpusInventory
    pool: CorpusInventory
    export_file: Path
    held_out_counts: tuple[int, int] | None = None
    """The sizes of the dev and test sets of a run, if the whole memory has been read."""
    split_error: str | None = None
    """Why the memory cannot be split into train, dev and test sets, if it cannot."""


def propose_project(input_paths: list[str], languages: Languages, output: Path) -> ProjectProposal:
    """Return the project to write to `output`. `input_paths` is the memory, then the pool."""
    memory_root, *pool_roots = map(_make_absolute, input_paths)
    memory = inspect_memory(memory_root, pool_roots, languages)
    _require_text(memory, "The memory")
    pool = inspect_pool(pool_roots, memory, languages)
    order = infer_column_order(memory.profiles + pool.profiles, languages)
    for corpora, name in ((memory, "The memory"), (pool, "The pool, apart from the memory,")):
        _drop_mixed_archives(corpora)
        _require_text(corpora, name)
    directory = _create_directory(output.parent)
    # Scripts that run `corpick demo DIR` expect its results in DIR/store.
    store_name = "store" if output.stem in ("project", "demo") else f"{output.stem}-store"
    store = _find_unused_path(directory, store_name)
    export_file = _find_unused_path(Path.cwd(), "train", ".jsonl")
    builder = EntryBuilder(
        directory,
        (directory / output.name, store, export_file),
        tuple(_make_absolute(path).partition("*")[0] for path in input_paths if path[0] == os.sep),
        side_order=languages[::-1] if order == languages[::-1] else languages,
    )
    entry, *extra_entries = builder.build_entries(memory, [memory_root], min_uniform_count=1)
    if extra_entries:
        message = (
            f"The memory must be one entry of the project file, but {memory_root} needs "
            f"{len(extra_entries) + 1}. Give a directory or a glob that matches nothing else, and "
            "whose files all have their sides in the same order."
        )
        raise _build_error(message, list(memory.errors.values()))
    domain = DomainSettings(mono=entry) if memory.is_monolingual else DomainSettings(train=entry)
    pool_settings = PoolSettings(tuple(builder.build_entries(pool, pool_roots, _MIN_UNIFORM_COUNT)))
    store_path = builder.format_path(str(store))
    settings = Settings(*languages, store_path, domain, pool_settings, column_order=order)
    proposal = ProjectProposal(Project(settings, directory), memory, pool, export_file)
    if domain.train and all(item.sample and item.sample.is_complete for item in memory.profiles):
        _try_holdout_split(proposal)
    return proposal


def _make_absolute(path: str) -> str:
    """Return `path` as absolute and without `..`. Symlinks are kept, unless `..` follows one."""
    if not is_local(path):
        return path
    path = path if os.path.lexists(path) else os.path.expanduser(path)  # noqa: PTH111
    absolute_path, real_path = os.path.abspath(path), os.path.realpath(path)  # noqa: PTH100
    return absolute_path if os.path.realpath(absolute_path) == real_path else real_path


def _drop_mixed_archives(corpora: CorpusInventory) -> None:
    """Drop archives from `corpora` whose members need different options: each is one entry."""
    for paths, group in list(corpora.groups.items()):
        is_container = split_archive_path(group[0].file.paths[0])[1] or not is_local(paths[0])
        needs_listing = is_container and any(profile.explicit_paths for profile in group)
        if needs_listing or len({profile.options for profile in group}) > 1:
            del corpora.groups[paths]
            corpora.errors[paths[0]] = (
                f"{paths[0]}: its files need different settings for their columns or the order "
                "of their sides. Unpack them, and give them individually."
            )


def _require_text(corpora: CorpusInventory, name: str) -> None:
    """Raise InputError, naming `name`, if all `corpora` are fully read and have no valid text."""
    causes = []
    for profile in corpora.profiles:
        if not (sample := profile.sample) or sample.pair_count or not sample.is_complete:
            return
        reasons = format_reason_counts(sample.rejected) or "it is empty"
        causes.append(f"{profile.file.paths[0]}: {reasons}.")
    raise _build_error(f"{name} has nothing to use.", [*causes, *corpora.errors.values()])


def _build_error(message: str, causes: list[str]) -> InputError:
    return InputError("\n  ".join([message, *causes[:_MAX_SHOWN_ERRORS]]))


def _create_directory(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)  # an entry's `..` resolves only if this exists
    except OSError as error:
        raise InputError(f"{path} cannot be made a directory: {error.strerror}.") from None
    return path.resolve()


def _find_unused_path(directory: Path, stem: str, extension: str = "") -> Path:
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{extension}" for number in count(1))
    return next(directory / name for name in names if not os.path.lexists(directory / name))


def _try_holdout_split(proposal: ProjectProposal) -> None:
    try:
        domain = read_domain(proposal.project)
        proposal.held_out_counts = len(domain.dev[0]), len(domain.test or ())
    except InputError as error:
        read_domain(proposal.project, set_aside=False)  # raises if the split is not the cause
        proposal.split_error = str(error)
