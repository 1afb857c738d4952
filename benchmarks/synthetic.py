"""Generating a larger pool from a real one, with new vocabulary and a few frequent phrases."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native.strings import to_buffers

SUFFIXES = ("", "ka", "lo", "mu", "ni", "pe", "ra", "su", "ti", "vo")
"""Each copy after the first appends its own suffix to the longest word of each side."""
PREFIXES = {
    "source": ["", "Please note: ", "For example: ", "In other words: "],
    "target": ["", "Bitte beachten: ", "Zum Beispiel: ", "Mit anderen Worten: "],
}
PREFIX_PROBABILITIES = (0.85, 0.1, 0.04, 0.01)
PAIRS_PER_FILE = 100_000


def write_pool(pairs: pa.Table, copy_count: int, directory: Path) -> list[Path]:
    """Write `copy_count` variants of `pairs` as gzipped TSV files, and return their paths."""
    halves = {side: _split_after_longest_word(pairs[side].to_pylist()) for side in PREFIXES}
    rng, paths = np.random.default_rng(0), []
    for suffix in SUFFIXES[:copy_count]:
        prefix_indices = rng.choice(
            len(PREFIX_PROBABILITIES), len(pairs), p=PREFIX_PROBABILITIES
        ) * bool(suffix)
        source, target = (
            (pa.array(PREFIXES[side]).take(prefix_indices), head, suffix, tail)
            for side, (head, tail) in halves.items()
        )
        lines = pc.binary_join_element_wise(*source, "\t", *target, "\n", "")
        for start in range(0, len(lines), PAIRS_PER_FILE):
            data, offsets = to_buffers(lines.slice(start, PAIRS_PER_FILE))
            paths.append(directory / f"part-{len(paths):03}.tsv.gz")
            paths[-1].write_bytes(gzip.compress(data[offsets[0] : offsets[-1]], 1, mtime=0))
    return paths


def _split_after_longest_word(lines: list[str]) -> tuple[pa.Array, pa.Array]:
    words = (max(line.split(" "), key=len).rstrip(".,;:!?") for line in lines)
    ends = [line.index(word) + len(word) for line, word in zip(lines, words, strict=True)]
    heads = [line[:end] for line, end in zip(lines, ends, strict=True)]
    return pa.array(heads), pa.array(line[end:] for line, end in zip(lines, ends, strict=True))
