"""Translation models of random weights, small enough to learn a toy language in a second."""

import io
import json
import random

import sentencepiece
import torch
import transformers

WORDS = {"red": "Rot", "dog": "Hund", "house": "Haus", "tree": "Baum", "water": "Wasser"}
MAX_POSITIONS = 64
_SIZES = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "max_position_embeddings": MAX_POSITIONS,
    "init_std": 0.15,
}


def generate_pairs(seed, count, max_words=1):
    rng = random.Random(seed)
    lines = [rng.choices(list(WORDS), k=rng.randint(1, max_words)) for _ in range(count)]
    return [(" ".join(line), " ".join(map(WORDS.get, line))) for line in lines]


def save_tiny_model(family, directory):
    directory.mkdir(exist_ok=True)
    tokeniser, config = _BUILDERS[family](directory)
    ids = [*tokeniser.get_vocab().values(), *getattr(tokeniser, "id_to_lang_token", ())]
    config.vocab_size = config.decoder_vocab_size = max(ids) + 1
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(directory)
    tokeniser.save_pretrained(directory)
    return str(directory)


def _list_pieces():
    return [f"▁{word}" for word in (*WORDS, *WORDS.values())]


def _train_sentencepiece(directory, special_tokens):
    model, text = io.BytesIO(), [" ".join(pair) for pair in generate_pairs(0, 50, 4)]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=model,
        model_type="word",
        vocab_size=len(_list_pieces()) + 3,
        minloglevel=2,
    )
    vocabulary = {token: index for index, token in enumerate(special_tokens + _list_pieces())}
    (directory / "pieces").write_bytes(model.getvalue())
    (directory / "words").write_text(json.dumps(vocabulary))
    return str(directory / "pieces"), str(directory / "words")


def _build_t5(directory):
    words = ["<pad>", "</s>", "<unk>", "▁", "▁German:", "▁French:", *_list_pieces()]
    tokeniser = transformers.T5Tokenizer([(word, -1.0) for word in words], extra_ids=0)
    tasks = {
        "translation_en_to_de": {"prefix": "German: "},
        "translation_en_to_fr": {"prefix": "French: "},
    }
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    return tokeniser, transformers.T5Config(
        **sizes, decoder_start_token_id=0, task_specific_params=tasks
    )


def _build_marian(directory):
    model_path, vocabulary_path = _train_sentencepiece(
        directory, ["</s>", "<unk>", "<pad>", ">>deu<<", ">>nld<<"]
    )
    tokeniser = transformers.MarianTokenizer(
        model_path, model_path, vocabulary_path, source_lang="en", target_lang="gmw"
    )
    token_ids = {"eos_token_id": 0, "pad_token_id": 2, "decoder_start_token_id": 2}
    return tokeniser, transformers.MarianConfig(**_SIZES, **token_ids)


def _build_m2m(directory):
    model_path, vocabulary_path = _train_sentencepiece(directory, ["<s>", "<pad>", "</s>", "<unk>"])
    return transformers.M2M100Tokenizer(vocabulary_path, model_path), transformers.M2M100Config(
        **_SIZES
    )


def _build_nllb(directory):
    merges = [(word[:end], word[end]) for word in _list_pieces() for end in range(1, len(word))]
    parts = [part for merge in merges for part in (*merge, "".join(merge))]
    words = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *parts])
    tokeniser = transformers.NllbTokenizer(
        {word: index for index, word in enumerate(words)},
        list(dict.fromkeys(merges)),
        extra_special_tokens=["eng_Latn", "deu_Latn", "fra_Latn", "zho_Hans", "zho_Hant"],
    )
    return tokeniser, transformers.M2M100Config(**_SIZES)


_BUILDERS = {"t5": _build_t5, "marian": _build_marian, "m2m": _build_m2m, "nllb": _build_nllb}
