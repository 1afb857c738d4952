"""The interface of a trainer, which trains a neural system on some pairs and translates with it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

type Pair = tuple[str, str]
"""A source and its target, untokenised."""
type TokenIds = list[int]
type ProgressCallback = Callable[[str, int, int], None]
"""Receives the activity ("training" or "translating"), the completed count and the total count."""


class TrainerOutput(NamedTuple):
    translations: list[str]
    long_pairs: int = 0
    """The number of training pairs that were dropped for exceeding the model's maximum length."""
    long_sentences: int = 0
    """The number of sentences that were translated in chunks for exceeding that length."""


def ignore_progress(activity: str, completed: int, total: int) -> None:
    """A `ProgressCallback` that does nothing."""


class Trainer(Protocol):
    @property
    def signature(self) -> str:
        """A cache key that changes whenever the same pairs and seed would give another system."""

    def count_target_tokens(self, targets: Sequence[str]) -> list[int]:
        """Return each target's length, in the unit used to give systems equal amounts of text."""

    def estimate_seconds(self, pairs: Sequence[Pair], sentences: Sequence[str]) -> float | None:
        """Return the expected duration of `train_and_translate`, or None if it is unknown."""

    def train_and_translate(
        self, pairs: Sequence[Pair], seed: int, sentences: Sequence[str], progress: ProgressCallback
    ) -> TrainerOutput:
        """Train a new system on `pairs` (if empty, use the base model); translate `sentences`."""
