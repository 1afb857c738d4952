"""The tables of counts by corpus and by licence. Each has a bounded number of rows."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from corpick.store.summary import LicenceCounts, Summary

MAX_ROWS = 25
MAX_UNUSED_ROWS = 5
"""The number of additional corpora that are listed by size, regardless of selected pairs."""


@dataclass(frozen=True)
class CountRow:
    name: str | None
    counts: Counter[str]
    licence: str | None = None
    is_remainder: bool = False
    """Whether this row is the sum of all the rows that did not fit."""


def build_corpus_rows(summary: Summary) -> list[CountRow]:
    """Return corpus rows by selected fraction: `MAX_ROWS` most selected, then the most read."""
    selected_counts, rows = Counter(summary.selected.corpora), []
    for name, corpus in summary.pool.corpora.items():
        counts = Counter(read=corpus.read, kept=corpus.kept, selected=selected_counts[name])
        rows.append(CountRow(name, counts, corpus.licence))
    rows = _sort_rows(rows, "selected", "read")
    rows[MAX_ROWS:] = _sort_rows(rows[MAX_ROWS:], "read")
    return sorted(
        _truncate_rows(rows, "corpora", MAX_ROWS + MAX_UNUSED_ROWS),
        key=lambda row: (row.is_remainder, -row.counts["selected"] / max(row.counts["kept"], 1)),
    )


def build_licence_rows(summary: Summary) -> list[CountRow]:
    """Return the selection's licences: those of its rows, or else those of its corpora."""
    selected, totals = summary.selected, defaultdict[str | None, Counter[str]](Counter)
    for entry in selected.licences or (
        LicenceCounts(corpus.licence or None, selected.corpora[name], 1)
        for name, corpus in summary.pool.corpora.items()
        if selected.corpora.get(name)
    ):
        totals[entry.licence].update(selected=entry.pairs, corpora=entry.corpora)
    unlicensed_rows = [CountRow(None, totals.pop(None))] if None in totals else []
    rows = [CountRow(licence, counts) for licence, counts in totals.items()]
    return _truncate_rows(_sort_rows(rows, "selected"), "licences") + unlicensed_rows


def build_change_rows(changes: dict[str, Any]) -> list[CountRow]:
    """Return the corpora that have changes in `changes`, which is a result of `diff_runs`."""
    rows = [
        CountRow(name, Counter(counts, changed=counts["added"] + counts["removed"]))
        for name, counts in changes["corpora"].items()
        if any(counts.values())
    ]
    return _truncate_rows(_sort_rows(rows, "changed", "pending"), "corpora")


def _sort_rows(rows: list[CountRow], *keys: str) -> list[CountRow]:
    return sorted(rows, key=lambda row: ([-row.counts[key] for key in keys], row.name))


def _truncate_rows(rows: list[CountRow], noun: str, max_rows: int = MAX_ROWS) -> list[CountRow]:
    if len(remainder := rows[max_rows:]) <= 1:
        return rows
    total = sum((row.counts for row in remainder), Counter[str]())
    name = f"{len(remainder):,} other {noun}"
    return [*rows[:max_rows], CountRow(name, total, is_remainder=True)]
