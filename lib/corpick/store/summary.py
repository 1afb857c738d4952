"""The typed form of summary.json. A field that an earlier store format lacks has a default."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from corpick.store.stage_results import DomainResult, RowCounts, StopReason

CONTROL_NAMES = ("random", "top", "pool")


@dataclass(frozen=True, kw_only=True)
class GainSummary:
    """A system's score minus another's, with its 95% interval and two-sided p-value."""

    gain: float
    interval: tuple[float, float]
    p_value: float
    significant: bool

    @property
    def is_significant_loss(self) -> bool:
        return self.significant and self.gain < 0


@dataclass(frozen=True, kw_only=True)
class DevRegression(GainSummary):
    """A significant loss of dev BLEU since run number `run`, which `select.max_drop` accepted."""

    run: int


@dataclass(frozen=True, kw_only=True)
class SystemScore:
    """A system's BLEU, and the pool pairs and source words that it adds to the in-domain pairs."""

    bleu: float
    pairs: int = 0
    words: int = 0


@dataclass(frozen=True, kw_only=True)
class ComparedScore(SystemScore, GainSummary):
    """A system's BLEU, with its gain over the baseline."""


@dataclass(frozen=True, kw_only=True)
class ControlScore(ComparedScore):
    selection_over_it: GainSummary


@dataclass(frozen=True, kw_only=True)
class SubsetScores:
    sentences: int
    baseline: SystemScore
    selected: ComparedScore


@dataclass(frozen=True, kw_only=True)
class HeldOutScores(SubsetScores):
    """The systems' scores on the whole test set."""

    signature: str
    random: ControlScore | None = None
    top: ControlScore | None = None
    pool: ControlScore | None = None
    novel: SubsetScores | UnsetType | None = UNSET
    """The scores on sentences with no near copy in training. None if every sentence has one."""

    @property
    def controls(self) -> dict[str, ControlScore]:
        return {name: score for name in CONTROL_NAMES if (score := getattr(self, name))}


@dataclass(frozen=True)
class CorpusCounts(RowCounts):
    licence: str | None = None


@dataclass(frozen=True)
class PoolCounts(RowCounts):
    reasons: dict[str, int]
    corpora: dict[str, CorpusCounts]


@dataclass(frozen=True)
class PairCounts:
    pairs: int
    corpora: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class LicenceCounts:
    licence: str | None
    pairs: int
    corpora: int


@dataclass(frozen=True)
class SelectionSummary:
    pairs: int
    words: int
    batches: list[int]
    corpora: dict[str, int]
    licences: list[LicenceCounts] | None = None
    """None unless a corpus has a licence column."""
    proven: bool | None = None
    stopped_by: StopReason | None = None

    @property
    def is_unproven(self) -> bool:
        return self.pairs > 0 and self.proven is False


@dataclass(frozen=True)
class RecordedSelectSettings:
    """The run's settings of `[select]`. A size is a dictionary with `amount` and `unit`."""

    metric: str
    gate: str
    patience: int
    min_words: int
    always: list[str]
    never: list[str]
    budget: dict[str, Any] | None
    corpus_cap: Any
    size: dict[str, Any] | None = None
    judge: str = "phrase_based"
    unproven: str = "drop"


@dataclass(frozen=True)
class Summary:
    run: int
    time: str
    rollback_of: int | None
    corpick: str
    pool: PoolCounts
    domain: DomainResult
    offered: PairCounts
    screened: dict[str, int]
    pending: PairCounts
    trials: int
    selected: SelectionSummary
    dev: dict[str, SystemScore] | None
    """Each system's score by its name. None if the run had no `domain.train`."""
    test: HeldOutScores | None
    warnings: list[str]
    settings: dict[str, Any]
    """The project's settings as JSON, with private values withheld."""
    seconds: dict[str, float]
    dev_fall: DevRegression | None = None

    @property
    def languages(self) -> tuple[str, str]:
        return self.settings["source"], self.settings["target"]

    @property
    def select_settings(self) -> RecordedSelectSettings:
        return msgspec.convert(self.settings["select"], RecordedSelectSettings)


def decode_summary(values: dict[str, Any]) -> Summary:
    """Return the `Summary` for `values`, the parsed content of a summary.json."""
    return msgspec.convert(values, Summary)
