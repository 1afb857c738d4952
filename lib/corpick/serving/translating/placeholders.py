"""Placeholders such as `%s` in a translation: each is output intact, and none is inserted.

Unmasked, a placeholder is several tokens, and a phrase pair may contain any part of one. So
placeholders are masked even when normalising is off, and phrase pairs that add such parts are not
used.
"""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from corpick.models.phrase_based.table import Phrases, PhraseScores
from corpick.native.strings import to_numbers
from corpick.text.mask_patterns import MASK_PATTERNS
from corpick.text.masking import Masker

_PLACEHOLDER = rf"(?:{MASK_PATTERNS['placeholder']}|\\[nrt])"
_ATTACHED = "[!-&(-~]{0,40}"  # ASCII but for the space and the apostrophe, as in '--%s' or '%s/%s'
_QUOTED = f"[`']{_ATTACHED}{_PLACEHOLDER}{_ATTACHED}'"
PLACEHOLDER_MASKER = Masker(
    kinds={"placeholder": f"{_QUOTED}|{_PLACEHOLDER}+", "tag": MASK_PATTERNS["tag"]}
)
"""Masks the placeholders of text that is not normalised. Apostrophes around one are masked with it:
they are not tokens of their own, so a model of unmasked text could not place them."""

_PLACEHOLDER_FRAGMENTS = ("%", r"\{", r"\}", "<", "`", r"\\", r"% (?:\d+ \$ )?[a-z](?:$|[ '])")
"""Patterns for the parts of a placeholder, as they look after tokenising."""


def drop_spurious_placeholders(phrases: Phrases, scores: PhraseScores) -> PhraseScores:
    """Return `scores` without `phrases` with more placeholder fragments in target than source."""
    keep_mask = np.array(scores.present)
    for pattern in _PLACEHOLDER_FRAGMENTS if len(keep_mask) else ():
        source_counts = to_numbers(pc.count_substring_regex(phrases.source, pattern))
        keep_mask &= to_numbers(pc.count_substring_regex(phrases.target, pattern)) <= source_counts
    return replace(scores, present=keep_mask)
