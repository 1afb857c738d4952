"""The entry point of the scripts in jobs/, under spark-submit."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from corpick.cli.commands.selection import run_selection, run_until_stage
from corpick.cli.interface import COMMAND_GROUPS
from corpick.cli.main import run_with_exit_code
from corpick.errors import InputError
from corpick.io.filesystem import s3
from corpick.settings import Project, load_project
from corpick.spark.session import get_submitted_properties, require_supported_spark, start_spark


def run_job(stage: str) -> NoReturn:
    """Run `stage` and its outdated dependencies with the arguments of `corpick run`, and exit."""
    parser = argparse.ArgumentParser(description=f"Bring a store up to date as far as {stage}.")
    COMMAND_GROUPS["select training data"]["run"].configure_parser(parser)
    arguments = parser.parse_args()
    sys.exit(run_with_exit_code(lambda: _execute_job(stage, arguments)))


def _execute_job(stage: str, arguments: argparse.Namespace) -> None:
    require_supported_spark()
    properties = get_submitted_properties()
    s3.set_submitted_properties(properties)
    project = load_project(arguments.project, arguments.set)
    is_cluster_mode = properties.get("spark.submit.deployMode") == "cluster"
    if is_cluster_mode and properties.get("spark.master") == "yarn":
        _require_persistent_store(project)
        # YARN fails a driver that starts no context within 100 s, even if it has nothing to do.
        start_spark(project.settings.spark)
    if stage == "publish":
        run_selection(project, arguments)
    else:
        run_until_stage(project, stage, arguments.rebuild)


def _require_persistent_store(project: Project) -> None:
    for store in filter(None, (project.store, project.shared_store)):
        if str(store).startswith(f"{Path.cwd()}/"):
            raise InputError(
                f"{store} is in the driver's working directory, which YARN deletes when the job "
                "ends. In cluster mode, give every project path as a URI or an absolute path."
            )
