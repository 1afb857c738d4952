"""The status of a store: its runs, its stale stages, and the plan of the next run."""

from typing import Any

from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.executor.plan import PlanStep, build_plan, get_stage_weights
from corpick.pipeline.graph import resolve_stages
from corpick.pipeline.preflight import has_set_aside, load_inputs
from corpick.settings import Project
from corpick.store.checksums import IntegrityFailure
from corpick.store.lease import format_holder, is_holder_dead
from corpick.store.maintenance.inspection import verify_store
from corpick.store.manifest import Manifest, read_manifest, verify_stages_file
from corpick.store.project_identity import get_project_store
from corpick.store.replicas import find_stale_copies
from corpick.store.snapshot import Snapshot, open_run
from corpick.store.stage_results import ReadResult
from corpick.store.summary import Summary


def get_status(project: Project, verify: bool = False) -> dict[str, Any]:
    """Return the output of `status --json`. With `verify`, read every file, even if remote."""
    root, settings = get_project_store(project), project.settings
    damage = verify_store(root, read_contents=verify)  # first, as a run may publish meanwhile
    manifest = read_manifest(root)
    published, holder = manifest.stages.get("publish"), manifest.holder
    is_stale = bool(published and find_stale_copies(root, published))
    runs = [open_run(root, run) for run in manifest.runs if not verify_stages_file(root, run)]
    goal = _infer_goal(project, manifest)
    stages = resolve_stages(settings, goal)
    inputs = load_inputs(project, stages, goal == "score", manifest.stages)
    steps = build_plan(stages, inputs, Snapshot(root, manifest.stages), rebuild=False)
    plugins = [settings.rank.method] * bool(settings.rank.module) + list(settings.screen.rules)
    return {
        "up_to_date": not (is_stale or damage.latest or get_stage_weights(steps)),
        "copies_stale": is_stale,
        "damage": _serialise_failures(damage.latest),
        "damaged_runs": [
            {"run": run, "damage": _serialise_failures(failures)}
            for run, failures in damage.earlier.items()
        ],
        "published": manifest.runs[-1] if manifest.runs else None,
        "not_imported": ", ".join(plugins) or None,
        "holder": format_holder(holder) if holder and not is_holder_dead(holder) else None,
        "runs": [_summarise_run(run.get_summary()) for run in runs],
        "stages": [
            {"stage": step.stage.name, "action": step.action, "why": _explain_step(step, inputs)}
            for step in steps
        ],
    }


def _explain_step(step: PlanStep, inputs: Inputs) -> str | None:
    if not (step.stage.reads_pool and step.action == "refresh"):
        return step.reason or None
    corpora, states = step.record.get_result(ReadResult).corpora, inputs.pool_state
    changes = {
        "added": [name for name in states if name not in corpora],
        "changed": [key for key in states if key in corpora and corpora[key].state != states[key]],
        "removed": [name for name in corpora if name not in states],
    }
    clauses = (f"{kind}: {', '.join(names)}" for kind, names in changes.items() if names)
    return "; ".join(clauses) or None


def _serialise_failures(failures: list[IntegrityFailure]) -> list[dict[str, str]]:
    return [{"file": str(failure.path), "fault": failure.reason} for failure in failures]


def _infer_goal(project: Project, manifest: Manifest) -> str:
    """Return the last stage to run. Without a dev set it is `score`, until a run is published."""
    domain = project.settings.domain
    is_full_run = (domain.train and domain.dev) or manifest.runs or has_set_aside(project)
    return "publish" if is_full_run else "score"


def _summarise_run(summary: Summary) -> dict[str, Any]:
    return {
        "run": summary.run,
        "time": summary.time,
        "rollback_of": summary.rollback_of,
        "pool": summary.pool.kept,
        "selected": summary.selected.pairs,
        "pending": summary.pending.pairs,
        "dev_bleu": summary.dev and summary.dev["selected"].bleu,
    }
