"""Multi-domain routing: its quality, and its time compared with plain translation."""

import json
import random
from pathlib import Path

from benchmarks.measure import compare_commands, join_command, time_command
from benchmarks.workload import CORPICK, NO_CONTROLS, Job, read_lines, write_lines

_LINES_PER_DOMAIN = 2500
_HELD_OUT_PAIRS = 200
"""Dev pairs, and also test pairs, from each English-Chinese file. The smallest has 901 pairs."""


def measure_english_german(data: Path, scratch: Path, held_out: str) -> None:
    pool = sorted(data.glob("en-de/pool/*.tsv.gz"))
    jobs = [
        Job(scratch / task.name, task, pool, held_out)
        for task in sorted(data.glob("en-de/tasks/*"))
    ]
    for job in jobs:
        job.run_corpick("run", NO_CONTROLS)
    _compare_projects([job.project_file for job in jobs], scratch)
    compare_with_translating(
        [job.project_file for job in jobs], [job.task for job in jobs], scratch
    )


def measure_english_chinese(data: Path, scratch: Path) -> None:
    """Compare both directions. As in the thesis, each system has only its own domain's pairs."""
    for languages, columns in (("en", "zh"), [1, 2]), (("zh", "en"), [2, 1]):
        directory = scratch / "-".join(languages)
        files = sorted(data.glob("en-zh/*.tsv.gz"))
        projects = [
            _write_project(file, directory / file.name.split(".")[0], languages, columns)
            for file in files
        ]
        for project in projects:
            time_command(_build_command("run", project, f"--set={NO_CONTROLS}"))
        _compare_projects(projects, directory)


def compare_with_translating(projects: list[Path], tasks: list[Path], scratch: Path) -> None:
    """The baseline translates each domain's lines separately, given their true labels."""
    texts = [read_lines(task / "mono.en.gz")[:_LINES_PER_DOMAIN] for task in tasks]
    parts = [write_lines(scratch / f"{index}.en", lines) for index, lines in enumerate(texts)]
    mixed = [line for lines in texts for line in lines]
    random.Random(0).shuffle(mixed)
    file, inputs = write_lines(scratch / "mixed.en", mixed), zip(projects, parts, strict=True)
    mixed_file = join_command(file)
    print(f"{len(mixed):,} mixed lines")
    compare_commands(
        {
            "translate, by label": "; ".join(
                f"{_build_command('translate', project)} < {join_command(part)}"
                for project, part in inputs
            ),
            "route": f"{_build_command('route', *projects)} < {mixed_file}",
            "route --labels": f"{_build_command('route', *projects, '--labels')} < {mixed_file}",
            "translate, one model": f"{_build_command('translate', projects[0])} < {mixed_file}",
        }
    )


def _write_project(
    file: Path, directory: Path, languages: tuple[str, str], columns: list[int]
) -> Path:
    """Holds out the file's last pairs, so that few share a document with the training pairs."""
    directory.mkdir(parents=True, exist_ok=True)
    rows = read_lines(file)
    parts = (
        rows[: -2 * _HELD_OUT_PAIRS],
        rows[-2 * _HELD_OUT_PAIRS : -_HELD_OUT_PAIRS],
        rows[-_HELD_OUT_PAIRS:],
    )
    lines = ['source = "{}"\ntarget = "{}"\nstore = "store"\n[domain]'.format(*languages)]
    for name, part in zip(("train", "dev", "test"), parts, strict=True):
        write_lines(directory / f"{name}.tsv", part)
        lines.append(f'{name} = {{ path = "{name}.tsv", columns = {json.dumps(columns)} }}')
    lines.append(f'[pool]\npaths = [{{ path = "train.tsv", columns = {json.dumps(columns)} }}]')
    return write_lines(directory / "project.toml", [*lines, "[clean]\nmax_words = 200"])


def _compare_projects(projects: list[Path], scratch: Path) -> None:
    table = scratch / "table.txt"
    cost = time_command(f"{_build_command('compare', *projects)} > {join_command(table)}")
    print(f"{table.read_text()}building the models and comparing: {cost}", flush=True)


def _build_command(*arguments: object) -> str:
    return join_command(*CORPICK, *arguments)
