"""Explains which rule or trial determined a pair's selection status."""

from typing import Any

import pyarrow.compute as pc

from corpick.query.batch_status import BatchFateExplainer
from corpick.query.explain import PairMatch
from corpick.query.reasons import SET_ASIDE_REASONS, explain_rejection
from corpick.screening.reasons import describe_reason
from corpick.store.snapshot import Snapshot

PENDING = "pending: it waits until enough new pairs fill a batch"


class FateExplainer:
    """Explains each pair's status by the settings that `run` recorded, not the current ones."""

    def __init__(self, run: Snapshot) -> None:
        self._batches: BatchFateExplainer | None = None
        self._max_offered_score: float | None = None
        if summary := run.summary:
            self._select = summary.select_settings
            trials = run.open_table("trials").to_table().sort_by("trial").to_pylist()
            self._batches = BatchFateExplainer(summary, trials)
            has_score_position = pc.field("score_position").is_valid()
            offers = run.open_table("offers").to_table(columns=["score"], filter=has_score_position)
            self._max_offered_score = pc.max(offers["score"]).as_py()

    def get_trials(self, pair: PairMatch) -> list[dict[str, Any]]:
        """Return the last trial of `pair.batch` on each dev set."""
        return self._batches.get_trials(pair.batch) if self._batches else []

    def explain_fate(self, pair: PairMatch) -> str:
        """Return the selection status of `pair`, formatted as "status: cause"."""
        if reason := pair.origins[0].reason:
            status = "set aside" if reason in SET_ASIDE_REASONS else f"rejected as {reason}"
            return f"{status}: {explain_rejection(reason)}"
        if not self._batches:
            return "undecided: the pool is scored, but `corpick run` has made no selection"
        if pair.selected:
            return self._batches.explain_selected_pair(pair.batch)
        if excluded_corpora := pair.corpora & set(self._select.never):
            return f"excluded: select.never names {min(excluded_corpora)}, which contains it"
        if pair.screened:
            return f"screened out as {pair.screened}: {describe_reason(pair.screened)}"
        if pair.batch is not None:
            return self._batches.explain_unselected_pair(pair.batch)
        return PENDING if pair.offered else f"not offered: {self._explain_not_offered(pair)}"

    def _explain_not_offered(self, pair: PairMatch) -> str:
        settings, max_score = self._select, self._max_offered_score
        if (pair.source_words or 0) < settings.min_words:
            return f"its source has fewer words than select.min_words, {settings.min_words}"
        is_in_range = max_score is not None and pair.score is not None and pair.score < max_score
        if is_in_range and settings.corpus_cap:
            return "better-scored pairs of its corpus fill select.corpus_cap"
        cap_clause = " and select.corpus_cap" if settings.corpus_cap else ""
        limit = "select.budget" if settings.budget else "the top part that it offers"
        cause = f"no ranking has it within {limit}{cap_clause}"
        if max_score is None:
            return cause
        return f"{cause}; the score ranking offers scores up to {max_score:.3f}"
