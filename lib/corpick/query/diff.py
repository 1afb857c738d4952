"""The differences between two published runs."""

from pathlib import Path
from typing import Any

import duckdb

from corpick.errors import InputError
from corpick.store.checksums import diagnose_corruption
from corpick.store.manifest import read_manifest
from corpick.store.snapshot import Snapshot, open_run
from corpick.store.summary import SystemScore

_DIFFERENCE_SQL = """
    SELECT corpus, count(*) FROM (SELECT pair_id, corpus FROM {}) ANTI JOIN {} USING (pair_id)
    GROUP BY corpus"""


def diff_since_run(after: Snapshot, run_number: int | None) -> dict[str, Any]:
    """As `diff_runs`, since run `run_number` or, if that is None, the kept run before `after`."""
    run_numbers, summary = read_manifest(after.root).runs, after.summary
    if summary and run_number is None:
        run_number = max((number for number in run_numbers if number < summary.run), default=None)
    if summary is None or run_number is None:
        raise build_run_count_error(after.root, run_numbers)
    return diff_runs(open_run(after.root, run_number), after)


def build_run_count_error(store: Path, run_numbers: list[int]) -> InputError:
    run_list = ", ".join(f"run {number}" for number in run_numbers)
    return InputError(f"diff needs two runs. {store} keeps {run_list or 'none'}.")


def diff_runs(before: Snapshot, after: Snapshot) -> dict[str, Any]:
    """Return the counts of added, removed and pending pairs, and both runs' BLEU, as JSON values.

    A pair that only moved to another corpus is neither added nor removed.
    """
    old, new = before.get_summary(), after.get_summary()
    with diagnose_corruption(after.root), duckdb.connect() as database:
        database.register("earlier", before.open_table("selected"))
        database.register("later", after.open_table("selected"))
        added = database.sql(_DIFFERENCE_SQL.format("later", "earlier")).fetchall()
        removed = database.sql(_DIFFERENCE_SQL.format("earlier", "later")).fetchall()
    counts = {"added": dict(added), "removed": dict(removed), "pending": new.pending.corpora}
    names = sorted({name for by_corpus in counts.values() for name in by_corpus})
    dev = _get_bleu_change(*(run.dev["selected"] if run.dev else None for run in (old, new)))
    test = _get_bleu_change(*(run.test.selected if run.test else None for run in (old, new)))
    return {
        "from": old.run,
        "to": new.run,
        **{kind: sum(by_corpus.values()) for kind, by_corpus in counts.items()},
        "corpora": {name: {kind: counts[kind].get(name, 0) for kind in counts} for name in names},
        "quality": {"dev": dev, "test": test},
    }


def _get_bleu_change(old: SystemScore | None, new: SystemScore | None) -> dict[str, float] | None:
    return {"from": old.bleu, "to": new.bleu} if old and new else None
