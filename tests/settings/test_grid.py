import re
from pathlib import Path

import pytest

from corpick.errors import InputError
from corpick.settings import load_project
from corpick.settings.grid import build_project_settings, load_grid

CONF = Path(__file__).parents[2] / "conf"
SETTINGS = load_project(CONF / "defaults.toml", ["tune.method=mert"]).settings


def load_grid_text(directory, text):
    (directory / "grid.toml").write_text(text)
    return load_grid(str(directory / "grid.toml"), SETTINGS)


def test_a_grid_is_every_distinct_combination_after_a_baseline(tmp_path):
    text = (
        '[[systems]]\nselection = ["pool", "dsir"]\nsize = ["1%", "domain"]\ncombination = "paths"'
    )
    assert [tuple(map(str, vars(point).values())) for point in load_grid_text(tmp_path, text)] == [
        ("baseline", "None", "merge", "shared", "mert"),
        ("pool", "None", "paths", "shared", "mert"),
        ("dsir", "1%", "paths", "shared", "mert"),
        ("dsir", "domain", "paths", "shared", "mert"),
    ]


@pytest.mark.parametrize("path", sorted(CONF.glob("grids/*")), ids=lambda path: path.stem)
def test_each_built_in_grid_has_both_references(path):
    assert {"baseline", "pool"} < {point.selection for point in load_grid(path.stem, SETTINGS)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[systems]]\nselections = "ced"', "did you mean systems.selection?"),
        ('[[systems]]\nselection = "fda"', '"feature_decay"'),
        ("[[systems]]\nselection = 'ced'\nsize = 10", 'a size such as "10%"'),
        ("[[systems]]\nselection = []", "no systems"),
        ("", "systems is required"),
        ("[[systems]\n", "line 1"),
    ],
)
def test_an_invalid_grid_is_rejected(tmp_path, text, message):
    with pytest.raises(InputError, match=f"grid.toml.*{re.escape(message)}"):
        load_grid_text(tmp_path, text)


def test_generated_settings_reset_the_project_limits(tmp_path):
    overrides = ["select.always=['own']", "select.min_words=3"]
    settings = load_project(CONF / "defaults.toml", overrides).settings
    _, pool_point = load_grid_text(tmp_path, "[[systems]]\nselection = 'pool'")
    sections = build_project_settings(pool_point, 5, settings)
    assert sections["select"] == {"gate": "none", "budget": "100%", "always": [], "min_words": 1}
