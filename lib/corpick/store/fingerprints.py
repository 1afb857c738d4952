"""Hashes of settings and of file contents."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from corpick.io.filesystem.paths import compute_file_digest


def compute_fingerprint(*values: object) -> str:
    """Return a hash of `values`, which are built-in values and dataclasses.

    Unset fields and keys are omitted, so a new setting that is off by default rebuilds no store.
    """
    text = json.dumps(_drop_unset(msgspec.to_builtins(values)), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def is_unset(value: object) -> bool:
    """Whether `value` is None, False or empty. Zero counts as set."""
    return value is None or value is False or value in ("", (), [], {})


def _drop_unset(value: object) -> object:
    if isinstance(value, dict):
        return {key: _drop_unset(item) for key, item in value.items() if not is_unset(item)}
    return list(map(_drop_unset, value)) if isinstance(value, list | tuple) else value


def has_matching_hash(path: Path) -> bool:
    """Whether `path`, from `write_content_addressed`, still matches the hash in its name."""
    with path.open("rb") as file:
        return path.stem.endswith(hashlib.file_digest(file, "sha256").hexdigest()[:32])


@contextmanager
def write_content_addressed(name: str, write: Callable[[Path], object]) -> Iterator[Path]:
    """Yield the temporary file that `write` creates, with its content hash added to `name`."""
    with tempfile.TemporaryDirectory() as directory:
        write(path := Path(directory, name))
        yield path.rename(path.with_stem(f"{path.stem}-{compute_file_digest(path)}"))
