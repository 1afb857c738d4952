"""The neural judge: the trainer of `[neural]`, run with several seeds for each set of batches.

Training on whole batches would be too slow, as they grow with the pool. So a system is fine-tuned
on a sample of the in-domain pairs, plus a uniform sample of its batches that has at most
`neural.tokens` target tokens.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise

import pyarrow as pa

from corpick.metrics.base import Metric
from corpick.metrics.seeds import CasedMetric, SeedTranslations
from corpick.pipeline.executor.context import Context
from corpick.pipeline.neural import training_text
from corpick.pipeline.neural.schedule import TrainingSchedule
from corpick.pipeline.neural.training_text import TrainingText, take_top_until_tokens
from corpick.pipeline.pool.selected_pairs import sample_by_words, scan_batches
from corpick.pipeline.pool.sizing import get_batches
from corpick.pipeline.resources import load_trainer
from corpick.report.text import format_count
from corpick.selection.judge import Judge, TrialBatch
from corpick.selection.sizing import EXTRA_POINT_COUNT
from corpick.spark.distributed import Rows
from corpick.spark.sampling import inner_join, map_shards
from corpick.store.neural_systems import NeuralSystemCache
from corpick.text.tokeniser import tokenise

_NEURAL_SETTINGS = ("model", "command", "tokens", "domain_pairs", "seeds")


class NeuralJudge(Judge):
    """Judges by the dev set `dev_index`, or by all dev sets if that is None.

    Every system translates all dev sets, so that their judges share its training. Folds would
    each need a separate training, so this judge has none.
    """

    setting_keys = ("select.judge", *(f"neural.{name}" for name in _NEURAL_SETTINGS))
    progress_weight = 1000

    def __init__(self, context: Context, dev_index: int | None) -> None:
        self._context, domain, neural = context, context.raw_domain, context.settings.neural
        dev = pa.concat_tables(domain.dev)
        bounds = list(pairwise(accumulate(map(len, domain.dev), initial=0)))
        self._dev_slice = slice(None) if dev_index is None else slice(*bounds[dev_index])
        name, language = context.settings.select.metric, context.languages[1]
        if name == "bleu" or name == "chrf":
            references = dev["target"].to_pylist()[self._dev_slice]
            super().__init__(CasedMetric(name, references, language))
        else:
            references = dev["target_tokens"].to_pylist()[self._dev_slice]
            super().__init__(Metric(name, references, language))
        self._trainer, self._has_reported_estimate = context.load(load_trainer), False
        train, max_pairs = domain.train, neural.domain_pairs
        self._domain = training_text.sample_domain_pairs(self._trainer, train, max_pairs)
        systems = NeuralSystemCache(context.store, self._trainer, dev["source"].to_pylist())
        self._schedule = TrainingSchedule(systems, neural.seeds, context.progress)

    @classmethod
    def create(cls, context: Context, dev_index: int | None = None) -> Judge:
        return cls(context, dev_index)

    def translate(self, batches: Sequence[TrialBatch]) -> SeedTranslations:
        text = self._build_training_text(batches)
        batch_ids = sorted(batch.number for batch in batches)
        if self._schedule.count_untrained_seeds(text) and not self._has_reported_estimate:
            self._report_estimate(len(batches))
        name = f"with batches {', '.join(map(str, batch_ids))}" if batch_ids else "with no batch"
        runs = self._schedule.train_seeds(name, text)
        if runs[0].long_pairs:
            count_text = format_count(runs[0].long_pairs, "pair")
            message = f"The system {name} skipped {count_text} too long for the model."
            self._context.progress.show_warning(message)
        if runs[0].long_sentences:
            count_text = format_count(runs[0].long_sentences, "long dev sentence")
            self._context.add_warning(f"The model translated {count_text} in segments.")
        return [self._tokenise_for_metric(run.translations[self._dev_slice]) for run in runs]

    def _report_estimate(self, batch_count: int) -> None:
        """Report the estimated time, assuming full-size training for each trial and curve point.

        The first system to be trained has `batch_count` batches. After an interruption or an
        earlier round, the preceding systems are cached in the store.
        """
        batches = get_batches(self._context)
        largest_text = self._build_training_text(batches)
        trial_count = len(batches) - batch_count
        system_count = 1 + trial_count + min(trial_count + bool(batch_count), EXTRA_POINT_COUNT + 1)
        seed_count = self._context.settings.neural.seeds
        self._schedule.report_estimate([largest_text] * system_count * seed_count, "up to ")
        self._has_reported_estimate = True

    def _build_training_text(self, batches: Sequence[TrialBatch]) -> TrainingText:
        if not batches:
            return self._domain
        sample = partial(_sample_batches, self._context, [batch.number for batch in batches])
        word_count = sum(batch.word_count for batch in batches)
        token_count = self._context.settings.neural.tokens
        return self._domain + take_top_until_tokens(self._trainer, sample, word_count, token_count)

    def _tokenise_for_metric(self, lines: list[str]) -> list[str]:
        if isinstance(self.metric, CasedMetric):
            return lines
        return tokenise(pa.array(lines, pa.string()), self._context.languages[1]).to_pylist()


def _sample_batches(context: Context, batch_ids: list[int], word_count: int) -> Rows:
    """Sample `word_count` words of `batch_ids` by pair id, to maximise overlap of systems."""
    rows = scan_batches(context, batch_ids).select("pair_id", "source_words")
    texts = context.open_tables("offers").scan_columns("pair_id", "source", "target")
    return map_shards(inner_join, sample_by_words(rows, word_count), texts)
