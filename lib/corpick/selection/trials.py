"""The trial loop: add a batch, translate the dev set, and keep or discard the batch."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from corpick.selection.batching import sum_batch_sizes
from corpick.selection.gates import Gate, GateVerdict, TrialEvidence
from corpick.selection.judge import Judge, TrialBatch
from corpick.settings.values import Limit

type TrialHistory = Sequence[tuple[TrialBatch, GateVerdict]]


@dataclass(frozen=True)
class Trial:
    batch: TrialBatch
    score: float
    sentence_count: int
    evidence: TrialEvidence
    verdict: GateVerdict
    seconds: float


@dataclass(frozen=True)
class TrialPolicy:
    """Decides which batches are tried and which are kept."""

    gate: Gate
    budget: Limit
    max_refusals: int
    """`select.patience`: the consecutive refusals that stop the trials. With 0 they never stop."""
    pool_pair_count: int
    open_ended: bool = False
    """Whether the selection may exceed `budget` once a gain is proven."""

    def should_try(self, batch: TrialBatch, history: TrialHistory) -> bool:
        verdicts = [verdict for tried, verdict in history if not tried.late][-self.max_refusals :]
        if verdicts.count("refused") == self.max_refusals > 0 and not batch.late:
            return False
        if batch.within_budget or (self.open_ended and _is_proven(history)):
            return True
        return self.budget.can_fit(*sum_batch_sizes([*_get_merged_batches(history), batch]))


def try_batches(
    batches: Iterable[TrialBatch],
    judge: Judge,
    policy: TrialPolicy,
    fixed: Sequence[TrialBatch] = (),
    history: TrialHistory = (),
) -> Iterator[Trial]:
    """Yield a trial for each of `batches` that `policy` allows: Banerjee (2013), Algorithm 1.

    The `fixed` batches are in every system. `history` lists the earlier trials to resume from.
    """
    for batch in batches:
        if not policy.should_try(batch, history):
            continue
        start_time, merged = time.perf_counter(), _get_merged_batches(history)
        baseline, candidate = [*fixed, *merged], [*fixed, *merged, batch]
        evidence = TrialEvidence(
            marginal=judge.measure_gain(baseline, candidate),
            cumulative=judge.measure_gain(fixed, candidate),
            marginal_on_dev=judge.measure_dev_gain(baseline, candidate),
            batch_share=batch.pair_count / policy.pool_pair_count,
            merged_share=sum_batch_sizes(merged)[0] / policy.pool_pair_count,
            proven=_is_proven(history),
        )
        verdict = policy.gate(evidence)
        history = [*history, (batch, verdict)]
        score, sentence_count = judge.compute_score(candidate), judge.count_sentences(candidate)
        seconds = time.perf_counter() - start_time
        yield Trial(batch, score, sentence_count, evidence, verdict, seconds)


def _get_merged_batches(history: TrialHistory) -> list[TrialBatch]:
    return [batch for batch, verdict in history if verdict != "refused"]


def _is_proven(history: TrialHistory) -> bool:
    return any(verdict == "accepted" for _, verdict in history)


def count_valid_trials(trials: Sequence[tuple[int, int]], sizes: Mapping[int, int]) -> int:
    """Return how many leading trials are still valid after a refresh.

    `trials` lists (batch number, pair count), and `sizes` the current counts. A
    verdict depends on earlier ones, so losing over half a batch's pairs invalidates later trials.
    """
    is_valid = [2 * sizes.get(number, 0) >= pair_count for number, pair_count in trials]
    return [*is_valid, False].index(False)


def get_accepted_batches(verdicts: Sequence[tuple[int, GateVerdict]]) -> set[int]:
    """Return the numbers of the batches that were accepted, or held until a later one was."""
    ends = (count for count, (_, verdict) in enumerate(verdicts, 1) if verdict == "accepted")
    return get_unrefused_batches(verdicts[: max(ends, default=0)])


def get_unrefused_batches(verdicts: Sequence[tuple[int, GateVerdict]]) -> set[int]:
    """Return the numbers of the batches that were accepted or held."""
    return {number for number, verdict in verdicts if verdict != "refused"}
