"""Deciding which corpora of the translation memory and of the pool a project can use."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from corpick.cli.init.file_discovery import CorpusInventory, discover_corpora, find_matches
from corpick.cli.init.inspection import CorpusProfile, profile_corpus
from corpick.cli.init.samples import Languages, take_sample
from corpick.dedup.holdout_split import MIN_SENTENCES
from corpick.errors import InputError
from corpick.io.discovery import formats
from corpick.io.discovery.directories import split_side_label
from corpick.io.discovery.files import CorpusFile
from corpick.io.filesystem.paths import is_local
from corpick.io.reading import read_text
from corpick.io.rows import DRAFT_REASONS
from corpick.io.sample_checks import detect_language
from corpick.text.language_detection import get_detector_code, is_detectable


def inspect_pool(
    roots: list[str], memory: CorpusInventory, languages: Languages
) -> CorpusInventory:
    """Profile the corpora at `roots`, excluding `memory`. Skips those in other languages.

    The detector confuses related languages, so a side is accepted if a hint resolves it, or if a
    side of the memory is detected as the same language.
    """
    codes = list(map(get_detector_code, languages))
    allowlist = {None, *codes}.union(*(profile.detected_languages for profile in memory.profiles))
    hints = set(codes) - {"en"}  # with English as its hint, the detector finds it in other text

    def profile_pool_file(file: CorpusFile, min_rows: int) -> CorpusProfile:
        profile = profile_corpus(file, languages, min_rows)
        if profile.sample and all(map(is_detectable, languages)):
            sides = profile.sample.sources, profile.sample.targets
            for code, texts in zip(profile.detected_languages, sides, strict=False):
                if code in allowlist or any(detect_language(texts, hint) == hint for hint in hints):
                    continue
                raise InputError(
                    f"{' and '.join(file.paths)}: one side reads as {code}, but the languages are "
                    f"{' and '.join(languages)}. If that is wrong, add it to pool.paths yourself."
                )
        return profile

    memory_paths = [path for paths in memory.groups for path in paths]
    return discover_corpora(roots, memory_paths).inspect_files(profile_pool_file)


def inspect_memory(root: str, pool_roots: list[str], languages: Languages) -> CorpusInventory:
    """Profile the memory at `root`. If it is a side file, include its aligned counterpart."""
    pool_paths, notes = [path for pattern in pool_roots for path in find_matches(pattern)], []
    if side_paths := _find_parallel_files(root):
        memory = _inspect_memory_files(discover_corpora([root, *side_paths]), languages)
        if memory.groups or not set(side_paths).isdisjoint(pool_paths):
            return memory
        notes = [f"is taken alone, since {error}" for error in memory.errors.values()]
    excluded_paths = [path for path in pool_paths if path.startswith(f"{root}/")]
    memory = _inspect_memory_files(discover_corpora([root], excluded_paths), languages)
    for profile in memory.profiles:
        profile.notes += notes
    return memory


def _find_parallel_files(root: str) -> list[str]:
    stem, label = split_side_label(root)
    if not (label and is_local(root) and Path(root).is_file()):
        return []
    siblings = (str(path) for path in Path(root).parent.iterdir() if path.is_file())
    candidates = [path for path in siblings if split_side_label(path)[0] == stem]
    groups = discover_corpora(candidates).groups
    return [path for paths in groups if root in paths for path in paths if path != root]


def _inspect_memory_files(files: CorpusInventory, languages: Languages) -> CorpusInventory:
    """Read `files` as pairs, with drafts if below `MIN_SENTENCES`; or else as monolingual."""
    memory = files.inspect_files(partial(_profile_pairs, languages))
    samples = [profile.sample for profile in memory.profiles if profile.sample]
    if not samples:
        memory = files.inspect_files(partial(_profile_monolingual, languages))
        return replace(memory, is_monolingual=True)
    has_drafts = any(DRAFT_REASONS.intersection(sample.rejected) for sample in samples)
    if has_drafts and sum(sample.pair_count for sample in samples) < MIN_SENTENCES:
        return files.inspect_files(partial(_profile_pairs, languages, drafts=True))
    return memory


def _profile_pairs(
    languages: Languages, file: CorpusFile, min_rows: int, drafts: bool = False
) -> CorpusProfile:
    if file.needs_spark():
        raise InputError(
            f"{file.paths[0]} is a Delta table that only Spark can read, so it can be in the "
            "pool only. Copy its rows to a plain Delta or Parquet table."
        )
    return profile_corpus(replace(file, drafts=drafts), languages, min_rows)


def _profile_monolingual(languages: Languages, file: CorpusFile, min_rows: int) -> CorpusProfile:
    """Profile `file` as source-language text. Other formats fall back to `_profile_pairs`."""
    path, sample = file.paths[0], None
    is_table = {".tsv", ".tab"} & set(Path(path.lower()).suffixes)
    if len(file.paths) == 1 and not is_table and file.get_format() == formats.TEXT:
        with suppress(InputError):
            sample = take_sample(file, languages, min_rows, partial(read_text, side="source"))
    lines = sample.sources if sample else []
    if not sample or 2 * sum("\t" in line or "|||" in line for line in lines) > len(lines):
        return _profile_pairs(languages, file, min_rows)
    source, target = map(get_detector_code, languages)
    if (code := detect_language(lines)) == target != source:
        raise InputError(
            f"{path} has only {languages[1]} text. Give pairs, or {languages[0]} text."
        )
    is_expected = code in (source, None) or not is_detectable(source)
    notes = [] if is_expected else [f"WARNING: it reads as {code}, not as {languages[0]}"]
    return CorpusProfile(file, sample, notes)
