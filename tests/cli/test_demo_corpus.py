import io
import json
import os
import shlex
import zipfile

import pytest

from corpick.cli import demo_corpus
from corpick.cli.commands import selection
from corpick.cli.demo_corpus import DemoFile, build_po_extractor
from corpick.cli.main import main
from corpick.settings import load_project

MEMORY = 'msgid "The event is sold out."\nmsgstr "Die Veranstaltung ist ausverkauft."\n'
POOL = 'msgid "Your order was sent."\nmsgstr "Ihre Bestellung wurde verschickt."\n'


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def extract_pairs(extractor, files):
    text = extractor(zipfile.ZipFile(io.BytesIO(build_zip(files)))).decode()
    return [tuple(line.split("\t")) for line in text.splitlines()]


@pytest.fixture
def package_index(tmp_path, monkeypatch):
    """A directory that is pip's only source, with a wheel for the memory and one for the pool."""
    directory = tmp_path / "index"
    directory.mkdir()
    for name, text in (("events", MEMORY), ("web_shop", POOL)):
        dist_info = f"{name}-1.0.dist-info"
        files = {
            f"{dist_info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
            f"{dist_info}/WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n",
            f"{name}/fr.po": 'msgid "door"\nmsgstr "porte"\n',
            f"{name}/de.po": text,
        }
        (directory / f"{name}-1.0-py3-none-any.whl").write_bytes(build_zip(files))
    sources = [
        DemoFile("memory.po", "events", "1.0", build_po_extractor("/de.po")),
        DemoFile("corpora/shop.po", "web_shop", "1.0", build_po_extractor("/de.po")),
    ]
    monkeypatch.setattr(demo_corpus, "DEMO_FILES", sources)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(directory))
    monkeypatch.chdir(tmp_path)
    return directory


@pytest.fixture
def recorded_projects(monkeypatch):
    """The projects passed to `run_selection`. tests/install runs the demo end to end."""
    projects = []
    monkeypatch.setattr(selection, "run_selection", lambda project, _: projects.append(project))
    return projects


def test_the_demo_prints_and_executes_init_and_run(
    tmp_path, package_index, recorded_projects, capsys
):
    assert main(["demo", "my demo", "--set", "select.budget=5%"]) == 0
    lines = capsys.readouterr().err.splitlines()
    commands = [shlex.split(line[2:]) for line in lines if line.startswith("$ ")]
    assert [argv[:3] for argv in commands] == [
        ["corpick", "init", "my demo/memory.po"],
        ["corpick", "run", "my demo/demo.toml"],
    ]
    directory = tmp_path / "my demo"
    assert (directory / "memory.po").read_text() == MEMORY
    assert (directory / "corpora/shop.po").read_text() == POOL
    [project] = recorded_projects
    assert project == load_project(directory / "demo.toml", ["select.budget=5%"])
    assert project != load_project(directory / "demo.toml")
    assert str(project.store) == str(directory / "store")


def test_an_existing_project_file_skips_download_and_init(
    tmp_path, package_index, recorded_projects
):
    text = 'source = "en"\ntarget = "de"\nstore = "store"\n[domain]\ntrain = "train.tsv"\n'
    (tmp_path / "demo.toml").write_text(f'{text}[pool]\npaths = ["pool/*.tsv"]\n')
    assert main(["demo", "."]) == 0
    assert len(recorded_projects) == 1 and {path.name for path in tmp_path.iterdir()} == {
        "demo.toml",
        "index",
    }


def test_a_file_of_the_user_is_not_overwritten(tmp_path, package_index, capsys):
    (tmp_path / "memory.po").write_text("mine")
    assert main(["demo", "."]) == 2
    assert "could overwrite memory.po" in capsys.readouterr().err
    (tmp_path / "wheels").mkdir()
    assert main(["demo", "."]) == 2
    assert "would overwrite memory.po" in capsys.readouterr().err
    assert (tmp_path / "memory.po").read_text() == "mine"


def test_a_failed_download_names_the_package_and_can_be_retried(
    tmp_path, package_index, recorded_projects, capsys
):
    wheel = package_index / "web_shop-1.0-py3-none-any.whl"
    wheel.rename(tmp_path / wheel.name)
    assert main(["demo"]) == 1
    assert "web_shop==1.0" in capsys.readouterr().err
    (tmp_path / wheel.name).rename(wheel)
    assert main(["demo"]) == 0 and len(recorded_projects) == 1


def test_art_subjects_are_joined_by_their_code():
    texts = {
        "txt_en.txt": "1|God\n2|sun | moon\n3|war\n\n",
        "txt_de.txt": "2|Sonne\tMond\n1|Gott\n",
    }
    pairs = extract_pairs(
        demo_corpus.extract_art_subjects, {"iconclass/data.zip": build_zip(texts)}
    )
    assert pairs == [("God", "Gott"), ("sun | moon", "Sonne Mond")]


def test_industry_notes_are_paired_only_if_line_counts_match():
    row = '4,01.1,Anbau,"Umfasst:\n\n- Reis","a\nb",Nicht,,011,"Includes:\n- rice",a,Not'
    pairs = extract_pairs(
        demo_corpus.extract_industry_notes, {"x/NACE_REV2_de.csv": f"Level,Code\n{row}\n"}
    )
    assert pairs == [("Includes:", "Umfasst:"), ("- rice", "- Reis"), ("Not", "Nicht")]


def test_course_sentences_are_extracted_at_any_nesting_depth():
    phrase = {"de": "Danke.", "en": "Thanks.", "examples": [{"de": "Ja", "en": "Yes"}, {"de": "x"}]}
    files = {"course/content/a.json": json.dumps({"phrases": [phrase]})}
    pairs = extract_pairs(demo_corpus.extract_course_sentences, files)
    assert sorted(pairs) == [("Thanks.", "Danke."), ("Yes", "Ja")]
