"""Run the speed benchmarks in sequence, skipping those whose peer is not given."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import measure
from benchmarks.measure import join_command
from benchmarks.speed import (
    alignment,
    combination,
    estimate,
    other_rankings,
    ranking,
    release,
    scale,
    scoring,
    translating,
    trial,
)
from benchmarks.workload import CORPICK, Workload, write_lines

PEERS = {
    "release": "bin/corpick in the virtual environment of an earlier release",
    "moses": "a Moses checkout, with moses2 and the training programs in bin/",
    "xenc": "the XenC program",
    "opusfilter": "the opusfilter program, installed with varikn",
    "fast_align": "the directory that holds fast_align and atools",
    "lmplz": "the lmplz program",
    "fda": "the fda program of FDA5",
    "cynical": "a checkout of Axelrod's cynical selection",
    "dsir": "a Python that has the package data-selection",
}
DECODE_COUNT = 20
"""Decoder runs that the peers need for the equivalent of one full corpick run."""


def _parse_absolute_path(text: str) -> Path:
    return Path(text).absolute()


def measure_startup(workload: Workload) -> None:
    file = write_lines(workload.create_directory("start") / "small.tsv", ["Save\tSpeichern"] * 1000)
    for arguments in (["--help"], ["peek", file, "--source", "en", "--target", "de"]):
        line = join_command(*CORPICK, *arguments)
        median = measure.get_median_cost(measure.time_command(line) for _ in range(5))
        print(f"corpick {arguments[0]} answers in {median.wall_seconds:.2f} s")


# Cached, so that `whole` reuses the costs that the individual benchmarks have measured.
compare_alignment = cache(alignment.compare_with_fast_align)
compare_estimation = cache(estimate.compare_with_lmplz)
compare_trial = cache(trial.compare_with_retraining)


def compare_full_run(
    workload: Workload, moses: Path, xenc: Path, fast_align: Path, lmplz: Path
) -> None:
    job, cost = workload.full_run
    retraining, decoding = compare_trial(workload, moses)
    peer_cost = ranking.tokenise_and_rank(job, moses, xenc, workload.create_directory("xenc"))
    peer_cost += (
        compare_alignment(workload, fast_align) + compare_estimation(workload, lmplz) + retraining
    )
    peer_cost = sum([decoding] * DECODE_COUNT, peer_cost)
    measure.print_comparison("the whole it-help run", cost, "the sum of the peers", peer_cost)


BENCHMARKS: dict[str, tuple[tuple[str, ...], Callable[..., object]]] = {
    "start": ((), measure_startup),
    "estimate": (("lmplz",), compare_estimation),
    "opusfilter": (("opusfilter",), ranking.compare_with_opusfilter),
    "align": (("fast_align",), compare_alignment),
    "decode": (("moses",), trial.compare_with_moses2),
    "trial": (("moses",), compare_trial),
    "whole": (("moses", "xenc", "fast_align", "lmplz"), compare_full_run),
    "xenc": (("moses", "xenc"), ranking.compare_with_xenc),
    "score": ((), scoring.compare_with_bare_loop),
    "scale": ((), scale.measure_many_files),
    "one_file": ((), scale.measure_one_file),
    "large_domain": ((), scale.measure_large_domain),
    "small": (("release",), release.compare_small_run),
    "refresh": (("release",), release.compare_refreshes),
    "large": (("release",), release.compare_large_run),
    "fda": (("fda",), other_rankings.compare_with_fda),
    "cynical": (("cynical",), other_rankings.compare_with_cynical),
    "dsir": (("dsir",), other_rankings.compare_with_dsir),
    "combination": (("moses",), combination.compare_with_moses_scripts),
    "translate": ((), translating.measure_translation),
    "normalise": ((), translating.measure_normalisation),
    "export": (("moses",), translating.decode_export_with_moses2),
}
"""Each benchmark's peers, and its function, which takes the workload and the peers' paths."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument(
        "--data", type=_parse_absolute_path, required=True, help="see docs/performance.md"
    )
    parser.add_argument("--scratch", type=_parse_absolute_path, default="out/bench")
    parser.add_argument("--pairs", type=int, help="use a sample of the pool, such as 200000")
    for peer, description in PEERS.items():
        parser.add_argument(
            f"--{peer.replace('_', '-')}", type=_parse_absolute_path, help=description
        )
    options = parser.parse_args()
    workload, failed = Workload(options.data, options.scratch, options.pairs), []
    for name in options.only:
        peers, run_benchmark = BENCHMARKS[name]
        if missing := [peer for peer in peers if not getattr(options, peer)]:
            print(f"{name}: skipped without --{missing[0].replace('_', '-')}")
        else:
            try:
                run_benchmark(workload, *(getattr(options, peer) for peer in peers))
            except (measure.UnequalWorkError, subprocess.SubprocessError) as error:
                print(f"{name} FAILED: {error}")
                failed.append(name)
        sys.stdout.flush()
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
