"""Pools that only Spark SQL can read. Expected values derive from the input rows."""

import json
import subprocess
import sys
import time
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyspark.sql import functions as F

import toy
from corpick.cli.main import main
from corpick.errors import InputError
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.stages import read
from corpick.pipeline.updating import update_store
from corpick.settings import load_project
from delta_tables import open_delta_session, open_plain_session, write_delta_table

PAIRS = toy.generate_pairs(5, 50, toy.COMMON + toy.RARE)
JOB = """
import sys
from pyspark import SparkContext
from corpick.cli.main import main
status, context = main(sys.argv[1:]), SparkContext._active_spark_context
loader = context and context._jvm.Thread.currentThread().getContextClassLoader()
jars = context and (context._jsc.sc().listJars().size(), loader.getResource("io/delta"))
print("status", status, "jars", jars)
"""


class SilentProgress:
    plan_stages = begin_stage = advance_stage = show_warning = staticmethod(lambda *_: None)


@pytest.fixture
def session(spark):
    with open_delta_session(spark) as session:
        yield session


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "ROWS_PER_PART", 10)
    return toy.ToyProject(tmp_path / "ä b #1", {})


def build_table(pairs, first_id=1):
    sources, targets = zip(*pairs, strict=True)
    return pa.table({"qaa": sources, "qab": targets, "id": range(first_id, first_id + len(pairs))})


def read_origins(project, *overrides, columns=("line", "source", "target")):
    """Run only the stage `read`, and return the sorted `columns` of `origins`."""
    snapshot = update_store(load_project(project.file, overrides), "read", SilentProgress())
    return sorted(
        tuple(map(row.get, columns))
        for row in snapshot.open_table("origins").to_table().to_pylist()
    )


def add_line_numbers(pairs, deleted_lines=()):
    return [(line, *pair) for line, pair in enumerate(pairs, 1) if line not in deleted_lines]


def list_origin_files(project):
    return set(DeltaTable(project.store / "tables/origins").file_uris())


def run_in_subprocess(*arguments):
    command = [sys.executable, "-c", JOB, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    return process.stdout + process.stderr


def test_deletion_vectors_hide_rows_and_a_change_rewrites_only_its_part(session, project, capsys):
    path = project.directory / "pool/mined"
    name = write_delta_table(session, build_table(PAIRS[:40]), path, enableDeletionVectors="true")
    session.sql(f"DELETE FROM {name} WHERE id IN (3, 11)")
    assert read_origins(project) == add_line_numbers(PAIRS[:40], deleted_lines=(3, 11))
    old_parts, files = list_origin_files(project), set(path.glob("*.parquet"))

    session.sql(f"DELETE FROM {name} WHERE id = 25")
    assert set(path.glob("*.parquet")) == files
    assert (
        project.run_command(command="status") == 0 and "changed: mined" in capsys.readouterr().out
    )
    write_delta_table(session, build_table(PAIRS[40:], 41), path)
    with open_plain_session(session.sparkContext):
        assert read_origins(project) == add_line_numbers(PAIRS, deleted_lines=(3, 11, 25))
    assert (
        len(old_parts),
        len(old_parts & list_origin_files(project)),
        len(list_origin_files(project)),
    ) == (4, 3, 5)

    assert project.run_command(command="score") == 0
    assert len(project.read_rows("scores")) == 47
    assert "status 0 jars None" in run_in_subprocess("score", project.file)

    for command in (
        ["peek", str(path), "--source=qaa", "--target=qab"],
        ["run", str(project.file), "--set=domain.train=pool/mined"],
    ):
        assert main(command) == 2 and "can be in pool.paths only" in capsys.readouterr().err


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns_follow_the_rules_of_parquet(session, project, mode):
    invalid_texts = [b"a\xff", b"a" * 1_000_001, None, b" ", b"a\0b\tc\n"]
    sources = pa.array([*invalid_texts, *(source.encode() for source, _ in PAIRS[:10])])
    targets = pa.array([target for _, target in PAIRS[:15]])
    nested = pa.StructArray.from_arrays([targets], ["a`.b"], mask=pa.array([False] * 14 + [True]))
    pq.write_table(pa.table({"qaa": sources, "qab": nested}), project.directory / "plain.parquet")
    frame = session.createDataFrame(pa.table({"old": sources, "in": nested})).select(
        F.lit("x y").alias("kind"), F.lit("gone").alias("qaa"), F.col("old").cast("string"), "in"
    )
    path = project.directory / "pool/mapped"
    name = write_delta_table(session, frame, path, partition_by=["kind"], columnMapping_mode=mode)
    session.sql(f"ALTER TABLE {name} DROP COLUMN qaa")
    session.sql(f"ALTER TABLE {name} RENAME COLUMN old TO qaa")
    columns = ("target", "source", "reason", "pair_id", "source_words", "target_key")
    parquet_settings = "store=plain", "pool.paths={path='plain.parquet', columns=[1, 2]}"
    side_columns = "[2, 3]" if mode == "name" else "['qaa', 'in.a`.b']"
    actual = read_origins(
        project, f"pool.paths={{path='pool/*', columns={side_columns}}}", columns=columns
    )
    assert actual == read_origins(project, *parquet_settings, columns=columns)
    reasons = {"undecodable": 1, "too_long": 1, "empty_side": 3, None: 10}
    assert Counter(row[2] for row in actual) == reasons


def test_an_append_to_a_mapped_table_changes_no_line_number(session, project):
    for rows in (PAIRS[:30], PAIRS[30:]):
        write_delta_table(
            session, build_table(rows), project.directory / "pool/mapped", columnMapping_mode="name"
        )
    assert read_origins(project) == add_line_numbers(sorted(PAIRS[:30]) + sorted(PAIRS[30:]))


def test_a_change_in_a_catalogue_table_is_detected(session, project, capsys):
    path, entry = project.directory / "kept", "pool.paths={table='default.mined'}"
    write_delta_table(session, build_table(PAIRS), path, enableDeletionVectors="true")
    session.sql(f"CREATE TABLE mined USING delta LOCATION '{path}'")
    session.sql("DELETE FROM mined WHERE id = 7")
    settings = entry, "pool.shared=shared"
    assert read_origins(project, *settings) == add_line_numbers(PAIRS, deleted_lines=[7])
    assert {(row["corpus"], row["file"]) for row in project.read_rows("origins")} == {
        ("mined", "default.mined")
    }

    def get_read_action():
        capsys.readouterr()
        assert main(["status", str(project.file), "--json", f"--set={entry}"]) == 0
        return json.loads(capsys.readouterr().out)["stages"][0]["action"]

    assert get_read_action() == "keep"
    session.sql("DELETE FROM mined WHERE id = 8")
    assert get_read_action() == "refresh"


def test_a_session_without_delta_reads_parquet_tables_and_reports_the_missing_extension(
    spark, project, capsys
):
    directory, entry = project.directory / "parts", "pool.paths={table='parts'}"
    directory.mkdir()
    pq.write_table(build_table(PAIRS[:20]), directory / "b.parquet")
    write_deltalake(project.directory / "kept", build_table(PAIRS))
    with open_plain_session(spark) as session:
        session.conf.set("spark.sql.files.maxPartitionBytes", "500")
        session.sql(f"CREATE TABLE parts USING parquet LOCATION '{directory}'")
        assert read_origins(project, entry) == add_line_numbers(PAIRS[:20])
        pq.write_table(build_table(PAIRS[20:]), directory / "a.parquet", row_group_size=7)
        assert read_origins(project, entry) == add_line_numbers(PAIRS)
        assert project.run_command(f"pool.paths={{table='delta.`{project.directory}/kept`'}}") == 2
    assert "start your Spark session with Delta" in capsys.readouterr().err


def test_column_order_swaps_only_the_rows_without_language_tags(session, project):
    tags = [("", ""), ("qaa", "qab"), ("qab", "qaa")]
    rows = [(*PAIRS[0], *tags[0]), (*PAIRS[1], *tags[1]), (*PAIRS[2][::-1], *tags[2])]
    frame = session.createDataFrame(rows, ["source", "target", "src_lang", "tgt_lang"])
    frame.createOrReplaceTempView("seen")
    toy.write_tsv(project.directory / "plain.tsv", PAIRS[3:5])
    overrides = "source=qab", "target=qaa", "column_order=['qaa', 'qab']", "pool.shared=shared"
    pool = "pool.paths=[{table='seen'}, 'plain.tsv']"
    assert read_origins(project, pool, *overrides, columns=("target", "source")) == sorted(
        PAIRS[:5]
    )


def test_columns_named_src_and_tgt_may_contain_language_tags(session, project):
    rows = [("en", "de", *PAIRS[0]), ("de", "en", *PAIRS[1][::-1])]
    session.createDataFrame(rows, ["src", "tgt", "input", "output"]).createOrReplaceTempView("seen")
    settings = "pool.paths={table='seen'}", "source=en", "target=de"
    assert read_origins(project, *settings, columns=("source", "target")) == sorted(PAIRS[:2])


def test_a_views_lines_do_not_depend_on_its_partitions_or_order(session, project):
    pairs, results = [*PAIRS, PAIRS[0]], []
    for store, rows, partition_count in (("a", pairs, 1), ("b", pairs[::-1], 3)):
        session.createDataFrame(build_table(rows)).repartition(
            partition_count
        ).createOrReplaceTempView("seen")
        results.append(read_origins(project, "pool.paths={table='seen'}", f"store={store}"))
    assert results[0] == results[1]
    assert [row[0] for row in results[0]] == list(range(1, 52))
    assert sorted(row[1:] for row in results[0]) == sorted(pairs)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("pool.paths={table='missing'}", "cannot read the table missing"),
        ("pool.paths={table='no.such.catalogue'}", "properties that set up its catalogue"),
        ("pool.paths={table='held; DROP VIEW held'}", "Syntax error"),
        ("pool.paths={table='held', columns=['qaa', 'de']}", "its fields (qaa, qab, id)"),
        ("pool.paths={table='held', columns=['qaa', 'id']}", "id holds bigint, not text"),
        ("pool.paths={path='mapped', columns=['qaa', 'de']}", "its fields (qaa, qab, id)"),
        ("pool.paths={table='held', path='a'}", "not both"),
        ("domain.train={table='held'}", "only pool.paths"),
    ],
)
def test_an_invalid_table_entry_is_reported_and_creates_no_store(
    session, project, capfd, setting, message
):
    session.createDataFrame(build_table(project.dev)).createOrReplaceTempView("held")
    mapping = {"delta.columnMapping.mode": "name"}
    write_deltalake(project.directory / "mapped", build_table(PAIRS), configuration=mapping)
    assert project.run_command(setting) == 2
    output = capfd.readouterr().err
    assert message in output and "Traceback" not in output and "\tat " not in output
    assert not project.store.exists()


@pytest.mark.parametrize(
    ("row_count", "message"), [(60, "no usable pair (60 leak)"), (0, "is empty")]
)
def test_a_table_without_a_usable_pair_is_rejected(session, project, capfd, row_count, message):
    session.createDataFrame(build_table(project.dev)).limit(row_count).createOrReplaceTempView(
        "held"
    )
    assert project.run_command("pool.paths={table='held'}") == 2
    output = capfd.readouterr().err
    assert message in output and "Traceback" not in output


def test_a_pool_that_needs_no_jar_loads_and_downloads_none(project):
    properties = {"delta.enableDeletionVectors": "true"}
    write_deltalake(project.directory / "pool/plain", build_table(PAIRS), configuration=properties)
    cache = project.directory.parent / "ivy"
    output = run_in_subprocess("score", project.file, f"--set=spark.spark.jars.ivy={cache}")
    assert "status 0 jars (0, None)" in output and not cache.exists()


def test_rows_are_oriented_and_filtered_by_their_language_tags(session, project):
    rows = {
        "tgt_lang": ["de", "fr", "en"],
        "src": ["yes", "no", "nie"],
        "tgt": ["ja", "non", "never"],
    }
    session.createDataFrame(pa.table(rows)).createOrReplaceTempView("stated")
    settings = "source=en", "target=de", "pool.paths=[{table='stated', columns=[2, 3]}]"
    assert read_origins(project, *settings, columns=("source", "target", "reason")) == [
        ("never", "nie", None),
        ("no", "non", "other_language"),
        ("yes", "ja", None),
    ]


def test_an_input_error_in_one_block_is_raised_after_all_tasks_end(session, project, tmp_path):
    session.createDataFrame(build_table(PAIRS)).createOrReplaceTempView("seen")
    inputs, marker_directory = (
        Inputs(load_project(project.file, ["pool.paths={table='seen'}"])),
        tmp_path / "m",
    )
    marker_directory.mkdir()

    def process_block(batches):
        line = next(batches)["line"][0].as_py()
        if line == 1:
            while not any(marker_directory.iterdir()):
                time.sleep(0.01)
            raise InputError("invalid block")
        (marker := marker_directory / f"{line}.begun").touch()
        time.sleep(0.3)
        marker.rename(marker.with_suffix(".done"))

    [corpus] = inputs.pool
    with pytest.raises(InputError, match="invalid block"):
        inputs.open_table_reader(corpus).map_blocks(inputs.scan_table(corpus), 5, process_block)
    assert {marker.suffix for marker in marker_directory.iterdir()} == {".done"}


@pytest.mark.long
def test_a_path_with_an_umlaut_is_read_in_the_c_locale(project, monkeypatch):
    mapping = {"delta.columnMapping.mode": "name"}
    write_deltalake(project.directory / "pool/bücher", build_table(PAIRS), configuration=mapping)
    monkeypatch.setenv("LC_ALL", "C")
    assert "status 0" in run_in_subprocess("score", project.file)
    assert {row["file"] for row in project.read_rows("pairs")} == {"pool/bücher"}
