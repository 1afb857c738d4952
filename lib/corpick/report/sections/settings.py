"""The settings as the page lists them: by section, short, and free of credentials."""

import json
from dataclasses import fields
from typing import Any

from corpick.io.entry import Entry
from corpick.report.privacy import PATTERN_SECTIONS, PrivacyPolicy
from corpick.report.stop_reason import DEFAULT_BUDGET
from corpick.report.text import format_count, redact_credentials
from corpick.settings.values import Size
from corpick.store.summary import Summary

MAX_VALUES = 12
_ENTRY_DEFAULTS = {field.name: field.default for field in fields(Entry)}


def format_settings(summary: Summary, privacy: PrivacyPolicy) -> dict[str, dict[str, list[str]]]:
    """Return the display lines of each setting in `summary`, by section and key."""
    sections: dict[str, dict[str, Any]] = {"project": {}}
    # [spark] may contain credentials. An export reads [export] from the project, not the run.
    for key, value in summary.settings.items():
        if not isinstance(value, dict):
            sections["project"][key] = value
        elif key not in ("spark", "export"):
            sections[key] = dict(value)
    if options := sections["rank"].get("options"):  # a plugin's options may have any shape
        sections["rank"]["options"] = json.dumps(options, ensure_ascii=False)
    for name in PATTERN_SECTIONS:
        if patterns := sections[name].get("patterns"):
            sections[name]["patterns"] = f"{format_count(len(patterns), 'pattern')}, not shown"
    sections["select"]["budget"] = sections["select"]["budget"] or _describe_unset_budget(summary)
    if summary.select_settings.judge != "neural":
        sections.pop("neural", None)  # the run did not use them, and a validation may use others
    return {
        name: {key: [*map(privacy.redact_text, _format_lines(section[key]))] for key in section}
        for name, section in sections.items()
    }


def _describe_unset_budget(summary: Summary) -> str:
    if summary.select_settings.size:
        return "none: select.size sets the size"
    if summary.dev and summary.select_settings.gate == "noise_aware":
        return f"none while a proven selection still gains; without proof, {DEFAULT_BUDGET}"
    return f"the default: {DEFAULT_BUDGET}"


def _format_lines(value: Any) -> list[str]:
    if not isinstance(value, list | tuple) or not value:
        return [_format_value(value)]
    overflow = [f"and {len(value) - MAX_VALUES:,} more"] if len(value) > MAX_VALUES else []
    lines = [*map(_format_value, value[:MAX_VALUES]), *overflow]
    return lines if isinstance(value[0], dict) else [", ".join(lines)]


def _format_value(value: Any) -> str:
    match value:
        case None | [] | {} if not value:
            return "not set"
        case bool():
            return str(value).lower()
        case [*items]:
            return ", ".join(map(_format_value, items))
        case {"amount": amount, "unit": unit}:
            return str(Size(amount, unit))
        case {"path": path, **options}:
            changed_options = [
                f"{key}: {_format_value(option)}"
                for key, option in options.items()
                if option not in (None, [], (), _ENTRY_DEFAULTS.get(str(key)))
            ]
            return _format_value(path) + (
                f" ({'; '.join(changed_options)})" if changed_options else ""
            )
    return redact_credentials(str(value))
