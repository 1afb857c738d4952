"""Stage `read`: every row of the pool's files, with the measures that later rules need."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from corpick.io.discovery.files import CorpusFile
from corpick.io.extras.projection import get_extra_key
from corpick.io.readers.base import Inferences
from corpick.io.reading import read_pairs
from corpick.io.sample_checks import check_first_rows, check_swapped_sides
from corpick.pipeline.executor.context import Context
from corpick.pipeline.executor.inputs import estimate_text_bytes, to_shared_file
from corpick.pipeline.pool.origins import CorpusWriter, WrittenParts
from corpick.pipeline.preflight import require_named_corpora
from corpick.spark.table_reader import TableReader
from corpick.store.delta.parts import Part
from corpick.store.extras import deserialise_schema, resolve_kept_names
from corpick.store.stage_results import CorpusMetadata, ReadResult

ROWS_PER_PART = 50_000
"""Parts end at fixed rows, so that editing a line changes only one part of a table.
Adding or deleting one changes the file's later parts too, as their rows get other line numbers."""


def run_stage(context: Context) -> ReadResult:
    """Read the corpora that are new to the store or have changed."""
    inputs, previous = context.inputs, context.get_previous_result(ReadResult)
    states, cached = inputs.pool_state, previous.corpora if previous else {}
    corpora = {name: corpus for name, corpus in cached.items() if corpus.state == states.get(name)}
    has_extras = any(file.extra_columns for file in inputs.pool)
    origin_writer = context.create_writer("origins")
    extras_writer = context.create_writer("extras") if has_extras else None
    origin_keys = chain(*(corpus.parts for corpus in corpora.values()))
    origin_parts = [origin_writer.existing[key] for key in origin_keys]
    extras_keys = chain(*(corpus.extras.parts for corpus in corpora.values() if corpus.extras))
    extras_parts = [extras_writer.existing[key] for key in extras_keys] if extras_writer else []
    files = [file for file in inputs.pool if file.name not in corpora]
    factory = partial(CorpusWriter, origin_writer, extras_writer, context.languages, ROWS_PER_PART)
    writers = {file.name: factory(file, inputs.format_path(file.paths[0])) for file in files}
    inferences = dict(_iter_recorded_inferences(context, files, cached))
    check_rows = partial(check_first_rows, languages=context.languages, warn_if_empty=False)
    with inputs.require_unchanged(files):
        table_names = {file.name for file in files if file.needs_spark()}
        warnings = {  # This also updates `inferences`, which the workers then follow.
            file.name: check_rows(file, inferences=inferences[file.name])
            for file in files
            if file.name not in table_names
        }
        for name, written in _write_corpora(context, writers, table_names, inferences):
            writer, parts = writers[name], [part for part, _ in written]
            extras = [extras for _, extras in written if extras]
            if name in table_names:
                sample = parts[0].read_rows().to_batches()[:1] if parts else []
                warnings[name] = check_swapped_sides(sample, writer.file, context.languages)
            corpora[name] = CorpusMetadata(
                state=states[name],
                parts=[part.key for part in parts],
                warning=warnings[name],
                file=writer.stored_path,
                licence=inputs.get_row_licence(writer.file),
                extras=writer.summarise_extras(extras) if writer.file.extra_columns else None,
                inferences=inferences[name],
            )
            origin_parts += parts
            extras_parts += [item.part for item in extras]
    result = ReadResult({name: corpora[name] for name in states})
    require_named_corpora(inputs, result.corpus_names)
    context.commit_table("origins", origin_parts)
    if has_extras or "extras" in context.record.tables:
        context.commit_table("extras", extras_parts)
    if not has_extras:
        context.record.tables.pop("extras", None)
    for warning in _iter_warnings(inputs.pool, result.corpora):
        context.add_warning(warning)
    return result


def _iter_recorded_inferences(
    context: Context, files: list[CorpusFile], corpora: dict[str, CorpusMetadata]
) -> Iterator[tuple[str, Inferences]]:
    """Yield each file's name and inferences: those of `pool.shared`, or else of `corpora`."""
    if shared := context.shared_pool:
        corpora = shared.get_result(ReadResult).corpora
    for file in files:
        corpus = corpora.get(to_shared_file(file).name if shared else file.name)
        yield file.name, dict(corpus.inferences) if corpus else {}


def _write_corpora(
    context: Context,
    writers: dict[str, CorpusWriter],
    table_names: set[str],
    inferences: dict[str, Inferences],
) -> Iterator[tuple[str, WrittenParts]]:
    """Yield each corpus's name and parts. Spark SQL reads those of `table_names` in many tasks."""
    shared = context.shared_pool
    tasks: list[tuple[CorpusWriter, Inferences, list[Part] | None]] = []
    shared_parts = {part.key: part for part in shared.list_parts("origins")} if shared else {}
    shared_corpora = shared.get_result(ReadResult).corpora if shared else {}
    for name, writer in writers.items():
        if shared and not writer.file.extra_columns:  # the shared store has no extra columns
            keys = shared_corpora[to_shared_file(writer.file).name].parts
            tasks.append((writer, {}, [shared_parts[key] for key in keys]))
        elif name in table_names:
            reader = TableReader(context.cluster, writer.file, context.languages)
            files = context.inputs.scan_table(writer.file)
            yield name, list(chain(*reader.map_blocks(files, ROWS_PER_PART, writer.write_parts)))
        else:
            tasks.append((writer, inferences[name], None))
    sizes = [estimate_text_bytes(writer.file) for writer, *_ in tasks]
    yield from context.cluster.map_items(lambda task: _write_corpus(*task), tasks, sizes)


def _write_corpus(
    writer: CorpusWriter, inferences: Inferences, shared: list[Part] | None
) -> tuple[str, WrittenParts]:
    """Copy the `shared` parts, or read the file in one task: Spark splits lines incorrectly."""
    if shared is not None:
        return writer.file.name, writer.copy_parts(shared)
    batches = read_pairs(writer.file, writer.languages, inferences)
    return writer.file.name, writer.write_parts(batches)


def _iter_warnings(files: list[CorpusFile], corpora: dict[str, CorpusMetadata]) -> Iterator[str]:
    for file in files:
        corpus = corpora[file.name]
        if corpus.warning:
            yield corpus.warning
        keys = deserialise_schema(corpus.extras.types).names if corpus.extras else []
        missing = [name for name in file.extra_columns if get_extra_key(name) not in keys]
        if corpus.parts and missing:
            yield f"{corpus.file} has no column {' or '.join(missing)}: it is null in its rows."
    for alias, name in resolve_kept_names(corpora.values()).items():
        if alias != name:
            yield f"corpick has its own column {name}, so yours is kept as {alias}."
