"""Caches the published run's translation model and lexicon in the run's directory.

Opening a model must be fast, so this imports no table library.
"""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpick.errors import InputError
from corpick.io.filesystem.paths import get_local_copy
from corpick.models.ngram.storage import load_model
from corpick.models.normalising.lexicon import LEXICON_FILES, Lexicon
from corpick.native.mapped import load_rows, save_rows
from corpick.serving.model_cache import FileWriters, write_cached_model
from corpick.serving.translating.stored_model import StoredModel
from corpick.store.checksums import get_verified_copy, verify_directory
from corpick.store.manifest import StageRecords, get_run_directory, read_manifest, read_stages
from corpick.store.stage_results import PublishResult
from corpick.store.summary import Summary, decode_summary

_MODEL_DIRECTORY, _LEXICON_DIRECTORY = "model-1", "model-lexicon-1"
"""Increment the suffix when the file format changes, so that cached models are rebuilt."""
_PHRASES_FILE, _CASING_FILE, _METADATA_FILE = "phrases.arrow", "casing.arrow", "model.json"


def get_summary(stages: StageRecords) -> Summary:
    return decode_summary(stages["publish"].get_result(PublishResult).summary)


def get_model_run_number(root: Path) -> int:
    """Return the published run's number. Raises InputError if that run can have no model."""
    if not (runs := read_manifest(root).runs):
        raise InputError(
            f"{root} has no selection yet, and so no model. Make one with `corpick run`."
        )
    if not get_summary(read_stages(root, runs[-1])).dev:
        raise InputError(
            f"{root} has no model, as its run had no in-domain pairs to build one from. "
            "Set domain.train, and run again."
        )
    return runs[-1]


def read_published_stages(root: Path) -> StageRecords:
    return read_stages(root, get_model_run_number(root))


def open_lexicon(root: Path, run_number: int) -> tuple[Lexicon, str] | None:
    """Return a run's lexicon and its language, if the run or `store_lexicon` has written one."""
    stages = read_stages(root, run_number)
    directory = get_run_directory(root, run_number) / _LEXICON_DIRECTORY
    checksums = stages["normalise"].get_expected_files(root)
    paths = {name: root / path for name, path in stages["normalise"].files.items()}
    if not paths and verify_directory(directory):
        return None
    paths = paths or {name: directory / name for name in LEXICON_FILES}
    lexicon = Lexicon.load(lambda name: get_verified_copy(paths[name], checksums.get(paths[name])))
    return lexicon, get_summary(stages).languages[0]


def store_lexicon(root: Path, run_number: int, lexicon: Lexicon) -> None:
    _write_for_run(root, run_number, _LEXICON_DIRECTORY, dict(lexicon.iter_file_writers()))


def has_model(root: Path, run_number: int) -> bool:
    """Return whether the model of run `run_number` is cached and passes its checksums."""
    return not verify_directory(get_run_directory(root, run_number) / _MODEL_DIRECTORY)


def store_model(
    root: Path, run_number: int, phrases: pa.RecordBatch, casing: pa.RecordBatch, metadata: object
) -> None:
    writers: FileWriters = {
        _PHRASES_FILE: partial(save_rows, phrases),
        _CASING_FILE: partial(save_rows, casing),
        _METADATA_FILE: lambda path: path.write_text(json.dumps(metadata)),
    }
    _write_for_run(root, run_number, _MODEL_DIRECTORY, writers)


def _write_for_run(root: Path, run_number: int, name: str, writers: FileWriters) -> None:
    """Cache the model `name` for run `run_number`, and delete those of earlier runs."""
    earlier_runs = [number for number in read_manifest(root).runs if number < run_number]
    obsolete = [get_run_directory(root, number) / name for number in earlier_runs]
    write_cached_model(root, get_run_directory(root, run_number) / name, writers, obsolete)


def open_model(root: Path, run_number: int) -> tuple[StoredModel, dict[str, Any]]:
    """Return the cached model and the settings of run `run_number` in the store `root`."""
    directory = get_run_directory(root, run_number) / _MODEL_DIRECTORY
    metadata = json.loads((directory / _METADATA_FILE).read_bytes())
    settings, language_model = metadata["settings"], metadata["language_model"]
    records = read_stages(root, run_number).values()
    checksums = dict(item for record in records for item in record.checksums.items())
    model = StoredModel(
        (settings["source"], settings["target"]),
        load_model(get_verified_copy(root / language_model, checksums.get(language_model))),
        load_rows(get_local_copy(directory / _PHRASES_FILE)),
        load_rows(get_local_copy(directory / _CASING_FILE)),
        np.array(metadata["weights"]),
        metadata["paths"],
    )
    return model, settings
