"""`corpick status`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from corpick.cli.terminal.output import escape_controls, truncate_lines, write_stdout
from corpick.cli.terminal.tables import format_table
from corpick.errors import InputError
from corpick.pipeline.status import get_status
from corpick.settings import Project

_MAX_SHOWN_FILES = 10


def print_store_status(project: Project, arguments: Namespace) -> None:
    status = get_status(project, arguments.verify)
    text = "\n\n".join(_iter_paragraphs(status, arguments.verify))
    write_stdout([json.dumps(status, indent=2) if arguments.json else text, "\n"])
    if arguments.verify and status["damage"]:
        raise InputError(f"{project.store} is damaged.")


def _iter_paragraphs(status: dict[str, Any], is_verified: bool) -> Iterator[str]:
    yield _format_run_table(status) if status["published"] else "No run has been published."
    if is_verified and status["published"] and not (status["damage"] or status["damaged_runs"]):
        yield "All files that have checksums were read, and match them."
    if status["holder"]:
        yield f"A run holds the store: {escape_controls(status['holder'])}."
    if status["damage"]:
        yield (
            f"The store is damaged:{_format_failures(status['damage'])}\n"
            "`corpick run` makes these files again. On S3 or HDFS, first delete a file whose "
            "contents are wrong. Or restore the files from a backup."
        )
    elif status["copies_stale"]:
        yield "summary.json and the files beside it are not those of the published run."
    for run in status["damaged_runs"]:
        failures = _format_failures(run["damage"])
        yield f"The earlier run {run['run']} is damaged, and cannot be rolled back to:{failures}"
    if name := status["not_imported"]:
        yield f"{name} was not imported: its files were compared, but not its version."
    if status["up_to_date"]:
        yield "The store is up to date: a run would do nothing."
    elif any(step["action"] != "keep" for step in status["stages"]):
        yield "The store is stale. A run would:" + "".join(
            f"\n  {step['action']:9}{step['stage']:16}{escape_controls(step['why'] or '')}".rstrip()
            for step in status["stages"]
        )


def _format_failures(failures: list[dict[str, str]]) -> str:
    lines = [escape_controls(f"{failure['file']} {failure['fault']}") for failure in failures]
    return "\n  ".join(["", *truncate_lines(lines, _MAX_SHOWN_FILES, ", which --json lists")])


def _format_run_table(status: dict[str, Any]) -> str:
    rows = [["run", "time", "pool", "selected", "pending", "dev BLEU"]]
    for run in status["runs"]:
        suffix = f" ({run['rollback_of']} again)" if run["rollback_of"] else ""
        sizes = (f"{run[key]:,}" for key in ("pool", "selected", "pending"))
        bleu = "not tested" if run["dev_bleu"] is None else f"{run['dev_bleu']:.2f}"
        rows.append([f"{run['run']}{suffix}", run["time"], *sizes, bleu])
    return f"{format_table(rows)}\nRun {status['published']} is the published one."
