"""What a run would do to each stage, and why. Planning starts no JVM and writes nothing."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal

from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.executor.stage import Stage
from corpick.store.checksums import IntegrityFailure
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.manifest import StageRecord
from corpick.store.migrations import REBUILD_REASON
from corpick.store.snapshot import Snapshot, verify_stage_outputs


@dataclass(frozen=True)
class PlanStep:
    """What to do with a stage: "build" it from scratch, "refresh" its last result, or "keep" it."""

    stage: Stage
    action: Literal["build", "refresh", "keep"]
    reason: str
    record: StageRecord
    """The record that the stage starts from, with the fingerprints that it will have."""
    failure: IntegrityFailure | None = None
    """The damaged file for which the stage is rebuilt, if that is the reason."""


def build_plan(
    stages: Sequence[Stage], inputs: Inputs, snapshot: Snapshot, rebuild: bool
) -> list[PlanStep]:
    """Return a step for each of `stages`. A refresh is skipped if its inputs are unchanged."""
    steps: dict[str, PlanStep] = {}
    for stage in stages:
        steps[stage.name] = plan_step(stage, steps, inputs, snapshot, rebuild)
    return list(steps.values())


def get_stage_weights(steps: Sequence[PlanStep]) -> dict[str, float]:
    """Return the `progress_weight` of each of `steps` that will run: none if up to date."""
    return {step.stage.name: step.stage.progress_weight for step in steps if step.action != "keep"}


def plan_step(
    stage: Stage, planned: Mapping[str, PlanStep], inputs: Inputs, snapshot: Snapshot, rebuild: bool
) -> PlanStep:
    """Return the step for `stage`. `planned` maps its dependencies' names to their steps."""
    dependencies = [planned[name] for name in stage.dependencies]
    settings = inputs.fingerprint_settings(stage.setting_keys)
    generations = [step.record.generation for step in dependencies]
    fingerprint = compute_fingerprint(stage.name, stage.version, generations, settings)
    input_state = compute_fingerprint(
        inputs.pool_state if stage.reads_pool else list(map(_get_output_state, dependencies))
    )
    previous, failure = snapshot.records.get(stage.name), None
    if previous is None:
        reason = "it has not run"
    elif rebuild:
        reason = "a rebuild was requested"
    elif not previous.fingerprint:
        reason = REBUILD_REASON
    elif previous.fingerprint != fingerprint:
        reason = _explain_change(previous.settings, settings, dependencies)
    elif failure := _find_first_failure(stage, snapshot):
        reason = str(failure)
    elif missing_files := set(stage.output_files) - set(previous.files):
        reason = f"it has not made {min(missing_files)}"
    elif previous.inputs != input_state and not stage.frozen:
        state = compute_fingerprint(previous.state, input_state)
        record = replace(deepcopy(previous), state=state, inputs=input_state, warnings=[])
        return PlanStep(stage, "refresh", "the pool has changed", record)
    else:
        return PlanStep(stage, "keep", "", previous)
    generation = compute_fingerprint(fingerprint, input_state, previous and previous.state)
    record = StageRecord(fingerprint, generation, generation, input_state, settings)
    return PlanStep(stage, "build", reason, record, failure)


def _find_first_failure(stage: Stage, snapshot: Snapshot) -> IntegrityFailure | None:
    if stage.verify:
        return next(iter(stage.verify(snapshot)), None)
    return next(iter(verify_stage_outputs(snapshot.root, snapshot.records[stage.name])), None)


def _get_output_state(step: PlanStep) -> object:
    """Return the state of the outputs of `step`, which count as changed until it has run."""
    record = step.record
    if step.action != "keep":
        return record.state
    contents = {name: version.content for name, version in record.tables.items()}
    return contents, record.files, record.result


def _explain_change(old: dict[str, str], new: dict[str, str], dependencies: list[PlanStep]) -> str:
    """Return why a stage's fingerprint changed, from its `old` and `new` setting fingerprints."""
    if changed_keys := [key for key in new | old if new.get(key) != old.get(key)]:
        return f"{', '.join(changed_keys)} changed"
    if rebuilt_names := [step.stage.name for step in dependencies if step.action == "build"]:
        return f"it comes after {', '.join(rebuilt_names)}"
    return "an earlier stage, or corpick's method, has changed"
