"""Each export format is read back with the values that were written."""

import bz2
import gzip
import json
import lzma
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lxml import etree

from corpick.cli.interface import EXPORT_FORMATS
from corpick.errors import InputError
from corpick.export import request
from corpick.io.discovery.files import resolve_entries
from corpick.io.reading import read_pairs
from corpick.io.writers.base import EXPORT_SCHEMA, WriterOptions
from corpick.io.writers.pairs import WRITERS, get_output_paths, write_pairs
from corpick.settings import Entry
from corpick.settings.schema import ExportSettings
from reading import collect_rows, generate_random_pairs

LANGUAGES = ("en", "pt_BR")
OPTIONS = WriterOptions(LANGUAGES, **vars(ExportSettings()))
FRAGMENTS = [
    *"ab ä語😀\"'\\&<>=\t\n\r\x85\u2028\u2029\x7f",
    "\r\n",
    "]]>",
    "</seg>",
    "&amp;",
    "<!--",
]
INVALID_XML_CHARACTERS = [*"\0\x01\x0b\x0c\x1b\x1c\ufffe\uffff"]


def generate_rows(fragments, count=300):
    rng = random.Random(1)
    return [
        {
            name: "".join(rng.choices(fragments, k=rng.randint(1, 8)))
            for name in EXPORT_SCHEMA.names[1:6]
        }
        | {"pair_id": f"{index:032x}", "line": index + 1, "score": rng.gauss(0, 3)}
        | {"batch": rng.choice([None, 0, 3]), "weight": 0.5}
        for index in range(count)
    ]


def write_rows(rows, format_name, path):
    paths = get_output_paths(format_name, path, LANGUAGES)
    batches = pa.Table.from_pylist(rows, EXPORT_SCHEMA).to_batches(70)
    return paths, write_pairs(batches, format_name, paths, OPTIONS)


def replace_line_breaks(text):
    return " ".join(f"{text}.".replace("\t", " ").splitlines())[:-1]


def test_the_command_offers_every_writer():
    assert request.FORMATS == EXPORT_FORMATS


@pytest.mark.parametrize("format_name", ["tsv", "moses", "jsonl", "tmx", "parquet", "huggingface"])
def test_written_pairs_are_read_back_unchanged(tmp_path, format_name):
    pairs = generate_random_pairs(
        3, extra_characters="" if format_name in ("tsv", "moses") else "\t\n\r"
    )
    if format_name in ("tsv", "moses"):
        pairs = [tuple(map(replace_line_breaks, pair)) for pair in pairs]
    rows = [
        row | {"source": source, "target": target}
        for row, (source, target) in zip(generate_rows(FRAGMENTS), pairs, strict=True)
    ]
    write_rows(
        rows,
        format_name,
        tmp_path
        / (
            "out"
            if format_name == "moses"
            else f"out.{format_name}".replace("huggingface", "jsonl")
        ),
    )
    [file] = resolve_entries([Entry((".",))], tmp_path)
    assert [row[1:3] for row in collect_rows(read_pairs(file, LANGUAGES))] == pairs


def test_jsonl_and_parquet_keep_every_value(tmp_path):
    rows = generate_rows(FRAGMENTS + INVALID_XML_CHARACTERS)
    write_rows(rows, "jsonl", tmp_path / "a")
    write_rows(rows, "parquet", tmp_path / "b")
    assert list(map(json.loads, (tmp_path / "a").read_text().splitlines())) == rows
    assert pq.read_table(tmp_path / "b").to_pylist() == rows


def test_line_formats_change_only_tabs_and_line_breaks(tmp_path):
    rows = generate_rows(FRAGMENTS + INVALID_XML_CHARACTERS)
    expected = [
        (replace_line_breaks(row["source"]), replace_line_breaks(row["target"])) for row in rows
    ]
    write_rows(rows, "tsv", tmp_path / "a")
    lines = (tmp_path / "a").read_text().splitlines()
    assert [tuple(line.split("\t")) for line in lines] == expected
    paths, _ = write_rows(rows, "moses", tmp_path / "v1.2")
    assert [path.name for path in paths] == ["v1.2.en", "v1.2.pt_BR"]
    assert list(zip(*(path.read_text().splitlines() for path in paths), strict=True)) == expected


def test_tmx_keeps_text_and_origins(tmp_path):
    rows = generate_rows(FRAGMENTS)
    assert write_rows(rows, "tmx", tmp_path / "a")[1] is None
    for unit, row in zip(etree.parse(tmp_path / "a").iter("tu"), rows, strict=True):
        assert unit.xpath("tuv/@xml:lang") == ["en", "pt-BR"]
        assert [segment.text for segment in unit.iter("seg")] == [row["source"], row["target"]]
        assert unit.get("tuid") == row["pair_id"]
        property_names = set(row) - {"pair_id", "source", "target"}
        assert {element.get("type"): element.text for element in unit.iter("prop")} == {
            f"x-{name}": str(row[name]) for name in property_names if row[name] is not None
        }


def test_invalid_xml_characters_are_reported_and_kept_in_a_property(tmp_path):
    rows = generate_rows(FRAGMENTS * 4 + INVALID_XML_CHARACTERS)
    _, warning = write_rows(rows, "tmx", tmp_path / "a")
    tree = etree.parse(tmp_path / "a")
    for unit, row in zip(tree.iter("tu"), rows, strict=True):
        original_texts = json.loads(unit.findtext("prop[@type='x-exact']", "{}"))
        for side, segment in zip(("source", "target"), unit.iter("seg"), strict=True):
            assert original_texts.get(side, segment.text) == row[side]
            assert segment.text == "".join(
                " " if character in INVALID_XML_CHARACTERS else character for character in row[side]
            )
    affected_count = len(tree.xpath("//prop[@type='x-exact']"))
    assert affected_count > 20 and f" {affected_count} of the pairs" in warning


@pytest.mark.parametrize(
    ("suffix", "open_file"),
    [(".GZ", gzip.open), (".bz2", bz2.open), (".xz", lzma.open), (".zst", pa.input_stream)],
)
def test_the_suffix_selects_the_compression(tmp_path, suffix, open_file):
    rows = generate_rows(FRAGMENTS, 20)
    uncompressed_paths, _ = write_rows(rows, "moses", tmp_path / "a")
    write_rows(rows, "moses", tmp_path / f"a{suffix}")
    for path in uncompressed_paths:
        with open_file(f"{path}{suffix}") as file:
            assert file.read() == path.read_bytes()
    with pytest.raises(InputError, match="compressed inside"):
        write_rows(rows, "parquet", tmp_path / f"a{suffix}")


def test_extra_columns_follow_the_fixed_columns(tmp_path):
    rows = [row | {'q"e': 0.25} for row in generate_rows(FRAGMENTS, 3)]
    schema = EXPORT_SCHEMA.append(pa.field('q"e', pa.float32()))
    batches = pa.Table.from_pylist(rows, schema).to_batches()
    for format_name in WRITERS.keys() - {"moses"}:
        write_pairs(
            batches, format_name, [tmp_path / format_name], WriterOptions(LANGUAGES, schema)
        )
    assert pq.read_table(tmp_path / "parquet").to_pylist() == rows
    assert etree.parse(tmp_path / "tmx").xpath("""//prop[@type='x-q"e']/text()""") == ["0.25"] * 3
    for format_name in ("jsonl", "huggingface"):
        first_row = json.loads((tmp_path / format_name).read_text().splitlines()[0])
        assert list(first_row.items())[-1] == ('q"e', 0.25)


def test_an_empty_export_is_a_valid_file(tmp_path):
    for format_name in WRITERS:
        write_rows([], format_name, tmp_path / format_name)
    assert all((tmp_path / name).read_bytes() == b"" for name in ("tsv", "jsonl", "moses.en"))
    assert pq.read_table(tmp_path / "parquet") == EXPORT_SCHEMA.empty_table()
    assert len(etree.parse(tmp_path / "tmx").find("body")) == 0
