"""What the name of a column or a field means: a language, a side, or a column of language codes."""

import re
from collections.abc import Callable

from corpick.io.schema_inference.contents import is_language_column
from corpick.io.schema_inference.row_languages import LanguageColumnKind, LanguageColumns
from corpick.text.language_codes import parse_language
from corpick.text.language_names import compute_tag_distance, get_language_code

type ColumnKinds = dict[int, LanguageColumnKind]
"""The kind of each column that states the languages of its row, by its index."""

_TEXT_LABELS = ("text", "sentence", "segment")
_AFFIX = "text|sentence|segment|string|language|original|translation"
_TEXT_AFFIX = re.compile(rf"^(?:{_AFFIX})[- ]|[- ](?:{_AFFIX}|source|target)$")
_ROLE = rf"(?:{{}})(?:[-_ ]?(?:{_AFFIX}))?(?:[-_: ]+[(\[]?(?P<language>[\w-]+)[)\]]?)?"
_SOURCE_ROLE = re.compile(_ROLE.format("source|src"))
_TARGET_ROLE = re.compile(_ROLE.format("target|tgt|trg|translation|translated"))
_ROW_NUMBER_LABELS = ("id", "no")
"""Usual names of a column of row numbers, though also the codes of Indonesian and Norwegian."""
_ALTERNATIVE_ROLES = (
    ("text", "translation"),
    ("original", "translation"),
    ("input", "output"),
    ("src", "ref"),
    ("source", "reference"),
    ("sentence1", "sentence2"),
    ("text1", "text2"),
)
"""These name the sides in a table that has its languages in other columns."""

_LANGUAGE = r"(?:lang|language|lng|locale)(?:[- ]?(?:code|id|tag|name))?"
_SIDE_LANGUAGE = rf"(?:{{0}})[- ]?{_LANGUAGE}|{_LANGUAGE}[- ]?(?:{{0}})"
_KIND_PATTERNS: dict[LanguageColumnKind, re.Pattern[str]] = {
    "source": re.compile(_SIDE_LANGUAGE.format("source|src|from|input|1")),
    "target": re.compile(_SIDE_LANGUAGE.format("target|tgt|trg|to|output|translation|2")),
    "pair": re.compile(rf"{_LANGUAGE}[- ]?pair|lp|direction"),
    "either": re.compile(_LANGUAGE),
}
_SHORT_NAMES: dict[str, LanguageColumnKind] = dict.fromkeys(("sl", "from"), "source")
_SHORT_NAMES |= dict.fromkeys(("tl", "to"), "target")
_SIDE_NAMES: dict[str, LanguageColumnKind] = dict.fromkeys(("source", "src"), "source")
_SIDE_NAMES |= dict.fromkeys(("target", "tgt", "trg"), "target")


def normalise_label(label: str) -> str:
    return label.strip(' "\N{NO-BREAK SPACE}').lower().replace("_", "-")


def find_indices(labels: list[str], *names: str) -> list[int]:
    return [index for index, label in enumerate(labels) if label in names]


def classify_label(name: str) -> LanguageColumnKind | None:
    """Return the kind of language column that `name`, such as `src_lang`, denotes, or None."""
    label = normalise_label(name)
    return next((kind for kind, regex in _KIND_PATTERNS.items() if regex.fullmatch(label)), None)


def classify_header(
    header: list[str],
    get_cells: Callable[[int], list[str]],
    resolve_sides: Callable[[ColumnKinds], object],
) -> ColumnKinds:
    """Return the kind of each language column in `header`, by index.

    A name such as `src_lang` is unambiguous, but `src` or `tl` may also label text. Such a column
    counts only if `resolve_sides` succeeds without it, and `get_cells` gives mostly languages.
    """
    labels = list(map(normalise_label, header))
    kinds = {index: kind for index, name in enumerate(header) if (kind := classify_label(name))}
    has_both_sides = len({_SIDE_NAMES[label] for label in labels if label in _SIDE_NAMES}) == 2
    for names in (_SHORT_NAMES | _SIDE_NAMES if has_both_sides else {}), _SHORT_NAMES:
        candidates = {index: names[labels[index]] for index in find_indices(labels, *names)}
        if candidates and resolve_sides(kinds | candidates):
            columns = map(get_cells, candidates)
            if all("".join(cells).strip() and is_language_column(cells, 0.5) for cells in columns):
                return kinds | candidates
    return kinds


def find_side_columns(
    row: list[str], languages: tuple[str, str], kinds: ColumnKinds
) -> list[list[int]] | None:
    """Return the candidate columns for the source and the target, or None if `row` is no header.

    A column named after a language is preferred to one named `source` or `target`.
    """
    labels = ["" if index in kinds else normalise_label(cell) for index, cell in enumerate(row)]
    by_language = [_match_language(labels, normalise_label(language)) for language in languages]
    roles = zip((_SOURCE_ROLE, _TARGET_ROLE), languages, strict=True)
    by_role = [_match_role(labels, role, language) for role, language in roles]
    if not all(languages):
        side = languages.index(max(languages))
        columns = by_language[side] or find_indices(labels, *_TEXT_LABELS) or by_role[side]
        return [columns, columns] if columns else None
    if by_role[0] and {"text", "translation"} <= set(labels):  # `source` may name the provenance.
        by_role[0].append(labels.index("text"))
    by_either = [language or role for language, role in zip(by_language, by_role, strict=True)]
    for sources, targets in (by_language, by_role, by_either):
        if sources and targets and sources != targets:
            return [sources, targets]
    alternatives = (pair for pair in _ALTERNATIVE_ROLES if kinds and set(pair) <= set(labels))
    return next(([[labels.index(name)] for name in pair] for pair in alternatives), None)


def find_language_columns(
    header: list[str], kinds: ColumnKinds, sides: tuple[int, int], languages: tuple[str, str]
) -> LanguageColumns | None:
    """Return the language columns for `sides`, or None if `header` names their languages."""
    source, target = (normalise_label(header[side]) if side < len(header) else "" for side in sides)
    if _parse_label_language(source) and _parse_label_language(target):
        return None
    if sides[0] == sides[1]:
        is_reversed = bool((_SOURCE_ROLE if languages[1] else _TARGET_ROLE).fullmatch(source))
    elif _match_any_role(source) or _match_any_role(target):
        is_reversed = bool(_TARGET_ROLE.fullmatch(source) or _SOURCE_ROLE.fullmatch(target))
    else:
        is_reversed = sides[0] > sides[1] and (source, target) not in _ALTERNATIVE_ROLES
    first_index = {kinds[index]: index for index in sorted(kinds.keys() - set(sides), reverse=True)}
    if "source" in first_index and "target" in first_index:
        return LanguageColumns((first_index["source"], first_index["target"]), "both", is_reversed)
    for kind in ("pair", "target", "source", "either"):
        if kind in first_index:
            return LanguageColumns((first_index[kind], first_index[kind]), kind, is_reversed)
    return None


def has_other_language(row: list[str], languages: tuple[str, str]) -> bool:
    """Return whether `row` is a header that names a language or a script outside `languages`.

    Two codes of other languages do not count, as `it` and `es` are also a pair of words.
    """
    labels = [normalise_label(cell) for cell in row if cell.strip()]
    codes = {None if label == "in" else _parse_label_language(label) for label in labels}
    expected = set(map(get_language_code, languages))
    if None in codes | expected:
        return False
    for name in map(_extract_language_name, labels):
        is_other_script = all(compute_tag_distance(name, tag) is None for tag in languages)
        if is_other_script and get_language_code(name) in expected:
            return True
    has_full_names = len(codes) > 1 and min(map(len, labels)) > 3
    return bool(codes & expected or has_full_names) and bool(codes - expected)


def _match_language(labels: list[str], tag: str) -> list[int]:
    """Return the indices of `labels` that match `tag` exactly, else by script, else by language."""
    min_distance = 0 if parse_language(tag).region else 1  # For a bare `pt`, all regions are equal.
    ranks = {}
    for index, label in enumerate(labels):
        name = tag and _extract_language_name(label, tag)
        if name and (distance := compute_tag_distance(name, tag)) is not None:
            distance = distance if distance < 0 else max(distance, min_distance)
            ranks[index] = label in _ROW_NUMBER_LABELS, distance
    return [index for index, rank in ranks.items() if rank == min(ranks.values())]


def _match_role(labels: list[str], role: re.Pattern[str], tag: str) -> list[int]:
    """Return the indices of `labels` that match `role`, preferring `source` to `source-id`."""
    matches = enumerate(map(role.fullmatch, labels))
    suffixes = [(index, match["language"]) for index, match in matches if match]
    if exact_indices := [index for index, suffix in suffixes if not suffix]:
        return exact_indices
    return [index for index, suffix in suffixes if compute_tag_distance(suffix, tag) is not None]


def _match_any_role(label: str) -> re.Match[str] | None:
    return _SOURCE_ROLE.fullmatch(label) or _TARGET_ROLE.fullmatch(label)


def _extract_language_name(label: str, tag: str = "") -> str:
    """Return the language in a `label` such as `german` or `target (de)`, or "" if it has none.

    The project's own `tag` counts as a language even if its code is unknown.
    """
    match = _match_any_role(label)
    name = (match["language"] or "") if match else _TEXT_AFFIX.sub("", label)
    matches_tag = name.partition("-")[0] == normalise_label(tag).partition("-")[0]
    return name if get_language_code(name) or (matches_tag and not get_language_code(tag)) else ""


def _parse_label_language(label: str) -> str | None:
    return get_language_code(_extract_language_name(label))
