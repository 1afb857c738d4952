"""Training neural systems, one seed after another, and showing the progress."""

import time
from collections.abc import Sequence

from corpick.pipeline.executor.stage import ProgressReporter
from corpick.pipeline.neural.training_text import TrainingText
from corpick.report.text import format_count, format_estimated_duration
from corpick.store.neural_systems import NeuralSystemCache, SeedResult

_LOG_INTERVAL_SECONDS = 30


class TrainingSchedule:
    """Trains each system with `seed_count` seeds, and keeps the results in `systems`."""

    def __init__(
        self, systems: NeuralSystemCache, seed_count: int, progress: ProgressReporter
    ) -> None:
        self._systems, self._seed_count, self._progress = systems, seed_count, progress
        self._planned_count, self._trained_count, self._last_log_time = 0, 0, 0.0

    def count_untrained_seeds(self, text: TrainingText) -> int:
        """Return the number of seeds that have no cached result for `text`."""
        return sum(not self._systems.has_result(text.pairs, seed) for seed in self._get_seeds(text))

    def report_estimate(self, texts: Sequence[TrainingText], qualifier: str = "") -> None:
        """Report the time to train a system on each of `texts`, and to translate with it."""
        self._planned_count = len(texts)
        if not texts:
            self._progress.advance_stage(0, "every system was trained before")
            return
        duration = "each is a run of your command"
        if (seconds := self._estimate_seconds(texts)) is not None:
            duration = f"that will take about {format_estimated_duration(seconds)}"
        count_text = format_count(len(texts), "system")
        self._progress.advance_stage(0, f"{qualifier}{count_text} to train: {duration}")

    def train_seeds(self, name: str, text: TrainingText) -> list[SeedResult]:
        """Train the system `name` on `text` once per seed, reusing cached results."""
        seeds = self._get_seeds(text)
        return [self._train_seed(f"{name}, seed {seed}", text, seed) for seed in seeds]

    def _get_seeds(self, text: TrainingText) -> range:
        """Return the seeds for `text`: only one if it has no pairs, as nothing is trained."""
        return range(1, 1 + (self._seed_count if text.pairs else 1))

    def _estimate_seconds(self, texts: Sequence[TrainingText]) -> float | None:
        """Return the seconds to train on all `texts`, extrapolated from timing the largest."""
        trainer, largest = self._systems.trainer, max(texts, key=lambda text: text.token_count)
        train_seconds = trainer.estimate_seconds(largest.pairs, [])
        decode_seconds = trainer.estimate_seconds([], self._systems.sentences)
        if train_seconds is None or decode_seconds is None:
            return None
        size_ratio = sum(text.token_count for text in texts) / max(largest.token_count, 1)
        return train_seconds * size_ratio + decode_seconds * len(texts)

    def _train_seed(self, name: str, text: TrainingText, seed: int) -> SeedResult:
        def report_step(activity: str, done_count: int, total: int) -> None:
            if time.monotonic() - self._last_log_time >= _LOG_INTERVAL_SECONDS:
                self._report_progress(f"{name}: {activity}, {done_count:,} of {total:,}")

        if is_new := not self._systems.has_result(text.pairs, seed):
            self._report_progress(f"{name}: {format_count(len(text.pairs), 'pair')}")
        result = self._systems.load_or_train(text.pairs, seed, report_step)
        self._trained_count += is_new
        return result

    def _report_progress(self, detail: str) -> None:
        self._last_log_time = time.monotonic()
        total = max(self._planned_count, self._trained_count + 1)
        self._progress.advance_stage(self._trained_count / total, detail)
