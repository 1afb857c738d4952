"""The base class of all rankers. `import corpick` loads it, so it imports no library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from pyarrow import ChunkedArray, RecordBatch, Table

    from corpick.ranking.training import TrainingData

type Pairs = RecordBatch | Table
type Vector = NDArray[Any]
type ModelWriters = Iterator[tuple[str, Callable[[Path], object]]]
"""The name of each model file, and a function that writes it to a path."""


class Ranker(ABC):
    """Name a subclass in `rank.method` as "module:Class". Its constructor gets `rank.options`.

    All text is as the files have it, under the names "source" and "target".
    """

    version: int | str = 1
    """Change it when something outside the code, such as a model's file, changes the scores."""
    description = "Score"
    """The meaning of the score, for the axis of the report's histogram."""
    input_columns: tuple[str, ...] = ("source", "target")
    """The columns of `pairs`: those of the table `pairs`, `source_tokens`, `target_tokens`, or
    `in_first_sample`, which marks the first of `TrainingData.get_pool_samples`."""
    model_files: Mapping[str, str]
    """The local path of each file of `train_models`, by name."""

    def fit(self, domain: Mapping[str, "ChunkedArray"], pool: "Table") -> None:  # noqa: B027
        """Fit the ranker on the in-domain sentences `domain` and the sample of pairs `pool`.

        This runs once, on the driver. The ranker is then pickled, and sent to the executors.
        """

    def train_models(self, data: "TrainingData") -> ModelWriters:
        """Yield a writer for each model file trained on `data`. An alternative to `fit`."""
        yield from ()

    def with_model_files(self, paths: Mapping[str, str]) -> Self:
        """Return a copy of the ranker whose `model_files` are `paths`."""
        ranker = copy(self)
        ranker.model_files = paths
        return ranker

    @abstractmethod
    def score(self, pairs: "RecordBatch") -> "ArrayLike":
        """Return a finite score for each of `pairs`, lowest for the best. Runs on executors."""


class GreedyRanker(Ranker):
    """Selects pairs iteratively, each by its marginal gain over those already selected."""

    description = "Place in the ranking"
    input_columns: tuple[str, ...] = ("source_tokens",)
    """`target_tokens` and `ced` are available too."""

    def score(self, pairs: Pairs) -> Vector:
        raise TypeError("A greedy ranker has no score for a single pair. Call select_pairs.")

    @abstractmethod
    def select_pairs(self, pairs: Pairs, limit: int) -> Vector:
        """Return the row indices of at most `limit` pairs, the best first. Runs on executors."""
