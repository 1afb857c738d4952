"""The declaration of a stage, and the interface through which it reports its progress."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from corpick.store.checksums import IntegrityFailure
from corpick.store.manifest import StageRecord
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import StageResult

if TYPE_CHECKING:
    from corpick.pipeline.executor.context import Context


class ProgressReporter(Protocol):
    def plan_stages(self, weights: dict[str, float]) -> None:
        """Register the stages that may run. `weights` maps them to relative durations."""

    def begin_stage(self, stage: str, description: str) -> None: ...

    def advance_stage(self, fraction: float, detail: str) -> None:
        """Report that `fraction` of the current stage is complete."""

    def show_warning(self, message: str) -> None: ...


@dataclass(frozen=True)
class Loop:
    """A jump back to `first_stage`, from the end of the stage that declares the loop."""

    first_stage: str
    get_next_record: Callable[[Snapshot], StageRecord | None]
    """The record that `first_stage` starts the next iteration from, or None to leave the loop."""


@dataclass(frozen=True)
class Stage:
    """A step whose result is a function of its `version`, `setting_keys` and `dependencies`.

    A stage that uses anything that it does not declare gets an `UndeclaredInputError`.
    """

    name: str
    run_stage: Callable[[Context], StageResult | None]
    """Brings the stage's tables up to date with its inputs. In a first run they start empty."""
    description: str
    """What the stage does, for the progress display. Empty if the stage is disabled."""
    progress_weight: float
    """Its approximate duration, relative to the other stages."""
    dependencies: Sequence[str] = ()
    """The stages whose results, tables and files it uses. It may read their settings too."""
    setting_keys: Sequence[str] = ()
    """The settings or sections that it uses. A setting that names files covers their content."""
    output_tables: Sequence[str] = ()
    output_files: Sequence[str] = ()
    """The files that it must have written. If one is missing, it runs again."""
    frozen: bool = False
    """Whether it keeps its result when the pool changes. Its settings still rebuild it."""
    reads_pool: bool = False
    """Whether it reads the pool's files, and so runs when their content changes."""
    uses_workspace: bool = False
    """Whether it reports on the whole run, and so may use all of `Workspace`."""
    version: int = 1
    """Increment it when the same inputs give another result."""
    loop: Loop | None = None
    commit: Callable[[Context], None] | None = None
    """Commits `Context.record`, in place of `Store.commit_stage`."""
    verify: Callable[[Snapshot], list[IntegrityFailure]] | None = None
    """Finds its damaged outputs, in place of `verify_stage_outputs`."""

    def disable(self) -> Stage:
        """Return a stage with the same fingerprint that only writes empty `output_tables`."""

        def write_empty_tables(context: Context) -> None:
            for table in self.output_tables:
                context.write_table(table, [])

        return replace(
            self, run_stage=write_empty_tables, description="", progress_weight=0.1, output_files=()
        )


def resolve_dependencies(goal: str, stages: Sequence[Stage]) -> list[Stage]:
    """Return the transitive dependencies of `goal` in the order of `stages`, then `goal`."""
    names = {goal}
    for stage in reversed(stages):
        if stage.name in names:
            names.update(stage.dependencies)
    return [stage for stage in stages if stage.name in names]
