"""Extra columns align with their rows in every format, with a type independent of batching."""

import datetime as dt
import json
import random
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from corpick.io.discovery.files import resolve_entries
from corpick.io.extras.collection import collect_extra_columns
from corpick.io.extras.projection import get_extra_key
from corpick.io.extras.types import (
    cast_column,
    cast_for_delta,
    find_common_type,
    infer_type,
    to_unquoted_cells,
)
from corpick.io.reading import read_pairs
from corpick.settings import Entry
from corpick.store.extras import resolve_kept_names
from corpick.store.stage_results import CorpusMetadata, ExtrasMetadata

ROWS = [
    {"en": "one", "de": "eins", "qe": 0.5, "code": "007", "n": 3, "ok": True},
    {"en": "none", "de": "keins", "qe": None, "code": "12", "n": None, "ok": None},
    {"en": "two", "de": "zwei", "qe": -2.0, "code": None, "n": -4, "ok": False},
]
NAMES = "qe", "code", "n", "ok"


def read_typed_rows(path, *names, **options):
    [file] = resolve_entries([Entry((path.name,), keep=names, **options)], path.parent)
    batches = list(read_pairs(file, ("en", "de")))
    extras = collect_extra_columns(batches)
    keys = {name: get_extra_key(name) for name in names}
    columns = {name: extras[key] for name, key in keys.items() if key in extras.column_names}
    typed_columns = {
        name: cast_column(column, infer_type(column)) for name, column in columns.items()
    }
    pairs = (row for rows in batches for row in rows.to_pylist())
    return [
        {"en": pair["source"], "de": pair["target"]} | row
        for pair, row in zip(pairs, pa.table(typed_columns).to_pylist(), strict=True)
        if not pair["reason"]
    ]


def format_cells(row):
    return ["" if value is None else str(value) for value in row.values()]


def write_delimited(path, separator, quote=""):
    rows = [
        list(ROWS[0]),
        ["stray"],
        *map(format_cells, ROWS),
        ["blank", "", "high", "x", "y", "z"],
    ]
    lines = (separator.join(quote + cell + quote for cell in row) for row in rows)
    path.write_text("\n".join(lines) + "\n")


def write_excel(path):
    workbook = openpyxl.Workbook()
    for sheet, rows, step in (
        (workbook.active, ROWS[:1], 1),
        (workbook.create_sheet(), ROWS[1:], -1),
    ):
        for row in [list(ROWS[0]), *(list(row.values()) for row in rows)]:
            sheet.append(row[::step])
    workbook.save(path)


def write_tmx(path):
    def format_unit(row):
        present_names = (name for name in NAMES if row[name] is not None)
        properties = "".join(f'<prop type="x-{name}">{row[name]}</prop>' for name in present_names)
        sides = "".join(
            f'<tuv xml:lang="{tag}"><seg>{row[tag]}</seg></tuv>' for tag in ("en", "de")
        )
        return f"<tu>{properties}{sides}</tu>"

    path.write_text(f"<tmx><body>{''.join(map(format_unit, ROWS))}</body></tmx>")


WRITERS = {
    "a.tsv": lambda path: write_delimited(path, "\t"),
    "quoted.tsv": lambda path: write_delimited(path, "\t", '"'),
    "a.csv": lambda path: write_delimited(path, ";"),
    "a.jsonl": lambda path: path.write_text("\n{broken\n".join(map(json.dumps, ROWS))),
    "a.xlsx": write_excel,
    "a.tmx": write_tmx,
    "a.parquet": lambda path: pq.write_table(pa.Table.from_pylist(ROWS), path),
    "delta": lambda path: write_deltalake(path, pa.Table.from_pylist(ROWS), partition_by="n"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_values_and_types(tmp_path, name):
    WRITERS[name](tmp_path / name)
    rows = read_typed_rows(tmp_path / name, *NAMES, "absent")
    assert sorted(map(repr, rows)) == sorted(map(repr, ROWS))


def test_swapping_the_sides_of_tmx_keeps_its_properties(tmp_path):
    write_tmx(tmp_path / "a.tmx")
    assert read_typed_rows(tmp_path / "a.tmx", "n", columns=(2, 1))[0] == {
        "en": "eins",
        "de": "one",
        "n": 3,
    }


def test_a_table_with_no_header_numbers_its_columns(tmp_path):
    (tmp_path / "a.tsv").write_text("1.5\tthe house\tdas Haus\n" * 3)
    assert [row["column_1"] for row in read_typed_rows(tmp_path / "a.tsv", "column_1")] == [1.5] * 3


def test_json_strings_stay_text_and_a_field_may_first_appear_in_a_later_batch(tmp_path):
    last_line = '{"en": "a", "de": "b", "id": "12", "m": {"qe": NaN, "tags": [1.50, "ä"]}}'
    (tmp_path / "a.jsonl").write_text('{"en": "a", "de": "b"}\n' * 9000 + last_line)
    row = read_typed_rows(tmp_path / "a.jsonl", "id", "m.qe", "tags")[-1]
    assert row == {"en": "a", "de": "b", "id": "12", "m.qe": None, "tags": '[1.50, "ä"]'}


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1", " -2 ", "", "N/A"], [1, -2, None, None]),
        (["1", ".5", "2e-3", "nan"], [1.0, 0.5, 0.002, None]),
        (["TRUE", "false"], [True, False]),
        *(([text, "1.50", "NA"],) * 2 for text in ("007", "+49", "0,5", "9" * 19, "1e999")),
    ],
)
def test_a_column_is_numeric_only_if_all_its_values_are_unambiguous_numbers(texts, values):
    column = to_unquoted_cells(pa.array(texts))
    assert repr(cast_column(column, infer_type(column)).to_pylist()) == repr(values)


def test_the_inferred_type_does_not_depend_on_batch_boundaries():
    rng = random.Random(1)
    for _ in range(200):
        texts = rng.choices(["1", "2.5", "", "NA", "true", "07"], k=rng.randint(2, 4))
        column, split_index = to_unquoted_cells(pa.array(texts)), rng.randrange(len(texts))
        part_types = infer_type(column[split_index:]), infer_type(column[:split_index])
        assert find_common_type(part_types) == infer_type(column)


def test_unsupported_types_are_cast_to_the_closest_delta_type():
    timestamp = dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC)
    cases = [
        (pa.array([2**64 - 1], pa.uint64()), Decimal(2**64 - 1)),
        (pa.array(["a"]).dictionary_encode(), "a"),
        (pa.array([timestamp], pa.timestamp("ns", "Asia/Tokyo")), timestamp),
        (pa.array([[255]], pa.large_list(pa.uint8())), [255]),
        (pa.array([dt.time(3)], pa.time32("s")), "03:00:00"),
        (pa.array([b"a\xff"]).view(pa.string()), "a\\xff"),
    ]
    for column, expected in cases:
        assert cast_for_delta(column)[0].as_py() == expected


def test_a_kept_column_with_a_reserved_name_gets_a_prefix():
    kept_names = ["Score", "kept_score", "corpus", "licence", "url", "URL"]
    corpus = CorpusMetadata(
        "", [], None, extras=ExtrasMetadata(kept_names, "corpus", "licence", "", [], [], {})
    )
    expected = {"kept_kept_Score": "Score", "kept_score": "kept_score", "url": "url"}
    assert resolve_kept_names([corpus]) == expected
