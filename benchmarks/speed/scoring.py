"""The `score` stage on warm Spark, compared with a bare Python loop over the same KenLM calls."""

import json
import math
import time
from functools import partial
from pathlib import Path

import kenlm
import numpy as np
import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from benchmarks import measure
from benchmarks.measure import Cost
from benchmarks.stages import reopen_stage
from benchmarks.workload import Job, Workload
from corpick.models.ngram.scoring import _load_kenlm
from corpick.pipeline.stages import score
from corpick.store.stage_results import ScoreResult
from corpick.text.tokeniser import count_tokens, tokenise


def compare_with_bare_loop(workload: Workload) -> None:
    job, _ = workload.large_ranking_run
    peak = job.call_in_subprocess(time_warm_scoring).peak_mib
    cost = Cost(*json.loads((job.directory / "warm.json").read_bytes()), peak)
    peer_cost, pair_count, mean = time_bare_loop(job)
    measure.print_comparison(
        f"score {pair_count:,} pairs on warm Spark", cost, "a bare loop", peer_cost
    )
    print(
        f"  corpick takes {cost.cpu_seconds / peer_cost.cpu_seconds:.2f} times the loop's CPU time"
    )
    scores = job.read_table("scores", "ced")["ced"]
    is_equal = len(scores) == pair_count and math.isclose(
        pc.mean(scores).as_py(), mean, abs_tol=1e-5
    )
    measure.require_equivalence(
        is_equal, f"both scored every pair, with a mean difference of {mean:.4f} bits"
    )


def time_warm_scoring(project_file: str) -> None:
    """Run the stage `score` twice, and write the second run's cost to `warm.json`."""
    with reopen_stage(project_file, "score") as context:
        score.run_stage(context)
        context.record.tables = {}
        start, cpu = time.perf_counter(), _get_tree_cpu_seconds()
        score.run_stage(context)
        cost = [time.perf_counter() - start, _get_tree_cpu_seconds() - cpu]
    (Path(project_file).parent / "warm.json").write_text(json.dumps(cost))


def _get_tree_cpu_seconds() -> float:
    root = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (root, *root.children(recursive=True)))


def time_bare_loop(job: Job) -> tuple[Cost, int, float]:
    """Only the loop is timed: its lines are tokenised and in memory, and it stores nothing."""
    names = job.snapshot.records["score"].files
    models = {
        name[: -len(".arpa")]: _load_kenlm(str(job.get_stage_file("score", name))) for name in names
    }
    bound = job.snapshot.get_result(ScoreResult).first_sample_below
    cost, differences = Cost(0, 0, 0), []
    for file in DeltaTable(job.directory / "store/tables/pairs").file_uris():
        rows = pq.read_table(file, columns=["pair_id", "source", "target"])
        sampled = pc.less(rows["pair_id"], bound)
        for sample, part in (
            ("second", rows.filter(sampled)),
            ("first", rows.filter(pc.invert(sampled))),
        ):
            sides = [tokenise(part["source"], "en"), tokenise(part["target"], "de")]
            model_names = [
                f"{side}-{name}" for side in ("source", "target") for name in ("domain", sample)
            ]
            arguments = (
                [models[name] for name in ("perplexity", *model_names)],
                *(lines.to_pylist() for lines in sides),
            )
            logs, loop_cost = measure.time_call(partial(_score_pairs, *arguments))
            cost += loop_cost
            per_token = [
                np.array(log) / (count_tokens(lines) + 1)
                for log, lines in zip(logs, sides, strict=True)
            ]
            differences.append(math.log2(10) * sum(per_token))
    all_differences = np.concatenate(differences)
    return cost, len(all_differences), all_differences.mean()


def _score_pairs(
    models: list[kenlm.Model], sources: list[str], targets: list[str]
) -> tuple[list, list]:
    open_source, domain_source, general_source, domain_target, general_target = models
    source_differences, target_differences = [], []
    for source, target in zip(sources, targets, strict=True):
        open_source.score(source)
        source_differences.append(general_source.score(source) - domain_source.score(source))
        target_differences.append(general_target.score(target) - domain_target.score(target))
    return source_differences, target_differences
