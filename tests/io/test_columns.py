"""The ranking column's values have the line numbers of their pairs, in every format."""

import json
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.extras.collection import parse_numbers, require_column
from corpick.io.reading import read_pairs
from corpick.settings import Entry
from reading import read_column

LANGUAGES = "en", "de"
NESTED_ROWS = [
    {"en": "one", "de": "eins", "scores": {"qe": 0.5}},
    {"en": "none", "de": "keins", "scores": {"qe": None}},
    {"en": "two", "de": "zwei", "scores": {"qe": -2}},
]


def read_values_by_source(path, name="qe"):
    [file] = resolve_entries([Entry((path.name,))], path.parent)
    require_column(path.name, name, read_pairs(file.with_extra_columns(name), LANGUAGES))
    values = pa.Table.from_batches(read_column(file, LANGUAGES, name))
    value_by_line = dict(
        zip(values["line"].to_pylist(), parse_numbers(values["value"]), strict=True)
    )
    rows = (row for batch in read_pairs(file, LANGUAGES) for row in batch.to_pylist())
    value_by_source = {
        row["source"]: value_by_line[row["line"]] for row in rows if not row["reason"]
    }
    return {
        source: None if math.isnan(value) else value for source, value in value_by_source.items()
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "qe\ten\tde\n0.5\tone\teins\n\tnone\tkeins\nstray\n-2\ttwo\tzwei\n"),
        ("a.tsv", "\ufeffTitle\r\nen\tde\tQE\r\none\teins\t.5\r\nnone\tkeins\t\r\ntwo\tzwei\t-2"),
        ("a.csv", 'id;en;de;qe\n1;one;"ei\nns"; 5e-1\n\n2;none;keins\n3;two;zwei;"-2"\n'),
        ("a.jsonl", "\n{broken\n".join(map(json.dumps, NESTED_ROWS))),
    ],
)
def test_text_formats_give_the_column_as_numbers(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_values_by_source(tmp_path / name) == {"one": 0.5, "none": None, "two": -2}


def test_parquet_parts_may_differ_in_the_columns_type(tmp_path):
    (directory := tmp_path / "a.parquet").mkdir()
    columns = [pa.array([0.1], pa.float32()), [7], [Decimal("1.25")], ["3"], [None], [[1]], [True]]
    for index, column in enumerate(columns):
        rows = pa.table({"en": [f"row {index}"], "de": ["x"], "qe": column})
        pq.write_table(rows, directory / f"part-{index}.parquet")
    assert list(read_values_by_source(directory).values()) == [0.1, 7, 1.25, 3, None, None, None]
    pq.write_table(pa.Table.from_pylist(NESTED_ROWS), tmp_path / "b.parquet")
    assert read_values_by_source(tmp_path / "b.parquet", "scores.qe") == {
        "one": 0.5,
        "none": None,
        "two": -2,
    }
    with pytest.raises(InputError, match=r"one column size in every corpus.*has en, de, scores.qe"):
        read_values_by_source(tmp_path / "b.parquet", "size")


@pytest.mark.parametrize(
    ("name", "text", "listed_columns"),
    [
        ("a.tsv", "one\teins\n", "no named columns"),
        ("a.csv", "en,de,qe,qe\none,eins,1,2\n", "en, de, qe, qe"),
        ("a.jsonl", '{"en": "one", "de": "eins"}', "en, de"),
        ("a.po", 'msgid "one"\nmsgstr "eins"\n', "no named columns"),
    ],
)
def test_the_missing_column_error_lists_the_available_columns(tmp_path, name, text, listed_columns):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .* and this one has {listed_columns}\\."):
        read_values_by_source(tmp_path / name)


def test_ambiguous_and_non_numeric_texts_parse_as_nan():
    texts = ["+1.", " 1E3 ", "−12.5", "１２"]
    texts += ["0,75", "1,234", "nan", "inf", "0x10", "1_0", "85%", "", None]
    numbers = parse_numbers(pa.chunked_array([texts]))
    assert list(numbers[:4]) == [1, 1000, -12.5, 12] and all(map(math.isnan, numbers[4:]))
