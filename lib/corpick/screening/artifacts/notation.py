"""Rules against a tool's notation in the text. One that the in-domain text uses is allowed."""

from typing import ClassVar

import numpy as np
import pyarrow as pa

from corpick.screening.base import SIDES, Pairs, Rule, Vector
from corpick.screening.matching import has_match, has_pair_match
from corpick.screening.samples import DomainData

MIN_DOMAIN_SHARE = 0.005
"""A notation is allowed if this share of the domain's lines has it. Fewer may be accidents."""


class NotationRule(Rule):
    patterns: ClassVar[tuple[str, ...]]
    """RE2 patterns. Each is allowed if either language of the domain uses it."""

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        samples = [domain.sample_sentences(side) for side in SIDES]
        rare_patterns = (pattern for pattern in self.patterns if not _is_common(pattern, samples))
        self._pattern = "|".join(rare_patterns)

    def score(self, pairs: Pairs) -> Vector:
        return has_pair_match(pairs, self._pattern) if self._pattern else np.zeros(len(pairs), bool)


def _is_common(pattern: str, samples: list[pa.ChunkedArray]) -> bool:
    masks = (has_match(lines, pattern) for lines in samples)
    return any(mask.sum() >= max(MIN_DOMAIN_SHARE * len(mask), 1) for mask in masks)


class Escapes(NotationRule):
    description = "a side has escapes such as &apos;, which the in-domain text does not have"
    patterns = (
        r"& ?(?:amp|lt|gt) ?;",  # XML needs these, so a domain may have them and no others
        r"& ?(?:apos|quot|# ?\d{2,6}|#[xX][0-9a-fA-F]{2,5}) ?;|&amp;(?:amp|apos|quot|lt|gt|#\d+);",
        r"&(?:nbsp|shy|szlig|[a-zA-Z](?:uml|acute|grave|circ|tilde|cedil|ring|slash)"
        r"|[lr][sda]quo|bdquo|[mn]dash|hellip|euro|copy|reg|trade|deg|middot|bull);",
        r"\\u[0-9a-fA-F]{4}|(?:\\x[89a-fA-F][0-9a-fA-F]){2}",
    )


class Markup(NotationRule):
    """A word in angle brackets, as in `cp <file>`, is not a tag."""

    description = "a side has HTML or XML tags, which the in-domain text does not have"
    patterns = (
        r"</[a-zA-Z][\w:.-]*>|<[a-zA-Z][\w:.-]* ?/>|<[a-zA-Z][\w:.-]* [\w:-]+=[^<>]*>"
        r"|(?i:<(?:br|p|b|i|u|em|strong|li|ul|ol|div|span|td|tr|hr|h[1-6])>)",
    )


class Subwords(NotationRule):
    description = "a side is cut into subwords, and the in-domain text is not"
    patterns = (r"\S@@(?: |$)", "▁", r"\pL ##\pL", "￭")  # BPE, SentencePiece, WordPiece, OpenNMT
