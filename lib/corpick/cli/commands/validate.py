"""`corpick validate`."""

from argparse import Namespace
from dataclasses import asdict

from corpick.cli.terminal.progress import TerminalProgress
from corpick.cli.terminal.tables import format_gain_cells, format_table
from corpick.experiments.validate.runner import run_validation
from corpick.report.decision.verdict import build_neural_verdict
from corpick.report.validation import format_notes
from corpick.settings import Project
from corpick.store.summary import GainSummary

_GAIN_TITLES = "BLEU gain ", "chrF gain "


def validate_selection(project: Project, _: Namespace) -> None:
    with TerminalProgress() as progress:
        rows = run_validation(project, progress)
    system_table = [["system", "pairs", "tokens", "BLEU", "chrF", "over", *_GAIN_TITLES]]
    control_table = [["", *_GAIN_TITLES]]
    for row in rows:
        cells = f"{row.pairs:,}", f"{row.tokens:,}", f"{row.bleu:.2f}", f"{row.chrf:.2f}"
        system_table.append([row.system, *cells, row.base, *_format_gains(row.gains)])
        for control, gains in row.control_leads.items():
            control_table.append([f"{row.system} over {control}", *_format_gains(gains)])
    tables = [format_table(table) for table in (system_table, control_table) if len(table) > 1]
    paragraphs = [*tables, "\n".join(format_notes(rows)), f"{build_neural_verdict(rows).headline}."]
    print("\n\n".join(filter(None, paragraphs)))


def _format_gains(gains: dict[str, GainSummary]) -> list[str]:
    """Return a cell for each of `gains`, ending in its significance marker."""
    cells = (format_gain_cells(asdict(gain)) for gain in gains.values())
    return [interval + p_value[-1] for interval, p_value in cells] or ["", ""]
