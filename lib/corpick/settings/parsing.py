"""Converting TOML tables to the schema's dataclasses. msgspec validates each value.

This module expands the short forms, such as a path for an entry, and formats the error messages.
"""

import codecs
import difflib
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import NoneType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec

from corpick.errors import InputError, shorten_text
from corpick.io.entry import Entry
from corpick.settings.values import MAX_INTEGER, Size

_MAX_SHOWN_LENGTH = 200
_TYPE_DESCRIPTIONS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    Size: 'a size such as "10%", "200000 pairs" or "3000000 words"',
    Entry: "a path, a list of two paths, or a table with `path`",
}


def parse_table[Root](root_type: type[Root], table: dict[str, Any]) -> Root:
    """Convert `table` to the dataclass `root_type`. Raises InputError for an invalid setting."""
    for key, value in _iter_leaves(table):
        if isinstance(value, int) and abs(value) > MAX_INTEGER:
            raise InputError(f"{key} has too large a number: the maximum is {MAX_INTEGER:,}")
    return _Parser(root_type).parse_section(root_type, table, "")


def iter_setting_keys(section_type: Any, prefix: str = "") -> Iterator[str]:
    """Yield `prefix` plus the dotted key of each setting in the dataclass `section_type`."""
    for name, hint in get_type_hints(section_type).items():
        if is_dataclass(hint) and hint not in (Size, Entry):
            yield from iter_setting_keys(hint, f"{prefix}{name}.")
        else:
            yield prefix + name


@dataclass
class _Parser:
    root_type: type

    def parse_section(self, section_type: Any, table: dict[str, Any], prefix: str) -> Any:
        hints, values = get_type_hints(section_type, include_extras=True), {}
        if extra_keys := [prefix + name for name in table if name not in hints]:
            match = self.find_closest_key(extra_keys[0].lower(), [prefix + name for name in hints])
            raise InputError(f"unknown setting {extra_keys[0]}; did you mean {match}?")
        for field in fields(section_type):
            name, is_required = field.name, field.default is field.default_factory is MISSING
            if name in table or (is_required and is_dataclass(hints[name])):
                values[name] = self.parse_value(hints[name], table.get(name, {}), prefix + name)
            elif is_required:
                raise InputError(f"the setting {prefix}{name} is required")
        return section_type(**values)

    def find_closest_key(self, key: str, siblings: list[str]) -> str:
        """Return the key most similar to `key`, preferring the same name in another section."""
        keys = list(iter_setting_keys(self.root_type))
        matches = [name for name in keys if name.split(".")[-1] == key.split(".")[-1]]
        return difflib.get_close_matches(key, matches or siblings + keys, n=1, cutoff=0)[0]

    def parse_value(self, hint: Any, value: Any, key: str) -> Any:
        members = list(get_args(hint)) if get_origin(hint) is Union else [hint]
        members = [member for member in members if member is not NoneType]
        for member in members:
            origin, arguments = get_origin(member), get_args(member)
            if origin is tuple:
                items = value if isinstance(value, list) else [value]
                return tuple(self.parse_value(arguments[0], item, key) for item in items)
            if member is Entry and isinstance(value, str | list | dict):
                table = value if isinstance(value, dict) else {"path": value}
                return _validate_entry(self.parse_section(Entry, table, f"{key}."), table, key)
            if member is Size:
                if isinstance(value, str) and (size := Size.from_text(value)):
                    return size
            elif origin is dict or is_dataclass(member):
                if isinstance(value, dict) and origin is dict:
                    return _check_options(value, key) if Any in arguments else _flatten_table(value)
                if isinstance(value, dict):
                    return self.parse_section(member, value, f"{key}.")
            else:
                folded = value.lower() if origin is Literal and isinstance(value, str) else value
                with suppress(msgspec.ValidationError):
                    scalar = msgspec.convert(folded, member)
                    if scalar not in ("", math.inf) and "\0" not in str(scalar):
                        return scalar
        text = shorten_text(json.dumps(value, default=str, ensure_ascii=False), _MAX_SHOWN_LENGTH)
        raise InputError(f"{key} must be {' or '.join(map(_describe_type, members))}, not {text}")


def _describe_type(hint: Any) -> str:
    if get_origin(hint) is Literal:
        *leading_choices, last_choice = map(json.dumps, get_args(hint))
        return f"{', '.join(leading_choices)} or {last_choice}" if leading_choices else last_choice
    if get_origin(hint) is not Annotated:
        return _TYPE_DESCRIPTIONS.get(hint, "a table of settings")
    base_type, meta = get_args(hint)
    if meta.pattern:
        return f'"{meta.title}"'
    bounds = f"from {meta.ge:g} to {meta.le:g}" if meta.le else f"of at least {meta.ge:g}"
    return f"{_TYPE_DESCRIPTIONS[base_type]} {bounds}"


def _validate_entry(entry: Entry, table: dict[str, Any], key: str) -> Entry:
    if entry.table and key != "pool.paths":
        hint = "Save its rows as Parquet, and give a path"
        raise InputError(f"{key}: only pool.paths can name a `table`. {hint}")
    for name in ("keep", "corpus_column", "licence_column"):
        if getattr(entry, name) and key != "pool.paths":
            raise InputError(f"{key}: only an entry of pool.paths can have `{name}`")
    if entry.table and "path" in table:
        raise InputError(f"{key}: a corpus has a `path` or a `table`, not both")
    if not entry.table and "path" not in table:
        raise InputError(f"the setting {key}.path is required")
    if not entry.table and len(entry.path) not in (1, 2):
        raise InputError(f"{key}: a corpus is one file, or two with the source language first")
    if not entry.has_valid_columns():
        raise InputError(f"{key}.columns must be two different names, or numbers counted from 1")
    try:
        codecs.lookup(entry.encoding)
    except LookupError:
        raise InputError(f'{key}.encoding: there is no encoding "{entry.encoding}"') from None
    return entry


def _check_options(table: dict[str, Any], key: str) -> dict[str, Any]:
    """Return the plugin options `table`. Raises unless they serialise to JSON for summary.json."""
    for name, value in table.items():
        try:
            json.dumps(value, allow_nan=False)
        except TypeError, ValueError:
            raise InputError(f"{key}.{name}: put a date, a time, inf or nan in quotes") from None
    return table


def _flatten_table(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat_table: dict[str, str] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat_table |= _flatten_table(value, f"{prefix}{name}.")
        else:
            is_text = isinstance(value, str)
            flat_table[prefix + name] = value if is_text else json.dumps(value, default=str)
    return flat_table


def _iter_leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _iter_leaves(item, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _iter_leaves(item, key))
    else:
        yield key, value
