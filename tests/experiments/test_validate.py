"""`corpick validate` on the toy project, with a script as the user's trainer."""

import json
import shutil
import subprocess
import sys

import pytest
import sacrebleu

import toy
import word_trainer
from corpick.cli.main import main
from word_trainer import drain_call_log

BASE_OVERRIDES = (
    word_trainer.TRAINER_OVERRIDE,
    "neural.tokens=80",
    "neural.seeds=2",
    "neural.domain_pairs=20",
)
CONTROLS = "select.controls=['random', 'top', 'pool']"


def run_validate(project, *overrides):
    status = project.run_command(*BASE_OVERRIDES, *overrides, command="validate")
    return status or read_validation_rows(project)


def read_validation_rows(project):
    return {
        row["system"]: row for row in json.loads((project.store / "validation.json").read_bytes())
    }


def export_pairs(project, *arguments):
    path = project.directory / "exported.tsv"
    assert main(["export", str(project.file), "--format=tsv", f"--output={path}", *arguments]) == 0
    return [tuple(line.split("\t")) for line in path.read_text().splitlines()]


def read_report(project):
    return (project.store / "report.html").read_text()


@pytest.fixture
def project(initial_run, tmp_path):
    return word_trainer.install_trainer(initial_run.copy_to(tmp_path))


@pytest.fixture(scope="module")
def validated_project(initial_run, tmp_path_factory):
    project = word_trainer.install_trainer(
        initial_run.copy_to(tmp_path_factory.mktemp("validated"))
    )
    run_validate(project, CONTROLS)
    project.calls = drain_call_log(project)
    return project


def test_systems_get_equal_tokens_from_the_export_and_from_each_control(validated_project):
    rows, selection_names = read_validation_rows(validated_project), ["selected", "random", "top"]
    assert list(rows) == [
        "untouched",
        *selection_names,
        "domain",
        *(f"domain+{name}" for name in selection_names),
    ]
    base_call, *training_calls = validated_project.calls
    assert base_call == ([], 1) and [seed for _, seed in training_calls] == [1, 2] * 7
    training_pairs = dict(
        zip(list(rows)[1:], (pairs for pairs, _ in training_calls[::2]), strict=True)
    )
    for name in selection_names:
        sizes = [len(target.split()) for _, target in training_pairs[name]]
        assert sum(sizes[:-1]) < 80 <= sum(sizes) == rows[name]["tokens"]
        assert training_pairs[f"domain+{name}"] == training_pairs["domain"] + training_pairs[name]
    assert all(rows[name]["pairs"] == len(pairs) for name, pairs in training_pairs.items())
    assert (
        training_pairs["selected"]
        == export_pairs(validated_project)[: len(training_pairs["selected"])]
    )
    assert training_pairs["top"] == export_pairs(
        validated_project, f"--top={len(training_pairs['top'])}"
    )
    assert any("wux" in source for source, _ in training_pairs["random"])
    assert len(training_pairs["domain"]) == 20 and set(training_pairs["domain"]) < {
        *toy.generate_pairs(1, 50, toy.COMMON)
    }


def test_scores_equal_sacrebleu_and_gains_use_the_correct_baselines(validated_project):
    rows, (sources, references) = (
        read_validation_rows(validated_project),
        zip(*validated_project.test, strict=True),
    )
    copy_chrf = sacrebleu.corpus_chrf(sources, [references]).score
    assert rows["untouched"]["chrf"] == pytest.approx(copy_chrf)
    row = rows["domain+selected"]
    assert list(row["over"]) == ["domain", "domain+random", "domain+top"]
    assert list(rows["random"]["over"]) == list(rows["domain"]["over"]) == ["untouched"]
    for baseline_name, gains in row["over"].items():
        for metric, gain in gains.items():
            assert gain["gain"] == pytest.approx(row[metric] - rows[baseline_name][metric])
    assert row["seeds"][0] != row["seeds"][1] and row["scored_on"] == "test"


def test_the_report_keeps_both_commands_sections_and_no_secret(validated_project, tmp_path):
    project = validated_project.copy_to(tmp_path)
    (tmp_path / "grid.toml").write_text("[[systems]]\nselection = 'selected'")
    settings = [
        f"--set={override}" for override in (*BASE_OVERRIDES, CONTROLS)
    ]  # the report's commands show them
    assert main(["compare", str(project.file), f"--grid={tmp_path}/grid.toml", *settings]) == 0
    page = read_report(project)
    assert 'id="comparison"' in page and 'id="validation"' in page
    assert "neural model" in page.partition("<h1>")[2].partition("</h1>")[0]
    assert run_validate(project, CONTROLS) == read_validation_rows(
        validated_project
    ) and not drain_call_log(project)
    assert read_report(project) == page
    assert not any(
        b"SECRET" in content for content in project.read_store_files().values() if content
    )


def test_a_refresh_trains_only_what_changed_and_a_rollback_restores_the_rows(
    validated_project, tmp_path
):
    project, run_number = (
        validated_project.copy_to(tmp_path),
        validated_project.read_summary()["run"],
    )
    toy.write_tsv(project.directory / "pool/new.tsv", toy.generate_pairs(9, 80, toy.OUT_OF_DOMAIN))
    assert project.run_command(CONTROLS) == 0
    assert not (project.store / "validation.json").exists() and "#validation" not in read_report(
        project
    )
    assert (
        run_validate(project, CONTROLS)["domain"]
        == read_validation_rows(validated_project)["domain"]
    )
    new_calls = drain_call_log(project)
    assert 4 <= len(new_calls) <= 12 and not any(
        call in validated_project.calls for call in new_calls
    )
    assert main(["rollback", str(project.file), str(run_number)]) == 0
    assert read_validation_rows(project) == read_validation_rows(validated_project) and read_report(
        project
    ) == read_report(validated_project)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash", "exited with 1. Its last lines:\n  out of memory"),
        ("short", "wrote 39 lines to {output} for the 40 of {source}"),
        pytest.param("hang", "was stopped after 3 seconds", marks=pytest.mark.long),
    ],
)
def test_trainer_failure_keeps_finished_systems(project, capsys, fault, message):
    (project.directory / "fault.txt").write_text(f"3 {fault}")
    assert run_validate(project, "neural.timeout=3") == 1 and message in capsys.readouterr().err
    assert not (project.store / "validation.json").exists()
    (project.directory / "fault.txt").unlink()
    *finished_calls, failed_call = drain_call_log(project)
    assert len(run_validate(project)) == 4 and "4 systems to train" in capsys.readouterr().err
    remaining_calls = drain_call_log(project)
    assert (len(finished_calls), len(remaining_calls), remaining_calls[0]) == (3, 4, failed_call)


def test_edited_trainer_retrains_without_rebuilding_the_run(project, initial_run):
    assert list(run_validate(project, "neural.domain_pairs=0")) == ["untouched", "selected"]
    initial_calls = drain_call_log(project)
    with (project.directory / "trainer.py").open("a") as script:
        script.write("# another recipe\n")
    run_validate(project, "neural.domain_pairs=0")
    assert (
        drain_call_log(project) == initial_calls
        and project.read_summary() == initial_run.read_summary()
    )


def test_small_selection_limits_the_size_of_the_controls(validated_project, tmp_path, capsys):
    project = validated_project.copy_to(tmp_path)
    rows = run_validate(project, CONTROLS, "neural.tokens=900000", "neural.seeds=1")
    assert rows["selected"]["pairs"] == project.read_summary()["selected"]["pairs"]
    assert 0 <= rows["random"]["tokens"] - rows["selected"]["tokens"] < 9
    stdout = capsys.readouterr().out
    for phrase in "fewer than the 900,000", "with one seed":
        assert phrase in stdout and phrase in read_report(project)


@pytest.mark.long
def test_with_no_selection_and_no_test_set_the_controls_translate_the_dev_set(project, capsys):
    project.file.write_text(project.file.read_text().replace('test = "test.tsv"\n', ""))
    rows = run_validate(project, "select.min_words=50", "select.controls=top")
    assert list(rows) == ["untouched", "top", "domain", "domain+top"]
    stdout = capsys.readouterr().out
    assert "there is no system of the selection" in stdout and "on 60 dev sentences" in stdout
    assert "<h1>Nothing was selected" in read_report(project)


@pytest.mark.parametrize("command", ["validate", "run"])
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("neural.model=./nowhere", "there is no directory"),
        ("neural.command=./train.sh {train} {source} {output}", "is not an executable file"),
        ("neural.command=['true', '{train}']", "lacks {source} and {output}"),
    ],
)
def test_invalid_trainer_is_rejected_before_the_store_is_created(
    tmp_path, capsys, command, setting, message
):
    project = toy.ToyProject(tmp_path, {"good": toy.generate_pairs(5, 20, toy.COMMON)})
    assert project.run_command(setting, "select.judge=neural", command=command) == 2
    assert message in capsys.readouterr().err and not project.store.exists()


def test_missing_torch_gives_install_hint_and_status_still_works(project):
    shutil.rmtree(project.store)
    hide_torch = "import sys; sys.modules['torch'] = None; from corpick.cli.main import main; "
    run_commands = "print([main([name, *sys.argv[1:]]) for name in ('status', 'validate')])"
    arguments = [
        sys.executable,
        "-c",
        hide_torch + run_commands,
        project.file,
        "--set=select.judge=neural",
    ]
    process = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert process.stdout.endswith("[0, 2]\n") and "pip install 'corpick[neural]'" in process.stderr
    assert not project.store.exists()
