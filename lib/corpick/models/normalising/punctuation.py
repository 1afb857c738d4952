"""Inspecting and normalising the punctuation around a word. `parts` is `EditableLine.parts`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from corpick.text.masking import MASK_TOKENS, MaskedText
from corpick.text.tokeniser import MASK_TOKEN

IRREGULAR_PUNCTUATION = re.compile(r"[.,;!?](?:[.,!?]|[^\W\d_])")
"""A quick filter: only lines that match can have a missing space or a run of marks."""
_PUNCTUATION_RUN = re.compile(r"(?<![\s!?])[!?]{2,}|\.{4,}|(?<!,),{2,}(?= )")
"""A run of punctuation marks. After a space, as in `a ?? b`, it is likely code and is left."""
_REPEAT = re.compile(r"([()DPp])\1+")
_JOINERS = (".", "-")
_NAME_PREFIXES, _NAME_SUFFIXES = tuple("@#$%&=/\\*"), tuple("@=/\\*(")


def is_sentence_start(parts: list[str], index: int) -> bool:
    return index == 1 or any(mark in parts[index - 1] for mark in '.!?:"“')


def is_in_identifier(parts: list[str], index: int) -> bool:
    """Return whether `parts[index]` is in a name: @handle, #topic, key=value, call(), node.js."""
    before, after = parts[index - 1], parts[index + 1]
    is_joined = (before in _JOINERS and index > 1) or (after in _JOINERS and index + 2 < len(parts))
    return is_joined or before.endswith(_NAME_PREFIXES) or after.startswith(_NAME_SUFFIXES)


def is_standalone_letter(parts: list[str], index: int) -> bool:
    """Return whether the letter `parts[index]` is a word, not a symbol, unit or list marker."""
    before, after = parts[index - 1], parts[index + 1]
    if index > 1 and (not before.endswith(" ") or parts[index - 2][-1].isdigit()):
        return False
    if sum(len(word) == 1 for word in parts[max(1, index - 4) : index + 5 : 2]) > 2:
        return False  # a name that is being spelt out
    return after in (" ", "") or after[0] in "?!"


def find_missing_spaces(parts: list[str]) -> Iterator[int]:
    """Yield the indices in `parts` of marks that lack a following space, as in "done.Thanks"."""
    for index in range(2, len(parts) - 1, 2):
        left, mark, right = parts[index - 1 : index + 2]
        if mark in (".", ",", ";", "!", "?") and (left + right).replace("'", "").isalpha():
            before, (after, *next_word) = parts[index - 2], parts[index + 2 : index + 4]
            continues_name = after.startswith(_NAME_SUFFIXES) or (after == "." and next_word)
            is_name = continues_name or before.endswith((".", *_NAME_PREFIXES))
            are_words = len(left) > 1 and (len(right) > 1 or right == "I")
            if are_words and not (is_name or right[1:].isupper()):
                yield index


def collapse_punctuation(marks: str) -> str:
    return _PUNCTUATION_RUN.sub(_collapse_run, marks) if len(marks) > 1 else marks


def _collapse_run(run: re.Match[str]) -> str:
    return "..." if "." in run[0] else "?" if "?" in run[0] else run[0][0]


def normalise_emoticons(masked: MaskedText) -> MaskedText:
    if MASK_TOKENS["emoticon"] not in masked.text:
        return masked
    values = [
        _REPEAT.sub(r"\1", value) if token == MASK_TOKENS["emoticon"] else value
        for token, value in zip(MASK_TOKEN.findall(masked.text), masked.values, strict=True)
    ]
    return replace(masked, values=values)
