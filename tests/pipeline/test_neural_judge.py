"""`select.judge = "neural"`, with a script as the trainer."""

import json
import math
import re
import sys

import pytest

import toy
import word_trainer
from corpick.cli.main import main
from corpick.pipeline.graph import resolve_stages
from corpick.settings import load_project
from word_trainer import drain_call_log

NEURAL = (
    *("select.judge=neural", word_trainer.TRAINER_OVERRIDE, "neural.tokens=400", "neural.seeds=2"),
    *("neural.domain_pairs=30", "batch.count=2"),
)


def list_stale_stages(project, capsys, *overrides):
    capsys.readouterr()
    assert (
        main(["status", str(project.file), "--json", *(f"--set={item}" for item in overrides)]) == 0
    )
    return [step["stage"] for step in json.loads(capsys.readouterr().out)["stages"] if step["why"]]


def read_announced_count(capsys):
    return int(re.search(r"up to (\d+) systems", capsys.readouterr().err)[1])


def test_the_trainer_judges_samples_of_the_batches_and_resumes(initial_run, tmp_path, capsys):
    project = word_trainer.install_trainer(initial_run.copy_to(tmp_path))
    (project.directory / "fault.txt").write_text("5 crash")
    assert (
        project.run_command(*NEURAL) == 1 and project.read_summary() == initial_run.read_summary()
    )
    (project.directory / "fault.txt").unlink()
    old_calls, first_count = drain_call_log(project)[:-1], read_announced_count(capsys)
    assert project.run_command(*NEURAL) == 0
    new_calls = drain_call_log(project)
    assert len(old_calls) == 5 and new_calls and not any(call in old_calls for call in new_calls)
    assert len(new_calls) <= read_announced_count(capsys) < first_count

    domain, texts = old_calls[0][0], {row["pair_id"]: row for row in project.read_rows("offers")}
    batch_by_source = {
        texts[row["pair_id"]]["source"]: row["batch"] for row in project.read_rows("batches")
    }
    assert len(domain) == 30 and all(pairs[:30] == domain for pairs, _ in new_calls)
    sizes = [sum(len(target.split()) for _, target in pairs[30:]) for pairs, _ in new_calls]
    assert 400 <= max(sizes) < 409
    assert {batch_by_source[source] for source, _ in old_calls[4][0][30:]} == {1, 2}

    first_trial = min(project.read_rows("trials"), key=lambda row: row["trial"])
    assert first_trial["accepted"] and first_trial["gain"] > 2 * first_trial["standard_error"] > 0
    assert project.read_summary()["settings"]["neural"]["command"] == [sys.executable]
    assert "are of neural systems" in (project.store / "report.html").read_text()

    assert not list_stale_stages(project, capsys, *NEURAL, "neural.timeout=9")
    assert list_stale_stages(project, capsys, *NEURAL, "neural.seeds=3") == [
        "select",
        "order",
        "evaluate",
        "publish",
    ]
    (project.directory / "trainer.py").write_text("raise SystemExit('edited')")
    assert list_stale_stages(project, capsys, *NEURAL)[0] == "select" and not drain_call_log(
        project
    )


@pytest.mark.long
def test_separately_judged_dev_sets_share_their_systems(initial_run, tmp_path):
    project = word_trainer.install_trainer(initial_run.copy_to(tmp_path))
    toy.write_tsv(project.directory / "known.tsv", toy.generate_pairs(11, 40, toy.COMMON))
    overrides = "domain.dev=['dev.tsv', 'known.tsv']", "select.dev_sets=intersection"
    assert project.run_command(*NEURAL, *overrides, "select.metric=ter") == 0
    first_trials = {row["dev_set"]: row for row in project.read_rows("trials") if row["batch"] == 1}
    assert first_trials[1]["gain"] > 10 and math.isclose(first_trials[2]["gain"], 0, abs_tol=1e-9)
    calls = drain_call_log(project)
    assert all(calls.count(call) == 1 for call in calls)


@pytest.mark.parametrize("judge", ["phrase_based", "neural"])
def test_only_the_neural_judge_reads_the_neural_settings(tmp_path, judge):
    file = toy.ToyProject(tmp_path, {}).file
    stages, defaults = (
        resolve_stages(load_project(file, overrides).settings, "publish")
        for overrides in ([f"select.judge={judge}"], [])
    )
    changed_stages = [
        stage.name
        for stage, default in zip(stages, defaults, strict=True)
        if stage.setting_keys != default.setting_keys
    ]
    assert changed_stages == (["select"] if judge == "neural" else [])
