"""Personal data and `screen.patterns` in a run, with `screen.personal_data` unset."""

import pytest

import toy
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.shared_pool import create_shared_inputs
from corpick.settings import load_project
from corpick.store.fingerprints import compute_fingerprint, is_unset
from corpick.store.snapshot import open_snapshot
from corpick.store.stage_results import IngestResult

PAIRS = toy.generate_pairs(5, 60, toy.COMMON + toy.RARE)
PATTERN = "Zoë Quux"
SETTINGS = f"""
[pool]
paths = [{{ path = "notes.tsv", keep = ["author"] }}]
where = "author NOT LIKE '%@%'"
[screen]
patterns = ["{PATTERN}"]
[select]
controls = []
always = ["notes"]
[tune]
rounds = 0
"""
PRIVATE_ROWS = [
    (f"{PAIRS[0][0]} jane@example.org", PAIRS[0][1], "a"),
    (PAIRS[1][0], f"{PAIRS[1][1]} +49 30 1234567", "a"),
    (*PAIRS[2], "jane@example.org"),
    (f"{PAIRS[3][0]} Zoe\u0308\u00a0Quux", PAIRS[3][1], "a"),
    (*PAIRS[4], PATTERN),
]


def write_pool(project, near_copy_author):
    near_copy = f"{project.dev[0][0]} balin", "a b c d e f", near_copy_author
    rows = [*PRIVATE_ROWS, near_copy, *((*pair, "a") for pair in PAIRS[5:])]
    toy.write_tsv(project.directory / "notes.tsv", [("qaa", "qab", "author"), *rows])


def get_reasons(project):
    return [
        row["reason"] for row in sorted(project.read_rows("rejected"), key=lambda row: row["line"])
    ]


@pytest.fixture(scope="module")
def project(spark, tmp_path_factory):
    project = toy.ToyProject(tmp_path_factory.mktemp("private"), {})
    text = project.file.read_text().partition("[pool]")[0] + SETTINGS
    project.file.write_text(text, encoding="utf-8")
    write_pool(project, PATTERN)
    assert project.run_command() == 0
    return project


def test_private_sides_and_kept_columns_are_rejected_even_in_select_always(project):
    assert get_reasons(project) == ["personal_data"] * 3 + ["pattern"] * 3
    assert {row["line"] for row in project.read_rows("selected")} == set(range(8, 63))


def test_no_published_file_contains_a_pattern_or_personal_data(project):
    paths = [path for path in project.store.rglob("*") if path.suffix in (".json", ".html")]
    assert {"summary.json", "report.html", "stages.json"} <= {path.name for path in paths}
    for path in paths:
        assert not any(text in path.read_bytes() for text in (b"Quux", b"jane@", b"30 1234567"))
    report = (project.store / "report.html").read_text(encoding="utf-8")
    assert PRIVATE_ROWS[4][0] not in report
    ingest_result = open_snapshot(project.store).get_result(IngestResult)
    assert ingest_result.pattern_digests == [compute_fingerprint(PATTERN)]
    assert compute_fingerprint(PATTERN) not in (project.store / "summary.json").read_text()


def test_a_row_whose_kept_column_is_no_longer_private_is_searched_for_leaks(project, tmp_path):
    project = project.copy_to(tmp_path)
    write_pool(project, "a")
    assert project.run_command(command="score") == 0
    assert get_reasons(project)[5:] == ["leak"]


def test_personal_data_is_kept_if_its_screening_is_disabled(project, tmp_path):
    project = project.copy_to(tmp_path)
    assert project.run_command("screen.personal_data=false", command="score") == 0
    assert get_reasons(project) == ["filtered"] + ["pattern"] * 3


def test_the_default_has_a_fingerprint_and_a_shared_pool_is_not_filtered(project):
    inputs = Inputs(load_project(project.file))
    assert not is_unset(inputs.get_setting_state("screen.personal_data"))
    assert is_unset(create_shared_inputs(inputs).get_setting_state("screen.personal_data"))
