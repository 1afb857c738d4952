"""The rows of validation.json, and the notes that the terminal and the page add to them."""

from dataclasses import dataclass

from corpick.report.text import format_count
from corpick.store.summary import GainSummary


@dataclass(frozen=True)
class ValidationRow:
    """One neural system's scores. The fields are the keys of validation.json."""

    system: str
    pairs: int
    domain_pairs: int
    tokens: int
    bleu: float
    chrf: float
    seeds: list[dict[str, float]]
    over: dict[str, dict[str, GainSummary]]
    """The gains by reference system and metric: first over `base`, and then over any controls."""
    long_pairs: int
    long_sentences: int
    seconds: float
    trainer: str
    tokens_asked: int
    scored_on: str
    sentences: int
    signatures: dict[str, str]

    @property
    def base(self) -> str:
        """The same system without its added pairs, or "" for the untouched model."""
        return next(iter(self.over), "")

    @property
    def gains(self) -> dict[str, GainSummary]:
        return self.over.get(self.base, {})

    @property
    def control_leads(self) -> dict[str, dict[str, GainSummary]]:
        return {name: gains for name, gains in self.over.items() if name != self.base}


def format_notes(rows: list[ValidationRow]) -> list[str]:
    """Return the caveats on the scores in `rows`."""
    first_row, seed_count = rows[0], max(len(row.seeds) for row in rows)
    sentences = format_count(first_row.sentences, f"{first_row.scored_on} sentence")
    seed_note = "but, with one seed, not the noise of training"
    notes = [
        f"Scores are cased, on {sentences}. The 95% intervals cover the choice of sentences "
        f"{f'and {seed_count} seeds' if seed_count > 1 else seed_note}, and * marks a significant "
        "gain or loss.",
        format_size_note({row.system: row.tokens for row in rows}, first_row.tokens_asked),
    ]
    if first_row.scored_on == "dev":
        notes += ["The dev set chose the selection, so its scores are optimistic: set domain.test."]
    if skip_counts := [f"{row.long_pairs:,} of {row.system}" for row in rows if row.long_pairs]:
        notes += [f"Pairs too long for the model were left out: {', '.join(skip_counts)}."]
    if count := first_row.long_sentences:
        notes += [f"Sentences too long for the model were translated in pieces: {count:,}."]
    return list(filter(None, notes))


def format_size_note(token_counts: dict[str, int], requested_tokens: int) -> str | None:
    """Return a note if the selection is under `requested_tokens`. `token_counts` is by system."""
    if "selected" not in token_counts:
        return "Nothing was selected, so there is no system of the selection."
    if token_counts["selected"] >= requested_tokens:
        return None
    return (
        f"The whole selection has {token_counts['selected']:,} target tokens, fewer than the "
        f"{requested_tokens:,} of neural.tokens, so each control has only as many."
    )
