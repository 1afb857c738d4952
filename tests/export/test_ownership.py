"""An export replaces only the file that the user names and the files in its manifest."""

import hashlib
import json
import stat
from collections import Counter
from pathlib import Path

import pytest

import corpick
from corpick.cli.main import main
from corpick.export import writing
from corpick.io.discovery.listing import select_data_names


def run_export(project, output, export_format, *options):
    return main(
        ["export", str(project.file), f"--format={export_format}", f"--output={output}", *options]
    )


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def compute_sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("export_format", "output", "name"),
    [
        ("huggingface", ".", "test.jsonl"),
        ("chat", ".", "validation.jsonl"),
        ("opustrainer", ".", "domain.tsv"),
        ("opustrainer", ".", "config.yml"),
        ("huggingface", ".", ".manifest.json"),
        ("moses", "corpus", "corpus.qab"),
        ("tsv", "a.tsv", "a.tsv.manifest.json"),
    ],
)
def test_an_unrecorded_file_is_preserved(
    default_run, tmp_path, capsys, export_format, output, name
):
    (tmp_path / name).write_text('{"files": []}\n')
    tree_before = read_tree(tmp_path)
    assert run_export(default_run, tmp_path / output, export_format) == 2
    assert name in capsys.readouterr().err and read_tree(tmp_path) == tree_before


def test_recorded_files_are_replaced_unless_modified(default_run, tmp_path, capsys):
    (tmp_path / ".gitignore").write_text("*")
    assert run_export(default_run, tmp_path, "opustrainer", "--with-domain") == 0
    assert run_export(default_run, tmp_path, "opustrainer", "--top=8") == 0
    assert not (tmp_path / "domain.tsv").exists() and (tmp_path / ".gitignore").exists()
    assert len((tmp_path / "close.tsv").read_text().splitlines()) == 2
    (tmp_path / "config.yml").write_text("seed: 2\n")
    tree_before = read_tree(tmp_path)
    assert run_export(default_run, tmp_path, "opustrainer") == 2
    assert (
        "config.yml was modified" in capsys.readouterr().err and read_tree(tmp_path) == tree_before
    )


def test_a_recorded_file_that_became_an_input_is_preserved(default_run, tmp_path):
    assert run_export(default_run, tmp_path, "opustrainer") == 0
    tree_before, setting = read_tree(tmp_path), f"--set=domain.test={tmp_path}/test.tsv"
    assert run_export(default_run, tmp_path, "huggingface", setting) == 2
    assert read_tree(tmp_path) == tree_before


def test_a_directory_without_a_manifest_accepts_only_identical_files(default_run, tmp_path):
    assert run_export(default_run, tmp_path, "huggingface") == 0
    tree_before = read_tree(tmp_path)
    (tmp_path / ".manifest.json").unlink()
    assert run_export(default_run, tmp_path, "huggingface", "--top=3") == 2
    assert run_export(default_run, tmp_path, "huggingface") == 0
    assert read_tree(tmp_path) == tree_before


def test_an_export_deletes_no_file_of_another_format_or_directory(default_run, tmp_path):
    output = tmp_path / "exports/a"
    assert run_export(default_run, output, "moses") == run_export(default_run, output, "tsv") == 0
    (tmp_path / "notes").write_text("text")
    manifest_path = tmp_path / "exports/a.manifest.json"
    manifest = json.loads(manifest_path.read_text())
    manifest["files"].append({"path": "../notes", "sha256": compute_sha256(tmp_path / "notes")})
    manifest_path.write_text(json.dumps(manifest))
    assert run_export(default_run, output, "tsv") == 0
    assert output.with_suffix(".qaa").exists() and (tmp_path / "notes").exists()


@pytest.mark.parametrize("export_format", ["tsv", "moses", "huggingface", "opustrainer"])
def test_a_failed_export_changes_nothing(default_run, tmp_path, monkeypatch, export_format):
    def raise_after_first_batch(batches):
        yield next(iter(batches))
        raise KeyboardInterrupt

    result = corpick.open_result(default_run.file)
    result.export(tmp_path / "old", export_format, top=3)
    tree_before, read_pairs = read_tree(tmp_path), writing.read_pool_pairs
    monkeypatch.setattr(
        writing, "read_pool_pairs", lambda *args: raise_after_first_batch(read_pairs(*args))
    )
    for name in ("old", "new/nested"):
        with pytest.raises(KeyboardInterrupt):
            result.export(tmp_path / name, export_format)
    assert read_tree(tmp_path) == tree_before


def test_an_export_interrupted_between_renames_can_be_repeated(default_run, tmp_path, monkeypatch):
    def replace_source_only(path, target):
        if path.suffix == ".qab":
            raise KeyboardInterrupt
        return original_replace(path, target)

    result, original_replace = corpick.open_result(default_run.file), Path.replace
    result.export(tmp_path / "a", "moses", top=3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_source_only)
        result.export(tmp_path / "a", "moses", top=4)
    assert not json.loads((tmp_path / "a.manifest.json").read_text())["complete"]
    result.export(tmp_path / "a", "moses", top=5)
    assert [len(path.read_text().splitlines()) for path in tmp_path.glob("a.qa?")] == [5, 5]


def test_a_replaced_file_keeps_its_mode(default_run, tmp_path):
    (tmp_path / "a.tsv").write_text("old")
    (tmp_path / "link.tsv").symlink_to("a.tsv")
    for export_format, name in ("tsv", "link.tsv"), ("huggingface", "directory"):
        assert run_export(default_run, tmp_path / name, export_format, "--top=1") == 0
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        for path in files:
            path.chmod(0o600)
        assert run_export(default_run, tmp_path / name, export_format) == 0
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert (tmp_path / "link.tsv").is_symlink() and "\t" in (tmp_path / "a.tsv").read_text()


def test_a_manifest_is_not_discovered_as_a_corpus(default_run, tmp_path):
    setting = f"--set=pool.paths=['pool/*', '{tmp_path}/*.json']"
    assert run_export(default_run, tmp_path / "a.jsonl", "jsonl", setting) == 0
    assert not select_data_names(["a.jsonl.manifest.json"])


def test_the_manifest_describes_the_export(default_run, tmp_path):
    output = tmp_path / "a.jsonl"
    assert run_export(default_run, output, "jsonl", "--with-domain", "--top=50%") == 0
    manifest = json.loads((tmp_path / "a.jsonl.manifest.json").read_text())
    assert (manifest["run"], manifest["source"], manifest["target"]) == (1, "qaa", "qab")
    assert manifest["options"] == {"top": "50%", "with_domain": True}
    size = output.stat().st_size
    assert manifest["files"] == [
        {"path": "a.jsonl", "bytes": size, "sha256": compute_sha256(output)}
    ]
    paths = [*default_run.directory.glob("*.t[sx][vt]"), *default_run.directory.glob("pool/*")]
    expected = {
        str(path.relative_to(default_run.directory)): compute_sha256(path) for path in paths
    }
    assert {file["path"]: file["sha256"] for file in manifest["inputs"]} == expected
    assert not any(file.get("changed_since_run") for file in manifest["inputs"])
    counts = Counter(json.loads(line)["corpus"] for line in output.read_text().splitlines())
    assert {row["corpus"]: row["pairs"] for row in manifest["pairs"]} == counts
