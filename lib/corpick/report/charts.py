"""The charts, as SVG to put in the page. None contains user-supplied text.

They are narrow, so that their labels can still be read on a phone.
"""

import io
import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from corpick.report.labels import format_label
from corpick.report.sections.scores import ScoreHistogram
from corpick.report.sections.trials import TableRow
from corpick.report.systems import SYSTEM_LABELS
from corpick.report.text import format_signed
from corpick.report.validation import ValidationRow
from corpick.store.summary import GainSummary, SystemScore

BLUE, GREY, FOREGROUND, GRID, BACKGROUND = "#1f62c4", "#7d8795", "#454e5c", "#e4e7ec", "#ffffff"
_CSS_VARIABLES = {BLUE: "blue", GREY: "grey", FOREGROUND: "soft", GRID: "rule", BACKGROUND: "paper"}
"""The page's CSS variables replace these colours in the SVG, so that charts follow its theme."""
_WIDTH, _HEIGHT = 4.8, 2.9
_TICK_STEPS = [1, 2, 5, 10]
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": FOREGROUND,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": GRID,
    "text.color": FOREGROUND,
    "xtick.color": FOREGROUND,
    "ytick.color": FOREGROUND,
    "ytick.left": False,
    "legend.frameon": False,
}


def _render_as_svg[**P](draw: Callable[Concatenate[Axes, P], str]) -> Callable[P, Markup]:
    """Wrap `draw`, which plots on the axes and returns the alt text, to return SVG."""

    @wraps(draw)
    def render_svg(*args: P.args, **kwargs: P.kwargs) -> Markup:
        # The salt makes ids the same in every run, and different in every chart.
        with style.context(["default", _STYLE | {"svg.hashsalt": draw.__name__}]):
            figure, file = Figure((_WIDTH, _HEIGHT)), io.StringIO()
            axes = figure.add_axes((0.15, 0.18, 0.81, 0.71))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=_TICK_STEPS))
            description = draw(axes, *args, **kwargs)
            if axes.get_legend_handles_labels()[0]:
                axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
            figure.savefig(file, format="svg", transparent=True)
        body = file.getvalue().partition("</metadata>")[2]
        body = re.sub(r' id="[\w.]+_\d+"|font-family: [^;"]*;? ?|\n *(?=<)', "", body)
        for colour, name in _CSS_VARIABLES.items():
            body = body.replace(colour, f"var(--{name})")
        size = "{:g} {:g}".format(*figure.get_size_inches() * 72)
        start_tag = Markup('<svg role="img" aria-label="{}" viewBox="0 0 {}">')
        return start_tag.format(description, size) + Markup(body)

    return render_svg


@_render_as_svg
def draw_system_gains(axes: Axes, systems: dict[str, SystemScore]) -> str:
    labels = [(label.capitalize(), score) for label, score in systems.items()]
    gains = [(label, score) for label, score in labels if isinstance(score, GainSummary)]
    _draw_intervals(axes, gains, [label.lower() == SYSTEM_LABELS["selected"] for label, _ in gains])
    return "Each system's gain in test BLEU over the baseline"


@_render_as_svg
def draw_method_gains(axes: Axes, rows: list[TableRow], keys: list[str]) -> str:
    gains = [(format_label(row, keys), GainSummary(**row["over_baseline"]["bleu"])) for row in rows]
    _draw_intervals(axes, gains, [row["winner"] for row in rows])
    return "Each compared system's gain in BLEU over the baseline"


@_render_as_svg
def draw_neural_gains(axes: Axes, rows: list[ValidationRow]) -> str:
    gains = [(row.system, row.gains["bleu"]) for row in rows]
    _draw_intervals(axes, gains, [row.system.endswith("selected") for row in rows])
    return "Each neural system's gain in BLEU from the pool's pairs"


def _draw_intervals(
    axes: Axes, gains: Sequence[tuple[str, GainSummary]], highlights: list[bool]
) -> None:
    height = 0.62 + 0.52 * len(gains)
    axes.figure.set_figheight(height)  # type: ignore[union-attr]
    axes.set_position((0.04, 0.52 / height, 0.92, 1 - 0.54 / height))
    box = {"facecolor": BACKGROUND, "edgecolor": "none", "pad": 1.5}
    for index, (label, gain) in enumerate(gains):
        colour, text = BLUE if highlights[index] else GREY, f"{label}: {format_signed(gain.gain)}"
        axes.plot(gain.interval, [index, index], color=colour, linewidth=3, alpha=0.55)
        axes.plot(gain.gain, index, "o", color=colour, markersize=8)
        axes.text(0.0, index - 0.25, text, transform=axes.get_yaxis_transform(), bbox=box)
    axes.axvline(0, color=FOREGROUND, linewidth=1, linestyle=":")
    axes.set(yticks=[], ylim=(len(gains) - 0.6, -0.7), xlabel="BLEU gain, with its 95% interval")
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=_TICK_STEPS))


@_render_as_svg
def draw_curve(axes: Axes, points: list[TableRow], metric: str) -> str:
    sizes, scores = ([point[key] for point in points] for key in ("pairs", "quality"))
    end, size = sum(point["selected"] for point in points), 5 if len(points) < 30 else 2
    label = "selected" if end > 1 else "domain only"
    axes.plot(sizes[:end], scores[:end], "o-", color=BLUE, ms=size, label=label, zorder=3)
    if end < len(points):
        axes.plot(sizes[end - 1 :], scores[end - 1 :], "o--", c=GREY, ms=size, label="not selected")
    axes.set(xlabel="Pairs added to the domain", ylabel=f"Dev {metric}")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=_TICK_STEPS))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return f"{metric} on the dev set against the number of pairs added"


@_render_as_svg
def draw_trials(axes: Axes, rows: list[TableRow], metric: str) -> str:
    size = 5 if len(rows) < 30 else 2
    for label, colour, marker in (("selected", BLUE, "o"), ("not selected", GREY, "s")):
        if group := [row for row in rows if row["selected"] == (label == "selected")]:
            keys = "trial", "gain", "standard_error"
            x, y, error = ([row[key] for row in group] for key in keys)
            axes.errorbar(x, y, error, fmt=marker, color=colour, ms=size, lw=size / 3, label=label)
    axes.axhline(0, color=FOREGROUND, linewidth=1, linestyle=":")
    axes.set(xlabel="Trial", ylabel=f"Improvement in {metric}")
    axes.set_xlim(rows[0]["trial"] - 0.6, rows[-1]["trial"] + 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(9, integer=True, min_n_ticks=1))
    return "Each trial's gain, with its standard error"


@_render_as_svg
def draw_histogram(axes: Axes, histogram: ScoreHistogram) -> str:
    for (name, values), colour in zip(histogram.fractions.items(), (GREY, BLUE), strict=False):
        axes.stairs(values, histogram.edges, fill=True, color=colour, alpha=0.55, lw=0, label=name)
    if histogram.is_logarithmic:
        axes.set_xscale("log")
        is_wide = histogram.edges[-1] > 100 * histogram.edges[0]
        axes.xaxis.set_major_locator(LogLocator(subs=[1] if is_wide else [1, 2, 5]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel=f"{histogram.name} (lower is closer)", ylabel="Share of pairs")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return f"{histogram.name} of the pool's pairs and of the selected ones"
