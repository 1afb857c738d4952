"""The actions that a reader can take next, each with its command."""

from dataclasses import dataclass, replace

from corpick.report.decision.commands import Command, CommandBuilder
from corpick.report.sections.trials import TableRow
from corpick.report.text import format_percent
from corpick.settings.schema import MAX_WORDS
from corpick.settings.values import Size
from corpick.store.stage_results import ALWAYS_BATCH
from corpick.store.summary import Summary

MIN_GAIN_FRACTION = 0.9


@dataclass(frozen=True)
class Action:
    title: str
    text: str
    command: Command


class ActionBuilder:
    """Each `suggest_` method returns an action, or None if it does not apply to the run."""

    def __init__(self, summary: Summary, curve: list[TableRow], commands: CommandBuilder) -> None:
        self.summary, self._curve, self._commands = summary, curve, commands
        self._pair_count, self._pool_size = summary.selected.pairs, summary.pool.kept
        self._select = summary.select_settings
        self._with_domain = ["--with-domain"] if summary.domain.train else []

    def suggest_export(self) -> Action:
        content = "the selection, mixed with your in-domain pairs," if self._with_domain else "it"
        text = (
            f"This writes {content} as chat messages for fine-tuning. Other formats are "
            "`huggingface`, `opustrainer`, `moses`, `tsv` and `tmx`."
        )
        return Action("Export the selection", text, self._build_export("fine-tuning"))

    def suggest_control(self, control: str) -> Action:
        options = ("--top", "100%") if control == "pool" else ("--control", control)
        text = "These pairs are not screened, so some are misaligned or damaged."
        return Action("Export what did better", text, self._build_export(control, *options))

    def suggest_random_control(self) -> Action:
        text = (
            "Train once more, on a random sample of the same size. The difference is what data "
            "selection is worth to your own model."
        )
        return replace(self.suggest_control("random"), title="Compare it with a control", text=text)

    def suggest_validation(self) -> Action:
        text = (
            "This fine-tunes `neural.model` on the selection and on the controls, and rewrites "
            "this report. It needs the extra `neural`, and a model for your languages."
        )
        return Action("Check it on a neural model", text, self._commands.build_command("validate"))

    def suggest_test_set(self) -> Action | None:
        text = "Name in place of `test.tsv` about 1,000 in-domain pairs that are in no other file."
        command = self._commands.build_run("domain.test=test.tsv")
        return None if self.summary.test else Action("Add a test set", text, command)

    def suggest_memory(self) -> Action:
        text = (
            "With a few hundred in-domain pairs, corpick sets dev and test sets aside and measures "
            "the gain. Name your translation memory in place of `memory.tmx`."
        )
        command = self._commands.build_run("domain.train=memory.tmx")
        return Action("Have the selection tested", text, command)

    def suggest_larger_budget(self) -> Action | None:
        if self.summary.selected.stopped_by != "budget":
            return None
        limit = "`select.budget`" if self._select.budget else "The default budget"
        text = f"{limit} ended the selection, and not the lack of useful pairs. This doubles it."
        command = self._commands.build_run(f"select.budget={2 * self._pair_count} pairs")
        return Action("Try a larger selection", text, command)

    def suggest_smaller_size(self) -> Action | None:
        if not (size := self._find_smaller_size()):
            return None
        text = (
            f"On the dev set, {size:,} pairs give at least {MIN_GAIN_FRACTION:.0%} of "
            "the selection's gain. This selects that many, and tests them."
        )
        return Action("If training is costly, take less", text, self.build_sized_run(size))

    def suggest_top_fifth(self) -> Action | None:
        """Return an action for the top 20% of the pool, if the selection exceeds 50% of it."""
        if 2 * self._pair_count <= self._pool_size or self._select.size or self._select.always:
            return None
        text = (
            f"The selection has {format_percent(self._pair_count, self._pool_size)} of the pool, "
            "so it is hardly closer to your domain than the pool is. This takes only the best "
            "fifth of the pool."
        )
        return Action("Select fewer pairs", text, self.build_sized_run(self._pool_size // 5 or 1))

    def suggest_keep_unproven(self) -> Action | None:
        if not self.summary.trials or self._select.unproven == "keep":
            return None
        text = "They passed screening, and a small dev set may have missed their gain."
        command = self._commands.build_run("select.unproven=keep")
        return Action("Keep the batches that did no visible harm", text, command)

    def suggest_fixed_size(self) -> Action | None:
        if self.summary.offered.pairs == sum(self.summary.screened.values()):
            return None
        text = "This takes the best screened pairs whatever the trials say, and tests them."
        return Action("Take a fixed size", text, self.build_sized_run(min(10_000, self._pool_size)))

    def suggest_query(self, table: str) -> Action:
        """Return an action that queries `table`, which is `selected`, `screened` or `pairs`."""
        titles = {"selected": "what was selected", "screened": "what was screened out"}
        column = "reason" if table == "screened" else "corpus"
        sql = f"SELECT {column}, source, target FROM {table} ORDER BY pair_id LIMIT 50"
        text = "Look for the wrong languages, swapped sides, and sides that are out of step."
        command = self._commands.build_command("query", sql)
        return Action(f"Read {titles.get(table, 'the pool')}", text, command)

    def suggest_rollback(self, run_number: int) -> list[Action]:
        diff = self._commands.build_command("diff", str(run_number), str(self.summary.run))
        rollback = self._commands.build_command("rollback", str(run_number))
        rollback_text = (
            "Exports then give that run's pairs, unless those have left the pool, or the held-out "
            "sets or exclusions have changed: they are then refused. Correct the pool or the "
            "settings before the next run, which would make the same change again."
        )
        export_title = "If you meant the change, export this run's selection"
        return [
            Action("See what changed", "This lists the pairs gained and lost, by corpus.", diff),
            Action(f"Publish run {run_number} again", rollback_text, rollback),
            replace(self.suggest_export(), title=export_title),
        ]

    def suggest_glossary(self) -> Action | None:
        if self.summary.settings["domain"].get("glossary"):
            return None
        text = (
            "The selection contradicts terms that your in-domain pairs have settled. Save the list "
            "under Terminology as `terms.csv`, check it, and screen by it."
        )
        command = self._commands.build_run("domain.glossary=terms.csv")
        return Action("Protect your terminology", text, command)

    def build_sized_run(self, pair_count: int) -> Command:
        """Return a command that selects `pair_count` pairs, raising the budget if needed."""
        keys = ["size"]
        if self._select.budget and pair_count > self._pair_count:
            limit = Size(**self._select.budget).to_limit(self._pool_size)
            keys += [] if limit.can_fit(pair_count, pair_count * MAX_WORDS) else ["budget"]
        return self._commands.build_run(*(f"select.{key}={pair_count} pairs" for key in keys))

    def choose_example_size(self) -> int:
        """Return `_find_smaller_size()`, or else the curve's other size of highest gain."""
        if points := [
            point for point in self._curve if point["pairs"] not in (0, self._pair_count)
        ]:
            return (
                self._find_smaller_size() or max(points, key=lambda point: point["gain"])["pairs"]
            )
        has_always = ALWAYS_BATCH in self.summary.selected.batches
        return max(1, 2 * self._pair_count if has_always else self._pair_count // 2)

    def _find_smaller_size(self) -> int | None:
        """Return the first size with `MIN_GAIN_FRACTION` of the gain, if at most half the pairs."""
        points = [point for point in self._curve if point["selected"]]
        if not points or (min_gain := MIN_GAIN_FRACTION * points[-1]["gain"]) <= 0:
            return None
        size = next(point["pairs"] for point in points if point["gain"] >= min_gain)
        return size if 2 * size <= self._pair_count else None

    def _build_export(self, stem: str, *options: str) -> Command:
        arguments = "--format", "chat", "--output", f"{stem}.jsonl", *options, *self._with_domain
        return self._commands.build_command("export", *arguments, "--shuffle")
