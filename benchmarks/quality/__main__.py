"""Translation quality of the default selection on every task, compared with its controls."""

import argparse
import json
import tomllib
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import measure
from benchmarks.quality import gate, leaks, neural, noisy, planted, routing, web
from benchmarks.workload import ALL_CONTROLS, NO_CONTROLS, SYSTEMS, Job

PARTS = (
    "default",
    "budget",
    "gate",
    "planted",
    "web",
    "leaks",
    "thesis",
    "compare",
    "normalised",
    "noisy",
    "routing",
    "chinese",
    "neural",
)
THESIS = Path(__file__).parents[2] / "conf/thesis.toml"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see docs/performance.md")
    parser.add_argument("--scratch", type=Path, default=Path("out/quality"))
    parser.add_argument("--held-out", choices=["dev2", "test"], default="dev2")
    parser.add_argument("--tasks", nargs="+", help="by default, all")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--grids", nargs="+", default=["default"], help="for the part compare")
    parser.add_argument("--screen-model", help="for the part web, also with this screen.model")
    neural.add_options(parser)
    options = parser.parse_args()
    results: dict[str, list[dict[str, Any]]] = {}
    for task in sorted(options.data.absolute().glob("*/tasks/*")):
        is_requested = not options.tasks or task.name in options.tasks
        if is_requested and set(options.only) - {"neural", "web"}:
            print(f"== {task.name}, on {options.held_out}", flush=True)
            for part, summary in _measure_task(task, options).items():
                results.setdefault(part, []).append(summary["test"])
    data, scratch = options.data.absolute(), options.scratch.absolute()
    if "web" in options.only:
        web.measure_screening(data, scratch, options.screen_model)
    if "routing" in options.only:
        routing.measure_english_german(data, scratch / "routing", options.held_out)
    if "chinese" in options.only:
        routing.measure_english_chinese(data, scratch)
    if "neural" in options.only:
        neural.evaluate_fine_tuning(options)
    for part, tests in results.items():
        systems = (name for name in SYSTEMS if all(name in test for test in tests))
        means = (f"{name} {mean(test[name]['bleu'] for test in tests):.2f}" for name in systems)
        print(f"mean BLEU of {len(tests)} tasks, {part}: {', '.join(means)}")


def _measure_task(task: Path, options: argparse.Namespace) -> dict[str, dict[str, Any]]:
    pool, scratch = sorted(task.parents[1].glob("pool/*.tsv.gz")), options.scratch.absolute()
    summaries = {}

    def create_job(name: str) -> Job:
        return Job(scratch / name, task, pool, options.held_out)

    def run_part(part: str, job: Job, *overrides: str) -> None:
        cost = job.run_corpick("run", "select.max_drop=100", *overrides)
        summaries[part] = job.read_summary()
        _print_summary(part, cost, summaries[part])

    if {"default", "budget", "gate", "normalised"} & set(options.only):
        job = create_job(task.name)
        run_part("default", job, ALL_CONTROLS if "default" in options.only else NO_CONTROLS)
        if "normalised" in options.only:
            noisy.measure_on_clean_text(job)
        if "gate" in options.only:
            gate.measure_gate(job)
        if "budget" in options.only:
            run_part("budget", job, "select.budget=3%", 'select.controls=["top"]')
        if "normalised" in options.only:
            run_part("normalised", job, noisy.APPLY, NO_CONTROLS)
    if "noisy" in options.only and task.name == noisy.TASK:
        noisy.measure_normalisation(task, pool, scratch / "noisy", options.held_out)
    if "planted" in options.only:
        planted.measure_screening(task, pool, scratch / f"{task.name}-planted")
    if "leaks" in options.only:
        leaks.measure_leaks(task, pool, scratch / f"{task.name}-leaks", options.held_out)
    if "thesis" in options.only:
        run_part("default, no controls", create_job("timed"), NO_CONTROLS)
        run_part("thesis", create_job("thesis"), NO_CONTROLS, *_read_thesis_overrides())
    if "compare" in options.only:
        _compare_grids(create_job(f"{task.name}-compared"), options.grids)
    return summaries


def _compare_grids(job: Job, grids: list[str]) -> None:
    first_cost, table = job.run_corpick("run"), job.directory / "table.txt"
    print(f"a first run: {first_cost}")
    for grid in grids:
        line = measure.join_command(*job.build_command("compare"), "--grid", grid)
        cost = measure.time_command(f"{line} > {measure.join_command(table)}")
        print(
            f"the grid {grid}: {cost}, "
            f"or {cost.wall_seconds / first_cost.wall_seconds:.1f} first runs"
        )
        print(table.read_text(), flush=True)


def _read_thesis_overrides() -> list[str]:
    sections = tomllib.loads(THESIS.read_text())
    return [
        f"{section}.{key}={json.dumps(value)}"
        for section in ("rank", "screen", "batch", "select")
        for key, value in sections[section].items()
    ]


def _print_summary(part: str, cost: measure.Cost, summary: dict[str, Any]) -> None:
    pool, test = summary["pool"], summary["test"]
    outcome = {key: summary["selected"][key] for key in ("batches", "proven", "stopped_by")}
    print(f"{part}: {cost}; {summary['trials']} trials, {outcome}")
    for name in filter(test.__contains__, SYSTEMS):
        system = test[name]
        line = (
            f"  {name:9}{system['bleu']:6.2f} BLEU, {system['pairs'] / pool['kept']:6.1%} of pairs"
        )
        line += f", {system['words'] / pool['words']:6.1%} of words"
        if name == "selected":
            low, high = system["interval"]
            line += f", gain {system['gain']:+.2f} ({low:+.2f} to {high:+.2f})"
            line += f", p {system['p_value']:.3f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
