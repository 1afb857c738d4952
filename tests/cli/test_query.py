import csv
import io
import json
import os
import subprocess
import sys
from operator import itemgetter

import pytest

from corpick.cli.main import main

CONTROL_CODES_SQL = "chr(27) || '[2J' || chr(155) || chr(8238) || chr(10) || chr(13) || '\"x'"
CONTROL_CODES = '\x1b[2J\x9b\u202e\n\r"x'


@pytest.fixture
def query(default_run, capsys):
    def run_query(sql, output_format="table"):
        capsys.readouterr()
        assert main(["query", str(default_run.file), sql, "--format", output_format]) == 0
        return capsys.readouterr().out

    return run_query


def test_every_table_has_a_view(default_run, query):
    names = [path.name for path in (default_run.store / "tables").iterdir()]
    count_columns = ", ".join(f"(SELECT count(*) FROM {name}) AS {name}" for name in names)
    expected = {name: len(default_run.read_rows(name)) for name in names}
    assert json.loads(query(f"SELECT {count_columns}", "json")) == [expected]


def test_json_and_csv_give_the_stored_values(default_run, query):
    rows = sorted(default_run.read_rows("selected"), key=itemgetter("position"))
    sql = "SELECT * FROM selected ORDER BY position"
    assert json.loads(query(sql, "json")) == rows
    string_rows = [{name: str(value) for name, value in row.items()} for row in rows]
    assert list(csv.DictReader(io.StringIO(query(sql, "csv"), newline=""))) == string_rows


def test_no_row_is_lost_in_an_empty_or_a_long_result(query):
    for row_count in (0, 4_500):
        sql = f"SELECT range AS n FROM range({row_count})"
        assert (
            query(sql).split()[2:] == query(sql, "csv").split()[1:] == [*map(str, range(row_count))]
        )
        assert json.loads(query(sql, "json")) == [{"n": number} for number in range(row_count)]


def test_table_columns_are_aligned(query):
    assert query("FROM (VALUES ('日本語', 1, NULL), ('a', 1000, 0.25::DOUBLE)) t(text, n, x)") == (
        "text       n       x\n------  ----  ------\n日本語     1    NULL\na       1000  0.2500\n"
    )


def test_json_serialises_any_type_and_duplicate_column_names(query):
    sql = "SELECT 1 a, 2.5 a, 'nan'::DOUBLE n, 'A'::BLOB b, DATE '2020-01-02' d, [{'k': sum(3)}] l"
    assert json.loads(query(sql, "json")) == [
        {"a": 1, "a_1": 2.5, "n": "nan", "b": "41", "d": "2020-01-02", "l": [{"k": 3}]}
    ]


def test_csv_escapes_spreadsheet_formulas(query):
    sql = "SELECT '=1+1' AS \"@a\", '+1' b, '-1' c, ' =1' d, chr(9) || 'x' e, -1.5 f, 'a=b' g"
    assert list(csv.reader(io.StringIO(query(sql, "csv")))) == [
        ["'@a", *"bcdefg"],
        ["'=1+1", "'+1", "'-1", "' =1", "'\tx", "-1.5", "a=b"],
    ]


def test_control_codes_are_escaped_on_a_terminal(default_run, query, capsys, monkeypatch):
    sql = f'SELECT {CONTROL_CODES_SQL} AS "\x1b"'
    assert json.loads(query(sql, "json")) == [{"\x1b": CONTROL_CODES}]
    assert list(csv.reader(io.StringIO(query(sql, "csv"), newline="")))[1] == [CONTROL_CODES]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    outputs = [query(sql, output_format) for output_format in ("table", "csv", "json")]
    assert r'\x1b[2J\x9b\u202e\n\r"x' in outputs[0]
    assert main(["query", str(default_run.file), f"SELECT ({CONTROL_CODES_SQL})::INT"]) == 2
    for text in (*outputs, capsys.readouterr().err):
        assert text.replace("\r\n", "").replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELEC 1", "syntax error"),
        ("FROM result", "tables are alignments, batches"),
        ("SELECT sauce FROM pairs", "source"),
        ("DELETE FROM pairs", "table"),
        (" ", "empty"),
        ("; -- nothing", "no statement"),
        ("SELECT '\udcff'", "not UTF-8"),
    ],
)
def test_invalid_query_reports_its_cause(default_run, capsys, sql, message):
    assert main(["query", str(default_run.file), sql]) == 2
    assert message in capsys.readouterr().err


def test_query_before_the_first_run_names_the_run_command(default_run, capsys):
    assert main(["query", str(default_run.file), "SELECT 1", "--set=store=nowhere"]) == 2
    assert "corpick run" in capsys.readouterr().err


def test_query_needs_no_java_and_exits_quietly_on_a_closed_pipe(default_run):
    command = [
        sys.executable,
        "-m",
        "corpick",
        "query",
        default_run.file,
        "FROM pairs, range(1000)",
    ]
    environment = os.environ | {"PATH": "", "JAVA_HOME": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        assert process.stdout.readline().startswith(b"pair_id")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_copy_preserves_inputs_the_store_and_a_replaced_files_mode(default_run, tmp_path, query):
    project, output = default_run.copy_to(tmp_path / "it's"), tmp_path / "out.csv"
    for name in ("dev.tsv", "store/summary.json", "pool/good.tsv"):
        path, original_bytes = project.directory / name, (project.directory / name).read_bytes()
        literal = str(path).replace("'", "''")
        assert main(["query", str(project.file), f"SELECT 1; COPY pairs to '{literal}'"]) == 2
        assert path.read_bytes() == original_bytes
    output.touch(mode=0o600)
    query(f"COPY (SELECT 1 AS n) TO '{output}'")
    assert output.read_text() == "n\n1\n" and output.stat().st_mode & 0o777 == 0o600
