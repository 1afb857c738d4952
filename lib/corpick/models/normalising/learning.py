"""Learning the source language's lexicon from in-domain text and a sample of the pool."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from spellchecker import SpellChecker

from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.mixture import interpolate_models
from corpick.models.normalising.lexicon import Lexicon, WordStatistics, compute_delete_keys
from corpick.models.normalising.proposals import MAX_WORD_LENGTH, is_alphabetic
from corpick.native import count_usable_cores
from corpick.native.strings import Column
from corpick.text.language_codes import get_base_language

ORDER = 3
_INDEX_ORDER = [("key", "ascending"), ("word", "ascending")]
_DOTTED = re.compile(r"(?<![^\W\d_])(?=([^\W\d_]+\.[^\W\d_]+))")
_MIN_DICTIONARY_COUNT = 200
"""A word in neither text is proposed as a correction if its dictionary count is at least this."""


def learn_lexicon(
    domain: Column, raw_lines: Iterable[str], pairs: pa.Table, pool: Column, language: str
) -> Lexicon:
    """Return a `Lexicon` for `language`: word counts, a spelling index and a language model.

    `domain` and `pool` are lines of tokens, and `raw_lines` is the in-domain text, untokenised.
    `pairs`, with `source_tokens` and `target_tokens`, show which words stay untranslated.
    """
    in_domain, in_pool = _count_words(domain), _count_words(pool)
    in_domain.update(name.lower() for line in raw_lines for name in _DOTTED.findall(line))
    dictionary, copied = _load_dictionary(language), _find_copied_words(pairs)
    words, index_rows = [], list[tuple[str, str]]()
    for word in sorted({*in_domain, *in_pool, *dictionary}):
        entry = WordStatistics(in_domain[word], in_pool[word], word in dictionary, word in copied)
        words.append((word, *entry))
        if _is_correction_candidate(word, entry, dictionary):
            index_rows += ((key, word) for key in _get_index_keys(word))
    threads = count_usable_cores()
    models = [estimate_model(text, ORDER, None, threads) for text in (domain, pool) if len(text)]
    return Lexicon(
        _build_record_batch(["word", *WordStatistics._fields], words),
        _build_record_batch(["key", "word"], index_rows).sort_by(_INDEX_ORDER),
        interpolate_models(models, [1] * len(models), threads),
    )


def _is_correction_candidate(word: str, entry: WordStatistics, dictionary: dict[str, int]) -> bool:
    if not is_alphabetic(word) or len(word) > MAX_WORD_LENGTH:
        return False
    if entry.listed:
        return entry.total_count > 0 or dictionary[word] >= _MIN_DICTIONARY_COUNT
    return entry.total_count >= (10 if dictionary else 3)


def _get_index_keys(word: str) -> set[str]:
    """Return the spelling index keys of `word`. "don't" has the single key "'dont"."""
    return {"'" + word.replace("'", "")} if "'" in word else compute_delete_keys(word)


def _count_words(lines: Column) -> Counter[str]:
    value_counts = pc.value_counts(pc.list_flatten(pc.split_pattern(lines, " ")))
    counts: Counter[str] = Counter()
    for word, count in zip(*(side.to_pylist() for side in value_counts.flatten()), strict=True):
        counts[word.replace("’", "'")] += count
    return counts


def _find_copied_words(pairs: pa.Table) -> set[str]:
    source_counts, copy_counts = Counter[str](), Counter[str]()
    sides = (pairs[f"{side}_tokens"].to_pylist() for side in ("source", "target"))
    for source, target in zip(*sides, strict=True):
        words = set(source.split(" "))
        source_counts.update(words)
        copy_counts.update(words.intersection(target.split(" ")))
    return {word for word, count in copy_counts.items() if 2 * count > source_counts[word]}


def _load_dictionary(language: str) -> dict[str, int]:
    code = get_base_language(language)
    if code not in SpellChecker.languages():
        return {}
    return dict(SpellChecker(code).word_frequency.dictionary)


def _build_record_batch(names: list[str], rows: Sequence[tuple[object, ...]]) -> pa.RecordBatch:
    types = [pa.large_string() if name in ("word", "key") else None for name in names]
    columns = [pa.array([row[index] for row in rows], types[index]) for index in range(len(names))]
    return pa.record_batch(columns, names)
