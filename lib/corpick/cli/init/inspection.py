"""Profiling a corpus: its size, its languages, and the `columns` and side order that it needs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from corpick.cli.init import samples
from corpick.cli.init.samples import CorpusSample, Languages, take_sample
from corpick.errors import InputError
from corpick.io.discovery.directories import get_side_label
from corpick.io.discovery.files import CorpusFile
from corpick.io.entry import Columns, Entry
from corpick.io.reading import order_side_files
from corpick.io.rows import DRAFT_REASONS, format_reason_counts
from corpick.io.sample_checks import detect_language
from corpick.text.language_detection import get_detector_code, is_detectable
from corpick.text.language_names import OtherLanguagesError, get_language_code

_MAX_COLUMNS = 20
_MIN_DETECTION_WORDS = 30
"""With fewer words than this, the language detector is often wrong."""


@dataclass
class CorpusProfile:
    file: CorpusFile
    sample: CorpusSample | None = None
    """None if the corpus has not been read, as when only Spark can read it."""
    notes: list[str] = field(default_factory=list)
    uses_column_order: bool = False
    """Whether `column_order` decides its sides, because it does not name its languages."""
    is_swapped: bool | None = None
    """Whether the default reading has the target first. None if detection is inconclusive."""
    detected_languages: tuple[str | None, ...] = ()
    """The detector's codes for its sides, if they match the project's languages in no order."""
    explicit_paths: tuple[str, ...] = ()
    """The two files of the corpus, if an entry must list them in this order."""

    def __post_init__(self) -> None:
        file, sample = self.file, self.sample
        self.estimated_pairs = samples.estimate_pair_count(file, sample) if sample else None

    @property
    def options(self) -> Entry:
        """Return the `Entry` with the `columns` and `drafts` of `file`, and no path."""
        return Entry(columns=self.file.columns, drafts=self.file.drafts)


def profile_corpus(file: CorpusFile, languages: Languages, min_rows: int) -> CorpusProfile:
    """Profile the first `min_rows` rows of the parallel corpus `file`. Raises if unreadable."""
    if file.needs_spark():
        return CorpusProfile(file)
    try:
        sample = take_sample(file, languages, min_rows)
    except InputError as error:
        needs_columns = "columns" in str(error) and not isinstance(error, OtherLanguagesError)
        if not (columns := needs_columns and _detect_columns(file, languages)):
            raise
        file = replace(file, columns=columns)
        sample = take_sample(file, languages, min_rows)
    if not (sample.pair_count or sample.is_complete) and DRAFT_REASONS.isdisjoint(sample.rejected):
        raise OtherLanguagesError(  # a reader raises this too, but only at the end of the file
            f"{' and '.join(file.paths)}: none of its first {sample.row_count:,} rows is a pair in "
            f"{' and '.join(languages)} ({format_reason_counts(sample.rejected)}). "
            "If later ones are, add it to the project file yourself."
        )
    profile = CorpusProfile(file, sample)
    if sample.pair_count and not file.columns:
        _detect_side_order(profile, sample, languages)
    return profile


def infer_column_order(profiles: list[CorpusProfile], languages: Languages) -> tuple[str, ...]:
    """Return the majority `column_order` of `profiles`, or () if unused. Override the minority."""
    swap_flags = [profile.is_swapped for profile in profiles if profile.uses_column_order]
    is_target_first = swap_flags.count(True) > swap_flags.count(False)
    for profile in profiles:
        is_reversed = is_target_first and profile.uses_column_order
        if profile.is_swapped not in (None, is_reversed):
            profile.notes.append(_override_column_order(profile, languages))
        elif is_reversed:
            verb = "has" if profile.is_swapped else "is assumed, like the others, to have"
            profile.notes.append(f"{verb} {languages[1]} first")
    return () if not swap_flags else languages[::-1] if is_target_first else languages


def _detect_columns(file: CorpusFile, languages: Languages) -> Columns | None:
    """Return the source and target columns of `file`, or None unless both are unambiguous."""
    if len(file.paths) > 1 or not file.get_format().has_columns:
        return None
    columns_by_language: dict[str | None, list[int]] = defaultdict(list)
    for column in range(1, _MAX_COLUMNS + 1):
        with suppress(InputError):  # the column does not exist, or contains no text
            texts = take_sample(replace(file, columns=(column, column)), languages).sources
            if 2 * sum(" " in text.strip() or not text.isascii() for text in texts) > len(texts):
                columns_by_language[detect_language(texts)].append(column)
    match [columns_by_language[get_detector_code(language)] for language in languages]:
        case [source], [target] if source != target:
            return source, target
    return None


def _detect_side_order(profile: CorpusProfile, sample: CorpusSample, languages: Languages) -> None:
    """Set `uses_column_order`, and either `is_swapped` or `detected_languages`."""
    if not profile.file.get_format().is_language_tagged:
        sources = take_sample(replace(profile.file, backwards=True), languages).sources
        profile.uses_column_order = sources != sample.sources[: len(sources)]
    expected_codes = list(map(get_detector_code, languages))
    detected_codes = detect_language(sample.sources), detect_language(sample.targets)
    sides = [side for side in (0, 1) if is_detectable(languages[side])]
    if not sides or expected_codes[0] == expected_codes[1]:
        return
    is_in_order = all(detected_codes[side] == expected_codes[side] for side in sides)
    is_swapped = all(detected_codes[1 - side] == expected_codes[side] for side in sides)
    if is_in_order != is_swapped:
        profile.is_swapped = is_swapped
    elif not is_in_order and len(" ".join(sample.sources).split()) >= _MIN_DETECTION_WORDS:
        profile.detected_languages = detected_codes
        names = " and ".join(code or "no known language" for code in detected_codes)
        profile.notes.append(f"WARNING: its sides read as {names}, not {' and '.join(languages)}")


def _override_column_order(profile: CorpusProfile, languages: Languages) -> str:
    """Make the sides of `profile` independent of `column_order`. Returns a note for the user."""
    file, sample, note = profile.file, profile.sample, f"has {languages[bool(profile.is_swapped)]}"
    if len(file.paths) > 1:
        paths = order_side_files(file, languages).paths
        if any(get_language_code(get_side_label(path)) for path in paths):
            return "WARNING: each file reads as the other's language. Rename them"
        profile.explicit_paths = paths[::-1]
        return f"{note} first, so its files are listed in reverse order"
    assert sample
    sources, targets = (sample.sources, sample.targets)[:: -1 if profile.is_swapped else 1]
    for columns in _iter_column_candidates(file, languages):
        with suppress(InputError):
            actual = take_sample(candidate := replace(file, columns=columns), languages)
            expected = sources[: len(actual.sources)], targets[: len(actual.targets)]
            if actual.sources and (actual.sources, actual.targets) == expected:
                profile.file = candidate
                return f"{note} first"
    return f"WARNING: it {note} first. Give its entry `columns`"


def _iter_column_candidates(file: CorpusFile, languages: Languages) -> Iterator[Columns]:
    yield from ((2, 1), (1, 2))
    if columns := _detect_columns(file, languages):
        yield columns
