"""A store on S3 is verified and repaired by the same code as a local one."""

import pytest

from corpick.cli.main import main
from corpick.io.filesystem.paths import (
    copy_atomic,
    list_files,
    open_atomic,
    parse_path,
    write_atomic,
)
from corpick.store.checksums import IntegrityError
from corpick.store.directory import open_store
from corpick.store.maintenance.garbage_collection import delete_cached_models
from corpick.store.maintenance.repair import remove_altered_on_failure

pytestmark = pytest.mark.cluster


def test_corrupt_files_are_reported_and_repaired(s3, refreshed_run, capsys):
    store = parse_path("s3://bucket/store")
    for path in list_files(refreshed_run.store):
        copy_atomic(path, store / str(path.relative_to(refreshed_run.store)))
    arguments = str(refreshed_run.file), f"--set=store={store}"
    damaged_names = "runs/2/report.html", "selected.parquet/selected.parquet"
    for name in (*damaged_names, f"tables/selected/_delta_log/{1:020}.json"):
        write_atomic(store / name, "cut")
    assert main(["status", *arguments, "--verify"]) == 2
    output = capsys.readouterr().out
    assert (
        all(f"{store / name} is cut off" in output for name in damaged_names)
        and "_delta_log" in output
    )
    assert main(["run", *arguments]) == main(["status", *arguments, "--verify"]) == 0
    assert all(
        (store / name).read_bytes() == (refreshed_run.store / name).read_bytes()
        for name in damaged_names
    )


def test_an_altered_file_is_never_read_and_a_users_files_are_kept(
    s3, initial_run, tmp_path, capsys
):
    project, store = initial_run.copy_to(tmp_path), parse_path("s3://bucket/store")
    for path in list_files(project.store):
        copy_atomic(path, store / str(path.relative_to(project.store)))
    arguments = str(project.file), f"--set=store={store}"
    assert main(["query", *arguments, "SELECT max(source) FROM pairs"]) == 0
    part = next((store / "tables/pairs").glob("*.parquet"))
    with open_atomic(part) as file:
        file.write(part.read_bytes().replace(b"lin", b"lim", 1))
    assert main(["query", *arguments, "SELECT max(source) FROM pairs"]) == 2
    assert f"{part} does not hold" in capsys.readouterr().err
    write_atomic(user_file := store / "routing/rules.yaml", "mine")
    with (
        pytest.raises(IntegrityError),
        open_store(store) as locked_store,
        remove_altered_on_failure(locked_store),
    ):
        delete_cached_models(locked_store)
        for stored_part in locked_store.snapshot.list_parts("pairs"):
            stored_part.read_rows()
    assert not part.exists() and user_file.read_bytes() == b"mine"
    assert main(["run", str(project.file), f"--set=store={store}/routing"]) == 2
    assert "needs a new or empty directory" in capsys.readouterr().err
