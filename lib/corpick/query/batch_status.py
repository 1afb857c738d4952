"""Explains the selection status of each batch from a run's trials."""

from itertools import groupby
from typing import Any

from corpick.store.stage_results import ALWAYS_BATCH
from corpick.store.summary import Summary

type Row = dict[str, Any]


class BatchFateExplainer:
    """Explains each batch's status. `trials` has the rows of the table `trials`, in order."""

    def __init__(self, summary: Summary, trials: list[Row]) -> None:
        self._select, self._selected = summary.select_settings, summary.selected
        self._is_tested = bool(summary.dev)
        self._trials: dict[int, dict[int, Row]] = {}
        for trial in trials:
            self._trials.setdefault(trial["batch"], {})[trial["dev_set"]] = trial
        self._dev_sets = {trial["dev_set"] for trial in trials}
        streaks = groupby(trials, lambda trial: (trial["dev_set"], trial["verdict"] == "refused"))
        refusal_counts = (len([*streak]) for (_, is_refused), streak in streaks if is_refused)
        self._max_refusal_streak = max(refusal_counts, default=0)

    def get_trials(self, batch: int | None) -> list[Row]:
        """Return the last trial of `batch` on each dev set."""
        return [] if batch is None else list(self._trials.get(batch, {}).values())

    def explain_selected_pair(self, batch: int | None) -> str:
        """Return why a selected pair of `batch` is in the selection."""
        if batch == ALWAYS_BATCH:
            return "selected: select.always takes its corpus whole"
        trials = self.get_trials(batch)
        if not trials or not all(trial["accepted"] for trial in trials):
            return "selected: its rank is within the size to select, though no trial favoured it"
        if self._selected.proven is False:
            return "selected: its batch did no visible harm, but its gain is unproven"
        return "selected: its batch was accepted"

    def explain_unselected_pair(self, batch: int) -> str:
        """Return why an unselected pair of `batch` is not in the selection."""
        trials = self.get_trials(batch)
        failed_trials = [trial for trial in trials if not trial["accepted"]]
        if any(trial["verdict"] == "refused" for trial in failed_trials):
            return "refused: its batch did harm in its trial, or gained too little for its size"
        if failed_trials:
            return "refused: its batch was held, and no later trial proved a gain"
        if batch == ALWAYS_BATCH or (trials and len(trials) == len(self._dev_sets)):
            return f"cut: its batch was accepted, but {self._limit_name} has no room left for it"
        scope = " on every dev set" if trials else ""
        return f"not tried{scope}: {self._untried_reason}"

    @property
    def _limit_name(self) -> str:
        if self._selected.stopped_by == "size":
            return "select.size"
        return "select.budget" if self._select.budget else "the default budget"

    @property
    def _untried_reason(self) -> str:
        """The reason that a batch had no trial: a size limit or `select.patience`."""
        stopped_by, max_refusals = self._selected.stopped_by, self._select.patience
        if stopped_by == "size" or not self._is_tested:
            return f"better-ranked pairs fill {self._limit_name}"
        if stopped_by != "budget" and self._max_refusal_streak >= max_refusals > 0:
            return (
                "the trials had stopped, as several batches in a row were refused (select.patience)"
            )
        return f"its batch did not fit {self._limit_name}"
