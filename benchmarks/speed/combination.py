"""The linear mixture and fill-up, compared with Moses's scripts on the same two tables."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import measure, system
from benchmarks.measure import join_command, print_comparison, require_equivalence, time_command
from benchmarks.workload import Workload
from corpick.models.phrase_based import moses
from corpick.models.phrase_based.combination import PhraseTableParts, combine_phrase_tables
from corpick.models.phrase_based.counts import (
    ALIGNED_COLUMNS,
    PhraseCandidates,
    collect_phrases,
    extract_phrase_pairs,
)
from corpick.models.phrase_based.table import Phrases, PhraseScores

PAIR_COUNT, DOMAIN_SHARE = 3000, 0.8
TMCOMBINE = f"""
from tmcombine import Combine_TMs

Combine_TMs(
    [("domain", "primary"), ("selection", "primary")],
    [{DOMAIN_SHARE}, {1 - DOMAIN_SHARE}],
    output_file="peer",
    normalized=True,
    normalize_s_given_t="t",
).combine_given_weights()
"""


def compare_with_moses_scripts(workload: Workload, checkout: Path) -> None:
    (job, _), directory = workload.full_run, workload.create_directory("combination")
    domain = system.read_aligned_domain(job)[:PAIR_COUNT]
    selection = job.read_table("alignments", *ALIGNED_COLUMNS)[:PAIR_COUNT]
    candidates = PhraseCandidates(
        collect_phrases(extract_phrase_pairs(None, domain), extract_phrase_pairs(None, selection))
    )
    parts = PhraseTableParts(
        candidates, candidates.count_phrases(domain), [(candidates.count_phrases(selection), 1)]
    )
    for name, scores in zip(("domain", "selection"), parts.tables, strict=True):
        _write_script_input(candidates.phrases, scores, directory / name / "model")
    tables = (f"{name}/model/{moses.PHRASE_TABLE_FILE}" for name in ("domain", "selection"))
    fill_up_script = checkout / "contrib/combine-ptables/combine-ptables.pl"
    peers = {
        "linear": join_command(sys.executable, "-c", TMCOMBINE),
        "fill_up": f"{join_command('perl', fill_up_script, '--mode=fillup', *tables)} > peer",
    }
    for method, line in peers.items():
        table, cost = measure.time_call(partial(combine_phrase_tables, method, parts, DOMAIN_SHARE))
        peer_cost = time_command(
            line, cwd=directory, PYTHONPATH=str(checkout / "contrib/tmcombine")
        )
        print_comparison(
            f"{method}, from tables in memory", cost, "Moses's script, on files", peer_cost
        )
        moses.write_tables(table.phrases, table.scores, directory)
        actual, expected = (
            _read_phrase_scores(directory / moses.PHRASE_TABLE_FILE),
            _read_phrase_scores(directory / "peer"),
        )
        require_equivalence(
            set(actual) == set(expected), f"both list the same {len(actual):,} phrase pairs"
        )
        ratios = np.array(list(actual.values())) / np.array([expected[pair] for pair in actual])
        max_error = np.abs(ratios - 1).max()
        require_equivalence(max_error < 2e-4, f"every score agrees to {max_error:.1e} of its value")


def _write_script_input(phrases: Phrases, scores: PhraseScores, directory: Path) -> None:
    """The scripts require sorted lines with link and count fields, which they only copy."""
    directory.mkdir(parents=True)
    moses.write_tables(phrases, scores, directory)
    lines = sorted((directory / moses.PHRASE_TABLE_FILE).read_bytes().splitlines())
    (directory / moses.PHRASE_TABLE_FILE).write_bytes(
        b"".join(line + b" ||| 0-0 ||| 1 1 1\n" for line in lines)
    )


def _read_phrase_scores(table: Path) -> dict[tuple[bytes, bytes], list[float]]:
    rows = (line.split(b" ||| ") for line in table.read_bytes().splitlines())
    return {(row[0], row[1]): list(map(float, row[2].split())) for row in rows}
