"""Files that another library writes in each format are read back unchanged."""

import csv
import io
import json
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpick.io.parsing import lines, markup
from corpick.io.readers import base
from corpick.io.reading import read_text
from reading import COMPRESSORS, LANGUAGES, collect_rows, generate_random_pairs


def format_csv(pairs, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(pairs)
    return text.getvalue()


def format_jsonl(pairs):
    rows = (
        {"pair_id": "0f", "source": source, "target": target, "corpus": "c"}
        for source, target in pairs
    )
    return "\n".join(json.dumps(row, ensure_ascii=index % 2) for index, row in enumerate(rows))


def format_tmx(pairs):
    root = ElementTree.Element("tmx")
    body = ElementTree.SubElement(root, "body")
    for pair in pairs:
        unit = ElementTree.SubElement(body, "tu")
        for language, text in zip(LANGUAGES, pair, strict=True):
            variant = ElementTree.SubElement(unit, "tuv", {markup.XML_LANG: language})
            ElementTree.SubElement(variant, "seg").text = text
    return ElementTree.tostring(root, "unicode")


def fill_template(pairs, header, unit_template, footer):
    units = (unit_template.format(*map(escape, pair), id=index) for index, pair in enumerate(pairs))
    return "\n".join([header, *units, footer])


def format_xliff1(pairs):
    unit = "<trans-unit><source>{}</source><target>{}</target></trans-unit>"
    header = '<xliff><file source-language="en" target-language="de"><body>'
    return fill_template(pairs, header, unit, "</body></file></xliff>")


def format_xliff2(pairs):
    unit = "<unit><segment><source>{}</source><target>{}</target></segment></unit>"
    return fill_template(pairs, '<xliff srcLang="en" trgLang="de"><file>', unit, "</file></xliff>")


def format_wmt(pairs):
    source = fill_template(pairs, '<src lang="en">', '<seg id="{id}">{0}</seg>', "</src>")
    target = fill_template(pairs, '<ref lang="de">', '<seg id="{id}">{1}</seg>', "</ref>")
    return f"<dataset><doc>{source}{target}</doc></dataset>"


def format_po(pairs):
    catalogue = polib.POFile(wrapwidth=20)
    catalogue.metadata = {"Language": "de"}
    for index, (source, target) in enumerate(pairs):
        catalogue.append(polib.POEntry(msgid=source, msgstr=target, comment="note" * (index % 2)))
    return str(catalogue)


WRITERS = {
    "comma.csv": (format_csv, "\t\n\0"),
    "semicolon.csv": (lambda pairs: format_csv([LANGUAGES, *pairs], delimiter=";"), "\t\n"),
    "quoted.csv": (lambda pairs: format_csv(pairs, delimiter="\t", quoting=csv.QUOTE_ALL), "\t\r"),
    "c.jsonl": (format_jsonl, "\t\r\n\0"),
    "c.tmx": (format_tmx, "\t\n"),
    "one.xlf": (format_xliff1, "\t"),
    "two.xlf": (format_xliff2, "\t"),
    "c.xml": (format_wmt, "\t"),
    "c.po": (format_po, "\t\r\n\f"),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 997)
    monkeypatch.setattr(markup, "_BLOCK_CHARACTERS", 499)
    monkeypatch.setattr(base, "_BATCH_ROWS", 77)


def assert_rows_equal(rows, pairs):
    assert [row[1:] for row in rows] == [(*pair, None) for pair in pairs]
    line_numbers = [row[0] for row in rows]
    assert line_numbers == sorted(set(line_numbers))


@pytest.mark.parametrize("name", WRITERS)
def test_text_formats_round_trip_in_every_encoding_and_compression(read_corpus, name):
    format_pairs, extra_characters = WRITERS[name]
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
    for seed, (extension, encoding) in enumerate(zip(COMPRESSORS, encodings, strict=True)):
        pairs = generate_random_pairs(seed, extra_characters)
        compressed_data = COMPRESSORS[extension](format_pairs(pairs).encode(encoding))
        assert_rows_equal(read_corpus({f"{name}.{extension}": compressed_data}), pairs)


@pytest.mark.parametrize("name", WRITERS)
def test_an_undecodable_byte_rejects_only_its_row(read_corpus, name):
    pairs = [("door", "Tür"), ("bad", "STRAY"), ("yes", "ja")]
    rows = read_corpus({name: WRITERS[name][0](pairs).encode().replace(b"STRAY", b"a\xfcb")})
    assert [row[2:] for row in rows] == [("Tür", None), ("a\ufffdb", "undecodable"), ("ja", None)]


@pytest.mark.parametrize("name", WRITERS)
def test_either_side_is_readable_as_monolingual_text(write_corpus, name):
    text = WRITERS[name][0]([LANGUAGES] * name.endswith("a.csv") + [("yes", "ja"), ("no", "")])
    file = write_corpus({name: text}, columns=(1, 2) if name == "quoted.csv" else None)
    sides = [collect_rows(read_text(file, LANGUAGES, side)) for side in ("source", "target")]
    assert [row[1:] for row in sides[0]] == [("yes", None), ("no", None)]
    assert [row[2] for row in sides[1]] == [None, "empty_side"]
    assert sides[1][0][1] == "ja"


def test_sgml_round_trips(read_corpus):
    pairs = generate_random_pairs(1, "\t")
    files = {
        f"c.{language}.sgm": fill_template(
            pairs, "<doc>", f'<seg id="{{id}}">{{{index}}}</seg>', "</doc>"
        )
        for index, language in enumerate(LANGUAGES)
    }
    assert_rows_equal(read_corpus(files), pairs)


@pytest.mark.parametrize("data_type", [pa.string(), pa.large_string(), pa.binary()])
def test_parquet_round_trips(read_corpus, data_type):
    pairs = generate_random_pairs(1, "\t\r\n\0")
    source, target = (pa.array(side, data_type) for side in zip(*pairs, strict=True))
    columns = {"score": range(300), "target": target.dictionary_encode(), "source": source}
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=70)
    assert_rows_equal(read_corpus({"c.parquet": file.getvalue()}), pairs)
