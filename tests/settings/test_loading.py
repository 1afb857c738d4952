import re
import tomllib
from enum import StrEnum
from pathlib import Path

import pytest

from corpick.errors import InputError
from corpick.pipeline.graph import resolve_stages
from corpick.settings import Entry, Size, load_project
from corpick.settings.parsing import iter_setting_keys
from corpick.settings.schema import NeuralSettings, Settings
from corpick.settings.values import Limit

ROOT = Path(__file__).parents[2]
MINIMAL_PROJECT = """source = "en"\ntarget = "de"\nstore = "out/store"
[domain]\ntrain = "train.tsv"\ndev = "dev.tsv"\n[pool]\npaths = ["pool/*.tsv.gz"]\n"""


@pytest.fixture
def load_settings(tmp_path):
    def load_from_text(*overrides, text=MINIMAL_PROJECT, encoding="utf-8"):
        (tmp_path / "p.toml").write_text(text, encoding)
        return load_project(tmp_path / "p.toml", overrides).settings

    return load_from_text


def test_the_defaults_file_shows_every_setting_and_its_default(load_settings):
    text = (ROOT / "conf/defaults.toml").read_text()
    assert load_settings(text=text) == load_settings()
    table = tomllib.loads(re.sub(r"(?m)^# (\w+ = )", r"\1", text))
    documented_keys = {
        f"{name}.{key}" for name, value in table.items() if isinstance(value, dict) for key in value
    }
    assert documented_keys == {key for key in iter_setting_keys(Settings) if "." in key}


def test_a_str_subclass_in_a_spark_property_is_not_quoted():
    spark = {"spark.master": StrEnum("Master", ["local"]).local}
    project = load_project(tomllib.loads(MINIMAL_PROJECT) | {"spark": spark})
    assert project.settings.spark == {"spark.master": "local"}


def test_the_settings_page_names_every_setting():
    rows = re.findall(r"(?m)^\| `\[(\w+)]` \| (.*?) \|", (ROOT / "docs/settings.md").read_text())
    documented_keys = {
        f"{section}.{key}" for section, keys in rows for key in re.findall(r"`(\w+)`", keys)
    }
    assert documented_keys == {key for key in iter_setting_keys(Settings) if "." in key}


def test_every_setting_is_used_by_a_stage_and_every_stage_has_a_job(load_settings):
    stages = resolve_stages(load_settings(), "publish")
    used_keys = {setting for stage in stages for setting in stage.setting_keys}
    unused_keys = {
        key for key in iter_setting_keys(Settings) if not {key, key.split(".")[0]} & used_keys
    }
    neural_keys = {"select.judge", *iter_setting_keys(NeuralSettings, "neural.")}
    export_keys = "export.prompt", "export.system"
    assert unused_keys == {
        "store",
        "spark",
        "keep_runs",
        "column_order",  # is part of each file's fingerprint
        "select.max_drop",
        *neural_keys,
        *export_keys,
    }
    jobs = {
        re.search(r'run_job\("(\w+)"\)', path.read_text())[1] for path in ROOT.glob("jobs/*.py")
    }
    assert jobs == {stage.name for stage in stages}


def test_the_example_projects_load(load_settings):
    example_toml = (ROOT / "docs/walkthrough.md").read_text().split("```toml")[1].split("```")[0]
    assert load_settings(text=example_toml).pool.paths
    assert load_settings(text=(ROOT / "conf/thesis.toml").read_text()).select.gate == "no_worse"


def test_an_entry_is_a_path_a_list_or_a_table(load_settings):
    table = '{ path = "o.tsv", name = "old", encoding = "cp1252", columns = [2, 1] }'
    settings = load_settings(
        f'pool.paths=["a.tsv", ["b.en", "b.de"], {table}]',
        'domain.dev=["a", { path = ["b", "c"] }]',
    )
    assert settings.pool.paths == (
        Entry(("a.tsv",)),
        Entry(("b.en", "b.de")),
        Entry(("o.tsv",), "old", "cp1252", (2, 1)),
    )
    assert settings.domain.dev == (Entry(("a",)), Entry(("b", "c")))


def test_crlf_a_byte_order_mark_and_letter_case_are_accepted(load_settings):
    assert (
        load_settings(
            "select.metric=BLEU", text=MINIMAL_PROJECT.replace("\n", "\r\n"), encoding="utf-8-sig"
        )
        == load_settings()
    )


def test_spark_properties_keep_their_dots(load_settings):
    settings = load_settings(
        "spark.spark.ui.enabled=true", text=MINIMAL_PROJECT + "[spark]\nspark.task.cpus = 2"
    )
    assert settings.spark == {"spark.task.cpus": "2", "spark.ui.enabled": "true"}


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("10%", Limit(99)),
        ("0.5 %", Limit(4)),
        ("200,000 Pairs", Limit(200_000)),
        ("30 words", Limit(words=30)),
    ],
)
def test_a_size_converts_to_a_limit(text, limit):
    assert Size.from_text(text).to_limit(999) == limit


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("rank.metod=ced", "did you mean rank.method?"),
        ("budget=5%", "did you mean select.budget?"),
        ('pool.paths=[{ path = "a", colums = [1, 2] }]', "did you mean pool.paths.columns?"),
        ("rank.method=best", '"oov", "feature_decay" or "cynical", not "best"'),
        ("batch.range=0", 'batch.range must be "auto" or a number'),
        ("batch.range=nan", "batch.range must be"),
        ("select.budget=200000", "select.budget must be a size"),
        ("select.budget=200.000 pairs", "select.budget must be a size"),
        ("language_model.order=true", "language_model.order must be a whole number from 2 to 6"),
        ('domain.train={ path = "a", encoding = "latin-99" }', "latin-99"),
        ('domain.train=["a", "b", "c"]', "one file, or two"),
        pytest.param(f"select.max_drop={'9' * 1000}", "select.max_drop has too large", id="1000"),
        pytest.param(f"batch.weights=[0x{'f' * 5000}]", "batch.weights has too large", id="hex"),
        pytest.param(f"select.budget={'9' * 5000} pairs", "must be a size", id="size"),
        (f"decoder.beam={2**63}", "decoder.beam has too large"),
        ("source=English", "language code"),
        ("decoder.beam='7'", 'decoder.beam must be a whole number of at least 1, not "7"'),
        ("screen.markup=1", "screen.markup must be true or false, not 1"),
        ("store=''", 'store must be text in quotes, not ""'),
        ('store="a\\u0000"', "store must be text in quotes"),
        ("screen.rules=a.b", 'screen.rules must be "module:Class", not "a.b"'),
        ("domain.train=3", "domain.train must be a path, a list of two paths, or a table"),
        ("select=1", "select must be a table of settings, not 1"),
        ("rank", "key=value"),
    ],
)
def test_an_invalid_setting_is_named(load_settings, override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_settings(override)


def test_project_file_errors_report_their_location(load_settings):
    with pytest.raises(InputError, match=r"p\.toml: not valid TOML.*line 2"):
        load_settings(text='source = "en"\ntarget = de')
    with pytest.raises(InputError, match=r"p\.toml: the number in line 2 has thousands"):
        load_settings(text=f"batch.count = 4\nkeep_runs = {'9' * 5000}")
    with pytest.raises(InputError, match=r"pool\.paths is required"):
        load_settings(text=MINIMAL_PROJECT.split("[pool]")[0])
