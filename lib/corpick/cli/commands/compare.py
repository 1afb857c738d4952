"""`corpick compare`: a grid of systems for one project, or routing methods for several."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from corpick.cli.published_model import load_domains
from corpick.cli.terminal.output import escape_controls, print_status
from corpick.cli.terminal.progress import TerminalProgress
from corpick.cli.terminal.tables import format_gain_cells, format_table
from corpick.errors import InputError
from corpick.experiments.compare.grid_runner import run_comparison
from corpick.experiments.compare.mixed import ROUTING_FILE, compare_routing
from corpick.report.labels import METRIC_LABELS, find_varying_keys, format_label
from corpick.settings import load_project
from corpick.settings.grid import load_grid

_GAIN_LEGEND = "Gains are in BLEU, with their 95% intervals; * marks p below 0.05."
_ROUTING_LABELS = {
    "all_data": "all the data",
    "paths": "multiple paths",
    "network": "system combination",
    "rescored": "system combination, rescored",
    "routing": "routing",
    "true_labels": "routing by true labels",
}


def compare_methods(arguments: Namespace) -> None:
    compare_systems = _compare_routing_methods if len(arguments.projects) > 1 else _compare_grid
    print(*compare_systems(arguments), sep="\n\n")


def _compare_grid(arguments: Namespace) -> list[str]:
    """Run the grid `arguments.grid`, and return the paragraphs to print."""
    project = load_project(Path(arguments.projects[0]), arguments.set)
    points = load_grid("default" if arguments.grid is None else arguments.grid, project.settings)
    with TerminalProgress() as progress:
        rows = run_comparison(project, points, progress)
    legend = f"Scores are on the {rows[0]['scored_on']} set."
    if rows[0]["scored_on"] == "dev":
        legend += " They are optimistic, as the systems were tuned on it: set domain.test."
    (best_row,) = (row for row in rows if row["winner"])
    verdict = f"The best on the dev set is: {format_label(best_row, find_varying_keys(rows))}."
    paragraphs = [_format_grid_table(rows), f"{legend}\n{_GAIN_LEGEND}"]
    if not best_row["settings"]:
        return [*paragraphs, f"{verdict} No selection in this grid beats the baseline."]
    paragraphs.append(f"{verdict} To use it, set these in the project file:")
    for name, section in best_row["settings"].items():
        lines = (f"{key} = {json.dumps(value)}" for key, value in section.items())
        paragraphs.append("\n".join([f"[{name}]", *lines]))
    return paragraphs


def _format_grid_table(rows: list[dict[str, Any]]) -> str:
    keys = find_varying_keys(rows)
    references = [name for name in ("baseline", "pool") if any(row[f"over_{name}"] for row in rows)]
    header = [", ".join(keys), "pairs", "dev BLEU", *METRIC_LABELS.values()]
    table = [header + [title for name in references for title in (f"over {name}", "p")]]
    for row in rows:
        cells = [format_label(row, keys), f"{row['pairs']:,}"]
        cells += [f"{row[key]:.2f}" for key in ("dev_bleu", *METRIC_LABELS)]
        for gains in (row[f"over_{name}"] for name in references):
            cells += format_gain_cells(gains and gains["bleu"])
        table.append(cells)
    return format_table(table)


def _compare_routing_methods(arguments: Namespace) -> list[str]:
    """Translate the mixed held-out sets of `arguments.projects`. Return paragraphs to print."""
    if arguments.grid:
        raise InputError("--grid is for one project. With several, routing methods are compared.")
    domains = load_domains(arguments.projects, arguments.set)
    result = compare_routing(domains, arguments.projects, print_status)
    legend = f"BLEU is on the mix of the {result['scored_on']} sets, and on each project's own."
    if result["scored_on"] == "dev":
        legend += " Those scores are optimistic: set domain.test in each project for fair ones."
    legend += f"\n{_GAIN_LEGEND}\n{escape_controls(str(domains.projects[0].store / ROUTING_FILE))}"
    return [_format_classifier_table(result), _format_routing_table(result), legend]


def _format_classifier_table(result: dict[str, Any]) -> str:
    metrics, table = result["classifier"], [["project", "sentences", "precision", "recall"]]
    for index, name in enumerate(result["projects"]):
        rates = (f"{metrics[key][index]:.1%}" for key in ("precision", "recall"))
        table.append([f"{index + 1} {name}", f"{metrics['sentences'][index]:,}", *rates])
    verdict = "The classifier is right on {accuracy:.1%}, and undecided on {undecided:.1%}."
    return f"{format_table(table)}\n{verdict.format(**metrics)}"


def _format_routing_table(result: dict[str, Any]) -> str:
    headers = map(str, range(1, len(result["projects"]) + 1))
    table = [["system", "BLEU", *headers, "over all the data", "p", "over true labels", "p"]]
    for number, row in enumerate(result["systems"], 1):
        label = _ROUTING_LABELS.get(row["system"], f"project {number} alone")
        scores = (f"{bleu:.2f}" for bleu in (row["bleu"], *row["bleu_by_project"]))
        gains = format_gain_cells(row["over_all_data"]) + format_gain_cells(row["over_true_labels"])
        table.append([label, *scores, *gains])
    return format_table(table)
