"""corpick deletes and overwrites only the files that it has recorded as its own."""

import json
import re
import shutil
import uuid
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import toy
from corpick.cli.main import main
from corpick.errors import InputError
from corpick.io.filesystem.paths import get_draft_prefix
from corpick.serving.model_cache import load_or_build_model
from corpick.store.delta.tables import create_part_writer
from corpick.store.directory import open_store
from corpick.store.inventory import Inventory
from corpick.store.lease import Lease
from corpick.store.maintenance.garbage_collection import delete_cached_models, vacuum_store
from corpick.store.manifest import read_manifest
from corpick.store.runs import prepare_next_run
from store_formats import unpack_project

HASH = "0123456789abcdef" * 2
USER_FILES = [
    f"models/ckpt-{HASH}.pt",
    f"models/text-{HASH}.arrow",
    "models/neural/my-finetuned.safetensors",
    f"models/neural/{HASH}.json",
    "docs/.chapter1.draft",
    "manifest/.notes.draft",
    "runs/2027-01-08_marian/model.npz",
    "runs/1/notes.txt",
    "runs/3/ranges/notes.txt",
    "runs/77/report.html",
    "routing/rules.yaml",
    "tables/pairs/sample.parquet",
    "tables/pairs/_delta_log/README",
    "tables/selected/part-run9-00000000.parquet",
    "translations/test.pool.txt",
    "compare.json",
]
ROWS = pa.table({"words": [0], "position": [1], "pair_id": ["a"]})


def write_files(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def list_files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def assert_unchanged(root, names):
    assert {name: (root / name).read_text() for name in names} == {name: name for name in names}


@pytest.mark.parametrize("name", [*USER_FILES, ".hidden"])
def test_a_new_store_needs_an_empty_directory(tmp_path, capsys, name):
    project = toy.ToyProject(tmp_path, {"good": toy.generate_pairs(5, 20, toy.COMMON)})
    write_files(project.store, [name])
    assert project.run_command() == 2
    assert "needs a new or empty directory" in capsys.readouterr().err
    assert list_files(project.store) == {name}


def test_killed_first_run_resumes_and_its_files_are_removed(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, open_store(tmp_path) as store:
        patch.setattr(Inventory, "discard", lambda self: None)
        part = Path(create_part_writer(store, "coverage").write_part(ROWS).path)
        model = store.inventory.claim(tmp_path / "models/target.lm")
        temp_name = f"models/{get_draft_prefix(model.name)}{uuid.uuid4().hex}.draft"
        write_files(tmp_path, [temp_name, "notes.txt"])
        shutil.copy(part, user_copy := part.with_name(f"{part.stem} copy.parquet"))
        (prepare_next_run(store)[1] / "report.html").parent.mkdir(parents=True)
        (tmp_path / "runs/1/report.html").write_text("unpublished")
    with open_store(tmp_path) as store:
        vacuum_store(store)
    remaining_files = {name for name in list_files(tmp_path) if not name.startswith("manifest/")}
    assert remaining_files == {"notes.txt", str(user_copy.relative_to(tmp_path))}


def test_a_kill_before_the_first_manifest_leaves_a_usable_directory(tmp_path):
    write_files(tmp_path, [f"manifest/.0000000001.json.{uuid.uuid4().hex}.draft"])
    with open_store(tmp_path) as store:
        delete_cached_models(store)
    assert not list_files(tmp_path)


def test_a_failed_first_stage_removes_only_its_own_files(tmp_path):
    with pytest.raises(InputError), open_store(tmp_path / "store") as store:
        create_part_writer(store, "coverage").write_part(ROWS)
        write_files(store.root, ["tables/coverage/mine.parquet"])
        raise InputError("bad input")
    remaining_files = {name for name in list_files(store.root) if not name.startswith("manifest/")}
    assert remaining_files == {"tables/coverage/mine.parquet"}
    Lease(store.root).release()


@pytest.mark.parametrize("version", [1, 2, "current"])
def test_a_users_files_survive_a_refresh_and_a_purge(refreshed_run, tmp_path, version):
    is_current = version == "current"
    project = refreshed_run.copy_to(tmp_path) if is_current else unpack_project(tmp_path, version)
    write_files(project.store, USER_FILES)
    write_deltalake(project.store / "tables/extras", ROWS)
    load_or_build_model([project.store], "paths", "inputs", lambda: ({}, {}))
    if is_current:
        (tmp_path / "pool/far.tsv").unlink()
        assert project.run_command() == 0
    assert main(["run", str(project.file), "--rebuild", "--set=keep_runs=1"]) == 0
    assert_unchanged(project.store, USER_FILES)
    assert DeltaTable(project.store / "tables/extras").to_pyarrow_dataset().to_table() == ROWS
    [run] = read_manifest(project.store).runs
    saved_files = {
        name for name in list_files(project.store) if name.startswith(("runs/", "routing/"))
    }
    assert all(name.startswith(f"runs/{run}/") for name in saved_files - set(USER_FILES))
    assert project.run_command(command="status") == 0
    assert main(["status", str(project.file), "--verify"]) == 0


@pytest.mark.parametrize("version", [1, 2])
def test_every_file_of_an_earlier_store_is_adopted_and_no_other(tmp_path, version):
    root = unpack_project(tmp_path, version).store
    translations = {"translations": ["text"], "long_pairs": 0, "long_sentences": 0, "seconds": 1}
    write_files(
        root, [cache_name := f"models/neural/{'a' * 32}.json", f".{uuid.uuid4().hex}.draft"]
    )
    (root / cache_name).write_text(json.dumps(translations))
    expected = {name for name in list_files(root) if not re.search("_delta_log/|manifest/", name)}
    write_files(root, [*USER_FILES, *["runs/2/compare.json"] * (version == 2)])
    shutil.copytree(root / "runs/2", root / "runs/100")
    assert Inventory(root).list_files(root) == {root / name for name in expected}


def test_a_run_number_is_skipped_if_its_directory_contains_a_users_report(refreshed_run, tmp_path):
    project = refreshed_run.copy_to(tmp_path)
    write_files(project.store, ["runs/3/report.html"])
    assert main(["rollback", str(project.file), "1"]) == 0
    assert project.read_summary()["run"] == 4
    assert_unchanged(project.store, ["runs/3/report.html"])


def test_a_users_file_at_a_path_that_corpick_needs_is_not_overwritten(refreshed_run, tmp_path):
    project = refreshed_run.copy_to(tmp_path)
    write_files(project.store, ["routing.json"])
    with pytest.raises(InputError, match=r"routing\.json, which exists.*Move it"):
        Inventory(project.store).write_json(project.store / "routing.json", {})
    assert_unchanged(project.store, ["routing.json"])


def test_a_damaged_inventory_is_recovered(refreshed_run, tmp_path):
    root = refreshed_run.copy_to(tmp_path).store
    expected = Inventory(root).list_files(root) - {root / "manifest/project"}
    for segment in root.glob("manifest/*.inventory"):
        segment.write_text("{")
    assert Inventory(root).list_files(root) == expected
