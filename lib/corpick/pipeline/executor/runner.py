"""Running stages in order: each is built, refreshed or kept, and then committed."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from corpick.pipeline.executor.context import Context, Workspace
from corpick.pipeline.executor.plan import PlanStep, plan_step
from corpick.pipeline.executor.stage import Stage, resolve_dependencies
from corpick.store.delta.tables import clean_up_on_failure
from corpick.store.manifest import StageRecord


def run_steps(plan: Sequence[PlanStep], workspace: Workspace, rebuild: bool) -> None:
    """Run the steps of `plan`, and repeat those of a `Loop` for as long as it continues."""
    stages, store, queue = [step.stage for step in plan], workspace.store, deque(plan)
    finished_steps, seconds, shown_warnings = dict[str, PlanStep](), dict[str, float](), set[str]()
    while queue:
        step = queue.popleft()
        stage, name = step.stage, step.stage.name
        if step.action != "keep":  # Its dependencies have run, so their outputs are now known.
            is_forced = rebuild and name not in finished_steps
            step = plan_step(stage, finished_steps, workspace.inputs, store.snapshot, is_forced)
        if step.action != "keep":
            upstream = resolve_dependencies(name, stages)
            _run_stage(upstream, step.record, workspace, seconds.get(name, 0))
            seconds[name] = step.record.seconds
        finished_steps[name] = PlanStep(stage, "keep", "", step.record)
        for warning in step.record.warnings:
            if warning not in shown_warnings:
                workspace.progress.show_warning(warning)
                shown_warnings.add(warning)
        if stage.loop and (record := stage.loop.get_next_record(store.snapshot)):
            # Committing the outdated record lets the next iteration resume after a crash.
            store.commit_stage(stage.loop.first_stage, replace(record, inputs=""))
            start_index = list(finished_steps).index(stage.loop.first_stage)
            queue = deque(replace(repeated, action="refresh") for repeated in plan[start_index:])


def _run_stage(
    stages: Sequence[Stage], record: StageRecord, workspace: Workspace, previous_seconds: float
) -> None:
    """Run the last of `stages`, and commit its `record`."""
    stage, context = stages[-1], Context(workspace, stages, record)
    if stage.description:
        workspace.progress.begin_stage(stage.name, stage.description)
    start_time = time.perf_counter()
    with ExitStack() as stack:
        for table in stage.output_tables:
            stack.enter_context(clean_up_on_failure(workspace.store, table))
        if result := stage.run_stage(context):
            record.set_result(result)
    workspace.release_caches()
    record.seconds = round(previous_seconds + time.perf_counter() - start_time, 2)
    if stage.commit:
        stage.commit(context)
    else:
        workspace.store.commit_stage(stage.name, record)
