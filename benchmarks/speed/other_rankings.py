"""Feature decay, cynical selection and DSIR compared with their authors' implementations."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import measure
from benchmarks.measure import (
    Cost,
    join_command,
    print_comparison,
    require_equivalence,
    time_command,
)
from benchmarks.workload import Workload, read_lines, read_pool, write_lines
from corpick.ranking.base import Ranker
from corpick.ranking.registry import get_ranker
from corpick.ranking.target_ngrams import TargetNgrams
from corpick.ranking.training import TrainingData
from corpick.settings.schema import CoverageSettings
from corpick.text.tokeniser import count_tokens, tokenise

PAIR_COUNTS = {"feature_decay": 200_000, "cynical": 20_000, "dsir": 200_000}
TOP_FRACTION = 0.1
DSIR = """
import numpy as np
from data_selection import HashedNgramDSIR

dsir = HashedNgramDSIR(["pool.jsonl"], ["domain.jsonl"], ".", num_proc=1, min_example_length=1)
dsir.tokenizer = str.split
dsir.fit_importance_estimator("all")
dsir.compute_importance_weights()
"""


class _RankingCase:
    """Distinct tokenised pool sources and the in-domain text, written to one directory."""

    def __init__(self, workload: Workload, method: str) -> None:
        self.method, self.directory = method, workload.create_directory(method)
        self.domain = workload.create_job("domain", workload.pool).domain.get_training_lines(
            "source"
        )
        lines = tokenise(read_pool(workload.pool)["source"], "en").unique()
        lines = lines.filter(np.isin(count_tokens(lines), range(1, 101)))
        self.pool = lines.take(
            np.random.default_rng(0).permutation(len(lines))[: PAIR_COUNTS[method]]
        )
        self.top_count = int(TOP_FRACTION * len(self.pool))
        for name, text in ("domain", self.domain), ("pool", self.pool):
            write_lines(self.directory / name, text.to_pylist())

    def train_ranker(self) -> Ranker:
        training = TrainingData(
            domain={"source": self.domain},
            order=3,
            get_pool_samples=tuple,
            get_general_text=lambda: self.pool,
            get_coverage_text=lambda: self.domain,
            get_oov_words=list,
            get_raw_text=tuple,
            domain_sources=[],
            coverage=CoverageSettings(order=3),
            threads=1,
        )
        files = {}
        for name, write in get_ranker(self.method).train_models(training):
            write(self.directory / name)
            files[name] = str(self.directory / name)
        return get_ranker(self.method).with_model_files(files)

    def select_indices(self) -> np.ndarray:
        pairs = pa.table({"source_tokens": self.pool})
        return self.train_ranker().select_pairs(pairs, self.top_count)

    def time_peer(self, *lines: str) -> Cost:
        return time_command("; ".join(lines), cwd=self.directory)

    def print_comparison(
        self, selection: np.ndarray, cost: Cost, peer_selection: np.ndarray, peer_cost: Cost
    ) -> None:
        title = f"{self.method}: the best {self.top_count:,} of {len(self.pool):,} sentences"
        print_comparison(title, cost, "its authors' program", peer_cost)
        overlap = np.isin(selection, peer_selection[: self.top_count]).mean()
        require_equivalence(
            len(peer_selection) >= 0.99 * self.top_count,
            f"the peer gave {len(peer_selection):,} sentences",
        )
        require_equivalence(overlap > 2 * TOP_FRACTION, f"{overlap:.1%} of the picks are the same")


def compare_with_fda(workload: Workload, fda: Path) -> None:
    case = _RankingCase(workload, "feature_decay")
    selection, cost = measure.time_call(case.select_indices)
    word_count = count_tokens(case.pool.take(selection)).sum()
    peer_cost = case.time_peer(
        join_command(fda, f"-t{word_count}", "-o", "picks", "pool", "domain")
    )
    rows = {line: index for index, line in enumerate(case.pool.to_pylist())}
    selected_lines = read_lines(case.directory / "picks")
    case.print_comparison(
        selection,
        cost,
        np.array([rows[line.split("\t")[0].strip()] for line in selected_lines]),
        peer_cost,
    )


def compare_with_cynical(workload: Workload, checkout: Path) -> None:
    """The peer uses its wrapper script's settings: batch mode, with rare words deferred."""
    case = _RankingCase(workload, "cynical")
    selection, cost = measure.time_call(case.select_indices)
    counting, ratios, selector = (
        join_command("perl", checkout / f"amittai-{name}.pl")
        for name in ("vocab-compute-counts", "vocab-ratios", "cynical-selection")
    )
    peer_cost = case.time_peer(
        *(f"{counting} --corpus={name} --vcb_file={name}.vocab" for name in ("domain", "pool")),
        f"{ratios} --model1=domain.vocab --model2=pool.vocab | sort -gr -k2,2 > ratios",
        f"{selector} --task_vocab=domain.vocab --unadapt_vocab=pool.vocab --available=pool"
        " --seed_vocab=/dev/null --working_dir=. --stats=ratios --jaded=picks --mincount=20"
        f" --batchmode --keep_boring --numlines={case.top_count}",
    )
    lines = (case.directory / "picks").read_bytes().splitlines()
    peer_selection = np.array([int(line.split(b"\t")[0]) - 1 for line in lines])
    case.print_comparison(selection, cost, peer_selection, peer_cost)
    bits = [
        _compute_cross_entropy(case.domain, case.pool.take(indices[: case.top_count]))
        for indices in (selection, peer_selection)
    ]
    print("  the domain's bits a word: {:.3f} under our picks, {:.3f} under theirs".format(*bits))


def _compute_cross_entropy(text: pa.ChunkedArray, selection: pa.Array) -> float:
    """Return the unigram cross-entropy of `text`, which cynical selection minimises."""
    words = TargetNgrams(text, 1)
    probabilities = (
        np.maximum(words.count_occurrences(selection), 0.01) / count_tokens(selection).sum()
    )
    return float(-np.average(np.log2(probabilities), weights=words.counts))


def compare_with_dsir(workload: Workload, python: Path) -> None:
    """Compare log weights before sampling noise. The implementations use different hashes."""
    case = _RankingCase(workload, "dsir")
    weights, cost = measure.time_call(lambda: case.train_ranker().compute_log_weights(case.pool))
    for name, text in ("domain", case.domain), ("pool", case.pool):
        rows = (json.dumps({"text": line}) for line in text.to_pylist())
        write_lines(case.directory / f"{name}.jsonl", rows)
    peer_cost = case.time_peer(join_command(python, "-c", DSIR))
    peer_weights = np.load(case.directory / "log_importance_weights/0.npy")
    case.print_comparison(
        np.argsort(-weights)[: case.top_count], cost, np.argsort(-peer_weights), peer_cost
    )
    print(f"  the log weights correlate by {np.corrcoef(weights, peer_weights)[0, 1]:.3f}")
