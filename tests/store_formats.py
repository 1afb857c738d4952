"""The archived project of each released store format."""

import shutil
from pathlib import Path

import toy

ARCHIVE_DIRECTORY = Path(__file__).parent / "store/formats"


def unpack_project(directory, store_format):
    project = toy.ToyProject(directory, {})
    shutil.unpack_archive(ARCHIVE_DIRECTORY / f"{store_format}.tar.xz", directory, filter="data")
    return project
