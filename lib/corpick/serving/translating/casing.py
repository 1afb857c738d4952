"""Learning a truecasing table for the target language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from corpick.text.tokeniser import UNSPACED_LETTER
from corpick.text.unicode import lowercase_text

WORD = re.compile(rf"(?:(?!{UNSPACED_LETTER})[\w\u0300-\u036f])+")
"""A word, including combining accents, since the lower case of İ has one."""
_FIRST_WORD = re.compile(rf"(?:^|[.!?:]\s)\W{{0,5}}({WORD.pattern})")
_DOMAIN_WEIGHT = 10
_FIRST_WORD_WEIGHT = 0.01
"""Any sentence-initial word may be capitalised, so such an occurrence is weak evidence."""


def learn_casing(
    domain: Iterable[str], selection: Iterable[str], language: str = ""
) -> pa.RecordBatch:
    """Return each lowercase `word`, in byte order, with its most frequent cased `form`."""
    votes: dict[str, float] = {}
    for lines, weight in (domain, _DOMAIN_WEIGHT), (selection, 1):
        counts: Counter[str] = Counter()
        initial_counts: Counter[str] = Counter()
        for line in (unicodedata.normalize("NFC", line) for line in lines):
            counts.update(WORD.findall(line))
            initial_counts.update(_FIRST_WORD.findall(line))
        for form, count in counts.items():
            evidence = count - initial_counts[form] * (1 - _FIRST_WORD_WEIGHT)
            votes[form] = votes.get(form, 0) + weight * evidence
    ranked_forms = sorted(votes, key=lambda form: (votes[form], form))
    best_forms = {lowercase_text(form, language): form for form in ranked_forms}
    columns = {"word": list(best_forms), "form": list(best_forms.values())}
    schema = pa.schema(dict.fromkeys(columns, pa.large_string()))
    return pa.record_batch(columns, schema).sort_by("word")
