"""The test sentences whose new translations did most to raise BLEU, and to lower it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

import numpy as np
import pyarrow as pa

from corpick.metrics.base import Metric
from corpick.report.privacy import PrivacyPolicy
from corpick.report.text import truncate_text

MAX_EXAMPLES = 5
_UNSPACED = "\u2e80-\u9fff\uff00-\uffef"  # Chinese and Japanese, compared by the character
_DIFF_TOKEN = re.compile(rf"[{_UNSPACED}]\s*|[^\s{_UNSPACED}]+\s*")

type DiffSpans = list[tuple[str, bool]]
"""A translation in spans of text, each with whether the other translation lacks it."""


@dataclass(frozen=True)
class SentenceDiff:
    row: int
    effect: float
    source: str
    reference: str
    before: DiffSpans
    after: DiffSpans


@dataclass(frozen=True)
class SentenceEffects:
    better_count: int
    worse_count: int
    gained: list[SentenceDiff]
    lost: list[SentenceDiff]


def compute_effects(
    test: pa.Table | None, translations: dict[str, list[str]], language: str, privacy: PrivacyPolicy
) -> SentenceEffects | None:
    """Return the test sentences that changed BLEU most, or None if no translation changed.

    A sentence's effect is the corpus BLEU that is lost if it alone reverts to the baseline's
    translation. Sentence BLEU would rank only short sentences first, as they range from 0 to 100.
    """
    if not test or (before := translations["baseline"]) == (after := translations["selected"]):
        return None
    sources, references = test["source"].to_pylist(), test["target"].to_pylist()
    bleu = Metric("bleu", references, language)
    old_rows, new_rows = bleu.compute_statistics(before), bleu.compute_statistics(after)
    total = new_rows.sum(axis=0)
    effects = (
        bleu.compute_quality(total) - bleu.compute_quality(total - new_rows + old_rows)
    ).round(9)
    better_count, worse_count = int((effects > 0).sum()), int((effects < 0).sum())

    def iter_public_diffs(sign: int, count: int) -> Iterator[SentenceDiff]:
        for index in np.argsort(-sign * effects, kind="stable")[:count].tolist():
            pair, outputs = (sources[index], references[index]), (before[index], after[index])
            if privacy.is_public(*pair) and privacy.is_public_uncased(*outputs):
                yield SentenceDiff(index + 1, effects[index], *pair, *_diff_translations(*outputs))

    gained = list(islice(iter_public_diffs(1, better_count), MAX_EXAMPLES))
    lost = list(islice(iter_public_diffs(-1, worse_count), MAX_EXAMPLES))
    return SentenceEffects(better_count, worse_count, gained, lost)


def _diff_translations(before: str, after: str) -> tuple[DiffSpans, DiffSpans]:
    old_words, new_words = (_DIFF_TOKEN.findall(truncate_text(text)) for text in (before, after))
    edits = SequenceMatcher(
        None, [*map(str.strip, old_words)], [*map(str.strip, new_words)]
    ).get_opcodes()
    old_spans = [("".join(old_words[start:end]), tag != "equal") for tag, start, end, _, _ in edits]
    new_spans = [("".join(new_words[start:end]), tag != "equal") for tag, _, _, start, end in edits]
    return [span for span in old_spans if span[0]], [span for span in new_spans if span[0]]
