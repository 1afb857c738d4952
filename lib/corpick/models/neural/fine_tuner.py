"""Fine-tuning a Hugging Face translation model."""

import hashlib
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import batched, chain, islice
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from corpick.errors import CorpickError, InputError
from corpick.models.neural import trainer
from corpick.models.neural.batches import get_device
from corpick.models.neural.decoding import BATCH_TOKENS, decode_greedily
from corpick.models.neural.families import resolve_direction
from corpick.models.neural.trainer import Pair, ProgressCallback, TokenIds, ignore_progress
from corpick.models.neural.training import EncodedPair, Recipe, fine_tune_model

VERSION = 1
"""Increment this when the same pairs and seed give another system."""
_MAX_TOKENS = 512
"""Maximum tokens per sentence. No family was trained on more, even if its config allows it."""


class FineTuner:
    """The `Trainer` for `neural.model`. Each system starts from the pretrained weights."""

    def __init__(self, model: str, source: str, target: str) -> None:
        self._name = model
        config = self._load_asset(transformers.AutoConfig)
        self._tokeniser = self._load_asset(transformers.AutoTokenizer, split_special_tokens=True)
        self._direction = resolve_direction(config, self._tokeniser, source, target)
        self._max_length = min(_MAX_TOKENS, getattr(config, "max_position_embeddings", _MAX_TOKENS))
        self.recipe = Recipe(self._direction.learning_rate)
        self.device = get_device()

    @property
    def signature(self) -> str:
        return f"{self._weights_digest} {self._direction} {self.recipe} version {VERSION}"

    @cached_property
    def _weights_digest(self) -> str:
        """A hash of the weights, since the contents of a hub name or a directory can change."""
        digest = hashlib.sha256()
        for weight in self._load_model().parameters():
            digest.update(weight.detach().cpu().contiguous().numpy())
        return digest.hexdigest()[:16]

    def count_target_tokens(self, targets: Sequence[str]) -> list[int]:
        return [len(ids) + 1 for ids in self._encode_texts(targets, "text_target")]

    def estimate_seconds(self, pairs: Sequence[Pair], sentences: Sequence[str]) -> float:
        """Time a few training and decoding batches, and extrapolate by token count."""
        start = time.perf_counter()
        model = self._load_model()
        load_seconds = time.perf_counter() - start
        training_seconds = _extrapolate_seconds(
            lambda sample: fine_tune_model(model, sample, self.recipe, 0, ignore_progress),
            self._encode_pairs(pairs),
            lambda pair: len(pair[1]),
            4 * self.recipe.batch_tokens,
        )
        chunks = list(chain.from_iterable(self._encode_in_chunks(sentences)))
        translate = partial(self._translate_ids, model, progress=ignore_progress)
        decoding_seconds = _extrapolate_seconds(translate, chunks, len, BATCH_TOKENS // 2)
        return load_seconds + training_seconds + decoding_seconds

    def train_and_translate(
        self, pairs: Sequence[Pair], seed: int, sentences: Sequence[str], progress: ProgressCallback
    ) -> trainer.TrainerOutput:
        encoded_pairs, chunked = self._encode_pairs(pairs), self._encode_in_chunks(sentences)
        try:
            model = self._load_model()
            if encoded_pairs:
                fine_tune_model(model, encoded_pairs, self.recipe, seed, progress)
            texts = iter(self._translate_ids(model, list(chain.from_iterable(chunked)), progress))
        except torch.OutOfMemoryError as error:
            raise CorpickError(
                f"{self._name} does not fit in the memory of {self.device}. Choose a smaller "
                "neural.model, or hide the GPU by setting CUDA_VISIBLE_DEVICES to nothing."
            ) from error
        translations = [" ".join(islice(texts, len(chunks))) for chunks in chunked]
        chunked_count = sum(len(chunks) > 1 for chunks in chunked)
        return trainer.TrainerOutput(translations, len(pairs) - len(encoded_pairs), chunked_count)

    def _encode_pairs(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode `pairs`, dropping those with a side longer than `_max_length` tokens."""
        sources = self._encode_texts([source for source, _ in pairs], "text")
        targets = self._encode_texts([target for _, target in pairs], "text_target")
        direction, eos = self._direction, [self._tokeniser.eos_token_id]
        encoded = (
            (direction.source + source + eos, direction.target + target + eos)
            for source, target in zip(sources, targets, strict=True)
        )
        return [pair for pair in encoded if max(map(len, pair)) <= self._max_length]

    def _encode_in_chunks(self, sentences: Sequence[str]) -> list[list[TokenIds]]:
        """Encode each of `sentences` as chunks of at most `_max_length` tokens; none if empty."""
        prefix, eos_id = self._direction.source, self._tokeniser.eos_token_id
        chunk_size = self._max_length - len(prefix) - 1
        return [
            [[*prefix, *chunk, eos_id] for chunk in batched(ids, chunk_size, strict=False)]
            for ids in self._encode_texts(sentences, "text")
        ]

    def _encode_texts(self, texts: Sequence[str], keyword: str) -> list[TokenIds]:
        """Return the token ids of `texts`. `keyword` is "text" (source) or "text_target"."""
        options = {keyword: list(texts), "add_special_tokens": False, "verbose": False}
        return self._tokeniser(**options)["input_ids"] if texts else []

    def _translate_ids(
        self, model: Any, chunks: list[TokenIds], progress: ProgressCallback
    ) -> list[str]:
        outputs = decode_greedily(model, chunks, self._direction.target, self._max_length, progress)
        return [self._tokeniser.decode(ids, skip_special_tokens=True) for ids in outputs]

    def _load_model(self) -> Any:
        model = self._load_asset(transformers.AutoModelForSeq2SeqLM, dtype=torch.float32)
        return model.to(self.device)

    def _load_asset(self, auto_class: Any, **options: Any) -> Any:
        transformers.logging.disable_progress_bar()
        try:
            return auto_class.from_pretrained(self._name, trust_remote_code=False, **options)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"neural.model: cannot load {self._name}. Give a name on the Hugging Face hub, or "
                "a directory that `save_pretrained` wrote. A model's own code is never run. "
                f"transformers error: {str(error).strip().splitlines()[0]}"
            ) from error


def _extrapolate_seconds[Row](
    process: Callable[[list[Row]], object], rows: list[Row], key: Callable[[Row], int], budget: int
) -> float:
    """Time `process` on about `budget` tokens, and scale to all rows. `key` counts a row's tokens.

    The sample is of median-length rows, which fill batches as a complete run does.
    """
    if not rows:
        return 0
    rows = sorted(rows, key=key)
    ends = torch.tensor(list(map(key, rows))).cumsum(0)
    offset = int(torch.searchsorted(ends, max(0, int(ends[-1]) - budget) // 2))
    sample = rows[offset : int(torch.searchsorted(ends, ends[offset] + budget)) + 1]
    start = time.perf_counter()
    process(sample)
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return (time.perf_counter() - start) * int(ends[-1]) / sum(map(key, sample))
