"""Reading a corpus in any format. Every row is returned, a rejected one with its reason."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.io.discovery import formats
from corpick.io.discovery.directories import SIDE_INDEX_BY_ROLE, get_side_label, split_side_label
from corpick.io.discovery.files import CorpusFile
from corpick.io.parsing.lines import iter_lines, read_line_blocks
from corpick.io.readers.base import Inferences, ReadContext
from corpick.io.readers.wordfast import is_wordfast_memory
from corpick.io.rows import TEXT_SCHEMA, build_batch, is_blank, pick_first_reason
from corpick.io.schema_inference.header import HEADER_SEARCH_ROWS
from corpick.text import language_names
from corpick.text.language_names import LanguageMatcher, OtherLanguagesError, get_language_code


def read_pairs(
    file: CorpusFile, languages: tuple[str, str], inferences: Inferences | None = None
) -> Iterator[pa.RecordBatch]:
    """Yield batches of `PAIR_SCHEMA`, with those of `file.extra_columns` that their rows have.

    `inferences` caches the layout that earlier reads inferred for `file`, and is updated in place.
    An `InputError` about the whole file may be raised as late as its last row.
    """
    if not is_skipped_member(file, languages):
        yield from read_pairs_strict(file, languages, inferences)


def is_skipped_member(file: CorpusFile, languages: tuple[str, str]) -> bool:
    """Return whether `file` is an archive's member in other languages or in a skippable format."""
    try:
        if file.optional:
            any(batch["reason"].null_count for batch in read_pairs_strict(file, languages))
    except OtherLanguagesError:
        return True
    return False


def read_pairs_strict(
    file: CorpusFile, languages: tuple[str, str], inferences: Inferences | None = None
) -> Iterator[pa.RecordBatch]:
    """As `read_pairs`, but an archive's member in other languages raises `OtherLanguagesError`."""
    file = order_side_files(file, languages)
    file_format = file.get_format()
    if len(file.paths) == 2:
        _validate_side_files(file, languages)
    elif file.optional and file_format in (formats.TEXT, formats.SGML) and all(languages):
        _validate_name_languages(file, languages)
    reader = import_module(f"corpick.io.readers.{_get_reader_name(file, file_format)}")
    is_swapped = not file_format.has_columns and file.columns not in (None, (1, 2))
    if is_swapped and file.columns != (2, 1):
        raise InputError(
            f"{file.paths[0]}: for {file_format.name}, `columns` can only be [2, 1], to swap sides."
        )
    # For `column_order`, the languages are reversed and the sides then swapped. The two steps
    # cancel out for a file that names its languages, so that no reader depends on the setting.
    is_reversed = file.backwards and not file_format.is_language_tagged
    inferences = {} if inferences is None else inferences
    context = ReadContext(file, languages[::-1] if is_reversed else languages, inferences)
    batches = context.iter_batches(reader.read_records(context))
    return batches if is_swapped == is_reversed else map(_swap_sides, batches)


def read_text(file: CorpusFile, languages: tuple[str, str], side: str) -> Iterator[pa.RecordBatch]:
    """Yield batches of `TEXT_SCHEMA`: a plain file's lines, or the `side` of any other format."""
    side_language = (languages[0], "") if side == "source" else ("", languages[1])
    try:
        file = order_side_files(file, side_language)
        label = split_side_label(file.paths[0])[1]
        if file.optional and label and label.lower() not in SIDE_INDEX_BY_ROLE:
            _require_languages(file.paths[0], side_language, (label,))
    except OtherLanguagesError:
        if file.optional:
            return
        raise
    is_text = file.get_format() == formats.TEXT
    if len(file.paths) != 1 or (file.columns and is_text):
        raise InputError(
            f"{' and '.join(file.paths)}: monolingual text is one file, and has no `columns`."
        )
    if is_text:
        for block in read_line_blocks(file.paths[0], file.encoding):
            if block.line_numbers[0] == 1 and is_wordfast_memory(block):
                break
            reasons = block.pick_reasons(empty_side=is_blank(block.text))
            yield build_batch(TEXT_SCHEMA, block.line_numbers, block.text, reasons)
        else:
            return
    for batch in read_pairs(file, languages if file.columns or is_text else side_language):
        reasons = pc.if_else(pc.equal(batch["reason"], "empty_side"), None, batch["reason"])
        reasons = pc.coalesce(reasons, pick_first_reason(empty_side=is_blank(batch[side])))
        yield pa.record_batch([batch["line"], batch[side], reasons], TEXT_SCHEMA)


def order_side_files(file: CorpusFile, languages: tuple[str, str]) -> CorpusFile:
    """Return `file` with the source's path first. Names such as `a.de` override `column_order`."""
    if not file.paired_by_name and not (file.backwards and len(file.paths) == 2):
        return file
    labels = tuple(map(get_side_label, file.paths))
    if file.paired_by_name:
        role_languages = languages[::-1] if file.backwards else languages
        tag_by_role = {role: role_languages[side] for role, side in SIDE_INDEX_BY_ROLE.items()}
        tags = tuple(tag_by_role.get(label.lower(), label) for label in labels)
        indices = _require_languages(" and ".join(file.paths), languages, tags)
    elif (indices := LanguageMatcher("", languages).match_tags(labels)) != (0, 1):
        indices = 1, 0
    paths = tuple(file.paths[index] for index in indices if index is not None)
    return replace(file, paths=paths, paired_by_name=False, backwards=False)


def _get_reader_name(file: CorpusFile, file_format: formats.FileFormat) -> str:
    path = file.paths[0]
    if file_format == formats.ARCHIVE:
        raise InputError(f"{path}: corpick does not read an archive inside another. Unpack it.")
    if file_format.reader is None:
        supported = ", ".join(other.name for other in formats.FORMATS if other.reader)
        raise (OtherLanguagesError if file.optional and file_format.is_skippable else InputError)(
            f"{path}: corpick does not read {file_format.name} files of this type. Export the "
            f"text in a format that it reads: {supported}."
        )
    return "moses" if file_format == formats.TEXT and len(file.paths) == 2 else file_format.reader


def _swap_sides(batch: pa.RecordBatch) -> pa.RecordBatch:
    line, source, target, *other_columns = batch.columns
    return pa.record_batch([line, target, source, *other_columns], batch.schema)


def _require_languages(
    path: str, languages: tuple[str, str], tags: tuple[str, ...]
) -> tuple[int | None, ...]:
    matcher = LanguageMatcher(path, languages)
    indices = matcher.match_tags(tags)
    matcher.require_match()
    return indices


def _validate_name_languages(file: CorpusFile, languages: tuple[str, str]) -> None:
    """Raise if the name of `file`, a text member of an archive, does not match `languages`."""
    path = file.paths[0]
    pair = formats.parse_name_languages(path)
    if pair and language_names.is_likely_language_pair("-".join(pair)):
        _require_languages(path, languages, pair)
    if get_language_code(label := split_side_label(path)[1]):
        is_project_language = any(language_names.is_same_language(label, tag) for tag in languages)
        first_lines = islice(iter_lines(path, file.encoding), HEADER_SEARCH_ROWS)
        if not (is_project_language and any("\t" in text for _, text, _ in first_lines)):
            _require_languages(path, languages, (label,))


def _validate_side_files(file: CorpusFile, languages: tuple[str, str]) -> None:
    source, target = map(formats.parse_file_name, file.paths)
    side_formats = {formats.get_side_format(name.format) for name in (source, target)}
    if side_formats not in ({formats.TEXT}, {formats.SGML}, {formats.PO}):
        raise InputError(
            f"{' and '.join(file.paths)}: two files that make one corpus must both be plain text "
            "with a sentence on each line, both SGML, or both PO. List any other file on its own."
        )
    codes = tuple(map(get_language_code, languages))
    if source.language != target.language and (target.language, source.language) == codes:
        raise InputError(
            f"{file.paths[0]} comes before {file.paths[1]}, but the source language is "
            f"{languages[0]}. Give the source file first."
        )
