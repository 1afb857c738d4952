"""Labels that the terminal and the page share: metrics, p-values, trials and comparison rows."""

from typing import Any

METRIC_LABELS = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "meteor": "METEOR"}
_GRID_KEYS = ("size", "combination", "language_model", "tuner")


def format_p_value(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def format_trial_result(gain: float, standard_error: float, verdict: str) -> str:
    """Return `gain` and `verdict` as text, with a reason if they appear inconsistent."""
    if verdict == "held":
        verdict = "held, as no gain is proven yet"
    elif verdict == "accepted" and gain < 0:
        is_noise = -gain <= 2 * standard_error
        verdict += ", as that loss may be noise" if is_noise else " despite that loss"
    elif verdict == "refused" and gain > 0:
        verdict += ", as the evidence for that gain is too weak for its size"
    return f"gain {gain:+z.2f} ± {standard_error:.2f}, {verdict}"


def find_varying_keys(rows: list[dict[str, Any]]) -> list[str]:
    """Return `selection`, and the other grid keys whose values differ among compare.json's rows."""
    values = {key: {row[key] for row in rows} - {None, "none"} for key in _GRID_KEYS}
    return ["selection", *(key for key in _GRID_KEYS if len(values[key]) > 1)]


def format_label(row: dict[str, Any], keys: list[str]) -> str:
    """Return the name of a row of compare.json: its values for `keys`, joined by commas."""
    return ", ".join(row[key] for key in keys if row[key] not in (None, "none"))
