"""Models that are built on demand and cached in a store, outside any stage.

No cached file runs code when it is loaded.
Opening a model must be fast, so this module imports no table library.
"""

import json
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from corpick.io.filesystem.paths import copy_atomic, get_local_copy, write_atomic
from corpick.store.checksums import CHECKSUMS_FILE, compute_checksum, dump_json, verify_directory
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.inventory import Inventory

type FileWriters = Mapping[str, Callable[[Path], object]]
"""By file name, a function that writes the file to the given path."""
type ModelArtifacts = tuple[FileWriters, dict[str, Any]]
"""A model's files, and its metadata as JSON values."""

_ROUTING_VERSION = 1
"""Increment it when the same inputs give different files for a routing model."""
_METADATA_FILE = "facts.json"


def write_cached_model(
    root: Path, directory: Path, writers: FileWriters, obsolete: Iterable[Path]
) -> None:
    """Write a model to `directory` in the store `root`, and delete the `obsolete` directories.

    This needs no lease, as each file appears atomically and two builders write the same bytes.
    `verify_directory` checks whether the model is complete.
    """
    paths = [directory / name for name in (CHECKSUMS_FILE, *writers)]
    with tempfile.TemporaryDirectory() as temp_directory:
        for name, write in writers.items():
            write(Path(temp_directory, name))
        checksums = {name: compute_checksum(Path(temp_directory, name)) for name in writers}
        Inventory(root).claim_all(paths)
        write_atomic(directory / CHECKSUMS_FILE, dump_json(checksums))
        for name in writers:
            copy_atomic(Path(temp_directory, name), directory / name)
    Inventory(root).claim_all(paths)  # a concurrent clean-up may have dropped the entries
    for old_directory in obsolete:
        Inventory(root).remove_under(old_directory)


def load_or_build_model(
    stores: Sequence[Path], kind: str, inputs: object, build: Callable[[], ModelArtifacts]
) -> tuple[Callable[[str], Path], dict[str, Any]]:
    """Return a function from file name to local path, and the metadata, of the model for `inputs`.

    If it is not cached under `routing/` in `stores[0]`, `build` replaces the last one of `kind`.
    """
    parent = stores[0] / "routing" / compute_fingerprint(list(map(str, stores[1:])))
    directory = parent / f"model-{kind}-{compute_fingerprint(_ROUTING_VERSION, inputs)}"
    if verify_directory(directory):
        writers, metadata = build()
        writers = {**writers, _METADATA_FILE: lambda path: path.write_text(json.dumps(metadata))}
        obsolete = set(parent.glob(f"model-{kind}-*")) - {directory}
        write_cached_model(stores[0], directory, writers, obsolete)
    metadata = json.loads((directory / _METADATA_FILE).read_bytes())
    return lambda name: get_local_copy(directory / name), metadata
