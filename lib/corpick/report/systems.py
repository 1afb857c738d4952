"""The rows and sentences in which both the terminal and the page give the systems' scores."""

from msgspec import UNSET

from corpick.report.text import format_count
from corpick.store.summary import GainSummary, HeldOutScores, Summary, SystemScore

SYSTEM_LABELS = {
    "baseline": "domain only",
    "selected": "with the selection",
    "random": "with a random sample",
    "top": "with the top of the ranking",
    "pool": "with the whole pool",
}


def list_systems(summary: Summary) -> dict[str, SystemScore]:
    """Return each system's score by its label: on the test set, or else on the dev set."""
    scores = summary.dev or {}
    if test := summary.test:
        scores = {"baseline": test.baseline, "selected": test.selected, **test.controls}
    return {
        label: scores[name]
        for name, label in SYSTEM_LABELS.items()
        if name in scores and (name != "selected" or summary.selected.pairs)
    }


def describe_gain(summary: Summary, subject: str = "That") -> list[str]:
    """Return paragraphs on the selection's BLEU gain, the first of which starts with `subject`."""
    if test := summary.test:
        change = describe_bleu_change(test.baseline.bleu, test.selected.bleu)
        sentences = format_count(test.sentences, "test sentence")
        overall = f"{subject} {change} on {sentences}. {describe_significance(test.selected)}"
        return [overall] if test.novel is UNSET else [overall, _describe_novel_gain(test)]
    if not (dev := summary.dev):
        return []
    change = describe_bleu_change(dev["baseline"].bleu, dev["selected"].bleu)
    return [
        f"{subject} {change} on the dev set.",
        "The dev set helped to choose these pairs and to tune the systems, so that figure "
        "is optimistic. Set domain.test for a fair one.",
    ]


def describe_bleu_change(baseline_bleu: float, system_bleu: float) -> str:
    before, after = f"{baseline_bleu:.2f}", f"{system_bleu:.2f}"
    return f"leaves BLEU at {after}" if before == after else f"takes BLEU from {before} to {after}"


def describe_significance(gain: GainSummary) -> str:
    if gain.significant:
        return f"That {'gain' if gain.gain > 0 else 'loss'} is statistically significant."
    if gain.interval[0] > 0 or gain.interval[1] < 0:
        return "That is not statistically significant: a larger test set would tell."
    return "That is not statistically significant: it may be noise."


def _describe_novel_gain(test: HeldOutScores) -> str:
    if not (novel := test.novel):
        return (
            "Every test sentence has a near copy among the in-domain pairs, so the gain on new "
            "text is unknown."
        )
    if novel.sentences == test.sentences:
        return "No test sentence has a near copy in the training text."
    return (
        f"On the {format_count(novel.sentences, 'test sentence')} with no near copy in the "
        f"training text, it {describe_bleu_change(novel.baseline.bleu, novel.selected.bleu)}. "
        f"{describe_significance(novel.selected)}"
    )
