"""Estimating a 5-gram model from tokenised lines into an ARPA file, compared with lmplz."""

import os
import sys
from itertools import islice
from pathlib import Path

from benchmarks.measure import (
    Cost,
    join_command,
    print_comparison,
    require_equivalence,
    time_command,
)
from benchmarks.workload import Workload, read_pool, write_lines
from corpick.text.tokeniser import tokenise

ORDER = 5
LMPLZ_MEMORY = "1G"
SAMPLE_STRIDE = 101
TOLERANCE = 1e-4
JOB_MODULE = "benchmarks.speed.estimate_job"


def compare_with_lmplz(workload: Workload, lmplz: Path) -> Cost:
    """Both sides may use every core. Returns the peer's cost."""
    scratch, lines = (
        workload.create_directory("lmplz"),
        tokenise(read_pool(workload.pool)["target"], "de"),
    )
    text = write_lines(scratch / "text", lines.to_pylist())
    arpa, peer_arpa = scratch / "corpick.arpa", scratch / "lmplz.arpa"
    cost = time_command(
        join_command(sys.executable, "-m", JOB_MODULE, text, arpa, ORDER, os.cpu_count())
    )
    options = ["-o", ORDER, "-S", LMPLZ_MEMORY, "-T", scratch, "--discount_fallback"]
    peer_cost = time_command(join_command(lmplz, *options, "--text", text, "--arpa", peer_arpa))
    print_comparison(f"estimate a {ORDER}-gram model", cost, f"lmplz -S {LMPLZ_MEMORY}", peer_cost)

    counts = read_ngram_counts(arpa)
    require_equivalence(counts == read_ngram_counts(peer_arpa), f"both list {counts} n-grams")
    sample = sample_entries(peer_arpa)
    require_equivalence(
        (difference := compute_max_difference(sample, arpa)) < TOLERANCE,
        f"{len(sample):,} sampled entries differ by at most {difference:.1e} in log10",
    )
    arpa.unlink()
    peer_arpa.unlink()
    return peer_cost


def read_ngram_counts(arpa: Path) -> list[int]:
    with arpa.open("rb") as file:
        return [int(line.split(b"=")[1]) for line in islice(file, 1, 1 + ORDER)]


def sample_entries(arpa: Path) -> dict[bytes, list[bytes]]:
    """Return a sample of n-grams, each with its log probability and optional back-off weight."""
    with arpa.open("rb") as file:
        entries = (line.rstrip().split(b"\t") for line in islice(file, 0, None, SAMPLE_STRIDE))
        return {fields[1]: fields[::2] for fields in entries if len(fields) > 1}


def compute_max_difference(sample: dict[bytes, list[bytes]], arpa: Path) -> float:
    """Return the largest difference between `arpa` and `sample`: inf if an n-gram is missing."""
    differences = []
    with arpa.open("rb") as file:
        for line in file:
            fields = line.rstrip().split(b"\t")
            if len(fields) > 1 and fields[1] in sample:
                numbers = zip(fields[::2], sample[fields[1]], strict=True)
                differences.append(
                    max(abs(float(actual) - float(expected)) for actual, expected in numbers)
                )
    return max(differences) if len(differences) == len(sample) else float("inf")
