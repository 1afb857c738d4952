"""Training and scoring the systems of a validation."""

from collections.abc import Iterator
from dataclasses import asdict

import pyarrow as pa

from corpick.dedup.domain_text import DomainText
from corpick.experiments.validate.systems import ValidationSystem, plan_systems
from corpick.metrics.seeds import CasedMetric, compare_translations, score_translations
from corpick.metrics.significance import summarise_gain
from corpick.models.neural.factory import create_trainer
from corpick.pipeline.executor.stage import ProgressReporter
from corpick.pipeline.neural.schedule import TrainingSchedule
from corpick.pipeline.updating import add_to_report, build_final_context, open_updated_workspace
from corpick.report.validation import ValidationRow, format_size_note
from corpick.settings import Project
from corpick.settings.schema import Settings
from corpick.store.neural_systems import NeuralSystemCache, SeedResult
from corpick.store.replicas import VALIDATION_FILE
from corpick.store.summary import GainSummary

type SeedResults = dict[str, list[SeedResult]]


def run_validation(project: Project, progress: ProgressReporter) -> list[ValidationRow]:
    """Update the store, train and score each system, and return the rows of validation.json."""
    trainer, neural, weights = create_trainer(project), project.settings.neural, {"validate": 1.0}
    with open_updated_workspace(project, "publish", progress, extra_weights=weights) as workspace:
        progress.begin_stage("validate", "drawing each system's pairs")
        context = build_final_context(workspace, "validate")
        systems, domain = plan_systems(context, trainer, neural), context.raw_domain
        token_counts = {system.name: system.text.token_count for system in systems}
        if note := format_size_note(token_counts, neural.tokens):
            progress.show_warning(note)
        held_out = domain.test or pa.concat_tables(domain.dev)
        cache = NeuralSystemCache(workspace.store, trainer, held_out["source"].to_pylist())
        schedule = TrainingSchedule(cache, neural.seeds, progress)
        progress.plan_stages(weights)  # from here, the ETA depends only on the training
        texts = dict.fromkeys(system.text for system in systems)
        schedule.report_estimate(
            [text for text in texts for _ in range(schedule.count_untrained_seeds(text))]
        )
        runs = {system.name: schedule.train_seeds(system.name, system.text) for system in systems}
        rows = _build_rows(systems, runs, domain, project.settings)
        add_to_report(context, VALIDATION_FILE, list(map(asdict, rows)))
        return rows


def _build_rows(
    systems: list[ValidationSystem], runs: SeedResults, domain: DomainText, settings: Settings
) -> list[ValidationRow]:
    held_out = domain.test or pa.concat_tables(domain.dev)
    outputs = {name: [run.translations for run in runs[name]] for name in runs}
    references, language = held_out["target"].to_pylist(), settings.target
    metrics = {name: CasedMetric(name, references, language) for name in ("bleu", "chrf")}

    def compute_scores(translations: list[list[str]]) -> dict[str, float]:
        return {name: score_translations(metrics[name], translations) for name in metrics}

    def compute_gains(baseline: str, system: str) -> Iterator[tuple[str, GainSummary]]:
        for name, metric in metrics.items():
            gain = compare_translations(metric, outputs[baseline], outputs[system])
            yield name, GainSummary(**summarise_gain(gain, len(held_out)))

    return [
        ValidationRow(
            system=system.name,
            pairs=len(system.text.pairs),
            domain_pairs=system.domain_pair_count,
            tokens=system.text.token_count,
            **compute_scores(outputs[system.name]),
            seeds=[compute_scores([lines]) for lines in outputs[system.name]],
            over={name: dict(compute_gains(name, system.name)) for name in system.baselines},
            long_pairs=runs[system.name][0].long_pairs,
            long_sentences=runs[system.name][0].long_sentences,
            seconds=round(sum(run.seconds for run in runs[system.name]), 2),
            trainer=settings.neural.command[0]
            if settings.neural.command
            else settings.neural.model,
            tokens_asked=settings.neural.tokens,
            scored_on="test" if domain.test else "dev",
            sentences=len(held_out),
            signatures={name: metric.signature for name, metric in metrics.items()},
        )
        for system in systems
    ]
