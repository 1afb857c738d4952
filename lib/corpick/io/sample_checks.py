"""Warnings from a corpus's first rows: that it has no pairs, or that its sides are swapped."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from corpick.io.discovery.files import CorpusFile
from corpick.io.readers.base import Inferences
from corpick.io.reading import order_side_files, read_pairs_strict
from corpick.io.rows import format_reason_counts
from corpick.text import language_detection
from corpick.text.language_detection import get_detector_code, is_detectable
from corpick.text.language_names import OtherLanguagesError

SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 200  # Of each sentence.


def check_first_rows(
    file: CorpusFile,
    languages: tuple[str, str],
    warn_if_empty: bool = True,
    inferences: Inferences | None = None,
) -> str | None:
    """Return a warning about the first pairs of `file`, or None. Updates `inferences`."""
    sample: list[pa.RecordBatch] = []
    reasons = Counter[str]()
    try:
        for batch in read_pairs_strict(file, languages, inferences):
            if batch["reason"].null_count or sample:
                sample.append(batch)
            else:
                reasons.update(batch["reason"].to_pylist())
            if sum(map(len, sample)) >= SAMPLE_ROWS or len(sample) > 2:
                break
    except OtherLanguagesError as error:
        if not file.optional:
            raise
        return f"Left out of its archive: {error}"
    if sample:
        return check_swapped_sides(sample, file, languages)
    return format_empty_warning(file.paths, reasons) if reasons or warn_if_empty else None


def format_empty_warning(paths: Iterable[str], reason_counts: Counter[str]) -> str:
    """Return the warning that `paths` have no pairs, with the rejected rows' `reason_counts`."""
    counts = format_reason_counts(reason_counts)
    return f"{' and '.join(paths)} {f'has no usable pair ({counts})' if counts else 'is empty'}."


def check_swapped_sides(
    sample: list[pa.RecordBatch], file: CorpusFile, languages: tuple[str, str]
) -> str | None:
    """Return a warning if the sides of `sample` are swapped, or one is unexpectedly English."""
    codes = set(map(get_detector_code, languages)) - {"en"}
    if len(codes) == 2 and all(map(is_detectable, codes)) and "en" in _detect_sides(sample):
        return (  # A PO file's msgids are usually English, and its header seldom states that.
            f"{' and '.join(file.paths)}: one side reads as English, but the languages are "
            f"{' and '.join(languages)}. Check the file, and the `source` and `target` settings."
        )
    return describe_swapped_sides(sample, file, languages)


def describe_swapped_sides(
    sample: list[pa.RecordBatch], file: CorpusFile, languages: tuple[str, str]
) -> str | None:
    """Return a message that names the setting to change if `sample` is swapped, or else None."""
    source_code, target_code = _detect_sides(sample)
    sides = zip((target_code, source_code), languages, strict=True)
    matches = [code == get_detector_code(tag) for code, tag in sides if is_detectable(tag)]
    if source_code == target_code or not matches or not all(matches):
        return None
    first_tag, second_tag = languages[::-1] if file.backwards else languages
    order_hint = (
        f" If all files that do not name their languages have {second_tag} first, set "
        f'column_order = ["{second_tag}", "{first_tag}"] instead.'
    )
    return (
        f"{' and '.join(order_side_files(file, languages).paths)}: the sides look swapped: the "
        f"source reads as {languages[1]}, and the target as {languages[0]}. "
        f"{_format_swap_hint(file, languages[0], first_tag)}{'' if file.columns else order_hint}"
    )


def _detect_sides(sample: list[pa.RecordBatch]) -> list[str | None]:
    """Return the detected source and target language codes of the accepted rows of `sample`."""
    rows = [row for batch in sample for row in batch[:SAMPLE_ROWS].to_pylist() if not row["reason"]]
    return [detect_language([row[side] for row in rows]) for side in ("source", "target")]


def detect_language(texts: list[str], hint: str | None = None) -> str | None:
    """Return the detector's code for the language of `texts`, or None if it is undetermined."""
    sample = " ".join(text[:_SAMPLE_CHARACTERS] for text in texts)
    code = language_detection.detect_languages(sample, hint)[0]
    return None if code == language_detection.UNKNOWN_LANGUAGE else get_detector_code(code)


def _format_swap_hint(file: CorpusFile, source_language: str, first_language: str) -> str:
    if len(file.paths) > 1:
        return f"List the {first_language} file first in the entry's `path`."
    file_format = file.get_format()
    is_reversed = file.backwards and not file_format.is_language_tagged
    columns = (file.columns or ((2, 1) if is_reversed else (1, 2)))[::-1]
    setting = ", ".join(f'"{name}"' if isinstance(name, str) else str(name) for name in columns)
    caveat = ", if those are its two sides" if file_format.has_columns and not file.columns else ""
    return (
        f"Name the {source_language} column first in the entry's `columns`, as in columns = "
        f"[{setting}] (for peek, --columns {columns[0]} {columns[1]}){caveat}."
    )
