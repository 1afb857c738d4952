"""Greedy decoding with the `generate` method of transformers."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch

from corpick.models.neural.batches import batch_by_length, build_model_inputs, has_bfloat16
from corpick.models.neural.trainer import ProgressCallback, TokenIds

BATCH_TOKENS = 3000


def decode_greedily(
    model: Any, sources: list[TokenIds], prefix: TokenIds, limit: int, progress: ProgressCallback
) -> list[TokenIds]:
    """Return each translation's tokens after `prefix`. `limit` bounds its total token count."""
    model = model.eval().to(torch.bfloat16 if has_bfloat16() else torch.float32)
    outputs: dict[int, TokenIds] = {}
    for rows in batch_by_length(list(map(len, sources)), BATCH_TOKENS):
        batch = _decode_batch(model, [sources[row] for row in rows], prefix, limit)
        outputs.update(zip(rows, batch, strict=True))
        progress("translating", len(outputs), len(sources))
    return [outputs[row] for row in range(len(sources))]


def _decode_batch(
    model: Any, sources: Sequence[TokenIds], prefix: TokenIds, limit: int
) -> list[TokenIds]:
    start = [model.generation_config.decoder_start_token_id, *prefix]
    inputs = build_model_inputs(sources, model.config.pad_token_id)
    inputs["decoder_input_ids"] = torch.tensor([start] * len(sources))
    # A longer translation is assumed to be a repetition loop, and is truncated.
    max_lengths = [3 * len(source) + 10 for source in sources]
    outputs = model.generate(
        **{name: tensor.to(model.device) for name, tensor in inputs.items()},
        max_length=min(limit, len(start) + max(max_lengths)),
        num_beams=1,
        do_sample=False,
        use_cache=True,
    )
    eos_id = model.config.eos_token_id
    rows = zip(outputs[:, len(start) :].tolist(), max_lengths, strict=True)
    return [list(takewhile(lambda token: token != eos_id, row[:length])) for row, length in rows]
