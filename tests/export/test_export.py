"""`corpick export` writes the requested pairs, in order, to a permitted output."""

import json
from itertools import accumulate
from operator import itemgetter

import pyarrow as pa
import pytest

import toy
from altered import FakeSnapshot
from corpick.cli.main import main
from corpick.text.hashing import ids_to_uniform


def run_export(project, output, *options, export_format="jsonl"):
    return main(
        ["export", str(project.file), f"--format={export_format}", f"--output={output}", *options]
    )


@pytest.fixture
def export(default_run, tmp_path):
    def read_export(*options):
        assert run_export(default_run, tmp_path / "new/pairs.jsonl", *options) == 0
        return list(map(json.loads, (tmp_path / "new/pairs.jsonl").read_text().splitlines()))

    return read_export


def get_ids(rows):
    return [row["pair_id"] for row in rows]


def read_trees(*directories):
    paths = [path for directory in directories for path in directory.rglob("*")]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def read_ranking(project):
    return sorted(project.read_rows("scores"), key=itemgetter("score", "pair_id"))


def test_the_selection_is_exported_in_order_with_its_origins(default_run, export):
    rows, selected_rows = (
        export(),
        sorted(default_run.read_rows("selected"), key=itemgetter("place")),
    )
    assert rows == [{name: row[name] for name in rows[0]} for row in selected_rows]
    assert toy.RESERVED_PAIR in {(row["source"], row["target"]) for row in rows}


def test_top_accepts_a_pair_count_a_percentage_or_a_word_count(default_run, export):
    ranking = read_ranking(default_run)
    assert get_ids(export("--top", "7")) == get_ids(ranking[:7])
    assert get_ids(export("--top", "10%")) == get_ids(ranking[: len(ranking) // 10])
    assert get_ids(export("--top", "1,000,000")) == get_ids(ranking)
    word_count = list(accumulate(row["source_words"] for row in ranking))[40]
    assert get_ids(export("--top", f"{word_count} words")) == get_ids(ranking[:41])
    assert get_ids(export("--top", f"{word_count - 1} words")) == get_ids(ranking[:40])


def test_select_never_excludes_a_pair_stored_under_another_corpus(default_run, export):
    excluded_ids = {
        row["pair_id"] for row in default_run.read_rows("origins") if row["corpus"] == "odd"
    }
    assert any(
        row["pair_id"] in excluded_ids
        for row in default_run.read_rows("pairs")
        if row["corpus"] != "odd"
    )
    allowed_ids = [
        pair_id for pair_id in get_ids(read_ranking(default_run)) if pair_id not in excluded_ids
    ]
    assert get_ids(export("--top", "100%", '--set=select.never=["odd"]')) == allowed_ids


def test_a_curve_export_of_any_size_starts_with_the_selection(default_run, export, monkeypatch):
    store = FakeSnapshot(default_run, monkeypatch)
    dropped_id = store.rows["selected"][0]["pair_id"]
    store.drop_pair(dropped_id, "selected")
    last_row, previous_row = sorted(store.rows["curve"], key=itemgetter("point"))[:-3:-1]
    last_row["point"], previous_row["point"] = previous_row["point"], last_row["point"]
    point_by_batch = {row["batch"]: row["point"] for row in store.rows["curve"]}
    ordered_rows = sorted(
        store.rows["batches"], key=lambda row: (point_by_batch[row["batch"]], row["position"])
    )
    selected_ids = set(get_ids(store.rows["selected"]))
    expected = sorted(get_ids(ordered_rows), key=lambda pair_id: pair_id not in selected_ids)
    assert get_ids(export("--curve", str(len(expected) - 3))) == expected[:-3]
    prefix_rows = export("--curve", str(len(store.rows["selected"])))
    assert sorted(map(str, prefix_rows)) == sorted(map(str, export()))


def test_the_domains_pairs_come_first_without_held_out_text(default_run, export, tmp_path):
    domain_pairs = toy.generate_pairs(9, 5, toy.COMMON)
    toy.write_tsv(tmp_path / "own.tsv", [default_run.test[0], *domain_pairs])
    rows = export("--with-domain", "--top=3", f"--set=domain.train={tmp_path}/own.tsv")
    assert [(row["source"], row["target"]) for row in rows[:5]] == domain_pairs
    assert (rows[0]["corpus"], rows[0]["line"], rows[0]["weight"]) == ("domain.train", 2, 1)
    assert get_ids(rows[5:]) == get_ids(read_ranking(default_run)[:3])


@pytest.mark.parametrize("name", ["random", "top"])
def test_a_control_has_the_pairs_that_the_run_tested(default_run, export, capsys, name):
    ordered_rows, control_summary = (
        read_ranking(default_run),
        default_run.read_summary()["test"][name],
    )
    if name == "random":
        ordered_rows.sort(key=lambda row: ids_to_uniform(pa.array([row["pair_id"]]))[0])
    expected = ordered_rows[: control_summary["pairs"]]
    assert sum(row["source_words"] for row in expected) == control_summary["words"] > 0
    assert get_ids(export("--control", name)) == get_ids(expected)
    assert "warning" not in capsys.readouterr().err


def test_an_untested_control_warns(default_run, export, monkeypatch, capsys):
    control_rows, store = export("--control=top"), FakeSnapshot(default_run, monkeypatch)
    store.drop_pair(control_rows[0]["pair_id"], "scores")
    store.rows["scores"] = [row | {"source_words": 1} for row in store.rows["scores"]]
    assert export("--control=top")[:5] == control_rows[1:6]
    assert "before the pool last changed" in capsys.readouterr().err
    del store.summary_json["dev"]["top"]
    assert export("--control=top")[:5] == control_rows[1:6]
    assert "tested no control top" in capsys.readouterr().err


def test_screened_gives_only_pairs_that_have_passed(default_run, export, monkeypatch, capsys):
    store = FakeSnapshot(default_run, monkeypatch)
    rejected_ids = set(get_ids(store.rows["screened"]))
    passed_ids = [
        pair_id for pair_id in get_ids(read_ranking(default_run)) if pair_id not in rejected_ids
    ]
    store.drop_pair(passed_ids.pop(3), "offers")
    pair_count = len(passed_ids) - 1
    assert rejected_ids & set(get_ids(export(f"--top={pair_count}")))
    assert get_ids(export(f"--top={pair_count}", "--screened")) == passed_ids[:pair_count]
    assert "warning" not in capsys.readouterr().err
    assert get_ids(export("--top=100%", "--screened")) == passed_ids
    assert f"Only {len(passed_ids)} pairs have passed screening" in capsys.readouterr().err


def test_a_shuffle_is_deterministic_and_mixes_all_parts(default_run, export, monkeypatch):
    ordered_rows, shuffled_rows = export("--with-domain"), export("--with-domain", "--shuffle")
    assert sorted(map(str, shuffled_rows)) == sorted(map(str, ordered_rows))
    relative_positions = [
        index / len(shuffled_rows)
        for index, row in enumerate(shuffled_rows)
        if row["corpus"] == "domain.train"
    ]
    assert 0.35 < sum(relative_positions) / len(relative_positions) < 0.65
    for index, row in enumerate(reversed(FakeSnapshot(default_run, monkeypatch).rows["selected"])):
        row["place"] = index
    assert (
        export("--with-domain") != ordered_rows
        and export("--with-domain", "--shuffle") == shuffled_rows
    )


def test_an_empty_or_unproven_selection_warns(default_run, export, monkeypatch, capsys):
    store = FakeSnapshot(default_run, monkeypatch)
    store.summary_json["selected"]["proven"] = False
    assert export() and "is unproven" in capsys.readouterr().err
    assert export("--top=3") and "is unproven" not in capsys.readouterr().err
    store.rows["selected"], store.summary_json["dev"] = [], {}
    store.summary_json["selected"] |= {"pairs": 0, "words": 0}
    for options in ([], ["--shuffle"], ["--control=random"]):
        assert export(*options) == []
        stderr = capsys.readouterr().err
        assert "The selection is empty" in stderr and "report.html for the cause" in stderr
    assert (default_run.store / "report.html").is_file()


def test_private_pairs_are_in_no_part_of_an_export(default_run, tmp_path, capsys):
    domain_pairs = toy.generate_pairs(9, 5, toy.COMMON)
    toy.write_tsv(tmp_path / "own.tsv", [*domain_pairs, ("balin jo@example.org", "nilabch belin")])
    top_id = read_ranking(default_run)[0]["pair_id"]
    word = next(
        row["source"] for row in default_run.read_rows("pairs") if row["pair_id"] == top_id
    ).split()[0]
    settings = f"domain.train={tmp_path}/own.tsv", "screen.personal_data=true"
    options = [f"--set={setting}" for setting in (*settings, f"screen.patterns=['{word}']")]
    output = tmp_path / "output"
    assert (
        run_export(
            default_run, output, "--top=50", "--with-domain", *options, export_format="huggingface"
        )
        == 0
    )
    texts, stderr = [path.read_text() for path in output.glob("*.jsonl")], capsys.readouterr().err
    assert len(texts) == 3 and not any(word in text or "@" in text for text in texts)
    parts = {
        "domain": [*domain_pairs, (word,)],
        "dev set": default_run.dev,
        "test set": default_run.test,
    }
    for part, pairs in parts.items():
        assert (
            f"excluded {sum(word in source for source, *_ in pairs)} of the pairs of the {part}"
            in stderr
        )


def test_a_directory_has_the_dev_and_test_sets(default_run, tmp_path, capsys):
    def read_sources(name):
        lines = (tmp_path / name).read_text().splitlines()
        return [json.loads(line)["translation"]["qaa"] for line in lines]

    assert run_export(default_run, tmp_path, "--with-held-out", export_format="huggingface") == 0
    assert "no held-out pairs" in capsys.readouterr().err
    assert read_sources("validation.jsonl") == [source for source, _ in default_run.dev]
    assert read_sources("test.jsonl") == [source for source, _ in default_run.test]
    assert len(read_sources("train.jsonl")) == len(default_run.read_rows("selected"))
    assert run_export(default_run, tmp_path / "one.json", export_format="huggingface") == 0
    assert read_sources("one.json") == read_sources("train.jsonl")


@pytest.mark.parametrize("export_format", ["huggingface", "opustrainer"])
def test_a_directory_export_replaces_no_unrelated_file(default_run, tmp_path, export_format):
    toy.write_tsv(tmp_path / "used/notes.txt", [("mine",)])
    for name in ("dev.tsv", "test.jsonl"):
        toy.write_tsv(tmp_path / name.replace(".", "-") / name, default_run.dev)
    dev_path = tmp_path / (
        "dev-tsv/dev.tsv" if export_format == "opustrainer" else "test-jsonl/test.jsonl"
    )
    project_paths = (
        default_run.directory / name
        for name in (".", "store", "store/new", "pool/new", "dev.tsv/a")
    )
    tree_before = read_trees(tmp_path, default_run.directory)
    for output in (*project_paths, tmp_path / "used", tmp_path / "used/notes.txt", dev_path.parent):
        assert (
            run_export(
                default_run,
                output,
                f"--set=domain.mono_target={dev_path}",
                export_format=export_format,
            )
            == 2
        ), output
    tree_after = read_trees(tmp_path, default_run.directory)
    assert tree_after == tree_before


def test_after_scoring_only_the_ranking_is_exportable(
    default_run, export, monkeypatch, tmp_path, capsys
):
    FakeSnapshot(default_run, monkeypatch).drop_selection_tables()
    assert get_ids(export("--top=5")) == get_ids(read_ranking(default_run)[:5])
    assert (
        run_export(default_run, tmp_path / "a")
        == run_export(default_run, tmp_path / "a", "--curve=5")
        == 2
    )
    assert run_export(default_run, tmp_path / "a", "--top=5", "--screened") == 2
    assert "--top" in capsys.readouterr().err and not (tmp_path / "a").exists()


def test_tmx_warns_of_a_control_character(default_run, tmp_path, capsys):
    assert run_export(default_run, tmp_path / "a.tmx", "--top=100%", export_format="tmx") == 0
    assert "1 of the pairs, first at pool/good.tsv:301" in capsys.readouterr().err


def test_inputs_and_the_store_are_never_overwritten(default_run, tmp_path):
    (tmp_path / "link").symlink_to(default_run.directory / "pool/far.tsv")
    toy.write_tsv(tmp_path / "own.qab", [("text",)])
    project_names = [
        "project.toml",
        "dev.tsv",
        "mono.txt",
        "pool/../pool/good.tsv",
        "store/new/a.tsv",
    ]
    invalid_outputs = (
        default_run.directory / "pool/new.tsv",
        tmp_path / "link",
        tmp_path,
        "-",
        "s3a://b/a.tsv",
    )
    tree_before = read_trees(default_run.directory)
    for output in (*(default_run.directory / name for name in project_names), *invalid_outputs):
        assert run_export(default_run, output) == 2, output
    setting = f"--set=domain.mono_target={tmp_path}/own.qab"
    assert run_export(default_run, tmp_path / "own", setting, export_format="moses") == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "own.qab"]
    assert read_trees(default_run.directory) == tree_before


@pytest.mark.parametrize("pattern", ["pool/**/*.tsv", "x/../pool/*.tsv", "po*"])
def test_an_export_may_not_match_a_pool_pattern(default_run, pattern):
    assert (
        run_export(default_run, default_run.directory / "pool/a.tsv", f"--set=pool.paths={pattern}")
        == 2
    )


@pytest.mark.parametrize("size", ["0", "-1", "1.5", "101%", "many"])
def test_an_invalid_size_is_refused(default_run, tmp_path, capsys, size):
    with pytest.raises(SystemExit, match="2"):
        run_export(default_run, tmp_path / "a", f"--top={size}")
    assert "is not a size" in capsys.readouterr().err
