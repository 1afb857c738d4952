import random

import kenlm
import pytest

from corpick.models.ngram.arpa import write_arpa


@pytest.fixture
def generate_lines():
    """Returns a function that generates seeded lines of Zipf-distributed words. Some are empty."""

    def generate_random_lines(seed, count, words=30, first_word=0):
        rng = random.Random(seed)
        names = [f"wö{first_word + rank}" for rank in range(words)]
        weights = [1 / (rank + 1) for rank in range(words)]
        return [" ".join(rng.choices(names, weights, k=rng.randrange(9))) for _ in range(count)]

    return generate_random_lines


@pytest.fixture
def tabulate_model():
    """Returns a function that converts a model to {n-gram: (log probability, log back-off)}."""

    def build_table(model):
        words, contexts, table = model.vocabulary.to_pylist(), [()], {}
        for order in model.orders:
            contexts = [
                (*contexts[context], words[word])
                for context, word in zip(order.context, order.word, strict=True)
            ]
            values = zip(order.log_probability.tolist(), order.log_backoff.tolist(), strict=True)
            table |= zip(contexts, values, strict=True)
        return table

    return build_table


@pytest.fixture
def sum_kenlm_probabilities(tmp_path_factory):
    """Returns a function that sums KenLM's next-word probabilities after each line prefix."""

    def sum_probabilities(model, lines):
        path = tmp_path_factory.mktemp("kenlm") / "model.arpa"
        write_arpa(model, path)
        scorer = kenlm.Model(str(path))
        words = [word for word in model.vocabulary.to_pylist() if word != "<s>"]
        prefixes = {" ".join(line.split()[:end]) for line in lines for end in range(9)}
        return [
            sum(
                10 ** list(scorer.full_scores(f"{prefix} {word}", eos=False))[-1][0]
                for word in words
            )
            for prefix in prefixes
        ]

    return sum_probabilities
