"""Extra columns and `pool.where` in a run. Expected values derive from the input rows."""

import datetime as dt
import json
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from lxml import etree

import corpick
import toy
from corpick.pipeline.stages import read
from delta_tables import open_delta_session, write_delta_table

PAIRS = toy.generate_pairs(5, 260, toy.COMMON + toy.RARE)
WHERE = "qe > 0.75 AND licence NOT LIKE '%NC%'"
MINED = [
    {
        "qaa": source,
        "qab": target,
        "url": f"https://example.org/?a={index}&b=<",
        "qe": (0.9, 0.8, 0.5, 0.95, None)[index % 5],
        "corpus": ("web", "books", "barred", " ")[index % 4],
        "licence": ("CC0", "CC-BY", "CC-BY-NC", "CC0", "CC0", "CC0", None)[index % 7],
        "score": Decimal(index) / 4,
        "seen": dt.datetime(2020, 1, 1 + index % 28),
        "tags": ["a", str(index)],
    }
    for index, (source, target) in enumerate(PAIRS[:200])
]
PRIVATE = [(f"{PAIRS[250][0]} a@example.org", PAIRS[250][1]), (PAIRS[251][0], "rodadch T-1 x")]
TYPED = [*PAIRS[200:240], PAIRS[2], PAIRS[0], *PRIVATE]
"""Of its two duplicates, only the first is filtered out of `MINED`."""
SETTINGS = f"""
[pool]
where = "{WHERE}"
[[pool.paths]]
path = "mined.parquet"
keep = ["url", "qe", "score", "seen", "tags"]
corpus_column = "corpus"
licence_column = "licence"
licence = "MIT"
[[pool.paths]]
path = "typed.tsv"
keep = ["qe", "the code"]
licence = "own"
[[pool.paths]]
path = "pool/*"
[screen]
personal_data = true
patterns = ['T-\\d']
[select]
controls = []
never = ["barred"]
always = ["books"]
[tune]
rounds = 0
"""


def is_passing(row):
    return (row["qe"] or 0) > 0.75 and "NC" not in (row["licence"] or "")


def write_mined_corpus(project, rows):
    pq.write_table(pa.Table.from_pylist(rows), project.directory / "mined.parquet")


def create_project(directory):
    project = toy.ToyProject(directory, {"plain": PAIRS[240:250]})
    project.file.write_text(project.file.read_text().partition("[pool]")[0] + SETTINGS)
    write_mined_corpus(project, MINED)
    rows = [(*pair, str(9 + index), f"{index:03}") for index, pair in enumerate(TYPED)]
    toy.write_tsv(directory / "typed.tsv", [("qaa", "qab", "qe", "the code"), *rows])
    return project


def get_expected_extras(row):
    """Return the extra columns of the pool pair in `row`."""
    names = "url", "qe", "kept_score", "seen", "tags", "the code", "licence"
    if row["file"] == "typed.tsv":
        values = {"qe": 7.0 + row["line"], "the code": f"{row['line'] - 2:03}", "licence": "own"}
    else:
        values = MINED[row["line"] - 1]
        values = values | {"kept_score": values["score"], "licence": values["licence"] or "MIT"}
    return {name: values.get(name) for name in names}


@pytest.fixture(scope="module")
def project(spark, tmp_path_factory):
    project = create_project(tmp_path_factory.mktemp("extras"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(read, "ROWS_PER_PART", 70)
        assert project.run_command() == 0
        yield project


def test_where_filters_before_deduplication_and_every_exclusion_has_a_reason(project):
    rejected = {(row["file"], row["line"]): row["reason"] for row in project.read_rows("rejected")}
    reasons = {
        ("mined.parquet", line): "filtered"
        for line, row in enumerate(MINED, 1)
        if not is_passing(row)
    }
    reasons |= {("pool/plain.tsv", line): "filtered" for line in range(1, 11)}
    typed_reasons = {43: "duplicate", 44: "personal_data", 45: "pattern"}
    assert rejected == reasons | {
        ("typed.tsv", line): reason for line, reason in typed_reasons.items()
    }
    warnings = "\n".join(project.read_summary()["warnings"])
    assert "filtered out 10 rows of plain, which has no qe or licence" in warnings
    assert "yours is kept as kept_score" in warnings


def test_rows_name_their_corpora_and_licences(project):
    summary, selected = project.read_summary(), project.read_rows("selected")
    passed_counts = Counter(row["corpus"].strip() or "mined" for row in MINED if is_passing(row))
    corpora = summary["pool"]["corpora"]
    assert {name: entry["kept"] for name, entry in corpora.items()} == {
        **passed_counts,
        "typed": 41,
        "plain": 0,
    }
    assert corpora["web"]["licence"] == "CC-BY, CC-BY-NC, CC0, MIT"
    selected_counts = Counter(row["corpus"] for row in selected)
    assert selected_counts == summary["selected"]["corpora"]
    assert selected_counts["books"] == passed_counts["books"] and "barred" not in selected_counts
    by_licence = {entry["licence"]: entry["pairs"] for entry in summary["selected"]["licences"]}
    assert by_licence == Counter(row["licence"] for row in selected)


def test_the_selection_has_the_columns_with_their_types(project):
    file = pq.read_table(project.store / "selected.parquet")
    assert file.schema.field("qe").type == pa.float64() and len(file)
    assert sorted(project.read_rows("selected"), key=lambda row: row["place"]) == file.to_pylist()
    assert all(row | get_expected_extras(row) == row for row in file.to_pylist())


@pytest.mark.parametrize(
    "options", [{}, {"top": 999, "shuffle": True}, {"curve": 999}, {"control": "random"}]
)
def test_every_export_has_the_extra_columns(project, tmp_path, options):
    corpick.open_result(project.file).export(tmp_path / "a", "parquet", with_domain=True, **options)
    rows = pq.read_table(tmp_path / "a").to_pylist()
    pool = [row for row in rows if row["corpus"] != "domain.train"]
    assert pool and all(
        row | get_expected_extras(row) == row and row["corpus"] != "barred" for row in pool
    )
    assert [row["qe"] for row in rows if row not in pool] == [None] * 50


def test_text_formats_include_the_extra_columns(project, tmp_path):
    result = corpick.open_result(project.file)
    for format_name in ("jsonl", "huggingface", "tmx"):
        result.export(tmp_path / f"{format_name}.json", format_name, curve=1)
    rows = [
        json.loads((tmp_path / f"{item}.json").read_text()) for item in ("jsonl", "huggingface")
    ]
    expected = get_expected_extras(rows[0])
    expected |= {
        "seen": expected["seen"].isoformat(),
        "kept_score": str(pa.scalar(expected["kept_score"], pa.decimal128(4, 2))),
    }
    assert all(row | expected == row for row in rows)
    properties = {
        item.get("type"): item.text for item in etree.parse(tmp_path / "tmx.json").iter("prop")
    }
    assert (properties["x-url"], json.loads(properties["x-tags"])) == (
        expected["url"],
        expected["tags"],
    )
    with pytest.raises(corpick.InputError, match=r"before pool\.where"):
        corpick.open_result(project.file, overrides=["pool.where=qe > 0"]).export(
            tmp_path / "a", "tsv"
        )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("pool.where=q > 1", "no column `q`. It can use "),
        ("pool.where=qe >", "not a condition in Spark SQL: Syntax error"),
        ("pool.where=qe > 0; DROP TABLE a", "Syntax error"),
        ("pool.where=qe + 1", "not a condition"),
        ("pool.where=max(qe) > 1", "not a condition"),
        ("pool.where=qe > (SELECT 1)", "subquery"),
        ("pool.where=rand() < 0.5", "same answer in every run"),
        ("pool.where=seen < now()", "same answer in every run"),
        ("pool.where=url RLIKE '('", "pool.where cannot be evaluated"),
        ("pool.paths={path='typed.tsv', corpus_column='q'}", "column q: typed.tsv has qaa, qab"),
        ("select.never=boks", "no corpus boks. It has barred, books, mined, plain, typed, web"),
        ("domain.train={path='train.tsv', keep='a'}", "only an entry of pool.paths"),
    ],
)
def test_an_invalid_setting_is_reported_and_the_store_is_unchanged(
    project, capfd, setting, message
):
    def read_data_files():
        return {
            path: content
            for path, content in project.read_store_files().items()
            if "manifest" not in path.parts
        }

    old_files = read_data_files()
    assert project.run_command(setting) == 2
    stderr = capfd.readouterr().err
    assert message in stderr and "Traceback" not in stderr and "\tat " not in stderr
    assert read_data_files() == old_files


def test_a_new_column_or_value_is_published_with_no_alignment_or_trial(project, tmp_path):
    project = project.copy_to(tmp_path)
    write_mined_corpus(project, [row | {"url": "moved", "new": 1} for row in MINED])
    project.file.write_text(project.file.read_text().replace('"tags"]', '"new"]'))
    assert project.run_command() == 0
    mined = [row for row in project.read_rows("selected") if row["file"] == "mined.parquet"]
    assert {(row["url"], row["new"], "tags" in row) for row in mined} == {("moved", 1, False)}
    assert not any(
        project.read_summary()["seconds"][name] for name in ("align", "screen", "select")
    )


@pytest.mark.long
def test_a_refresh_equals_a_fresh_store_and_a_shared_pool_is_not_filtered(spark, tmp_path, capfd):
    project = create_project(tmp_path)
    leak = MINED[2] | {"qaa": f"{project.dev[0][0]} balin", "qab": "a b c d e f", "licence": "CC0"}
    write_mined_corpus(project, [*MINED, leak])
    assert project.run_command("pool.shared=shared", command="score") == 0
    shared = DeltaTable(tmp_path / "shared/shared-qaa-qab/tables/origins")
    shared = shared.to_pyarrow_dataset().to_table()
    assert len(shared) == 255 and len(shared["corpus"].unique()) == 3

    write_mined_corpus(project, [row | {"qe": 1.5 - (row["qe"] or 0)} for row in [*MINED, leak]])
    assert project.run_command("pool.shared=shared", command="score") == 0
    assert project.run_command("store=fresh", command="score") == 0
    for table in ("origins", "extras", "pairs", "rejected"):
        rows = [project.read_rows(table, store) for store in ("store", "fresh")]
        actual, expected_rows = (
            sorted(str(row | {"refresh": 0}) for row in store_rows) for store_rows in rows
        )
        assert actual == expected_rows
    assert [row["line"] for row in project.read_rows("rejected") if row["reason"] == "leak"] == [
        201
    ]

    assert project.run_command("pool.where=url > 1", command="score") == 2
    stderr = capfd.readouterr().err
    assert "for every row: The value 'https://example.org" in stderr and "Traceback" not in stderr


@pytest.mark.long
def test_spark_sql_tables_keep_their_extra_columns(spark, tmp_path):
    project = create_project(tmp_path)
    text = project.file.read_text()
    with open_delta_session(spark) as session:
        mined = [row | {"seen": row["seen"].replace(tzinfo=dt.UTC)} for row in MINED]
        rows = pa.Table.from_pylist(mined)
        write_delta_table(session, rows, tmp_path / "mapped", columnMapping_mode="name")
        session.createDataFrame(rows).createOrReplaceTempView("mined")
        for entry in 'path = "mapped"', 'table = "mined"':
            project.file.write_text(text.replace('path = "mined.parquet"', entry))
            (tmp_path / "pool/plain.tsv").write_text("qaa\tqab\tqe\nbalin\tnilabch\t1\n")
            assert project.run_command("rank.method=column:qe", command="score") == 0
            corpick.open_result(project.file).export(tmp_path / "top", "parquet", top=999)
            actual = {
                row["source"]: (row["url"], row["tags"], row["seen"], row["score"])
                for row in pq.read_table(tmp_path / "top").to_pylist()
                if row["corpus"] != "typed"
            }
            expected = (row for row in mined if is_passing(row) and row["corpus"] != "barred")
            assert actual == {
                row["qaa"]: (row["url"], row["tags"], row["seen"], row["qe"]) for row in expected
            }
        session.catalog.dropTempView("mined")
