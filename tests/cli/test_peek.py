import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from corpick.cli.main import execute_command, parse_arguments
from corpick.errors import InputError

CASES = sorted((Path(__file__).parents[1] / "io/inputs").glob("*/expected.json"))
LANGUAGES = ["--source", "en", "--target", "de"]
PROGRAM = """
import sys
from corpick.cli.main import main
assert main(["peek", *sys.argv[1:]]) == 0
assert not {"pandas", "pyspark"} & set(sys.modules)
"""


def run_peek(*arguments, source="en", target="de"):
    argv = ["peek", *map(str, arguments), "--source", source, "--target", target]
    execute_command(parse_arguments(argv))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_input_cases_give_the_expected_pairs_or_error(case, capsys, monkeypatch):
    expected = json.loads(case.read_bytes())
    monkeypatch.chdir(case.parent)
    if "error_mentions" in expected:
        with pytest.raises(InputError) as error_info:
            run_peek(*expected["files"])
        message = str(error_info.value).replace(str(case.parent), "")
        assert all(fragment in message for fragment in expected["error_mentions"])
        return
    languages = {side: expected[side] for side in ("source", "target") if side in expected}
    run_peek(*expected["files"], **languages)
    stdout, stderr = capsys.readouterr()
    pairs = [line.split("\t") for line in stdout.splitlines()]
    if expected_pair := expected.get("only_pair_of_source"):
        assert [pair for pair in pairs if pair[0] == expected_pair[0]] == [expected_pair]
        return
    assert pairs == expected["pairs"]
    assert all(re.fullmatch(r"c\.\w+:\d+: \w+", line) for line in stderr.splitlines())
    assert expected["refused_rows"] in (None, len(stderr.splitlines()))


def test_the_encoding_and_columns_options_apply(tmp_path, capsys):
    (tmp_path / "c.tsv").write_bytes("1\tTür\tdoor\n2\t\tgate\n".encode("cp1252"))
    run_peek(tmp_path / "c.tsv", "--encoding", "cp1252", "--columns", 3, 2)
    assert capsys.readouterr() == ("door\tTür\n", f"{tmp_path / 'c.tsv'}:2: empty_side\n")


def test_tabs_and_terminal_controls_print_as_spaces(tmp_path, capsys):
    (tmp_path / "c.en").write_text("a\tb\n")
    (tmp_path / "c.de").write_text("c\x1b[2Jd\n")
    run_peek(tmp_path / "c.en", tmp_path / "c.de")
    assert capsys.readouterr().out == "a b\tc [2Jd\n"


def test_peek_ignores_a_closed_pipe_and_imports_no_pandas_or_spark(tmp_path):
    (tmp_path / "c.tsv").write_text("yes\tja\n" * 400_000)
    command = [sys.executable, "-c", PROGRAM, tmp_path / "c.tsv", *LANGUAGES]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"yes\tja\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0
