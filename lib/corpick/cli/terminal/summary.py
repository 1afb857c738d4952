"""A run's summary as text for the terminal."""

from dataclasses import asdict
from pathlib import Path

from corpick.cli.terminal.tables import format_corpus_table, format_table
from corpick.report.labels import format_p_value
from corpick.report.stop_reason import explain_stop_reason, explain_unproven
from corpick.report.systems import describe_gain, list_systems
from corpick.store.summary import GainSummary, Summary


def format_run_summary(summary: Summary, store: Path) -> str:
    """Format `summary` for the terminal. `store` is the directory that contains the selection."""
    pool, selected = summary.pool, summary.selected
    corpora = {
        name: asdict(counts) | {"selected": selected.corpora.get(name, 0)}
        for name, counts in pool.corpora.items()
    }
    paragraphs = [format_corpus_table(corpora, ["read", "rejected", "selected"])]
    if summary.dev:
        paragraphs.append(_format_quality_table(summary))
    lines = [explain_unproven(summary), explain_stop_reason(summary)]
    if selected.pairs:
        fraction = selected.pairs / pool.kept
        size_line = f"Selected {selected.pairs:,} of {pool.kept:,} pairs ({fraction:.1%})."
        lines = [size_line, *describe_gain(summary), *lines, str(store / "selected.parquet")]
    paragraphs.append("\n".join(filter(None, lines)))
    if pending_count := summary.pending.pairs:
        subject = "1 new pair is" if pending_count == 1 else f"{pending_count:,} new pairs are"
        paragraphs.append(f"{subject} pending until there are enough for a batch (batch.minimum).")
    return "\n\n".join(paragraphs)


def _format_quality_table(summary: Summary) -> str:
    split_name = "test" if summary.test else "dev"
    rows = [[f"{split_name} set", "pairs", "words", "BLEU", "gain", "95% interval", "p"]]
    for label, score in list_systems(summary).items():
        row = [label, f"{score.pairs:,}", f"{score.words:,}", f"{score.bleu:.2f}", "", "", ""]
        if isinstance(score, GainSummary):
            interval = "{:+.2f} to {:+.2f}".format(*score.interval)
            row[4:] = f"{score.gain:+.2f}", interval, format_p_value(score.p_value)
        rows.append(row)
    return format_table(rows if summary.test else [row[:4] for row in rows])
