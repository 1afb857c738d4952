"""Progress lines and their time estimates, and plain-text tables."""

import sys
import time

import pytest

from corpick.cli.terminal.progress import TerminalProgress
from corpick.cli.terminal.tables import format_table


def test_the_estimate_restarts_in_a_new_round(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    progress = TerminalProgress()
    progress.plan_stages({"offer": 1, "select": 3})
    progress.begin_stage("offer", "first round")
    now = 600
    progress.begin_stage("select", "first round")
    assert "~30:00 left" in capsys.readouterr().err
    now = 2400
    progress.begin_stage("offer", "second round")
    assert "left" not in capsys.readouterr().err
    now = 2460
    progress.begin_stage("select", "second round")
    assert "~3:00 left" in capsys.readouterr().err


@pytest.mark.parametrize("is_tty", [False, True])
def test_text_is_not_markup_and_only_a_terminal_gets_control_codes(monkeypatch, capsys, is_tty):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_tty)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = "[red]:smile: 12[/] " + "long " * 40
    with TerminalProgress() as progress:
        progress.begin_stage("read", text)
        progress.show_warning(f"{text}\x1b[2J")
    output = capsys.readouterr().err
    assert f"read           {text}\n" in output and f"warning: {text}\\x1b[2J\n" in output
    assert ("\x1b" in output) == ("..." in output) == is_tty


def test_a_table_aligns_wide_characters_and_significance_markers():
    rows = [["name", "p", "note"], ["日本語", "0.01*", ""], ["[b]\x1b", "0.50 ", "long " * 30]]
    assert format_table(rows).split("\n") == [
        f"name         p  {'note':>150}",
        "日本語   0.01*",
        f"[b]\\x1b  0.50   {'long ' * 30}".rstrip(),
    ]
