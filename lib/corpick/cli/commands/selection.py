"""The commands that run the pipeline: `run` and `score`."""

from argparse import Namespace
from dataclasses import asdict

from corpick.cli.terminal.progress import TerminalProgress
from corpick.cli.terminal.summary import format_run_summary
from corpick.cli.terminal.tables import format_corpus_table
from corpick.pipeline.updating import update_store
from corpick.settings import Project
from corpick.store.manifest import read_manifest
from corpick.store.snapshot import Snapshot, open_run
from corpick.store.stage_results import IngestResult


def run_until_stage(project: Project, stage: str, rebuild: bool = False) -> Snapshot:
    """Update the store as far as `stage`, showing progress. Returns the store's new state."""
    with TerminalProgress() as progress:
        return update_store(project, stage, progress, rebuild)


def run_selection(project: Project, arguments: Namespace) -> None:
    snapshot = run_until_stage(project, "publish", arguments.rebuild)
    print(format_run_summary(snapshot.get_summary(), project.store))


def score_pool(project: Project, _: Namespace) -> None:
    corpora = asdict(run_until_stage(project, "score").get_result(IngestResult))["corpora"]
    print(format_corpus_table(corpora, ["read", "rejected", "kept"]))
    print(f"\nScores are in the Delta table {project.store / 'tables' / 'scores'}")
    manifest = read_manifest(project.store)
    records = open_run(project.store, manifest.runs[-1]).records if manifest.runs else None
    if records and records["score"].state != manifest.stages["score"].state:
        print(
            f"export, query and explain show run {manifest.runs[-1]}, with its older scores, until "
            "the next `corpick run`. To use these alone, score into another store."
        )
