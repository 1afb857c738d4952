"""Sizes, and the limits that they become for a given pool."""

import math
import re
from dataclasses import dataclass
from typing import Literal

_SIZE = re.compile(r"(\d+(?:\.\d+)?) *%|(\d{1,3}(?:[,_ ]\d{3})+|\d+) *(pair|word)s?", re.IGNORECASE)
MAX_INTEGER = 2**63 - 1
"""The largest integer in a setting, as in TOML's specification."""


@dataclass(frozen=True)
class Limit:
    """An upper limit on both pairs and source words."""

    pairs: float = math.inf
    words: float = math.inf

    def can_fit(self, pair_count: float, word_count: float) -> bool:
        return pair_count <= self.pairs and word_count <= self.words

    def scale_by(self, factor: int) -> Limit:
        return Limit(self.pairs * factor, self.words * factor)

    def reduce_by(self, pair_count: int, word_count: int) -> Limit:
        return Limit(self.pairs - pair_count, self.words - word_count)


@dataclass(frozen=True)
class Size:
    """An amount of the pool: a percentage of its pairs, a number of pairs, or of source words."""

    amount: float
    unit: Literal["%", "pairs", "words"]

    @classmethod
    def from_text(cls, text: str) -> Size | None:
        """Parse `text`, such as "10%" or "200,000 pairs". Return None unless it is above 0."""
        if not (match := _SIZE.fullmatch(text.strip())):
            return None
        percentage, number, unit = match.groups()
        if percentage:
            return cls(float(percentage), "%") if 0 < float(percentage) <= 100 else None
        digits = re.sub(r"\D", "", number)
        if len(digits) >= len(str(MAX_INTEGER)) or not int(digits):
            return None
        return cls(int(digits), "pairs" if unit.lower() == "pair" else "words")

    def to_limit(self, pool_size: int) -> Limit:
        """Convert this size to a `Limit` for a pool of `pool_size` pairs."""
        if self.unit == "%":
            return Limit(pairs=math.floor(round(pool_size * self.amount / 100, 6)))
        return Limit(**{self.unit: self.amount})

    def __str__(self) -> str:
        return f"{self.amount:g}%" if self.unit == "%" else f"{self.amount:.0f} {self.unit}"
