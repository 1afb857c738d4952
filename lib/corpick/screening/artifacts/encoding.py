"""The rule that finds text which was decoded wrongly, or has invisible characters."""

import re

from corpick.screening.artifacts.notation import NotationRule
from corpick.screening.base import Pairs, Vector
from corpick.screening.matching import confirm_candidates, has_match, has_pair_match

_CORRUPT_CHARACTER = r"[\x{FFFD}\x{80}-\x{84}\x{86}-\x{9F}]|ï¿½"
"""The replacement character, and the controls that Latin-1 has where Windows has punctuation."""
_POSSIBLE_MOJIBAKE = (
    r"[\x{C2}-\x{F4}Ă-Žа-вР-Щ][\x{A0}-\x{BF}ŒœŠšŸŽžƒˆ˜ˇ˘˛˝ĄąĽľŁłŚśŞşŤťŹźŻżЂ-Џђ-џҐґ–-™]"
    r"|[√‚][^\x00-\x7F]|Ã "
)
"""Two bytes of UTF-8, as the Western, Central European, Cyrillic or Mac code page shows them."""
_CERTAIN_MOJIBAKE = re.compile("Ã[\xa0-\xbfŸœ–„‰]|â€")


class BrokenEncoding(NotationRule):
    description = "a side has garbled or invisible characters"
    patterns = (r"\x{AD}", r"\p{Latin}[\x{200B}\x{2060}\x{FEFF}]+\p{Latin}")
    """Soft hyphens and zero-width spaces, which turn a word into a different token."""

    def score(self, pairs: Pairs) -> Vector:
        flags = has_pair_match(pairs, "|".join(filter(None, [_CORRUPT_CHARACTER, self._pattern])))
        for texts in pairs.columns:
            flags |= confirm_candidates(has_match(texts, _POSSIBLE_MOJIBAKE), _is_mojibake, [texts])
        return flags


def _is_mojibake(text: str) -> bool:
    """Return whether ftfy repairs `text`, or it matches mojibake that has lost a byte."""
    from ftfy import fix_encoding

    return bool(_CERTAIN_MOJIBAKE.search(text)) or fix_encoding(text) != text
