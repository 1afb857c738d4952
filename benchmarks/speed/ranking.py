"""Ranking from raw files, compared with Moses's tokeniser plus XenC, and with OpusFilter."""

import gzip
import json
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.measure import (
    Cost,
    join_command,
    print_comparison,
    require_equivalence,
    time_command,
)
from benchmarks.workload import Job, Workload, read_lines, write_lines
from corpick.store.stage_results import IngestResult
from corpick.text.hashing import compute_leak_keys

SIDES = {"en": 1, "de": 2}
ORDER = 3
TOP_FRACTION = 0.1
MIN_OVERLAP = 0.3
"""Minimum overlap of the two rankings' top 10%. Independent rankings would overlap by 0.1."""


def compare_with_xenc(workload: Workload, moses: Path, xenc: Path) -> None:
    job, cost = workload.large_ranking_run
    directory = workload.create_directory("xenc")
    peer_cost = tokenise_and_rank(job, moses, xenc, directory)
    pair_count = job.snapshot.get_result(IngestResult).read
    print_comparison(
        f"rank {pair_count:,} pairs from raw files", cost, "tokenizer.perl + XenC", peer_cost
    )
    with gzip.open(next(directory.glob("*.sorted.gz")), "rb") as file:
        best = [
            line.split(b"\t")[1].decode() for line in islice(file, int(TOP_FRACTION * pair_count))
        ]
        ranked_count = len(best) + sum(1 for _ in file)
    check_agreement(job, ranked_count, pa.array(best))
    shutil.rmtree(directory)


def tokenise_and_rank(job: Job, moses: Path, xenc: Path, directory: Path) -> Cost:
    """The two languages are tokenised at the same time, so that the peer uses both cores."""
    tokeniser = join_command("perl", moses / "scripts/tokenizer/tokenizer.perl", "-q", "-l")
    steps = [
        f"({{ {_build_domain_command(job, code)}; }} | {tokeniser} {code} > domain.{code};"
        f" {_build_column_command(job.pool, code)} | {tokeniser} {code} > pool.{code}) & {code}=$!"
        for code in SIDES
    ]
    tokenising = time_command("; ".join([*steps, "wait $en; wait $de"]), cwd=directory)
    options = (
        "-s en -t de -i domain.en --in-ttext domain.de -o pool.en --out-ttext pool.de --mem 5%"
    )
    ranking = time_command(
        f"{join_command(xenc)} {options} -m 3 --order {ORDER} --sorted-only", cwd=directory
    )
    print(f"  {'tokenizer.perl':24}{tokenising}\n  {'XenC':24}{ranking}")
    return tokenising + ranking


def compare_with_opusfilter(workload: Workload, opusfilter: Path) -> None:
    """OpusFilter scores on two processes. Its input is split and sampled for it, untimed."""
    job, directory = (
        workload.create_job("ranked", workload.pool),
        workload.create_directory("opusfilter"),
    )
    cost, pair_count = job.run_corpick("score"), job.snapshot.get_result(IngestResult).read
    stride = max(1, pair_count // len(job.domain.train))
    for code in SIDES:
        time_command(
            f"{{ {_build_domain_command(job, code)}; }} > domain.{code};"
            f" {_build_column_command(job.pool, code)} > pool.{code};"
            f" awk 'NR % {stride} == 0' pool.{code} > general.{code}",
            cwd=directory,
        )
    write_lines(directory / "steps.yaml", [json.dumps(_build_opusfilter_config(directory))])
    peer_cost = time_command(join_command(opusfilter, directory / "steps.yaml"))
    print_comparison(
        f"rank {pair_count:,} pairs from raw files", cost, "OpusFilter, on words", peer_cost
    )
    rows = (directory / "scores.jsonl").read_bytes().splitlines()
    scores = [sum(json.loads(row)["CrossEntropyDifferenceFilter"]) for row in rows]
    sources = pa.array(read_lines(directory / "pool.en"))
    check_agreement(
        job, len(scores), sources.take(np.argsort(scores)[: int(TOP_FRACTION * pair_count)])
    )


def _build_opusfilter_config(directory: Path) -> dict[str, object]:
    word_options = {"segmentation": {"type": "none"}, "wb": ""}
    steps: list[object] = [
        {
            "type": "train_ngram",
            "parameters": {
                "data": f"{text}.{code}",
                "model": f"{text}.{code}.arpa",
                "parameters": word_options | {"norder": ORDER},
            },
        }
        for text in ("domain", "general")
        for code in SIDES
    ]
    scoring = word_options | {"init_hist": 1, "include_unks": True}
    models = {
        key: [scoring | {"filename": f"{text}.{code}.arpa"} for code in SIDES]
        for key, text in (("id_lm_params", "domain"), ("nd_lm_params", "general"))
    }
    score = {"inputs": ["pool.en", "pool.de"], "output": "scores.jsonl", "n_jobs": 2}
    filters = {"filters": [{"CrossEntropyDifferenceFilter": models}]}
    steps.append({"type": "score", "parameters": score | filters})
    return {"common": {"output_directory": str(directory)}, "steps": steps}


def _build_column_command(files: list[Path], code: str) -> str:
    return f"{join_command('gzip', '-dc', *files)} | cut -f {SIDES[code]}"


def _build_domain_command(job: Job, code: str) -> str:
    """Uses only the parallel text, since XenC requires equal line counts on both sides."""
    return _build_column_command([job.task / "train.tsv.gz"], code)


def check_agreement(job: Job, ranked_count: int, peer_best: pa.Array) -> None:
    pair_count = job.snapshot.get_result(IngestResult).read
    require_equivalence(
        ranked_count == pair_count,
        f"the peer scored {ranked_count:,} of the {pair_count:,} pairs that corpick read",
    )
    scores = job.read_table("scores", "pair_id", "score")
    best = scores.take(np.argsort(scores["score"])[: len(peer_best)])
    top_pairs = job.read_table("pairs", "pair_id", "source").join(
        best, "pair_id", join_type="left semi"
    )
    overlap = np.isin(compute_leak_keys(peer_best), compute_leak_keys(top_pairs["source"])).mean()
    require_equivalence(
        overlap > MIN_OVERLAP, f"the best tenths have {overlap:.0%} of their sources in common"
    )
