"""The user's plugins, glossary and neural models. `Context.load` loads each once per run."""

from collections import ChainMap
from collections.abc import Container, Iterable
from pathlib import Path

from corpick.io.filesystem.paths import compute_file_digest
from corpick.models.neural.factory import create_trainer, list_trainer_files
from corpick.models.neural.trainer import Trainer
from corpick.pipeline.executor.inputs import Inputs
from corpick.plugins.plugin import Plugin
from corpick.plugins.sources import ModuleSource, find_module_sources
from corpick.ranking.base import Ranker
from corpick.ranking.registry import load_ranker_plugin
from corpick.screening.base import Rule
from corpick.screening.dissimilar import list_model_files, resolve_screen_model
from corpick.screening.domain.glossary import read_glossary
from corpick.screening.rules import load_rule_plugin
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.manifest import StageRecords

_RANKER_CODE, _RANKER_VERSION = "the ranker's code", "the ranker's version"
_RULES_CODE, _RULES_VERSION = "a rule's code", "a rule's version"
"""The stored names of a plugin's fingerprints, which `status` prints when one has changed."""


def load_plugin_ranker(inputs: Inputs) -> Plugin[Ranker] | None:
    """Return the user's ranker, or None unless `rank.method` names a class."""
    return load_ranker_plugin(inputs.project) if inputs.project.settings.rank.module else None


def load_plugin_rules(inputs: Inputs) -> list[Plugin[Rule]]:
    """Return the user's rules, which `screen.rules` names."""
    project = inputs.project
    return [load_rule_plugin(name, project.directory) for name in project.settings.screen.rules]


def load_glossary(inputs: Inputs) -> Rule | None:
    """Return the rule that checks the terms of `domain.glossary`, or None if that is unset."""
    with inputs.require_unchanged(files := inputs.list_files("domain.glossary")):
        return read_glossary(files, inputs.project.languages) if files else None


def get_screen_model(inputs: Inputs) -> str | None:
    """Return the directory or hub name of `screen.model`, or None if that is unset."""
    return resolve_screen_model(inputs.project)


def load_trainer(inputs: Inputs) -> Trainer:
    """Return the trainer that the `[neural]` settings name."""
    return create_trainer(inputs.project)


def fingerprint_ranker(ranker: Plugin[Ranker]) -> dict[str, str]:
    """Return the fingerprints of the code and of the version of `ranker`."""
    code = _fingerprint_sources(ranker.sources)
    return {_RANKER_CODE: code, _RANKER_VERSION: compute_fingerprint(ranker.version)}


def fingerprint_resources(
    inputs: Inputs, setting_keys: Container[str], records: StageRecords | None
) -> dict[str, dict[str, str]]:
    """Return `Inputs.resource_states` for the stages that declare `setting_keys`.

    With `records`, no plugin is imported, and its version is assumed to be the recorded one.
    """
    project, settings, states = inputs.project, inputs.project.settings, {}
    recorded = ChainMap(*(record.settings for record in (records or {}).values()))

    def fingerprint_plugins(names: Iterable[str], code: str, version: str) -> dict[str, str]:
        modules = (find_module_sources(name.partition(":")[0], project.directory) for name in names)
        state = {code: _fingerprint_sources(source for module in modules for source in module)}
        return state | ({version: recorded[version]} if version in recorded else {})

    if "rank" in setting_keys and (module := settings.rank.module):
        if records is None and (ranker := inputs.load(load_plugin_ranker)):
            states["rank.method"] = fingerprint_ranker(ranker)
        else:
            states["rank.method"] = fingerprint_plugins([module], _RANKER_CODE, _RANKER_VERSION)
    if "screen" in setting_keys and (names := settings.screen.rules):
        states["screen.rules"] = state = fingerprint_plugins(names, _RULES_CODE, _RULES_VERSION)
        if records is None:
            versions = [rule.version for rule in inputs.load(load_plugin_rules)]
            state[_RULES_VERSION] = compute_fingerprint(versions)
    if "screen" in setting_keys and settings.screen.model:
        states |= _fingerprint_model(inputs, "screen.model", list_model_files(project))
    if (key := "neural.command" if settings.neural.command else "neural.model") in setting_keys:
        states |= _fingerprint_model(inputs, key, list_trainer_files(project))
    return states


def _fingerprint_model(inputs: Inputs, key: str, files: list[Path]) -> dict[str, dict[str, str]]:
    state = [inputs.get_setting_state(key), *map(compute_file_digest, files)]
    return {key: {key: compute_fingerprint(state)}}


def _fingerprint_sources(sources: Iterable[ModuleSource]) -> str:
    return compute_fingerprint([(source.module, source.normalise_code()) for source in sources])
