"""Each kind of file is deleted, truncated or altered in turn, on copies of one store."""

import json
import shutil
from pathlib import Path

import pytest
from deltalake import DeltaTable

import toy
import word_trainer
from corpick.cli.main import main
from corpick.serving.model_cache import load_or_build_model
from corpick.store import checksums
from corpick.store.snapshot import open_snapshot
from store_formats import unpack_project


def delete_path(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def clear_file(path):
    path.write_bytes(b"")


def flip_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def alter_content(path):
    """Flip one bit of `path`. In a Delta log, which has no checksum, alter a data file's name."""
    data = bytearray(path.read_bytes())
    data[data.rindex(b"part-") + 5 if path.parent.name == "_delta_log" else len(data) // 2] ^= 1
    path.write_bytes(data)


def overwrite_data(path):
    """Overwrite `path` except for a Parquet footer, so that it opens but cannot be decoded."""
    data = path.read_bytes()
    footer_size = int.from_bytes(data[-8:-4], "little") + 8 if data.endswith(b"PAR1") else 0
    path.write_bytes(b"\xff" * (len(data) - footer_size) + data[len(data) - footer_size :])


def find_file(project, kind):
    """Return the published run's part of the table `kind`, stage file, or last glob match."""
    run = open_snapshot(project.store)
    if kind in run.tables:
        return Path(run.list_parts(kind)[0].path)
    if kind.startswith("model "):
        return run.get_file(kind.removeprefix("model "))
    return max(project.store.glob(kind))


@pytest.fixture
def run_cli(capsys, tmp_path):
    def run_command(project, command, *arguments):
        capsys.readouterr()
        arguments = [argument.format(tmp_path) for argument in arguments]
        return main([command, str(project.file), *arguments]), "".join(capsys.readouterr())

    return run_command


def assert_repaired(project, reference, run_cli):
    status, output = run_cli(project, "status", "--verify")
    assert status == 0 and "up to date" in output, output
    assert project.read_result() == reference.read_result()
    assert project.read_rows("selected") == reference.read_rows("selected")
    for name in ("selected.parquet/selected.parquet", "translations/test.selected.txt"):
        assert (project.store / name).read_bytes() == (reference.store / name).read_bytes()


REPLICATED = [
    "selected.parquet/*",
    "summary.json",
    "report.html",
    "translations/*",
    "tables/selected/part-run2-*",
    "tables/selected/_delta_log/*.json",
    "runs/2/selected.parquet/*",
    "runs/2/summary.json",
    "runs/2/report.html",
    "runs/2/translations/*",
    "manifest/*.json",
]
UNREPLICATED = ["pairs", "trials", "model target.lm", "tables/scores/_delta_log/*.json"]
UNREPLICATED += ["runs/2/stages.json"]
READ_COMMANDS = [
    ["query", "SELECT max(source) FROM pairs UNION ALL SELECT max(source) FROM selected"],
    ["export", "--format=tsv", "--output={}/out.tsv"],
    ["export", "--top=50%", "--format=tsv", "--output={}/out.tsv"],
    ["explain", toy.RARE[0]],
    ["diff"],
]


@pytest.mark.parametrize("corrupt", [delete_path, truncate_file, flip_bit])
@pytest.mark.parametrize("kind", REPLICATED)
def test_replicated_file_is_restored_without_a_new_run(
    refreshed_run, tmp_path, run_cli, kind, corrupt
):
    project = refreshed_run.copy_to(tmp_path)
    corrupt(path := find_file(project, kind))
    reported_path = str(path.parent if kind.endswith("*.json") else path)
    output = run_cli(project, "status")[1]
    assert reported_path in output and "up to date" not in output
    status, output = run_cli(project, "run")
    assert status == 0 and reported_path in output and "Nothing has changed" not in output
    assert_repaired(project, refreshed_run, run_cli)
    assert project.read_summary() == refreshed_run.read_summary()


@pytest.mark.parametrize("corrupt", [delete_path, truncate_file, clear_file, alter_content])
@pytest.mark.parametrize("kind", UNREPLICATED)
def test_status_reports_a_file_that_needs_a_rebuild(
    refreshed_run, tmp_path, run_cli, kind, corrupt
):
    project = refreshed_run.copy_to(tmp_path)
    corrupt(path := find_file(project, kind))
    initial_files, report = (
        project.read_store_files(),
        json.loads(run_cli(project, "status", "--json")[1]),
    )
    path = path.parent if corrupt is alter_content and "_delta_log" in kind else path
    assert [failure["file"] for failure in report["damage"]] == [str(path)] and not report[
        "up_to_date"
    ]
    first_step = next(step for step in report["stages"] if step["action"] != "keep")
    assert first_step["action"] == "build" and str(path) in first_step["why"]
    assert project.read_store_files() == initial_files


def test_verify_detects_one_flipped_bit_in_any_file(refreshed_run, tmp_path, run_cli):
    project = refreshed_run.copy_to(tmp_path)
    assert "were read, and match" in run_cli(project, "status", "--verify")[1]
    files = [path for path in project.store.rglob("*") if path.is_file()]
    files = [path for path in files if path.parent.name not in ("_delta_log", "manifest")]
    files = [path for path in files if path.name != "stages.json"]
    for path in files:
        flip_bit(path)
    status, output = run_cli(project, "status", "--verify", "--json")
    report = json.JSONDecoder().raw_decode(output)[0]
    failures = [*report["damage"], *report["damaged_runs"][0]["damage"]]
    assert status == 2 and {failure["file"] for failure in failures} == set(map(str, files))
    assert len(files) > 50


@pytest.mark.parametrize("corrupt", [delete_path, truncate_file, overwrite_data, flip_bit])
@pytest.mark.parametrize("kind", ["pairs", "runs/2/selected.parquet/*", "runs/2/stages.json"])
def test_reader_reports_the_damaged_file_or_is_unaffected(
    refreshed_run, tmp_path, run_cli, kind, corrupt
):
    project = refreshed_run.copy_to(tmp_path)
    expected = [run_cli(project, *arguments) for arguments in READ_COMMANDS]
    corrupt(path := find_file(project, kind))
    results = [run_cli(project, *arguments) for arguments in READ_COMMANDS]
    for (status, output), intact_result in zip(results, expected, strict=True):
        assert (status, output) == intact_result or (
            status == 2 and str(path) in output and "corpick run" in output
        )
    assert results[0] != expected[0]


def test_rollback_refuses_a_damaged_run(refreshed_run, tmp_path, run_cli):
    project = refreshed_run.copy_to(tmp_path)
    flip_bit(path := find_file(project, "runs/1/selected.parquet/*"))
    status, output = run_cli(project, "rollback", "1")
    assert (
        status == 2
        and str(path) in output
        and project.read_summary() == refreshed_run.read_summary()
    )
    status, output = run_cli(project, "status", "--verify")
    assert status == 0 and "earlier run 1 is damaged" in output and str(path) in output
    assert "were read, and match" not in output
    assert "from an identical file" in run_cli(project, "run")[1]
    assert run_cli(project, "rollback", "1")[0] == 0


def test_replica_is_rebuilt_when_its_original_is_altered(refreshed_run, tmp_path, run_cli):
    project = refreshed_run.copy_to(tmp_path)
    flip_bit(path := find_file(project, "runs/2/selected.parquet/*"))
    delete_path(find_file(project, "selected.parquet/*"))
    status, output = run_cli(project, "run")
    assert status == 0 and str(path) in output
    assert_repaired(project, refreshed_run, run_cli)


def test_verify_reports_no_damage_after_a_concurrent_publish(
    refreshed_run, tmp_path, run_cli, monkeypatch
):
    project = refreshed_run.copy_to(tmp_path)

    def publish_then_compute_checksum(path):
        monkeypatch.undo()
        assert main(["rollback", str(project.file), "1"]) == 0
        return checksums.compute_checksum(path)

    monkeypatch.setattr(checksums, "compute_checksum", publish_then_compute_checksum)
    status, output = run_cli(project, "status", "--verify")
    assert status == 0 and "Run 3 is the published one" in output, output
    assert "damaged" not in output and "not those of" not in output


def test_truncated_checkpoint_rebuilds_no_stage(refreshed_run, tmp_path, run_cli):
    project = refreshed_run.copy_to(tmp_path)
    DeltaTable(project.store / "tables/pairs").create_checkpoint()
    truncate_file(find_file(project, "tables/pairs/_delta_log/*.parquet"))
    assert "tables/pairs/_delta_log cannot be read" in run_cli(project, "run")[1]
    assert_repaired(project, refreshed_run, run_cli)
    assert project.read_summary() == refreshed_run.read_summary()


def test_store_without_runs_publishes_again(refreshed_run, tmp_path, run_cli):
    project = refreshed_run.copy_to(tmp_path)
    delete_path(project.store / "runs")
    assert "runs/2/stages.json is missing" in run_cli(project, "status")[1]
    status, output = run_cli(project, "run")
    assert status == 0 and "run 1 is no longer kept" in output
    assert_repaired(project, refreshed_run, run_cli)
    assert [path.name for path in project.store.glob("runs/*")] == ["3"]


def test_one_run_repairs_all_damage(initial_run, tmp_path, run_cli):
    project = initial_run.copy_to(tmp_path)
    corruptions = {
        "origins": flip_bit,
        "pairs": delete_path,
        "model target.lm": truncate_file,
        "model dev_translations.json": flip_bit,
        "tables/scores/_delta_log/*.json": truncate_file,
        "tables/offers/_delta_log/*.json": clear_file,
        "tables/batches/_delta_log": delete_path,
        "tables/alignments": delete_path,
        "tables/selected": delete_path,
        "selected.parquet/*": truncate_file,
        "runs/1/selected.parquet/*": truncate_file,
    }
    for path, corrupt in [
        (find_file(project, kind), corrupt) for kind, corrupt in corruptions.items()
    ]:
        corrupt(path)
    assert run_cli(project, "run")[0] == 0
    assert_repaired(project, initial_run, run_cli)
    # The new parts have the same bytes as the damaged ones, and so repair those of the first run.
    assert "tables/origins" not in run_cli(project, "status")[1]


def test_damaged_translation_model_is_rebuilt_or_reported(
    initial_run, tmp_path, run_cli, run_translate
):
    project, normalise_flag = initial_run.copy_to(tmp_path), "--set=normalise.apply=true"
    expected = run_translate(project, "baliiiin", normalise_flag)
    truncate_file(find_file(project, "runs/1/model-1/phrases.arrow"))
    truncate_file(find_file(project, "runs/1/model-lexicon-1/words.arrow"))
    assert run_translate(project, "baliiiin", normalise_flag) == expected
    overwrite_data(find_file(project, "runs/1/model-lexicon-1/words.arrow"))
    assert run_translate(project, "baliiiin", normalise_flag) == expected
    for corrupt in flip_bit, truncate_file:
        corrupt(path := next(project.store.glob("models/target-*.lm")))
        status, output = run_cli(project, "translate")
        assert status == 2 and str(path) in output


@pytest.mark.parametrize("kind", ["runs/2/selected.parquet/*", "models/target-*.lm", "pairs"])
def test_verify_checks_a_format_1_store_without_checksums(tmp_path, run_cli, kind):
    project = unpack_project(tmp_path, 1)
    assert run_cli(project, "status", "--verify")[0] == 0
    overwrite_data(path := find_file(project, kind))
    status, output = run_cli(project, "status", "--verify")
    assert status == 2 and str(path) in output


@pytest.mark.parametrize("corrupt", [delete_path, truncate_file, flip_bit])
@pytest.mark.parametrize("name", ["model.txt", "facts.json"])
def test_damaged_routing_model_is_rebuilt(tmp_path, name, corrupt):
    build_calls = []

    def build_model():
        build_calls.append(True)
        return {"model.txt": lambda path: path.write_text("intact")}, {"size": 1}

    get_path, _ = load_or_build_model([tmp_path], "classifier", "inputs", build_model)
    assert (
        load_or_build_model([tmp_path], "classifier", "inputs", build_model)
        and len(build_calls) == 1
    )
    corrupt(get_path(name))
    get_path, metadata = load_or_build_model([tmp_path], "classifier", "inputs", build_model)
    assert (get_path("model.txt").read_text(), metadata, len(build_calls)) == (
        "intact",
        {"size": 1},
        2,
    )


def test_validate_retrains_only_the_system_with_altered_translations(
    initial_run, tmp_path, run_cli
):
    project = word_trainer.install_trainer(initial_run.copy_to(tmp_path))
    overrides = word_trainer.TRAINER_OVERRIDE, "neural.tokens=80"
    overrides += "neural.seeds=1", "neural.domain_pairs=0"
    assert project.run_command(*overrides, command="validate") == 0
    assert len(word_trainer.drain_call_log(project)) == 2
    path = find_file(project, "models/neural/*")
    path.write_bytes(path.read_bytes().replace(b'"long_pairs": 0', b'"long_pairs": 7'))
    truncate_file(results_path := project.store / "validation.json")
    status, output = run_cli(project, "status", "--verify")
    assert status == 2 and str(path) in output and str(results_path) in output
    assert project.run_command(*overrides, command="validate") == 0
    assert len(word_trainer.drain_call_log(project)) == 1
    assert run_cli(project, "status", "--verify")[0] == 0
