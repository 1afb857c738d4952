"""The commands about earlier runs: `diff` and `rollback`."""

import json
from argparse import Namespace
from typing import Any

from corpick.cli.terminal.output import write_stdout
from corpick.cli.terminal.tables import format_corpus_table
from corpick.query.diff import build_run_count_error, diff_since_run
from corpick.settings import Project
from corpick.store.directory import open_store
from corpick.store.manifest import read_manifest
from corpick.store.project_identity import get_project_store
from corpick.store.runs import roll_back_to_run
from corpick.store.snapshot import open_run


def print_diff(project: Project, arguments: Namespace) -> None:
    store = get_project_store(project)
    kept_runs = read_manifest(store).runs
    if len(runs := arguments.runs or kept_runs[-2:]) != 2:
        raise build_run_count_error(store, kept_runs)
    diff = diff_since_run(open_run(store, runs[1]), runs[0])
    write_stdout([json.dumps(diff, indent=2) if arguments.json else _format_diff(diff), "\n"])


def _format_diff(diff: dict[str, Any]) -> str:
    table = "No pair was added or removed, and none is pending."
    if diff["corpora"]:
        table = format_corpus_table(diff["corpora"], ["pending", "removed", "added"])
    bleu_lines = (
        f"{name} BLEU {bleu['from']:.2f} to {bleu['to']:.2f} ({bleu['to'] - bleu['from']:+.2f})"
        for name, bleu in diff["quality"].items()
        if bleu
    )
    return "\n".join([f"From run {diff['from']} to run {diff['to']}:\n", table, "", *bleu_lines])


def roll_back_store(project: Project, arguments: Namespace) -> None:
    with open_store(get_project_store(project)) as store:
        summary = roll_back_to_run(store, arguments.run, project.settings.keep_runs)
    print(
        f"Published run {arguments.run} again, as run {summary.run}, with "
        f"{summary.selected.pairs:,} pairs. The next `corpick run` continues from it, and "
        "applies any changes in the files and settings."
    )
