"""One epoch of fine-tuning with the `Trainer` of transformers."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers

from corpick.models.neural import batches
from corpick.models.neural.trainer import ProgressCallback, TokenIds

type EncodedPair = tuple[TokenIds, TokenIds]

_IGNORE_INDEX = -100
_WARMUP_SHARE = 0.1
"""The share of the steps over which the learning rate rises. It then falls to 0."""


@dataclass(frozen=True)
class Recipe:
    """Hyperparameters. The repr is part of `FineTuner.signature`, which keys cached systems."""

    learning_rate: float
    batch_tokens: int = 384


def fine_tune_model(
    model: Any, pairs: Sequence[EncodedPair], recipe: Recipe, seed: int, progress: ProgressCallback
) -> None:
    """Fine-tune `model` in place. `seed` determines the batches' contents and order."""
    pairs = random.Random(seed).sample(pairs, len(pairs))
    rows = batches.batch_by_length([max(map(len, pair)) for pair in pairs], recipe.batch_tokens)
    # Embeddings are frozen: in a short run, Adam makes large updates for rarely seen tokens.
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)
    with TemporaryDirectory(prefix="corpick-") as directory:
        trainer = _SummedLossTrainer(
            model,
            _build_training_arguments(recipe, seed, directory),
            data_collator=partial(_collate_batches, model.config.pad_token_id),
            train_dataset=[[pairs[row] for row in batch] for batch in rows],
            callbacks=[_ProgressReporter(progress)],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()


def _build_training_arguments(recipe: Recipe, seed: int, directory: str) -> Any:
    """Return arguments for `recipe`. An item is a batch, as `Trainer` cannot batch by tokens."""
    return transformers.TrainingArguments(
        directory,
        num_train_epochs=1,
        per_device_train_batch_size=1,
        learning_rate=recipe.learning_rate,
        warmup_steps=_WARMUP_SHARE,
        seed=seed,
        bf16=batches.has_bfloat16(),
        use_cpu=not torch.accelerator.is_available(),
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )


def _collate_batches(pad_id: int, items: list[list[EncodedPair]]) -> dict[str, torch.Tensor]:
    sources, targets = zip(*(pair for batch in items for pair in batch), strict=True)
    labels = batches.pad_sequences(targets, _IGNORE_INDEX)
    return batches.build_model_inputs(sources, pad_id) | {"labels": labels}


class _SummedLossTrainer(transformers.Trainer):  # type: ignore[misc]
    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        """Return the loss summed over tokens. A mean would overweight a small batch's tokens."""
        model.eval()  # no dropout: a single pass cannot overfit, and it adds noise and time
        return model(**inputs).loss * (inputs["labels"] != _IGNORE_INDEX).sum()


class _ProgressReporter(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, progress: ProgressCallback) -> None:
        self._progress = progress

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._progress("training", state.global_step, state.max_steps)
