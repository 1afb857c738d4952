"""The exception hierarchy. A message states what is wrong, where, and how to fix it."""

import sys


class CorpickError(Exception):
    """An expected failure with a user-facing message. Commands print it and exit with 1."""


class InputError(CorpickError):
    """The user's files or settings are invalid. Commands print it and exit with 2."""


class WithheldError(CorpickError):
    """A run is worse than the published run, and was not published. Commands exit with 3."""


class MissingSegmenterError(InputError):
    """The optional word segmenter that sacreBLEU uses for `language` is not installed."""

    @classmethod
    def from_language(cls, language: str) -> MissingSegmenterError:
        extra = "corpick[ja]" if language == "ja" else f"sacrebleu[{language}]"
        remedy = f"Install it with: pip install '{extra}'"
        if language == "ja" and sys.version_info >= (3, 15):
            remedy = f"MeCab has no build for Python 3.15, so install '{extra}' on Python 3.14."
        return cls(f"The language {language!r} needs a word segmenter. {remedy}")


def shorten_text(text: str, max_length: int) -> str:
    """Return `text` truncated to `max_length` characters, plus an ellipsis if truncated."""
    return text if len(text) <= max_length else f"{text[:max_length]}…"
