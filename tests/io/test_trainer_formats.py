"""The formats for trainers, as the trainers' libraries read them."""

import datetime as dt
import json
import os
import random
import re
import subprocess
import sys
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest

from corpick.errors import InputError
from corpick.io.writers.base import EXPORT_SCHEMA, WriterOptions
from corpick.io.writers.directories import write_directory
from corpick.io.writers.json_lines import get_language_name
from corpick.settings import load_project
from corpick.settings.schema import ExportSettings

OPTIONS = WriterOptions(("en", "pt_BR"), **vars(ExportSettings()))
FRAGMENTS = [
    *"ab ä語😀\"'\\\t\n\r\0\x0b\x1c\x85\u2028",
    "\r\n",
    "{text}",
    "{target_language}",
    "{0}",
    "\\1",
]
OPUSTRAINER = Path(sys.prefix, "opustrainer")  # where `make test` installs it


def generate_pairs(name, count):
    rng = random.Random(name)
    return [
        (
            f"{name} {index} " + "".join(rng.choices(FRAGMENTS, k=5)),
            "".join(rng.choices(FRAGMENTS, k=5)),
        )
        for index in range(count)
    ]


def build_batches(pairs):
    rows = [{"source": source, "target": target} for source, target in pairs]
    return pa.Table.from_pylist(rows).to_batches(70) if rows else []


def write_dataset(format_name, directory, domain, pool, options=OPTIONS, **held_out):
    held_out = {use: build_batches(pairs) for use, pairs in held_out.items()}
    directory.mkdir(exist_ok=True)
    return write_directory(
        format_name, directory, (build_batches(domain), build_batches(pool)), held_out, options
    )


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)  # disables telemetry
    return lambda *arguments, **keywords: datasets.load_dataset(
        *arguments, cache_dir=tmp_path / "cache", **keywords
    )


def test_datasets_loads_the_splits_of_huggingface(tmp_path, load_dataset):
    domain, pool, dev, test = (
        generate_pairs("domain", 30),
        generate_pairs("pool", 200),
        generate_pairs("dev", 9),
        generate_pairs("test", 8),
    )
    train_path, *_ = write_dataset(
        "huggingface", tmp_path / "out", domain, pool, dev=dev, test=test
    )
    pairs_by_split = {
        name: [(row["en"], row["pt"]) for row in split["translation"]]
        for name, split in load_dataset(str(tmp_path / "out")).items()
    }
    assert pairs_by_split == {"train": domain + pool, "validation": dev, "test": test}
    assert load_dataset("json", data_files=str(train_path))["train"].column_names == ["translation"]


def test_datasets_loads_kept_columns_that_the_first_rows_lack(tmp_path, load_dataset):
    values = {
        "url": "https://example.org",
        "größe: x": 0.5,
        "count": 3,
        "checked": True,
        "day": dt.date(2020, 1, 2),
        "seen": dt.datetime(2020, 1, 2, 3, 4, 5, 6, dt.UTC),
        "tags": ["a", "b"],
        "scores": {"qe": 0.25},
    }
    extras = pa.Table.from_pylist([dict.fromkeys(values), values])
    extras = extras.append_column("price", pa.array([None, Decimal("1.50")]))
    extras = extras.append_column(
        "by", pa.array([None, [("a", 1)]], pa.map_(pa.string(), pa.int64()))
    )
    options = WriterOptions(OPTIONS.languages, pa.schema([*EXPORT_SCHEMA, *extras.schema]))
    rows = extras.append_column("source", [["a", "b"]]).append_column("target", [["c", "d"]])
    domain, pool = rows.take([0] * 500).to_batches(), rows[1:].to_batches()
    (tmp_path / "out").mkdir()
    write_directory("huggingface", tmp_path / "out", (domain, pool), {"dev": domain}, options)
    dataset = load_dataset(str(tmp_path / "out"), chunksize=20_000)["train"]
    expected = values | {"price": "1.50", "by": [["a", 1]], "translation": {"en": "b", "pt": "d"}}
    assert len(dataset) == 501 and dataset[500] == expected and dataset[0]["url"] is None


def test_two_varieties_of_a_language_have_a_key_each(tmp_path):
    [file] = write_dataset(
        "huggingface",
        tmp_path,
        [("a", "b")],
        [],
        WriterOptions(("en_US", "en_GB")),
    )
    assert json.loads(file.read_text()) == {"translation": {"en-US": "a", "en-GB": "b"}}
    with pytest.raises(InputError, match="Both sides"):
        write_dataset(
            "huggingface",
            tmp_path,
            [("a", "b")],
            [],
            WriterOptions(("en", "en")),
        )


def test_datasets_loads_conversations_whose_text_is_unchanged(tmp_path, load_dataset):
    settings = ExportSettings("{source_language}: <{text}> {0} {{x}}", "Into {target_language}.")
    write_dataset(
        "chat",
        tmp_path / "out",
        [],
        generate_pairs("pool", 200),
        WriterOptions(OPTIONS.languages, **vars(settings)),
    )
    assert load_dataset(str(tmp_path / "out"))["train"].to_list() == [
        {
            "messages": [
                {"role": "system", "content": "Into Portuguese (Brazil)."},
                {"role": "user", "content": "English: <" + source + "> {0} {{x}}"},
                {"role": "assistant", "content": target},
            ]
        }
        for source, target in generate_pairs("pool", 200)
    ]


def test_documented_examples_match_the_output(tmp_path):
    page = (Path(__file__).parents[2] / "docs/exporting.md").read_text()
    pair, options = (
        ("Save the file.", "Speichere die Datei."),
        WriterOptions(("en", "de"), **vars(ExportSettings())),
    )
    for format_name, line in zip(
        ("chat", "huggingface"), re.findall("```json\n(.*)", page), strict=True
    ):
        [file] = write_dataset(format_name, tmp_path / format_name, [pair], [], options)
        assert json.loads(file.read_text()) == json.loads(line)


def test_languages_have_their_english_names():
    names = {"DE": "German", "deu": "German", "he": "Hebrew", "zh-Hant": "Chinese (Traditional)"}
    names |= {"es-419": "Spanish (Latin America)", "ckb": "Central Kurdish", "qaa": "qaa"}
    names |= {"eng_Latn": "English", "arb_Arab": "Arabic", "iw": "Hebrew"}
    assert {tag: get_language_name(tag) for tag in names} == names


@pytest.mark.parametrize(
    ("export", "message"),
    [({"prompt": "Translate:"}, "needs {text}"), ({"system": "{target}"}, "{target} is not one")],
)
def test_an_invalid_prompt_is_refused(export, message):
    project = {"source": "en", "target": "de", "store": "store", "export": export}
    with pytest.raises(InputError, match=re.escape(message)):
        load_project(project | {"domain": {"train": "a.tsv"}, "pool": {"paths": "b.tsv"}})


@pytest.mark.skipif(not OPUSTRAINER.exists(), reason="`make test` installs OpusTrainer")
@pytest.mark.parametrize(("domain_count", "pool_count"), [(290, 710), (0, 403)])
def test_opustrainer_stages_run_from_general_to_in_domain_and_cover_every_pair(
    tmp_path, domain_count, pool_count
):
    parts = generate_pairs("domain", domain_count), generate_pairs("pool", pool_count)
    write_dataset("opustrainer", tmp_path / "a b", *parts, dev=generate_pairs("dev", 3))
    command = [sys.executable, "-m", "opustrainer", "--config", tmp_path / "a b/config.yml"]
    environment = os.environ | {"PYTHONPATH": str(OPUSTRAINER)}
    process = subprocess.run(
        [*command, "--workers=0"], capture_output=True, env=environment, check=True
    )
    stages = re.findall(r'Starting stage: "(\w+)"', process.stderr.decode())
    assert stages == ["broad", "near", "close", "domain"][: 4 if domain_count else 3]
    assert b"WARNING" not in process.stderr
    output_pairs = [tuple(line.split("\t")) for line in process.stdout.decode().splitlines()]
    expected = [
        tuple(" ".join(f"{side}.".replace("\t", " ").splitlines())[:-1] for side in pair)
        for part in parts
        for pair in part
    ]
    assert set(output_pairs) == set(expected)
    last_indexes = {pair: index for index, pair in enumerate(output_pairs)}
    boundaries = [
        0,
        domain_count,
        domain_count + -(-pool_count // 4),
        domain_count + -(-pool_count // 2),
        domain_count + pool_count,
    ]
    end_indices = [
        max(map(last_indexes.get, expected[start:stop]))
        for start, stop in pairwise(boundaries)
        if start < stop
    ]
    assert end_indices == sorted(end_indices, reverse=True) and all(
        later_index - earlier_index >= 90 for later_index, earlier_index in pairwise(end_indices)
    )
