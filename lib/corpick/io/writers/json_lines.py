"""The formats that are JSON Lines: plain rows, chat conversations and Hugging Face's."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
from babel import Locale

from corpick.errors import InputError
from corpick.io.extras.types import format_value
from corpick.io.writers.base import OutputStreams, RecordBatches, WriterOptions
from corpick.text.language_codes import get_base_language, standardise_tag

_BREAK_IN_JSON = re.compile("[\x85\u2028\u2029]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=format_value)


def write_jsonl(batches: RecordBatches, files: OutputStreams, _: WriterOptions) -> None:
    files[0].writelines(_encode_lines(batch.to_pylist()) for batch in batches)


def write_chat(batches: RecordBatches, files: OutputStreams, options: WriterOptions) -> None:
    """Write each pair of `batches` as a conversation. Braces in text are never placeholders."""
    source_name, target_name = map(get_language_name, options.languages)
    fragments_by_role = {}
    for role, template in (("system", options.system), ("user", options.prompt)):
        if template:
            text = template.replace("{source_language}", source_name)
            fragments_by_role[role] = text.replace("{target_language}", target_name).split("{text}")

    def build_row(source: str, target: str) -> dict[str, Any]:
        contents = {role: source.join(fragments) for role, fragments in fragments_by_role.items()}
        contents["assistant"] = target
        return {"messages": [{"role": role, "content": text} for role, text in contents.items()]}

    for batch in batches:
        pairs = batch.select(["source", "target"]).to_pylist()
        files[0].write(_encode_lines(build_row(**pair) for pair in pairs))


def get_language_name(tag: str) -> str:
    """Return the English name of `tag`, such as "Portuguese (Brazil)", or `tag` if unknown."""
    locale = Locale("en")
    if not (name := locale.languages.get(get_base_language(tag))):
        return tag
    codes = standardise_tag(tag).split("-")[1:]
    details = [locale.scripts.get(code) or locale.territories.get(code, code) for code in codes]
    return f"{name} ({', '.join(details)})" if details else name


def write_huggingface(batches: RecordBatches, files: OutputStreams, options: WriterOptions) -> None:
    """Write `batches` to `files[0]`, without the column `score`.

    `datasets` infers types from the first rows, which are in-domain pairs whose score is null.
    """
    keys = _get_translation_keys(options.languages)
    for batch in batches:
        sides = pa.StructArray.from_arrays([batch["source"], batch["target"]], keys)
        rows = {"translation": sides} | {name: batch[name] for name in options.extra_columns}
        files[0].write(_encode_lines(pa.table(rows).to_pylist()))


def write_features(path: Path, options: WriterOptions) -> None:
    """Write the column types to `path` as YAML: `datasets` cannot infer them from leading nulls."""
    sides = pa.struct(dict.fromkeys(_get_translation_keys(options.languages), pa.string()))
    fields = [pa.field("translation", sides), *map(options.schema.field, options.extra_columns)]
    info = {"dataset_info": {"features": _describe_feature(pa.struct(fields))["struct"]}}
    path.write_text(json.dumps(info, ensure_ascii=False, indent=2), "utf-8")


def _describe_feature(data_type: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(data_type):
        fields = [{"name": field.name, **_describe_feature(field.type)} for field in data_type]
        return {"struct": fields}
    if pa.types.is_map(data_type):
        return {"dtype": "json"}
    if pa.types.is_list(data_type):
        return {"list": _describe_feature(data_type.value_type)}
    if pa.types.is_floating(data_type):
        return {"dtype": "float64"}
    if pa.types.is_date(data_type):
        return {"dtype": "date32"}
    type_checks = pa.types.is_integer, pa.types.is_boolean, pa.types.is_timestamp
    is_typed = any(has_type(data_type) for has_type in type_checks)
    return {"dtype": str(data_type) if is_typed else "string"}


def _get_translation_keys(languages: tuple[str, str]) -> list[str]:
    """Return the `translation` keys for `languages`. Transformers maps `eng_Latn` to `eng`."""
    keys = [code.partition("_")[0] for code in languages]
    if keys[0] == keys[1]:
        keys = [code.replace("_", "-") for code in languages]
    if keys[0] == keys[1]:
        raise InputError(f"Both sides would have the key {keys[0]}. Use another format.")
    return keys


def _encode_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    text = "".join(f"{_encode_row(row)}\n" for row in rows)
    # JSON allows these line breaks in a string, but many readers split lines at them.
    return _BREAK_IN_JSON.sub(lambda match: json.dumps(match[0])[1:-1], text).encode()


def _encode_row(row: dict[str, Any]) -> str:
    try:
        return _ENCODER.encode(row)
    except ValueError:  # JSON has no NaN and no infinity, so they become null.
        text = json.dumps(row, default=format_value)
        return _ENCODER.encode(json.loads(text, parse_constant=lambda _: None))
