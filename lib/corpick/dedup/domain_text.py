"""The in-domain text, which is small enough for the driver's memory."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.dedup.cleaning import get_reject_reasons, get_token_limits, measure_pairs
from corpick.dedup.decontamination import HeldOutIndex
from corpick.dedup.holdout_split import COPY_REASON, REASON_BY_SPLIT, choose_held_out_rows
from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.reading import read_pairs, read_text
from corpick.io.rows import (
    DRAFT_REASONS,
    NON_PAIR_REASONS,
    PAIR_SCHEMA,
    TEXT_SCHEMA,
    format_reason_counts,
    pick_first_reason,
)
from corpick.io.sample_checks import SAMPLE_ROWS, describe_swapped_sides
from corpick.native.strings import Column
from corpick.settings import Entry, Project
from corpick.text.hashing import compute_leak_keys
from corpick.text.tokeniser import tokenise


@dataclass(frozen=True)
class DomainText:
    """Pairs have `source`, `target` and their `_tokens`. Monolingual text is lines of tokens."""

    train: pa.Table
    dev: tuple[pa.Table, ...]
    test: pa.Table | None
    set_aside: pa.Table
    """The rows removed from `train` for held-out sets that the project does not set, and their
    near copies. `reason` distinguishes the two."""
    mono: pa.ChunkedArray
    mono_target: pa.ChunkedArray
    to_translate: pa.ChunkedArray
    raw_text: dict[str, pa.ChunkedArray]
    """`mono`, `mono_target` and `to_translate` before tokenisation."""
    rejected: pa.Table
    held_out: HeldOutIndex

    @property
    def held_out_keys(self) -> NDArray[np.int64]:
        """The leak keys of both sides of every dev and test pair."""
        return self.held_out.keys

    def count_leaks(self, setting: str) -> int:
        """Return the number of rows removed from `setting` as copies of held-out sentences."""
        is_leak = (pc.field("setting") == setting) & (pc.field("reason") == "leak")
        return len(self.rejected.filter(is_leak))

    def get_training_lines(self, side: str) -> pa.ChunkedArray:
        """Return the tokenised training text of `side`, which is "source" or "target"."""
        mono = self.mono if side == "source" else self.mono_target
        return pa.chunked_array([*self.train[f"{side}_tokens"].chunks, *mono.chunks], pa.string())


def add_token_columns(pairs: pa.Table, languages: tuple[str, str]) -> pa.Table:
    """Return `pairs` with the columns `source_tokens` and `target_tokens`."""
    for side, language in zip(("source", "target"), languages, strict=True):
        pairs = pairs.append_column(f"{side}_tokens", tokenise(pairs[side], language))
    return pairs


def read_domain(project: Project, set_aside: bool = True) -> DomainText:
    """Read the in-domain files. With `set_aside`, a missing dev set is taken from `train`."""
    domain, reader = project.settings.domain, _DomainReader(project)
    source, target = project.languages
    dev = tuple(reader.read_held_out(entry, "domain.dev") for entry in domain.dev)
    test = reader.read_held_out(domain.test, "domain.test") if domain.test else None
    held_out = HeldOutIndex.from_tables([*dev, *filter(None, [test])])
    if test:
        dev = tuple(map(partial(reader.remove_test_pairs, HeldOutIndex.from_tables([test])), dev))
    train = reader.read_training_pairs(domain.train, "domain.train", held_out)
    lines, set_aside_rows = reader.read_mono_lines(domain.mono, "source"), train.slice(0, 0)
    if set_aside and domain.train and not dev:
        mono_tokens = tokenise(lines.filter(pc.field("reason").is_null())["source"], source)
        rows = choose_held_out_rows(
            train, mono_tokens, ["dev"] if test else ["dev", "test"], held_out
        )
        dev, test = (train.take(rows["dev"]),), test or train.take(rows["test"])
        train, set_aside_rows = _split_off_held_out(train, rows)
        held_out = HeldOutIndex.from_tables([*dev, test])
    mono = reader.filter_mono_lines(lines, domain.mono, "domain.mono", held_out)
    lines = reader.read_mono_lines(domain.mono_target, "target")
    mono_target = reader.filter_mono_lines(
        lines, domain.mono_target, "domain.mono_target", held_out
    )
    entry = project.settings.coverage.text
    to_translate = reader.filter_mono_lines(
        reader.read_mono_lines(entry, "source"), entry, "coverage.text", held_out
    )
    return DomainText(
        train=train,
        dev=dev,
        test=test,
        set_aside=set_aside_rows,
        mono=pa.chunked_array([tokenise(mono, source)]),
        mono_target=pa.chunked_array([tokenise(mono_target, target)]),
        to_translate=pa.chunked_array([tokenise(to_translate, source)]),
        raw_text={"mono": mono, "mono_target": mono_target, "to_translate": to_translate},
        rejected=pa.concat_tables(reader.rejected),
        held_out=held_out,
    )


def read_usable_pairs(project: Project, entry: Entry, key: str) -> pa.Table:
    """Return every readable pair of `entry`, the value of the setting `key`, of any length."""
    rows = _DomainReader(project)._read_tokenised_pairs(entry)
    _require_rows(rows, entry, key)
    return rows.filter(pc.is_null(rows["reason"]))


def _split_off_held_out(
    train: pa.Table, split_rows: dict[str, NDArray[np.int64]]
) -> tuple[pa.Table, pa.Table]:
    """Return the remaining training pairs, and `split_rows` with their near copies."""
    matched = HeldOutIndex.from_tables(map(train.take, split_rows.values())).find_pair_leaks(train)
    indices = np.arange(len(train))
    flags = {REASON_BY_SPLIT[split]: np.isin(indices, rows) for split, rows in split_rows.items()}
    reasons = pick_first_reason(**flags, **{COPY_REASON: np.asarray(pc.is_valid(matched))})
    rows = _set_reasons(train, reasons, COPY_REASON, matched)
    return rows.filter(pc.is_null(reasons)), rows.filter(pc.is_valid(reasons))


def _set_reasons(rows: pa.Table, reasons: Column, copy_reason: str, matched: Column) -> pa.Table:
    """Return `rows` with `reasons`. `matched` is kept only where the reason is `copy_reason`."""
    columns = {name: rows[name] for name in rows.column_names if name not in ("reason", "matched")}
    matched = pc.if_else(pc.equal(reasons, copy_reason), matched, None)
    return pa.table(columns | {"reason": reasons, "matched": matched})


class _DomainReader:
    """Reads the domain's files, and collects the rejected rows."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.rejected: list[pa.Table] = []

    def read_held_out(self, entry: Entry, setting_key: str) -> pa.Table:
        rows = self._read_tokenised_pairs(entry)
        is_pair = [reason not in NON_PAIR_REASONS for reason in rows["reason"].to_pylist()]
        non_pairs = rows.filter(~np.array(is_pair, np.bool_))
        matched = pa.nulls(len(non_pairs), pa.string())
        self.rejected.append(
            to_rejected_rows(non_pairs.append_column("matched", matched), setting_key)
        )
        pairs = rows.filter(pa.array(is_pair, pa.bool_()))
        invalid_rows = pairs.filter(pc.not_equal(pairs["reason"], "empty_side")).slice(0, 1)
        for row in invalid_rows.to_pylist():
            raise InputError(
                f"{row['file']}:{row['line']}: {row['reason']}. "
                f"No row of {setting_key} is dropped, so correct or delete this one."
                + (" To take drafts, set drafts = true." if row["reason"] in DRAFT_REASONS else "")
            )
        _require_rows(rows, entry, setting_key)
        return pairs

    def remove_test_pairs(self, test: HeldOutIndex, dev: pa.Table) -> pa.Table:
        """Return the pairs of `dev` that copy no sentence of `test` on either side."""
        matched = test.find_exact_copies(
            compute_leak_keys(dev["source"]), compute_leak_keys(dev["target"])
        )
        if not matched.null_count:
            raise InputError(
                f"{dev['file'][0]}: every pair of domain.dev is in domain.test too, so the test "
                "scores would be inflated. Give different sets, or remove one of the two settings."
            )
        is_leak = pc.is_valid(matched)
        leaks = _set_reasons(dev, pick_first_reason(leak=np.asarray(is_leak)), "leak", matched)
        self.rejected.append(to_rejected_rows(leaks.filter(is_leak), "domain.dev"))
        return dev.filter(pc.invert(is_leak))

    def read_training_pairs(
        self, entry: Entry | None, setting_key: str, held_out: HeldOutIndex
    ) -> pa.Table:
        """Return the usable pairs of `entry`. Only exact copies of `held_out` are rejected."""
        rows = self._read_tokenised_pairs(entry)
        limits = get_token_limits(self.project.settings.clean, self.project.languages)
        measurements = measure_pairs(rows)
        reasons = get_reject_reasons(measurements, limits, held_out.keys)
        matched = held_out.find_exact_copies(measurements["source_key"], measurements["target_key"])
        return self._filter_rows(rows, entry, setting_key, reasons, matched)

    def read_mono_lines(self, entry: Entry | None, side: str) -> pa.Table:
        """Return the lines of `entry` in the column `source`, for either `side`."""
        files, languages = self._resolve_files(entry), self.project.languages
        tables = [
            pa.Table.from_batches(read_text(file, languages, side), TEXT_SCHEMA) for file in files
        ]
        rows = _concat_with_file_column(files, tables, TEXT_SCHEMA).rename_columns(
            {"text": "source"}
        )
        return rows.append_column("target", pa.nulls(len(rows), pa.string()))

    def filter_mono_lines(
        self, lines: pa.Table, entry: Entry | None, setting_key: str, held_out: HeldOutIndex
    ) -> pa.ChunkedArray:
        matched = held_out.find_line_leaks(lines["source"])
        leaks = pick_first_reason(leak=np.asarray(pc.is_valid(matched)))
        return self._filter_rows(lines, entry, setting_key, leaks, matched)["source"]

    def _resolve_files(self, entry: Entry | None) -> list[CorpusFile]:
        return resolve_entries(
            [entry] if entry else [], self.project.directory, self.project.is_target_first
        )

    def _read_tokenised_pairs(self, entry: Entry | None) -> pa.Table:
        files, languages = self._resolve_files(entry), self.project.languages
        tables = [pa.Table.from_batches(read_pairs(file, languages), PAIR_SCHEMA) for file in files]
        for file, table in zip(files, tables, strict=True):
            sample = table.filter(pc.field("reason").is_null())[:SAMPLE_ROWS].to_batches()
            if message := describe_swapped_sides(sample, file, languages):
                raise InputError(message)
        return add_token_columns(_concat_with_file_column(files, tables, PAIR_SCHEMA), languages)

    def _filter_rows(
        self,
        rows: pa.Table,
        entry: Entry | None,
        key: str,
        rule_reasons: pa.Array,
        matched: pa.Array,
    ) -> pa.Table:
        reasons = pc.coalesce(rows["reason"], rule_reasons)
        rows = _set_reasons(rows, reasons, "leak", matched)
        if entry:
            _require_rows(rows, entry, key)
        self.rejected.append(to_rejected_rows(rows.filter(pc.is_valid(reasons)), key))
        return rows.filter(pc.is_null(reasons))


def to_rejected_rows(rows: pa.Table, setting: str) -> pa.Table:
    """Return `rows`, which were read from `setting`, in the schema of `domain_rejected`."""
    rows = rows.select(["file", "line", "source", "target", "reason", "matched"])
    return rows.append_column("setting", pa.repeat(setting, len(rows)))


def _concat_with_file_column(
    files: list[CorpusFile], tables: list[pa.Table], schema: pa.Schema
) -> pa.Table:
    empty_table = schema.append(pa.field("file", pa.string())).empty_table()
    file_tables = (
        table.append_column("file", pa.repeat(file.paths[0], len(table)))
        for file, table in zip(files, tables, strict=True)
    )
    return pa.concat_tables([empty_table, *file_tables])


def _require_rows(rows: pa.Table, entry: Entry, key: str) -> None:
    if rows["reason"].null_count:
        return
    counts = pc.value_counts(rows["reason"]).to_pylist()
    causes = format_reason_counts({count["values"]: count["counts"] for count in counts})
    problem = f"has no usable row ({causes})" if causes else "is empty"
    condition = " that is not in the dev or test set" if "leak" in causes else ""
    raise InputError(f"{entry.path[0]}: {key} {problem}. Give it at least one sentence{condition}.")
