"""Loading a published run's model, which is built when a command first needs it."""

from dataclasses import asdict
from pathlib import Path

from corpick.cli.terminal.output import print_status
from corpick.cli.terminal.progress import TerminalProgress
from corpick.errors import InputError
from corpick.models.normalising.normaliser import Normaliser
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.native import count_usable_cores
from corpick.serving.routing.multi_domain import MultiDomainSystem
from corpick.serving.translating import model_files
from corpick.serving.translating.stored_model import StoredModel
from corpick.serving.translating.translator import Translator
from corpick.settings import Project, load_project
from corpick.settings.schema import NormaliseSettings
from corpick.store.checksums import diagnose_corruption
from corpick.store.project_identity import get_project_store


def load_published_model(project: Project) -> tuple[StoredModel, SearchOptions]:
    """Return the published model of `project`, and search options from its current settings."""
    run = model_files.get_model_run_number(get_project_store(project))
    with diagnose_corruption(project.store):
        if not model_files.has_model(project.store, run):
            from corpick.serving.translating.model_building import build_model  # a slow import

            with TerminalProgress() as progress:
                build_model(project, run, progress)
        model, stored = model_files.open_model(project.store, run)
    current = asdict(project.settings)
    if project.languages != (stored["source"], stored["target"]):
        raise InputError(
            f"The model of run {run} translates {stored['source']} to {stored['target']}, but the "
            f"project now has source = {current['source']} and target = {current['target']}. "
            "Restore them, or make a new model with `corpick run`."
        )
    sections = "model", "language_model"  # these may have gained keys since the run
    changes = [name for name in sections if not stored[name].items() <= current[name].items()]
    if project.settings.normalise.is_masking != NormaliseSettings(**stored["normalise"]).is_masking:
        changes.append("masking")
    if changes:
        print_status(
            f"warning: this is the model of run {run}. The new settings of "
            f"{' and '.join(changes)} apply after the next `corpick run`."
        )
    return model, SearchOptions(**current["decoder"]).scale_table_limit(model.path_count)


def load_normaliser(project: Project) -> Normaliser:
    """Return a normaliser with the published lexicon and the current settings of `project`."""
    run = model_files.get_model_run_number(get_project_store(project))
    with diagnose_corruption(project.store):
        if not (lexicon := model_files.open_lexicon(project.store, run)):
            from corpick.serving.translating.model_building import build_lexicon  # a slow import

            with TerminalProgress() as progress:
                lexicon = build_lexicon(project, run, progress)
    return Normaliser(*lexicon, project.settings.normalise)


def load_translator(project: Project) -> Translator:
    normaliser = load_normaliser(project) if project.settings.normalise.apply else None
    return Translator(*load_published_model(project), count_usable_cores(), normaliser)


def load_domains(paths: list[str], overrides: list[str]) -> MultiDomainSystem:
    """Return a system that routes between the projects at `paths`, each with `overrides`."""
    projects = [load_project(Path(path), overrides) for path in paths]
    stores = [project.store for project in projects]
    if len(projects) < 2:
        raise InputError("Give two or more projects to route between, or use `corpick translate`.")
    for index, store in enumerate(stores):
        if (first_index := stores.index(store)) < index:
            names = f"{paths[first_index]} and {paths[index]}"
            raise InputError(f"{names} have the same store. Give each domain once.")
    return MultiDomainSystem(projects, load_translator, print_status)
