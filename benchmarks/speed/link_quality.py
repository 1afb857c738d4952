"""BLEU of a phrase-based system trained on the links of each of two aligners.

One set of 1,000 sentences has a standard error of about 0.3 BLEU, and tasks differ in which aligner
they favour, so the result is a mean over tasks.
"""

from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa

from benchmarks.system import collect_candidates
from benchmarks.workload import read_pool
from corpick.metrics.base import Metric
from corpick.metrics.formulas import FloatArray
from corpick.metrics.significance import run_paired_bootstrap
from corpick.models.ngram.adaptation import build_linear_mixture
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.merging import MergedModel
from corpick.models.phrase_based.table import MOSES_WEIGHTS
from corpick.models.phrase_based.tuning import tune_weights
from corpick.text.tokeniser import detokenise, tokenise

TUNING_SETS = {"dev": "dev2", "dev2": "dev", "test": "dev"}
"""No set is translated with weights that were tuned on it."""
SCORED_SETS = {"dev+dev2": ("dev", "dev2"), "test": ("test",)}
SEARCH = SearchOptions(beam=30)
LANGUAGE_MODEL_PAIRS = 100_000


class TaskEvaluator:
    """A task's held-out sets, and a language model of its domain and the pool's first pairs."""

    def __init__(self, task: Path, domain: pa.Table, pool: pa.Table) -> None:
        self.name = task.name
        source, self.language = task.parents[1].name.split("-")
        sets = {name: read_pool([task / f"{name}.tsv.gz"]).combine_chunks() for name in TUNING_SETS}
        self.sources = {name: tokenise(rows["source"], source) for name, rows in sets.items()}
        self.targets = {
            name: tokenise(rows["target"], self.language) for name, rows in sets.items()
        }
        self.metrics = {
            label: Metric(
                "bleu",
                [line.as_py() for name in names for line in sets[name]["target"]],
                self.language,
            )
            for label, names in SCORED_SETS.items()
        }
        texts = {
            "domain": domain["target_tokens"],
            "pool": pool["target_tokens"][:LANGUAGE_MODEL_PAIRS],
        }
        self.language_model, _ = build_linear_mixture(texts, self.targets["dev"], 5, 1)

    def compute_statistics(self, domain: pa.Table, pool: pa.Table) -> dict[str, FloatArray]:
        """Train and tune a system on the aligned pairs. Return its per-sentence BLEU statistics."""
        held_out = pa.table({"source_tokens": pa.concat_arrays(list(self.sources.values()))})
        candidates = collect_candidates(held_out, domain, pool)
        model = MergedModel(candidates, candidates.count_phrases(domain))
        model.add_counts(candidates.count_phrases(pool))
        scores = model.compute_scores()
        translate = {
            name: partial(
                PhraseDecoder(
                    self.language_model, candidates.phrases, sentences, SEARCH, 1
                ).translate,
                scores,
            )
            for name, sentences in self.sources.items()
        }
        weights = {
            name: tune_weights(
                translate[name], self.targets[name], np.array(MOSES_WEIGHTS), "mira", 4
            ).weights
            for name in set(TUNING_SETS.values())
        }
        lines = {
            name: translate[name](weights[tuning_set]).text
            for name, tuning_set in TUNING_SETS.items()
        }
        return {
            label: self.metrics[label].compute_statistics(
                detokenise([line for name in names for line in lines[name]], self.language)
            )
            for label, names in SCORED_SETS.items()
        }


class BleuReport:
    """Prints the BLEU of two aligners task by task, with paired standard errors over sentences."""

    def __init__(self, ours: str, theirs: str) -> None:
        self.rows: dict[str, list[tuple[float, float, float]]] = {
            label: [] for label in SCORED_SETS
        }
        print(f"{'BLEU under the links of':30}{ours:>12}{theirs:>12}  difference", flush=True)

    def add_task(
        self, evaluator: TaskEvaluator, ours: dict[str, FloatArray], theirs: dict[str, FloatArray]
    ) -> None:
        for label, metric in evaluator.metrics.items():
            bleu, peer_bleu = (
                float(metric.compute_score(statistics[label].sum(axis=0)))
                for statistics in (ours, theirs)
            )
            error = run_paired_bootstrap(metric, theirs[label], ours[label]).standard_error
            self.rows[label].append((bleu, peer_bleu, error))
            _print_row(f"{evaluator.name}, {label}", bleu, peer_bleu, error)

    def print_means(self) -> None:
        for label, rows in self.rows.items():
            ours, theirs, errors = zip(*rows, strict=True)
            error = float(np.linalg.norm(errors)) / len(errors)
            _print_row(f"mean, {label}", mean(ours), mean(theirs), error)


def _print_row(name: str, ours: float, theirs: float, error: float) -> None:
    print(f"  {name:28}{ours:12.2f}{theirs:12.2f}  {ours - theirs:+.2f} ± {error:.2f}", flush=True)
