"""The top-ranked pairs of each ranking, as training data for the neural systems."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import measure
from benchmarks.quality.neural_embeddings import compute_embedding_scores
from benchmarks.workload import NO_CONTROLS, Job, Pair, read_lines, to_pairs
from corpick.ranking.classifier import ClassifierRanker
from corpick.text.hashing import compute_pair_ids, ids_to_uniform
from corpick.text.tokeniser import tokenise

HEAD_PAIRS = 40_000


def select_top_pairs(task: Path, directory: Path, held_out: str) -> dict[str, list[Pair]]:
    """`selected` is the default export. The others are unscreened, like corpick's controls."""
    job = Job(directory, task, sorted(task.parents[1].glob("pool/*.tsv.gz")), held_out)
    job.run_corpick("run", NO_CONTROLS)
    export = directory / "export.tsv"
    measure.time_command(
        measure.join_command(*job.build_command("export"), "--format=tsv", "--output", export)
    )
    lines = read_lines(export)
    pool = job.read_table("pairs", "pair_id", "source", "target").sort_by("pair_id")
    ced = job.read_table("scores", "pair_id", "ced").sort_by("pair_id")["ced"]
    train = job.domain.train
    embedded = compute_embedding_scores(train["source"].to_pylist(), pool["source"].to_pylist())
    return {
        **{name: _take_lowest(pool, scores) for name, scores in embedded.items()},
        "selected": [tuple(line.split("\t")) for line in lines[:HEAD_PAIRS]],
        "ced": _take_lowest(pool, ced),
        "random": _take_lowest(pool, ids_to_uniform(pool["pair_id"])),
        "classifier": _take_lowest(pool, _score_with_classifier(job, pool)),
        "own": _take_lowest(
            train, ids_to_uniform(compute_pair_ids(train["source"], train["target"]))
        ),
    }


def _score_with_classifier(job: Job, pool: pa.Table) -> np.ndarray:
    """The stage `order` has fitted the classifier already."""
    files = {
        name: str(job.get_stage_file("order", name)) for name in job.snapshot.records["order"].files
    }
    sides = zip(("source", "target"), job.task.parents[1].name.split("-"), strict=True)
    tokens = pa.table({f"{side}_tokens": tokenise(pool[side], code) for side, code in sides})
    ranker = ClassifierRanker().with_model_files(files)
    return np.concatenate([ranker.score(rows) for rows in tokens.to_batches(25_000)])


def _take_lowest(pairs: pa.Table, scores: np.ndarray | pa.ChunkedArray) -> list[Pair]:
    return to_pairs(pairs.take(np.argsort(np.asarray(scores), kind="stable")[:HEAD_PAIRS]))
