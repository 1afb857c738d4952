"""`corpick init`."""

import os
from argparse import Namespace
from pathlib import Path

from corpick.cli.init.messages import iter_report_lines, render_project_file
from corpick.cli.init.proposal import propose_project
from corpick.cli.terminal.output import escape_controls, write_stdout
from corpick.errors import InputError
from corpick.io.filesystem.paths import is_local, write_atomic
from corpick.settings.loading import require_language_code


def create_project(arguments: Namespace) -> None:
    input_paths, output = [arguments.memory, *arguments.pool], Path(arguments.output)
    require_language_code("--source", arguments.source)
    require_language_code("--target", arguments.target)
    if not all([*input_paths, arguments.output]):
        raise InputError("A path is empty.")
    if not is_local(arguments.output) or arguments.output.endswith(os.sep):
        raise InputError(f"--output {arguments.output}: give the name of a local file.")
    exists_error = InputError(f"{output} exists already. Give another --output, or delete it.")
    if os.path.lexists(output):
        raise exists_error
    proposal = propose_project(input_paths, (arguments.source, arguments.target), output)
    try:
        write_atomic(output, render_project_file(proposal), replace=False)
    except FileExistsError:
        raise exists_error from None
    write_stdout(f"{escape_controls(line)}\n" for line in iter_report_lines(proposal, output))
