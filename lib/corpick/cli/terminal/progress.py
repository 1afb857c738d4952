"""Progress on stderr: plain log lines, and on a terminal a live status line below them."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from corpick.cli.terminal.output import escape_lines

_MIN_ETA_FRACTION = 0.08
"""The remaining time is estimated once this fraction of the work has been measured."""


class TerminalProgress:
    """A `ProgressReporter`. As a context manager, it also shows the live line."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, force_terminal=sys.stderr.isatty(), highlight=False)
        self._weights: dict[str, float] = {}
        self._stage, self._start_time = "", time.monotonic()
        self._end_time: float | None = None
        self._rate_origin = self._start_time, 0.0
        """The time and the completed fraction from which the rate is measured."""

    def __enter__(self) -> Self:
        self._live = Live(
            get_renderable=lambda: Text(self._stage and self._format_status("...")),
            console=self._console,
            refresh_per_second=1,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def plan_stages(self, weights: dict[str, float]) -> None:
        self._weights, self._start_time, self._end_time = weights, time.monotonic(), None
        self._rate_origin = self._start_time, 0.0
        if not weights:
            self._console.out("Nothing has changed, so there is no work to do.")

    def begin_stage(self, stage: str, description: str) -> None:
        previous, current = self._compute_completion(self._stage), self._compute_completion(stage)
        if previous is not None and current is not None and current < previous:  # a new round
            self._rate_origin, self._end_time = (time.monotonic(), current), None
        self._stage = stage
        self.advance_stage(0, description)

    def advance_stage(self, fraction: float, detail: str) -> None:
        now, completion = time.monotonic(), self._compute_completion(self._stage, fraction)
        origin_time, origin_completion = self._rate_origin
        if completion is not None and completion - origin_completion >= _MIN_ETA_FRACTION:
            seconds_per_unit = (now - origin_time) / (completion - origin_completion)
            self._end_time = now + seconds_per_unit * (1 - completion)
        self._console.out(self._format_status(escape_lines(detail)))

    def show_warning(self, message: str) -> None:
        self._console.out(f"warning: {escape_lines(message)}")

    def _compute_completion(self, stage: str, fraction: float = 0) -> float | None:
        """Return overall progress at `fraction` of `stage`, or None if `stage` is unplanned."""
        if stage not in self._weights:
            return None
        weights, index = list(self._weights.values()), list(self._weights).index(stage)
        return (sum(weights[:index]) + fraction * weights[index]) / sum(weights)

    def _format_status(self, detail: str) -> str:
        now = time.monotonic()
        eta = f"~{_format_minutes(max(self._end_time - now, 1))} left" if self._end_time else ""
        return f"{_format_minutes(now - self._start_time):>6} {eta:>11}  {self._stage:<15}{detail}"


def _format_minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
