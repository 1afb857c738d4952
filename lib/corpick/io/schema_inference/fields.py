"""Finding the two sides among the named fields of a JSON object or a Parquet table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from corpick.errors import InputError
from corpick.io.entry import Columns
from corpick.io.schema_inference import labels
from corpick.io.schema_inference.header import MAX_LISTED_NAMES
from corpick.io.schema_inference.row_languages import LanguageColumns
from corpick.text.language_names import OtherLanguagesError, get_language_code

type FieldPath = tuple[str, ...]
"""A field's name, after those of the objects that it is nested in."""


@dataclass(frozen=True)
class SideFields:
    text_fields: tuple[FieldPath, ...]
    """The source's field and the target's."""
    language_fields: tuple[FieldPath, ...] = ()
    """The two fields in which a row states its languages, if it does."""
    language_columns: LanguageColumns | None = None

    def swap_sides(self) -> SideFields:
        """Return the same fields with source and target exchanged."""
        columns = self.language_columns
        columns = columns and replace(columns, is_reversed=not columns.is_reversed)
        return SideFields(self.text_fields[::-1], self.language_fields, columns)


def find_side_fields(
    columns: Columns | None,
    languages: tuple[str, str],
    fields: Sequence[FieldPath],
    read_sample: Callable[[FieldPath], list[str]],
) -> SideFields | None:
    """Return the sides that the `columns` setting or else the names of `fields` give, or None.

    `read_sample` is called only for a field whose name could mean text or a language code.
    """
    header = list(map(_get_field_label, fields))

    def resolve_sides(kinds: labels.ColumnKinds) -> SideFields | None:
        if len(fields) - len(kinds) < sum(map(bool, languages)):
            kinds = {}  # With no other fields, `source_language` must contain the text.
        if columns:
            sides = [_find_field_indices(column, fields) for column in columns]
        elif len(fields) == 1 and not all(languages):
            sides = [[0], [0]]
        else:
            sides = labels.find_side_columns(header, languages, kinds) or [[], []]
        if not len(sides[0]) == len(sides[1]) == 1:
            return None
        [source], [target] = sides
        tags = labels.find_language_columns(header, kinds, (source, target), languages)
        tag_fields = tuple(fields[index] for index in tags.indices) if tags else ()
        return SideFields((fields[source], fields[target]), tag_fields, tags)

    kinds = labels.classify_header(header, lambda index: read_sample(fields[index]), resolve_sides)
    return resolve_sides(kinds)


def resolve_field_names(names: Sequence[str], fields: Sequence[FieldPath]) -> dict[str, FieldPath]:
    """Return the field of each of `names`, omitting a name that matches no field or several."""
    matches = {name: _find_field_indices(name, fields) for name in names}
    return {name: fields[indices[0]] for name, indices in matches.items() if len(indices) == 1}


def make_ambiguous_fields_error(
    path: str, languages: tuple[str, str], fields: Sequence[FieldPath]
) -> InputError:
    """Return the error for `fields` among which `find_side_fields` found no sides."""
    names = ", ".join(map(".".join, fields[:MAX_LISTED_NAMES]))
    codes = {get_language_code(_get_field_label(field)) for field in fields if field[-1] != "id"}
    codes.discard(None)
    tags = [language for language in languages if language]
    has_other_languages = len(codes) > 1 and not codes.issuperset(map(get_language_code, tags))
    return (OtherLanguagesError if has_other_languages else InputError)(
        f"{path}: its fields ({names}) do not give one to each of {' and '.join(tags)}. Check "
        "the source and target languages, or name two of them in the setting "
        'columns = ["…", "…"] (for peek, --columns).'
    )


def make_non_text_error(path: str, field: FieldPath, type_name: str) -> InputError:
    return InputError(
        f"{path}: the column {'.'.join(field)} holds {type_name}, not text. "
        "Choose others with the `columns` setting (for peek, --columns)."
    )


def _find_field_indices(column: int | str, fields: Sequence[FieldPath]) -> list[int]:
    if isinstance(column, int):
        return [column - 1] if column <= len(fields) else []
    full_matches = labels.find_indices([".".join(field) for field in fields], column)
    leaf_names = [field[-1].lower() for field in fields]
    return full_matches or labels.find_indices(leaf_names, column.lower())


def _get_field_label(field: FieldPath) -> str:
    """Return the label of `field`: `en` for `translation.en` or `en.text`, or `source-lang`."""
    if field[1:] and field[-1].lower() == "text":
        return field[-2]
    qualified_name = "-".join(field[-2:])
    return qualified_name if labels.classify_label(qualified_name) else field[-1]
