"""The systems of a validation, and their training text."""

from dataclasses import dataclass
from functools import partial

from corpick.export.orders import iter_selection
from corpick.models.neural.trainer import Trainer
from corpick.pipeline.executor.context import Context
from corpick.pipeline.neural.training_text import (
    TrainingText,
    sample_domain_pairs,
    take_top_until_tokens,
    take_until_tokens,
)
from corpick.pipeline.pool.pairs import TEXT_COLUMNS, fetch_columns
from corpick.pipeline.pool.selected_pairs import select_control
from corpick.settings.schema import NeuralSettings
from corpick.spark.distributed import Rows
from corpick.store.snapshot import open_snapshot
from corpick.store.stage_results import IngestResult


@dataclass(frozen=True)
class ValidationSystem:
    name: str
    text: TrainingText
    domain_pair_count: int = 0
    """The number of in-domain pairs in `text`."""
    baselines: tuple[str, ...] = ()
    """The systems to compare it with: itself without its pool pairs, and then any controls."""


def plan_systems(
    context: Context, trainer: Trainer, neural: NeuralSettings
) -> list[ValidationSystem]:
    """Return systems for the selection and each control: alone, then with in-domain pairs."""
    pool_texts = _build_pool_texts(context, trainer, neural.tokens)
    domain = sample_domain_pairs(trainer, context.raw_domain.train, neural.domain_pairs)
    bases = {"": ValidationSystem("untouched", TrainingText())}
    if domain.pairs:
        bases["domain+"] = ValidationSystem("domain", domain, len(domain.pairs), ("untouched",))
    systems = []
    for prefix, base in bases.items():
        systems.append(base)
        for name, text in pool_texts.items():
            controls = [prefix + key for key in pool_texts if name == "selected" != key]
            arguments = base.text + text, base.domain_pair_count
            systems.append(ValidationSystem(prefix + name, *arguments, (base.name, *controls)))
    return systems


def _build_pool_texts(context: Context, trainer: Trainer, tokens: int) -> dict[str, TrainingText]:
    """Return the selection's and controls' texts, capped at `tokens` and the selection's size."""
    run = open_snapshot(context.workspace.store.root)
    selected = take_until_tokens(trainer, iter_selection(run), tokens)
    texts = {"selected": selected} if selected.pairs else {}
    token_limit = min(selected.token_count, tokens) or tokens
    pool_words = context.get_result(IngestResult).words
    for name in dict.fromkeys(context.settings.select.controls):
        if name != "pool":  # truncated to `token_limit`, the whole pool is the random sample
            fetch_rows = partial(_fetch_control, context, name)
            texts[name] = take_top_until_tokens(trainer, fetch_rows, pool_words, token_limit)
    return {name: text for name, text in texts.items() if text.pairs}


def _fetch_control(context: Context, name: str, words: int) -> Rows:
    return fetch_columns(context, select_control(context, name, words), *TEXT_COLUMNS)
