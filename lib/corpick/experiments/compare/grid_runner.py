"""`corpick compare`: trains, tunes and tests a system for each combination of methods in a grid.

Each system's result is saved in the published run's directory, so it is never trained twice.
"""

import json
import time
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from corpick.experiments.compare.selections import SelectionBuilder
from corpick.metrics.base import Metric
from corpick.metrics.significance import compute_gain_summary
from corpick.pipeline.executor.context import Context
from corpick.pipeline.executor.stage import ProgressReporter
from corpick.pipeline.phrase_based.evaluate import (
    SystemResult,
    evaluate_system,
    load_system_results,
)
from corpick.pipeline.phrase_based.systems import get_dev_pairs
from corpick.pipeline.phrase_based.training_sets import (
    TrainingSet,
    build_domain_set,
    build_training_sets,
)
from corpick.pipeline.training_text import get_domain
from corpick.pipeline.updating import add_to_report, build_final_context, open_updated_workspace
from corpick.settings import Project
from corpick.settings.grid import GridPoint, build_project_settings
from corpick.settings.schema import MetricName, ModelSettings
from corpick.store.checksums import try_read_json
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.manifest import get_run_directory
from corpick.store.replicas import COMPARISON_FILE
from corpick.store.stage_results import EvaluateResult
from corpick.text.tokeniser import tokenise

_CACHE_DIRECTORY = "compare-1"
"""Increment the number when a grid point would give another result, or the file format changes."""
_SYSTEM_PROGRESS_WEIGHT = 30
_TOKENISED_METRICS = ("ter", "meteor")


def run_comparison(
    project: Project, points: list[GridPoint], progress: ProgressReporter
) -> list[dict[str, Any]]:
    """Update the store, evaluate each of `points`, and return the rows of compare.json."""
    weights = {"compare": float(_SYSTEM_PROGRESS_WEIGHT * len(points))}
    with open_updated_workspace(project, "publish", progress, extra_weights=weights) as workspace:
        progress.begin_stage("compare", f"comparing {len(points)} systems")
        context = build_final_context(workspace, "compare")
        comparison = _Comparison(context)
        comparison.train_missing_systems(points)
        rows = comparison.build_rows(points)
        add_to_report(context, COMPARISON_FILE, rows)
        return rows


class _Comparison:
    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store
        self._settings, test = context.workspace.inputs.project.settings, get_domain(context).test
        self._held_out, self._split = (test, "test") if test else (get_dev_pairs(context), "dev")
        run_number = self._store.lease.manifest.runs[-1]
        self._directory = get_run_directory(self._store.root, run_number) / _CACHE_DIRECTORY
        self._selections = SelectionBuilder(context, self._directory)
        references, language = self._held_out["target"], context.languages[1]
        self._metrics = {
            name: Metric(name, self._prepare_text(name, references), language)
            for name in get_args(MetricName)
        }

    def train_missing_systems(self, points: list[GridPoint]) -> None:
        """Train the `points` with no saved result. Points with equal pairs share phrase counts."""
        new_points = [point for point in points if not try_read_json(self._get_result_path(point))]
        groups: dict[object, list[GridPoint]] = {}
        for point in new_points:
            groups.setdefault((point.selection, point.size), []).append(point)
        done_counts = count()
        for group in groups.values():
            pairs = None
            for point in group:
                fraction = next(done_counts) / len(new_points)
                self._context.progress.advance_stage(fraction, _describe_point(point))
                start, result = time.perf_counter(), self._find_run_result(point)
                if result is None:
                    pairs = pairs or self._build_training_set(point)
                    model = ModelSettings(point.combination, point.language_model)
                    result = evaluate_system(pairs, model, point.tuner)
                self._save_result(point, result, time.perf_counter() - start)
            self._context.workspace.release_caches()

    def build_rows(self, points: list[GridPoint]) -> list[dict[str, Any]]:
        """Return a row per point, with gains over the first baseline and the first whole pool."""
        results = {point: json.loads(self._get_result_path(point).read_bytes()) for point in points}
        statistics = {
            point: {name: np.array(rows) for name, rows in results[point]["statistics"].items()}
            for point in points
        }
        first_points: dict[str, GridPoint] = {point.selection: point for point in reversed(points)}
        best_point = max(points, key=lambda key: (results[key]["dev_bleu"], -results[key]["pairs"]))
        rows, metrics = [], self._metrics.items()

        def compute_gains(base: GridPoint, point: GridPoint) -> dict[str, Any]:
            old_counts, new_counts = statistics[base], statistics[point]
            return {
                key: compute_gain_summary(metric, old_counts[key], new_counts[key])
                for key, metric in metrics
            }

        for point in points:
            result, row = results[point], vars(point) | {"size": point.size and str(point.size)}
            if point.selection == "baseline":
                row["combination"] = "none"
            row |= {key: result[key] for key in ("pairs", "words", "dev_bleu")}
            row["scored_on"] = self._split
            for name, metric in metrics:
                row[name] = float(metric.compute_score(statistics[point][name].sum(axis=0)))
            for selection in ("baseline", "pool"):
                base = first_points.get(selection, point)
                row[f"over_{selection}"] = compute_gains(base, point) if base != point else None
            row["signatures"] = {name: metric.signature for name, metric in metrics}
            row |= {key: result[key] for key in ("weights", "seconds")}
            row["settings"] = build_project_settings(point, result["pairs"], self._settings)
            rows.append(row | {"winner": point == best_point})
        return rows

    def _build_training_set(self, point: GridPoint) -> TrainingSet:
        if point.selection == "baseline":
            return build_domain_set(self._context, self._held_out)
        selections = {"system": self._selections.select_pairs(point)}
        return build_training_sets(self._context, selections, self._held_out)["system"]

    def _find_run_result(self, point: GridPoint) -> SystemResult | None:
        """Return the published run's result for `point`, if it tested an identical system.

        A refresh may have reused earlier weights for the selection, which is then tuned here.
        """
        evaluation, model = self._context.get_result(EvaluateResult), self._settings.model
        run_methods = model.combination, model.language_model, self._settings.tune.method
        run_systems = ("baseline", "selected") if evaluation.freshly_tuned else ("baseline",)
        is_same_model = (point.combination, point.language_model, point.tuner) == run_methods
        if is_same_model and self._settings.domain.test and point.selection in run_systems:
            return load_system_results(self._context, evaluation)[point.selection]
        return None

    def _save_result(self, point: GridPoint, result: SystemResult, seconds: float) -> None:
        lines = pa.array(result.translations, pa.string())
        statistics = {
            name: metric.compute_statistics(self._prepare_text(name, lines)).tolist()
            for name, metric in self._metrics.items()
        }
        self._store.lease.require_held()
        record = asdict(result) | {"seconds": round(seconds, 2), "statistics": statistics}
        self._store.inventory.write_json(self._get_result_path(point), record)

    def _prepare_text(self, metric: str, lines: pa.Array) -> list[str]:
        language = self._settings.target
        return (tokenise(lines, language) if metric in _TOKENISED_METRICS else lines).to_pylist()

    def _get_result_path(self, point: GridPoint) -> Path:
        return self._directory / f"{compute_fingerprint(point)}.json"


def _describe_point(point: GridPoint) -> str:
    combination = "" if point.selection == "baseline" else f", {point.combination}"
    return f"{point.selection}{combination}, {point.language_model} language model, {point.tuner}"
