"""After `run --rebuild --set keep_runs=1`, no file of a store contains deleted text."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from pyarrow import feather

import toy
import word_trainer
from corpick.cli.main import main
from corpick.serving.model_cache import load_or_build_model
from store_formats import unpack_project

PURGE = "--rebuild", "--set=keep_runs=1"


def iter_decoded_values(data):
    """Yield `data` and, recursively, every value of a Parquet or Arrow file in it."""
    yield data
    if data.startswith((b"PAR1", b"ARROW1")):
        read_table = pq.read_table if data.startswith(b"PAR1") else feather.read_table
        for row in read_table(pa.BufferReader(data)).to_pylist():
            for value in row.values():
                yield from iter_decoded_values(
                    value if isinstance(value, bytes) else repr(value).encode()
                )


def grep_files(directory, *texts):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {
        str(path.relative_to(directory))
        for path in files
        if any(
            text.encode() in data
            for data in iter_decoded_values(path.read_bytes())
            for text in texts
        )
    }


def test_purge_removes_a_deleted_corpus_and_dev_sentence(initial_run, tmp_path):
    project, secret = word_trainer.install_trainer(initial_run.copy_to(tmp_path)), "aaconfidential"
    pairs = toy.generate_pairs(9, 60, [*toy.RARE[10:], secret])
    rows = [{"source": source, "target": target, "note": secret} for source, target in pairs]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "acmecorp.parquet")
    for name, held_out in ("dev", project.dev), ("test", project.test):
        secret_pairs = toy.generate_pairs(len(name), 1, [secret, "balin"])
        toy.write_tsv(tmp_path / f"{name}.tsv", [*held_out, *secret_pairs])
    shared_override, texts = "pool.shared=common", (secret, toy.translate_word(secret), "acmecorp")
    pool_override = "pool.paths=['pool/*', {path='acmecorp.parquet', keep=['note']}]"
    neural_overrides = word_trainer.TRAINER_OVERRIDE, "neural.tokens=80"
    neural_overrides += "neural.seeds=1", "neural.domain_pairs=0"
    assert (
        project.run_command(shared_override, pool_override, *neural_overrides, command="validate")
        == 0
    )
    router_writers = {"mixed.lm": lambda path: path.write_text(secret)}
    load_or_build_model([project.store], "paths", "inputs", lambda: (router_writers, {}))
    for table in (project.store / "tables").iterdir():
        DeltaTable(table).create_checkpoint()
    matching_paths = "\n".join(grep_files(project.store, *texts))
    prefixes = (
        "tables/selected/",
        "tables/extras/",
        "models/neural/",
        "report.html",
        "models/target-",
    )
    assert all(prefix in matching_paths for prefix in prefixes), matching_paths
    assert grep_files(tmp_path / "common", *texts)

    toy.write_tsv(tmp_path / "dev.tsv", project.dev)
    toy.write_tsv(tmp_path / "test.tsv", project.test)
    assert main(["run", str(project.file), f"--set={shared_override}", *PURGE]) == 0
    assert grep_files(project.store, *texts) == grep_files(tmp_path / "common", *texts) == set()


def test_the_shared_alignments_are_purged_by_a_project_that_no_longer_uses_them(
    initial_run, tmp_path
):
    project, secret, shared_override = (
        initial_run.copy_to(tmp_path),
        "aaconfidential",
        "pool.shared=common",
    )
    toy.write_tsv(tmp_path / "pool/client.tsv", toy.generate_pairs(9, 60, [*toy.RARE[10:], secret]))
    assert project.run_command(shared_override) == 0
    assert any("alignments" in name for name in grep_files(tmp_path / "common", secret))
    (tmp_path / "pool/client.tsv").unlink()
    masking_flags = "--set=normalise.apply=true", "--set=normalise.steps=mask"
    assert main(["run", str(project.file), f"--set={shared_override}", *masking_flags, *PURGE]) == 0
    assert grep_files(tmp_path / "common", secret) == set()


@pytest.mark.parametrize("name", ["runs/1", "routing"])
def test_purge_fails_if_a_directory_cannot_be_removed(initial_run, tmp_path, capsys, name):
    project = initial_run.copy_to(tmp_path)
    load_or_build_model([project.store], "paths", "inputs", lambda: ({}, {}))
    (directory := project.store / name).rename(tmp_path / "archive")
    directory.symlink_to(tmp_path / "archive")
    assert main(["run", str(project.file), *PURGE]) == 2
    message = capsys.readouterr().err
    assert f"{directory}/" in message and "could not be removed" in message
    assert any(path.is_file() for path in (tmp_path / "archive").rglob("*"))


@pytest.mark.usefixtures("spark")
def test_purge_removes_sentences_from_format_1_logs(tmp_path):
    project = unpack_project(tmp_path, 1)
    DeltaTable(project.store / "tables/selected").create_checkpoint()
    deleted_lines = (tmp_path / "pool/good.tsv").read_text().splitlines()
    (tmp_path / "pool/good.tsv").unlink()
    remaining_files = [*tmp_path.glob("*.t??"), *tmp_path.glob("pool/*")]
    remaining_text = "".join(path.read_text() for path in remaining_files)
    texts = [
        side for line in deleted_lines for side in line.split("\t") if side not in remaining_text
    ]
    matching_paths = grep_files(project.store / "tables/selected/_delta_log", *texts)
    assert any(name.endswith(".json") for name in matching_paths), matching_paths
    assert any(name.endswith(".checkpoint.parquet") for name in matching_paths), matching_paths
    assert main(["run", str(project.file), *PURGE]) == 0
    assert grep_files(project.store, "good.tsv", "more.tsv", *texts) == set()
