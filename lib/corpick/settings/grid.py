"""The grid of systems that `corpick compare` runs. docs/comparing.md explains the file."""

from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any, Literal, get_args

from corpick.errors import InputError
from corpick.settings import schema
from corpick.settings.loading import read_toml
from corpick.settings.parsing import parse_table
from corpick.settings.registry import SWITCHED_RULES
from corpick.settings.schema import Adaptation, Combination, RankingName, Settings, Tuner
from corpick.settings.values import Size

_RUN_SELECTIONS = ("baseline", "pool", "selected", "thesis_gate")
SelectionMethod: Any = Literal[*_RUN_SELECTIONS, RankingName]
GridSize = Literal["selected", "thesis_gate", "domain"] | Size
"""The length of a ranking's prefix: that of the named selection, or an explicit `Size`."""
THESIS_BATCH_COUNT = 20


@dataclass(frozen=True)
class GridAxes:
    """The axes of a Cartesian product. An empty axis defaults to the project's setting."""

    selection: tuple[SelectionMethod, ...]
    size: tuple[GridSize, ...] = ("selected",)
    combination: tuple[Combination, ...] = ()
    language_model: tuple[Adaptation, ...] = ()
    tuner: tuple[Tuner, ...] = ()


@dataclass(frozen=True)
class Grid:
    systems: tuple[GridAxes, ...]


@dataclass(frozen=True)
class GridPoint:
    selection: SelectionMethod
    size: GridSize | None
    combination: Combination
    language_model: Adaptation
    tuner: Tuner


def load_grid(name: str, settings: Settings) -> list[GridPoint]:
    """Return the points of the grid file or built-in grid `name`, always with a baseline."""
    grids = {path.stem: path for path in Path(str(files("corpick.conf") / "grids")).iterdir()}
    path = Path(name) if Path(name).is_file() else grids.get(name)
    if path is None:
        raise InputError(f"There is no grid {name}. Name a file, or {', '.join(sorted(grids))}.")
    table = read_toml(path, "grid")
    try:
        grid = parse_table(Grid, table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    points = [point for axes in grid.systems for point in _expand_axes(axes, settings)]
    if not points:
        raise InputError(f"{path}: the grid has no systems. Name a `selection` under [[systems]].")
    if all(point.selection != "baseline" for point in points):
        points = [*_expand_axes(GridAxes(("baseline",)), settings), *points]
    return list(dict.fromkeys(points))


def _expand_axes(axes: GridAxes, settings: Settings) -> list[GridPoint]:
    combinations = product(
        axes.selection,
        axes.size or GridAxes.size,
        axes.combination or [settings.model.combination],
        axes.language_model or [settings.model.language_model],
        axes.tuner or [settings.tune.method],
    )
    return [
        GridPoint(
            selection,
            size if selection in get_args(RankingName) else None,
            settings.model.combination if selection == "baseline" else combination,
            language_model,
            tuner,
        )
        for selection, size, combination, language_model, tuner in combinations
    ]


def build_project_settings(
    point: GridPoint, pair_count: int, settings: Settings
) -> dict[str, dict[str, Any]] | None:
    """Return the settings, by section, that reproduce `point`, or None if `pair_count` is 0."""
    if not pair_count:
        return None
    system_sections: dict[str, dict[str, Any]] = {
        "model": {"combination": point.combination, "language_model": point.language_model},
        "tune": {"method": point.tuner},
    }
    if point.selection == "selected":
        return system_sections
    method: str = point.selection
    batch: dict[str, Any] = {"rankings": ["score"], "range": "auto", "count": 1, "weights": [1]}
    select: dict[str, Any] = {"gate": "none", "budget": f"{pair_count} pairs"}
    if method == "pool":
        method, select["budget"] = "ced", "100%"
    elif method == "thesis_gate":
        method, batch = "perplexity", batch | {"count": THESIS_BATCH_COUNT, "growth": 1}
        select = {"gate": "no_worse", "patience": 0, "budget": "100%"}
    unlimited_values = {"always": [], "min_words": 1, "corpus_cap": "100%", "dev_sets": "pooled"}
    for key, value in unlimited_values.items():
        if getattr(settings.select, key) != getattr(schema.SelectSettings, key):
            select[key] = value
    rank, screen = {"method": method}, dict.fromkeys(SWITCHED_RULES, False)
    return {"rank": rank, "screen": screen, "batch": batch, "select": select, **system_sections}
