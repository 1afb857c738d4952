"""A corpus entry. `settings` imports this module, so it must import nothing heavy."""

from dataclasses import dataclass
from typing import Literal

Columns = tuple[int | str, int | str]
"""The source's column and the target's: two names, or two numbers counted from 1."""
Quotes = Literal["text", "csv"]


@dataclass(frozen=True)
class Entry:
    """A corpus entry of the project file: where the corpus is, and how to read it."""

    path: tuple[str, ...] = ()
    name: str | None = None
    encoding: str = "utf-8"
    columns: Columns | None = None
    licence: str | None = None
    table: str | None = None
    """A table name in Spark's catalogue, as an alternative to `path`."""
    drafts: bool = False
    """Whether to include unconfirmed translations."""
    placeholders: bool = False
    """Whether inline codes are preserved as placeholders."""
    quotes: Quotes | None = None
    """Whether a TSV's quotation marks are text or CSV quoting. If None, its first rows decide."""
    keep: tuple[str, ...] = ()
    """Columns to copy to the selection."""
    corpus_column: str | None = None
    licence_column: str | None = None

    def has_valid_columns(self) -> bool:
        columns = self.columns
        if columns is None:
            return True
        if len(columns) != 2 or columns[0] == columns[1]:
            return False
        indices = [column for column in columns if isinstance(column, int)]
        return not indices or (len(indices) == 2 and min(indices) >= 1)
