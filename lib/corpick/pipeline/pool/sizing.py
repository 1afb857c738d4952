"""From the trials' verdicts to the selection: its size, its stop reason and any further rounds."""

from dataclasses import dataclass, replace

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.limits import get_selection_budget, require_always_fits
from corpick.pipeline.pool.selected_pairs import scan_batches
from corpick.selection import sizing
from corpick.selection.batching import is_size_reached, sum_batch_sizes
from corpick.selection.gates import is_gain_proven
from corpick.selection.judge import Judge, TrialBatch
from corpick.settings.values import Limit
from corpick.spark.top_k import take_top
from corpick.store.stage_results import ALWAYS_BATCH, BatchResult, OfferResult, SelectResult


@dataclass(frozen=True)
class TrialVerdicts:
    batches: list[TrialBatch]
    tried: list[TrialBatch]
    accepted: set[int]
    """The numbers of the batches that the gate admits to the selection."""
    proven: bool

    def get_batches(self, batch_ids: set[int]) -> list[TrialBatch]:
        return [batch for batch in self.batches if batch.number in batch_ids]

    def is_last_batch_accepted(self) -> bool:
        """Return whether the last tried batch was accepted, ignoring the small `late` batches."""
        batch_ids = [batch.number for batch in self.tried if not batch.late]
        return self.accepted.issuperset(batch_ids[-1:])


def get_batches(context: Context) -> list[TrialBatch]:
    """Return the result of the stage `batch`, in trial order."""
    return [
        TrialBatch(item.number, item.pairs, item.words, item.weight, item.late, not item.reserve)
        for item in context.get_result(BatchResult).batches
    ]


def is_open_ended(context: Context) -> bool:
    """Return whether a proven selection may grow while it gains: the default gate and no budget."""
    return context.settings.select.gate == "noise_aware" and not context.settings.select.budget


def build_selection(context: Context, verdicts: TrialVerdicts, judge: Judge | None) -> SelectResult:
    """Return the selection that follows from `verdicts`. `judge` is None if nothing was tried."""
    settings, offers = context.settings.select, context.get_result(OfferResult)
    always, size = verdicts.get_batches({ALWAYS_BATCH}), None
    if settings.size:
        require_always_fits("size", settings.size, offers.pool_pairs, sum_batch_sizes(always))
        requested = settings.size.to_limit(offers.pool_pairs)
        budget = settings.budget.to_limit(offers.pool_pairs) if settings.budget else Limit()
        size = Limit(min(requested.pairs, budget.pairs), min(requested.words, budget.words))
        selection = _select_to_size(context, verdicts, size)
        is_budget_full = selection.pairs >= budget.pairs or budget.words < requested.words
        if selection.stopped_by == "size" and is_budget_full and selection.pairs < requested.pairs:
            selection = replace(selection, stopped_by="budget")
    else:
        selection = _select_within_budget(context, verdicts)
    is_proven = verdicts.proven
    if judge and (size or settings.gate != "noise_aware"):
        whole_ids = {number for number in selection.batches if number != selection.cut_batch}
        gain = judge.measure_gain(always, verdicts.get_batches(whole_ids))
        is_proven = is_gain_proven(gain, selection.pairs / offers.pool_pairs)
    extra_rounds = 0 if offers.exhausted else _count_extra_rounds(context, verdicts, judge, size)
    return replace(selection, proven=is_proven, rounds_wanted=offers.rounds + extra_rounds)


def _select_to_size(context: Context, verdicts: TrialVerdicts, size: Limit) -> SelectResult:
    """Fill `size` with accepted and then unaccepted batches, truncating the last one."""
    batches = sizing.take_until_size(size, verdicts.batches, verdicts.accepted)
    ids, totals = sorted(batch.number for batch in batches), sum_batch_sizes(batches)
    if size.can_fit(*totals):
        is_full = is_size_reached(size, batches)
        return SelectResult(ids, None, *totals, stopped_by="size" if is_full else "pool")
    (pair_count, word_count), cut_batch = sum_batch_sizes(batches[:-1]), batches[-1].number
    prefix = _truncate_batches(context, [cut_batch], size.reduce_by(pair_count, word_count))
    ids = [batch_id for batch_id in ids if batch_id != cut_batch or prefix.pairs]
    totals = pair_count + prefix.pairs, word_count + prefix.words
    return SelectResult(ids, prefix.last_pair, *totals, cut_batch=cut_batch, stopped_by="size")


def _select_within_budget(context: Context, verdicts: TrialVerdicts) -> SelectResult:
    """Select the accepted batches, truncated by priority if a refresh exceeded the budget."""
    budget, batch_ids = _get_effective_budget(context, verdicts), sorted(verdicts.accepted)
    totals = sum_batch_sizes(verdicts.get_batches(verdicts.accepted))
    if not budget.can_fit(*totals):
        return replace(_truncate_batches(context, batch_ids, budget), stopped_by="budget")
    untried_ids = {batch.number for batch in verdicts.batches if batch not in verdicts.tried}
    if verdicts.is_last_batch_accepted():
        if context.get_result(OfferResult).exhausted and untried_ids <= {ALWAYS_BATCH}:
            return SelectResult(batch_ids, None, *totals, stopped_by="pool")
        if budget != Limit():
            return SelectResult(batch_ids, None, *totals, stopped_by="budget")
    return SelectResult(batch_ids, None, *totals, stopped_by="quality")


def _get_effective_budget(context: Context, verdicts: TrialVerdicts) -> Limit:
    return Limit() if verdicts.proven and is_open_ended(context) else get_selection_budget(context)


def _truncate_batches(context: Context, batch_ids: list[int], limit: Limit) -> SelectResult:
    """Select as many pairs of the batches `batch_ids` as fit `limit`, in priority order."""
    top_rows = take_top(scan_batches(context, batch_ids), "priority", limit)
    for last_row in (
        top_rows.map(lambda rows: rows[-1:]).collect().sort_by("position")[-1:].to_pylist()
    ):
        last_pair = last_row["priority"], last_row["pair_id"]
        return SelectResult(batch_ids, last_pair, last_row["position"], last_row["words"])
    return SelectResult([], None, 0, 0)


def _count_extra_rounds(
    context: Context, verdicts: TrialVerdicts, judge: Judge | None, size: Limit | None
) -> int:
    """Return the number of extra rounds to offer, if `size` is not reached or gains continue."""
    if size and not is_size_reached(size, verdicts.batches):
        return sizing.count_required_doublings(size, verdicts.batches)
    if size and is_size_reached(size, verdicts.get_batches(verdicts.accepted)):
        return 0
    offers = context.get_result(OfferResult)
    pair_count, word_count = sum_batch_sizes(verdicts.batches)
    pair_count += sum(context.get_result(BatchResult).pending.values())
    has_capacity = get_selection_budget(context).can_fit(pair_count + 1, word_count)
    if pair_count < offers.pairs and has_capacity and verdicts.is_last_batch_accepted():
        return 1
    if not judge or _get_effective_budget(context, verdicts) != Limit():
        return 0
    pool_fraction = min(offers.pairs, offers.pool_pairs - offers.pairs) / offers.pool_pairs
    always_batches = verdicts.get_batches({ALWAYS_BATCH})
    return int(
        sizing.is_still_improving(
            judge, verdicts.tried, verdicts.accepted, pool_fraction, always_batches
        )
    )
