"""A store of each released format must be readable and refreshable in every later release.

To add a format's fixture, run this test with CORPICK_WRITE_FIXTURE=1, and with a neutral
--basetemp, as Delta's log records the directory. Never replace a released one.
"""

import hashlib
import json
import os
import shutil
from operator import itemgetter

import pytest

import toy
from corpick.cli.main import main
from corpick.store.delta.schemas import get_schema
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.manifest import STORE_FORMAT
from corpick.store.snapshot import open_run
from corpick.store.stage_results import IngestResult
from processes import start_run
from store_formats import ARCHIVE_DIRECTORY, unpack_project


def compute_digest(table, columns):
    rows = sorted(map(str, table.to_table(columns).to_pylist()))
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def write_fixture(project):
    runs = {number: open_run(project.store, number) for number in (1, 2)}
    expected = [
        [number, name, table.schema.names, compute_digest(table, table.schema.names)]
        for number, run in runs.items()
        for name, table in zip(run.table_names, map(run.open_table, run.table_names), strict=True)
    ]
    (project.directory / "expected.json").write_text(json.dumps(expected))
    shutil.make_archive(ARCHIVE_DIRECTORY / str(STORE_FORMAT), "xztar", project.directory)


def assert_tables_unchanged(project):
    expected = json.loads((project.directory / "expected.json").read_bytes())
    for number, name, columns, expected_digest in expected:
        table = open_run(project.store, number).open_table(name)
        assert compute_digest(table, columns) == expected_digest, name


@pytest.mark.parametrize("version", range(1, STORE_FORMAT + 1))
def test_every_store_format_is_readable(tmp_path, request, version):
    if version == STORE_FORMAT and os.environ.get("CORPICK_WRITE_FIXTURE"):
        write_fixture(request.getfixturevalue("refreshed_run").copy_to(tmp_path / "new"))
    project = unpack_project(tmp_path / "old", version)
    assert_tables_unchanged(project)
    selection_summary = project.read_summary()["selected"]
    export_command = "export", "--format=tsv", f"--output={tmp_path}/selected.tsv"
    export_top_command = "export", "--top=10%", "--format=tsv", f"--output={tmp_path}/top.tsv"
    read_commands = (
        ["status"],
        ["diff"],
        ["explain", toy.RARE[0]],
        ["query", "FROM trials"],
        export_command,
        export_top_command,
    )
    initial_files = project.read_store_files()
    for command, *arguments in read_commands:
        assert main([command, str(project.file), *arguments]) == 0
    assert project.read_store_files() == initial_files
    assert len((tmp_path / "selected.tsv").read_text().splitlines()) == selection_summary["pairs"]
    assert main(["rollback", str(project.file), "1"]) == 0
    assert project.read_summary()["selected"] != selection_summary
    assert len(project.read_rows("selected")) == project.read_summary()["selected"]["pairs"]
    assert_tables_unchanged(project)


@pytest.mark.parametrize("version", range(1, STORE_FORMAT + 1))
def test_every_store_format_translates_and_refreshes(
    spark, tmp_path, run_translate, capsys, version
):
    project = unpack_project(tmp_path, version)
    assert run_translate(project, toy.RARE[0]) == toy.translate_word(toy.RARE[0]) + "\n"
    spelling_flags = "--set=normalise.apply=true", "--set=normalise.steps=spelling"
    assert run_translate(project, "baliiiin", *spelling_flags) == toy.translate_word("balin") + "\n"
    assert main(["rollback", str(project.file), "1"]) == main(["status", str(project.file)]) == 0
    assert ("an earlier release wrote it" in capsys.readouterr().out) == (version == 1)
    assert project.run_command() == 0
    summary = project.read_summary()
    assert summary["run"] == 4 and summary["selected"]["corpora"]["new"]
    assert_tables_unchanged(project)


def test_format_1_store_survives_a_kill_in_its_first_rebuild(spark, tmp_path):
    project = unpack_project(tmp_path, 1)
    initial_result = project.read_result()
    with start_run(project) as process:
        process.wait_for_output("  cover    ")
        process.popen.kill()
    assert project.read_result() == initial_result
    assert main(["explain", str(project.file), toy.RARE[0]]) == 0
    assert project.run_command() == project.run_command("store=fresh") == 0
    assert project.read_result() == project.read_result("fresh")
    assert_tables_unchanged(project)


def test_format_1_tables_are_read_with_the_current_columns(tmp_path):
    run = open_run(unpack_project(tmp_path, 1).store, 2)
    for name in run.table_names:
        assert set(run.open_table(name).schema.names) == set(get_schema(name).names), name
    rows = run.open_table("selected").to_table().sort_by("place").to_pylist()
    assert [row["place"] for row in rows] == list(range(1, len(rows) + 1))
    assert rows == sorted(rows, key=itemgetter("batch", "position"))


def test_privacy_filters_in_an_old_summary_become_ingest_results(tmp_path):
    store = unpack_project(tmp_path, 2).store
    records = json.loads((path := store / "runs/2/stages.json").read_bytes())
    screen = records["publish"]["result"]["summary"]["settings"]["screen"]
    screen |= {"patterns": ["Acme"], "personal_data": True}
    path.write_text(json.dumps(records))
    ingest = open_run(store, 2).get_result(IngestResult)
    assert ingest.pattern_digests == [compute_fingerprint("Acme")] and ingest.excludes_personal_data
