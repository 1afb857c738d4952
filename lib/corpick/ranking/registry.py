"""The ranker for each value of `rank.method` or `coverage.method`."""

from pkgutil import resolve_name

from corpick.plugins.plugin import Plugin, load_plugin
from corpick.ranking.base import GreedyRanker, Ranker
from corpick.settings import Project
from corpick.settings.registry import GREEDY_METHODS, PAIR_METHODS

RANKERS: dict[str, Ranker] = {
    method: resolve_name(f"corpick.ranking.{name}")() for method, name in PAIR_METHODS.items()
}
GREEDY_RANKERS: dict[str, GreedyRanker] = {
    method: resolve_name(f"corpick.ranking.{name}")() for method, name in GREEDY_METHODS.items()
}
STORED_RANKERS = ("perplexity", "ced")
"""The rankers that always have a column in the table `scores`, whatever `rank.method` is."""


def get_ranker(method: str) -> Ranker:
    """Return the built-in ranker of `method`, greedy or not."""
    return RANKERS.get(method) or GREEDY_RANKERS[method]


def load_ranker_plugin(project: Project) -> Plugin[Ranker]:
    """Import the class that `rank.method` names, and construct it with `rank.options`."""
    rank = project.settings.rank
    return load_plugin(rank.method, Ranker, project.directory, rank.options, "rank.options")
