"""A random order that follows from `pair_id`, and so is the same in every run."""

from corpick.ranking.base import Pairs, Ranker, Vector
from corpick.text.hashing import ids_to_uniform


class RandomRanker(Ranker):
    input_columns = ("pair_id",)

    def score(self, pairs: Pairs) -> Vector:
        return ids_to_uniform(pairs["pair_id"])
