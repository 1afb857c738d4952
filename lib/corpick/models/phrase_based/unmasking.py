"""Restoring masked values in the decoder's output."""

from corpick.models.phrase_based.table import Hypotheses
from corpick.text.mask_tokens import find_mask_order
from corpick.text.masking import MaskedText


def unmask_translations(
    texts: list[str], sources: list[MaskedText], sentences: list[str], hypotheses: Hypotheses
) -> list[str]:
    """Return `texts`, the detokenised `hypotheses`, with the values of `sources` restored.

    `sentences` has the tokens of each of `sources`.
    """
    assert hypotheses.origins is not None
    unmasked, end = [], 0
    for text, row, tokens in zip(texts, hypotheses.sentence.tolist(), hypotheses.text, strict=True):
        start, end = end, end + tokens.count(" ") + bool(tokens)
        if sources[row].values:
            order = find_mask_order(sentences[row], tokens, hypotheses.origins[start:end].tolist())
            text = sources[row].unmask_translation(text, order)
        unmasked.append(text)
    return unmasked
