"""Normalising the Reddit posts of RoCS-MT: word accuracy, and BLEU after each step."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sacrebleu import corpus_bleu

from benchmarks.quality import noisy_words
from benchmarks.workload import NO_CONTROLS, Job, read_lines, write_lines
from corpick.cli.published_model import load_normaliser, load_translator
from corpick.dedup.domain_text import read_domain
from corpick.pipeline.training_text import normalise_domain
from corpick.report.privacy import PrivacyPolicy
from corpick.report.sections.words import count_unknown_words
from corpick.settings import load_project
from corpick.settings.schema import NORMALISE_STEPS

TASK = "customer-chat"
APPLY = "normalise.apply=true"
_OOV = "coverage.method=oov", 'batch.rankings=["coverage"]', "select.gate=none"


def read_posts(data: Path) -> list[list[str]]:
    """Return rows of raw text, manually normalised text, German and French."""
    return [line.split("\t") for line in read_lines(data / "noisy/rocs-mt.raw-norm-de-fr.tsv.gz")]


def measure_normalisation(task: Path, pool: list[Path], directory: Path, held_out: str) -> None:
    """The first half of the posts is the dev set. Only `--held-out test` reads the second half."""
    job, rows = Job(directory, task, pool), read_posts(task.parents[2])
    dev, test = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    if held_out != "test":
        dev, test = dev[: len(dev) // 2], dev[len(dev) // 2 :]
    overrides = [NO_CONTROLS]
    for key, half in ("dev", dev), ("test", test):
        file = write_lines(directory / f"{key}.tsv", (f"{row[0]}\t{row[2]}" for row in half))
        overrides.append(f"domain.{key}={file}")
    _run_and_print("as typed", job, *overrides)
    _print_word_accuracy(job, [row[0] for row in test], [row[1] for row in test])
    for count, step in enumerate(NORMALISE_STEPS, 1):
        _run_and_print(
            step, job, *overrides, APPLY, f"normalise.steps={json.dumps(NORMALISE_STEPS[:count])}"
        )
    _run_and_print("oov, domain.mono", job, *overrides, APPLY, *_OOV)


def measure_on_clean_text(job: Job) -> None:
    """Print the effect of normalising the test set, for one model trained without masks."""
    project, test = load_project(job.project_file), job.domain.test
    sources, references = test["source"].to_pylist(), [test["target"].to_pylist()]
    plain, normaliser = load_translator(project), load_normaliser(project)
    share = noisy_words.compute_change_rate(normaliser.edit_lines(sources))
    before, after = (
        corpus_bleu(
            [best.text for (best,) in translator.translate(sources)], references, lowercase=True
        ).score
        for translator in (plain, replace(plain, normaliser=normaliser))
    )
    print(
        f"  normalising changes {share:.2%} of the words, and BLEU from {before:.2f} to {after:.2f}"
    )


def _run_and_print(name: str, job: Job, *overrides: str) -> None:
    job.run_corpick("run", "select.max_drop=100", *overrides)
    project, test = load_project(job.project_file, overrides), job.read_summary()["test"]
    domain = read_domain(project)
    if project.settings.normalise.apply:
        domain = normalise_domain(domain, load_normaliser(project), project.languages)
    selection, privacy = job.snapshot.open_table("selected"), PrivacyPolicy(project.settings.screen)
    word_counts = count_unknown_words(domain, selection, project.settings.source, privacy)
    systems = (
        f"{system}: {unknown.total() / word_counts.words.total():6.2%} unknown, "
        f"{test[system]['bleu']:.2f} BLEU"
        for system, unknown in (("baseline", word_counts.before), ("selected", word_counts.after))
    )
    print(f"{name:20}{'; '.join(systems)}, {test['selected']['pairs']:,} pairs", flush=True)


def _print_word_accuracy(job: Job, raw: list[str], manual: list[str]) -> None:
    normaliser = load_normaliser(load_project(job.project_file))
    lines = normaliser.edit_lines(raw)
    texts = raw, [line.apply_steps(NORMALISE_STEPS).unmask_text() for line in lines]
    before, after = (
        noisy_words.compute_word_error_rate(hypotheses, manual) for hypotheses in texts
    )
    print(f"  word error rate: {before:.2%}, then {after:.2%}, or {1 - after / before:.1%} less")
    verdicts = Counter(
        (step, is_correct)
        for step, *_, is_correct in noisy_words.iter_change_verdicts(lines, manual)
    )
    for step in NORMALISE_STEPS:
        if total := verdicts[step, True] + verdicts[step, False]:
            print(f"  {step}: {verdicts[step, True]} of {total} changes are right")
    corrections = noisy_words.count_corrected_misspellings(normaliser, lines, manual)
    print(
        f"  {corrections.total()} words that the dictionary lacks, mended by: {dict(corrections)}"
    )
