"""Commands for the reader to paste into a POSIX shell, in the directory of the project file."""

import shlex

from corpick.report.privacy import PrivacyPolicy
from corpick.report.text import sanitise_value
from corpick.settings import Project

PLACEHOLDER_FILE = "project.toml"
_SECRET_KEYS = ("spark", "neural.command", "screen.patterns", "normalise.patterns", "rank.options")
"""Settings whose values may be credentials or private text."""

type Command = list[str]
"""A command's arguments, each quoted for the shell."""


class CommandBuilder:
    """Each command repeats the run's `--set` options, so that it loads the same settings."""

    def __init__(self, project: Project, privacy: PrivacyPolicy) -> None:
        def is_printable(text: str) -> bool:
            quoted = shlex.quote(text)
            return privacy.redact_text(text) == text and sanitise_value(quoted) == quoted

        name = project.file_name
        self.has_file_name = name is not None and is_printable(name)
        self.file_name = name if name and self.has_file_name else PLACEHOLDER_FILE
        # select.max_drop accepts a loss for one run, and must not apply to the next.
        overrides = [text for text in project.overrides if _get_key(text) != "select.max_drop"]
        self._overrides = [
            text for text in overrides if is_printable(text) and not _is_secret(text)
        ]
        self.omits_overrides = len(self._overrides) < len(overrides)

    def build_command(self, name: str, *arguments: str, overrides: tuple[str, ...] = ()) -> Command:
        """Return the command `name`. Each `key=value` in `overrides` replaces the run's value."""
        keys = set(map(_get_key, overrides))
        run_overrides = (text for text in self._overrides if _get_key(text) not in keys)
        options = [word for text in (*run_overrides, *overrides) for word in ("--set", text)]
        path = f"./{self.file_name}" if self.file_name.startswith("-") else self.file_name
        return list(map(shlex.quote, ["corpick", name, path, *arguments, *options]))

    def build_run(self, *overrides: str) -> Command:
        return self.build_command("run", overrides=overrides)


def _get_key(override: str) -> str:
    return override.partition("=")[0].strip()


def _is_secret(override: str) -> bool:
    """Return whether `override` sets one of `_SECRET_KEYS`, a child key, or its section."""
    key = f"{_get_key(override)}."
    return any(f"{name}.".startswith(key) or key.startswith(f"{name}.") for name in _SECRET_KEYS)
