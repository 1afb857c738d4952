"""Word-level agreement between automatic and manual normalisation."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from sacrebleu.metrics.lib_ter import BeamEditDistance

from corpick.models.normalising.line import EditableLine
from corpick.models.normalising.normaliser import Normaliser


def split_words(text: str) -> list[str]:
    """Lower-case, straighten apostrophes and drop all other punctuation."""
    return re.findall(r"[\w']+", text.lower().replace("’", "'"))


def compute_word_error_rate(texts: list[str], manual: list[str]) -> float:
    pairs = [
        (split_words(text), split_words(reference))
        for text, reference in zip(texts, manual, strict=True)
    ]
    edits = sum(BeamEditDistance(expected)(actual)[0] for actual, expected in pairs)
    return edits / sum(len(expected) for _, expected in pairs)


def iter_change_verdicts(
    lines: list[EditableLine], manual: list[str]
) -> Iterator[tuple[str, str, str, bool]]:
    """Yield each word change, and whether `manual` has its result at the aligned position."""
    for line, text in zip(lines, manual, strict=True):
        actual = [
            (index, word) for index, part in enumerate(line.parts) for word in split_words(part)
        ]
        blocks = _build_matcher(
            [word for _, word in actual], split_words(text)
        ).get_matching_blocks()
        matched = {start + offset for start, _, size in blocks for offset in range(size)}
        wrong = {index for position, (index, _) in enumerate(actual) if position not in matched}
        for index, change in line.changes.items():
            if split_words(change.before) != split_words(change.after):
                yield *change, index not in wrong


def count_corrected_misspellings(
    normaliser: Normaliser, lines: list[EditableLine], manual: list[str]
) -> Counter:
    """Count out-of-dictionary words that `manual` replaces with dictionary words.

    The key is the step that made the same correction, or None if no step did.
    """
    counts: Counter[str | None] = Counter()
    for line, text in zip(lines, manual, strict=True):
        raw_parts = (
            line.changes[index].before if index in line.changes else part
            for index, part in enumerate(line.parts)
        )
        raw, expected = (
            [(index, word) for index, part in enumerate(raw_parts) for word in split_words(part)],
            split_words(text),
        )
        for kind, raw_start, raw_end, start, end in _build_matcher(
            [word for _, word in raw], expected
        ).get_opcodes():
            if kind == "replace" and raw_end - raw_start == end - start:
                for (index, word), correction in zip(
                    raw[raw_start:raw_end], expected[start:end], strict=True
                ):
                    entries = normaliser.lexicon.look_up_words([word, correction])
                    if [
                        form in entries and entries[form].listed for form in (word, correction)
                    ] == [
                        False,
                        True,
                    ]:
                        is_correct = split_words(line.parts[index]) == [correction]
                        counts[line.changes[index].step if is_correct else None] += 1
    return counts


def compute_change_rate(lines: list[EditableLine]) -> float:
    """Return the number of changes, excluding masking, divided by the word count."""
    return sum(len(line.changes) for line in lines) / sum(len(line.parts) // 2 for line in lines)


def _build_matcher(actual: list[str], expected: list[str]) -> SequenceMatcher:
    return SequenceMatcher(None, actual, expected, autojunk=False)
