"""The held-out words that the training pairs lack, without the selection and with it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from corpick.dedup.domain_text import DomainText
from corpick.models.normalising.unknown import OOV_KINDS
from corpick.native.strings import Column
from corpick.report.privacy import PrivacyPolicy
from corpick.store.snapshot import Snapshot
from corpick.text.tokeniser import tokenise

MAX_EXAMPLES = 20
_BATCH_ROWS = 20_000


@dataclass(frozen=True)
class UnknownWords:
    """Occurrence counts in the held-out source text: of all words, and of the unknown ones."""

    words: Counter[str]
    before: Counter[str]
    after: Counter[str]
    learnt: list[tuple[str, int]]
    missing: list[tuple[str, int]]


def count_unknown_words(
    domain: DomainText, selected: ds.Dataset, language: str, privacy: PrivacyPolicy
) -> UnknownWords:
    """Return the unknown words of the test set, or else the dev sets. A word has a letter."""
    held_out = [domain.test] if domain.test else domain.dev
    words = _count_words(held_out)
    public_counts = _count_words(map(privacy.filter_public_pairs, held_out))
    before = after = _filter_unknown(words, domain.train["source_tokens"])
    for batch in selected.to_batches(columns=["source"], batch_size=_BATCH_ROWS):
        after = _filter_unknown(after, tokenise(batch["source"], language))

    def list_most_common(counts: Counter[str]) -> list[tuple[str, int]]:
        """Return the top words of `counts`, omitting any word that occurs in a private pair."""
        public_words = (word for word in counts if public_counts[word] == counts[word])
        sorted_words = sorted(public_words, key=lambda word: (-counts[word], word))
        examples = islice(filter(privacy.is_public_uncased, sorted_words), MAX_EXAMPLES)
        return [(word, counts[word]) for word in examples]

    learnt, missing = list_most_common(before - after), list_most_common(after)
    return UnknownWords(words, before, after, learnt, missing)


def read_unknown_by_step(run: Snapshot, domain: DomainText) -> list[dict[str, Any]]:
    """Return the held-out set's rows of `unknown_words`, each with its total as `unknown`."""
    is_held_out = ds.field("held_out") == ("test" if domain.test else "dev")
    rows = run.open_table("unknown_words").to_table(filter=is_held_out).sort_by("position")
    return [row | {"unknown": sum(row[kind] for kind in OOV_KINDS)} for row in rows.to_pylist()]


def _filter_unknown(words: Counter[str], lines: Column) -> Counter[str]:
    tokens = pc.list_flatten(pc.split_pattern(lines, " "))
    is_counted = pc.is_in(tokens, pa.array(list(words), tokens.type))
    vocabulary = set(pc.unique(tokens.filter(is_counted)).to_pylist())
    return Counter({word: count for word, count in words.items() if word not in vocabulary})


def _count_words(tables: Iterable[pa.Table]) -> Counter[str]:
    lines = (line for pairs in tables for line in pairs["source_tokens"].to_pylist())
    return Counter(
        word for line in lines for word in line.split(" ") if any(map(str.isalpha, word))
    )
