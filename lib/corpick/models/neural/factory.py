"""Creating the trainer for the `[neural]` settings. Importable without the extra `neural`."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from corpick.errors import InputError
from corpick.models.neural.command import CommandTrainer
from corpick.models.neural.trainer import Trainer
from corpick.settings import Project

_REQUIRED_PACKAGES = ("torch", "transformers", "accelerate", "sentencepiece")


def create_trainer(project: Project) -> Trainer:
    """Return the project's trainer. Raises InputError for an invalid setting or a missing extra."""
    neural = project.settings.neural
    if not neural.command:
        model = resolve_model(project, "neural.model", neural.model)
        return load_fine_tuner(model, *project.languages)
    arguments = (_resolve_program(project), *neural.command[1:])
    return CommandTrainer(arguments, project.directory, project.settings.target, neural.timeout)


def load_fine_tuner(model: str, source: str, target: str) -> Trainer:
    """Return a trainer for `model`, a hub name or a directory, and two language codes."""
    if missing := [name for name in _REQUIRED_PACKAGES if find_spec(name) is None]:
        raise InputError(
            f"Fine-tuning {model} needs {', '.join(missing)}. Install the extra with: "
            "pip install 'corpick[neural]'. Or set neural.command to use your own trainer."
        )
    from corpick.models.neural.fine_tuner import FineTuner

    return FineTuner(model, source, target)


def list_trainer_files(project: Project) -> list[Path]:
    """Return the files named by `neural.command`, or else those in the model's directory."""
    neural = project.settings.neural
    if neural.command:
        paths = [_resolve_path(project, argument) for argument in neural.command]
    else:
        paths = sorted(_resolve_path(project, neural.model).glob("*"))
    return list(filter(os.path.isfile, paths))


def resolve_model(project: Project, setting: str, value: str) -> str:
    """Return the full path of the directory `value`, or else `value` as a hub name."""
    if os.path.isdir(path := _resolve_path(project, value)):  # noqa: PTH112
        return str(path)
    # transformers would resolve `value` against the working directory, not the project's.
    if value.startswith((".", "/", "~")) or os.path.isdir(value):  # noqa: PTH112
        raise InputError(
            f"{setting}: there is no directory {path}. Paths are relative to the project file."
        )
    return value


def _resolve_program(project: Project) -> str:
    """Look up the program of `neural.command` in the project directory, then on the PATH."""
    name = project.settings.neural.command[0]
    if shutil.which(path := _resolve_path(project, name)):
        return str(path) if name.startswith("~") else os.path.join(os.curdir, name)  # noqa: PTH118
    if os.sep not in name and shutil.which(name):
        return name
    raise InputError(
        f"neural.command: {name} is not an executable file in {project.directory} or on the PATH. "
        'List each argument alone, as in ["./train.sh", "{train}", "{source}", "{output}"].'
    )


def _resolve_path(project: Project, name: str) -> Path:
    """Join `name` to the project directory, keeping symlinks, which a venv's Python requires."""
    return project.directory / os.path.expanduser(name)  # noqa: PTH111
