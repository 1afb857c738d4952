"""The check before publishing: a run that is worse than the published run is withheld."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from corpick.errors import WithheldError
from corpick.pipeline.executor.context import Context
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.phrase_based.dev_comparison import compare_dev_bleu
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import IngestResult, ReadResult, SelectResult

MIN_SELECTION_RATIO = 0.6
"""After a loss of pool rows, the smallest accepted ratio of selected to published pairs."""
ACCEPT_ALL = 100
"""The value of `select.max_drop` that turns off both checks."""
_MAX_LISTED_CORPORA = 10


@dataclass(frozen=True)
class _InputChanges:
    """How a run's files and settings differ from the published run's."""

    shrunken_corpora: dict[str, tuple[int, int]]
    """The published and the current row count of each corpus that is missing or shorter."""
    lost_ratio: float
    """The lost rows' share of the published pool or of its selection, whichever is larger."""
    domain_files: list[str]
    """Each in-domain setting whose content changed, with its files."""
    setting_keys: list[str]
    """The other changed settings. `pool.paths` counts only if an entry was removed from it."""

    def format_causes(self) -> str:
        corpora = sorted(self.shrunken_corpora.items(), key=lambda item: item[1][1] - item[1][0])
        causes = [
            f"the corpus {name} shrank from {old_count:,} to {new_count:,} rows"
            if new_count
            else f"the corpus {name} ({old_count:,} rows) is missing or empty"
            for name, (old_count, new_count) in corpora[:_MAX_LISTED_CORPORA]
        ]
        if len(corpora) > _MAX_LISTED_CORPORA:
            causes.append(f"{len(corpora) - _MAX_LISTED_CORPORA:,} more corpora lost rows")
        causes += [f"{name} changed" for name in self.domain_files + self.setting_keys]
        if not causes:
            return "No corpus lost rows, so check the pool files that were added or edited."
        return f"Since that run, {'; '.join(causes)}."


def check_regression(context: Context, published: Snapshot) -> dict[str, Any] | None:
    """Raise `WithheldError` for a regression from `published`. Return any accepted loss.

    `select.max_drop` is in no fingerprint, so an accepted run is not checked again without it.
    """
    if context.workspace.is_purge:
        return None
    max_drop = context.workspace.inputs.project.settings.select.max_drop
    summary, pair_count = published.get_summary(), context.get_result(SelectResult).pairs
    run_number, published_count = summary.run, summary.selected.pairs
    changes, bleu = _find_input_changes(context, published), compare_dev_bleu(context, published)
    is_significant_loss = bool(bleu and bleu["significant"] and bleu["gain"] < 0)
    # If settings changed too, the lost rows must be enough to explain a smaller selection.
    has_lost_rows = changes.lost_ratio > (1 - MIN_SELECTION_RATIO if changes.setting_keys else 0)
    is_collapse = has_lost_rows and pair_count < MIN_SELECTION_RATIO * published_count
    regressions = []
    if is_collapse and (max_drop or 0) < ACCEPT_ALL:
        regressions.append(f"its selection fell from {published_count:,} to {pair_count:,} pairs")
    if bleu and (is_significant_loss if max_drop is None else -bleu["gain"] > max_drop):
        limit = "a significant loss" if max_drop is None else f"over select.max_drop = {max_drop:g}"
        regressions.append(f"it loses {-bleu['gain']:.2f} BLEU on the dev set, {limit}")
    if regressions:
        raise WithheldError(
            f"This run was withheld, and run {run_number} stays published: "
            f"{', and '.join(regressions)}. {changes.format_causes()} Correct the cause and run "
            f"again, or accept this run by running once with --set select.max_drop={ACCEPT_ALL}."
        )
    if not (bleu and is_significant_loss):
        return None
    context.add_warning(
        f"Translation got worse: this run loses {-bleu['gain']:.2f} BLEU on the dev set against "
        f"run {run_number}, which select.max_drop accepted. `corpick diff` shows what changed, and "
        f"`corpick rollback PROJECT {run_number}` restores that run."
    )
    return {"run": run_number} | bleu


def _find_input_changes(context: Context, published: Snapshot) -> _InputChanges:
    summary, inputs = published.get_summary(), context.workspace.inputs
    has_removed_entry = _has_removed_entry(context, published)
    removed = _list_removed_corpora(inputs, published) if has_removed_entry else set()
    corpora = _find_shrunken_corpora(context, published, removed)
    lost_rows = sum(before - after for before, after in corpora.values())
    lost_pairs = sum(
        summary.selected.corpora.get(name, 0) * (1 - after / before)
        for name, (before, after) in corpora.items()
    )
    lost_ratio = max(lost_rows / summary.pool.read, lost_pairs / max(1, summary.selected.pairs))
    changed_keys = {
        key
        for stage, record in published.records.items()
        if record.fingerprint and stage != "publish"
        for key, _ in record.settings.items() ^ context.store.records[stage].settings.items()
    }
    domain_keys = {key for key in changed_keys if key.startswith("domain.")}
    domain_files = [
        f"{key} ({', '.join(inputs.format_path(file.paths[0]) for file in files[:3])})"
        for key in sorted(domain_keys)
        if (files := inputs.list_files(key))  # a dev set that is set aside has no file
    ]
    setting_keys = sorted(changed_keys - domain_keys) + ["pool.paths"] * has_removed_entry
    return _InputChanges(corpora, lost_ratio, domain_files, setting_keys)


def _has_removed_entry(context: Context, published: Snapshot) -> bool:
    # The summary may mask a private path, so a change is detected by the fingerprint.
    old_settings, new_settings = published.records["publish"].settings, context.record.settings
    if old_settings.get("pool.paths") == new_settings["pool.paths"]:
        return False
    entries = context.workspace.inputs.project.settings.pool.paths
    paths = {path for entry in entries for path in entry.path}
    published_entries = published.get_summary().settings["pool"]["paths"]
    return any(not paths.issuperset(entry["path"]) for entry in published_entries)


def _list_removed_corpora(inputs: Inputs, published: Snapshot) -> set[str]:
    """Return the corpora of `published` that no path, directory or glob of the pool covers."""
    names = set(published.get_summary().pool.corpora)
    if "read" not in published.records:  # a damaged run has only its summary
        return names
    project, read = inputs.project, published.get_result(ReadResult)
    paths = [path for entry in project.settings.pool.paths for path in entry.path]
    patterns = [inputs.format_path(str(project.resolve_path(path))) for path in paths]
    for name, corpus in read.corpora.items():
        file = PurePath(corpus.file)
        if any(path.full_match(pattern) for path in (file, *file.parents) for pattern in patterns):
            names -= set(read.get_corpus_names(name))
    return names


def _find_shrunken_corpora(
    context: Context, published: Snapshot, removed: set[str]
) -> dict[str, tuple[int, int]]:
    """Return old and new sizes of shrunken corpora, except `removed` or renamed (same size)."""
    old = {name: counts.read for name, counts in published.get_summary().pool.corpora.items()}
    new = {name: counts.read for name, counts in context.get_result(IngestResult).corpora.items()}
    added_sizes = Counter(row_count for name, row_count in new.items() if name not in old)
    corpora = {}
    for name, row_count in old.items():
        if name not in new and (name in removed or added_sizes[row_count] > 0):
            added_sizes[row_count] -= 1
        elif new.get(name, 0) < row_count:
            corpora[name] = row_count, new.get(name, 0)
    return corpora
