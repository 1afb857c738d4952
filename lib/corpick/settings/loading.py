"""Reading a project from a file or a mapping, with overrides from the command line."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpick.errors import InputError
from corpick.io.filesystem import s3
from corpick.settings import schema
from corpick.settings.parsing import parse_table
from corpick.settings.schema import ExportSettings, Project, Settings
from corpick.settings.values import Size


def load_project(project: Path | Mapping[str, Any], overrides: Sequence[str] = ()) -> Project:
    """Read and validate `project`. Each of `overrides` is `key=value`, in TOML or unquoted text.

    A mapping has the keys of a project file, and its paths are relative to the working directory.
    """
    if isinstance(project, Mapping):
        table, name, directory, file_name = _to_toml_types(project), "the project", Path.cwd(), None
    else:
        table, name = read_toml(project, "project"), str(project)
        directory, file_name = project.absolute().parent, project.name
    for override in overrides:
        _apply_override(table, override)
    try:
        settings = parse_table(Settings, table)
        _validate_settings(settings)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    s3.set_project_properties(settings.spark, str(table))
    return Project(settings, directory, file_name, tuple(overrides))


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    """Parse the TOML file at `path`. `kind` names the file type in error messages."""
    try:
        return tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot read the {kind} file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: save the {kind} file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except ValueError:  # int() rejects over 4,300 digits, and tomllib then reports no line
        longest_match = max(re.finditer(r"[\d_]+", text), key=lambda match: len(match[0]))
        line = text.count("\n", 0, longest_match.start()) + 1
        raise InputError(f"{path}: the number in line {line} has thousands of digits") from None


def parse_size_option(text: str) -> Size:
    """Parse the option value `text` as a `Size`. A number without a unit counts pairs."""
    if size := Size.from_text(text) or Size.from_text(f"{text} pairs"):
        return size
    raise InputError(f'{text!r} is not a size above 0, such as 200000, "5%" or "3000000 words"')


def require_language_code(key: str, code: str) -> None:
    """Raise InputError, naming the setting or option `key`, unless `code` is a language code."""
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*", code):
        raise InputError(f'{key} must be a language code such as "en" or "pt-BR", not "{code}"')


def _to_toml_types(value: Any, key: str = "") -> Any:
    """Convert `value` to TOML types. None values are omitted, except in plugin options."""
    if isinstance(value, Mapping):
        return {
            str(name): _to_toml_types(item, f"{key}{name}.")
            for name, item in value.items()
            if item is not None or ".options." in key
        }
    if isinstance(value, list | tuple):
        return [_to_toml_types(item, key) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _apply_override(table: dict[str, Any], override: str) -> None:
    key, separator, text = (part.strip() for part in override.partition("="))
    if not separator:
        raise InputError(f"--set {override}: write it as key=value")
    # A Spark property is not split into tables, since one name can be a prefix of another.
    *sections, name = key.split(".", 1 if key.startswith("spark.") else -1)
    for section in sections:
        table = table.setdefault(section, {})
        if not isinstance(table, dict):
            raise InputError(f"--set {override}: {section} is not a table of settings")
    try:
        table[name] = tomllib.loads(f"value = {text}")["value"]
    except ValueError:  # not TOML, or an integer over Python's digit limit
        table[name] = text


def _validate_settings(settings: Settings) -> None:
    require_language_code("source", settings.source)
    require_language_code("target", settings.target)
    schema.is_target_first(settings.column_order, (settings.source, settings.target))  # may raise
    for key, location in (("store", settings.store), ("pool.shared", settings.pool.shared or "")):
        scheme, is_uri, _ = location.partition("://")
        if is_uri and scheme not in (*s3.SCHEMES, "hdfs", "file"):
            raise InputError(f"{key} can be a directory, or on S3 or HDFS, but not at {scheme}://")
    if not settings.pool.paths:
        raise InputError("pool.paths is empty: name at least one corpus")
    if not settings.domain.train and not settings.domain.mono:
        raise InputError("the setting domain.train is required, or else domain.mono")
    if settings.rank.text == "mono" and not settings.domain.mono:
        raise InputError('rank.text is "mono", so the setting domain.mono is required')
    if settings.rank.options and not settings.rank.module:
        raise InputError(
            f'rank.options are for your own class: "{settings.rank.method}" takes none'
        )
    methods = settings.rank.method, settings.coverage.method
    if "oov" in methods and not schema.can_find_unknown_words(settings):
        raise InputError('the method "oov" needs domain.mono or coverage.text to find words in')
    if not settings.batch.rankings:
        raise InputError('batch.rankings is empty: name "coverage", "score" or both')
    if not settings.batch.weights:
        raise InputError("batch.weights is empty: [1] counts every batch in full")
    for word, expansion in settings.normalise.expand.items():
        if not re.fullmatch(r"\w+(['’]\w+)*|w/o?|b/c", word):
            raise InputError(f'normalise.expand: "{word}" must be one word, of letters or digits')
        if not expansion.strip() or not expansion.isprintable():
            raise InputError(f"normalise.expand: {word} must expand to non-empty text on one line")
    if conflicts := set(settings.select.always) & set(settings.select.never):
        raise InputError(f"{min(conflicts)} is in both select.always and select.never")
    _validate_prompts(settings.export)


def _validate_prompts(export: ExportSettings) -> None:
    """Reject misspelt fields in the prompts of `export`. Other braces, as in {0}, are literal."""
    valid_fields = ("{text}", "{source_language}", "{target_language}")
    for key, template in (("prompt", export.prompt), ("system", export.system or "")):
        for name in re.findall(r"\{(?:source|target|src|tgt)\w*\}", template):
            if name not in valid_fields:
                raise InputError(f"export.{key}: {name} is not one of {', '.join(valid_fields)}")
    if "{text}" not in export.prompt:
        raise InputError("export.prompt needs {text}, the placeholder for the source sentence")
