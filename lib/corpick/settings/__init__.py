"""A project's settings: typed, validated once, and stored with the result."""

from corpick.io.entry import Entry
from corpick.settings.loading import load_project
from corpick.settings.schema import Project
from corpick.settings.values import Size

__all__ = ["Entry", "Project", "Size", "load_project"]
