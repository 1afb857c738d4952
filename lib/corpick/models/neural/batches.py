"""Building padded batches, and choosing the device and precision that process them."""

from collections.abc import Sequence

import torch

from corpick.models.neural.trainer import TokenIds


def batch_by_length(lengths: Sequence[int], max_tokens: int) -> list[list[int]]:
    """Group indices by descending `lengths`. Only a 1-row batch may exceed `max_tokens`, padded."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if batches and (len(batches[-1]) + 1) * lengths[batches[-1][0]] <= max_tokens:
            batches[-1].append(row)
        else:
            batches.append([row])
    return batches


def pad_sequences(rows: Sequence[TokenIds], pad_id: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [pad_id] * (width - len(row)) for row in rows])


def build_model_inputs(sources: Sequence[TokenIds], pad_id: int) -> dict[str, torch.Tensor]:
    mask = pad_sequences([[1] * len(source) for source in sources], 0)
    return {"input_ids": pad_sequences(sources, pad_id), "attention_mask": mask}


def get_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_bfloat16() -> bool:
    """Return whether the device supports bfloat16 natively. Emulation is slower than float32."""
    if get_device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return get_device().type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
