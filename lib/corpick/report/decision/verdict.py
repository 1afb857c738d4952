"""The verdict that opens the page. It claims no more than the test set supports."""

from dataclasses import dataclass, field, replace
from typing import Literal

from corpick.metrics.significance import MIN_SENTENCES
from corpick.report.stop_reason import explain_stop_reason, explain_unproven
from corpick.report.systems import describe_bleu_change, describe_gain, describe_significance
from corpick.report.text import format_count, format_percent, format_signed
from corpick.report.validation import ValidationRow
from corpick.store.summary import GainSummary, Summary

CONTROL_LABELS = {
    "random": "a random sample",
    "top": "the top of the ranking",
    "pool": "the whole pool",
}
_NO_CLEAR_GAIN = "The selection shows no clear gain"


@dataclass(frozen=True)
class RunVerdict:
    tone: Literal["good", "unsure", "bad"]
    headline: str
    findings: list[str]
    selection_gain: GainSummary | None = None
    """The selection's gain in test BLEU. None if no test set measured it."""
    control_leads: dict[str, GainSummary] = field(default_factory=dict)
    """The selection's gain over each control, by the control's name."""

    @property
    def better_control(self) -> str | None:
        """The name of the best control that scores significantly above the selection, or None."""
        leads = self.control_leads
        names = (name for name, lead in leads.items() if lead.is_significant_loss)
        return min(names, key=lambda name: leads[name].gain, default=None)

    @property
    def control_caveat(self) -> str | None:
        """The caveat from `control_leads`, or None. A tie with the whole pool gives none."""
        if self.better_control:
            return f"{CONTROL_LABELS[self.better_control]} does better"
        for name, lead in self.control_leads.items():
            if not lead.significant and name != "pool":
                return f"{CONTROL_LABELS[name]} may do as well"
        return None


def build_opening_verdict(summary: Summary, validation: list[ValidationRow]) -> RunVerdict:
    """Return the verdict. A dev regression overrides `validation`, which overrides the test set."""
    verdict = build_verdict(summary)
    if validation:
        neural_verdict = build_neural_verdict(validation)
        verdict = replace(neural_verdict, findings=neural_verdict.findings or verdict.findings)
    stop_text = f"{explain_unproven(summary)} {explain_stop_reason(summary)}".strip()
    is_tested = summary.selected.pairs and summary.dev
    findings = [*verdict.findings, stop_text] if is_tested else [stop_text, *verdict.findings]
    if loss := summary.dev_fall:
        low, high = map(format_signed, loss.interval)
        findings[:0] = [
            f"Dev BLEU fell by {-loss.gain:.2f} since run {loss.run} (95% interval {low} to "
            f"{high}), which is statistically significant. The figures below compare this run only "
            "with its own baseline, and so do not show that loss."
        ]
        headline = f"Translation is worse than in run {loss.run}"
        verdict = replace(verdict, tone="bad", headline=headline)
    return replace(verdict, findings=list(filter(None, findings)))


def build_verdict(summary: Summary) -> RunVerdict:
    """Return the verdict for the phrase-based systems in `summary`."""
    pair_count, pool_size, test = summary.selected.pairs, summary.pool.kept, summary.test
    if not pair_count:
        findings = []
        if test and (pool := test.pool):
            change = f"Adding the whole pool changes test BLEU by {format_signed(pool.gain)}."
            findings = [f"{change} {describe_significance(pool)}"]
        return RunVerdict("unsure", "Nothing was selected", findings)
    share = format_percent(pair_count, pool_size)
    size = f"{pair_count:,} of the pool's {format_count(pool_size, 'usable pair')} ({share})"
    if not summary.dev:
        findings = [f"Data selection took {size}, by how well they fit your in-domain text."]
        return RunVerdict("unsure", "Pairs were selected, but nothing was tested", findings)
    domain_size = format_count(summary.domain.train, "in-domain pair")
    findings = describe_gain(summary, f"Adding {size} to {domain_size}")
    if not test:
        return RunVerdict("unsure", "Pairs were selected, but their gain is untested", findings)
    leads = {name: score.selection_over_it for name, score in test.controls.items()}
    findings.append(_describe_leads(leads))
    caveat = "only of sentences that are close to its training text"
    verdict = RunVerdict("unsure", _NO_CLEAR_GAIN, findings, test.selected, leads)
    return _apply_gain(verdict, "translation", caveat if has_no_novel_gain(summary) else None)


def build_neural_verdict(rows: list[ValidationRow]) -> RunVerdict:
    """Return the verdict of the systems in `rows`. With no selection, it has no findings."""
    # The selection is trained on alone, then with in-domain pairs. The last row gives the gain.
    if not (selections := [row for row in rows if row.system.endswith("selected")]):
        return RunVerdict("unsure", "Nothing was selected", [])
    findings = [_describe_neural_system(row, rows) for row in reversed(selections)]
    if rows[0].scored_on == "dev":
        headline = "Pairs were selected, but their gain for the neural model is untested"
        return RunVerdict("unsure", headline, findings)
    headline, gain_alone = f"{_NO_CLEAR_GAIN} for the neural model", selections[0].gains["bleu"]
    if gain_alone.significant and gain_alone.gain > 0:
        caveat = "not clearly on top of the in-domain pairs"
        headline = f"The selection improves the neural model, but {caveat}"
    gain, leads = selections[-1].gains["bleu"], _get_bleu_leads(selections[-1])
    verdict = RunVerdict("unsure", headline, findings, gain, leads)
    return _apply_gain(verdict, "the neural model")


def has_no_novel_gain(summary: Summary) -> bool:
    """Return whether at least `MIN_SENTENCES` test sentences are novel, and their gain is <= 0."""
    novel = summary.test.novel if summary.test else None
    return bool(novel and novel.sentences >= MIN_SENTENCES and novel.selected.gain <= 0)


def _apply_gain(verdict: RunVerdict, target: str, caveat: str | None = None) -> RunVerdict:
    """Replace the tone and the headline of `verdict` if its gain for `target` is significant."""
    if not (verdict.selection_gain and verdict.selection_gain.significant):
        return verdict
    if verdict.selection_gain.gain < 0:
        return replace(verdict, tone="bad", headline=f"The selection makes {target} worse")
    if caveat := caveat or verdict.control_caveat:
        return replace(verdict, headline=f"The selection improves {target}, but {caveat}")
    return replace(verdict, tone="good", headline=f"The selection improves {target}")


def _get_bleu_leads(row: ValidationRow) -> dict[str, GainSummary]:
    leads = row.control_leads.items()
    return {name.removeprefix("domain+"): gains["bleu"] for name, gains in leads}


def _describe_neural_system(row: ValidationRow, rows: list[ValidationRow]) -> str:
    (base,) = (entry for entry in rows if entry.system == row.base)
    addition = f"the first {format_count(row.pairs - base.pairs, 'pair')} of the selection"
    subject = f"Adding {addition} to {base.pairs:,} in-domain pairs"
    return (
        f"{subject if base.pairs else f'Training on {addition} alone'} "
        f"{describe_bleu_change(base.bleu, row.bleu)} on "
        f"{format_count(row.sentences, f'{row.scored_on} sentence')}. "
        f"{describe_significance(row.gains['bleu'])} {_describe_leads(_get_bleu_leads(row))}"
    )


def _describe_leads(leads: dict[str, GainSummary]) -> str:
    text = " ".join(_describe_lead(CONTROL_LABELS[name], lead) for name, lead in leads.items())
    return text or "No control was run, so other pairs from the pool might do as well."


def _describe_lead(control: str, lead: GainSummary) -> str:
    if (difference := f"{abs(lead.gain):.2f}") == "0.00":
        return f"The selection is level with {control}."
    verb = "leads" if lead.gain > 0 else "trails"
    certainty = "is significant" if lead.significant else "may be noise"
    return f"The selection {verb} {control} by {difference} BLEU, which {certainty}."
