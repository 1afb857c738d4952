"""Sentence embeddings. This module can be imported without the extra `neural`."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpick.errors import InputError


def embed_sentences(model: str, sentences: Sequence[str]) -> NDArray[np.float32]:
    """Return a unit vector for each of `sentences`. `model` is a hub name or a directory."""
    encoder = load_encoder(model)
    return encoder.encode(list(sentences), normalize_embeddings=True, show_progress_bar=False)


@lru_cache(1)
def load_encoder(model: str) -> Any:
    """Return the sentence-transformers model named `model`, cached per process."""
    if find_spec("sentence_transformers") is None:
        raise InputError(
            f"screen.model: {model} needs sentence-transformers, on the driver and on every "
            "executor. Install the extra with: pip install 'corpick[neural]'."
        )
    import transformers
    from safetensors import SafetensorError
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()
    try:
        return SentenceTransformer(model, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"screen.model: cannot load {model}. Give the name of a sentence-transformers model on "
            "the Hugging Face hub, or a directory on every executor. A model's own code "
            f"is never run. Library error: {str(error).strip().splitlines()[0]}"
        ) from error
