"""Aligning the pool in both directions and symmetrising, compared with fast_align."""

import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import (
    Cost,
    join_command,
    print_comparison,
    require_equivalence,
    time_command,
)
from benchmarks.speed import link_quality
from benchmarks.stages import reopen_stage
from benchmarks.workload import Job, Workload, write_lines
from corpick.models.alignment.aligner import AlignmentModel, align_words
from corpick.models.phrase_based import moses as moses_files
from corpick.models.phrase_based.counts import ALIGNED_COLUMNS
from corpick.pipeline.pool.alignments import align_pool_pairs
from corpick.pipeline.pool.pairs import scan_scores
from corpick.pipeline.stages import aligner
from corpick.store.delta.parts import PartWriter
from corpick.store.stage_results import IngestResult


def compare_with_fast_align(workload: Workload, fast_align: Path) -> Cost:
    """Compare BLEU on every task, and time on the workload's task. Return the peer's cost.

    corpick's time includes starting Spark, tokenising and training.
    """
    (job, _), directory = workload.full_run, workload.create_directory("fast_align")
    cost = job.call_in_subprocess(align_pool)
    pool = read_aligned_pool(job).sort_by("pair_id").select(ALIGNED_COLUMNS)
    peer_pool, peer_cost = run_fast_align(pool, fast_align, directory)
    model = AlignmentModel.load(job.get_stage_file("aligner", "aligner.npy"))
    report = link_quality.BleuReport("corpick", "fast_align")
    for task in sorted(job.task.parent.iterdir()):
        train = Job(workload.scratch / "task", task, job.pool).domain.train
        links = align_words(model, train["source_tokens"], train["target_tokens"]).links
        domain = train.select(ALIGNED_COLUMNS[:2]).append_column("links", links)
        peer_domain, domain_cost = run_fast_align(domain, fast_align, directory)
        if task == job.task:
            peer_cost += domain_cost
        judge = link_quality.TaskEvaluator(task, domain, pool)
        report.add_task(
            judge,
            judge.compute_statistics(domain, pool),
            judge.compute_statistics(peer_domain, peer_pool),
        )
    report.print_means()
    print_comparison(f"align {len(pool):,} pairs and the domain's", cost, "fast_align", peer_cost)
    require_equivalence(
        len(pool) == job.snapshot.get_result(IngestResult).kept, "both aligned every pair"
    )
    return peer_cost


def align_pool(project_file: str) -> None:
    directory = Path(project_file).parent / "aligned"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    with reopen_stage(project_file, "aligner", "score") as context:
        aligner.run_stage(context)
        writer = PartWriter(str(directory), "alignments")
        align_pool_pairs(context, scan_scores(context)).map_and_collect(writer.write_part)


def read_aligned_pool(job: Job) -> pa.Table:
    if not (job.directory / "aligned").exists():
        job.call_in_subprocess(align_pool)
    return pq.read_table(job.directory / "aligned")


def run_fast_align(
    pairs: pa.Table, build_directory: Path, directory: Path
) -> tuple[pa.Table, Cost]:
    """Return `pairs` with fast_align's links, and the cost. The directions run concurrently."""
    sides = (moses_files.escape_symbols(pairs[name]).to_pylist() for name in ALIGNED_COLUMNS[:2])
    write_lines(directory / "text", map(" ||| ".join, zip(*sides, strict=True)))
    aligner = join_command(build_directory / "fast_align", "-i", "text", "-d", "-o", "-v")
    cost = time_command(
        f"{aligner} > forward & {aligner} -r > reverse; wait $!;"
        f" {join_command(build_directory / 'atools')} -i forward -j reverse -c "
        "grow-diag-final-and > links",
        cwd=directory,
        OMP_NUM_THREADS="1",
    )
    lines = (directory / "links").read_text().splitlines()
    links = pa.array(bytes(map(int, re.findall(r"\d+", line))) for line in lines)
    return pairs.drop_columns("links").append_column("links", links), cost
