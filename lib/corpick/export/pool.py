"""Reads the pool pairs of an export, and warns if they are empty or untested."""

from collections.abc import Callable

from corpick.errors import InputError
from corpick.export import orders
from corpick.export.consistency import require_no_harm
from corpick.export.request import ExportRequest
from corpick.io.writers.base import RecordBatches
from corpick.settings import Project, Size
from corpick.settings.values import Limit
from corpick.store.replicas import REPORT_FILE
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import IngestResult

type WarningCallback = Callable[[str], None]


def read_pool_pairs(
    project: Project, run: Snapshot, request: ExportRequest, warn: WarningCallback
) -> RecordBatches:
    """Return a lazy iterator of the pool pairs for `request`. Errors are raised eagerly."""
    if not request.top and run.summary is None:
        raise InputError(
            f"{project.store} has no selection yet. Create one with `corpick run`, or export the "
            "ranking with --top."
        )
    if size := request.top or request.curve:
        order = "screened" if request.screened else "top" if request.top else "curve"
        return _read_ranking(project, run, order, size, warn)
    if not (request.control or request.allow_harm):
        require_no_harm(project, run)
    selection, report_path = run.get_summary().selected, project.store / REPORT_FILE
    if not selection.pairs:
        control_note = ", and so is its control" if request.control else ""
        warn(f"The selection is empty{control_note}. See {report_path} for the cause and fixes.")
    elif selection.is_unproven and not request.control:
        warn(f"The selection is unproven: no gain was shown for it. See {report_path}.")
    if request.control:
        return _read_control(run, request.control, warn)
    return orders.iter_selection(run)


def _read_ranking(
    project: Project, run: Snapshot, order: str, size: Size, warn: WarningCallback
) -> RecordBatches:
    ingest_result, excluded_corpora = run.get_result(IngestResult), project.settings.select.never
    if order == "screened" and "screened" not in run.table_names:
        raise InputError(f"{project.store} is not screened yet. `corpick run` screens it.")
    if unknown_corpora := set(excluded_corpora) - set(ingest_result.corpora):
        raise InputError(f"select.never: the store has no corpus {min(unknown_corpora)}.")
    limit = size.to_limit(ingest_result.kept)
    if order == "screened":
        pair_count, word_count = orders.measure_top_pairs(run, order, Limit(), excluded_corpora)
        if pair_count < limit.pairs and word_count < limit.words:
            warn(
                f"Only {pair_count:,} pairs have passed screening, which is less than {size}. A "
                "run screens just the pairs that its rankings offer: for more, raise "
                "select.budget and run again."
            )
    return orders.iter_top_pairs(run, order, limit, excluded_corpora)


def _read_control(run: Snapshot, name: str, warn: WarningCallback) -> RecordBatches:
    """Return the control `name`: a prefix of that order, filtered by `run`'s `select.never`."""
    summary = run.get_summary()
    result, never = (summary.dev or {}).get(name), summary.select_settings.never
    limit = Limit(words=(result or summary.selected).words)
    if not result and limit.words:
        warn(f"The run tested no control {name}. The export has the selection's word count.")
    if result and orders.measure_top_pairs(run, name, limit, never) != (result.pairs, result.words):
        warn(
            f"The control {name} was tested before the pool last changed. The export is sampled by "
            "the same method from the current pool. `corpick run --rebuild` tests it again."
        )
    return orders.iter_top_pairs(run, name, limit, never)
