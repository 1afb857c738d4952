"""The options of an export."""

from dataclasses import dataclass
from typing import Any

from corpick.errors import InputError
from corpick.io.filesystem.paths import is_local
from corpick.io.writers.directories import FILES_BY_FORMAT
from corpick.io.writers.pairs import WRITERS
from corpick.settings import Size

FORMATS = tuple(WRITERS | FILES_BY_FORMAT)
CONTROLS = ("random", "top")


@dataclass(frozen=True)
class ExportRequest:
    """A field for each option of the command."""

    format: str
    output: str
    top: Size | None
    curve: Size | None
    control: str | None
    screened: bool
    with_domain: bool
    with_held_out: bool
    shuffle: bool
    allow_harm: bool

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {self.format}.")
        if self.control not in (None, *CONTROLS):
            raise InputError(f"The control must be {' or '.join(CONTROLS)}, not {self.control}.")
        if sum(map(bool, (self.top, self.curve, self.control))) > 1:
            raise InputError("Give only one of --top, --curve and --control.")
        if self.screened and not self.top:
            raise InputError(
                "--screened requires --top. The selection and the curve are screened already, "
                "and a control is exported as it was tested."
            )
        if self.output in ("", "-") or not is_local(self.output):
            raise InputError(f"--output {self.output}: give a local name.")

    def get_options(self) -> dict[str, Any]:
        """Return the options that are set, for the export manifest."""
        return {
            name: str(value) if isinstance(value, Size) else value
            for name, value in vars(self).items()
            if value and name not in ("format", "output")
        }
