"""Screening's recall on injected faulty pairs, and its false positive rate on clean pairs."""

import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.quality import faults
from benchmarks.workload import Job, read_pool, to_pairs, write_lines
from corpick.cli.terminal.progress import TerminalProgress
from corpick.pipeline.updating import update_store
from corpick.settings import load_project

FAULT_FRACTION = 0.05
MIN_SENTENCE_WORDS = 4
POOL_SAMPLE = 100_000
OFFER_ALL = ('batch.rankings=["score"]', "select.budget=100%")
NO_DUPLICATE_RULES = [
    f"screen.{rule}=false" for rule in ("near_duplicate", "many_translations", "already_in_domain")
]
"""These rules reject clean pairs that duplicate others, which would distort the measured rates."""
PAIRS_PER_FAULT = 300
"""Number of pairs for each kind of fault in `faults`."""


def measure_screening(task: Path, pool: list[Path], directory: Path) -> None:
    """Corrupt half of the in-domain training pairs, inject them into the pool and screen it.

    The pool is sampled so that each kind makes up 5% of it, and all of it is offered.
    The task's dev2 pairs are added to the pool as clean in-domain text.
    """
    rng, job = random.Random(0), Job(directory, task, [directory / "pool/*.tsv"])
    domain = to_pairs(read_pool([task / "train.tsv.gz"]))
    rng.shuffle(domain)
    train, clean_pairs = domain[::2], [pair for pair in domain[1::2] if _is_sentence(pair[0])]
    count = min(len(clean_pairs), round(FAULT_FRACTION * POOL_SAMPLE))
    foreign = _read_third_language(task)
    corpora = {
        "pool": rng.sample(to_pairs(read_pool(pool)), round(count / FAULT_FRACTION)),
        "dev2": to_pairs(read_pool([task / "dev2.tsv.gz"])),
        "misaligned": [
            (first[0], second[1])
            for first, second in zip(
                rng.sample(clean_pairs, count), rng.sample(clean_pairs, count), strict=True
            )
            if first[1] != second[1]
        ],
        "untranslated": [(source, source) for source, _ in rng.sample(clean_pairs, count)],
        "wrong_language": [
            (source, rng.choice(foreign[_get_length_bucket(target)]))
            for source, target in rng.sample(clean_pairs, count)
        ],
    } | faults.generate_faulty_pairs(clean_pairs, PAIRS_PER_FAULT, rng)
    (directory / "pool").mkdir()
    for name, pairs in corpora.items():
        write_lines(directory / f"pool/{name}.tsv", map("\t".join, pairs))
    write_lines(directory / "train.tsv", map("\t".join, train))
    job.call_in_subprocess(screen_pool, "domain.train=train.tsv")
    _print_rejections(job, corpora)


def screen_pool(project_file: str, *overrides: str) -> None:
    """Run the pipeline up to the stage `screen`, with the whole pool offered."""
    overrides = (*overrides, *OFFER_ALL, *NO_DUPLICATE_RULES)
    update_store(load_project(Path(project_file), overrides), "screen", TerminalProgress())


def _print_rejections(job: Job, corpora: Iterable[str]) -> None:
    offers = job.read_table("offers", "pair_id", "corpus", "source")
    offers = offers.filter(pa.array(map(_is_sentence, offers["source"].to_pylist())))
    reasons = offers.join(job.read_table("screened", "pair_id", "reason"), "pair_id")
    for corpus in corpora:
        if corpus_reasons := reasons.filter(pc.field("corpus") == corpus)["reason"].to_pylist():
            print(f"  {corpus:21}{format_rejection_rates(corpus_reasons)}", flush=True)


def format_rejection_rates(reasons: list[str | None]) -> str:
    """Format the rejection rate, in total and by reason. A None in `reasons` is a kept pair."""
    counts, total = Counter(filter(None, reasons)), len(reasons)
    rates = ", ".join(f"{reason} {count / total:.1%}" for reason, count in counts.most_common())
    return f"{counts.total() / total:6.1%} of {total:,} screened out: {rates}"


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= MIN_SENTENCE_WORDS


def _get_length_bucket(text: str) -> int:
    return min(len(text.split()), 30)


def _read_third_language(task: Path) -> dict[int, list[str]]:
    """Return target sentences from the other language pairs' pools, keyed by length bucket."""
    paths = [
        path
        for path in task.parents[2].glob("*/pool/*.tsv.gz")
        if task.parents[1] not in path.parents
    ]
    by_length: dict[int, list[str]] = {}
    for _, target in to_pairs(read_pool(sorted(paths))):
        by_length.setdefault(_get_length_bucket(target), []).append(target)
    return by_length
