"""Caches the translations of neural systems, so that no system is trained twice."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from corpick.models.neural.trainer import Pair, ProgressCallback, Trainer
from corpick.store.checksums import try_read_json
from corpick.store.directory import Store
from corpick.store.fingerprints import compute_fingerprint


@dataclass(frozen=True)
class SeedResult:
    """A system's output for one seed. The counts are of inputs over the trainer's length limit."""

    translations: list[str]
    long_pairs: int
    long_sentences: int
    seconds: float


class NeuralSystemCache:
    """Translations of `sentences`, keyed by the trainer's signature, training pairs and seed."""

    def __init__(self, store: Store, trainer: Trainer, sentences: Sequence[str]) -> None:
        self._store, self.trainer, self.sentences = store, trainer, sentences
        self._base_fingerprint = compute_fingerprint(trainer.signature, sentences)

    def has_result(self, pairs: Sequence[Pair], seed: int) -> bool:
        return try_read_json(self._get_result_path(pairs, seed)) is not None

    def load_or_train(
        self, pairs: Sequence[Pair], seed: int, progress: ProgressCallback
    ) -> SeedResult:
        """Return the result of the system trained on `pairs`, training it unless it is cached."""
        path = self._get_result_path(pairs, seed)
        if (cached_fields := try_read_json(path)) is not None:
            return SeedResult(**cached_fields)
        start_time = time.perf_counter()
        output = self.trainer.train_and_translate(pairs, seed, self.sentences, progress)
        result = SeedResult(*output, seconds=round(time.perf_counter() - start_time, 2))
        self._store.lease.require_held()
        self._store.inventory.write_json(path, asdict(result))
        return result

    def _get_result_path(self, pairs: Sequence[Pair], seed: int) -> Path:
        """Return the cache path for `pairs` and `seed`. It is outside `runs/`, for later runs."""
        fingerprint = compute_fingerprint(self._base_fingerprint, pairs, seed)
        return self._store.root / "models/neural" / f"{fingerprint}.json"
