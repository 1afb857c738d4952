"""The decoder on hand-worked cases, against exhaustive search, and on edge cases."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from corpick.models.ngram.backoff import LanguageModel, Ngrams
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import FEATURES, MOSES_WEIGHTS, Phrases, PhraseScores

LN10 = math.log(10)
WEIGHTS = np.array(MOSES_WEIGHTS)
UNKNOWN, BEGIN, END = RESERVED = "UNKNOWN", "BEGIN", "END"
UNPRUNED = SearchOptions(beam=10**12)


def build_language_model(ngrams):
    """Return a `LanguageModel` for `ngrams`, {words: (log10 probability, log10 back-off)}."""
    words = [*RESERVED, *sorted({ngram[-1] for ngram in ngrams} - set(RESERVED))]
    ids = {word: index for index, word in enumerate(words)}
    rows, orders = {(): 0}, []
    for size in range(1, max(map(len, ngrams)) + 1):
        keys = sorted(
            (rows[ngram[:-1]], ids[ngram[-1]], ngram) for ngram in ngrams if len(ngram) == size
        )
        context, word, grams = zip(*keys, strict=True)
        rows |= {ngram: row for row, ngram in enumerate(grams)}
        logs = np.array([ngrams[ngram] for ngram in grams], np.float32).T.copy()
        orders.append(Ngrams(np.array(context, np.uint32), np.array(word, np.uint32), *logs))
    return LanguageModel(pa.array(["<unk>", "<s>", "</s>", *words[3:]]), tuple(orders))


def build_table(rows):
    """Return phrases and scores for `rows` of (source, target, score), with zero reordering."""
    source, target, score = zip(*rows, strict=True)
    translation = np.repeat(np.array(score, np.float32)[:, None], 4, axis=1)
    scores = PhraseScores(
        np.ones(len(rows), bool), translation, np.zeros((len(rows), 6), np.float32)
    )
    return Phrases(pa.array(source), pa.array(target)), scores


def decode_sentences(model, phrases, scores, sentences, search=UNPRUNED, n_best=1, weights=WEIGHTS):
    decoder = PhraseDecoder(model, phrases, pa.array(sentences, pa.string()), search, 1)
    return decoder.translate(scores, weights, n_best)


def get_nonzero_features(values):
    return {name: value for name, value in zip(FEATURES, values, strict=True) if value}


HOUSE = build_language_model(
    {
        (UNKNOWN,): (-5, 0),
        (BEGIN,): (-99, -0.5),
        (END,): (-1, 0),
        ("red",): (-2, -1),
        ("house",): (-2, -1),
        ("home",): (-4, 0),
        (BEGIN, "red"): (-0.1, 0),
        ("red", "house"): (-0.2, 0),
        ("house", END): (-0.3, 0),
    }
)
PHRASES, SCORES = build_table(
    [("maison", "home", -0.5), ("maison", "house", -1), ("rouge", "red", -2)]
)


def test_a_swap_has_the_expected_features():
    reordering = -np.arange(18, dtype=np.float32).reshape(3, 6) / 100
    hypotheses = decode_sentences(
        HOUSE, PHRASES, replace(SCORES, reordering=reordering), ["maison rouge"]
    )
    assert hypotheses.text == ["red house"]
    assert get_nonzero_features(hypotheses.features[0]) == pytest.approx(
        {
            "language_model": -0.6 * LN10,
            "distortion": -(1 + 2),
            "word_penalty": -2,
            "phrase_penalty": 2,
            "previous_jump": -0.14,
            "previous_swap": -0.07,
            "next_swap": -0.16,
            **dict.fromkeys(FEATURES[-4:], -3),
        }
    )


@pytest.mark.parametrize(("limit", "text"), [(0, "house red"), (1, "house red"), (2, "red house")])
def test_distortion_limit_counts_the_jump_back(limit, text):
    hypotheses = decode_sentences(
        HOUSE, PHRASES, SCORES, ["maison rouge"], SearchOptions(distortion_limit=limit)
    )
    assert hypotheses.text == [text]


def test_table_limit_ranks_with_the_language_model_among_present_rows():
    decoder = PhraseDecoder(HOUSE, PHRASES, pa.array(["maison"]), SearchOptions(table_limit=1), 1)
    assert decoder.translate(SCORES, WEIGHTS, 5).text == ["house"]
    assert decoder.translate(SCORES, WEIGHTS * (np.arange(15) > 0), 5).text == ["home"]
    partial_scores = replace(SCORES, present=np.array([True, False, True]))
    assert decoder.translate(partial_scores, WEIGHTS, 5).text == ["home"]


def test_ties_are_broken_by_row_order():
    for first_target, second_target in itertools.permutations(["x", "y"]):
        phrases, scores = build_table([("a", first_target, -1), ("a", second_target, -1)])
        assert decode_sentences(HOUSE, phrases, scores, ["a"], n_best=2).text == [
            first_target,
            second_target,
        ]
        assert decode_sentences(
            HOUSE, phrases, scores, ["a"], SearchOptions(table_limit=1), 2
        ).text == [first_target]


@pytest.mark.parametrize("word", ["maison", "größe", "<s>", "</s>", "<unk>", "|||", "a\0b"])
def test_a_word_without_a_present_phrase_is_copied_as_plain_text(word):
    hypotheses = decode_sentences(
        HOUSE, PHRASES, replace(SCORES, present=np.zeros(3, bool)), [word]
    )
    assert hypotheses.text == [word]
    assert get_nonzero_features(hypotheses.features[0]) == pytest.approx(
        {
            "language_model": (-0.5 - 5 - 1) * LN10,
            "word_penalty": -1,
            "phrase_penalty": 1,
            "unknown_word": -100,
        }
    )


def test_empty_sentences_and_tables_are_decoded():
    hypotheses = decode_sentences(HOUSE, PHRASES, SCORES, ["", "rouge", ""], n_best=3)
    assert (hypotheses.sentence.tolist(), hypotheses.text) == ([0, 1, 2], ["", "red", ""])
    assert get_nonzero_features(hypotheses.features[0]) == pytest.approx(
        {"language_model": -1.5 * LN10}
    )
    assert decode_sentences(HOUSE, PHRASES, SCORES, []).features.shape == (0, len(FEATURES))
    no_phrases = Phrases(PHRASES.source[:0], PHRASES.target[:0])
    no_scores = PhraseScores(SCORES.present[:0], SCORES.translation[:0], SCORES.reordering[:0])
    assert decode_sentences(HOUSE, no_phrases, no_scores, ["red house"]).text == ["red house"]


def test_a_very_long_sentence_is_translated_completely():
    phrases, scores = build_table([("a", "red", -5), ("a", "home", -1), ("b", "house", -1)])
    hypotheses = decode_sentences(
        HOUSE, phrases, scores, [" ".join(["a b"] * 2_500)], SearchOptions(), n_best=3
    )
    assert hypotheses.text[0] == " ".join(["red house"] * 2_500)
    assert len(set(hypotheses.text)) == 3


@pytest.mark.parametrize("score", [-np.inf, np.nan, -1e30])
def test_scores_are_floored(score):
    hypotheses = decode_sentences(HOUSE, *build_table([("a", "red", score)]), ["a"])
    assert hypotheses.features[0, -4:].tolist() == [-100] * 4


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_decoding_is_invariant_to_weight_scale(scale):
    hypotheses = decode_sentences(HOUSE, PHRASES, SCORES, ["maison rouge"], weights=WEIGHTS * scale)
    assert hypotheses.text == ["red house"]


def replace_bigrams(**columns):
    arrays = {name: np.array(values, np.uint32) for name, values in columns.items()}
    return replace(HOUSE, orders=(HOUSE.orders[0], HOUSE.orders[1]._replace(**arrays)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": WEIGHTS[1:]}, "one weight"),
        ({"weights": WEIGHTS * np.nan}, "finite"),
        ({"n_best": 0}, "positive"),
        ({"search": SearchOptions(beam=0)}, "positive"),
        ({"search": SearchOptions(table_limit=0)}, "positive"),
        ({"search": SearchOptions(distortion_limit=-1)}, "distortion limit"),
        ({"search": SearchOptions(distortion_limit=21)}, "distortion limit"),
        ({"scores": replace(SCORES, present=SCORES.present[1:])}, "a row for each"),
        ({"scores": replace(SCORES, reordering=SCORES.translation)}, "six"),
        ({"phrases": replace(PHRASES, source=pa.array(["a", "b", "a"]))}, "adjacent"),
        ({"phrases": replace(PHRASES, target=PHRASES.target[1:])}, "one target"),
        ({"model": replace(HOUSE, orders=())}, "unigram"),
        ({"model": replace_bigrams(word=[3, 3])}, "equally long"),
        ({"model": replace_bigrams(word=[3, 3, 99])}, "out of range"),
        ({"model": replace_bigrams(context=[4, 3, 1])}, "sorted"),
    ],
)
def test_malformed_arrays_are_rejected(change, message):
    with pytest.raises(ValueError, match=message):
        decode_sentences(
            **{"model": HOUSE, "phrases": PHRASES, "scores": SCORES} | change, sentences=["a"]
        )


class RandomSystem:
    """A small random model, and a decoder for it that tries every derivation."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        array_rng = np.random.default_rng(seed)
        self.order = rng.randint(1, 5)
        self.ngrams = {(word,): (-3, 0) for word in RESERVED}
        for _ in range(30):
            line = (BEGIN, *rng.choices(["a", "v", "w", "x", "y", UNKNOWN], k=5), END)
            for start, size in itertools.product(range(7), range(1, self.order + 1)):
                ngram = line[start : start + size]
                backoff = rng.choice([0, rng.uniform(-1, 0.2)]) * (len(ngram) < self.order)
                self.ngrams[ngram] = rng.uniform(-3, 0), backoff
        self.rows = [
            (" ".join(source), " ".join(rng.choices("wxyz", k=rng.choice([0, 1, 1, 1, 2, 3, 6]))))
            for size in (1, 2, 3)
            for source in itertools.product("abc", repeat=size)
            for _ in range(rng.randint(0, 4 - size))
        ]
        row_count, score_count = len(self.rows), rng.randint(1, 5)
        self.phrases = Phrases(*map(pa.array, zip(*self.rows, strict=True)))
        log_scores = (
            -array_rng.exponential(size=(row_count, column_count)).astype(np.float32)
            for column_count in (score_count, 6)
        )
        self.scores = PhraseScores(array_rng.random(row_count) < 0.8, *log_scores)
        self.weights = array_rng.uniform(-0.3, 1, 11 + score_count)
        self.weights[4] = 0.02  # Low enough for copied words to compete.
        self.model = build_language_model(self.ngrams)

    def generate_sentence(self, length):
        return " ".join(self.rng.choices("aaabbbcccd", k=length))

    def score_ngram(self, ngram):
        if ngram in self.ngrams:
            return self.ngrams[ngram][0] * LN10
        return self.ngrams.get(ngram[:-1], (0, 0))[1] * LN10 + self.score_ngram(ngram[1:])

    def list_options(self, words):
        source = " ".join(words)
        rows = [row for row in np.flatnonzero(self.scores.present) if self.rows[row][0] == source]
        return [(row, self.rows[row][1]) for row in rows] or [(None, source)] * (len(words) == 1)

    def iter_derivations(self, words, uncovered, end, limit):
        """Yield each list of (start, stop, row, target) covering `uncovered` within `limit`."""
        if not uncovered:
            yield []
        for start, stop in itertools.combinations(range(len(words) + 1), 2):
            span = set(range(start, stop))
            if not span <= uncovered or abs(start - end) > limit:
                continue
            if start == min(uncovered) or stop - min(uncovered) <= limit:
                options = self.list_options(words[start:stop])
                suffixes = (
                    self.iter_derivations(words, uncovered - span, stop, limit) if options else []
                )
                for suffix, option in itertools.product(suffixes, options):
                    yield [(start, stop, *option), *suffix]

    def compute_features(self, derivation):
        text = [word for *_, target in derivation for word in target.split()]
        line = (BEGIN, *(word if (word,) in self.ngrams else UNKNOWN for word in text), END)
        features = np.zeros(len(self.weights))
        features[0] = sum(self.score_ngram(line[: index + 1]) for index in range(1, len(line)))
        features[2:4] = -len(text), len(derivation)
        last_start, last_stop, last_row = None, 0, None
        for start, stop, row, _ in derivation:
            orientation = 0 if start == last_stop else 1 if stop == last_start else 2
            features[1] -= abs(start - last_stop)
            if row is None:
                features[4] -= 100
            else:
                features[5 + orientation] += self.scores.reordering[row, orientation]
                features[11:] += self.scores.translation[row]
            if last_row is not None:
                features[8 + orientation] += self.scores.reordering[last_row, 3 + orientation]
            last_start, last_stop, last_row = start, stop, row
        return " ".join(text), features

    def search_exhaustively(self, sentence, limit):
        """Map each translation of `sentence` to its derivations' features, within `limit`."""
        words, features_by_text = sentence.split(), {}
        for derivation in self.iter_derivations(words, set(range(len(words))), 0, limit):
            text, features = self.compute_features(derivation)
            features_by_text.setdefault(text, []).append(features)
        return {text: np.array(rows) for text, rows in features_by_text.items()}


@pytest.mark.parametrize("seed", range(60))
def test_n_best_equals_exhaustive_search(seed):
    system = RandomSystem(seed)
    length, limit = [(3, 20), (4, 6), (5, 3), (5, 4), (6, 2), (7, 0)][seed % 6]
    sentence, weights = system.generate_sentence(length), system.weights
    features_by_text = system.search_exhaustively(sentence, limit)
    totals = {text: (rows @ weights).max() for text, rows in features_by_text.items()}
    search = replace(UNPRUNED, distortion_limit=limit)
    hypotheses = decode_sentences(
        system.model, system.phrases, system.scores, [sentence], search, 50, weights
    )
    assert len(set(hypotheses.text)) == len(hypotheses.text)
    expected = sorted(totals.values(), reverse=True)[:50]
    assert hypotheses.features @ weights == pytest.approx(expected, abs=1e-3)
    for text, features in zip(hypotheses.text, hypotheses.features, strict=True):
        assert features @ weights == pytest.approx(totals[text], abs=1e-3)
        assert np.abs(features_by_text[text] - features).max(axis=1).min() < 1e-3


@pytest.mark.parametrize("seed", range(12))
def test_the_smallest_beam_covers_each_word_once(seed):
    rng = random.Random(seed)
    words = [f"w{index}" for index in range(60)]
    spans = [
        " ".join(words[index : index + size]) for size in (2, 3, 40) for index in range(61 - size)
    ]
    phrases, scores = build_table([(span, span, -rng.random()) for span in rng.sample(spans, 30)])
    weights = np.random.default_rng(seed).normal(size=15) * (seed > 0)
    weights[1] = -abs(weights[1])  # Rewards jumps.
    search = SearchOptions(beam=1, distortion_limit=[2, 6, 20][seed % 3])
    (text,) = decode_sentences(HOUSE, phrases, scores, [" ".join(words)], search, 1, weights).text
    assert sorted(text.split()) == sorted(words)


@pytest.mark.parametrize("seed", range(5))
def test_results_depend_on_no_thread_count_other_sentence_or_earlier_call(seed):
    system = RandomSystem(seed)
    sentences = [system.generate_sentence(length % 25) for length in range(60)]
    search, scores, weights = SearchOptions(beam=8), system.scores, system.weights
    single_results = [
        decode_sentences(system.model, system.phrases, scores, [sentence], search, 7, weights)
        for sentence in sentences
    ]
    for threads in 1, 2, 5:
        decoder = PhraseDecoder(system.model, system.phrases, pa.array(sentences), search, threads)
        decoder.translate(replace(scores, present=~scores.present), -weights)
        hypotheses = decoder.translate(scores, weights, 7)
        assert hypotheses.sentence.tolist() == [
            index for index, result in enumerate(single_results) for _ in result.text
        ]
        assert hypotheses.text == [text for result in single_results for text in result.text]
        assert np.array_equal(
            hypotheses.features, np.concatenate([result.features for result in single_results])
        )
