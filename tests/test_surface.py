"""Programs are written against these names. Add to surface.txt, but never change or drop a line."""

import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import corpick
from corpick.cli.main import build_parsers
from corpick.io.entry import Entry
from corpick.settings.grid import GridAxes
from corpick.settings.schema import Settings
from corpick.settings.values import Size
from corpick.store.delta.schemas import SCHEMAS, get_column_types

ROOT = Path(__file__).parents[1]
PRIVATE = ("counts.fold_cells", "extras.", "offers.round", "ordering.")
"""Columns and tables that only corpick's own stages read. docs/tables.md marks them as private."""
HOOKS = {"description", "matched_description", "threshold", "input_columns", "group_sides"}
HOOKS |= {"get_matched_texts", "get_warnings", "train_models", "with_model_files", "Rule.score"}
"""Members of `Rule` and `Ranker` that serve the built-in subclasses, and may change."""


def iter_setting_names(annotation, name):
    if get_origin(annotation) is Literal:
        yield from (f"{name} = {choice}" for choice in get_args(annotation))
    elif hasattr(annotation, "__dataclass_fields__") and annotation not in (Entry, Size):
        for key, hint in get_type_hints(annotation).items():
            yield f"{name}.{key}"
            yield from iter_setting_names(hint, f"{name}.{key}")
    else:
        yield from (
            line for member in get_args(annotation) for line in iter_setting_names(member, name)
        )


def iter_command_names():
    for name, parser in build_parsers()[1].items():
        yield f"command {name}"
        for action in parser._actions:
            for flag in set(action.option_strings) - {"-h", "--help"}:
                yield f"command {name} {flag}"
                yield from (f"command {name} {flag} {choice}" for choice in action.choices or ())


def iter_python_names():
    members = {name: getattr(corpick, name) for name in corpick.__all__}
    for public_class in (corpick.Result, corpick.Ranker, corpick.Rule):
        members |= {
            f"{public_class.__name__}.{name}": value
            for name, value in vars(public_class).items()
            if name[0] != "_"
        }
    for name, value in members.items():
        if name in HOOKS or name.partition(".")[2] in HOOKS:
            continue
        yield f"python {name}"
        if inspect.isfunction(value):
            for index, parameter in enumerate(inspect.signature(value).parameters.values()):
                position = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else index
                yield f"python {name} {position} {parameter.name}"


def iter_public_columns():
    columns = (
        f"{table}.{name} {column_type}"
        for table in SCHEMAS
        for name, column_type in get_column_types(table).items()
    )
    return (f"column {column}" for column in columns if not column.startswith(PRIVATE))


def collect_public_names():
    return {
        *iter_command_names(),
        *iter_python_names(),
        *iter_setting_names(Settings, "project"),
        *iter_setting_names(GridAxes, "grid"),
        *(f"entry.{key}" for key in get_type_hints(Entry)),
        *(f"job {path.name}" for path in ROOT.glob("jobs/*.py")),
        *iter_public_columns(),
    }


def test_public_names_match_the_pinned_list():
    assert collect_public_names() == set((ROOT / "tests/surface.txt").read_text().splitlines())


def test_help_refers_to_the_jobs_and_settings_documentation():
    paths = [line.split(": ")[1] for line in build_parsers()[0].epilog.splitlines()]
    assert [Path(path).is_file() for path in paths] == [True, True]
