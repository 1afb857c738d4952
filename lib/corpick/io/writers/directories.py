"""Writing a trainer's directory: the training pairs, and the dev and test sets."""

import math
import tempfile
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path

from corpick.io.compression import split_compression_suffix
from corpick.io.writers import json_lines
from corpick.io.writers.base import RecordBatches, WriterOptions
from corpick.io.writers.pairs import encode_tsv_lines, write_pairs

_DATASETS = ("domain", "close", "near", "broad")
_LINES_PER_BATCH = 100
"""OpusTrainer's default. It takes int(this * weight) lines of each file for a batch."""
_CONFIG_HEADER = """\
# opustrainer-train --config config.yml YOUR_TRAINER ITS_ARGUMENTS
# Each stage is about one epoch of its files. The weights suit a --batch-size of 100 or a multiple.
seed: 1111
num_fields: 2
trainer: cat # prints the lines, if the command names no trainer
"""
_SPLIT_FILES = {"train": "train.jsonl", "dev": "validation.jsonl", "test": "test.jsonl"}
FILES_BY_FORMAT = {
    "chat": _SPLIT_FILES,
    "huggingface": _SPLIT_FILES | {"features": ".huggingface.yaml"},
    "opustrainer": {name: f"{name}.tsv" for name in (*_DATASETS, "dev", "test")}
    | {"config": "config.yml"},
}
"""The files that an exported directory of each format may contain."""


def is_directory_output(format_name: str, output: str) -> bool:
    """Return whether the raw argument `output` names a directory for `format_name`."""
    if format_name not in FILES_BY_FORMAT:
        return False
    if format_name == "opustrainer" or output.endswith("/") or Path(output).is_dir():
        return True
    is_json = split_compression_suffix(output)[0].lower().endswith((".json", ".jsonl"))
    return format_name == "huggingface" and not is_json


def write_directory(
    format_name: str,
    directory: Path,
    training: tuple[RecordBatches, RecordBatches],
    held_out: Mapping[str, RecordBatches],
    options: WriterOptions,
) -> list[Path]:
    """Write the files of `format_name` to the empty `directory`, and return their paths.

    `training` has the in-domain pairs and the pool pairs. `held_out` has "dev" and "test", if any.
    """
    paths = {role: directory / name for role, name in FILES_BY_FORMAT[format_name].items()}
    if format_name == "opustrainer":
        _write_curriculum(*training, paths)
        splits, file_format = held_out, "tsv"
    else:
        splits, file_format = {"train": chain(*training), **held_out}, format_name
    for split, batches in splits.items():
        write_pairs(batches, file_format, [paths[split]], options)
    if format_name == "huggingface" and options.extra_columns:
        json_lines.write_features(paths["features"], options)
    return [path for path in paths.values() if path.exists()]


def _write_curriculum(domain: RecordBatches, pool: RecordBatches, paths: dict[str, Path]) -> None:
    """Write OpusTrainer's files to `paths`, splitting the ranked `pool` in the ratio 1:1:2."""
    with tempfile.TemporaryFile(dir=paths["config"].parent) as lines:
        counts = [0, 0]
        for index, batches in enumerate((domain, pool)):
            for batch in batches:
                lines.write(encode_tsv_lines(batch["source"], batch["target"]))
                counts[index] += len(batch)
        domain_count, pool_count = counts
        quarter, half = math.ceil(pool_count / 4), math.ceil(pool_count / 2)
        counts = [domain_count, quarter, half - quarter, pool_count - half]
        # OpusTrainer fails on an empty file.
        sizes = {name: count for name, count in zip(_DATASETS, counts, strict=True) if count}
        lines.seek(0)
        for name, count in sizes.items():
            with paths[name].open("wb") as file:
                file.writelines(islice(lines, count))
    paths["config"].write_text(_format_schedule(sizes), encoding="utf-8")


def _format_schedule(sizes: dict[str, int]) -> str:
    """Return a gradual fine-tuning config: after each epoch, the furthest dataset is dropped.

    `sizes` has the dataset closest to the domain first. A stage is named after its furthest one.
    """
    names = list(sizes)
    stages = {names[end - 1]: names[:end] for end in range(len(names), 0, -1)}
    files = ", ".join(f"{name}: {name}.tsv" for name in names)
    lines = [_CONFIG_HEADER, f"datasets: {{{files}}}", f"stages: [{', '.join(stages)}]"]
    for stage, datasets in stages.items():
        total = sum(sizes[name] for name in datasets)
        weights = {name: max(round(sizes[name] / total, 2), 0.01) for name in datasets}
        limiter = max(
            datasets, key=lambda name: sizes[name] / int(_LINES_PER_BATCH * weights[name])
        )
        lines += ["", f"{stage}:", *(f"  - {name} {weights[name]}" for name in datasets)]
        lines.append(f"  - until {limiter} 1")  # exhausted last, so that no pair is skipped
    return "\n".join([*lines, ""])
