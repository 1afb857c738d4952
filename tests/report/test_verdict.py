"""The verdict claims no more than the figures support."""

import msgspec
import pytest

from corpick.report.decision.verdict import build_neural_verdict, build_verdict
from corpick.report.labels import format_trial_result
from corpick.report.sections.trials import _describe_outcome
from corpick.report.text import format_percent
from corpick.report.validation import ValidationRow
from corpick.store.summary import decode_summary
from report.builders import build_gain, build_summary

IMPROVES = "The selection improves translation"


@pytest.mark.parametrize(
    ("gain", "verdict", "expected"),
    [
        (0.7, "accepted", "gain +0.70 ± 0.98, accepted"),
        (-0.7, "accepted", "gain -0.70 ± 0.98, accepted, as that loss may be noise"),
        (-7, "accepted", "gain -7.00 ± 0.98, accepted despite that loss"),
        (-7, "refused", "gain -7.00 ± 0.98, refused"),
        (0.1, "refused", "refused, as the evidence for that gain is too weak for its size"),
        (-0.1, "held", "held, as no gain is proven yet"),
    ],
)
def test_trial_verdict_that_contradicts_the_gain_has_a_reason(gain, verdict, expected):
    assert format_trial_result(gain, 0.98, verdict).endswith(expected)


def build_tested_summary(gain, pair_count=100, **leads):
    test = {"sentences": 500, "signature": "", "baseline": {"bleu": 20}}
    test["selected"] = gain | {"bleu": 20 + gain["gain"]}
    for name, lead in leads.items():
        test[name] = build_gain(2) | {"bleu": 22, "selection_over_it": lead}
    return build_summary(pair_count, test=test)


def decode_neural_verdict(rows):
    return build_neural_verdict(msgspec.convert(rows, list[ValidationRow]))


@pytest.mark.parametrize(
    ("summary", "tone", "headline", "finding"),
    [
        (build_tested_summary(build_gain(2, True)), "good", IMPROVES, "No control was run"),
        (
            build_tested_summary(
                build_gain(2, True), random=build_gain(1.5, True), pool=build_gain(-0.1, False)
            ),
            "good",
            IMPROVES,
            "trails the whole pool by 0.10 BLEU, which may be noise",
        ),
        (
            build_tested_summary(build_gain(2, True), random=build_gain(0.3, False)),
            "unsure",
            f"{IMPROVES}, but a random sample may do as well",
            "leads a random sample by 0.30 BLEU, which may be noise",
        ),
        (
            build_tested_summary(
                build_gain(2, True), random=build_gain(0, False), top=build_gain(-1.5, True)
            ),
            "unsure",
            f"{IMPROVES}, but the top of the ranking does better",
            "level with a random sample. The selection trails the top of the ranking by 1.50",
        ),
        (
            build_tested_summary(build_gain(0.4, False)),
            "unsure",
            "The selection shows no clear gain",
            "may be noise",
        ),
        (
            build_tested_summary(build_gain(9, False)),
            "unsure",
            "The selection shows no clear gain",
            "larger test set",
        ),
        (
            build_tested_summary(build_gain(-2, True)),
            "bad",
            "The selection makes translation worse",
            "That loss is",
        ),
        (
            build_tested_summary(build_gain(0, False), pair_count=0, pool=build_gain(-2, True)),
            "unsure",
            "Nothing was selected",
            "whole pool changes test BLEU by +2.00",
        ),
    ],
)
def test_headline_follows_the_gain_and_the_controls(summary, tone, headline, finding):
    verdict = build_verdict(decode_summary(summary))
    assert (verdict.tone, verdict.headline) == (tone, headline)
    assert finding in " ".join(verdict.findings)


@pytest.mark.parametrize(
    ("verdict", "accepted", "selected", "outcome"),
    [
        ("accepted", True, True, "accepted"),
        ("accepted", True, False, "dropped by another dev set"),
        ("held", True, True, "held, then kept"),
        ("held", False, False, "held, then dropped"),
        ("refused", False, False, "refused"),
        ("refused", False, True, "refused, but fills select.size"),
    ],
)
def test_trial_outcome_describes_the_batch_status(verdict, accepted, selected, outcome):
    assert (
        _describe_outcome({"verdict": verdict, "accepted": accepted, "dev_set": 1}, selected)
        == outcome
    )


def test_gain_only_on_near_copies_has_an_unsure_tone():
    summary = build_tested_summary(build_gain(2, True))
    novel = {
        "sentences": 200,
        "baseline": {"bleu": 9},
        "selected": build_gain(-1, False) | {"bleu": 8},
    }
    summary["test"]["novel"] = novel
    verdict = build_verdict(decode_summary(summary))
    assert verdict.tone == "unsure" and "only of sentences that are close" in verdict.headline
    assert "200 test sentences with no near copy" in verdict.findings[1]
    assert "from 9.00 to 8.00" in verdict.findings[1]
    summary["test"]["novel"] = None
    assert (
        "Every test sentence has a near copy" in build_verdict(decode_summary(summary)).findings[1]
    )


def test_percentage_is_never_rounded_to_0_or_100():
    percentages = [format_percent(part, 10**6) for part in (0, 1, 123_456, 10**6 - 1, 10**6)]
    assert percentages == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]


@pytest.mark.parametrize(
    ("baseline", "gain", "tone", "headline_suffix"),
    [
        ("domain", build_gain(3, True), "good", "improves the neural model"),
        ("domain", build_gain(3, False), "unsure", "but not clearly on top of the in-domain pairs"),
        ("domain", build_gain(-3, True), "bad", "makes the neural model worse"),
        ("domain+random", build_gain(1, False), "unsure", "but a random sample may do as well"),
        ("domain+random", build_gain(-2, True), "unsure", "but a random sample does better"),
    ],
)
def test_neural_verdict_uses_the_systems_with_domain_pairs(
    validated_case, baseline, gain, tone, headline_suffix
):
    rows = validated_case.validation
    rows[4]["over"][baseline]["bleu"] = gain
    verdict = decode_neural_verdict(rows)
    assert verdict.tone == tone and verdict.headline.endswith(headline_suffix)


def test_neural_verdict_without_domain_pairs_or_a_test_set(validated_case):
    rows = validated_case.validation[:3]
    assert decode_neural_verdict(rows).tone == "good"
    dev_rows = [row | {"scored_on": "dev"} for row in rows]
    assert decode_neural_verdict(dev_rows).headline.endswith("is untested")
    rows[1]["over"]["untouched"]["bleu"] = build_gain(3, False)
    assert "no clear gain" in decode_neural_verdict(rows).headline
