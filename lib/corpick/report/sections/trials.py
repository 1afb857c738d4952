"""The rows of the tables `trials` and `curve`, as the page lists them."""

import math
from typing import Any

import pyarrow.dataset as ds

from corpick.store.snapshot import Snapshot

type TableRow = dict[str, Any]

MAX_SIZE_ROWS = 30
"""The maximum rows in the table of sizes, besides the selection's own and the last."""


def read_trial_rows(run: Snapshot) -> list[TableRow]:
    """Return each trial, with whether its batch was finally `selected`, and its `outcome`."""
    rows = run.open_table("trials").to_table().sort_by("trial").to_pylist()
    selected_batches = run.get_summary().selected.batches
    for row in rows:
        row["selected"] = row["batch"] in selected_batches
        row["outcome"] = _describe_outcome(row, row["selected"])
    return rows


def read_curve_points(run: Snapshot) -> list[TableRow]:
    """Return the scored points, each with its `gain` over the first: positive if better."""
    table = run.open_table("curve").to_table(filter=ds.field("quality").is_valid())
    rows = table.sort_by("point").to_pylist()
    sign = -1 if run.get_summary().select_settings.metric == "ter" else 1
    return [row | {"gain": sign * (row["quality"] - rows[0]["quality"])} for row in rows]


def subsample_curve(points: list[TableRow]) -> list[TableRow]:
    """Return evenly spaced `points`, including the last selected point and the final point."""
    endpoints = {sum(point["selected"] for point in points) - 1, len(points) - 1}
    step = math.ceil(len(points) / MAX_SIZE_ROWS)
    return [point for index, point in enumerate(points) if index % step == 0 or index in endpoints]


def _describe_outcome(trial: TableRow, is_selected: bool) -> str:
    if is_selected and not trial["accepted"]:
        return f"{trial['verdict']}, but fills select.size"
    if trial["verdict"] == "refused":
        return "refused"
    if trial["accepted"] and not is_selected:
        return "dropped by another dev set" if trial["dev_set"] else "passed, but no room"
    if trial["verdict"] == "held":
        return "held, then kept" if is_selected else "held, then dropped"
    return "accepted"
