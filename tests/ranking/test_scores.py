import math
from typing import get_args

import kenlm
import numpy as np
import pyarrow as pa
import pytest

from corpick import Ranker
from corpick.ranking.registry import GREEDY_RANKERS, RANKERS
from corpick.ranking.training import compute_scores, restore_ranker
from corpick.settings.schema import RankingName
from rankings import build_pair_batch, build_text_column, fit_ranker


def test_ranking_name_literal_lists_every_ranker():
    assert set(get_args(RankingName)) == {*RANKERS, *GREEDY_RANKERS}


def score_pairs(method, files, pairs):
    return RANKERS[method].with_model_files(files).score(pairs)


class SharedWords(Ranker):
    def fit(self, domain, pool):
        self.words = set(domain["source"].to_pylist())

    def score(self, pairs):
        return [-(text in self.words) for text in pairs["source"].to_pylist()]


def test_ranker_that_defines_only_fit_and_score_is_restored_from_its_pickle(tmp_path):
    raw_text = {"source": build_text_column(["a"])}, None
    files = fit_ranker(SharedWords(), tmp_path, [], get_raw_text=lambda: raw_text)
    pairs = pa.record_batch({"source": ["a", "b"], "target": ["x", "y"]})
    assert compute_scores(restore_ranker(SharedWords(), files), pairs).tolist() == [-1, 0]


def test_scores_follow_their_formulas(tmp_path):
    domain = {
        "source": build_text_column(["a b", "a b c"]),
        "target": build_text_column(["x y", "x y"]),
    }
    first_sample = pa.table(
        {"source_tokens": ["d e", "a d e", "b b b"], "target_tokens": ["v w", "x w", "y"]}
    )
    second_sample = pa.table({"source_tokens": ["b d d d d"], "target_tokens": ["y v v v"]})
    files, samples = {}, (first_sample, second_sample)
    for method in ("ced", "perplexity"):
        files |= fit_ranker(method, tmp_path, [], domain=domain, get_pool_samples=lambda: samples)
    models = {name.removesuffix(".arpa"): kenlm.Model(path) for name, path in files.items()}
    assert all(
        "b" in models[f"source-{name}"] and "c" not in models[f"source-{name}"]
        for name in ("domain", "first")
    )

    sides = {"source": "a b q", "target": "x q"}
    tokens = {f"{side}_tokens": [line] * 2 for side, line in sides.items()}
    rows = pa.record_batch(tokens | {"in_first_sample": [False, True]})
    expected = np.log2(
        [
            [
                models[f"{side}-domain"].perplexity(line)
                / models[f"{side}-{sample_name}"].perplexity(line)
                for sample_name in ("first", "second")
            ]
            for side, line in sides.items()
        ]
    )
    assert score_pairs("ced", files, rows) == pytest.approx(expected.sum(axis=0))
    assert score_pairs("ced_source", files, rows) == pytest.approx(expected[0])
    assert score_pairs("perplexity", files, rows)[0] == pytest.approx(
        models["perplexity"].perplexity("a b q")
    )


def test_dsir_weights_match_manual_calculation(tmp_path):
    # The domain has a, b and "a b" once each. The pool has a twice, and b, c, "a b" and "a c".
    files = fit_ranker("dsir", tmp_path, ["a b"], pool=["a b", "a c"])
    dsir = RANKERS["dsir"].with_model_files(files)
    weights = dsir.compute_log_weights(pa.array(["a", "", "a b", "c", "q"]))
    assert weights == pytest.approx([0, 0, 2 * math.log(2), math.log(6e-8), 0], abs=1e-6)


def test_dsir_ranks_a_pair_first_in_proportion_to_its_weight(tmp_path):
    files = fit_ranker("dsir", tmp_path, ["a b"], pool=["a b", "a c"])
    scores = score_pairs("dsir", files, build_pair_batch(["a", "a b"] * 3000))
    assert np.mean(scores[1::2] < scores[0::2]) == pytest.approx(4 / 5, abs=0.02)


def test_random_scores_are_uniform():
    counts, _ = np.histogram(score_pairs("random", {}, build_pair_batch([""] * 4000)), 4, (0, 1))
    assert counts == pytest.approx([1000] * 4, abs=90)
