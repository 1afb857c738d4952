"""Each stage's result in the manifest, read by later stages and by its own next refresh.

The field names are stored keys. A new field needs a default, or else a new store format.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

ALWAYS_BATCH = 0
"""The number of the batch that `select.always` takes, which is never tried."""
StopReason = Literal["quality", "budget", "size", "pool"]


@dataclass(frozen=True)
class StageResult:
    """A stage that writes only tables and files returns None instead."""

    stage: ClassVar[str]


@dataclass(frozen=True)
class ExtrasMetadata:
    """A corpus's extra columns."""

    keep: list[str]
    corpus_column: str | None
    licence_column: str | None
    types: str
    """The schema of the corpus's extra columns, from `serialise_schema`."""
    parts: list[str]
    """The keys of its parts of `extras`, in the order of their lines."""
    first_lines: list[int]
    licences: dict[str, list[str]]
    """For each corpus that its rows name, their licences. An empty string means none."""


@dataclass(frozen=True)
class CorpusMetadata:
    state: str
    """A fingerprint of its content, its path and its reading options."""
    parts: list[str]
    """The keys of its parts of `origins`, in the order of their lines."""
    warning: str | None
    file: str = ""
    licence: str | None = None
    """The licence that its entry states, if `pool.where` or `selected` has a use for it."""
    extras: ExtrasMetadata | None = None
    inferences: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The inferred separator, quoting, header and prompt."""


@dataclass(frozen=True)
class ReadResult(StageResult):
    stage = "read"
    corpora: dict[str, CorpusMetadata]
    """By the name of the file or entry."""

    def get_corpus_names(self, name: str) -> list[str]:
        """Return the corpora that the rows of the entry `name` in `corpora` belong to."""
        extras = self.corpora[name].extras
        return list(extras.licences) if extras and extras.licences else [name]

    @property
    def corpus_names(self) -> list[str]:
        return sorted({corpus for name in self.corpora for corpus in self.get_corpus_names(name)})


@dataclass(frozen=True)
class RowCounts:
    read: int
    kept: int
    rejected: int
    words: int
    """The source words of the kept pairs."""


@dataclass(frozen=True)
class IngestResult(StageResult, RowCounts):
    stage = "ingest"
    reasons: dict[str, int]
    corpora: dict[str, RowCounts]
    word_pairs: int = 0
    """The sum over the kept pairs of source words times target words."""
    refresh: int = 0
    where: str | None = None
    excludes_personal_data: bool = False
    pattern_digests: list[str] = field(default_factory=list)
    """The fingerprint of each of `screen.patterns`. The summary omits them, since the text of a
    short pattern can be found from its digest by brute force."""


@dataclass(frozen=True)
class DomainResult(StageResult):
    stage = "domain"
    train: int
    mono: int
    mono_target: int
    rejected: dict[str, dict[str, int]]
    """Unused rows, by setting and reason."""
    set_aside: dict[str, int] | None = None
    """Pairs taken from `domain.train`: as `dev`, as `test`, and as their `near_copies`."""


@dataclass(frozen=True)
class ScoreResult(StageResult):
    stage = "score"
    method: str
    languages: tuple[str, str]
    first_sample_below: str
    """The pairs with smaller ids are the first of the two samples that the rankers learnt from."""
    pool_pairs: int
    """The size of the pool when the rankers were fitted."""


@dataclass(frozen=True)
class OfferResult(StageResult):
    stage = "offer"
    pairs: int
    always: int
    """The number of offered pairs that `select.always` includes."""
    pool_pairs: int
    rounds: int = 1
    """The first round offers a budget's worth of each ranking, and each later one doubles that."""
    extents: list[tuple[int, int]] = field(default_factory=list)
    """For each round: its new pairs, and their sum of source words times target words."""
    round_ends: dict[str, list[int]] = field(default_factory=dict)
    """For each ranking, the last position of each round."""
    exhausted: bool = False
    """Whether a further round would find no more pairs."""


@dataclass(frozen=True)
class ScreenResult(StageResult):
    stage = "screen"
    reasons: dict[str, int]


@dataclass(frozen=True)
class StoredBatch:
    number: int
    ranking: str
    weight: float
    pairs: int
    words: int
    lowest_score: float
    highest_score: float
    late: bool
    """Whether a refresh made it of pairs that were within the budget."""
    reserve: bool
    """Whether it was made of pairs beyond the budget, to replace a refused batch."""
    first_pairs: int = 0
    """The pair count at the batch's creation."""


@dataclass(frozen=True)
class BatchResult(StageResult):
    stage = "batch"
    batches: list[StoredBatch]
    pending: dict[str, int]
    """Pairs that wait for a batch, by corpus."""
    last_number: int
    """The highest batch number so far. None is used twice, even if its batch is deleted."""
    rounds: int = 1
    """The rounds of offers that the batches were made of."""
    lost: int = 0
    """The number of pairs removed from batches since the pending pairs were queued."""


@dataclass(frozen=True)
class LanguageModelResult(StageResult):
    stage = "language_model"
    weights: dict[str, float]


@dataclass(frozen=True)
class TuneResult(StageResult):
    stage = "tune"
    weights: list[float]
    bleu: float


@dataclass(frozen=True)
class SelectResult(StageResult):
    stage = "select"
    batches: list[int]
    last_pair: tuple[float, str] | None
    """If the batches have too many pairs: the `priority` and id of the last pair that fits."""
    pairs: int
    words: int
    trials: int = 0
    always: int = 0
    """The maximum pair count of `select.always` since the oldest trial that is still valid."""
    cut_batch: int | None = None
    """The one batch that `last_pair` cuts. If this is None, it cuts across them all."""
    proven: bool = False
    stopped_by: StopReason = "quality"
    rounds_wanted: int = 1
    """If this is more than `OfferResult.rounds`, the run returns to the stage `offer`."""


@dataclass(frozen=True)
class OrderResult(StageResult):
    stage = "order"
    selection: str
    """A fingerprint of the ordered pairs."""


@dataclass(frozen=True)
class FinalSystem:
    """The parameters that, with the phrase counts, define the selection's system for any text."""

    weights: list[float]
    domain_share: float


@dataclass(frozen=True)
class EvaluateResult(StageResult):
    stage = "evaluate"
    dev: dict[str, Any]
    test: dict[str, Any] | None
    """`dev` and `test` have each system's figures, as summary.json shows them."""
    weights: dict[str, dict[str, float]]
    final: FinalSystem
    selection: str = ""
    """A fingerprint of the selected pairs and their word links."""
    tuned_words: int = 0
    """The size of the selection for which the weights were tuned and the controls drawn."""
    freshly_tuned: bool = False


@dataclass(frozen=True)
class PublishResult(StageResult):
    stage = "publish"
    summary: dict[str, Any]
    """The content of summary.json. `Snapshot.get_summary` returns it typed."""
    changes: dict[str, Any] | None
    """The diff against the previous run, or None if no comparison was possible."""
