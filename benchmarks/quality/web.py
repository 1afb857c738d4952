"""Screening of manually labelled ParaCrawl pairs, compared with Bicleaner's score."""

import random
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from benchmarks.quality.planted import format_rejection_rates, screen_pool
from benchmarks.workload import Job, read_lines, read_pool, to_pairs, write_lines
from corpick.screening.base import SIDES
from corpick.screening.dissimilar import Dissimilar
from corpick.screening.misaligned import Misaligned
from corpick.screening.rules import apply_rules, build_rules, fit_rule
from corpick.screening.samples import MAX_SAMPLE_PAIRS, DomainData
from corpick.settings.schema import ScreenSettings

TASKS = {"de": "en-de/tasks/news", "fr": "en-fr/tasks/medical-abstracts"}
LABELS = {"bad": ("A", "L"), "good": ("V", "F")}
"""Misaligned and wrong language; valid and free translation."""
POOL_SAMPLE = 200_000
FALSE_REJECTION_RATE = 0.05
FEWER_RULES = ScreenSettings(tokenised=False, wrong_names=False)


def measure_screening(data: Path, scratch: Path, model: str | None) -> None:
    """Add the labelled pairs to a sample of the pool, and screen all of it."""
    for language, task in TASKS.items():
        rows = [
            line.split("\t") for line in read_lines(data / f"web/paracrawl-3.en-{language}.tsv.gz")
        ]
        directory = scratch / f"web-{language}"
        job = Job(directory, data / task, [directory / "pool.tsv", directory / "web.tsv"])
        pool = read_pool(sorted(data.glob(f"en-{language}/pool/*.tsv.gz")))
        lines = list(map("\t".join, to_pairs(pool)))
        lines = random.Random(0).sample(lines, min(len(lines), POOL_SAMPLE))
        write_lines(directory / "pool.tsv", lines)
        write_lines(directory / "web.tsv", ("\t".join(row[:2]) for row in rows))
        job.call_in_subprocess(screen_pool)
        print(f"== labelled web pairs, en-{language}")
        _compare_screeners(job, language, rows, model)


def _compare_screeners(job: Job, language: str, rows: list[list[str]], model: str | None) -> None:
    """Covers the pairs that reach screening. The variants are applied to these pairs only."""
    origins = job.read_table("origins", "pair_id", "corpus", "line").filter(
        pc.field("corpus") == "web"
    )
    labelled = dict(zip(origins.sort_by("line")["pair_id"].to_pylist(), rows, strict=True))
    pair_ids = [pair for pair, row in labelled.items() if row[3] in sum(LABELS.values(), ())]
    offers = job.read_table("offers", "pair_id", *SIDES).sort_by("pair_id")
    pairs = offers.filter(pc.field("pair_id").isin(pair_ids))
    pairs = pairs.join(
        job.read_table("alignments", "pair_id", *Misaligned.input_columns[2:]), "pair_id"
    )
    pairs = pairs.join(job.read_table("screened", "pair_id", "reason"), "pair_id").combine_chunks()
    rows = [labelled[pair] for pair in pairs["pair_id"].to_pylist()]
    _print_rejections("corpick", rows, pairs["reason"].to_pylist())
    _print_bicleaner_rejections(rows)
    mono = {"source": job.domain.raw_text["mono"], "target": job.domain.raw_text["mono_target"]}
    domain = DomainData(("en", language), job.domain.train, mono)
    pool = offers[:MAX_SAMPLE_PAIRS].select(SIDES)
    variants = {"fewer rules": (FEWER_RULES, None)}
    if model:
        variants[f"defaults and {model}"] = ScreenSettings(), model
        variants[f"fewer rules and {model}"] = FEWER_RULES, model
    for name, (settings, encoder) in variants.items():
        rules = [rule for rule in build_rules(settings) if not rule.group_sides]
        rules += [Dissimilar(encoder, rules)] if encoder else []
        rules = [fit_rule(rule, domain, pool) for rule in rules]
        batch = pairs.drop_columns("reason").to_batches()[0]
        _print_rejections(name, rows, apply_rules(batch, rules)["reason"].to_pylist())


def _print_rejections(screener: str, rows: list[list[str]], reasons: list[str | None]) -> None:
    for kind, labels in LABELS.items():
        label_reasons = [
            reason for row, reason in zip(rows, reasons, strict=True) if row[3] in labels
        ]
        print(f"  {screener}, {kind:5}{format_rejection_rates(label_reasons)}", flush=True)


def _print_bicleaner_rejections(rows: list[list[str]]) -> None:
    good_scores = [float(row[2]) for row in rows if row[3] in LABELS["good"]]
    threshold = np.quantile(good_scores, FALSE_REJECTION_RATE)
    _print_rejections(
        "Bicleaner", rows, ["low score" if float(row[2]) < threshold else None for row in rows]
    )
