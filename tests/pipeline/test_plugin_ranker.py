"""`rank.method = "module:Class"`, on real executors."""

import io
import json
import sys

import pytest
from pyspark.sql import SparkSession

import corpick
import toy
from corpick.cli.main import main
from corpick.plugins.sources import find_module_sources
from corpick.settings import load_project
from processes import ROOT, SCRIPTS, LoggedProcess

PAGE = (ROOT / "docs/own-rankings.md").read_text().split("## A class")[1]
SNIPPET, SETTINGS = (PAGE.split(f"```{kind}\n")[1].split("```")[0] for kind in ("python", "toml"))
POOL = {
    "near": toy.generate_pairs(5, 30, toy.COMMON + toy.OUT_OF_DOMAIN[:10]),
    "far": toy.generate_pairs(6, 30, toy.OUT_OF_DOMAIN),
}
HEAD = "import corpick\nclass Mine(corpick.Ranker):\n"
SCORE = "    def score(self, pairs): return [{}] * len(pairs)\n"


def create_plugin_project(directory, code):
    (directory / "mine.py").write_text(code)
    return toy.ToyProject(directory, POOL, '[rank]\nmethod = "mine:Mine"\n')


def read_distinct_scores(project):
    return {row["score"] for row in project.read_rows("scores")}


def get_stale_reason(project, capsys, *arguments):
    capsys.readouterr()
    assert main(["status", str(project.file), "--json", *arguments]) == 0
    actual = json.loads(capsys.readouterr().out)
    return next(step["why"] for step in actual["stages"] if step["stage"] == "score")


def compute_expected_scores(project):
    """Return the expected score of the documented ranker for each pair id."""
    words = {row["pair_id"]: set(row["source"].split()) for row in project.read_rows("pairs")}
    vocabulary = set(toy.COMMON + toy.RARE)
    return {pair_id: -len(row & vocabulary) / (len(row) + 1) for pair_id, row in words.items()}


@pytest.fixture
def example_project(tmp_path):
    (tmp_path / "overlap.py").write_text(SNIPPET)
    return toy.ToyProject(tmp_path, POOL, SETTINGS)


def test_the_docs_ranker_scores_the_pool_a_refresh_and_a_frame(spark, example_project):
    assert len(SNIPPET.splitlines()) < 20
    assert example_project.run_command(command="score") == 0
    toy.write_tsv(example_project.directory / "pool/new.tsv", toy.generate_pairs(7, 5, toy.RARE))
    assert example_project.run_command(command="score") == 0
    expected = compute_expected_scores(example_project)
    assert len(expected) == 65 and len(set(expected.values())) > 5
    assert {row["pair_id"]: row["score"] for row in example_project.read_rows("scores")} == expected

    rows = [("balin bawux gowux", "a"), ("balin", None)]
    frame = SparkSession(spark).createDataFrame(rows, "source string, target string")
    assert [row.score for row in corpick.score(example_project.file, frame).collect()] == [
        -0.25,
        None,
    ]
    (example_project.directory / "overlap.py").write_text(SNIPPET.replace("+ 1", "+ 2"))
    for overrides in ([], ["rank.options={}", "rank.method=ced"]):
        with pytest.raises(corpick.InputError, match="ranked by overlap:Overlap, and"):
            corpick.score(example_project.file, frame, overrides=overrides)


@pytest.mark.long
@pytest.mark.parametrize("submitted", [False, True])
def test_the_docs_ranker_reaches_the_executors_of_a_new_process(example_project, submitted):
    submit = SCRIPTS / "spark-submit", "--master", "local[2]", ROOT / "jobs/score_pool.py"
    command = submit if submitted else (SCRIPTS / "corpick", "score")
    with LoggedProcess(*command, example_project.file, PYSPARK_PYTHON=sys.executable) as process:
        assert process.wait_for_exit() == 0, process.log
    assert {
        row["pair_id"]: row["score"] for row in example_project.read_rows("scores")
    } == compute_expected_scores(example_project)


def test_edits_and_options_trigger_reranking_and_no_worker_runs_stale_code(spark, tmp_path, capsys):
    code = (
        f"from helpers import value\n{HEAD}    version = 1\n"
        "    def __init__(self, double=True): self.factor = 1 + double\n"
    ) + SCORE.format("value.VALUE * self.factor")
    project, helper = create_plugin_project(tmp_path, code), tmp_path / "helpers/value.py"
    helper.parent.mkdir()
    helper.write_text("VALUE = 1")
    assert project.run_command(command="score") == 0 and read_distinct_scores(project) == {2}
    helper.write_text("VALUE = 1  # a comment")
    assert get_stale_reason(project, capsys) is None
    assert (
        get_stale_reason(project, capsys, "--set=rank.options.double=false")
        == "rank.options changed"
    )
    helper.write_text("VALUE = 3")
    assert get_stale_reason(project, capsys) == "the ranker's code changed"
    assert project.run_command(command="score") == 0 and read_distinct_scores(project) == {6}
    assert project.run_command("rank.options.double=false", command="score") == 0
    assert read_distinct_scores(project) == {3}
    assert not {"mine", "helpers"} & set(sys.modules)


def test_a_module_on_the_python_path_triggers_reranking_only_by_version(
    spark, tmp_path, monkeypatch
):
    code = (
        "from pathlib import Path\n"
        f"{HEAD}    version = Path(__file__).with_name('model').read_text()\n"
    ) + SCORE.format("float(self.version)")
    (package := tmp_path / "elsewhere/ours").mkdir(parents=True)
    (package / "__init__.py").write_text("from .ranking import Mine")
    (package / "ranking.py").write_text(code)
    monkeypatch.syspath_prepend(package.parent)
    project = toy.ToyProject(tmp_path, POOL, '[rank]\nmethod = "ours:Mine"\n')
    for version in (1, 2):
        (package / "model").write_text(str(version))
        assert project.run_command(command="score") == 0 and read_distinct_scores(project) == {
            version
        }


def test_only_the_users_own_files_are_sent(tmp_path):
    (tmp_path / "datasets").mkdir()
    for name in ("json", "corpick", "lazy", "unused"):
        (tmp_path / f"{name}.py").touch()
    (tmp_path / "mine.py").write_text("import corpick, datasets, json, numpy\ndef f(): import lazy")
    assert [source.module for source in find_module_sources("mine", tmp_path)] == ["lazy", "mine"]
    assert find_module_sources("numpy.linalg", tmp_path) == ()


def test_commands_that_read_a_store_run_none_of_the_users_code(
    initial_run, tmp_path, capsys, monkeypatch
):
    project, marker_file = initial_run.copy_to(tmp_path), tmp_path / "imported"
    (tmp_path / "mine.py").write_text(
        f"open({str(marker_file)!r}, 'w').close()\n{HEAD}    def __init__(self, **options): pass\n"
        "    def score(self, pairs): return [len(x.as_py()) * 1e-9 for x in pairs['source']]\n"
    )
    with project.file.open("a") as file:
        file.write('[rank]\nmethod = "mine:Mine"\noptions = { amount = "<b>", unit = "%" }\n')
    assert project.run_command("select.max_drop=100") == 0
    page = (project.store / "report.html").read_text()
    assert "<code>mine:Mine</code>" in page and "&lt;b&gt;" in page and "0.00000004" in page
    marker_file.unlink()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"balin\n")))
    capsys.readouterr()
    for command, *arguments in (
        ["status"],
        ["query", "SELECT count(*) FROM scores"],
        ["explain", project.read_rows("selected")[0]["source"]],
        ["export", "--top=5", "--format=tsv", "--output", str(tmp_path / "top.tsv")],
        ["diff"],
        ["translate"],
        ["rollback", "1"],
    ):
        assert main([command, str(project.file), *arguments]) == 0
    assert corpick.open_result(project.file).summary and not marker_file.exists()
    output = capsys.readouterr().out
    assert "mine:Mine was not imported" in output and "up to date" in output
    lengths = [len(line.split("\t")[0]) for line in (tmp_path / "top.tsv").read_text().splitlines()]
    assert lengths == sorted(len(row["source"]) for row in project.read_rows("pairs"))[:5]
    (tmp_path / "mine.py").unlink()
    assert get_stale_reason(project, capsys)


def get_error_output(project, capsys, *overrides):
    capsys.readouterr()
    assert project.run_command(*overrides, command="score") == 2
    output = capsys.readouterr().err
    assert "Traceback" not in output and output.count('File "') == output.count('mine.py", line')
    return output


@pytest.mark.parametrize(
    ("code", "override", "message"),
    [
        ("", "rank.method=absent.too:Mine", "there is no module absent.too in"),
        ("", "", "mine.py has no class Mine"),
        ("class Mine: pass", "", "must be a subclass of corpick.Ranker"),
        (f"{HEAD}    pass", "", "mine:Mine needs a method score"),
        ("x = (", "", "SyntaxError"),
        ("\nimport absent", "", "line 2, in <module>\n    import absent\nModuleNotFoundError"),
        ("raise SystemExit(0)", "", "failed as it was imported"),
        (f"{HEAD}    score = __init__ = lambda self: 1 / 0", "", "ZeroDivisionError"),
        (HEAD + SCORE.format(1), "rank.options.size=1", "unexpected keyword argument 'size'"),
        ("", "rank.options.day=2020-01-01", "rank.options.day: put a date"),
        ("", "rank.method=mine.py", 'must be "column:NAME" or "module:Class" or'),
    ],
)
def test_an_invalid_class_is_rejected_in_preflight(tmp_path, capsys, code, override, message):
    project = create_plugin_project(tmp_path, code)
    assert message in get_error_output(project, capsys, *filter(None, [override]))
    assert not project.store.exists()


def test_options_keep_their_types_and_are_only_for_a_class(example_project):
    options = load_project(example_project.file, ["rank.options.more={a = [1.5, true]}"]).settings
    assert options.rank.options == {"shortest": 5, "more": {"a": [1.5, True]}}
    with pytest.raises(corpick.InputError, match='"ced" takes none'):
        load_project(example_project.file, ["rank.method=ced"])


def test_errors_in_fitting_and_scoring_name_the_cause(spark, tmp_path, capsys):
    project = create_plugin_project(tmp_path, "")
    for body, message in {
        "    score = fit = lambda self, domain, pool: pool['de']": "failed in fit:\n  File",
        "    def fit(self, *_): self.f = lambda: 1\n" + SCORE.format(1): "as it was pickled",
        SCORE.format("__import__('json').loads('')"): "line 3, in score",
        "    def score(self, pairs): return [1, 2]": "each of 30 pairs, and returned 2 numbers",
        "    def score(self, pairs): pass": "and returned None alone",
        SCORE.format("'good'"): "score must return numbers",
        SCORE.format("float('nan')"): "returned nan for the pair with the source",
    }.items():
        (tmp_path / "mine.py").write_text(HEAD + body)
        assert message in get_error_output(project, capsys)


def test_the_classifier_scores_the_pool_and_a_frame_identically(spark, tmp_path):
    project = toy.ToyProject(tmp_path, POOL)
    assert project.run_command("rank.method=classifier", command="score") == 0
    ranked = sorted(project.read_rows("scores"), key=lambda row: row["score"])
    assert {row["corpus"] for row in ranked[:20]} == {"near"}
    rows = [(row["pair_id"], row["source"], row["target"]) for row in project.read_rows("pairs")]
    frame = SparkSession(spark).createDataFrame(rows, "id string, source string, target string")
    actual = {row.id: row.score for row in corpick.score(project.file, frame).collect()}
    assert actual == {row["pair_id"]: row["score"] for row in ranked}
