"""Bringing a project's store up to date: the first run, the resume and the refresh alike."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

from corpick.models.neural.embeddings import load_encoder
from corpick.pipeline import preflight, resources, shared_pool
from corpick.pipeline.executor.context import Context, Workspace
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.executor.plan import PlanStep, build_plan, get_stage_weights
from corpick.pipeline.executor.runner import run_steps
from corpick.pipeline.executor.stage import ProgressReporter, Stage
from corpick.pipeline.graph import resolve_stages
from corpick.settings import Project
from corpick.spark.session import require_supported_spark
from corpick.spark.workers import unwrap_spark_errors
from corpick.store import replicas
from corpick.store.checksums import diagnose_corruption
from corpick.store.directory import Store, open_store
from corpick.store.maintenance.garbage_collection import delete_cached_models, vacuum_store
from corpick.store.maintenance.repair import remove_altered_on_failure, repair_store
from corpick.store.manifest import StageRecord, get_run_directory, verify_stages_file
from corpick.store.migrations import purge_log_statistics
from corpick.store.project_identity import get_project_store, record_project
from corpick.store.replicas import COMPARISON_FILE, REPORT_FILE, VALIDATION_FILE
from corpick.store.runs import add_run_files, sync_with_manifest
from corpick.store.snapshot import Snapshot, open_run, open_snapshot, verify_stage_outputs
from corpick.store.stage_results import PublishResult, ReadResult

_RANKING_STAGES = ("read", "ingest", "domain", "normalise", "score")


def update_store(
    project: Project, goal: str, progress: ProgressReporter, rebuild: bool = False
) -> Snapshot:
    """Run the stage `goal` and its dependencies, as far as they are out of date."""
    with open_updated_workspace(project, goal, progress, rebuild) as workspace:
        return workspace.store.snapshot


@contextmanager
def open_updated_workspace(
    project: Project,
    goal: str,
    progress: ProgressReporter,
    rebuild: bool = False,
    extra_weights: dict[str, float] | None = None,
) -> Iterator[Workspace]:
    """Update the store, and hold its lease while the block does more work.

    `extra_weights` has that work's progress weights, by stage name.
    """
    require_supported_spark()
    get_project_store(project)
    rank_only = goal in _RANKING_STAGES
    if extra_weights or (project.settings.domain.train and not rank_only):
        preflight.require_translation_inputs(project)
    stages = resolve_stages(project.settings, goal)
    inputs = preflight.load_inputs(project, stages, rank_only)
    with (
        open_store(project.store) as store,
        remove_altered_on_failure(store),
        diagnose_corruption(store.root),
        unwrap_spark_errors(),
    ):
        get_project_store(project)  # another project may have claimed the store concurrently
        record_project(project, store.inventory)
        workspace = Workspace(inputs, store, progress, rebuild and project.settings.keep_runs == 1)
        if goal == "publish" and not rebuild:
            _discard_withheld_run(stages, inputs, store)
        steps, was_repaired = _repair_and_plan(stages, workspace, rebuild)
        _check_pending_steps(steps, inputs, store)
        if get_stage_weights(steps):
            workspace.start_spark()
            if goal == "publish":
                import_module("corpick.report.page")  # which takes a second, while the JVM starts
        if project.shared_store and (extra_weights or get_stage_weights(steps)):
            shared_goal = "read" if rank_only or project.settings.normalise.is_masking else "align"
            shared = shared_pool.update_shared_store(workspace, shared_goal, rebuild)
            workspace.shared_pool = shared
            if shared_goal == "align" and shared_pool.invalidate_outdated_aligner(store, shared):
                steps = build_plan(stages, inputs, store.snapshot, rebuild)
        if (weights := get_stage_weights(steps) | (extra_weights or {})) or not was_repaired:
            progress.plan_stages(weights)
        try:
            if get_stage_weights(steps):
                purge_log_statistics(store)
            if rebuild:
                delete_cached_models(store)
            run_steps(steps, workspace, rebuild)
            sync_with_manifest(store)
            for warning in vacuum_store(store):
                progress.show_warning(warning)
            yield workspace
        finally:
            workspace.release_caches()


def build_final_context(workspace: Workspace, name: str) -> Context:
    """Return a context named `name` for an up-to-date store, with access to all stage outputs."""
    stages = resolve_stages(workspace.inputs.project.settings, "publish")
    return Context(workspace, [*stages, replace(stages[-1], name=name)], StageRecord(""))


def add_to_report(context: Context, file_name: str, rows: list[dict[str, Any]]) -> None:
    """Add `rows` to the run as `file_name`. The report keeps the other command's section."""
    from corpick.report.page import render_report  # matplotlib takes a second to import

    store, published = context.workspace.store, context.get_result(PublishResult)
    directory = get_run_directory(store.root, published.summary["run"])
    files = (directory / COMPARISON_FILE, directory / VALIDATION_FILE)
    sections = {file.name: json.loads(file.read_bytes()) for file in files if file.exists()}
    sections[file_name] = rows
    report = render_report(
        open_snapshot(store.root),
        context.raw_domain,
        published.changes,
        sections.get(COMPARISON_FILE),
        sections.get(VALIDATION_FILE),
        project=context.workspace.inputs.project,
    )
    add_run_files(store, {REPORT_FILE: report, file_name: json.dumps(rows, indent=2) + "\n"})


def _check_pending_steps(steps: Sequence[PlanStep], inputs: Inputs, store: Store) -> None:
    """Raise early the errors that the pending `steps` would only detect after a long run."""
    pending = {step.stage.name: step.stage for step in steps if step.action != "keep"}
    if "ingest" in pending:
        preflight.validate_columns(inputs)
    if "read" not in pending:
        preflight.require_named_corpora(inputs, store.snapshot.get_result(ReadResult).corpus_names)
    if "screen" in pending and (model := resources.get_screen_model(inputs)):
        load_encoder(model)
    if any("neural.model" in stage.setting_keys for stage in pending.values()):
        inputs.load(resources.load_trainer)


def _discard_withheld_run(stages: Sequence[Stage], inputs: Inputs, store: Store) -> None:
    """Return to the published state if a run was evaluated but not published, and is now outdated.

    Otherwise the batches and verdicts of a withheld run would persist after its inputs are fixed.
    """
    runs = store.lease.manifest.runs
    if not runs or verify_stages_file(store.root, runs[-1]):
        return
    published_records = open_run(store.root, runs[-1]).records
    if store.records["evaluate"].state == published_records["evaluate"].state:
        return
    stale_stage_weights = get_stage_weights(
        build_plan(stages[:-1], inputs, store.snapshot, rebuild=False)
    )
    failures = (verify_stage_outputs(store.root, record) for record in published_records.values())
    if stale_stage_weights and not any(failures):
        store.lease.commit_manifest(stages=published_records, journal={})
        sync_with_manifest(store)


def _repair_and_plan(
    stages: Sequence[Stage], workspace: Workspace, rebuild: bool
) -> tuple[list[PlanStep], bool]:
    """Repair the store, and return the plan and whether a file was corrupt. Warn for each file."""
    inputs, store = workspace.inputs, workspace.store
    steps = build_plan(stages, inputs, store.snapshot, rebuild)
    failures = [*store.repaired, *(step.failure for step in steps if step.failure)]
    if published := store.records.get("publish"):
        failures += replicas.find_stale_copies(store.root, published)
    if failures:
        repair_store(store)
        replicas.refresh_copies(store)  # commits the version of a run killed while publishing
        steps = build_plan(stages, inputs, store.snapshot, rebuild)
        failures += [step.failure for step in steps if step.failure]
    for failure in dict.fromkeys(failures):
        workspace.progress.show_warning(f"{failure}, so this run makes it again.")
    return steps, bool(failures)
