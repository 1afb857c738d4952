"""`corpick export --format moses-model`."""

import argparse
import re
from pathlib import Path

from corpick.cli.published_model import load_published_model
from corpick.cli.terminal.output import escape_controls, print_status
from corpick.errors import InputError
from corpick.export.consistency import check_model
from corpick.export.destination import MANIFEST_SUFFIX, Destination
from corpick.models.phrase_based import moses
from corpick.serving.translating.model_files import get_model_run_number
from corpick.serving.translating.stored_model import deserialise_phrase_table
from corpick.settings import Project
from corpick.store.project_identity import get_project_store
from corpick.store.snapshot import open_snapshot


def export_model(project: Project, arguments: argparse.Namespace) -> None:
    """Write the Moses model to `arguments.output`. Files are staged until all are written."""
    directory = Path(arguments.output).resolve()
    pair_flags = "screened", "with-domain", "with-held-out", "shuffle"
    for option in ("top", "curve", "control", *pair_flags):
        if getattr(arguments, option.replace("-", "_")):
            raise InputError(f"--{option} is for pairs, and not for moses-model.")
    if re.search(r"\s", str(directory)):
        raise InputError(f"{directory}: Moses cannot read a path with a space. Choose another one.")
    manifest_path = directory / MANIFEST_SUFFIX
    destination = Destination(project, arguments.project, "moses-model", manifest_path)
    destination.check_paths(list(moses.MODEL_FILES))
    get_model_run_number(get_project_store(project))  # raises if there is no model
    provenance = check_model(project, open_snapshot(project.store), allow_harm=arguments.allow_harm)
    model, search_options = load_published_model(project)
    with destination.create_staging_directory() as staging_directory:
        moses.write_tables(*deserialise_phrase_table(model.phrases), staging_directory)
        language_model, weights = moses.shift_log_probabilities(model.language_model, model.weights)
        moses.write_language_model(language_model, staging_directory)
        order = len(language_model.orders)
        ini_text = moses.format_moses_ini(directory, order, weights.tolist(), search_options)
        (staging_directory / moses.INI_FILE).write_text(ini_text, encoding="utf-8")
        destination.commit([staging_directory / name for name in moses.MODEL_FILES], provenance)
    ini_path = escape_controls(str(directory / moses.INI_FILE))
    print_status(f"Wrote a model of {len(model.phrases):,} phrase pairs: {ini_path}")
