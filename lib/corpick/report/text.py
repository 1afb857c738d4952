"""Formatting of numbers and of the user's text, for the page and for progress messages."""

import re
from itertools import cycle

from markupsafe import Markup, escape

MAX_TEXT_LENGTH = 600
"""The maximum characters shown of any one text, which bounds the page's size."""

_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")
_CODE = re.compile(r'`([^`]+)`|\b((?:select|domain|screen|clean|pool)\.[a-z_]+(?: = "[^"]*")?)')
_URL_CREDENTIALS = re.compile(r"(?<=://)\S*@")
_URL_QUERY = re.compile(r"(://[^\s?]*\?)\S*")


def sanitise_value(value: object) -> object:
    """Truncate a string `value` and escape its control characters. Jinja's `finalize` hook."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], truncate_text(value))


def format_inline_code(text: str) -> Markup:
    """Return `text` as HTML, with setting names and backticked spans in `<code>` elements."""
    # `split` returns plain text at every third index, and the pattern's two groups between.
    formatters = cycle([escape, *[Markup("<code>{}</code>").format] * 2])
    parts = zip(formatters, map(sanitise_value, _CODE.split(text)), strict=False)
    return Markup().join(formatter(part) for formatter, part in parts if part)


def truncate_text(text: str) -> str:
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[: MAX_TEXT_LENGTH - 1]}…"


def redact_credentials(text: str) -> str:
    """Return `text` without the login and the query of any URL, which may contain credentials."""
    return _URL_QUERY.sub(r"\1…", _URL_CREDENTIALS.sub("…@", text))


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    """Return `count` with its noun, such as "1,200 pairs"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_signed(gain: float) -> str:
    return f"{gain:+.2f}".replace("-", "−") if gain else "0.00"


def format_percent(part: float, total: float) -> str:
    """Return `part / total` as a percentage that is never rounded to 0% or to 100%."""
    if not part:
        return "0%"
    if part == total:
        return "100%"
    percentage = f"{part / total:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(percentage, percentage)


def format_estimated_duration(seconds: float) -> str:
    """Return `seconds` in whole minutes or, from 90 minutes, in hours."""
    if seconds < 90 * 60:
        return format_count(max(1, round(seconds / 60)), "minute")
    return f"{seconds / 3600:.1f} hours"


def format_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, remainder = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {remainder} s"
    return f"{minutes // 60} h {minutes % 60} min"
