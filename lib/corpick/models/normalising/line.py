"""A line as words and what lies between them, with the changes made to it."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from corpick.models.normalising.punctuation import normalise_emoticons
from corpick.text.masking import KIND_BY_MASK_TOKEN, MaskedText
from corpick.text.tokeniser import MASK_TOKEN

_LETTERS = r"[\w\u0300-\u036f]+"
_WORD = re.compile(rf"([wW]/[oO]?(?!\w)|b/c\b|{_LETTERS}(?:['’]{_LETTERS})*)")
_MASK_SPLITTER = re.compile(f"({MASK_TOKEN.pattern})")


class Change(NamedTuple):
    step: str
    before: str
    after: str


@dataclass
class EditableLine:
    """A masked line in `parts`, with words at odd indices. `changes` has the same indices."""

    original: MaskedText
    parts: list[str]
    changes: dict[int, Change] = field(default_factory=dict)

    @classmethod
    def from_masked(cls, masked: MaskedText) -> EditableLine:
        return cls(masked, _WORD.split(masked.text))

    def replace_part(self, index: int, step: str, replacement: str) -> None:
        if replacement != self.parts[index]:
            self.changes[index] = Change(step, self.parts[index], replacement)
            self.parts[index] = replacement

    def apply_steps(self, steps: Container[str]) -> MaskedText:
        """Return the line's text with only the changes of `steps` applied."""
        masked = self._get_base_text(steps)
        if self.changes:
            parts = self.parts.copy()
            for index, change in self.changes.items():
                parts[index] = change.after if change.step in steps else change.before
            masked = MaskedText("".join(parts), masked.values)
        return masked if "mask" in steps else MaskedText(masked.unmask_text())

    def iter_changes(self, steps: Container[str]) -> Iterator[Change]:
        """Yield the changes of `steps` in order. A masked value maps to its kind's name."""
        values = zip(self.original.values, self._get_base_text(steps).values, strict=True)
        for index, part in enumerate(self.parts):
            step, *texts = self.changes.get(index, ("", part, part))
            for before, after in zip(*map(_MASK_SPLITTER.split, texts), strict=True):
                if before in KIND_BY_MASK_TOKEN:
                    value, normalised = next(values)
                    if normalised != value:
                        yield Change("punctuation", value, normalised)
                    if "mask" in steps:
                        yield Change("mask", normalised, KIND_BY_MASK_TOKEN[before])
                elif before != after:
                    yield Change(step, before.strip(), after if step == "split" else after.strip())

    def _get_base_text(self, steps: Container[str]) -> MaskedText:
        return normalise_emoticons(self.original) if "punctuation" in steps else self.original
