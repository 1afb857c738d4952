"""An export is consistent with its run, or raises an error."""

import json
import shutil
from pathlib import Path

import pytest

import corpick
import toy
from altered import FakeSnapshot
from corpick.cli.main import main
from corpick.export import provenance

FIXTURES = Path(__file__).parents[1] / "store/formats"


@pytest.fixture
def project(default_run, tmp_path):
    return default_run.copy_to(tmp_path / "project")


def export_pairs(project, *overrides, **options):
    output = project.directory / "export.jsonl"
    corpick.open_result(project.file, overrides=overrides).export(output, "jsonl", **options)
    return [json.loads(line) for line in output.read_text().splitlines()]


def delete_line(project, row):
    path = project.directory / row["file"]
    lines = path.read_text().split("\n")
    del lines[row["line"] - 1]
    path.write_text("\n".join(lines))


def unpack_store(directory, version):
    project = toy.ToyProject(directory, {})
    shutil.unpack_archive(FIXTURES / f"{version}.tar.xz", directory, filter="data")
    return project


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["source=qab", "target=qaa"], "it had source = qaa, target = qab"),
        (["target=fr"], "has source = qaa, target = fr"),
        (["domain.test=pool/good.tsv"], "domain.test has changed since the run: 301 pairs"),
        (["domain.dev=train.tsv"], "domain.dev has changed"),
        (["select.never=good"], "before select.never named good"),
        (["screen.patterns=TICKET"], "before screen.patterns gained"),
        (["screen.personal_data=false"], "before screen.personal_data was set to false"),
        (["pool.where=line > 1"], "before pool.where"),
        (["pool.paths=gone.tsv"], "deleted from the pool"),
    ],
)
def test_a_changed_project_is_refused(default_run, tmp_path, capsys, overrides, message):
    command = ["export", str(default_run.file), f"--output={tmp_path}/a"]
    command += [f"--set={override}" for override in overrides]
    for options in ["--format=tmx"], ["--format=chat", "--control=top"], ["--format=moses-model"]:
        assert main([*command, *options]) == 2
        assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_deleted_pair_or_corpus_is_refused_only_if_exported(project):
    rows = export_pairs(project, top=100)
    delete_line(project, rows[-1])
    with pytest.raises(corpick.InputError, match=f"^1 of the pairs .* in {rows[-1]['file']}\\."):
        export_pairs(project, top=100)
    assert export_pairs(project, top=99) == rows[:99]
    (project.directory / "pool/good.tsv").unlink()
    with pytest.raises(corpick.InputError, match=r"deleted from the pool .* pool/good\.tsv"):
        export_pairs(project)


def test_a_pair_duplicated_in_another_corpus_is_not_reported_as_deleted(project):
    rows = export_pairs(project, top="100%")
    [duplicate] = (row for row in project.read_rows("rejected") if row["reason"] == "duplicate")
    delete_line(project, next(row for row in rows if row["pair_id"] == duplicate["pair_id"]))
    assert export_pairs(project, top="100%") == rows


def test_changes_that_preserve_the_pairs_do_not_block_an_export(project, monkeypatch):
    expected = export_pairs(project)
    toy.write_tsv(project.directory / "pool/new.tsv", toy.generate_pairs(11, 5, toy.OUT_OF_DOMAIN))
    toy.write_tsv(project.directory / "test.tsv", project.test[::-1])
    (project.directory / "train.tsv").unlink()
    with monkeypatch.context() as patch:
        patch.delattr(provenance, "read_pairs")  # an unchanged corpus must not be parsed
        assert export_pairs(project, "export.prompt=Say {text}") == expected
    (project.directory / "pool/good.tsv").rename(project.directory / "pool/renamed.tsv")
    assert export_pairs(project) == expected


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_store_format_is_validated_and_exportable_after_a_rollback(tmp_path, version):
    project = unpack_store(tmp_path, version)
    rows = export_pairs(project, with_domain=True)
    assert len(rows) == 50 + project.read_summary()["selected"]["pairs"]
    with pytest.raises(corpick.InputError, match="languages have changed"):
        export_pairs(project, "target=fr")
    assert main(["rollback", str(project.file), "1"]) == 0
    with pytest.raises(corpick.InputError, match=r"They were in pool/more\.tsv"):
        export_pairs(project, top="100%")
    toy.write_tsv(tmp_path / "pool/more.tsv", toy.generate_pairs(6, 60, toy.COMMON + toy.RARE[:10]))
    assert len(export_pairs(project)) == project.read_summary()["selected"]["pairs"]


def test_personal_data_of_an_earlier_run_is_dropped_from_the_pool_only(tmp_path, monkeypatch):
    project, pair = unpack_store(tmp_path, 2), ("balin jo@example.org", "nilabch belin")
    toy.write_tsv(tmp_path / "train.tsv", [pair])
    store = FakeSnapshot(project, monkeypatch)
    store.rows["selected"][0]["source"] = "dador al@example.org"
    store.rows["pairs"][0]["source"] = "dador al@example.org"
    rows = export_pairs(project, with_domain=True)
    assert [row["source"] for row in rows if "@" in row["source"]] == [pair[0]]
    assert len(rows) == len(store.rows["selected"])
    with pytest.raises(corpick.InputError, match=r"before screen\.personal_data was set"):
        export_pairs(project, "screen.personal_data=true")
    command = "export", str(project.file), "--format=moses-model", f"--output={tmp_path}/model"
    assert main(command) == 2 and not (tmp_path / "model").exists()


def test_a_significant_bleu_loss_requires_allow_harm(project, monkeypatch, tmp_path, capsys):
    expected, store = export_pairs(project), FakeSnapshot(project, monkeypatch)
    store.summary_json["test"]["selected"] |= {"gain": -2.5, "significant": False}
    assert export_pairs(project) == expected
    store.summary_json["test"]["selected"]["significant"] = True
    command = ["export", str(project.file), f"--output={tmp_path}/a"]
    for export_format in "tsv", "moses-model":
        assert main([*command, f"--format={export_format}"]) == 2
        assert "by 2.50" in capsys.readouterr().err and not (tmp_path / "a").exists()
    assert main([*command, "--format=tsv", "--allow-harm"]) == 0
    assert export_pairs(project, allow_harm=True) == expected
    assert export_pairs(project, top=3) and export_pairs(project, control="random")


def test_a_neural_bleu_loss_requires_allow_harm(project, monkeypatch, tmp_path):
    gain = {"gain": -1.0, "interval": [-1.5, -0.5], "p_value": 0.01, "significant": True}
    loss = {"domain": {"bleu": gain}}
    rows = [{"system": "domain"}, {"system": "domain+selected", "over": loss}]
    (tmp_path / "validation.json").write_text(json.dumps(rows))
    store = FakeSnapshot(project, monkeypatch)
    store.records["publish"].files["validation.json"], get_file = "", store.get_file
    store.get_file = lambda name: tmp_path / name if name == "validation.json" else get_file(name)
    with pytest.raises(corpick.InputError, match="the neural model's BLEU"):
        export_pairs(project)
