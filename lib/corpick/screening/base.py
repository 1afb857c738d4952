"""The base class of all screening rules. `import corpick` loads it, so it imports no library."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from pyarrow import Array, RecordBatch, Table

    from corpick.screening.samples import DomainData

type Pairs = RecordBatch
type Vector = NDArray[Any]
SIDES = ("source", "target")


class Rule:
    """A filter of sentence pairs. A subclass overrides either `breaks` or `score`.

    Name a subclass in `screen.rules` as "module:Class". Its constructor gets no arguments.
    All text is as the files have it, under the names "source" and "target".
    """

    reason: str = ""
    """The reason given for pairs that break the rule. By default `my_rule` for `MyRule`."""
    version: int | str = 1
    """Change it when something outside the code, such as a word list, changes the verdicts."""
    description = "one of your own screen.rules refuses it"
    """The meaning of `reason`, for `explain` and the report."""
    matched_description = "this text"
    """What `get_matched_texts` returns, for the report."""
    threshold = 0.0
    """The highest `score` that passes."""
    input_columns: tuple[str, ...] = SIDES
    """The columns of `pairs`: `source`, `target`, or columns of the table `alignments`."""
    group_sides: tuple[str, ...] = ()
    """If set, the rule compares pairs, in one pass for each of these sides. `pairs` then holds all
    offers that share a sentence on that side, in rank order. Its columns are `pair_id`, `sentence`,
    `sentence_key`, `translation_key`, and `passed`, which is false if a rule has been broken."""

    def fit(self, domain: "DomainData", pool: "Table") -> None:
        """Fit the rule on the in-domain data `domain` and the sample of offered pairs `pool`.

        This runs on the driver. The rule is then pickled, and sent to the executors.
        """

    def score(self, pairs: Pairs) -> Vector:
        """Return a score for each of `pairs`, higher if worse. A boolean counts as 0 or 1."""
        raise NotImplementedError

    def breaks(self, pairs: Pairs) -> "ArrayLike":
        """Return a mask that is True for the `pairs` to reject. Runs on the executors."""
        return self.score(pairs) > self.threshold

    def get_matched_texts(self, pairs: Pairs, failed: Vector) -> "Array | None":
        """Return the column `matched` for the pairs in the mask `failed`, or None for nulls."""
        return None

    def get_warnings(self) -> list[str]:
        """Return a message for each limitation that `fit` found in this project's data."""
        return []
