"""Stage `domain`: a copy of the in-domain text, and its unused rows, each with its reason."""

from collections import Counter
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from corpick.dedup.domain_text import DomainText, to_rejected_rows
from corpick.dedup.holdout_split import COPY_REASON, REASON_BY_SPLIT
from corpick.io.sample_checks import check_first_rows
from corpick.pipeline.executor.context import Context
from corpick.store.stage_results import DomainResult

MIN_RELIABLE_SENTENCES = 500


def run_stage(context: Context) -> DomainResult:
    domain = context.raw_domain
    context.save_file("text.arrow", partial(feather.write_feather, _label_by_use(domain)))
    unused = pa.concat_tables([domain.rejected, to_rejected_rows(domain.set_aside, "domain.train")])
    files = pa.array(map(context.inputs.format_path, unused["file"].to_pylist()), pa.string())
    context.write_table("domain_rejected", unused.drop_columns("file").append_column("file", files))
    if set_aside := _count_set_aside(domain):
        context.add_warning(_format_set_aside(set_aside))
    _add_file_warnings(context, domain)
    rejected: dict[str, dict[str, int]] = {}
    groups = domain.rejected.group_by(["setting", "reason"], use_threads=False)
    for row in groups.aggregate([([], "count_all")]).to_pylist():
        rejected.setdefault(row["setting"], {})[row["reason"]] = row["count_all"]
    sizes = len(domain.train), len(domain.mono), len(domain.mono_target)
    return DomainResult(*sizes, rejected, set_aside)


def _add_file_warnings(context: Context, domain: DomainText) -> None:
    unreadable = domain.rejected.filter(pc.field("reason").isin(["wrong_columns", "undecodable"]))
    for row in unreadable.slice(0, 1).to_pylist():
        context.add_warning(
            f"{context.inputs.format_path(row['file'])}:{row['line']}: {row['reason']}. The table "
            f"domain_rejected lists the {len(unreadable):,} unreadable rows of the in-domain files."
        )
    for file in context.inputs.list_files("domain.train", "domain.dev", "domain.test"):
        if warning := check_first_rows(file, context.languages):
            context.add_warning(warning)
    for key in "domain.dev", "coverage.text":
        if leak_count := domain.count_leaks(key):
            context.add_warning(
                f"{leak_count:,} rows of {key} copy held-out sentences, and were removed. The "
                "table domain_rejected lists them."
            )


def _count_set_aside(domain: DomainText) -> dict[str, int] | None:
    counts = Counter(domain.set_aside["reason"].to_pylist())
    reasons = REASON_BY_SPLIT | {"near_copies": COPY_REASON}
    return {name: counts[reason] for name, reason in reasons.items()} if counts else None


def _format_set_aside(set_aside: dict[str, int]) -> str:
    sizes = {use: set_aside[use] for use in REASON_BY_SPLIT if set_aside[use]}
    sets = " and ".join(f"{size:,} as a {use} set" for use, size in sizes.items())
    copy_count = set_aside["near_copies"]
    text = f"There is no domain.dev, so pairs of domain.train were set aside: {sets}"
    text += f", with {copy_count:,} near copies of them." if copy_count else "."
    if min(sizes.values()) < MIN_RELIABLE_SENTENCES:
        text += (
            " So few sentences can prove only a large gain: a small one is within sampling "
            "error, and the scores are imprecise."
        )
    return text


def _label_by_use(domain: DomainText) -> pa.Table:
    """Return all text of `domain` with a column `use`, so that routing needs no input file."""
    lines = domain.raw_text["mono"]
    mono = pa.table({"source": lines, "target": pa.nulls(len(lines), pa.string())})
    uses = [("train", domain.train), ("mono", mono), *(("dev", pairs) for pairs in domain.dev)]
    tables = (
        rows.select(["source", "target"]).append_column("use", pa.repeat(use, len(rows)))
        for use, rows in [*uses, *([("test", domain.test)] if domain.test else [])]
    )
    return pa.concat_tables(tables)
