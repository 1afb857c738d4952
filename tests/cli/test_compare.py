import json
import tomllib
from typing import get_args

import pytest

from corpick.cli.main import main
from corpick.experiments.compare import grid_runner
from corpick.settings.schema import RankingName


def run_comparison(project, grid):
    (project.directory / "grid.toml").write_text(grid)
    status = main(["compare", str(project.file), "--grid", str(project.directory / "grid.toml")])
    return status or json.loads((project.store / "compare.json").read_bytes())


def test_a_comparison_resumes_and_reports(initial_run, tmp_path, monkeypatch, capsys):
    project, combinations, evaluate_system = (
        initial_run.copy_to(tmp_path),
        [],
        grid_runner.evaluate_system,
    )
    grid = """
        [[systems]]
        selection = "selected"
        combination = ["merge", "fill_up", "paths"]
        [[systems]]
        selection = "pool"
        """

    def interrupt_second_call(pairs, model, tuner):
        combinations.append(model.combination)
        if len(combinations) == 2:
            raise KeyboardInterrupt
        return evaluate_system(pairs, model, tuner)

    monkeypatch.setattr(grid_runner, "evaluate_system", interrupt_second_call)
    assert run_comparison(project, grid) == 1 and not (project.store / "compare.json").exists()
    baseline, selected, *_, pool = rows = run_comparison(project, grid)
    assert combinations == ["fill_up", "paths", "paths", "merge"]
    summary = project.read_summary()
    for row in (baseline, selected):
        assert row["bleu"] == pytest.approx(summary["test"][row["selection"]]["bleu"])
    assert selected["over_baseline"]["bleu"]["interval"] == summary["test"]["selected"]["interval"]
    assert pool["pairs"] == summary["pool"]["kept"]
    assert pool["over_pool"] is baseline["over_baseline"] is None
    for row in rows[1:]:
        assert row["ter"] < baseline["ter"] and row["meteor"] > baseline["meteor"]
        assert all(gain["significant"] for gain in row["over_baseline"].values())
    (best_row,) = (row for row in rows if row["winner"])
    assert best_row["dev_bleu"] == max(row["dev_bleu"] for row in rows)
    assert tomllib.loads(capsys.readouterr().out.split("project file:")[1]) == best_row["settings"]
    assert "selected, fill_up" in (project.store / "report.html").read_text()
    assert run_comparison(project, grid) == rows and len(combinations) == 4


@pytest.mark.long
def test_every_ranking_and_the_thesis_gate_build_a_system(initial_run, tmp_path):
    selections = ["thesis_gate", *get_args(RankingName)]
    rows = run_comparison(
        initial_run.copy_to(tmp_path), f"[[systems]]\nselection = {selections}\nsize = '25%'"
    )
    assert [row["selection"] for row in rows[1:]] == selections
    assert all(0 < row["pairs"] <= 80 for row in rows[2:])
    assert all(row["over_baseline"]["bleu"]["significant"] for row in rows[1:])


@pytest.mark.long
@pytest.mark.parametrize(
    ("selection", "combination", "language_model"),
    [
        ("cynical", "concatenation", "log_linear"),
        ("dsir", "linear", "concatenation"),
        ("selected", "paths", "linear"),
    ],
)
def test_printed_settings_reproduce_the_system_that_translate_uses(
    initial_run, tmp_path, run_translate, selection, combination, language_model
):
    project = initial_run.copy_to(tmp_path)
    project.file.write_text(project.file.read_text().replace("rounds = 0", "rounds = 1"))
    axes = f"{selection = }\n{combination = }\n{language_model = }"
    _, row = run_comparison(project, f"[[systems]]\nsize = '8%'\n{axes}")
    sections = row["settings"].items()
    overrides = [
        f"{name}.{key}={json.dumps(value)}"
        for name, section in sections
        for key, value in section.items()
    ]
    assert project.run_command(*overrides, "select.max_drop=100") == 0
    assert not (project.store / "compare.json").exists()
    summary = project.read_summary()
    assert summary["selected"]["pairs"] == row["pairs"]
    assert summary["weights"]["decoder"]["selected"] == pytest.approx(row["weights"])
    assert summary["test"]["selected"]["bleu"] == pytest.approx(row["bleu"])
    expected = (project.store / "translations/test.selected.txt").read_text()
    assert run_translate(project, "".join(f"{source}\n" for source, _ in project.test)) == expected


@pytest.mark.long
def test_a_greedy_ranking_is_recomputed_after_a_pool_change(initial_run, tmp_path):
    project = initial_run.copy_to(tmp_path)
    assert project.run_command("rank.method=oov", command="score") == 0
    old_scores = {row["pair_id"]: row["score"] for row in project.read_rows("scores")}
    (project.directory / "pool/new.tsv").write_text("fidor fodor fudor\trodifch rodofch rodufch\n")
    assert project.run_command("rank.method=oov", command="score") == 0
    new_scores = {row["pair_id"]: row["score"] for row in project.read_rows("scores")}
    (new_score,) = (score for pair_id, score in new_scores.items() if pair_id not in old_scores)
    greedy_ranks = sorted(score for score in new_scores.values() if score < 10**6)
    assert old_scores.keys() < new_scores.keys() and new_score in greedy_ranks == list(
        range(1, len(greedy_ranks) + 1)
    )
