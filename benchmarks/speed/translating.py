"""`corpick translate`: model build time, start-up, speed and quality; and its model in Moses2."""

from pathlib import Path

import pyarrow as pa
from sacrebleu import corpus_bleu

from benchmarks.measure import (
    compare_commands,
    get_median_cost,
    join_command,
    require_equivalence,
    time_command,
)
from benchmarks.quality import noisy
from benchmarks.workload import Job, Workload, read_lines, write_lines
from corpick.models.phrase_based import moses

COPY_COUNT = 10


def measure_translation(workload: Workload) -> None:
    job, _ = workload.full_run
    test, directory = job.domain.test, workload.create_directory("translate")
    line = f"{join_command('cd', directory)}; {join_command(*job.build_command('translate'))}"
    sources, references = test["source"].to_pylist(), [test["target"].to_pylist()]
    for name, lines in ("one", sources[:1]), ("test", sources), ("many", sources * COPY_COUNT):
        write_lines(directory / name, lines)
    print(f"translate, first use     {time_command(f'{line} < one')}")
    warm_cost = get_median_cost(time_command(f"{line} < one") for _ in range(5))
    print(f"  one line, later        {warm_cost}")
    bulk_cost = time_command(f"{line} < many > out")
    print(f"  {COPY_COUNT * len(test):,} lines           {bulk_cost}")
    lines = read_lines(directory / "out")
    require_equivalence(
        lines == lines[: len(test)] * COPY_COUNT, "a line translates alike wherever it comes"
    )
    uncased, cased = (
        corpus_bleu(lines[: len(test)], references, lowercase=lower).score
        for lower in (True, False)
    )
    summary_bleu = job.read_summary()["test"]["selected"]["bleu"]
    print(f"  BLEU {uncased:.2f}, where the summary has {summary_bleu:.2f}; with case, {cased:.2f}")


def measure_normalisation(workload: Workload) -> None:
    """All lines are distinct, since the normaliser caches each word's proposals."""
    (job, _), directory = workload.full_run, workload.create_directory("normalise")
    texts = {
        "posts": [row[0] for row in noisy.read_posts(workload.data)],
        "clean": list(dict.fromkeys(job.domain.train["source"].to_pylist()))[:10_000],
    }
    commands = {
        "translate": job.build_command("translate"),
        "translate, normalised": job.build_command("translate", noisy.APPLY),
        "normalise alone": job.build_command("normalise"),
    }
    for name, lines in texts.items():
        print(f"{len(lines):,} lines, {name}")
        file = join_command(write_lines(directory / name, lines))
        compare_commands(
            {label: f"{join_command(*arguments)} < {file}" for label, arguments in commands.items()}
        )


def decode_export_with_moses2(workload: Workload, checkout: Path) -> None:
    (job, _), directory = workload.full_run, workload.create_directory("exported")
    options = "--format", "moses-model", "--output", directory
    export_cost = time_command(join_command(*job.build_command("export"), *options))
    print(f"export the model         {export_cost}")
    write_lines(
        directory / "test", moses.escape_symbols(job.domain.test["source_tokens"]).to_pylist()
    )
    moses2 = join_command(checkout / "bin/moses2", "-f", directory / moses.INI_FILE, "-threads", 2)
    cost = time_command(f"{moses2} < test > out", cwd=directory)
    print(f"  Moses2 on the test set {cost}")
    _check_bleu(job, read_lines(directory / "out"))


def _check_bleu(job: Job, escaped: list[str]) -> None:
    references = moses.escape_symbols(
        job.domain.test["target_tokens"].cast(pa.string())
    ).to_pylist()
    bleu = corpus_bleu(escaped, [references], tokenize="none", force=True).score
    summary_bleu = job.read_summary()["test"]["selected"]["bleu"]
    require_equivalence(
        abs(bleu - summary_bleu) < 0.5,
        f"its BLEU is {bleu:.2f}, and the summary's {summary_bleu:.2f}",
    )
