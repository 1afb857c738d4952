"""Running one stage's code in isolation, on the store of a completed run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from corpick.cli.terminal.progress import TerminalProgress
from corpick.pipeline.executor.context import Context, Workspace
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.graph import resolve_stages
from corpick.settings import load_project
from corpick.store.directory import open_store


@contextmanager
def reopen_stage(project_file: str, stage: str, *extra_dependencies: str) -> Iterator[Context]:
    """Yield a context for `stage` with its stored files and result, but with empty tables."""
    project = load_project(Path(project_file))
    *upstream, target_stage = resolve_stages(project.settings, stage)
    stages = [
        *upstream,
        replace(target_stage, dependencies=[*target_stage.dependencies, *extra_dependencies]),
    ]
    with open_store(project.store) as store:
        record = replace(store.records[stage], tables={})
        yield Context(Workspace(Inputs(project), store, TerminalProgress()), stages, record)
