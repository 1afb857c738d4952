"""Rejects an export that no longer matches the project, lowers BLEU, or has private text."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.export.domain import DomainPairs, read_domain_subset
from corpick.export.orders import iter_selection
from corpick.export.provenance import Provenance
from corpick.native.strings import Column
from corpick.screening.personal_data import get_privacy_reasons, resolve_personal_data
from corpick.settings import Project
from corpick.settings.schema import ScreenSettings
from corpick.store.checksums import diagnose_corruption
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.replicas import REPORT_FILE, VALIDATION_FILE
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import IngestResult, ScoreResult
from corpick.store.summary import GainSummary


def check_settings(project: Project, run: Snapshot, *, is_tested: bool) -> None:
    """Raise if the languages or the exclusions of `project` differ from those of `run`.

    `is_tested` is false for a prefix of a ranking, to which the export applies new exclusions.
    """
    if "scores" not in run.table_names:
        raise InputError(f"{project.store} has no scores yet. Compute them with `corpick run`.")
    languages = run.get_result(ScoreResult).languages
    if languages != project.languages:
        raise InputError(
            "The languages have changed since the run: it had source = {}, target = {}, and the "
            "project has source = {}, target = {}. Restore them, or update the store with "
            "`corpick run`.".format(*languages, *project.languages)
        )
    if changes := list(_find_changed_exclusions(project, run, is_tested)):
        raise InputError(
            f"The run was made before {' and '.join(changes)}. Use the run's settings, or update "
            "the store with `corpick run`."
        )


def require_no_harm(project: Project, run: Snapshot) -> None:
    """Raise if `run` measured a significant BLEU loss from adding the selection."""
    test = run.get_summary().test
    gains: dict[str, GainSummary] = {"the test set's BLEU": test.selected} if test else {}
    if VALIDATION_FILE in run.records["publish"].files:
        validation = json.loads(run.get_file(VALIDATION_FILE).read_bytes())
        rows_by_system = {row["system"]: row for row in validation}
        has_domain = "domain" in rows_by_system
        if row := rows_by_system.get("domain+selected" if has_domain else "selected"):
            neural_gain = row["over"]["domain" if has_domain else "untouched"]["bleu"]
            gains["the neural model's BLEU"] = msgspec.convert(neural_gain, GainSummary)
    for metric, gain in gains.items():
        if gain.is_significant_loss:
            raise InputError(
                f"The selection makes translation worse: it lowers {metric} by "
                f"{-gain.gain:.2f}, which is significant. See {project.store / REPORT_FILE}. "
                "To export it anyway, add --allow-harm."
            )


def _find_changed_exclusions(project: Project, run: Snapshot, is_tested: bool) -> Iterator[str]:
    screen, ingest_result = project.settings.screen, run.get_result(IngestResult)
    exclusions = set(project.settings.select.never)
    run_exclusions = set(run.summary.select_settings.never if run.summary else ())
    digests = set(map(compute_fingerprint, screen.patterns))
    if is_tested:
        yield from (f"select.never named {name}" for name in sorted(exclusions - run_exclusions))
        if not digests.issubset(ingest_result.pattern_digests):
            yield "screen.patterns gained a pattern"
        if screen.personal_data and not ingest_result.excludes_personal_data:
            yield "screen.personal_data was set"
    yield from (
        f"select.never stopped naming {name}" for name in sorted(run_exclusions - exclusions)
    )
    if not digests.issuperset(ingest_result.pattern_digests):
        yield "screen.patterns lost a pattern"
    if screen.personal_data is False and ingest_result.excludes_personal_data:
        yield "screen.personal_data was set to false"
    if project.settings.pool.where != ingest_result.where:
        yield "pool.where was changed"


def check_model(project: Project, run: Snapshot, *, allow_harm: bool) -> dict[str, Any]:
    """Return the manifest fields of `run`'s model. Raise if it was trained on private text."""
    with diagnose_corruption(run.root):
        check_settings(project, run, is_tested=True)
        _require_no_private_domain_text(project, DomainPairs(project, run))
        _require_no_private_pool_text(project, run)
        if not allow_harm:
            require_no_harm(project, run)
        provenance = Provenance(project, run)
        for batch in iter_selection(run):
            provenance.add_pairs("pool", batch)
        return provenance.verify_and_describe({"allow_harm": True} if allow_harm else {})


def _require_no_private_domain_text(project: Project, domain: DomainPairs) -> None:
    settings, screen = project.settings, project.settings.screen
    if not (screen.personal_data or screen.patterns):
        return
    rows = domain.stored_text.filter(pc.field("use") == "train")
    counts = {"domain.train": _count_private_rows(screen, rows["source"], rows["target"])}
    if settings.domain.mono_target:  # the language model is trained on it, but no run stores it
        text = read_domain_subset(project, replace(settings.domain, train=None, mono=None))
        counts["domain.mono_target"] = _count_private_rows(screen, text.raw_text["mono_target"])
    for key, count in counts.items():
        if count:
            raise InputError(
                f"The model was trained on {count:,} rows of {key} that screen.personal_data or "
                "screen.patterns excludes. Delete those rows, and then use `corpick run`."
            )


def _require_no_private_pool_text(project: Project, run: Snapshot) -> None:
    screen = resolve_personal_data(project.settings.screen)
    if screen.personal_data and not run.get_result(IngestResult).excludes_personal_data:
        for rows in run.open_table("pairs").to_batches(["source", "target"]):
            if _count_private_rows(screen, *rows.columns):
                raise InputError(
                    "The model was trained on a pool with personal data. Update the store with "
                    "`corpick run`, or set screen.personal_data = false."
                )


def _count_private_rows(screen: ScreenSettings, *columns: Column) -> int:
    return len(get_privacy_reasons(screen, *columns).drop_null())
