import io
import json
import subprocess
import sys

import numpy as np
import pytest
import sacrebleu

import toy
from corpick.cli.main import main
from corpick.experiments.compare.unseen_sentences import get_unseen_sets
from corpick.serving.routing.classifier import DomainClassifier
from corpick.serving.routing.multi_domain import MultiDomainSystem
from corpick.serving.translating.model_files import has_model
from corpick.settings import load_project


def translate_with_suffix(word):
    return f"{word}zz"


@pytest.fixture(scope="module")
def domain_projects(initial_run, tmp_path_factory):
    """The second domain has a different vocabulary, and translates the shared words differently."""
    words = toy.OUT_OF_DOMAIN + toy.COMMON[:3]
    project_b = toy.ToyProject(
        tmp_path_factory.mktemp("other"),
        {"own": toy.generate_pairs(9, 40, words, translate_with_suffix)},
    )
    project_b.file.write_text(initial_run.file.read_text().replace('mono = "mono.txt"\n', ""))
    project_b.test = toy.generate_pairs(13, 40, words, translate_with_suffix)
    for name, seed, pair_count in ("train", 11, 150), ("dev", 12, 40), ("test", 13, 40):
        toy.write_tsv(
            project_b.directory / f"{name}.tsv",
            toy.generate_pairs(seed, pair_count, words, translate_with_suffix),
        )
    assert project_b.run_command() == 0
    return initial_run.copy_to(tmp_path_factory.mktemp("first")), project_b


@pytest.fixture
def run_route(domain_projects, monkeypatch, capsys):
    def run_command(lines, *options):
        text = "".join(f"{line}\n" for line in lines)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert main(["route", *(str(project.file) for project in domain_projects), *options]) == 0
        return capsys.readouterr().out.splitlines()

    return run_command


def test_each_line_is_routed_to_its_lazily_built_model(domain_projects, run_route, run_translate):
    project_a, project_b = domain_projects
    mixed_lines = [
        pair[0] for pairs in zip(project_a.test, project_b.test, strict=True) for pair in pairs
    ]
    assert run_route(mixed_lines, "--labels") == [str(project_a.file), str(project_b.file)] * 40
    assert not has_model(project_a.store, 1) and not has_model(project_b.store, 1)
    assert run_route(["", mixed_lines[1]]) == ["", project_b.test[0][1]] and not has_model(
        project_a.store, 1
    )
    translations = run_route(mixed_lines)
    assert translations[1::2] == [target for _, target in project_b.test]
    assert translations[::2] == run_translate(project_a, "\n".join(mixed_lines[::2])).splitlines()


def test_an_undecided_line_is_translated_with_all_tables(run_route, monkeypatch):
    def classify_as_undecided(_, lines):
        return np.zeros(len(lines), int), np.zeros(len(lines), bool)

    monkeypatch.setattr(DomainClassifier, "classify_lines", classify_as_undecided)
    first_word, second_word = toy.COMMON[5], toy.OUT_OF_DOMAIN[0]
    assert run_route([f"{first_word} {second_word}"]) == [
        f"{toy.translate_word(first_word)} {translate_with_suffix(second_word)}"
    ]


def test_later_calls_need_no_training_library_and_load_no_pickle(domain_projects, run_route):
    run_route([toy.OUT_OF_DOMAIN[0]])
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "corpick",
        "route",
        *(project.file for project in domain_projects),
    ]
    process = subprocess.run(
        command, input=toy.OUT_OF_DOMAIN[0], capture_output=True, text=True, check=True
    )
    assert process.stdout == f"{translate_with_suffix(toy.OUT_OF_DOMAIN[0])}\n"
    assert not {"sklearn", "pyspark", "pandas", "duckdb", "deltalake"} & set(process.stderr.split())
    suffixes = {path.suffix for path in (domain_projects[0].store / "routing").rglob("*.*")}
    assert {".arrow", ".json"} <= suffixes <= {".arrow", ".json", ".lm"}


def test_compare_scores_routing_between_two_projects(domain_projects, run_route, capsys):
    sources, references = zip(*domain_projects[0].test, *domain_projects[1].test, strict=True)
    routed_bleu = sacrebleu.corpus_bleu(run_route(sources), [references], lowercase=True).score
    assert main(["compare", *(str(project.file) for project in domain_projects)]) == 0
    result = json.loads((domain_projects[0].store / "routing.json").read_bytes())
    first_row, second_row, *combined_rows = result["systems"]
    rows = {row["system"]: row for row in combined_rows}
    assert result["classifier"]["precision"] == result["classifier"]["recall"] == [1, 1]
    assert rows["routing"]["bleu"] == rows["true_labels"]["bleu"] == pytest.approx(routed_bleu)
    for index, project_row in enumerate([first_row, second_row]):
        expected = domain_projects[index].read_summary()["test"]["selected"]["bleu"]
        assert project_row["bleu_by_project"][index] == pytest.approx(expected)
        assert project_row["over_true_labels"]["significant"]
    assert all(row["bleu"] > max(first_row["bleu"], second_row["bleu"]) for row in combined_rows)
    assert len(combined_rows) == 6 and "routing by true labels" in capsys.readouterr().out


@pytest.mark.long
def test_projects_with_other_mask_and_combine_settings_are_routed(
    domain_projects, tmp_path, capsys
):
    projects = [
        project.copy_to(tmp_path / str(index)) for index, project in enumerate(domain_projects)
    ]
    for project, combination in zip(projects, ("paths", "fill_up"), strict=True):
        extra_settings = f"[normalise]\napply = true\n[model]\ncombination = '{combination}'\n"
        project.file.write_text(project.file.read_text() + extra_settings)
        toy.write_tsv(
            project.directory / "test.tsv",
            [(f"{source} a.org", f"{target} a.org") for source, target in project.test],
        )
        assert project.run_command("select.max_drop=100") == 0
    assert main(["route", str(projects[0].file), str(domain_projects[1].file)]) == 2
    assert "run with masking" in capsys.readouterr().err
    assert main(["compare", *(str(project.file) for project in projects)]) == 0
    first_row, second_row, *combined_rows = json.loads(
        (projects[0].store / "routing.json").read_bytes()
    )["systems"]
    assert all(row["bleu"] > max(first_row["bleu"], second_row["bleu"]) for row in combined_rows)


@pytest.mark.long
def test_sentences_that_another_project_trained_on_are_not_scored(domain_projects, tmp_path):
    project_a, project_b = domain_projects[0], domain_projects[1].copy_to(tmp_path)
    toy.write_tsv(
        project_b.directory / "test.tsv",
        [*project_b.test[:3], *toy.generate_pairs(1, 50, toy.COMMON)[:2]],
    )
    assert project_b.run_command() == 0
    domains = MultiDomainSystem(
        [load_project(project.file) for project in (project_a, project_b)], None, print
    )
    sources = [pairs["source"].to_pylist() for pairs in get_unseen_sets(domains, "test")]
    assert sources == [
        [source for source, _ in pairs] for pairs in (project_a.test, project_b.test[:3])
    ]


def test_a_model_is_not_used_for_other_languages(domain_projects, capsys):
    assert (
        main(["translate", str(domain_projects[0].file), "--set=source=qab", "--set=target=qaa"])
        == 2
    )
    assert "translates qaa to qab" in capsys.readouterr().err


def test_invalid_project_lists_are_rejected(tmp_path, capsys):
    first_file, second_file, french_file = (
        toy.ToyProject(tmp_path / name, {}).file for name in "abc"
    )
    french_file.write_text(french_file.read_text().replace("qab", "fr"))
    for argv, message in [
        (["route", first_file], "two or more"),
        (["route", first_file, second_file, first_file], "Give each domain once"),
        (
            ["route", first_file, french_file],
            "translates qaa to fr. Give projects of one language pair",
        ),
        (["compare", first_file, french_file], "one language pair"),
        (["compare", first_file, second_file, "--grid", "default"], "for one project"),
        (["route", first_file, second_file], "corpick run"),
    ]:
        assert main(list(map(str, argv))) == 2 and message in capsys.readouterr().err
