"""Sentences for the terminal and the page: what ended the selection, and whether it is proven."""

from corpick.store.summary import Summary

DEFAULT_BUDGET = "15% of the pool or 10,000 pairs, whichever is more"


def explain_unproven(summary: Summary) -> str:
    """Return why the selection is unproven, or "" if it is proven or empty."""
    if not summary.selected.is_unproven:
        return ""
    if not summary.dev:
        return (
            "Nothing was tested: the project has no domain.train to build a translation system "
            "from. The pairs were ranked and screened, and their gain is unproven."
        )
    select = summary.select_settings
    unproven = "The selection is unproven: the trials could not tell its gain from noise."
    if select.size:
        return (
            "The selection is unproven: the trials proved no gain for the batches that it has "
            "whole. A part of a batch, as select.size leaves one, is not tried by itself."
        )
    if select.gate != "noise_aware" or not summary.selected.batches[-1]:
        return unproven
    return (
        f"{unproven} Its pairs passed screening and did no visible harm. "
        'select.unproven = "drop" leaves such pairs out.'
    )


def explain_stop_reason(summary: Summary) -> str:
    """Return what ended the selection or, if it is empty, the cause and the settings to try."""
    select, selected = summary.select_settings, summary.selected
    if not selected.pairs:
        return _explain_empty_selection(summary)
    match selected.stopped_by:
        case "quality":
            return "The selection ends where further batches gained too little for their size."
        case "size":
            return "The selection ends at select.size."
        case "pool" if select.size:
            return "The selection is smaller than select.size: it has all that passed screening."
        case "pool":
            return "The selection ends because the pool has no more pairs to offer."
        case "budget" if select.budget:
            return "The selection ends at select.budget. A larger budget may gain more."
        case "budget":
            return (
                f"The selection ends at the default budget: {DEFAULT_BUDGET}. "
                "Set select.budget or select.size for another amount."
            )
    return ""


def _explain_empty_selection(summary: Summary) -> str:
    offered, screened = summary.offered.pairs, summary.screened
    size_advice = 'select.size = "10000 pairs" takes screened pairs whatever the trials say'
    if summary.trials and summary.select_settings.unproven == "drop":
        return (
            "Nothing was selected: no batch proved a gain. A larger dev set can see smaller gains, "
            f'select.unproven = "keep" takes any batch that did no visible harm, and {size_advice}.'
        )
    if summary.trials:
        return (
            "Nothing was selected: the batches that were tried made the translations worse. Check "
            "that the pool has the right languages in the right order, or add corpora that are "
            f"closer to the domain. {size_advice}."
        )
    if screened and sum(screened.values()) == offered:
        reason = max(screened, key=screened.__getitem__)
        return (
            f"Nothing was selected: screening took out all {offered:,} offered pairs, most of them "
            f"as {reason}. Read them in the table `screened`, and if they are good pairs, switch "
            "that rule off under [screen]."
        )
    return (
        f"Nothing was selected, and no batch was tried: {offered:,} pairs were offered and "
        f"{sum(screened.values()):,} screened out. Check the limits under [select]."
    )
