import io
import os
import sys
from subprocess import PIPE, Popen

import pytest

import toy
from corpick.cli.main import main
from corpick.cli.terminal import lines
from corpick.errors import InputError
from corpick.serving.translating import model_building


@pytest.fixture(scope="module")
def model_project(initial_run, tmp_path_factory):
    """A project with its model built, in two passes, for an export."""
    project = initial_run.copy_to(tmp_path_factory.mktemp("translating"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model_building, "PHRASE_PAIRS_PER_PASS", 3000)
        argv = "--format", "moses-model", "--output", str(project.directory / "moses")
        assert main(["export", str(project.file), *argv]) == 0
    return project


def test_the_test_set_is_translated_as_in_the_run(model_project, run_translate):
    text = "".join(f"{source}\r\n" for source, _ in model_project.test)
    expected = (model_project.store / "translations/test.selected.txt").read_text()
    assert (
        run_translate(model_project, f"\ufeff{text}\n\nbalin")
        == f"{expected}\n\n{toy.translate_word('balin')}\n"
    )


def test_n_best_lists_are_numbered_by_line(model_project, run_translate):
    rows = run_translate(model_project, "balin belin\n\nbilin\n", "--n-best", "2").splitlines()
    assert [row.split(" ||| ")[0] for row in rows][:3] == ["0", "0", "1"]
    assert rows[-1].startswith("2 ||| ")


def test_translate_streams_lines_without_a_jvm_or_a_table_library(model_project):
    command = [sys.executable, "-X", "importtime", "-m", "corpick", "translate", model_project.file]
    with (
        (model_project.directory / "imports").open("w") as log,
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=log, bufsize=0, env=os.environ) as process,
    ):
        for word in toy.COMMON[:2]:
            process.stdin.write(f"{word.title()}.\n".encode())
            assert process.stdout.readline().decode() == f"{toy.translate_word(word).title()}.\n"
        process.stdin.close()
    imported_modules = (model_project.directory / "imports").read_text().split()
    assert process.returncode == 0 and "pyarrow" in imported_modules
    assert not {"pyspark", "pandas", "duckdb", "deltalake"} & set(imported_modules)


def test_the_moses_configuration_names_its_files_and_the_tuned_weights(model_project):
    ini = (model_project.directory / "moses/moses.ini").read_text()
    paths = [word.removeprefix("path=") for word in ini.split() if word.startswith("path=")]
    assert len(paths) == 3 and all(map(os.path.getsize, paths))
    weights = [float(token) for token in ini.split("[weight]")[1].split() if "=" not in token]
    assert weights == list(model_project.read_summary()["weights"]["decoder"]["selected"].values())


def test_a_model_export_replaces_only_recorded_files(model_project, tmp_path, capsys):
    command = "export", str(model_project.file), "--format=moses-model", f"--output={tmp_path}"
    (tmp_path / "moses.ini").write_text("[weight]")
    assert main(command) == 2 and "moses.ini is in no export manifest" in capsys.readouterr().err
    (tmp_path / "moses.ini").rename(tmp_path / "own.ini")
    assert main(command) == main([*command, "--set=decoder.beam=7"]) == 0
    assert "limit]\n7\n" in (tmp_path / "moses.ini").read_text()
    assert (tmp_path / "own.ini").read_text() == "[weight]"


def test_invalid_options_and_a_missing_run_are_rejected(tmp_path, capsys):
    project_file = str(toy.ToyProject(tmp_path, {}).file)
    export_argv = "export", project_file, "--format", "moses-model", "--output"
    for argv, message in [
        (["translate", project_file], "corpick run"),
        (["translate", project_file, "--n-best", "0"], "from 1 to"),
        ([*export_argv, str(tmp_path / "a b")], "space"),
        ([*export_argv, project_file], "Give a directory"),
        ([*export_argv, str(tmp_path / "m"), "--top", "3"], "for pairs"),
    ]:
        assert main(argv) == 2 and message in capsys.readouterr().err


@pytest.mark.parametrize("block_bytes", [1, 3, 100])
def test_lines_do_not_depend_on_the_block_size(block_bytes, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 20)
    for suffix, message in (
        (b"\xff\n", "stdin:4: not UTF-8"),
        (b"x" * 21, "stdin:4: the line is over"),
    ):
        received_lines = []
        with pytest.raises(InputError, match=message):
            for _, chunk in lines.iter_line_chunks(
                io.BytesIO("ä\r\n\na\u2028b\rc\n".encode() + suffix)
            ):
                received_lines += chunk
        assert received_lines == ["ä", "", "a\u2028b\rc"]
