"""Every setting, with its type and default. conf/defaults.toml explains them."""

import os
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta

from corpick.errors import InputError
from corpick.io.entry import Entry
from corpick.io.filesystem.paths import parse_path
from corpick.settings import registry
from corpick.settings.values import Size
from corpick.text.language_codes import get_base_language

MAX_WORDS = 255  # an alignment link stores a word index in one byte
PositiveInt = Annotated[int, Meta(ge=1)]
NgramOrder = Annotated[int, Meta(ge=2, le=6)]  # the orders that the kenlm package can load
GreedyMethod: Any = Literal[*registry.GREEDY_METHODS]
RankingName: Any = Literal[*registry.PAIR_METHODS, GreedyMethod]
ColumnName = Annotated[str, Meta(pattern=r"^column:(?!-$).+\Z", title="column:NAME")]
ClassName = Annotated[str, Meta(pattern=r"^(?!column:)\w+(\.\w+)*:\w+\Z", title="module:Class")]
MetricName = Literal["bleu", "chrf", "ter", "meteor"]
Tuner = Literal["mira", "mert"]
Combination = Literal[
    "merge", "thesis_merge", "concatenation", "linear", "log_linear", "paths", "fill_up"
]
Adaptation = Literal["shared", "concatenation", "linear", "log_linear"]
NormaliseStep = Literal["mask", "punctuation", "split", "apostrophes", "abbreviations", "spelling"]
GREEDY_METHODS, NORMALISE_STEPS = get_args(GreedyMethod), get_args(NormaliseStep)


@dataclass(frozen=True)
class DomainSettings:
    train: Entry | None = None
    dev: tuple[Entry, ...] = ()
    test: Entry | None = None
    mono: Entry | None = None
    mono_target: Entry | None = None
    glossary: Entry | None = None


@dataclass(frozen=True)
class PoolSettings:
    paths: tuple[Entry, ...]
    shared: str | None = None
    where: str | None = None


@dataclass(frozen=True)
class CleanSettings:
    max_words: Annotated[int, Meta(ge=1, le=MAX_WORDS)] = 100
    max_ratio: Annotated[float, Meta(ge=1)] = 9.0


@dataclass(frozen=True)
class NormaliseSettings:
    apply: bool = False
    steps: tuple[NormaliseStep, ...] = NORMALISE_STEPS
    patterns: tuple[str, ...] = ()
    expand: dict[str, str] = field(default_factory=dict)

    @property
    def is_masking(self) -> bool:
        return self.apply and "mask" in self.steps


@dataclass(frozen=True)
class RankSettings:
    method: ColumnName | ClassName | RankingName = "ced"
    text: Literal["all", "mono"] = "all"
    order: NgramOrder = 3
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def column(self) -> str:
        """Return the name of the pool column to rank by, or "" if `method` is not `column:NAME`."""
        prefix, _, name = self.method.partition(":")
        return name.removeprefix("-") if prefix == "column" else ""

    @property
    def module(self) -> str:
        """Return the module of the user's ranker class, or "" if `method` is not a plugin."""
        return "" if self.column else self.method.rpartition(":")[0]


@dataclass(frozen=True)
class CoverageSettings:
    method: GreedyMethod = "weighted"
    text: Entry | None = None
    order: Annotated[int, Meta(ge=1, le=5)] = 2
    threshold: PositiveInt = 10


_SWITCHES = [
    (reason, bool, reason not in registry.DISABLED_BY_DEFAULT) for reason in registry.SWITCHED_RULES
]


@dataclass(frozen=True)
class ScreenSettings(make_dataclass("RuleSwitches", _SWITCHES, frozen=True)):  # type: ignore[misc]
    model: str | None = None
    rules: tuple[ClassName, ...] = ()
    personal_data: bool | None = None
    patterns: tuple[str, ...] = ()


@dataclass(frozen=True)
class BatchSettings:
    rankings: tuple[Literal["coverage", "score"], ...] = ("coverage", "score")
    range: Literal["auto"] | Annotated[float, Meta(ge=1e-6)] = "auto"
    count: Annotated[int, Meta(ge=1, le=200)] = 4
    growth: Annotated[float, Meta(ge=1, le=10)] = 2.0
    weights: tuple[Annotated[float, Meta(ge=0.001, le=1)], ...] = (1.0, 0.5, 0.25, 0.125)
    minimum: Size = field(default=Size(0.1, "%"))


@dataclass(frozen=True)
class SelectSettings:
    judge: Literal["phrase_based", "neural"] = "phrase_based"
    metric: MetricName = "bleu"
    gate: Literal["noise_aware", "no_worse", "none"] = "noise_aware"
    dev_sets: Literal["pooled", "intersection"] = "pooled"
    folds: bool = True
    patience: Annotated[int, Meta(ge=0)] = 3
    unproven: Literal["keep", "drop"] = "keep"
    budget: Size | None = None
    size: Size | None = None
    max_drop: Annotated[float, Meta(ge=0)] | None = None
    min_words: PositiveInt = 1
    corpus_cap: Size | None = None
    always: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    controls: tuple[Literal["random", "top", "pool"], ...] = ("random", "top")
    order: Literal["resemblance", "trials"] = "resemblance"

    @property
    def uses_folds(self) -> bool:
        """Whether folds are held out: `folds` is set, and `gate` and `judge` are the defaults."""
        return self.folds and (self.judge, self.gate) == ("phrase_based", "noise_aware")


@dataclass(frozen=True)
class TuneSettings:
    method: Tuner = "mira"
    rounds: Annotated[int, Meta(ge=0, le=50)] = 4


@dataclass(frozen=True)
class LanguageModelSettings:
    order: NgramOrder = 5
    pool_words: Annotated[int, Meta(ge=0)] = 5_000_000


@dataclass(frozen=True)
class DecoderSettings:
    beam: PositiveInt = 100
    table_limit: PositiveInt = 20
    distortion_limit: Annotated[int, Meta(ge=0, le=20)] = 6


@dataclass(frozen=True)
class ModelSettings:
    combination: Combination = "merge"
    language_model: Adaptation = "shared"
    phrase_pairs: PositiveInt = 6_000_000


@dataclass(frozen=True)
class NeuralSettings:
    model: str = "google-t5/t5-small"
    tokens: PositiveInt = 30_000
    domain_pairs: Annotated[int, Meta(ge=0)] = 1_000
    seeds: PositiveInt = 3
    command: tuple[str, ...] = ()
    timeout: PositiveInt | None = None


@dataclass(frozen=True)
class ExportSettings:
    prompt: str = "Translate from {source_language} to {target_language}:\n{text}"
    system: str | None = None


@dataclass(frozen=True)
class Settings:
    source: str
    target: str
    store: str
    domain: DomainSettings
    pool: PoolSettings
    keep_runs: PositiveInt = 5
    column_order: tuple[str, ...] = ()
    clean: CleanSettings = CleanSettings()
    normalise: NormaliseSettings = field(default_factory=NormaliseSettings)
    rank: RankSettings = field(default_factory=RankSettings)
    coverage: CoverageSettings = CoverageSettings()
    screen: ScreenSettings = ScreenSettings()
    batch: BatchSettings = BatchSettings()
    select: SelectSettings = SelectSettings()
    tune: TuneSettings = TuneSettings()
    language_model: LanguageModelSettings = LanguageModelSettings()
    decoder: DecoderSettings = DecoderSettings()
    model: ModelSettings = ModelSettings()
    neural: NeuralSettings = NeuralSettings()
    export: ExportSettings = ExportSettings()
    spark: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    settings: Settings
    directory: Path
    """The directory of the project file, against which relative paths are resolved."""
    file_name: str | None = None
    overrides: tuple[str, ...] = ()
    """The report repeats these and `file_name`, which is None for a mapping, in its commands."""

    @property
    def store(self) -> Path:
        return self.resolve_path(self.settings.store)

    @property
    def shared_store(self) -> Path | None:
        shared_path, name = self.settings.pool.shared, "shared-{}-{}".format(*self.languages)
        return self.resolve_path(shared_path) / name if shared_path else None

    @property
    def languages(self) -> tuple[str, str]:
        return self.settings.source, self.settings.target

    @property
    def is_target_first(self) -> bool:
        """Whether files that do not name their languages have the target first."""
        return is_target_first(self.settings.column_order, self.languages)

    def resolve_path(self, path: str) -> Path:
        """Return the absolute path or URI for `path`, which may be relative to `directory`."""
        if "://" in path:
            return parse_path(path.rstrip("/"))
        return (self.directory / os.path.expanduser(path)).resolve()  # noqa: PTH111


def is_target_first(order: tuple[str, ...], languages: tuple[str, str]) -> bool:
    """Whether `order` reverses `languages`. Regions are compared only within one language."""
    if not order or order == languages:
        return False
    for normalise_tag in (lambda tag: tag.lower().replace("_", "-"), get_base_language):
        actual, expected = (list(map(normalise_tag, tags)) for tags in (order, languages))
        if expected[0] != expected[1] and sorted(actual) == sorted(expected):
            return actual != expected
    source, target = languages
    raise InputError(
        f'column_order must be ["{source}", "{target}"] or ["{target}", "{source}"]: the source '
        "and the target language, in the order in which your files have them"
    )


def can_find_unknown_words(settings: Settings) -> bool:
    """Whether `domain.mono` or `coverage.text` is set. In-domain pairs have no unknown words."""
    return bool(settings.domain.mono or settings.coverage.text)
