"""Replacing an export's files. The export manifest records which files an export owns."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from corpick.errors import InputError
from corpick.export.guard import validate_output_files
from corpick.io.filesystem.paths import open_atomic
from corpick.settings import Project

MANIFEST_SUFFIX = ".manifest.json"


@dataclass(frozen=True)
class Destination:
    """The output of one export."""

    project: Project
    project_file: Path | None
    format: str
    manifest_path: Path
    """The exported files are in the same directory."""
    named_file: Path | None = None
    """The file that the user named, which may be replaced even if the manifest does not list it."""
    is_exclusive: bool = False
    """Whether the directory may have no other visible entry, because a trainer would load it."""

    @property
    def directory(self) -> Path:
        return self.manifest_path.parent

    def check_paths(self, names: list[str]) -> None:
        """Raise unless the files `names` in `directory`, and the manifest, are valid outputs."""
        if not _find_existing_ancestor(self.directory).is_dir():
            raise InputError(f"{self.directory} is a file, or is in one. Give a directory.")
        paths = [*(self.directory / name for name in names), self.manifest_path]
        validate_output_files(paths, self.project, self.project_file)

    @contextmanager
    def create_staging_directory(self) -> Iterator[Path]:
        """Yield a temporary directory on the output's file system, so `commit` only renames."""
        parent = _find_existing_ancestor((self.named_file or self.manifest_path).resolve().parent)
        try:
            staging_directory = tempfile.TemporaryDirectory(prefix=".corpick-", dir=parent)
        except OSError as error:
            raise InputError(f"Cannot write in {parent}: {error.strerror}") from None
        with staging_directory as directory_name:
            yield Path(directory_name)

    def commit(self, staged_files: list[Path], provenance: dict[str, Any]) -> list[Path]:
        """Replace the previous export with `staged_files`, and return their final paths."""
        new_files = [{"path": path.name, **describe_file(path)} for path in staged_files]
        previous_format, previous_files = self._read_manifest()
        staged_names, stale_names = {path.name for path in staged_files}, set[str]()
        if self.is_exclusive or previous_format == self.format:
            # Listing the directory prevents an edited manifest from naming a path outside it.
            names = {path.name for path in self.directory.glob("*")}
            stale_names = names & {file["path"] for file in previous_files}
            stale_names |= {
                name for name in names if self.is_exclusive and not name.startswith(".")
            }
        affected_names = sorted(stale_names | staged_names)
        for name in affected_names:
            self._require_ownership(self.directory / name, previous_files, new_files)
        self.check_paths(affected_names)
        # If the process is killed between two renames, the manifest lists both versions.
        self._write_manifest({"complete": False, "files": [*previous_files, *new_files]})
        for staged_file in staged_files:
            path = (self.directory / staged_file.name).resolve()
            _copy_permissions(path, staged_file)
            staged_file.replace(path)
        for name in stale_names - staged_names:
            (self.directory / name).unlink()
        self._write_manifest({"complete": True, "files": new_files} | provenance)
        return [self.directory / path.name for path in staged_files]

    def _require_ownership(
        self, path: Path, previous_files: list[dict[str, Any]], new_files: list[dict[str, Any]]
    ) -> None:
        """Raise unless `path` is absent, is `named_file`, or has a checksum in either list."""
        if path == self.named_file or not os.path.lexists(path):
            return
        records = (*previous_files, *new_files)
        checksums = [file["sha256"] for file in records if file["path"] == path.name]
        is_regular = path.is_file() and not path.is_symlink()
        if checksums and is_regular and describe_file(path)["sha256"] in checksums:
            return
        is_recorded = any(file["path"] == path.name for file in previous_files)
        cause = "was modified after its export" if is_recorded else "is in no export manifest"
        raise InputError(
            f"{path} {cause}, so nothing was written. Move or delete it, or choose another output."
        )

    def _read_manifest(self) -> tuple[str | None, list[dict[str, Any]]]:
        """Return the previous export's format and files."""
        if not os.path.lexists(self.manifest_path):
            return None, []
        with suppress(ValueError, KeyError, TypeError):
            manifest, keys = json.loads(self.manifest_path.read_bytes()), ("path", "sha256")
            files = [{key: str(file[key]) for key in keys} for file in manifest["files"]]
            if manifest["corpick"]:
                return manifest["format"], files
        raise InputError(
            f"{self.manifest_path} is not an export manifest, so nothing was written. "
            "Move it, or choose another output."
        )

    def _write_manifest(self, fields: dict[str, Any]) -> None:
        manifest = {"corpick": version("corpick"), "format": self.format} | fields
        with open_atomic(self.manifest_path) as file:
            _copy_permissions(self.manifest_path, Path(file.name))
            file.write(f"{json.dumps(manifest, indent=2)}\n".encode())


def describe_file(path: Path) -> dict[str, Any]:
    """Return the `bytes` and `sha256` of the local file `path`."""
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
            return {"bytes": file.tell(), "sha256": checksum}
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None


def _copy_permissions(original: Path, replacement: Path) -> None:
    """Copy the mode of `original`, if it exists, and its group if this user is a member."""
    with suppress(FileNotFoundError):
        with suppress(PermissionError):
            os.chown(replacement, -1, original.stat().st_gid)
        shutil.copymode(original, replacement)


def _find_existing_ancestor(path: Path) -> Path:
    return next(filter(Path.exists, (path.resolve(), *path.resolve().parents)))
