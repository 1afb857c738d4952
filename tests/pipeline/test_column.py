"""`rank.method = "column:NAME"`. Expected values derive from the input rows."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyspark.sql import SparkSession

import corpick
import toy
from corpick.cli.main import main
from delta_tables import open_delta_session, write_delta_table

PAIRS = toy.generate_pairs(5, 60, toy.COMMON + toy.RARE)


def build_table(start, end, factor=1.0):
    rows = [
        {"qaa": source, "qab": target, "qe": index * factor}
        for index, (source, target) in enumerate(PAIRS)
    ]
    return pa.Table.from_pylist(rows[start:end])


def write_tsv(path, rows, *extra_rows, column="qe"):
    cells = [list(map(str, row.values())) for row in rows.to_pylist()]
    toy.write_tsv(path, [("qaa", "qab", column), *cells, *extra_rows])


def read_scores(project):
    sources = {row["pair_id"]: row["source"] for row in project.read_rows("pairs")}
    return {sources[row["pair_id"]]: row["score"] for row in project.read_rows("scores")}


def get_expected_scores(*tables, sign=1):
    return {row["qaa"]: sign * row["qe"] for rows in tables for row in rows.to_pylist()}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pool").mkdir()
    return toy.ToyProject(tmp_path, {}, '[rank]\nmethod = "column:qe"\n')


def test_column_sets_scores_and_editing_it_rescores(spark, project, capsys):
    pool, invalid_row = project.directory / "pool", ("lonely", "", "no number")
    write_tsv(pool / "a.tsv", build_table(0, 10), invalid_row, (*PAIRS[0], "-5"))
    pq.write_table(build_table(10, 20), pool / "b.parquet")
    write_deltalake(pool / "c", build_table(20, 30))
    rows = [*build_table(30, 40).to_pylist(), *build_table(1, 2, -7).to_pylist()]
    (pool / "d.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert project.run_command(command="score") == 0
    assert read_scores(project) == get_expected_scores(
        build_table(0, 40)
    )  # of duplicates, the first row's

    old_files = set(DeltaTable(project.store / "tables/scores").file_uris())
    pq.write_table(build_table(10, 20, -0.5), pool / "b.parquet")
    assert project.run_command(command="score") == 0
    assert read_scores(project) == get_expected_scores(
        build_table(0, 40), build_table(10, 20, -0.5)
    )
    assert len(old_files - set(DeltaTable(project.store / "tables/scores").file_uris())) == 1
    corpick.open_result(project.file).export(project.directory / "top", "parquet", top=1)
    assert "qe" not in pq.read_schema(project.directory / "top").names
    with pytest.raises(corpick.InputError, match="from a column of the pool, and computes none"):
        corpick.score(project.file, SparkSession(spark).sql("SELECT 'a' source, 'b' target"))

    for value, content in (("0,75", "'0,75'"), ("", "no number"), ("1e999", "'1e999'")):
        write_tsv(pool / "a.tsv", build_table(0, 10), (*PAIRS[50], value))
        assert project.run_command(command="score") == 2
        assert (
            f"corpick: pool/a.tsv:12: the column qe contains {content}." in capsys.readouterr().err
        )


def test_a_corpus_without_the_column_is_rejected_in_preflight(project, capsys):
    write_tsv(project.directory / "pool/a.tsv", build_table(0, 10))
    write_tsv(project.directory / "pool/b.tsv", build_table(10, 20), column="other")
    assert project.run_command() == 2 and not project.store.exists()
    assert "b.tsv: rank.method needs exactly one column qe" in capsys.readouterr().err


@pytest.mark.long
def test_highest_values_rank_first_in_a_run_and_its_refresh(spark, project, capsys):
    """The name has metacharacters of HTML, SQL and matplotlib, and the pool is shared."""
    name, top_path = "<i>$\\q' e$", project.directory / "top.tsv"
    settings = f"rank.method=column:-{name}", "select.controls=[]", "pool.shared=shared"
    for factor in (1e12, -1e12):
        write_tsv(project.directory / "pool/a.tsv", build_table(0, 60, factor), column=name)
        assert project.run_command(*settings, "tune.rounds=0", "select.max_drop=100") == 0
        expected = get_expected_scores(build_table(0, 60, factor), sign=-1)
        selected = {row["source"]: row["score"] for row in project.read_rows("selected")}
        assert selected and selected.items() <= expected.items()
        arguments = ["--top=3", "--format=tsv", "--output", str(top_path)]
        assert main(["export", str(project.file), *arguments]) == 0
        top_sources = [line.split("\t")[0] for line in top_path.read_text().splitlines()]
        assert top_sources == sorted(expected, key=expected.get)[:3]
    page = (project.store / "report.html").read_text()
    assert "column:-&lt;i&gt;$" in page and "<i>$" not in page
    assert main(["explain", str(project.file), PAIRS[1][0]]) == 0
    assert "1000000000000.000 (ced" in capsys.readouterr().out


@pytest.mark.long
def test_every_part_of_a_large_file_gets_its_own_values(spark, project):
    rows = [(f"balin {index}", f"nilabch {index}", str(index % 977)) for index in range(110_000)]
    toy.write_tsv(project.directory / "pool/a.tsv", [("qaa", "qab", "qe"), *rows])
    assert project.run_command(command="score") == 0
    assert read_scores(project) == {source: float(value) for source, _, value in rows}


@pytest.mark.long
def test_column_is_read_from_tables_that_need_spark_sql(spark, project):
    paths = 'pool.paths=["pool/*", {table = "mined"}]'
    write_tsv(project.directory / "pool/a.tsv", build_table(40, 50))
    with open_delta_session(spark) as session:
        name = write_delta_table(
            session, build_table(0, 20), project.directory / "pool/b", enableDeletionVectors="true"
        )
        session.sql(f"DELETE FROM {name} WHERE qe < 2")
        for factor in (1.0, 3.0):
            session.createDataFrame(build_table(20, 40, factor)).createOrReplaceTempView("mined")
            assert project.run_command(paths, command="score") == 0
            assert read_scores(project) == get_expected_scores(
                build_table(2, 50), build_table(20, 40, factor)
            )
        session.catalog.dropTempView("mined")
