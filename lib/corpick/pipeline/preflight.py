"""Validating a project's settings, files and columns before any long-running stage."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

import pyarrow as pa
import pyarrow.compute as pc

from corpick.dedup.cleaning import get_reject_reasons, get_token_limits, measure_pairs
from corpick.dedup.domain_text import add_token_columns
from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.extras.collection import collect_extra_columns, infer_schema, require_column
from corpick.io.extras.projection import format_column_names, get_extra_key
from corpick.io.reading import read_pairs
from corpick.io.rows import format_reason_counts
from corpick.io.schema_inference.header import MAX_LISTED_NAMES
from corpick.metrics.base import Metric
from corpick.pipeline.executor.inputs import Inputs, resolve_corpora
from corpick.pipeline.executor.stage import Stage
from corpick.pipeline.pool.filtering import RowFilter
from corpick.pipeline.resources import fingerprint_resources, load_glossary
from corpick.screening.personal_data import validate_patterns
from corpick.settings import Project
from corpick.store.extras import ExtrasIndex, serialise_schema
from corpick.store.manifest import StageRecords, read_manifest
from corpick.store.stage_results import CorpusMetadata, ExtrasMetadata
from corpick.text.masking import Masker

_SETTING_BY_REASON = {
    "filtered": "pool.where",
    "personal_data": "screen.personal_data",
    "pattern": "screen.patterns",
    "too_long": "[clean]",
    "length_ratio": "[clean]",
}
_SCHEMALESS_FORMATS = ("JSON", "TMX")
"""The formats in which a column may first appear in any row."""


def require_translation_inputs(project: Project) -> None:
    """Raise InputError unless a translation system can be trained and scored."""
    if not project.settings.domain.train:
        raise InputError(
            "This needs in-domain pairs to train and test a system on. Set domain.train."
        )
    Metric("bleu", ["a"], project.settings.target)  # some languages need a word segmenter


def load_inputs(
    project: Project, stages: Sequence[Stage], rank_only: bool, records: StageRecords | None = None
) -> Inputs:
    """Return the validated inputs of `stages`. With the store's `records`, import no plugin.

    With `rank_only`, no dev or test set is set aside, unless the store already has one.
    """
    Masker(project.settings.normalise.patterns)  # raises for an invalid pattern
    validate_patterns(project.settings.screen.patterns)
    inputs = Inputs(project, rank_only and not has_set_aside(project))
    inputs.load(load_glossary)
    setting_keys = {key for stage in stages for key in stage.setting_keys}
    inputs.resource_states = fingerprint_resources(inputs, setting_keys, records)
    # With a corpus column, only reading the pool gives the names.
    if not any(file.corpus_column for file in inputs.pool):
        require_named_corpora(inputs, [file.name for file in inputs.pool])
    for file in inputs.pool:
        if file.in_catalogue:
            inputs.scan_table(file)  # raises for an unknown table or column
    if not any(file.needs_spark() for file in inputs.pool):
        _require_usable_pair(inputs)
    return inputs


def has_set_aside(project: Project) -> bool:
    """Return whether the store's stages were built with pairs set aside from `domain.train`."""
    if project.settings.domain.dev:
        return False
    record = read_manifest(project.store).stages.get("domain")
    return bool(record and record.result.get("set_aside"))


def require_named_corpora(inputs: Inputs, names: list[str]) -> None:
    """Raise InputError if `select.always` or `select.never` has a corpus not in `names`."""
    select = inputs.project.settings.select
    for key, corpora in (("select.always", select.always), ("select.never", select.never)):
        if missing := set(corpora) - set(names):
            listed_names = names
            if len(names) > MAX_LISTED_NAMES:
                matches = get_close_matches(min(missing), names, MAX_LISTED_NAMES, 0)
                listed_names = [*matches, f"and {len(names) - MAX_LISTED_NAMES:,} more"]
            raise InputError(
                f"{key}: the pool has no corpus {min(missing)}. It has {', '.join(listed_names)}."
            )


def build_empty_pool_error(reason_counts: Mapping[str, int]) -> InputError:
    """Return the error for a pool with no usable pair, from its rejected `reason_counts`."""
    if not reason_counts:
        return InputError("The pool is empty. Check pool.paths.")
    keys = (key for reason, key in _SETTING_BY_REASON.items() if reason in reason_counts)
    settings = " and ".join(dict.fromkeys(["pool.paths", *keys]))
    return InputError(
        f"The pool has no usable pair ({format_reason_counts(reason_counts)}). Check {settings}."
    )


def _require_usable_pair(inputs: Inputs) -> None:
    """Raise InputError unless the pool of `inputs` has a usable pair. Stops at the first one.

    The stage `ingest` checks this again, and also applies the near-copy search and filters.
    """
    languages, reason_counts = inputs.project.languages, Counter[str]()
    limit = get_token_limits(inputs.project.settings.clean, languages)
    for file in inputs.pool:
        for rows in read_pairs(file.with_extra_columns(), languages):
            measures = measure_pairs(add_token_columns(pa.table(rows), languages))
            cleaning_reasons = get_reject_reasons(measures, limit, inputs.domain.held_out_keys)
            if (reasons := pc.coalesce(rows["reason"], cleaning_reasons)).null_count:
                return
            reason_counts.update(reasons.to_pylist())
    files = ", ".join(inputs.format_path(file.paths[0]) for file in inputs.pool[:3])
    raise InputError(f"{files}: {build_empty_pool_error(reason_counts)}")


def validate_columns(inputs: Inputs) -> None:
    """Check that the columns exist, and `pool.where` against the types of their first rows.

    The stage `ingest` checks it again, against the types of all rows.
    """
    project, corpora = inputs.project, dict[str, CorpusMetadata]()
    for file in inputs.pool:
        if file.rank_column:
            path = inputs.format_path(file.paths[0])
            require_column(path, file.rank_column, _read_batches(inputs, file))
    for entry in project.settings.pool.paths:
        if entry.keep or entry.corpus_column or entry.licence_column:
            corpora |= _infer_extra_types(inputs, resolve_corpora(project, [entry]))
    if where := project.settings.pool.where:
        RowFilter(inputs.start_cluster(), where, corpora, ExtrasIndex.from_corpora(corpora, []))


def _infer_extra_types(inputs: Inputs, files: list[CorpusFile]) -> dict[str, CorpusMetadata]:
    """Infer the types of the extra columns of `files`, reading only until each has occurred."""
    missing, corpora, hint = list(files[0].extra_columns), {}, ""
    for file in files:
        for index, rows in enumerate(_read_batches(inputs, file)):
            present = [name for name in missing if get_extra_key(name) in rows.schema.names]
            if present:
                roles = list(file.keep), file.corpus_column, file.licence_column
                types = serialise_schema(infer_schema(collect_extra_columns([rows])))
                extras = ExtrasMetadata(*roles, types, [], [], {})
                corpora[f"{file.paths[0]}:{index}"] = CorpusMetadata("", [], None, extras=extras)
            if not (missing := [name for name in missing if name not in present]):
                return corpora
            if rows["reason"].null_count or not len(rows):
                hint = f"{inputs.format_path(file.paths[0])} has {format_column_names(rows)}"
                if file.get_format().name not in _SCHEMALESS_FORMATS:
                    break
    if not hint:  # a corpus with no pairs gets its own message later
        return corpora
    raise InputError(
        f"pool.paths: no corpus of an entry has exactly one column {missing[0]}: {hint}. "
        "Check the entry's `keep`, `corpus_column` and `licence_column`."
    )


def _read_batches(inputs: Inputs, file: CorpusFile) -> Iterator[pa.RecordBatch]:
    if file.needs_spark():
        return iter([inputs.open_table_reader(file).build_empty_batch()])
    return read_pairs(file, inputs.project.languages)
