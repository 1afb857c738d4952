"""The fine-tuning data of a neural system: untokenised pairs, of a bounded size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpick.models.neural.trainer import Pair, Trainer
from corpick.spark.distributed import Rows
from corpick.text.hashing import compute_pair_ids, ids_to_uniform


@dataclass(frozen=True)
class TrainingText:
    pairs: tuple[Pair, ...] = ()
    token_count: int = 0
    """The number of target tokens, as the trainer counts them."""

    def __add__(self, other: TrainingText) -> TrainingText:
        return TrainingText(self.pairs + other.pairs, self.token_count + other.token_count)


def sample_domain_pairs(trainer: Trainer, train: pa.Table, max_pairs: int) -> TrainingText:
    """Sample `max_pairs` of `train` by hash, so that a small edit changes few sampled pairs."""
    sort_keys = ids_to_uniform(compute_pair_ids(train["source"], train["target"]))
    rows = train.take(np.argsort(sort_keys, kind="stable")[:max_pairs])
    token_count = sum(trainer.count_target_tokens(rows["target"].to_pylist()))
    return TrainingText(_to_pairs(rows), token_count)


def take_until_tokens(
    trainer: Trainer, batches: Iterable[pa.RecordBatch], token_count: int
) -> TrainingText:
    """Take pairs in order until they have `token_count` target tokens, or `batches` ends."""
    pairs: list[Pair] = []
    total_tokens = 0
    for rows in batches:
        sizes = trainer.count_target_tokens(rows["target"].to_pylist())
        for pair, size in zip(_to_pairs(rows), sizes, strict=True):
            pairs.append(pair)
            if (total_tokens := total_tokens + size) >= token_count:
                return TrainingText(tuple(pairs), total_tokens)
    return TrainingText(tuple(pairs), total_tokens)


def take_top_until_tokens(
    trainer: Trainer, get_top_rows: Callable[[int], Rows], total_words: int, token_count: int
) -> TrainingText:
    """Return the top pairs of a ranking of `total_words`, up to `token_count` target tokens.

    `get_top_rows(word_count)` gives the top pairs up to that many source words, with `position`
    and text. Executors lack the trainer's tokeniser, so `word_count` doubles until it suffices.
    """
    word_count = token_count
    while True:
        word_count *= 2
        rows = get_top_rows(word_count).select("position", "source", "target").collect()
        text = take_until_tokens(trainer, rows.sort_by("position").to_batches(), token_count)
        if text.token_count >= token_count or word_count >= total_words:
            return text


def _to_pairs(rows: pa.Table | pa.RecordBatch) -> tuple[Pair, ...]:
    return tuple(zip(rows["source"].to_pylist(), rows["target"].to_pylist(), strict=True))
