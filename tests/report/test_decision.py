"""The page recommends what the figures support, and its commands work when they are pasted."""

import shlex
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import msgspec
import pytest

from corpick.cli.main import main
from corpick.report.decision.actions import ActionBuilder
from corpick.report.decision.commands import CommandBuilder
from corpick.report.decision.recommendation import choose_recommendation
from corpick.report.decision.verdict import build_opening_verdict
from corpick.report.privacy import PrivacyPolicy
from corpick.report.validation import ValidationRow
from corpick.settings import load_project
from corpick.settings.schema import ScreenSettings
from report.builders import build_gain
from report.reading import extract_pre_blocks, extract_text

CURVE = [(0, 0), (20, 5), (50, 9.5), (200, 10)]


def create_command_builder(project):
    return CommandBuilder(project, PrivacyPolicy(ScreenSettings()))


def get_recommendation(case):
    """Return the advice and commands for `case`, after checking that their settings load."""
    summary = case.snapshot.get_summary()
    curve = [{"pairs": size, "gain": gain, "selected": True} for size, gain in CURVE]
    recommendation = choose_recommendation(
        build_opening_verdict(summary, msgspec.convert(case.validation or [], list[ValidationRow])),
        ActionBuilder(summary, curve, create_command_builder(case.project)),
        is_validated=bool(case.validation),
        has_term_conflicts=True,
    )
    commands = [" ".join(action.command) for action in recommendation.actions]
    for command in commands:
        check_settings(case.project.directory, command)
    return recommendation.advice, "\n".join(commands)


def check_settings(directory, command):
    arguments = shlex.split(command)
    overrides = [value for option, value in pairwise(arguments) if option == "--set"]
    load_project(directory / arguments[2], overrides)


@pytest.mark.parametrize(
    ("selection_gain", "lead", "advice", "command"),
    [
        (build_gain(3), build_gain(1), "Train on the selection", "--with-domain"),
        (build_gain(3), build_gain(-1), "Try the top of the ranking", "--control top"),
        (
            build_gain(3),
            build_gain(-1, False),
            "Train on the selection",
            "--set 'select.size=50 pairs'",
        ),
        (build_gain(0.2, False), build_gain(0, False), "Test the selection", "--control random"),
        (build_gain(-3), build_gain(-1), "Do not train", "corpick query"),
    ],
)
def test_the_recommendation_follows_the_test_set(case, selection_gain, lead, advice, command):
    case.summary["selected"]["pairs"] = 200
    case.summary["test"]["selected"] |= selection_gain
    case.summary["test"]["top"]["selection_over_it"] = lead
    case.summary["test"]["random"]["selection_over_it"] = build_gain(2)
    actual_advice, commands = get_recommendation(case)
    assert (
        actual_advice.startswith(advice) and command in commands and "corpick validate" in commands
    )
    assert ("corpick export" in commands) == (advice != "Do not train")


def test_gain_only_on_near_copies_advises_testing(case):
    case.summary["test"]["novel"]["sentences"] = 30
    case.summary["test"]["novel"]["selected"]["gain"] = -0.1
    assert get_recommendation(case)[0].startswith("Test the selection")


def test_validation_overrides_the_phrase_based_verdict(validated_case):
    validated_case.validation[4]["over"]["domain"]["bleu"] = build_gain(-2)
    actual_advice, commands = get_recommendation(validated_case)
    assert actual_advice.startswith("Do not train") and "validate" not in commands


def test_exhausted_budget_is_named_and_doubled(case):
    case.summary["selected"] |= {"stopped_by": "budget", "pairs": 200}
    assert "--set 'select.budget=400 pairs'" in get_recommendation(case)[1]
    page = case.render_html()
    assert "ends at the default budget: 15% of the pool" in extract_text(page, "verdict")
    assert "budget none while a proven selection still gains; without proof, 15%" in extract_text(
        page, "settings"
    )


@pytest.mark.parametrize(("budget", "is_raised"), [(400, True), (600, False)])
def test_a_larger_size_raises_the_budget_only_if_it_exceeds_it(case, budget, is_raised):
    case.summary["settings"]["select"]["budget"] = {"amount": budget, "unit": "pairs"}
    builder = ActionBuilder(case.snapshot.get_summary(), [], create_command_builder(case.project))
    command = builder.build_sized_run(500)
    assert ("'select.budget=500 pairs'" in command) == is_raised


def test_empty_selection_has_a_cause_and_actions(case):
    case.summary["selected"]["pairs"] = 0
    case.summary["settings"]["select"]["unproven"] = "drop"
    verdict = build_opening_verdict(case.snapshot.get_summary(), [])
    assert "no batch proved a gain" in verdict.findings[0]
    actual_advice, commands = get_recommendation(case)
    assert actual_advice.startswith("Do not export") and "corpick export" not in commands
    assert "select.unproven=keep" in commands and "select.size=" in commands


def test_unproven_selection_is_flagged_after_validation(validated_case):
    validated_case.summary["selected"]["proven"] = False
    text = extract_text(validated_case.render_html(), "verdict")
    assert "The selection is unproven" in text and "Pairs selected, unproven" in text


def test_dev_regression_overrides_the_headline(pages, validated_case):
    validated_case.summary["dev_fall"] = build_gain(-4.3) | {"run": 3}
    validated_case.summary["run"] = 5
    for page in pages["dev_regression"], validated_case.render_html():
        assert "<h1>Translation is worse than in run 3</h1>" in page and "improves" not in page
        assert "Dev BLEU fell by 4.30 since run 3 (95% interval −5.30 to −3.30)" in extract_text(
            page
        )
        assert extract_pre_blocks(page, "recommendation") == [
            "corpick diff project.toml 3 5",
            "corpick rollback project.toml 3",
            "corpick export project.toml --format chat --output fine-tuning.jsonl --with-domain "
            "--shuffle",
        ]


def test_shared_language_model_is_disclosed(validated_case):
    page = validated_case.render_html()
    assert "which has seen the pool" in extract_text(page, "verdict")
    assert "in-domain pairs alone" not in page
    validated_case.summary["settings"]["model"]["language_model"] = "linear"
    assert "has seen the pool" not in extract_text(validated_case.render_html(), "verdict")


def test_run_without_domain_pairs_reports_no_gain(pages):
    page = pages["untested"]
    assert "nothing was tested</h1>" in page and "BLEU" not in extract_text(
        page.partition("<body>")[2]
    )
    assert not any(
        "validate" in command or "--with-domain" in command for command in extract_pre_blocks(page)
    )


@pytest.mark.parametrize(("pair_count", "is_advised"), [(900, True), (150, False)])
def test_untested_selection_of_over_half_the_pool_advises_a_smaller_size(
    untested_case, pair_count, is_advised
):
    untested_case.summary["pool"]["kept"], untested_case.summary["selected"]["pairs"] = (
        1000,
        pair_count,
    )
    assert (
        "select.size=200 pairs" in extract_text(untested_case.render_html(), "recommendation")
    ) == is_advised


def test_report_commands_run_or_have_valid_settings(
    pages, default_run, tmp_path, monkeypatch, capsys
):
    """Run the read-only commands, and load the settings of every command."""
    monkeypatch.chdir(default_run.copy_to(tmp_path).directory)
    names = set(pages) - {"awkward_text"}
    commands = sorted({command for name in names for command in extract_pre_blocks(pages[name])})
    command_names = {command.split()[1] for command in commands}
    assert command_names == {"diff", "explain", "export", "query", "rollback", "run", "validate"}
    for command in commands:
        arguments = shlex.split(command)
        check_settings(Path(), command)
        if arguments[1] in ("explain", "export", "query"):
            assert main(arguments[1:]) == 0, command
    assert "selected: its batch was accepted" in capsys.readouterr().out


@pytest.mark.parametrize(
    "name", ["my project.toml", "$(touch x)`id`;'\"*.toml", "-p.toml", "ä.toml"]
)
def test_file_name_and_overrides_round_trip_through_the_shell(case, name, tmp_path):
    project = replace(case.project, file_name=name, overrides=("store=a b", "select.size=5%"))
    command = " ".join(create_command_builder(project).build_run("select.size=9 pairs"))
    shell = ["sh", "-c", f"printf '%s\\n' {command}"]
    process = subprocess.run(shell, capture_output=True, encoding="utf-8", cwd=tmp_path, check=True)
    _, _, file, *options = process.stdout.splitlines()
    assert Path(file) == Path(name) and not file.startswith("-")
    assert options == ["--set", "store=a b", "--set", "select.size=9 pairs"]


def test_secret_overrides_are_omitted_with_a_note(case):
    secret_overrides = [
        "spark.x.key=SECRET",
        "neural={command=['SECRET']}",
        "screen.patterns=['SECRET']",
    ]
    overrides = (
        *secret_overrides,
        "store=s3://me:SECRET@bucket/store",
        "neural.seeds=2",
        "select.max_drop=100",
    )
    case.project = replace(case.project, file_name=None, overrides=overrides)
    page = case.render_html()
    assert "SECRET" not in page and all(
        command.endswith(("seeds=2", "pairs'", "csv")) for command in extract_pre_blocks(page)
    )
    text = extract_text(page, "recommendation")
    assert "in place of project.toml" in text and "Add them again" in text
