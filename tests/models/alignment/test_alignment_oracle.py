"""The aligner against EM, the HMM and symmetrisation in a reference implementation."""

import random
from collections import Counter
from functools import reduce
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from corpick.models.alignment import aligner
from corpick.models.alignment.aligner import PARAMETERS, align_words, train_aligner

NULL = PARAMETERS.null_probability
JUMPS = {-2: 0.03, -1: 0.07, 0: 0.12, 1: 0.6, 2: 0.14, 3: 0.04}
JUMP_SHARE, HMM_TENSION, MIN_POSTERIOR = 0.7, 4, 0.2


def generate_noisy_pairs(seed, count, vocabulary_size):
    """Return `count` word-for-word pairs, with words dropped, added, copied and moved."""
    rng = random.Random(seed)
    pairs = []
    for _ in range(count):
        word_ids = rng.sample(range(vocabulary_size), rng.randint(1, 9))
        translated_ids = [word_id for word_id in word_ids if rng.random() < 0.8]
        target = [f"t{word_id}" if word_id % 7 else f"s{word_id}" for word_id in translated_ids]
        target += [f"t{word_id}x" for word_id in translated_ids if word_id % 3 == 0]
        target.insert(rng.randint(0, len(target)), f"u{rng.randrange(5)}")
        pairs.append(([f"s{word_id}" for word_id in word_ids], target))
    return pairs


def build_columns(pairs):
    return [pa.array([" ".join(pair[side]) for pair in pairs]) for side in (0, 1)]


class ReferenceModel:
    """Side 0 is the source and side 1 the target."""

    def __init__(self, pairs):
        self.occurrences = [
            Counter(word for pair in pairs for word in pair[side]) for side in (0, 1)
        ]
        self.counts, self.links = Counter(), Counter()

    def compute_emissions(self, pair, side):
        """Return p(word | NULL), then p(word | each opposite word), for each word of `side`."""
        rows = []
        for word in pair[side]:
            unigram = self.occurrences[side][word] / self.occurrences[side].total()
            row = [unigram]
            for origin in pair[1 - side]:
                count = self.counts[(origin, word) if side else (word, origin)]
                count += PARAMETERS.same_stem * (origin == word) + PARAMETERS.smoothing * unigram
                row.append(count / (self.links[1 - side, origin] + PARAMETERS.smoothing))
            rows.append(row)
        return np.array(rows) * [NULL, *[1 - NULL] * len(pair[1 - side])]

    def compute_posteriors(self, pair, side):
        """Return Model 2 posteriors for each word of `side`: NULL, then each opposite word."""
        joint = self.compute_emissions(pair, side)
        joint[:, 1:] *= compute_diagonal_prior(
            len(pair[side]), len(pair[1 - side]), PARAMETERS.tension
        )
        return joint / joint.sum(axis=1, keepdims=True)

    def compute_hmm_posteriors(self, pair, side):
        """Return HMM link posteriors for `side`. State 0 is the start; NULL keeps the state."""
        size = len(pair[1 - side])
        jumps = np.array(
            [
                [JUMPS.get(destination - index, 0) for destination in range(size + 2)]
                for index in range(size + 1)
            ]
        )
        priors = compute_diagonal_prior(len(pair[side]), size, HMM_TENSION)
        link_matrices, step_matrices = [], []
        for (null, *words), prior in zip(self.compute_emissions(pair, side), priors, strict=True):
            transitions = JUMP_SHARE * jumps[:, 1:-1] + (1 - JUMP_SHARE) * prior
            link_matrices.append(np.column_stack([np.zeros(size + 1), transitions * words]))
            step_matrices.append(link_matrices[-1] + null * np.eye(size + 1))
        start, end = np.eye(size + 1)[0], JUMP_SHARE * jumps[:, -1] + (1 - JUMP_SHARE) / size
        joint = [
            reduce(np.matmul, [start, *step_matrices[:j], link])
            * reduce(np.matmul, [np.eye(size + 1), *step_matrices[j + 1 :], end])
            for j, link in enumerate(link_matrices)
        ]
        return np.array(joint)[:, 1:] / reduce(np.matmul, [start, *step_matrices, end])

    def run_em(self, pairs, steps):
        """Run EM, adding the existing counts in each step."""
        stored = self.counts, self.links
        for _ in range(steps):
            counts, links = (counter.copy() for counter in stored)
            for pair in pairs:
                backward, forward = (
                    self.compute_posteriors(pair, 0),
                    self.compute_posteriors(pair, 1),
                )
                for (i, source), (j, target) in product(*map(enumerate, pair)):
                    mean = (forward[j][i + 1] + backward[i][j + 1]) / 2
                    counts[source, target] += mean
                    links.update({(0, source): mean, (1, target): mean})
            self.counts, self.links = counts, links

    def list_link_scores(self, pair):
        """Return `MIN_POSTERIOR` and the link posteriors, for each word of each side of `pair`."""
        mean = (self.compute_hmm_posteriors(pair, 0) + self.compute_hmm_posteriors(pair, 1).T) / 2
        return [[[MIN_POSTERIOR, *row] for row in side] for side in (mean, mean.T)]

    def is_near_tie(self, pair):
        """Return whether fixed-point rounding could change a word's best link in `pair`."""
        rows = [sorted(row) for side in self.list_link_scores(pair) for row in side]
        return any(row[-1] - row[-2] < 0.002 for row in rows)

    def align_pair(self, pair):
        backward, forward = (
            [(index, row.index(max(row)) - 1) for index, row in enumerate(side)]
            for side in self.list_link_scores(pair)
        )
        return grow_diag_final_and(
            [(i, j) for j, i in forward if i >= 0], [(i, j) for i, j in backward if j >= 0]
        )


def compute_diagonal_prior(row_count, column_count, tension):
    """Return `row_count` distributions over `column_count` positions, peaked on the diagonal."""
    rows, columns = ((np.arange(length) + 0.5) / length for length in (row_count, column_count))
    weights = np.exp(-tension * np.abs(rows[:, None] - columns))
    return weights / weights.sum(axis=1, keepdims=True)


def grow_diag_final_and(forward, backward):
    links = set(forward) & set(backward)

    def get_unaligned_flags(i, j):
        return all(i != linked_i for linked_i, _ in links), all(
            j != linked_j for _, linked_j in links
        )

    size = None
    while size != len(links):
        size = len(links)
        for i, j in sorted({*forward, *backward}):
            if any(get_unaligned_flags(i, j)) and any(
                abs(i - linked_i) <= 1 >= abs(j - linked_j) for linked_i, linked_j in links
            ):
                links.add((i, j))
    for link in forward + backward:
        if all(get_unaligned_flags(*link)):
            links.add(link)
    return bytes(position for link in sorted(links) for position in link)


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_those_of_reference_em(seed):
    pairs = generate_noisy_pairs(seed, 80, 30)
    reference = ReferenceModel(pairs)
    reference.run_em(pairs, aligner.TRAINING_STEPS)
    counts = train_aligner(*build_columns(pairs)).counts

    expected_counts = sorted(count for count in reference.counts.values() if count > 0.1)
    assert sorted(counts.counts)[-len(expected_counts) :] == pytest.approx(
        expected_counts, abs=0.02
    )
    assert counts.counts.min() >= aligner.MIN_LINK_COUNT > min(reference.counts.values())
    for side, links in enumerate((counts.source_links, counts.target_links)):
        expected = sorted(reference.links[side, word] for word in reference.occurrences[side])
        assert sorted(links) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_links_of_known_and_new_pairs_are_those_of_reference_em(seed):
    sample, new_pairs = generate_noisy_pairs(seed, 60, 20), generate_noisy_pairs(seed + 10, 100, 30)
    new_pairs = [pair for pair in new_pairs if pair not in sample]
    reference = ReferenceModel(sample)
    reference.run_em(sample, aligner.TRAINING_STEPS)
    reference.counts = Counter(
        {key: count for key, count in reference.counts.items() if count >= aligner.MIN_LINK_COUNT}
    )
    reference.occurrences = ReferenceModel(sample + new_pairs).occurrences
    reference.run_em(new_pairs, aligner.ADAPTATION_STEPS)

    shard = sample[:30] + new_pairs
    links = align_words(
        train_aligner(*build_columns(sample)), *build_columns(shard)
    ).links.to_pylist()
    untied_rows = [row for row, pair in enumerate(shard) if not reference.is_near_tie(pair)]
    assert len(untied_rows) > 0.9 * len(shard)
    assert [links[row] for row in untied_rows] == [
        reference.align_pair(shard[row]) for row in untied_rows
    ]
