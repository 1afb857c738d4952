"""`corpick export`."""

from argparse import Namespace
from dataclasses import fields

from corpick.api import open_project_snapshot
from corpick.cli.terminal.output import escape_controls, print_status
from corpick.errors import InputError
from corpick.export.request import ExportRequest
from corpick.export.writing import PART_LABELS, export_pairs
from corpick.io.filesystem.paths import is_local
from corpick.io.writers.directories import is_directory_output
from corpick.settings import Project


def export_selection(project: Project, arguments: Namespace) -> None:
    if not is_local(arguments.output):
        raise InputError(f"--output {arguments.output}: give a local name.")
    if arguments.format == "moses-model":
        from corpick.cli.export_model import export_model  # imports the decoder

        export_model(project, arguments)
        return
    options = {field.name: getattr(arguments, field.name) for field in fields(ExportRequest)}
    request = ExportRequest(**options)
    result = export_pairs(project, arguments.project, open_project_snapshot(project), request)
    for warning in result["warnings"]:
        print_status(f"warning: {escape_controls(warning)}")
    pair_counts = {
        part: count for part, count in result["pairs"].items() if count or part == "pool"
    }
    count_labels = [f"{count:,} pairs {PART_LABELS[part]}" for part, count in pair_counts.items()]
    is_directory = is_directory_output(request.format, request.output)
    destination = request.output if is_directory else _format_list(result["files"])
    print_status(f"Wrote {_format_list(count_labels)} to {escape_controls(destination)}")


def _format_list(items: list[str]) -> str:
    *leading_items, last_item = items
    return f"{', '.join(leading_items)} and {last_item}" if leading_items else last_item
