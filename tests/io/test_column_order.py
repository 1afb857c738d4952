"""With `column_order`, swapping `source` and `target` gives the same pairs with swapped sides."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.reading import read_pairs, read_text
from corpick.io.sample_checks import check_first_rows
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.shared_pool import create_shared_inputs
from corpick.settings import Entry, load_project
from reading import collect_rows, read_column

EN = "The weather was so bad that we stayed at home all day."
DE = "Das Wetter war so schlecht, dass wir den ganzen Tag zu Hause blieben."
PO = f'msgid "{EN}"\nmsgstr "{DE}"\n'
CHAT = {"messages": [{"role": "user", "content": EN}, {"role": "assistant", "content": DE}]}
UNIT = f"<trans-unit><source>{EN}</source><target>{DE}</target></trans-unit>"
VARIANTS = f"<tuv lang='de'><seg>{DE}</seg></tuv><tuv lang='en'><seg>{EN}</seg></tuv>"
UNLABELLED_FILES = [
    {"c.tsv": f"{EN}\t{DE}"},
    {"c.tsv": f"0.5\t{EN}\t{DE}"},
    {"c.csv": f"target;source\n{DE};{EN}"},
    {"c.jsonl": json.dumps({"source": EN, "target": DE})},
    {"c.jsonl": json.dumps(CHAT)},
    {"c.parquet": {"src": [EN], "tgt": [DE]}},
    {"c.po": PO},
    {"c.xlf": f"<xliff><file><body>{UNIT}</body></file></xliff>"},
    {"c.src": EN, "c.tgt": DE},
]
LABELLED_FILES = [
    {"c.tsv": f"de\ten\n{DE}\t{EN}"},
    {"c.tsv": f"source\ttarget\tsrc_lang\ttgt_lang\n{DE}\t{EN}\tde\ten"},
    {"c.de-en.tsv": f"0.5\t{DE}\t{EN}"},
    {"c.parquet": {"de": [DE], "en": [EN]}},
    {"c.po": f'msgid ""\nmsgstr "Language: de\\n"\n\n{PO}'},
    {"c.tmx": f"<tmx><tu>{VARIANTS}</tu></tmx>"},
    {"c.de": DE, "c.en": EN},
]


def write_files(directory, files):
    directory.mkdir(exist_ok=True)
    for name, contents in files.items():
        if isinstance(contents, dict):
            pq.write_table(pa.table(contents), directory / name)
        else:
            (directory / name).write_text(contents)


def read_swapped_pairs(directory, path=(".",), columns=None):
    [file] = resolve_entries([Entry(path, columns=columns)], directory, target_first=True)
    return [row[1:3] for row in collect_rows(read_pairs(file, ("de", "en")))]


@pytest.mark.parametrize("files", UNLABELLED_FILES + LABELLED_FILES)
def test_column_order_swaps_the_sides_in_every_format(tmp_path, files):
    write_files(tmp_path, files)
    assert read_swapped_pairs(tmp_path) == [(DE, EN)]
    [file] = resolve_entries([Entry((".",))], tmp_path)
    default_order_pairs = [row[1:3] for row in collect_rows(read_pairs(file, ("de", "en")))]
    assert default_order_pairs == [(DE, EN) if files in LABELLED_FILES else (EN, DE)]


@pytest.mark.parametrize("names", [("a", "b"), ("a.en", "b.de"), ("b.de", "a.en")])
def test_language_suffixes_of_two_files_override_column_order(tmp_path, names):
    write_files(tmp_path, {name: EN if name[0] == "a" else DE for name in names})
    assert read_swapped_pairs(tmp_path, names) == [(DE, EN)]


def test_the_columns_setting_overrides_column_order(tmp_path):
    write_files(tmp_path, {"c.tsv": f"{DE}\t{EN}"})
    assert read_swapped_pairs(tmp_path, columns=(1, 2)) == [(DE, EN)]


def test_column_order_applies_to_extra_columns_and_monolingual_text(tmp_path):
    write_files(tmp_path, {"c.csv": f"source;de;qe\n{EN};{DE};0.5", "c.po": PO})
    table, catalogue = (
        resolve_entries([Entry((name,))], tmp_path, target_first=True)[0]
        for name in ("c.csv", "c.po")
    )
    assert collect_rows(read_column(table, ("de", "en"), "qe")) == [(2, "0.5")]
    assert collect_rows(read_text(catalogue, ("de", "en"), "source")) == [(1, DE, None)]


def test_the_swapped_sides_warning_names_column_order(tmp_path):
    write_files(tmp_path, {"c.tsv": f"{EN}\t{DE}"})
    paths = (str(tmp_path / "c.tsv"),)
    default_file, reversed_file = (
        CorpusFile(paths, "c", "utf-8", None, backwards=is_reversed)
        for is_reversed in (False, True)
    )
    assert 'column_order = ["en", "de"]' in check_first_rows(default_file, ("de", "en"))
    assert check_first_rows(reversed_file, ("de", "en")) is None
    warning = check_first_rows(reversed_file, ("en", "de"))
    assert 'column_order = ["en", "de"]' in warning and "columns = [1, 2]" in warning


def build_project(source, target, order):
    domain = {"train": "train.tsv", "dev": "dev.tsv"}
    settings = {
        "store": "store",
        "domain": domain,
        "pool": {"paths": ["pool.tsv"], "shared": "shared"},
    }
    return load_project({"source": source, "target": target, "column_order": order, **settings})


def test_column_order_affects_the_domain_the_pool_and_their_fingerprints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"train.tsv": "a1\tb2", "dev.tsv": "yes\tja", "pool.tsv": "no\tnein"})
    default_inputs, same_order_inputs, reversed_inputs = (
        Inputs(build_project("de", "en", order)) for order in (None, ["de", "en"], ["en", "de"])
    )
    assert reversed_inputs.domain.train["source"].to_pylist() == ["b2"]
    assert reversed_inputs.domain.dev[0]["source"].to_pylist() == ["ja"]
    for get_state in (
        lambda inputs: inputs.pool_state,
        lambda inputs: create_shared_inputs(inputs).pool_state,
        lambda inputs: inputs.get_setting_state("domain.train"),
    ):
        assert (
            get_state(default_inputs) == get_state(same_order_inputs) != get_state(reversed_inputs)
        )


def test_column_order_must_name_the_two_languages():
    assert build_project("de-AT", "en", ["EN", "deu"]).is_target_first
    assert build_project("en-US", "en-GB", ["en_gb", "en_us"]).is_target_first
    for order in (["en"], ["en", "fr"], ["en", "en"], ["en", "de", "fr"]):
        with pytest.raises(InputError, match=r'column_order must be \["en", "de"\] or'):
            build_project("en", "de", order)
