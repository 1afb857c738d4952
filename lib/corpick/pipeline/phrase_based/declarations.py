"""The stages that build, tune and test phrase-based systems."""

from corpick.pipeline.executor.stage import Stage
from corpick.pipeline.phrase_based import evaluate, judge, language_model
from corpick.settings.schema import Settings

# fmt: off
_STAGES = (
    Stage("count", judge.count_batches, "counting phrases", 4,
          ["aligner", "align", "batch"], [], ["counts"]),
    Stage("language_model", language_model.run_stage, "estimating the language model", 6,
          ["read", "ingest", "score"], ["language_model", "select.never", "select.folds"],
          frozen=True),
    Stage("tune", evaluate.tune_baseline, "tuning the baseline", 4,
          ["aligner", "language_model"], ["decoder", "tune"], frozen=True),
    Stage("evaluate", evaluate.run_stage, "testing the final systems", 35,
          ["read", "ingest", "score", "aligner", "align", "batch", "language_model", "tune",
           "select"], ["select.controls", "model.combination", "model.language_model"]),
)
# fmt: on


def declare_system_stages(settings: Settings) -> list[Stage]:
    """Return `count`, `language_model`, `tune` and `evaluate`, which need `domain.train`."""
    return [stage if settings.domain.train else stage.disable() for stage in _STAGES]
