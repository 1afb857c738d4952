import subprocess
import sys
import time

import psutil
import pytest

from corpick.errors import CorpickError, InputError
from corpick.models.neural.command import CommandTrainer
from corpick.models.neural.trainer import ignore_progress

ARGUMENTS = ["./train.sh", "{train}", "{source}", "{output}", "--seed={seed}"]
SENTENCES = ["one", "two", "three"]


def create_trainer(directory, script, *extra_arguments, timeout=None):
    (directory / "train.sh").write_text(f"#!/bin/sh\n{script}\n")
    (directory / "train.sh").chmod(0o755)
    return CommandTrainer([*ARGUMENTS, *extra_arguments], directory, "de", timeout)


def run_trainer(trainer, pairs=(), seed=1, sentences=SENTENCES):
    return trainer.train_and_translate(pairs, seed, sentences, ignore_progress).translations


def test_the_command_gets_the_pairs_and_the_seed_and_no_shell_reads_its_arguments(tmp_path):
    script = 'cp "$1" pairs; echo "$4 $5" > arguments; tr a-z A-Z < "$2" > "$3"'
    trainer = create_trainer(tmp_path, script, "$HOME; * {other}")
    assert run_trainer(trainer, [("a", "ä"), ("b", "c")], 7) == ["ONE", "TWO", "THREE"]
    assert (tmp_path / "pairs").read_text() == "a\tä\nb\tc\n"
    assert (tmp_path / "arguments").read_text() == "--seed=7 $HOME; * {other}\n"


def test_separators_in_the_text_do_not_shift_lines(tmp_path):
    trainer = create_trainer(tmp_path, 'cp "$1" pairs; sed "s/$/\\r/" "$2" > "$3"')
    translations = run_trainer(trainer, [("a\tb", "c\nd")], 1, ["x\ny", "", "z\u2028z"])
    assert translations == ["x y", "", "z z"]
    assert (tmp_path / "pairs").read_text() == "a b\tc d\n"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("exit 3", "exited with 3"),
        ("kill -9 $$", "was killed by signal 9"),
        ("true", "wrote nothing to {output}"),
        ('head -2 "$2" > "$3"', "wrote 2 lines to {output} for the 3 of {source}"),
        ('cat "$2" "$2" > "$3"', "wrote 6 lines"),
        ("printf '\\344\\n\\n\\n' > \"$3\"", "UTF-8"),
    ],
)
def test_a_failure_includes_the_log_tail(tmp_path, script, expected):
    with pytest.raises(CorpickError) as raised:
        run_trainer(create_trainer(tmp_path, f"seq 1000 1100; echo no GPU >&2; {script}"))
    message = str(raised.value)
    assert expected in message and message.endswith("1100\n  no GPU") and "1000" not in message


def test_a_timeout_kills_child_processes(tmp_path):
    trainer = create_trainer(tmp_path, "echo epoch 1; sleep 60 & echo $! > child; wait", timeout=1)
    with pytest.raises(CorpickError, match=r"stopped after 1 seconds.*\n  epoch 1"):
        run_trainer(trainer)
    child_pid, deadline = int((tmp_path / "child").read_text()), time.monotonic() + 10
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if psutil.Process(child_pid).status() == psutil.STATUS_ZOMBIE:
                raise psutil.ZombieProcess(child_pid)


def test_an_invalid_command_raises_input_error(tmp_path):
    with pytest.raises(InputError, match=r"lacks \{source\} and \{output\}"):
        CommandTrainer(["./train.sh", "{train}"], tmp_path, "de")
    with pytest.raises(InputError, match=r"cannot start \./train\.sh"):
        run_trainer(CommandTrainer(ARGUMENTS, tmp_path, "de"))


def test_an_edited_script_has_another_signature(tmp_path):
    original_signature, repeated_signature, edited_signature = (
        create_trainer(tmp_path, script, "x" * 5000).signature for script in "aab"
    )
    assert original_signature == repeated_signature != edited_signature


def test_tokens_are_counted_in_unspaced_text(tmp_path):
    assert CommandTrainer(ARGUMENTS, tmp_path, "zh").count_target_tokens(["你好吗", "好"]) == [3, 1]


def test_without_the_extra_imports_succeed_and_fine_tuning_names_the_missing_packages():
    program = """
import sys
sys.modules.update(torch=None, transformers=None)
import corpick.cli.main, corpick.metrics.seeds, corpick.models.neural.command
from corpick.models.neural.factory import load_fine_tuner
load_fine_tuner("google-t5/t5-small", "en", "de")
"""
    stderr = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "InputError: Fine-tuning google-t5/t5-small needs torch, transformers" in stderr
    assert "pip install 'corpick[neural]'" in stderr


def test_a_failure_does_not_show_the_arguments(tmp_path):
    with pytest.raises(CorpickError, match="exited with 3") as raised:
        run_trainer(create_trainer(tmp_path, "exit 3", "--token=secret"))
    assert "secret" not in str(raised.value)
