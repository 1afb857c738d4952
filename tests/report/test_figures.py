"""The report's own figures, against plain Python, NumPy and sacreBLEU."""

import json
import random
from collections import Counter
from itertools import pairwise

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import sacrebleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from corpick.query.batch_status import BatchFateExplainer
from corpick.report.privacy import PrivacyPolicy
from corpick.report.sections.funnel import build_funnel
from corpick.report.sections.samples import RowSampler
from corpick.report.sections.scores import compute_histogram
from corpick.report.sections.sentences import compute_effects
from corpick.report.sections.words import count_unknown_words
from corpick.settings.schema import ScreenSettings
from corpick.store.summary import decode_summary
from report.builders import build_summary

SYSTEMS = ("baseline", "selected")
PRIVACY = PrivacyPolicy(ScreenSettings())


def test_the_funnel_accounts_for_every_row_and_samples_each_loss(case):
    batches = {row["pair_id"]: row["batch"] for row in case.read_rows("batches")}
    selected_rows = [row for row in case.read_rows("selected") if row["batch"] == 1]
    pending_ids = sorted(pair_id for pair_id, batch in batches.items() if batch == 3)[:4]
    offers = [row for row in case.read_rows("offers") if batches.get(row["pair_id"], 0) < 5]
    case.set_rows("selected", selected_rows[2:])
    case.set_rows("offers", offers)
    batch_rows = [
        row
        for row in case.read_rows("batches")
        if row["batch"] < 5 and row["pair_id"] not in pending_ids
    ]
    case.set_rows("batches", batch_rows)
    case.summary["selected"] |= {"batches": [1], "pairs": len(selected_rows) - 2}
    case.summary["offered"]["pairs"] = len(offers)
    status_by_id = {row["pair_id"]: row["reason"] for row in case.read_rows("screened")}
    status_by_id |= {
        pair_id: {1: "in", 2: "refused"}.get(batch, "not tried")
        for pair_id, batch in batches.items()
        if batch < 5
    }
    status_by_id |= dict.fromkeys(pending_ids, "pending") | {
        row["pair_id"]: "cut" for row in selected_rows[:2]
    }
    status_by_location = {
        (row["file"], row["line"]): status_by_id.get(row["pair_id"], "not offered")
        for row in case.read_rows("pairs")
    }
    status_by_location |= {
        (row["file"], row["line"]): row["reason"] for row in case.read_rows("rejected")
    }
    trials = [
        {"batch": batch, "dev_set": 0, "verdict": verdict, "accepted": verdict == "accepted"}
        for batch, verdict in enumerate(["accepted", "refused"], 1)
    ]

    sampler = RowSampler(case.snapshot.connect_duckdb(), PRIVACY)
    steps = build_funnel(sampler, case.snapshot.get_summary(), trials)
    for step, next_step in pairwise(steps):
        assert step.count - sum(loss.count for loss in step.losses) == next_step.count
    counts = {}
    for loss in (loss for step in steps for loss in step.losses):
        (status,) = {status_by_location[row.file, row.line] for row in loss.samples}
        assert status == (loss.reason or loss.description.partition(":")[0])
        counts[status] = loss.count
        assert len(loss.samples) == min(3, loss.count)
    assert counts | {"in": steps[-1].count} == Counter(status_by_location.values())
    assert {"not offered", "refused", "not tried", "pending", "cut"} <= set(counts)
    assert [status_by_location[row.file, row.line] for row in steps[-1].samples] == ["in"] * 8


@pytest.mark.parametrize(
    ("stopped_by", "refusal_count", "budget", "cause"),
    [
        ("quality", 3, None, "the trials had stopped"),
        (None, 3, {"amount": 5, "unit": "%"}, "the trials had stopped"),
        ("quality", 2, {"amount": 5, "unit": "%"}, "did not fit select.budget"),
        ("budget", 0, None, "did not fit the default budget"),
        ("size", 3, None, "fill select.size"),
    ],
)
def test_untried_batch_has_exactly_one_cause(stopped_by, refusal_count, budget, cause):
    summary = build_summary()
    summary["selected"]["stopped_by"] = stopped_by
    summary["settings"]["select"]["budget"] = budget
    verdicts = ["refused", "accepted", *["refused"] * refusal_count]
    trials = [
        {"batch": batch, "dev_set": 0, "verdict": verdict}
        for batch, verdict in enumerate(verdicts, 1)
    ]
    status = BatchFateExplainer(decode_summary(summary), trials).explain_unselected_pair(9)
    assert status.startswith("not tried: ") and cause in status and " or " not in status


def test_unknown_words_are_those_that_no_training_pair_has(case, default_run):
    def count_words(lines):
        tokens = (token for line in lines for token in Tokenizer13a()(line.lower()).split())
        return Counter(token for token in tokens if any(letter.isalpha() for letter in token))

    case.set_rows(
        "selected", sorted(case.read_rows("selected"), key=lambda row: row["position"])[:2]
    )
    expected = count_words(source.replace("\0", " ") for source, _ in default_run.test)
    domain_words = count_words(
        line.replace("\0", " ") for line in case.domain.train["source"].to_pylist()
    )
    selected_words = count_words(row["source"] for row in case.read_rows("selected"))
    result = count_unknown_words(case.domain, case.snapshot.open_table("selected"), "qaa", PRIVACY)
    assert result.words == expected
    assert result.before == {
        word: count for word, count in expected.items() if word not in domain_words
    }
    assert result.after == {
        word: count for word, count in expected.items() if word not in domain_words + selected_words
    }
    assert result.learnt and result.missing


def test_sentence_effect_equals_the_sacrebleu_loss_from_reverting_it(case):
    old_lines, new_lines = map(
        json.loads(case.snapshot.get_file("translations.json").read_bytes()).get, SYSTEMS
    )
    old_lines[:3], new_lines[:3] = new_lines[:3], old_lines[:3]
    references = case.domain.test["target"].to_pylist()

    def compute_bleu(lines):
        return sacrebleu.corpus_bleu(lines, [references], lowercase=True).score

    effects = [
        compute_bleu(new_lines)
        - compute_bleu([*new_lines[:index], old_lines[index], *new_lines[index + 1 :]])
        for index in range(len(new_lines))
    ]
    result = compute_effects(
        case.domain.test, {"baseline": old_lines, "selected": new_lines}, "qab", PRIVACY
    )
    assert (result.better_count, result.worse_count) == (
        sum(effect > 0 for effect in effects),
        sum(effect < 0 for effect in effects),
    )
    assert [sentence.effect for sentence in result.gained] == pytest.approx(sorted(effects)[:-6:-1])
    assert result.lost[0].effect == pytest.approx(min(effects))
    for sentence in result.gained + result.lost:
        assert sentence.effect == pytest.approx(effects[sentence.row - 1])
        assert "".join(text for text, _ in sentence.after) == new_lines[sentence.row - 1]


def test_chinese_diff_is_character_level():
    test = pa.table({"source": ["Open the file first"], "target": ["请先打开文件"]})
    translations = {"baseline": ["请先关闭文件"], "selected": ["请先打开文件"]}
    (sentence,) = compute_effects(test, translations, "zh", PRIVACY).gained
    assert sentence.after == [("请先", False), ("打开", True), ("文件", False)]


@pytest.mark.parametrize("method", ["ced", "perplexity"])
@pytest.mark.parametrize("spread", [0, 1])
def test_histogram_equals_numpy_histogram(method, spread):
    rng = random.Random(1)
    values = np.array([rng.gauss(3, spread) for _ in range(5000)] + [30])
    values = 10**values if method == "perplexity" else values
    database = duckdb.connect()
    database.register("scores", pa.table({"score": [*values, np.inf, np.nan, None]}))
    database.register("selected", pa.table({"score": values[:100]}))
    result = compute_histogram(database, method)
    for name, scores in (("pool", values), ("selection", values[:100])):
        assert result.fractions[name] == pytest.approx(
            np.histogram(scores, result.edges)[0] / len(scores)
        )
        assert result.fractions[name].sum() >= 0.99
    assert result.medians["pool"] == pytest.approx(np.median(values), rel=0.02)
    assert result.edges[-1] < values.max() and len(result.edges) <= 42
