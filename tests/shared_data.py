"""Corpora and reference outputs stored next to the checkout. Tests skip if they are missing."""

import gzip
from pathlib import Path

import pytest

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"
requires_shared_data = pytest.mark.skipif(
    not SHARED_DIRECTORY.is_dir(), reason="no ../shared directory"
)


def read_moses_lines(name):
    """Return the lines of the Moses reference output `name`, such as `train.en`."""
    with gzip.open(SHARED_DIRECTORY / "reference/moses" / f"{name}.gz", "rt", newline="\n") as file:
        return [line.rstrip("\n") for line in file]
