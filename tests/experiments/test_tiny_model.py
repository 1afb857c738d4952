"""`corpick validate` with real fine-tuning, of a model stored beside the project file."""

import json
import re
from itertools import chain
from pathlib import Path

import pytest

tiny_models = pytest.importorskip("tiny_models", reason="needs the extra neural")


def test_a_model_is_fine_tuned_and_its_long_inputs_are_counted(
    initial_run, tmp_path, capsys, monkeypatch
):
    project = initial_run.copy_to(tmp_path)
    monkeypatch.setattr(
        tiny_models, "WORDS", dict(chain.from_iterable(map(align_words, project.dev)))
    )
    config = Path(tiny_models.save_tiny_model("t5", tmp_path / "tiny"), "config.json")
    task = {"translation_qaa_to_qab": {"prefix": "German: "}}
    overrides = {"task_specific_params": task, "max_position_embeddings": 10}
    config.write_text(json.dumps(json.loads(config.read_text()) | overrides))
    settings = "model=tiny", "seeds=1"
    assert (
        project.run_command(*(f"neural.{setting}" for setting in settings), command="validate") == 0
    )
    base_row, *_, selected_row = json.loads((project.store / "validation.json").read_bytes())
    assert selected_row["chrf"] != base_row["chrf"]
    long_sentence_count = sum(len(source.split()) == 9 for source, _ in project.test)
    assert base_row["long_sentences"] == long_sentence_count > 0
    assert 0 < selected_row["long_pairs"] < selected_row["pairs"]
    stdout, stderr = capsys.readouterr()
    assert f"{selected_row['long_pairs']} of domain+selected" in stdout
    assert re.search(
        r"(?s)4 systems to train: that will take about \d+ min.*domain, seed 1", stderr
    )


def align_words(pair):
    return zip(*map(str.split, pair), strict=True)
