"""`corpick peek`."""

import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from corpick.cli.terminal.output import print_status, write_stdout
from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.entry import Entry
from corpick.io.reading import is_skipped_member, order_side_files, read_pairs_strict
from corpick.io.rows import DRAFT_REASONS
from corpick.io.sample_checks import check_first_rows, check_swapped_sides, format_empty_warning

# Tabs and line breaks would break the TSV, and other control codes are interpreted by terminals.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def print_corpus(arguments: Namespace) -> None:
    paths = tuple(path for path in (arguments.file, arguments.target_file) if path is not None)
    keys = "encoding", "drafts", "placeholders", "quotes"
    options = {key: getattr(arguments, key) for key in keys}
    entry = Entry(paths, columns=arguments.columns and tuple(arguments.columns), **options)
    files = resolve_entries([entry], Path.cwd())
    write_stdout(_iter_output(files, (arguments.source, arguments.target)), flush=True)


def _iter_output(files: list[CorpusFile], languages: tuple[str, str]) -> Iterator[str]:
    """Yield each batch of `files` as TSV. Raises if the options exclude every pair."""
    prefix, has_any_pair, error = f"{Path.cwd()}{os.sep}", False, None

    def print_warning(warning: str | None) -> None:
        if warning:
            print_status(f"corpick: warning: {warning.replace(prefix, '')}")

    for corpus in files:
        if is_skipped_member(corpus, languages):
            print_warning(check_first_rows(corpus, languages))
            error = error or f"Nothing in the archive is in {' and '.join(languages)}."
            continue
        file, has_pair, reason_counts = order_side_files(corpus, languages), False, Counter[str]()
        for batch in read_pairs_strict(file, languages):
            # The first batch may be only a title, and a pipe cannot be read twice.
            if not has_pair and batch["reason"].null_count:
                has_any_pair = has_pair = True
                print_warning(check_swapped_sides([batch], file, languages))
            elif not has_pair:
                reason_counts.update(batch["reason"].to_pylist())
            yield _format_batch(batch, file.paths[0].removeprefix(prefix))
        if not has_pair and len(files) == 1 and not DRAFT_REASONS.isdisjoint(reason_counts):
            error = format_empty_warning(file.paths, reason_counts)
        elif not has_pair:
            print_warning(format_empty_warning(file.paths, reason_counts))
    if error and not has_any_pair:
        raise InputError(error)


def _format_batch(batch: pa.RecordBatch, path: str) -> str:
    """Return the pairs of `batch` as TSV, and write its rejected rows to stderr with `path`."""
    pairs, rejections = [], []
    path = _UNPRINTABLE.sub(" ", path)
    for line, source, target, reason in zip(*batch.to_pydict().values(), strict=True):
        if reason:
            rejections.append(f"{path}:{line}: {reason}\n")
        else:
            pairs.append(f"{_UNPRINTABLE.sub(' ', source)}\t{_UNPRINTABLE.sub(' ', target)}\n")
    sys.stderr.write("".join(rejections))
    return "".join(pairs)
