"""A recorded inference is reused after an append to its file, and discarded after a replacement."""

import json

import pytest

import corpick
import toy
from corpick.cli.main import main
from corpick.io.reading import read_pairs
from reading import LANGUAGES, collect_rows, get_usable_pairs


def format_chats(*sources):
    turns = (
        [{"role": "user", "content": text}, {"role": "gpt", "content": "x"}] for text in sources
    )
    return "".join(json.dumps({"messages": messages}) + "\n" for messages in turns)


@pytest.fixture
def reread_corpus(write_corpus):
    """Return a function that reads a corpus with its previous call's inferences, stored as JSON."""
    stored_inferences = ["{}"]

    def read_rows(name, text, languages=LANGUAGES, **options):
        inferences = json.loads(stored_inferences[-1])
        batches = read_pairs(write_corpus({name: text}, **options), languages, inferences)
        rows = collect_rows(batches)
        stored_inferences.append(json.dumps(inferences))
        return rows

    return read_rows


@pytest.mark.parametrize(
    ("name", "text", "appended_text"),
    [
        ("c.tsv", '"Go"\t"Geh"\nyes\tja\n', '"a ""b"""\tc\n'),
        ("c.tsv", '"a ""b"""\tc\nyes\tja\n', 'a 5" nail\tein Nagel\n'),
        ("c.csv", "yes, sir;ja\nno;nein\n", "a,b\nc,d\n"),
        ("c.csv", "yes, ja\nno, nein\n", "a,b\nc,d\n"),
        ("c.tsv", "yes\tja\t1\nno\tnein\t2\n", "a\tb\nc\td\ne\tf\n"),
        (
            "c.jsonl",
            format_chats("Übersetze: a", "Übersetze: b", "Übersetze: c"),
            format_chats("d"),
        ),
    ],
    ids=["speech", "quoting", "separator", "spaces", "width", "prompt"],
)
def test_appended_lines_change_no_earlier_row(
    reread_corpus, read_corpus, name, text, appended_text
):
    expected = reread_corpus(name, text)
    for count in (1, 2):
        assert reread_corpus(name, text + appended_text * count)[: len(expected)] == expected
    assert read_corpus({name: text + appended_text})[: len(expected)] != expected


@pytest.mark.parametrize(
    ("name", "text", "replacement"),
    [
        ("c.csv", "en,de\na,b\n", "en;de\nyes;ja\n"),
        ("c.csv", "en,de\na,b\n", "de,en\nja,yes\n"),
        ("c.tsv", "a\tb\nc\td\n", "id\tde\ten\n1\tja\tyes\n"),
        ("c.tsv", 'en\tde\n5" a\tb\n', 'en\tde\n"yes"\t"ja"\n"""a"""\t\n'),
        ("c.csv", "Glossary, 2024\n", "Glossary, 2024\nde;en\nja;yes\n"),
        ("c.tsv", "src\ttgt\tinput\toutput\n", "src\ttgt\tinput\toutput\nen\tde\tyes\tja\n"),
    ],
    ids=["separator", "header", "columns", "quoting", "title only", "header only"],
)
def test_another_layout_is_inferred_again(reread_corpus, name, text, replacement):
    reread_corpus(name, text)
    assert get_usable_pairs(reread_corpus(name, replacement)) == [("yes", "ja")]


def test_changed_settings_are_not_overridden_by_a_recorded_layout(reread_corpus):
    text = "en\tde\nyes\tja\n"
    assert reread_corpus("c.tsv", text) == [(2, "yes", "ja", None)]
    assert reread_corpus("c.tsv", text, ("de", "en")) == [(2, "ja", "yes", None)]
    assert reread_corpus("c.tsv", text, ("de", "en"), columns=(1, 2)) == [(2, "yes", "ja", None)]


def test_a_refresh_and_an_export_follow_the_recorded_layout_until_a_rebuild(initial_run, tmp_path):
    def export_pairs():
        corpick.open_result(project.file).export(tmp_path / "export.tsv", "tsv", top="100%")
        return (tmp_path / "export.tsv").read_text()

    def list_malformed_lines():
        rows = project.read_rows("rejected")
        return sorted(row["line"] for row in rows if row["reason"] == "wrong_columns")

    project = initial_run.copy_to(tmp_path / "project")
    expected = export_pairs()
    with (project.directory / "pool/more.tsv").open("a") as file:
        for source, target in toy.generate_pairs(12, 100, toy.COMMON):
            file.write(f"0.5\t{source}\t{target}\n")
    assert export_pairs() == expected
    assert project.run_command() == 0
    assert list_malformed_lines() == list(range(61, 161))
    assert main(["run", str(project.file), "--rebuild", "--set=select.max_drop=100"]) == 0
    assert list_malformed_lines() == list(range(1, 61))
