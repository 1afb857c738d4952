"""Helpers that the tests of readers share."""

import bz2
import gzip
import lzma
import random

import pyarrow as pa

from corpick.io.extras.projection import get_extra_key
from corpick.io.extras.types import cast_to_string
from corpick.io.reading import read_pairs

LANGUAGES = ("en", "de")
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
_PIECES = [*'ab  ""\'\\,;|<>&#%{}ü語😀\x85\u2028\ufffd', "&amp;", "]]>", "null", "msgid"]


def collect_rows(batches):
    rows = []
    for batch in batches:
        batch.validate(full=True)
        rows += [tuple(row.values()) for row in batch.to_pylist()]
    return rows


def read_column(file, languages, name):
    """Yield batches of each row's line number, and its value in the extra column `name` as text."""
    for batch in read_pairs(file.with_extra_columns(name), languages):
        if (key := get_extra_key(name)) in batch.schema.names:
            yield pa.record_batch({"line": batch["line"], "value": cast_to_string(batch[key])})


def drop_line_numbers(rows):
    return [row[1:] for row in rows]


def get_usable_pairs(rows):
    return [(source, target) for _, source, target, reason in rows if not reason]


def generate_random_pairs(seed, extra_characters=""):
    """Return 300 pairs of characters that need escaping and `extra_characters`, in "x...y"."""
    rng = random.Random(seed)

    def generate_sentence():
        return f"x{''.join(rng.choices([*_PIECES, *extra_characters], k=rng.randrange(12)))}y"

    return [(generate_sentence(), generate_sentence()) for _ in range(300)]
