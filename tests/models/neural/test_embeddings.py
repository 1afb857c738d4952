"""`screen.model`, on a tiny encoder in which a word and its translation have one vector."""

import random
import sys

import pyarrow as pa
import pytest

import toy
from corpick.cli.terminal.progress import TerminalProgress
from corpick.errors import InputError
from corpick.models.neural import embeddings
from corpick.pipeline.updating import update_store
from corpick.screening.dissimilar import Dissimilar
from corpick.screening.misaligned import Misaligned
from corpick.settings import load_project
from screened import apply_rule, build_rule_batch, fit_rule

WORDS = toy.COMMON + toy.OUT_OF_DOMAIN


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    torch, transformers = map(pytest.importorskip, ["torch", "transformers"])
    directory, specials = tmp_path_factory.mktemp("encoder"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    tokens = [*specials, *WORDS, *map(toy.translate_word, WORDS)]
    transformers.BertTokenizer(
        {token: index for index, token in enumerate(tokens)}
    ).save_pretrained(directory)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    encoder = transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **sizes))
    vectors = encoder.embeddings.word_embeddings.weight.data
    vectors[len(specials) :] = torch.randn(len(WORDS), 64).repeat(2, 1)
    encoder.save_pretrained(directory)
    return str(directory)


def shuffle_targets(pairs):
    targets = random.Random(0).sample([target for _, target in pairs], len(pairs))
    return [
        (source, new_target)
        for (source, old_target), new_target in zip(pairs, targets, strict=True)
        if old_target != new_target
    ]


def test_the_threshold_is_learnt_from_the_domain_or_else_the_offers(model):
    aligned_pairs, shuffled_pairs = (
        toy.generate_pairs(1, 30, WORDS),
        shuffle_targets(toy.generate_pairs(2, 30, WORDS)),
    )
    for origin in ("domain", "offers"):
        rule = fit_rule(Dissimilar(model), **{origin: toy.generate_pairs(0, 50, WORDS)})
        assert apply_rule(rule, aligned_pairs + shuffled_pairs) == [False] * len(aligned_pairs) + [
            True
        ] * len(shuffled_pairs)
        assert not rule.get_warnings()


def test_the_model_overrides_the_aligner(model):
    misaligned = Misaligned()
    fit_rule(Dissimilar(model, [misaligned]), domain=toy.generate_pairs(0, 50, WORDS))
    texts = [*toy.generate_pairs(1, 1, WORDS), shuffle_targets(toy.generate_pairs(2, 9, WORDS))[0]]
    pairs = build_rule_batch(misaligned, texts)
    for score in ("forward", "backward"):
        pairs = pairs.append_column(score, pa.array([-1.0, -1.0]))
    assert misaligned.breaks(pairs).tolist() == [False, True]


def test_a_model_that_does_not_support_the_languages_is_rejected(model):
    oov_pairs = toy.generate_pairs(0, 50, toy.RARE)
    with pytest.raises(InputError, match=r"screen\.model: .* does not tell translations"):
        fit_rule(Dissimilar(model), domain=oov_pairs)


@pytest.mark.long
def test_a_run_screens_by_the_model(spark, model, tmp_path):
    pool = {
        "good": toy.generate_pairs(5, 60, WORDS),
        "bad": shuffle_targets(toy.generate_pairs(6, 20, WORDS)),
    }
    project = toy.ToyProject(tmp_path, pool, f"[screen]\nmisaligned = false\nmodel = '{model}'\n")
    update_store(load_project(project.file), "screen", TerminalProgress())
    rejected = [
        row["corpus"] for row in project.read_rows("screened") if row["reason"] == "dissimilar"
    ]
    assert set(rejected) == {"bad"} and len(rejected) >= 15


def test_an_invalid_model_is_rejected_before_any_table_is_written(model, tmp_path, capsys):
    project = toy.ToyProject(tmp_path, {"good": toy.generate_pairs(5, 9, WORDS)})
    (tmp_path / "empty").mkdir()
    for name, message in (("./empty", "cannot load"), ("./absent", "there is no directory")):
        assert project.run_command(f"screen.model={name}") == 2
        assert f"screen.model: {message}" in capsys.readouterr().err
        assert not (project.store / "tables").exists()


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"corpick\[neural\]"):
        embeddings.load_encoder("any")
