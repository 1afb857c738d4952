"""System combination: decode each sentence's confusion network, then rescore its n-best list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpick.metrics.formulas import FloatArray
from corpick.models.ngram.backoff import LanguageModel
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import SHARED_WEIGHTS, Hypotheses, Phrases, PhraseScores
from corpick.models.phrase_based.tuning import DecodeFunction, tune_weights
from corpick.native.strings import from_texts
from corpick.serving.routing.network import Vote, build_confusion_network, compute_sentence_bleu

N_BEST, RESCORED_N_BEST = 5, 50
"""The lengths of the n-best lists: each system's, and the confusion network's."""
_TUNING_ROUNDS = 6
_INITIAL_WEIGHTS = dict.fromkeys(SHARED_WEIGHTS, 0.0)
_INITIAL_WEIGHTS.update(language_model=0.2, word_penalty=-0.7)

SentenceVotes = Sequence[Sequence[Vote]]


@dataclass(frozen=True)
class CombinedTranslations:
    """The combined translations as lines of tokens, before and after rescoring."""

    decoded: list[str]
    rescored: list[str]


def combine_systems(
    dev: SentenceVotes, references: pa.Array, test: SentenceVotes, lm: LanguageModel, threads: int
) -> CombinedTranslations:
    """Combine the systems' translations in `test`, with weights tuned on `dev` and `references`."""
    system_count, decode = dev[0][-1].system + 1, _build_decoder(dev, lm, threads)
    initial_weights = np.array([*_INITIAL_WEIGHTS.values(), 1.0, 0.0, *[0.0] * system_count])
    weights = tune_weights(decode, references, initial_weights, "mert", _TUNING_ROUNDS).weights
    rerank = partial(_rerank_hypotheses, _decode_with_consensus(decode, weights, dev))
    padded_weights = np.hstack([weights, np.zeros(system_count + 1)])
    final_weights = tune_weights(rerank, references, padded_weights, "mert", 2).weights
    hypotheses = _decode_with_consensus(_build_decoder(test, lm, threads), weights, test)
    decoded = _rerank_hypotheses(hypotheses, padded_weights, 1).text
    return CombinedTranslations(decoded, _rerank_hypotheses(hypotheses, final_weights, 1).text)


def _build_decoder(corpus: SentenceVotes, lm: LanguageModel, threads: int) -> DecodeFunction:
    """Return a monotone decoder for confusion networks, which treats slots as source words.

    A word's scores are its log posterior, whether it is empty, and each system's share.
    """
    lines, arcs = [], []
    for index, votes in enumerate(corpus):
        slots = {
            f"{index}_{slot_index}": slot
            for slot_index, slot in enumerate(build_confusion_network(votes))
        }
        lines.append(" ".join(slots))
        arcs += [(name, *item) for name, slot in slots.items() for item in slot.items()]
    sources, targets = [name for name, _, _ in arcs], [word for _, word, _ in arcs]
    shares = np.array([vector for _, _, vector in arcs]).reshape(-1, corpus[0][-1].system + 1)
    columns = np.log(shares.mean(axis=1)), [not word for word in targets], shares
    translation = np.column_stack(columns).astype(np.float32)
    reordering = np.zeros((len(arcs), 6), np.float32)
    phrases = Phrases(from_texts(sources), from_texts(targets))
    search = SearchOptions(distortion_limit=0)
    decoder = PhraseDecoder(lm, phrases, from_texts(lines), search, threads)
    scores = PhraseScores(np.ones(len(arcs), bool), translation, reordering)
    return partial(decoder.translate, scores)


def _decode_with_consensus(
    decode: DecodeFunction, weights: FloatArray, corpus: SentenceVotes
) -> Hypotheses:
    """Return n-best lists with added features: expected BLEU per system, and length deviation."""
    n_best, rows = decode(weights, RESCORED_N_BEST), []
    offsets = np.searchsorted(n_best.sentence, np.arange(len(corpus) + 1))
    for votes, (start, end) in zip(corpus, pairwise(offsets), strict=True):
        systems, references, vote_shares = zip(*votes, strict=True)
        texts, shares = n_best.text[start:end], np.zeros((len(votes), systems[-1] + 1))
        shares[range(len(votes)), systems] = vote_shares
        length = np.average([text.count(" ") + 1 for text in references], weights=vote_shares)
        deviations = [abs(text.count(" ") + 1 - length) for text in texts]
        expected_bleu = length * compute_sentence_bleu(texts, references) @ shares
        rows.append(np.column_stack([expected_bleu, deviations]))
    return replace(n_best, features=np.hstack([n_best.features, np.vstack(rows)], dtype=np.float32))


def _rerank_hypotheses(entries: Hypotheses, weights: FloatArray, n_best: int) -> Hypotheses:
    order = np.lexsort((-(entries.features @ weights), entries.sentence))
    ranks = np.arange(len(order)) - np.searchsorted(entries.sentence, entries.sentence)
    rows = order[ranks < n_best]
    return Hypotheses(
        entries.sentence[rows], [entries.text[row] for row in rows], entries.features[rows]
    )
