"""The Python API, and the snippets and notebook that the docs show."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import MappingProxyType

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import corpick
from corpick.cli.main import main
from delta_tables import open_delta_session, open_plain_session

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/querying.md").read_text()


@pytest.fixture
def session(spark):
    with open_plain_session(spark) as plain_session:
        yield plain_session


def run_snippet(heading, project, directory, **namespace):
    """Execute the first Python block under `heading` in `PAGE`, and return its namespace."""
    (directory / "store").symlink_to(project.store)
    code = PAGE.split(f"# {heading}\n")[1].split("```python")[1].split("```")[0]
    code = re.sub(r"\bstore/", f"{directory}/store/", code).replace(
        "project.toml", str(project.file)
    )
    exec(code, namespace)
    return namespace


def test_importing_loads_no_heavy_library():
    code = "import sys, corpick, corpick.cli.main; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "duckdb", "pyspark", "deltalake", "msgspec"} & set(
        loaded_modules
    )


def test_run_prints_nothing_and_returns_the_result(default_run, capfd):
    capfd.readouterr()
    result = corpick.run(default_run.file)
    assert capfd.readouterr() == ("", "")
    assert result.summary == default_run.read_summary() and result.summary["warnings"]
    assert result.table("trials").to_table().to_pylist() == default_run.read_rows("trials")


def test_invalid_arguments_raise_input_errors(default_run, session):
    with pytest.raises(corpick.InputError, match="It has alignments, batches"):
        corpick.open_result(str(default_run.file)).table("selection")
    with pytest.raises(corpick.InputError, match="no result yet"):
        corpick.open_result(default_run.file, overrides=["store=nowhere"])
    with pytest.raises(corpick.InputError, match="one column target, and has source"):
        corpick.score(default_run.file, session.sql("SELECT 'a' source"))
    with pytest.raises(corpick.InputError, match="column score already"):
        corpick.score(default_run.file, session.sql("SELECT 'a' source, 'b' target, 1 Score"))


def test_a_frame_keeps_its_columns_and_gets_the_stores_scores(default_run, session):
    scores = {row["pair_id"]: row["score"] for row in default_run.read_rows("scores")}
    rows = [
        (scores[row["pair_id"]], row["source"], row["target"])
        for row in default_run.read_rows("pairs")
    ]
    rows += [(None, *sides) for sides in ((None, "a"), ("a", None), ("", ""), ("a", " "))]
    frame = session.createDataFrame(rows, "score double, `text.en` string, de string")
    frame = frame.withColumn("notes", F.create_map(F.lit(1), F.array("de")))
    scored_frame = corpick.score(
        default_run.file, frame, source="text.en", target="de", output="new"
    )
    assert scored_frame.columns == [*frame.columns, "new"]
    expected = [(score, source, target, {1: [target]}, score) for score, source, target in rows]
    assert list(map(tuple, scored_frame.collect())) == expected


@pytest.mark.parametrize(
    ("heading", "convert_to_frame"),
    [
        ("Python", lambda pairs: pairs.to_pandas()),
        ("pandas", lambda pairs: pairs),
        ("DuckDB", lambda pairs: pairs.df()),
        ("delta-rs", lambda pairs: pairs.to_table().to_pandas()),
    ],
)
def test_each_tool_reads_the_selection_as_the_docs_show(
    default_run, session, tmp_path, heading, convert_to_frame
):
    frame = convert_to_frame(run_snippet(heading, default_run, tmp_path, spark=session)["pairs"])
    assert sorted(zip(frame["source"], frame["target"], strict=True)) == sorted(
        (row["source"], row["target"]) for row in default_run.read_rows("selected")
    )


def test_delta_spark_reads_the_selection_as_the_docs_show(default_run, spark, tmp_path):
    with open_delta_session(spark) as session:
        rows = (
            run_snippet("Spark", default_run, tmp_path, spark=session)["pairs"]
            .toArrow()
            .to_pylist()
        )
    assert rows and sorted(map(str, rows)) == sorted(map(str, default_run.read_rows("selected")))


def test_delta_spark_reads_a_table_with_add_and_remove_actions(refreshed_run, spark):
    directory = refreshed_run.store / "tables/origins"
    last_commit = max(directory.glob("_delta_log/*.json")).read_text().splitlines()
    assert {"add", "remove"} <= {action for line in last_commit for action in json.loads(line)}
    with open_delta_session(spark) as session:
        rows = (
            session.read.format("delta").load(str(directory)).select("corpus", "source", "target")
        )
        actual = sorted(map(tuple, rows.collect()))
    assert actual == sorted(
        (path.stem, *line.split("\t"))
        for path in refreshed_run.directory.glob("pool/*")
        for line in path.read_text().splitlines()
    )


def test_pandas_and_arrow_frames_get_the_stores_scores(default_run, monkeypatch):
    monkeypatch.setattr("corpick.serving.frame_scoring.ROWS_PER_BATCH", 300)
    scores = {row["pair_id"]: row["score"] for row in default_run.read_rows("scores")}
    rows = [
        (scores[row["pair_id"]], row["source"], row["target"])
        for row in default_run.read_rows("pairs")
    ]
    rows += [(None, *sides) for sides in ((None, "a"), ("a", None), ("", ""), ("a", " "))]
    frame = pd.DataFrame(rows, [index % 7 for index in range(len(rows))], [0, "source", "de"])
    for dtype in (object, "string", "category", pd.ArrowDtype(pa.large_string())):
        typed_frame = frame.astype({"de": dtype})
        scored_frame = corpick.score(default_run.file, typed_frame, target="de")
        pd.testing.assert_frame_equal(
            scored_frame, typed_frame.assign(score=typed_frame[0]), check_exact=True
        )
        assert "score" not in typed_frame
    table = pa.Table.from_pandas(frame.rename(columns=str).astype({"de": "category"}))
    scored_frame = corpick.score(default_run.file, table, target="de", output="new")
    assert scored_frame == table.append_column("new", table["0"])
    assert (
        corpick.score(default_run.file, table.slice(0, 0), target="de")["score"].to_pylist() == []
    )


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"source": ["a"], 1: ["b"]}), "one column target, and has source, 1"),
        (pd.DataFrame([["a"] * 3], columns=["source", "target", "target"]), "exactly one column"),
        (
            pd.DataFrame({"source": pd.Series(["\udcff"], dtype=object), "target": ["b"]}),
            "source does not hold text",
        ),
        (pa.table({"source": ["a"], "target": [[1]]}), "target does not hold text"),
        (pa.table({"source": ["a"], "target": ["b"], "score": [1]}), "column score already"),
        ([("a", "b")], "not a builtins.list"),
    ],
)
def test_an_invalid_frame_is_refused(default_run, frame, message):
    with pytest.raises(corpick.InputError, match=message):
        corpick.score(default_run.file, frame)


def test_scoring_a_pandas_frame_and_exporting_need_no_java(default_run, tmp_path):
    code = """if True:
        import sys, corpick, pandas, psutil
        frame = pandas.DataFrame({"source": ["balin"], "target": ["nilabch"]})
        assert corpick.score(sys.argv[1], frame)["score"].notna().all()
        corpick.open_result(sys.argv[1]).export("a.tsv", "tsv", control="random", shuffle=True)
        assert not psutil.Process().children()"""
    subprocess.run([sys.executable, "-c", code, default_run.file], cwd=tmp_path, check=True)


def test_a_mapping_is_a_project_with_paths_relative_to_the_working_directory(
    default_run, monkeypatch
):
    project = tomllib.loads(default_run.file.read_text())
    project |= {"store": Path("store"), "select": MappingProxyType({"budget": None})}
    project["pool"]["paths"] = (Path("pool", "*"),)
    project["domain"]["train"] = {"path": Path("train.tsv")}
    monkeypatch.chdir(default_run.directory)
    original_repr = repr(project)
    result = corpick.run(project, overrides=["domain.dev=dev.tsv", "tune.method=mira"])
    assert result.summary == default_run.read_summary() and repr(project) == original_repr
    monkeypatch.chdir(default_run.directory.parent)
    with pytest.raises(corpick.InputError, match="would change an input"):
        result.export(default_run.directory / "dev.tsv", "tsv")
    with pytest.raises(corpick.InputError, match="the project: unknown setting stor; did you"):
        corpick.open_result(project | {"stor": "a"})


def test_a_result_exports_as_the_command_does(default_run, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    argv = "export", str(default_run.file), "--format=chat", "--output=command", "--with-domain"
    assert main(argv) == 0
    capfd.readouterr()
    namespace = run_snippet("Export, explain and diff", default_run, tmp_path)
    assert capfd.readouterr() == ("", "")
    assert Path("train.jsonl").read_bytes() == Path("command").read_bytes()
    zero_counts = dict.fromkeys(["domain", "held_out", "pool", "dev", "test"], 0)
    pair_counts = zero_counts | {
        "domain": 50,
        "pool": default_run.read_summary()["selected"]["pairs"],
    }
    assert namespace["written"] == {
        "files": ["train.jsonl"],
        "pairs": pair_counts,
        "left_out": zero_counts,
        "warnings": [],
    }
    assert namespace["result"].export(tmp_path / "a", format="tsv", top=7)["pairs"]["pool"] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "one of tsv, moses"),
        ({"top": 0}, "not a size"),
        ({"top": 5, "curve": "5%"}, "only one of"),
        ({"control": "pool"}, "random or top"),
        ({"screened": True}, "requires --top"),
    ],
)
def test_invalid_export_options_are_refused(default_run, tmp_path, options, message):
    with pytest.raises(corpick.InputError, match=message):
        corpick.open_result(default_run.file).export(tmp_path / "a", **{"format": "tsv"} | options)


def test_a_result_explains_as_the_command_does(default_run, capsys):
    result = corpick.open_result(default_run.file)
    pairs = result.explain("i", limit=None)
    assert main(["explain", str(default_run.file), "i"]) == 0
    assert [pair["why"] for pair in pairs] == re.findall("(?m)^fate +(.*)", capsys.readouterr().out)
    outcomes = {pair["fate"] for pair in pairs}
    assert {"selected", "rejected", "screened out"} < outcomes
    assert all(
        f"| `{outcome}` |" in (ROOT / "docs/glossary.md").read_text() for outcome in outcomes
    )
    assert result.explain("i", limit=3) == json.loads(json.dumps(pairs[:3]))
    row = default_run.read_rows("selected")[0]
    [pair] = result.explain(row["pair_id"])
    assert pair["origins"][0] == {name: row[name] for name in ("corpus", "file", "line")}
    assert all(pair[name] == row[name] for name in ("source", "target", "score", "batch"))
    assert result.explain(default_run.test[0][0])[0]["matched"] == default_run.test[0][0]
    with pytest.raises(corpick.InputError, match="empty"):
        result.explain(" ")


def test_result_diff_matches_the_diff_command(initial_run, refreshed_run, capsys):
    capsys.readouterr()
    assert main(["diff", str(refreshed_run.file), "--json"]) == 0
    result, printed_diff = (
        corpick.open_result(refreshed_run.file),
        json.loads(capsys.readouterr().out),
    )
    assert result.diff() == result.diff(1) == printed_diff and printed_diff["added"]
    with pytest.raises(corpick.InputError, match="needs two runs"):
        corpick.open_result(initial_run.file).diff()
    with pytest.raises(corpick.InputError, match="no run 7"):
        result.diff(7)


def test_the_docs_score_a_frame(default_run, session, tmp_path):
    namespace = run_snippet("Scoring your own DataFrame", default_run, tmp_path, spark=session)
    [row] = namespace["scored"].head(1)
    assert row.id == 1 and isinstance(row.score, float)


def test_the_docs_commands_run(default_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in (PAGE + (ROOT / "docs/exporting.md").read_text()).splitlines():
        if line.startswith("    corpick "):
            _, command, _, *options = shlex.split(line)
            assert main([command, str(default_run.file), *options]) == 0
    expected_names = {
        "train.jsonl",
        "dataset",
        "curriculum",
        "random.tsv.gz",
        "best.qaa",
        "best.qab",
        "more.tmx",
    }
    file_outputs = "train.jsonl", "random.tsv.gz", "best", "more.tmx"
    manifests = {f"{name}.manifest.json" for name in file_outputs}
    assert {path.name for path in tmp_path.iterdir()} == expected_names | manifests


def test_the_notebook_reads_the_run(default_run, monkeypatch):
    monkeypatch.setenv("CORPICK_PROJECT", str(default_run.file))
    cells, namespace = json.loads((ROOT / "notebooks/read_a_run.ipynb").read_bytes())["cells"], {}
    exec(
        "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"),
        namespace,
    )
    summary, curve = default_run.read_summary(), namespace["curve"].set_index("pairs")
    assert namespace["systems"]["bleu"]["selected"] == summary["test"]["selected"]["bleu"]
    assert len(namespace["trials"]) == summary["trials"]
    assert namespace["written"]["pairs"]["pool"] == summary["selected"]["pairs"]
    assert list(curve["share_of_gain"][[0, summary["selected"]["pairs"]]]) == [0, 1]
