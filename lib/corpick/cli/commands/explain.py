"""`corpick explain`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from corpick.api import open_project_snapshot
from corpick.cli.terminal.output import escape_controls, write_stdout
from corpick.query.explain import PairMatch, find_pairs
from corpick.query.explanations import validate_search
from corpick.query.pair_status import FateExplainer
from corpick.report.labels import format_trial_result
from corpick.settings import Project


def explain_matches(project: Project, arguments: Namespace) -> None:
    snapshot = open_project_snapshot(project)
    validate_search(snapshot, arguments.text)
    write_stdout(_iter_lines(find_pairs(snapshot, arguments.text), FateExplainer(snapshot)))


def _iter_lines(pairs: Iterator[PairMatch], fates: FateExplainer) -> Iterator[str]:
    count = 0
    for pair in pairs:
        count += 1
        yield from (f"{key:<8}{escape_controls(text)}\n" for key, text in _iter_fields(pair, fates))
        yield "\n"
    subject = {0: "No pair has", 1: "1 pair has"}.get(count, f"{count:,} pairs have")
    yield f"{subject} the text.\n"


def _iter_fields(pair: PairMatch, fates: FateExplainer) -> Iterator[tuple[str, str]]:
    for key, value in (("source", pair.source), ("target", pair.target), ("pair_id", pair.pair_id)):
        if value is not None:
            yield key, value
    for origin in pair.origins:
        suffix = ", a duplicate" if origin.reason == "duplicate" else ""
        yield "from", f"{origin.file}:{origin.line} ({origin.corpus}){suffix}"
    if pair.omitted_origin_count:
        yield "from", f"{pair.omitted_origin_count:,} more, which the table origins lists"
    if pair.score is not None:
        spec = ".3g" if 0 < abs(pair.score) < 0.001 else ".3f"  # custom scores may be near 0
        yield "score", f"{pair.score:{spec}} (ced {pair.ced:.3f}, perplexity {pair.perplexity:.1f})"
    positions = {"coverage": pair.coverage_position, "score": pair.score_position}
    if ranks := [f"{rank:,} by {name}" for name, rank in positions.items() if rank is not None]:
        yield "rank", ", ".join(ranks)
    if pair.batch is not None:
        yield "batch", f"{pair.batch} ({pair.ranking}), weight {pair.weight:g}"
    for trial in fates.get_trials(pair):
        yield "trial", _format_trial(trial)
    yield "fate", fates.explain_fate(pair)
    for matched_text in (pair.matched, pair.twin_source, pair.twin_target, pair.screened_match):
        if matched_text is not None:
            yield "matched", matched_text


def _format_trial(trial: dict[str, Any]) -> str:
    dev_set = f" on dev set {trial['dev_set']}" if trial["dev_set"] else ""
    outcome = "; kept in the end" if trial["accepted"] and trial["verdict"] == "held" else ""
    result = format_trial_result(trial["gain"], trial["standard_error"], trial["verdict"])
    scope = f"on {trial['sentences']:,} sentences, " if trial.get("sentences") else ""
    return (
        f"{trial['trial']}{dev_set}, {trial['pairs']:,} pairs: dev {trial['metric']} "
        f"{trial['quality']:.2f}; {scope}{result}{outcome}"
    )
