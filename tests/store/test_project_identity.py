"""A store belongs to one project, and a shared store to one pool."""

import tomllib
from pathlib import Path

import pytest

import toy
from corpick.cli.main import main
from corpick.cli.terminal.progress import TerminalProgress
from corpick.errors import InputError
from corpick.pipeline.updating import update_store
from corpick.settings import load_project
from corpick.store.inventory import Inventory
from corpick.store.manifest import read_manifest
from corpick.store.project_identity import get_project_store, record_project
from store_formats import unpack_project

OTHER_MEMORY = toy.generate_pairs(11, 50, toy.COMMON)


@pytest.fixture
def project(tmp_path):
    """A project in `a/` whose store is in `store/`, with the owner recorded."""
    project = toy.ToyProject(tmp_path / "a", {"good": toy.generate_pairs(5, 20, toy.COMMON)})
    project.file.write_text(project.file.read_text().replace('"store"', f'"{tmp_path}/store"'))
    record_project(load_project(project.file), Inventory(tmp_path / "store"))
    return project


def copy_with_other_memory(file, name="other.toml"):
    toy.write_tsv(file.with_name("other.tsv"), OTHER_MEMORY)
    (copied_file := file.with_name(name)).write_text(
        file.read_text().replace("train.tsv", "other.tsv")
    )
    return copied_file


def is_accepted(project, *overrides):
    try:
        return bool(get_project_store(load_project(project, overrides)))
    except InputError as error:
        assert "belongs to another project" in str(error)
        return False


@pytest.mark.parametrize(
    "command",
    [
        ["run"],
        ["run", "--rebuild"],
        ["score"],
        ["status"],
        ["diff"],
        ["rollback", "1"],
        ["query", "FROM pairs"],
        ["explain", "balin"],
        ["translate"],
        ["export", "--format=tsv", "--output={}/out.tsv"],
    ],
    ids=" ".join,
)
def test_a_copy_with_another_memory_is_refused(initial_run, tmp_path, capsys, command):
    project = initial_run.copy_to(tmp_path)
    initial_files, copied_file = project.read_store_files(), copy_with_other_memory(project.file)
    arguments = [argument.format(tmp_path) for argument in command[1:]]
    assert main([command[0], str(copied_file), *arguments]) == 2
    assert f"belongs to another project ({project.file})" in capsys.readouterr().err
    assert project.read_store_files() == initial_files


def test_an_edited_project_keeps_its_store(project):
    assert is_accepted(copy_with_other_memory(project.file, project.file.name), "target=qac")


def test_a_copied_directory_is_refused_once_its_memory_differs(project, tmp_path):
    copied_project = project.copy_to(tmp_path / "b")
    assert is_accepted(copied_project.file) and not is_accepted(copied_project.file, "target=qac")
    record_project(load_project(copied_project.file), Inventory(tmp_path / "store"))
    toy.write_tsv(copied_project.directory / "train.tsv", OTHER_MEMORY)
    assert not is_accepted(copied_project.file) and is_accepted(project.file)


def test_a_project_that_is_moved_renamed_and_edited_keeps_its_store(project, tmp_path):
    directory = project.directory.rename(tmp_path / "b")
    file = (directory / "project.toml").rename(directory / "renamed.toml")
    toy.write_tsv(directory / "train.tsv", [*toy.generate_pairs(1, 50, toy.COMMON), ("new", "wen")])
    assert is_accepted(file) and not is_accepted(copy_with_other_memory(file))
    assert is_accepted(file, f"store={(tmp_path / 'store').rename(tmp_path / 'b/moved')}")


def test_a_mapping_needs_the_same_memory(project, monkeypatch):
    monkeypatch.chdir(project.directory)
    assert is_accepted(tomllib.loads(project.file.read_text()))
    assert not is_accepted(tomllib.loads(copy_with_other_memory(project.file).read_text()))


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_store_belongs_to_the_project_of_its_run(tmp_path, version):
    file = unpack_project(tmp_path, version).file
    assert is_accepted(file) and not is_accepted(copy_with_other_memory(file))
    assert is_accepted(copy_with_other_memory(file, file.name))


@pytest.mark.usefixtures("spark")
def test_only_a_change_of_the_common_pool_changes_the_shared_tables(tmp_path, capsys):
    pool = {
        "good": toy.generate_pairs(5, 40, toy.COMMON),
        "far": toy.generate_pairs(6, 20, toy.OUT_OF_DOMAIN),
    }
    first_project = toy.ToyProject(tmp_path, pool, 'shared = "common"\n')
    second_file, text = tmp_path / "second.toml", first_project.file.read_text()

    def score_second_project(paths):
        second_file.write_text(text.replace('"store"', '"second"').replace("pool/*", paths))
        return main(["score", str(second_file)])

    def list_shared_corpora():
        record = read_manifest(tmp_path / "common/shared-qaa-qab").stages["read"]
        return sorted(Path(name).stem for name in record.result["corpora"])

    assert first_project.run_command(command="score") == 0
    assert score_second_project("pool/good.tsv") == 2
    assert f"names other files than {first_project.file}" in capsys.readouterr().err
    assert list_shared_corpora() == ["far", "good"]
    (tmp_path / "pool/far.tsv").rename(tmp_path / "pool/new.tsv")
    assert score_second_project("pool/*.tsv") == 0
    assert list_shared_corpora() == ["good", "new"]
    assert score_second_project("pool/good.tsv") == 2
    first_project.file.write_text(text.replace("pool/*", "pool/good.tsv"))
    assert score_second_project("pool/good.tsv") == 0
    assert list_shared_corpora() == ["good"]


@pytest.mark.usefixtures("spark")
def test_a_project_reuses_the_aligner_retrained_by_another_project(tmp_path):
    pool = {"good": toy.generate_pairs(5, 40, toy.COMMON)}
    project = toy.ToyProject(tmp_path, pool, 'shared = "common"\n')

    def update_aligner(store, rebuild=False):
        loaded_project = load_project(project.file, [f"store={store}"])
        snapshot = update_store(loaded_project, "aligner", TerminalProgress(), rebuild)
        return snapshot.get_file("aligner.npy").name

    old_aligner_name = update_aligner("first")
    toy.write_tsv(tmp_path / "pool/new.tsv", toy.generate_pairs(6, 20, toy.OUT_OF_DOMAIN))
    assert update_aligner("second", rebuild=True) == update_aligner("first") != old_aligner_name
