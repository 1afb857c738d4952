"""The typed summary, and the sentences that the terminal shares with the page."""

import json
from dataclasses import fields

from corpick.cli.terminal.summary import format_run_summary
from corpick.report.systems import describe_gain
from corpick.store.summary import Summary, decode_summary
from report.reading import extract_text


def test_summary_has_a_field_for_each_key_except_the_weights(default_run):
    values = json.loads((default_run.store / "summary.json").read_bytes())
    assert {field.name for field in fields(Summary)} == values.keys() - {"weights"}
    test = decode_summary(values).test
    assert list(test.controls) == ["random", "top"]
    assert test.top.selection_over_it.gain == values["test"]["top"]["selection_over_it"]["gain"]


def test_terminal_and_page_describe_the_gain_identically(pages, case):
    summary = case.snapshot.get_summary()
    paragraphs = describe_gain(summary, subject="")
    assert "statistically significant" in paragraphs[0] and "near copy" in paragraphs[1]
    for text in format_run_summary(summary, case.directory), extract_text(pages["plain"]):
        assert all(paragraph in text for paragraph in paragraphs)
