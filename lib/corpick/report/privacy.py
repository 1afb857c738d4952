"""Keeping personal data, `screen.patterns` and credentials out of the report and the summary."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa

from corpick.report.text import redact_credentials
from corpick.screening.personal_data import get_privacy_reasons, resolve_personal_data
from corpick.settings.schema import ScreenSettings, Settings

WITHHELD = "(withheld as private)"
PATTERN_SECTIONS = ("screen", "normalise")
"""Sections with `patterns`, each of which may contain a name that it does not itself match."""
_SECRET_KEY = re.compile(
    r"secret|passw(?:or)?d|credential|(?:token|key|auth)(?![a-z])", re.IGNORECASE
)
_FREE_TEXT_SETTINGS = {
    "domain": ("train", "dev", "test", "mono", "mono_target", "glossary"),
    "pool": ("paths", "shared", "where"),
    "normalise": ("expand",),
    "rank": ("options",),
    "coverage": ("text",),
    "screen": ("model",),
    "neural": ("model", "command"),
    "export": ("prompt", "system"),
}
"""Settings that contain user-supplied text, and that no command reads back from a summary."""


class PrivacyPolicy:
    """Decides which text is private, from the section `screen` of a project's settings."""

    def __init__(self, screen: ScreenSettings) -> None:
        self._case_sensitive = resolve_personal_data(screen)
        patterns = (*screen.patterns, *(f"(?i){pattern}" for pattern in screen.patterns))
        self._case_insensitive = replace(self._case_sensitive, patterns=patterns)
        self.is_enabled = bool(self._case_sensitive.personal_data or screen.patterns)

    def is_public(self, *texts: str | None) -> bool:
        return _is_public(self._case_sensitive, texts)

    def is_public_uncased(self, *texts: str) -> bool:
        """As `is_public` but case-insensitive, for lowercased `texts` such as tokens."""
        return _is_public(self._case_insensitive, texts)

    def filter_public_pairs(self, pairs: pa.Table) -> pa.Table:
        if not self.is_enabled or not len(pairs):
            return pairs
        reasons = get_privacy_reasons(self._case_sensitive, pairs["source"], pairs["target"])
        return pairs.filter(reasons.is_null())

    def redact_text(self, text: str) -> str:
        """Return `text` without credentials, or `WITHHELD` if it is private."""
        text = redact_credentials(text)
        quotes_pattern = any(pattern in text for pattern in self._case_sensitive.patterns)
        return text if self.is_public(text) and not quotes_pattern else WITHHELD

    def redact_json(self, value: Any) -> Any:
        """Return JSON `value` with its strings redacted and the values of secret keys withheld."""
        match value:
            case str():
                return self.redact_text(value)
            case list() | tuple():
                return list(map(self.redact_json, value))
            case dict():
                return {
                    key: WITHHELD if item and _SECRET_KEY.search(key) else self.redact_json(item)
                    for key, item in value.items()
                }
        return value

    def redact_settings(self, settings: Settings) -> dict[str, Any]:
        """Return `settings` as JSON for the summary, with private values withheld."""
        values = asdict(settings)
        del values["spark"]  # Spark's properties and a command's arguments may contain credentials
        values["neural"]["command"] = values["neural"]["command"][:1]
        values["store"] = self.redact_text(values["store"])
        for section in PATTERN_SECTIONS:
            values[section]["patterns"] = [WITHHELD] * len(values[section]["patterns"])
        for section, keys in _FREE_TEXT_SETTINGS.items():
            values[section] |= {key: self.redact_json(values[section][key]) for key in keys}
        expansions = values["normalise"]["expand"].items()
        values["normalise"]["expand"] = {self.redact_text(key): text for key, text in expansions}
        return values


def _is_public(screen: ScreenSettings, texts: Sequence[str | None]) -> bool:
    # Python keeps the bytes of a file name that is not UTF-8 as surrogates, which Arrow rejects.
    lines = pa.array([(text or "").encode(errors="replace") for text in texts], pa.string())
    return get_privacy_reasons(screen, lines).null_count == len(lines)
