"""From the verdict to one recommendation, and the actions that follow from it."""

from dataclasses import dataclass

from corpick.report.decision.actions import Action, ActionBuilder
from corpick.report.decision.verdict import CONTROL_LABELS, RunVerdict, has_no_novel_gain
from corpick.report.text import format_percent
from corpick.store.summary import Summary


@dataclass(frozen=True)
class Recommendation:
    advice: str
    reason: str
    actions: list[Action]


def choose_recommendation(
    verdict: RunVerdict, builder: ActionBuilder, *, is_validated: bool, has_term_conflicts: bool
) -> Recommendation:
    """Return the first recommendation that applies to `verdict` and to `builder.summary`."""
    summary, gain = builder.summary, verdict.selection_gain
    export, random_control = builder.suggest_export(), builder.suggest_random_control()
    validate = None if is_validated else builder.suggest_validation()
    glossary = builder.suggest_glossary() if has_term_conflicts else None
    larger_budget = builder.suggest_larger_budget()
    actions: list[Action | None]
    if loss := summary.dev_fall:
        advice = f"Go back to run {loss.run}, unless you meant this change."
        reason = (
            "The same dev set was translated better with that run's selection. Some loss is to "
            "be expected if you asked for fewer pairs, or barred some."
        )
        actions = [*builder.suggest_rollback(loss.run)]
    elif not summary.selected.pairs:
        advice = "Do not export yet: find out why the selection is empty."
        reason = "An export would add nothing to your in-domain data."
        query = builder.suggest_query(
            "screened" if summary.screened and not summary.trials else "pairs"
        )
        actions = [builder.suggest_keep_unproven(), query, builder.suggest_fixed_size()]
    elif not summary.dev:
        advice = "Try the selection, and measure its gain yourself."
        reason = (
            "It is ranked and screened, but corpick had no in-domain translations to test it on."
        )
        actions = [builder.suggest_top_fifth(), export, random_control, builder.suggest_memory()]
    elif gain and gain.is_significant_loss:
        advice = "Do not train on this selection."
        reason = (
            "Your in-domain pairs do better without it. Add corpora that are closer to the domain."
        )
        actions = [builder.suggest_query("selected"), validate]
    elif reason := _explain_uncertainty(summary, verdict, is_validated):
        advice = "Test the selection on your own model before you rely on it."
        actions = [builder.suggest_test_set(), validate, export, random_control, glossary]
    elif control := verdict.better_control:
        advice = f"Try {CONTROL_LABELS[control]} as well as the selection."
        reason = (
            "It scored significantly higher, though BLEU hardly notices the faults that screening "
            "takes out. Train on both, and keep the better model."
        )
        actions = [builder.suggest_control(control), export, larger_budget, validate, glossary]
    else:
        advice = "Train on the selection, together with your in-domain pairs."
        reason = f"Its gain on the test set is significant.{_explain_controls(summary, verdict)}"
        actions = [export, glossary, larger_budget, builder.suggest_smaller_size(), validate]
    return Recommendation(advice, reason, list(filter(None, actions)))


def _explain_uncertainty(summary: Summary, verdict: RunVerdict, is_validated: bool) -> str:
    if not verdict.selection_gain:
        return "No test set judged it."
    if not verdict.selection_gain.significant:
        return "The test set cannot tell its effect from noise."
    if not is_validated and has_no_novel_gain(summary):
        return "It gains nothing on the test sentences that are unlike the training text."
    return ""


def _explain_controls(summary: Summary, verdict: RunVerdict) -> str:
    pair_count, pool_size = summary.selected.pairs, summary.pool.kept
    if not verdict.control_caveat:
        return ""
    if 2 * pair_count <= pool_size:
        return " A control may do as well, but only the selection's pairs are screened."
    return (
        f" It has {format_percent(pair_count, pool_size)} of the pool, so a control of its size is "
        "mostly the same pairs. More corpora would give it more to choose from."
    )
