"""The optimisers' parts against brute force, and the whole loop against a known optimum."""

from itertools import combinations, pairwise

import numpy as np
import pyarrow as pa
import pytest
from sacrebleu.metrics import BLEU

from corpick.models.phrase_based.nbest import NBestLists
from corpick.models.phrase_based.optimisers import run_line_search
from corpick.models.phrase_based.table import FEATURES, MOSES_WEIGHTS, Hypotheses
from corpick.models.phrase_based.tuning import tune_weights
from corpick.native import _tuning

SACREBLEU = BLEU(tokenize="none", effective_order=True)
INITIAL_WEIGHTS = np.array(MOSES_WEIGHTS)
UNKNOWN = FEATURES.index("unknown_word")
METHODS = ["mert", "mira"]


def generate_n_best(rng, make_features):
    """Return 6 sentences' n-best lists of 1 to 7 rows, using `make_features(row_count)`."""

    def generate_line(min_length):
        return " ".join(rng.choice(["a", "b", "größer"], rng.integers(min_length, 9)))

    references = [generate_line(4) for _ in range(6)]
    sentence = np.repeat(np.arange(6, dtype=np.int32), rng.integers(1, 8, 6))
    values = make_features(len(sentence)).astype(np.float32)
    hypotheses = Hypotheses(sentence, [generate_line(0) for _ in sentence], values)
    return hypotheses, references, NBestLists.from_hypotheses(hypotheses, pa.array(references))


def find_best_rows(lists, scores):
    return [begin + np.argmax(scores[begin:end]) for begin, end in pairwise(lists.offsets)]


def test_statistics_equal_sacrebleu():
    rng = np.random.default_rng(0)
    for _ in range(20):
        hypotheses, references, lists = generate_n_best(rng, lambda rows: np.zeros((rows, 1)))
        for row, sentence in enumerate(hypotheses.sentence):
            score = SACREBLEU.sentence_score(hypotheses.text[row], [references[sentence]])
            expected = [score.sys_len, score.ref_len, *score.counts, *score.totals]
            assert lists.statistics[row].tolist() == expected


def test_merging_keeps_each_distinct_hypothesis_once_with_its_sentence():
    def build_lists(*rows):
        sentence, text, value = zip(*rows, strict=True)
        hypotheses = Hypotheses(np.int32(sentence), list(text), np.float32(value)[:, None])
        return NBestLists.from_hypotheses(hypotheses, pa.array(["a", "a"]))

    original_lists = build_lists((0, "a", 2), (1, "a", 2))
    merged = original_lists.merge(build_lists((0, "a", 1), (0, "a", 2), (1, "a", 2), (1, "b", 2)))
    expected = build_lists((0, "a", 2), (0, "a", 1), (1, "a", 2), (1, "b", 2))
    assert merged.offsets.tolist() == [0, 2, 4]
    assert merged.features.tolist() == expected.features.tolist()
    assert merged.statistics.tolist() == expected.statistics.tolist()


def list_interval_midpoints(intercepts, slopes, max_step):
    lines = zip(intercepts, slopes, strict=True)
    crossings = [
        (intercept - other_intercept) / (other_slope - slope)
        for (intercept, slope), (other_intercept, other_slope) in combinations(lines, 2)
        if slope != other_slope
    ]
    edges = np.unique(np.clip([-max_step, max_step, *crossings], -max_step, max_step))
    return [(low + high) / 2 for low, high in pairwise(edges) if high - low > 1e-5]


@pytest.mark.parametrize("ties", [False, True])
def test_line_search_finds_every_bleu_that_brute_force_does(ties):
    rng = np.random.default_rng(1)

    def generate_values(count):
        return rng.integers(-2, 3, (count, 5)) * 1.0 if ties else rng.normal(size=(count, 5))

    for _ in range(30):
        hypotheses, references, lists = generate_n_best(rng, generate_values)
        weights, direction = generate_values(2)
        intercepts, slopes = lists.features @ weights, lists.features @ direction
        steps, bleu = run_line_search(lists, weights, direction, 3.0)
        actual = [tuple(find_best_rows(lists, intercepts + step * slopes)) for step in steps]
        midpoints = list_interval_midpoints(intercepts, slopes, 3.0)
        assert set(actual) == {
            tuple(find_best_rows(lists, intercepts + step * slopes)) for step in midpoints
        }
        texts = [[hypotheses.text[row] for row in rows] for rows in actual]
        assert bleu == pytest.approx(
            [SACREBLEU.corpus_score(text, [references]).score for text in texts]
        )


def run_reference_mira(lists, sentence_order, weights, tunable, max_step):
    best_rows = find_best_rows(lists, lists.features @ weights)
    for sentence in sentence_order:
        rows = slice(*lists.offsets[sentence : sentence + 2])
        sums = 1 + lists.sum_statistics(np.delete(best_rows, sentence)) + lists.statistics[rows]
        gains, features = (
            sums[:, 1] * lists.compute_bleu(sums) / 100,
            lists.features[rows].astype(float),
        )
        scores = features @ weights
        hope, fear = np.argmax(scores + gains), np.argmax(scores - gains)
        loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear])
        update = (features[hope] - features[fear]) * tunable
        if loss > 0 and update.any():
            weights = weights + min(max_step, loss / (update @ update)) * update
        best_rows[sentence] = rows.start + np.argmax(scores)
        yield weights


@pytest.mark.parametrize("max_step", [0.01, 10.0])
def test_mira_follows_the_update_rule(max_step):
    rng = np.random.default_rng(2)
    *_, lists = generate_n_best(rng, lambda rows: rng.normal(size=(rows, 5)))
    arguments = rng.integers(6, size=25), rng.normal(size=5), np.arange(5) != 1, max_step
    weight_history = _tuning.run_mira(lists.offsets, lists.features, lists.statistics, *arguments)
    assert weight_history == pytest.approx(np.array(list(run_reference_mira(lists, *arguments))))
    assert not np.allclose(weight_history[-1], weight_history[0])


class SyntheticDecoder:
    """Ranks 300 hypotheses per sentence. `optimal_weights` orders them by error count."""

    def __init__(self, length=12):
        rng = np.random.default_rng(3)
        self.optimal_weights = INITIAL_WEIGHTS + rng.normal(scale=0.4, size=len(INITIAL_WEIGHTS))
        self.features = rng.normal(scale=3, size=(80, 300, len(INITIAL_WEIGHTS))).astype(np.float32)
        ranks = (-self.features @ self.optimal_weights).argsort().argsort()
        self.errors = np.minimum(length, np.log2(1 + ranks).astype(int))
        words = [f"w{position}" for position in range(length)]
        self.texts = [
            " ".join(["?"] * error_count + words[error_count:]) for error_count in range(length + 1)
        ]
        self.references = pa.array([self.texts[0]] * 80)
        self.calls = []

    def __call__(self, weights, n_best):
        self.calls.append(weights.copy())
        columns = (-self.features @ weights).argsort()[:, :n_best]
        sentence = np.repeat(np.arange(80, dtype=np.int32), columns.shape[1])
        rows = sentence, columns.ravel()
        return Hypotheses(
            sentence,
            [self.texts[error_count] for error_count in self.errors[rows]],
            self.features[rows],
        )

    def compute_bleu(self, weights):
        return SACREBLEU.corpus_score(self(weights, 1).text, [self.references.to_pylist()]).score


@pytest.mark.parametrize("method", METHODS)
def test_tuning_approaches_a_known_optimum_and_preserves_the_scale(method):
    decoder = SyntheticDecoder()
    tuned = tune_weights(decoder, decoder.references, INITIAL_WEIGHTS, method, 6)
    assert len(decoder.calls) == len(tuned.history) <= 7
    assert tuned.history == pytest.approx(
        [decoder.compute_bleu(weights) for weights in list(decoder.calls)]
    )
    assert tuned.bleu == max(tuned.history) == pytest.approx(decoder.compute_bleu(tuned.weights))
    assert tuned.history[0] < 80
    assert tuned.bleu > 93
    assert tuned.weights[UNKNOWN] == INITIAL_WEIGHTS[UNKNOWN]
    assert np.linalg.norm(tuned.weights) == pytest.approx(np.linalg.norm(INITIAL_WEIGHTS))
    repeated = tune_weights(decoder, decoder.references, INITIAL_WEIGHTS, method, 6)
    assert (repeated.weights.tolist(), repeated.history) == (tuned.weights.tolist(), tuned.history)


@pytest.mark.parametrize("method", METHODS)
def test_references_with_no_four_gram_can_be_tuned_on(method):
    decoder = SyntheticDecoder(length=3)
    tuned = tune_weights(decoder, decoder.references, INITIAL_WEIGHTS, method, 3)
    assert tuned.bleu > tuned.history[0] + 10


@pytest.mark.parametrize("method", METHODS)
def test_divergence_falls_back_to_the_initial_weights(method):
    decoder = SyntheticDecoder()

    def decode_with_negated_weights(weights, n_best):
        return decoder(weights if np.array_equal(weights, INITIAL_WEIGHTS) else -weights, n_best)

    tuned = tune_weights(
        decode_with_negated_weights, decoder.references, INITIAL_WEIGHTS, method, 2
    )
    assert tuned.weights.tolist() == INITIAL_WEIGHTS.tolist()
    assert tuned.bleu == tuned.history[0] > max(tuned.history[1:])


@pytest.mark.parametrize("method", METHODS)
def test_tuning_stops_without_alternative_hypotheses(method):
    decoder = SyntheticDecoder()
    tuned = tune_weights(
        lambda weights, _: decoder(weights, 1), decoder.references, INITIAL_WEIGHTS, method, 9
    )
    assert len(decoder.calls) == 1
    assert tuned.weights.tolist() == INITIAL_WEIGHTS.tolist()


def test_zero_rounds_only_score_the_initial_weights():
    decoder = SyntheticDecoder()
    tuned = tune_weights(decoder, decoder.references, INITIAL_WEIGHTS, "mira", 0)
    assert tuned.history == pytest.approx([decoder.compute_bleu(INITIAL_WEIGHTS)])


def test_invalid_arguments_are_rejected():
    decoder = SyntheticDecoder()
    with pytest.raises(ValueError, match="out of range"):
        tune_weights(decoder, decoder.references[:5], INITIAL_WEIGHTS, "mert", 1)
    with pytest.raises(ValueError, match="at least one hypothesis"):
        tune_weights(decoder, pa.array(["a"] * 81), INITIAL_WEIGHTS, "mert", 1)
    features = np.zeros((2, len(INITIAL_WEIGHTS)), np.float32)
    for offsets in [], [0, 3], [1, 2], [0, 0, 2]:
        with pytest.raises(ValueError, match="offsets"):
            _tuning.compute_upper_envelope(
                np.int64(offsets), features, INITIAL_WEIGHTS, INITIAL_WEIGHTS, 1.0
            )
