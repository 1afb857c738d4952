"""Language identification by Compact Language Detector 2."""

import pycld2

from corpick.text.language_codes import get_base_language

UNKNOWN_LANGUAGE = "un"

_SUPPORTED_CODES = {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
_DETECTOR_CODES = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl"}


def is_detectable(language: str) -> bool:
    """Return whether CLD2 supports `language`, a tag such as `de`, `de-AT` or `pt_BR`."""
    return get_detector_code(language) in _SUPPORTED_CODES


def get_detector_code(language: str) -> str:
    """Return CLD2's code for `language`, ignoring its region and script."""
    code = get_base_language(language)
    return _DETECTOR_CODES.get(code, code)


def detect_languages(text: str, hint: str | None = None) -> list[str]:
    """Return CLD2's three likeliest codes for `text`, in order. `hint` is the expected code."""
    if not text.isprintable():  # the detector rejects control characters
        text = "".join(character if character.isprintable() else " " for character in text)
    _, _, results = pycld2.detect(text, isPlainText=True, hintLanguage=hint, bestEffort=True)
    return [result[1] for result in results]
