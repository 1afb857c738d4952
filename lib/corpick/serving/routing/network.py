"""Confusion networks of several systems' translations (Rosti et al., 2007; Du et al., 2009)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from corpick.metrics.formulas import BLEU_ORDER, FloatArray
from corpick.native import _ter, _tuning
from corpick.native.strings import from_texts, to_buffers

MAX_BACKBONE_WORDS = 250
"""A longer backbone is output unchanged, since alignment takes quadratic time."""


class Vote(NamedTuple):
    """A translation as tokens. The shares of one system's translations of a sentence sum to 1."""

    system: int
    text: str
    share: float


type Slot = dict[str, FloatArray]
"""Each system's share for each word at one position. The empty word skips the position."""


def compute_votes(n_best_lists: Sequence[Sequence[str]]) -> list[Vote]:
    """Return the votes in each system's n-best list for a sentence. Rank r counts as 1 / r."""
    return [
        Vote(
            system, text, 1 / rank / sum(1 / other_rank for other_rank in range(1, len(texts) + 1))
        )
        for system, texts in enumerate(n_best_lists)
        for rank, text in enumerate(texts, 1)
    ]


def compute_sentence_bleu(texts: Sequence[str], references: Sequence[str]) -> FloatArray:
    """Return sentence BLEU from 0 to 1, add-one smoothed, of each text against each reference."""
    reference_ids = np.repeat(np.arange(len(references), dtype=np.int32), len(texts))
    buffers = to_buffers(from_texts([*texts] * len(references))), to_buffers(from_texts(references))
    rows = _tuning.compute_bleu_statistics(buffers[0], reference_ids, buffers[1]) + 1.0
    precision = np.log(rows[:, 2 : 2 + BLEU_ORDER] / rows[:, 2 + BLEU_ORDER :]).mean(axis=1)
    bleu = np.exp(precision + np.minimum(0, 1 - rows[:, 1] / rows[:, 0]))
    return bleu.reshape(len(references), len(texts)).T


def select_backbone(votes: Sequence[Vote]) -> str:
    """Return the translation of minimum Bayes risk, where the loss is 1 - BLEU."""
    texts = [vote.text for vote in votes]
    expected_bleu = compute_sentence_bleu(texts, texts) @ [vote.share for vote in votes]
    return texts[int(expected_bleu.argmax())]


def build_confusion_network(votes: Sequence[Vote]) -> list[Slot]:
    """Return one sentence's slots. Insertions at one position share slots, left-aligned."""
    backbone, system_count = select_backbone(votes), votes[-1].system + 1
    if backbone.count(" ") >= MAX_BACKBONE_WORDS:
        return [{word: np.ones(system_count)} for word in backbone.split(" ")]
    rows = list(_align_to_backbone([vote.text for vote in votes], backbone))
    slots = []
    for position in sorted(set().union(*rows)):
        slot: Slot = defaultdict(lambda: np.zeros(system_count))
        for vote, row in zip(votes, rows, strict=True):
            slot[row.get(position, "")][vote.system] += vote.share
        slots.append(dict(slot))
    return slots


def _align_to_backbone(texts: list[str], backbone: str) -> Iterator[dict[tuple[int, int], str]]:
    """Yield each text's words after TER's shifts, keyed by slot and by offset within the slot."""
    buffers = to_buffers(from_texts(texts)), to_buffers(from_texts([backbone] * len(texts)))
    word_indices, slots, _ = _ter.align_lines(*buffers)
    links = zip(slots.tolist(), word_indices.tolist(), strict=True)
    for words in (text.split(" ") if text else [] for text in texts):
        groups = (group for _, group in groupby(islice(links, len(words)), itemgetter(0)))
        yield {
            (slot, offset): words[word_index]
            for group in groups
            for offset, (slot, word_index) in enumerate(group)
        }
