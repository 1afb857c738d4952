"""t5-small, fine-tuned on the head of the default export and on its controls.

Each system's translations are cached under a hash of its inputs, so a second run trains only the
missing systems. A system named `domain+…` is also trained on 1,000 in-domain pairs.
"""

import argparse
import hashlib
import json
import math
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.quality.neural_heads import select_top_pairs
from benchmarks.workload import read_lines
from corpick.metrics.seeds import CasedMetric, compare_translations, score_translations
from corpick.models.neural.factory import load_fine_tuner
from corpick.models.neural.trainer import Pair, Trainer, ignore_progress

TASKS = ("it-help", "medical", "customer-chat")
SYSTEMS = (
    *("selected", "ced", "random", "untouched", "own", "classifier", "static", "encoder"),
    *("domain+selected", "domain+ced", "domain+random", "domain"),
)
DOMAIN_PAIRS, LARGE_TOKENS, TOKENS = 1000, 100_000, 30_000
_BASELINES = {
    "selected": ("ced", "random", "untouched", "classifier", "static", "encoder"),
    "classifier": ("ced", "untouched"),
    "own": ("untouched",),
    "domain+selected": ("domain+ced", "domain+random", "domain"),
}


@dataclass(frozen=True)
class TrainingRun:
    task: str
    system: str
    seed: int
    pairs: list[Pair]
    sources: list[str]
    file: Path


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the part neural")
    group.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    group.add_argument("--seeds", type=int, default=3)
    group.add_argument("--tokens", type=int, help="by default 30,000, then 100,000 on one task")
    group.add_argument("--processes", type=int, default=1, help="systems to train at once")
    group.add_argument("--reuse-heads", action="store_true", help="do not select again")
    group.add_argument("--no-training", action="store_true", help="show the finished systems")


def evaluate_fine_tuning(options: argparse.Namespace) -> None:
    names = [name for name in TASKS if not options.tasks or name in options.tasks]
    tasks = [options.data.absolute() / "en-de/tasks" / name for name in names]
    if not tasks:
        return
    directory = options.scratch.absolute() / "neural"
    (directory / "systems").mkdir(parents=True, exist_ok=True)
    rankings = {task: _load_top_pairs(task, directory, options) for task in tasks}
    plans = [(options.tokens or TOKENS, tasks, options.systems)]
    if not options.tokens:
        plans.append(
            (LARGE_TOKENS, tasks[:1], [name for name in options.systems if "domain" not in name])
        )
    for token_count, plan_tasks, systems in plans:
        held_out_lines = {
            task: read_lines(task / f"{options.held_out}.tsv.gz") for task in plan_tasks
        }
        texts = {
            (task, name): _select_training_pairs(rankings[task], name, token_count)
            for name in systems
            for task in plan_tasks
        }
        runs = [
            _plan_run(task.name, name, seed, pairs, held_out_lines[task], directory / "systems")
            for seed in range(1, options.seeds + 1)
            for (task, name), pairs in texts.items()
            if pairs or seed == 1
        ]
        if not options.no_training:
            _train_systems([run for run in runs if not run.file.exists()], options.processes)
        print(f"== t5-small, {token_count:,} target tokens, on {options.held_out}")
        for metric in "bleu", "chrf":
            references = {
                task.name: [line.split("\t")[1] for line in held_out_lines[task]]
                for task in plan_tasks
            }
            _print_scores(
                {task: CasedMetric(metric, lines, "de") for task, lines in references.items()}, runs
            )


@cache
def _load_trainer() -> Trainer:
    return load_fine_tuner("google-t5/t5-small", "en", "de")


def _load_top_pairs(
    task: Path, directory: Path, options: argparse.Namespace
) -> dict[str, list[Pair]]:
    file = directory / f"{task.name}-{options.held_out}.json"
    if not (options.reuse_heads and file.exists()):
        _write_json(file, select_top_pairs(task, directory / task.name, options.held_out))
    return json.loads(file.read_bytes())


def _select_training_pairs(
    rankings: dict[str, list[Pair]], system: str, token_count: int
) -> list[Pair]:
    if system == "untouched":
        return []
    if system == "domain":
        return rankings["own"][:DOMAIN_PAIRS]
    if "+" in system:
        return [
            pair
            for part in system.split("+")
            for pair in _select_training_pairs(rankings, part, token_count)
        ]
    ends = np.cumsum(
        _load_trainer().count_target_tokens([target for _, target in rankings[system]])
    )
    if ends[-1] < token_count:
        raise SystemExit(f"The head of {system} has only {ends[-1]:,} tokens. Lower --tokens.")
    return rankings[system][: np.searchsorted(ends, token_count) + 1]


def _plan_run(
    task: str, system: str, seed: int, pairs: list[Pair], held_out_lines: list[str], directory: Path
) -> TrainingRun:
    sources = [line.split("\t")[0] for line in held_out_lines]
    key = hashlib.sha256(json.dumps([_load_trainer().signature, seed, pairs, sources]).encode())
    return TrainingRun(
        task, system, seed, pairs, sources, directory / f"{key.hexdigest()[:24]}.json"
    )


def _train_systems(runs: list[TrainingRun], process_count: int) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // process_count)))
    with ProcessPoolExecutor(process_count, get_context("spawn")) as pool:
        list(pool.map(_train_system, runs))


def _train_system(run: TrainingRun) -> None:
    start = time.process_time()
    output = _load_trainer().train_and_translate(run.pairs, run.seed, run.sources, ignore_progress)
    _write_json(run.file, output.translations)
    cost = f"{len(run.pairs):,} pairs, {time.process_time() - start:.0f} CPU-s"
    print(f"{run.task}, {run.system}, seed {run.seed}: {cost}", flush=True)


def _write_json(file: Path, value: object) -> None:
    file.with_suffix(".part").write_text(json.dumps(value))
    file.with_suffix(".part").replace(file)


def _print_scores(metrics: dict[str, CasedMetric], runs: list[TrainingRun]) -> None:
    """Print the scores of each system that has a completed seed on every task, then the gains."""
    translations: dict[str, dict[str, list[list[str]]]] = {}
    for run in runs:
        if run.file.exists():
            lines = json.loads(run.file.read_bytes())
            translations.setdefault(run.system, {}).setdefault(run.task, []).append(lines)
    translations = {
        system: by_task for system, by_task in translations.items() if len(by_task) == len(metrics)
    }
    print(next(iter(metrics.values())).name, *metrics, "mean", sep=" | ")
    for system, by_task in translations.items():
        scores = {
            task: score_translations(metric, by_task[task]) for task, metric in metrics.items()
        }
        cells = (f"{score:.2f} (seeds: {len(by_task[task])})" for task, score in scores.items())
        print(system, *cells, f"{mean(scores.values()):.2f}", sep=" | ")
    comparisons = [
        (system, baseline)
        for system in translations
        for baseline in _BASELINES.get(system, ())
        if baseline in translations
    ]
    for system, baseline in comparisons:
        gains = [
            compare_translations(metric, translations[baseline][task], translations[system][task])
            for task, metric in metrics.items()
        ]
        error = math.hypot(*(gain.standard_error for gain in gains)) / len(gains)
        cells = (f"{gain.gain:+.2f} ({gain.low:+.2f} to {gain.high:+.2f})" for gain in gains)
        overall = f"{mean(gain.gain for gain in gains):+.2f} (standard error {error:.2f})"
        print(f"{system} over {baseline}", *cells, overall, sep=" | ")
