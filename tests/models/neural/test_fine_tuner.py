import json
import time
from functools import cache
from pathlib import Path

import pytest
import transformers

import tiny_models
from corpick.errors import InputError
from corpick.models.neural.factory import load_fine_tuner
from corpick.models.neural.families import resolve_direction
from corpick.models.neural.trainer import ignore_progress
from corpick.models.neural.training import Recipe
from tiny_models import MAX_POSITIONS, WORDS, generate_pairs

FAMILIES = ["t5", "marian", "m2m", "nllb"]


@pytest.fixture(scope="module")
def get_model_path(tmp_path_factory):
    return cache(
        lambda family: tiny_models.save_tiny_model(family, tmp_path_factory.mktemp(family))
    )


def load_high_rate_trainer(model):
    """Return a trainer for `model` with learning rate 0.01, which random weights require."""
    trainer = load_fine_tuner(model, "en", "de")
    trainer.recipe = Recipe(0.01, batch_tokens=48)
    return trainer


def run_trainer(trainer, pairs, sentences, seed=1):
    return trainer.train_and_translate(pairs, seed, sentences, ignore_progress)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_learns_and_the_next_system_starts_from_the_base_weights(
    get_model_path, family, capfd
):
    trainer, progress_calls = load_high_rate_trainer(get_model_path(family)), []
    sentences, pairs = [*WORDS, "tree", "", "dog"], generate_pairs(1, 1200)
    baseline = run_trainer(trainer, [], sentences)
    capfd.readouterr()
    trained = trainer.train_and_translate(
        pairs, 1, sentences, lambda *step: progress_calls.append(step)
    )
    assert trained.translations == [*WORDS.values(), "Baum", "", "Hund"]
    assert capfd.readouterr() == ("", "")
    assert run_trainer(trainer, [], sentences) == baseline != trained
    for activity in "training", "translating":
        completed, totals = zip(
            *(step[1:] for step in progress_calls if step[0] == activity), strict=True
        )
        assert list(completed) == sorted(set(completed)) and {completed[-1]} == set(totals)


def test_the_seed_determines_the_system(get_model_path):
    trainer, pairs = load_high_rate_trainer(get_model_path("t5")), generate_pairs(1, 150, 5)
    sentences = [source for source, _ in generate_pairs(2, 30, 5)]
    output, same_seed_output, other_seed_output = (
        run_trainer(trainer, pairs, sentences, seed) for seed in (1, 1, 2)
    )
    assert output == same_seed_output != other_seed_output


def test_long_pairs_are_counted_and_a_long_sentence_is_translated_to_its_end(get_model_path):
    max_length_text, overlong_text = (
        "dog " * word_count for word_count in (MAX_POSITIONS - 2, MAX_POSITIONS - 1)
    )
    pairs = [
        *generate_pairs(1, 1200),
        (max_length_text, "Hund"),
        (overlong_text, "Hund"),
        ("dog", "Hund " * MAX_POSITIONS),
    ]
    output = run_trainer(
        load_high_rate_trainer(get_model_path("marian")),
        pairs,
        [max_length_text, max_length_text + "tree", "tree"],
    )
    assert (output.long_pairs, output.long_sentences) == (2, 1)
    head, combined, tail = output.translations
    assert combined == f"{head} {tail}" and tail == "Baum"


@pytest.mark.parametrize("family", FAMILIES)
def test_token_counts_use_the_model_tokeniser_and_include_eos(get_model_path, family):
    trainer = load_fine_tuner(get_model_path(family), "en", "de")
    assert trainer.count_target_tokens(["Hund", "Rot Rot Baum"]) == [2, 4]


def test_the_time_estimate_grows_with_the_input_and_is_cheap_to_compute(get_model_path):
    trainer, sentences = load_high_rate_trainer(get_model_path("t5")), [*WORDS]
    small_estimate = trainer.estimate_seconds(generate_pairs(1, 100), sentences)
    start_time = time.perf_counter()
    large_estimate = trainer.estimate_seconds(generate_pairs(1, 20_000), sentences)
    assert large_estimate > time.perf_counter() - start_time and large_estimate > small_estimate > 0


@pytest.mark.parametrize(
    ("family", "target", "source_prefix", "target_prefix"),
    [
        ("t5", "fr-CA", ["▁French:"], []),
        ("marian", "nl", [">>nld<<"], []),
        ("m2m", "de-AT", ["__en__"], ["__de__"]),
        ("nllb", "de", ["eng_Latn"], ["deu_Latn"]),
        ("nllb", "zh", ["eng_Latn"], ["zho_Hans"]),
        ("nllb", "zh-TW", ["eng_Latn"], ["zho_Hant"]),
    ],
)
def test_each_family_gets_its_language_prefixes(
    get_model_path, family, target, source_prefix, target_prefix
):
    name = get_model_path(family)
    tokeniser = transformers.AutoTokenizer.from_pretrained(name)
    config = transformers.AutoConfig.from_pretrained(name)
    direction = resolve_direction(config, tokeniser, "en", target)
    assert tokeniser.convert_ids_to_tokens(direction.source) == source_prefix
    assert tokeniser.convert_ids_to_tokens(direction.target) == target_prefix


@pytest.mark.parametrize(
    ("family", "source", "target", "expected"),
    [
        ("t5", "de", "en", "en to de, en to fr"),
        ("marian", "fr", "de", "it translates en to gmw"),
        ("marian", "en", "fr", "no token such as >>"),
        ("nllb", "en", "ja", "no code for ja"),
    ],
)
def test_a_model_of_other_languages_is_rejected(get_model_path, family, source, target, expected):
    with pytest.raises(InputError, match=f"does not translate {source} to {target}.*{expected}"):
        load_fine_tuner(get_model_path(family), source, target)


def test_the_signature_depends_on_the_weights_and_not_the_path(get_model_path, tmp_path):
    copy = tiny_models.save_tiny_model("t5", tmp_path)
    signature = load_fine_tuner(get_model_path("t5"), "en", "de").signature
    assert load_fine_tuner(copy, "en", "de").signature == signature
    assert load_fine_tuner(copy, "en", "fr").signature != signature
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(get_model_path("t5"))
    model.decoder.final_layer_norm.weight.data += 1
    model.save_pretrained(copy)
    assert load_fine_tuner(copy, "en", "de").signature != signature


def test_custom_model_code_is_not_executed(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="own code is never run"):
        load_fine_tuner(str(tmp_path), "en", "de")
    assert not (tmp_path / "ran").exists()


def test_corrupt_weights_raise_a_descriptive_error(tmp_path):
    Path(tiny_models.save_tiny_model("t5", tmp_path), "model.safetensors").write_bytes(
        b"half a download"
    )
    with pytest.raises(InputError, match="cannot load"):
        run_trainer(load_fine_tuner(str(tmp_path), "en", "de"), [], ["dog"])
