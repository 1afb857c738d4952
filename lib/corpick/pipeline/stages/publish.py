"""Stage `publish`: a run's directory, with the selection, translations, summary and report."""

import json
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from corpick.io.filesystem.paths import write_atomic
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.selection_file import write_selection
from corpick.pipeline.regression_check import check_regression
from corpick.query.diff import diff_runs
from corpick.report.privacy import PrivacyPolicy
from corpick.store import snapshot
from corpick.store import stage_results as results
from corpick.store.checksums import IntegrityError, IntegrityFailure
from corpick.store.directory import Store
from corpick.store.lease import format_current_time
from corpick.store.manifest import StageRecord, verify_stages_file
from corpick.store.replicas import REPORT_FILE, find_stale_copies
from corpick.store.runs import commit_run, prepare_next_run
from corpick.store.snapshot import SELECTION_FILE, Snapshot
from corpick.store.stage_results import PublishResult

MAX_DRIFT_FACTOR = 2
"""Once the pool is this many times larger or smaller, the frozen models no longer describe it."""


def run_stage(context: Context) -> PublishResult:
    from corpick.report.page import render_report  # matplotlib takes a second to import

    store, record, start = context.store, context.record, time.perf_counter()
    project, previous = context.workspace.inputs.project, _open_previous_run(store)
    accepted_loss = check_regression(context, previous) if previous else None
    run_number, directory = prepare_next_run(store)
    counts = write_selection(context, directory / SELECTION_FILE)
    record.files = {SELECTION_FILE: f"runs/{run_number}/{SELECTION_FILE}"}
    if context.settings.domain.train:
        for name, lines in json.loads(context.get_file("translations.json").read_bytes()).items():
            write_atomic(directory / f"translations/test.{name}.txt", "\n".join([*lines, ""]))
    _warn_on_pool_drift(context)
    run = Snapshot(store.root, store.records | {"publish": record})
    privacy, stages = PrivacyPolicy(project.settings.screen), run.records.items()
    pending = run.get_result(results.BatchResult).pending
    # A stage that has not run since the previous run took no time in this one.
    unchanged = {stage.state for stage in previous.records.values()} if previous else set()
    seconds = {name: 0.0 if stage.state in unchanged else stage.seconds for name, stage in stages}
    summary = {
        "run": run_number,
        "time": format_current_time(),
        "rollback_of": None,
        "corpick": version("corpick"),
        "pool": _summarise_pool(context),
        "domain": asdict(run.get_result(results.DomainResult)),
        "offered": {"pairs": run.get_result(results.OfferResult).pairs},
        "screened": run.get_result(results.ScreenResult).reasons,
        "pending": {"pairs": sum(pending.values()), "corpora": pending},
        "trials": run.get_result(results.SelectResult).trials,
        "selected": _summarise_selection(context, counts),
        **_summarise_systems(context),
        "warnings": [privacy.redact_text(text) for _, stage in stages for text in stage.warnings],
        "settings": privacy.redact_settings(project.settings),
        "dev_fall": accepted_loss,
        "seconds": seconds | {"publish": round(time.perf_counter() - start, 2)},
    }
    record.set_result(PublishResult(summary, None))
    changes = _diff_previous_run(previous, run, project.settings.keep_runs) if previous else None
    report = render_report(run, context.raw_domain, changes, project=project)
    write_atomic(directory / REPORT_FILE, report)
    return PublishResult(summary, changes)


def publish_run(context: Context) -> None:
    """Commit `context.record`, which makes its run the published one."""
    keep_runs = context.workspace.inputs.project.settings.keep_runs
    commit_run(context.store, context.store.records | {"publish": context.record}, keep_runs)


def verify_run(run: Snapshot) -> list[IntegrityFailure]:
    """Return the integrity failures of the files of the published `run`."""
    root, record = run.root, run.records["publish"]
    # A run's files may replace its stale copies only if their contents are intact too.
    failures = snapshot.verify_stage_outputs(root, record, bool(find_stale_copies(root, record)))
    return failures + verify_stages_file(root, run.get_summary().run)


def _open_previous_run(store: Store) -> Snapshot | None:
    """Return the published run's intact records, or else only the summary in the manifest."""
    if not (runs := store.lease.manifest.runs):
        return None
    fallback = {"publish": store.records["publish"], "evaluate": StageRecord("")}
    if verify_stages_file(store.root, runs[-1]):
        return Snapshot(store.root, fallback)
    run = snapshot.open_run(store.root, runs[-1])
    is_damaged = snapshot.verify_stage_files(store.root, run.records["evaluate"])
    return Snapshot(store.root, run.records | fallback) if is_damaged else run


def _diff_previous_run(previous: Snapshot, run: Snapshot, keep_runs: int) -> dict[str, Any] | None:
    """Return None if `previous` is damaged, or after a purge, whose diff names deleted corpora."""
    read_record = previous.records.get("read")
    if keep_runs > 1 or (read_record and read_record.generation == run.records["read"].generation):
        with suppress(IntegrityError):
            return diff_runs(previous, run)
    return None


def _warn_on_pool_drift(context: Context) -> None:
    fitted_size = context.get_result(results.ScoreResult).pool_pairs
    size = context.get_result(results.IngestResult).kept
    if not fitted_size / MAX_DRIFT_FACTOR <= size <= fitted_size * MAX_DRIFT_FACTOR:
        context.add_warning(
            f"The pool had {fitted_size:,} pairs when its models were fit, and now has {size:,}. "
            "`corpick run --rebuild` retrains them."
        )


def _summarise_systems(context: Context) -> dict[str, Any]:
    if not context.settings.domain.train:
        return dict.fromkeys(["dev", "test", "weights"])
    evaluation = context.get_result(results.EvaluateResult)
    mixture_weights = context.get_result(results.LanguageModelResult).weights
    weights = {"language_model": mixture_weights, "decoder": evaluation.weights}
    return {"dev": evaluation.dev, "test": evaluation.test, "weights": weights}


def _summarise_selection(context: Context, counts: Counter[tuple[str, Any]]) -> dict[str, Any]:
    """Return the summary's `selected`, from the pair `counts` by corpus and row licence."""
    corpora, licences = Counter[str](), defaultdict[str | None, Counter[str]](Counter)
    for (corpus, licence), pair_count in counts.items():
        corpora[corpus] += pair_count
        licences[licence].update(pairs=pair_count, corpora=1)
    result = asdict(context.get_result(results.SelectResult))
    summary = {key: result[key] for key in ("pairs", "words", "batches")}
    summary["corpora"] = dict(sorted(corpora.items()))
    if any(file.licence_column for file in context.workspace.inputs.pool):
        names = sorted(licences, key=lambda name: name or "")
        summary["licences"] = [{"licence": name, **licences[name]} for name in names]
    return summary | {key: result[key] for key in ("proven", "stopped_by")}


def _summarise_pool(context: Context) -> dict[str, Any]:
    read, licences = context.get_result(results.ReadResult), defaultdict[str, set[str]](set)
    for file in context.workspace.inputs.pool:
        extras = read.corpora[file.name].extras
        for name in read.get_corpus_names(file.name):
            # A row without a licence inherits that of its entry in pool.paths.
            row_licences = extras.licences.get(name, [""]) if extras else [""]
            licences[name].update(filter(None, (text or file.licence for text in row_licences)))
    pool = asdict(context.get_result(results.IngestResult))
    for name, counts in pool["corpora"].items():
        counts["licence"] = ", ".join(sorted(licences[name])) or None
    return {key: pool[key] for key in ("read", "kept", "rejected", "words", "reasons", "corpora")}
