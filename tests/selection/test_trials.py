"""The trial loop and the gates, with a judge whose batches fix or break known sentences."""

import random

import pytest

from corpick.metrics.base import Metric
from corpick.metrics.significance import Gain
from corpick.selection.batching import RankRange, compute_range_ends, group_ranges
from corpick.selection.gates import TrialEvidence, decide_no_worse, decide_noise_aware
from corpick.selection.judge import Judge, TrialBatch
from corpick.selection.sizing import is_still_improving, iter_curve_points
from corpick.selection.trials import (
    TrialPolicy,
    count_valid_trials,
    get_accepted_batches,
    try_batches,
)
from corpick.settings.values import Limit

CORRECT, WRONG, SENTENCE_COUNT = "a b c d e f g h", "a b c d e f g x", 400
BLEU = Metric("bleu", [CORRECT] * SENTENCE_COUNT, "de")
UNLIMITED_POLICY = TrialPolicy(decide_noise_aware, Limit(), max_refusals=0, pool_pair_count=1000)


class ToggleJudge(Judge):
    """Each batch toggles the sentences that `changes` lists for it. Even ones start correct."""

    def __init__(self, changes):
        super().__init__(BLEU)
        self.changes, self.translation_count = changes, 0

    def translate(self, batches):
        self.translation_count += 1
        correct_indices = set(range(0, SENTENCE_COUNT, 2))
        for batch in batches:
            correct_indices ^= set(self.changes[batch.number])
        return [[CORRECT if index in correct_indices else WRONG for index in range(SENTENCE_COUNT)]]


def list_toggles(start, fixed_count, broken_count=0):
    """Return the indices of wrong sentences to fix and of correct sentences to break."""
    fixed_indices = range(2 * start + 1, 2 * (start + fixed_count), 2)
    return [*fixed_indices, *range(2 * start, 2 * (start + broken_count), 2)]


def run_trials(changes, gate=decide_noise_aware, pair_count=10, budget=None, max_refusals=0):
    batches = [TrialBatch(index, pair_count, 10 * pair_count) for index in range(len(changes))]
    policy = TrialPolicy(gate, budget or Limit(), max_refusals, 1000)
    return list(try_batches(batches, ToggleJudge(changes), policy))


def get_accepted_numbers(trials):
    return get_accepted_batches([(trial.batch.number, trial.verdict) for trial in trials])


def get_verdicts(changes, **options):
    return [trial.verdict for trial in run_trials(changes, **options)]


def test_the_no_worse_gate_accepts_a_tie_and_refuses_a_loss():
    trials = run_trials([list_toggles(0, 1), list_toggles(5, 0, 1), []], gate=decide_no_worse)
    assert [trial.verdict for trial in trials] == ["accepted", "refused", "accepted"]
    assert trials[2].score == trials[0].score


def test_insignificant_gains_are_held_until_their_sum_is_significant():
    arguments = (0, 3, 1), (10, 0, 20), (40, 3, 1), (50, 12, 1)
    trials = run_trials([list_toggles(*toggles) for toggles in arguments])
    assert [trial.verdict for trial in trials] == ["held", "refused", "held", "accepted"]
    assert get_accepted_numbers(trials) == {0, 2, 3} and get_accepted_numbers(trials[:3]) == set()


def test_small_losses_are_held_until_their_sum_exceeds_the_standard_error():
    changes = [list_toggles(index * 10, 4, 6) for index in range(3)]
    assert get_verdicts(changes) == ["held", "held", "refused"]


def run_trial_with_fold(dev_toggles, fold_toggles):
    judge = ToggleJudge([dev_toggles])
    judge.folds = [ToggleJudge([fold_toggles])]
    (trial,) = try_batches([TrialBatch(0, 10, 100)], judge, UNLIMITED_POLICY)
    return trial


def test_a_fold_proves_a_gain_that_is_insignificant_on_the_dev_set_alone():
    (without_fold,), with_fold = (
        run_trials([list_toggles(0, 6, 2)]),
        run_trial_with_fold(list_toggles(0, 6, 2), list_toggles(0, 14, 2)),
    )
    assert (without_fold.verdict, with_fold.verdict) == ("held", "accepted")
    assert (with_fold.score, with_fold.sentence_count) == (without_fold.score, 2 * SENTENCE_COUNT)


def test_a_significant_dev_loss_is_refused_despite_a_gain_on_a_fold():
    assert run_trial_with_fold(list_toggles(0, 0, 20), list_toggles(0, 150)).verdict == "refused"


def test_an_open_ended_budget_applies_only_until_a_gain_is_proven():
    def count_trials(changes):
        batches = [TrialBatch(index, 10, 0) for index in range(len(changes))]
        policy = TrialPolicy(decide_noise_aware, Limit(pairs=20), 0, 1000, open_ended=True)
        return len(list(try_batches(batches, ToggleJudge(changes), policy)))

    assert count_trials([list_toggles(0, 40), list_toggles(50, 40), list_toggles(100, 40)]) == 3
    assert count_trials([list_toggles(0, 1), list_toggles(5, 1), list_toggles(100, 40)]) == 2


@pytest.mark.parametrize(("fixed_count", "share", "expected"), [(30, 0.2, True), (2, 0.2, False)])
def test_is_still_improving_requires_a_gain_from_the_last_doubling(fixed_count, share, expected):
    batches = [TrialBatch(0, 10, 0), TrialBatch(1, 20, 0), TrialBatch(2, 40, 0)]
    judge = ToggleJudge(
        [list_toggles(0, 40), list_toggles(50, 40), list_toggles(100, fixed_count, 1)]
    )
    assert is_still_improving(judge, batches, {0, 1, 2}, share) == expected
    assert not is_still_improving(judge, batches, {0, 1}, share)


def test_after_a_proven_gain_negative_and_zero_gains_are_refused():
    changes = [list_toggles(0, 40), list_toggles(50, 0, 20), [], list_toggles(100, 8, 8)]
    assert get_verdicts(changes) == ["accepted", "refused", "refused", "accepted"]


def test_a_larger_batch_needs_a_larger_gain():
    assert get_verdicts([list_toggles(0, 8)], pair_count=10) == ["accepted"]
    assert get_verdicts([list_toggles(0, 8)], pair_count=900) == ["held"]


def test_the_false_acceptance_rate_on_noise_is_at_most_five_percent():
    rng, accepted_counts = random.Random(0), {decide_noise_aware: 0, decide_no_worse: 0}
    for _ in range(25):
        changes = [rng.sample(range(SENTENCE_COUNT), 40) for _ in range(4)]
        for gate in accepted_counts:
            accepted_counts[gate] += len(get_accepted_numbers(run_trials(changes, gate=gate)))
    assert accepted_counts[decide_noise_aware] <= 5 < 25 < accepted_counts[decide_no_worse]


@pytest.mark.parametrize("first_share", [0.002, 0.01])
def test_a_sequence_of_zero_gain_batches_is_proven_in_at_most_five_percent_of_runs(first_share):
    rng, standard_error = random.Random(0), 0.2

    def is_proven():
        total_gain, variance, merged_share = 0.0, 0.0, 0.0
        for share in (first_share * factor for factor in (1, 1, 2, 2, 4, 4, 1)):
            marginal = Gain(rng.gauss(0, standard_error), 0, 0, 1, standard_error)
            cumulative = Gain(
                total_gain + marginal.gain, 0, 0, 1, (variance + standard_error**2) ** 0.5
            )
            verdict = decide_noise_aware(
                TrialEvidence(marginal, cumulative, marginal, share, merged_share, proven=False)
            )
            if verdict == "accepted":
                return True
            if verdict == "held":
                total_gain, variance, merged_share = (
                    cumulative.gain,
                    cumulative.standard_error**2,
                    merged_share + share,
                )
        return False

    assert 0 < sum(is_proven() for _ in range(4000)) <= 200


def test_is_still_improving_excludes_the_gain_of_fixed_batches():
    fixed_batch, batches = TrialBatch(2, 10, 0), [TrialBatch(0, 10, 0), TrialBatch(1, 20, 0)]
    judge = ToggleJudge([list_toggles(0, 40), list_toggles(100, 30), list_toggles(100, 30)])
    assert is_still_improving(judge, batches, {0, 1}, 0.2)
    assert not is_still_improving(judge, batches, {0, 1}, 0.2, [fixed_batch])


def test_trials_stop_after_consecutive_refusals():
    changes = [list_toggles(150, 0, 20), list_toggles(0, 40), [], [], list_toggles(50, 40)]
    assert get_verdicts(changes, max_refusals=2) == ["refused", "accepted", "refused", "refused"]


@pytest.mark.parametrize("budget", [Limit(pairs=25), Limit(words=250)])
def test_a_refused_batch_does_not_count_against_the_budget(budget):
    assert get_accepted_numbers(
        run_trials(
            [list_toggles(0, 40), [], list_toggles(50, 40), list_toggles(100, 40)], budget=budget
        )
    ) == {0, 2}


@pytest.mark.parametrize("seed", range(3))
def test_resuming_from_any_trial_gives_the_same_trials(seed):
    rng = random.Random(seed)
    changes = [
        list_toggles(25 * index, rng.randint(0, 15), rng.randint(0, 15)) for index in range(7)
    ]
    batches = [TrialBatch(index, rng.randint(5, 30), 0) for index in range(len(changes))]
    policy = TrialPolicy(decide_noise_aware, Limit(pairs=70), 2, 1000)
    expected = list(try_batches(batches, ToggleJudge(changes), policy))
    for split_index in range(1, len(expected) + 1):
        history = [(trial.batch, trial.verdict) for trial in expected[:split_index]]
        untried_batches = [
            batch for batch in batches if batch not in (tried_batch for tried_batch, _ in history)
        ]
        resumed_trials = try_batches(untried_batches, ToggleJudge(changes), policy, history=history)
        assert [(trial.batch, trial.evidence) for trial in resumed_trials] == [
            (trial.batch, trial.evidence) for trial in expected[split_index:]
        ]


def test_a_late_batch_is_tried_despite_the_budget_and_max_refusals():
    batches = [TrialBatch(index, 10, 0) for index in range(3)]
    batches.append(TrialBatch(3, 99, 0, late=True, within_budget=True))
    judge = ToggleJudge([list_toggles(50, 0, 20)] * 3 + [list_toggles(0, 40)])
    trials = try_batches(batches, judge, TrialPolicy(decide_noise_aware, Limit(pairs=50), 2, 1000))
    assert [trial.batch.number for trial in trials] == [0, 1, 3]


def test_range_sizes_grow_geometrically():
    assert compute_range_ends(150, 4, 2) == [10, 30, 70, 150]
    assert compute_range_ends(100, 4, 1) == [25, 50, 75, 100]
    assert compute_range_ends(2, 4, 2) == [1, 2] and compute_range_ends(0, 4, 2) == []


def test_the_curve_reuses_the_translations_of_the_trials():
    judge = ToggleJudge([list_toggles(0, 40), list_toggles(50, 40), list_toggles(100, 0, 40)])
    batches = [TrialBatch(index, 10, 100) for index in range(3)]
    trials = list(try_batches(batches, judge, UNLIMITED_POLICY))
    points = list(
        iter_curve_points(
            batches, get_accepted_numbers(trials), get_accepted_numbers(trials), judge
        )
    )
    assert [point["quality"] for point in points[1:]] == [trial.score for trial in trials]
    assert [point["selected"] for point in points] == [True, True, True, False]
    assert judge.translation_count == 4


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ({1: 10, 2: 5, 3: 40}, 3),
        ({1: 10, 2: 4, 3: 10}, 1),
        ({1: 10, 2: 10}, 2),
        ({2: 10, 3: 10}, 0),
    ],
)
def test_trials_are_valid_until_a_batch_has_lost_over_half_its_pairs(sizes, expected):
    assert count_valid_trials([(1, 10), (2, 10), (3, 10)], sizes) == expected


def test_ranges_merge_up_to_the_minimum_size_but_not_across_the_budget():
    sizes = [(0, True, 3), (1, True, 3), (2, True, 9), (3, True, 1), (3, False, 4)]
    ranges = [
        RankRange(turn, within_budget, pair_count, 0) for turn, within_budget, pair_count in sizes
    ]
    assert list(group_ranges(ranges[::-1], Limit(5))) == [ranges[:2], ranges[2:4]]
    assert list(group_ranges(ranges, Limit(5), allow_pending=False)) == [
        ranges[:2],
        ranges[2:4],
        ranges[4:],
    ]
    assert list(group_ranges(ranges, Limit(0, 0))) == [[rank_range] for rank_range in ranges]


@pytest.mark.parametrize(
    ("fixed_counts", "verdict"), [((20, 20, 20), "accepted"), ((0, 0, 60), "held")]
)
def test_a_gain_under_only_one_seed_is_not_proven(fixed_counts, verdict):
    class SeededJudge(Judge):
        def translate(self, batches):
            return [
                ToggleJudge([list_toggles(0, count)]).translate(batches)[0]
                for count in fixed_counts
            ]

    (trial,) = try_batches(
        [TrialBatch(0, 10, 100)],
        SeededJudge(BLEU),
        UNLIMITED_POLICY,
    )
    assert trial.verdict == verdict
