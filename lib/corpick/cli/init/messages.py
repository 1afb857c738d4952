"""The text that `init` outputs: its report on the corpora, and the new project file."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from corpick.cli.init.file_discovery import CorpusInventory
from corpick.cli.init.inspection import CorpusProfile
from corpick.cli.init.proposal import ProjectProposal
from corpick.cli.terminal.output import dump_json, escape_controls, truncate_lines
from corpick.dedup.holdout_split import MAX_PAIRS
from corpick.errors import shorten_text
from corpick.io.discovery import formats
from corpick.io.entry import Entry
from corpick.io.rows import DRAFT_REASONS

_MAX_CORPORA, _MAX_ERRORS, _MAX_ERROR_LENGTH = 25, 10, 500
_MIN_RELIABLE_PAIRS = 500  # in a dev or a test set
_MAX_LISTED_ERRORS = 200
_COLUMN_ORDER_TEMPLATE = """\
# The order in files that do not name their languages. With it, source and target can be
# swapped. An entry's `columns` overrides it, and always has the source's column first.
column_order = {}
"""


def _format_errors(proposal: ProjectProposal, directory: Path) -> list[str]:
    """Return the error message of each skipped path, sorted and relative to `directory`."""
    errors = proposal.memory.errors | proposal.pool.errors
    messages = (errors[path].replace(f"{directory}{os.sep}", "") for path in sorted(errors))
    return [shorten_text(message, _MAX_ERROR_LENGTH) for message in messages]


def iter_report_lines(proposal: ProjectProposal, output: Path) -> Iterator[str]:
    """Yield the lines to print after `proposal` has been written to `output`."""
    yield from ("Memory", *_iter_corpus_lines(proposal.memory), f"  {_describe_split(proposal)}")
    yield from ("", "Pool", *_iter_corpus_lines(proposal.pool))
    if errors := _format_errors(proposal, Path.cwd()):
        errors = truncate_lines(errors, _MAX_ERRORS, f": see the end of {output}")
        yield from ("", "Left out", *(f"  {error}" for error in errors))
        yield "  So pool.paths may list files one by one. Add any later file to it yourself."
    project = shlex.quote(f"./{output}" if str(output).startswith("-") else str(output))
    command = f"    corpick export {project} --format chat --output {proposal.export_file.name}"
    command += "" if proposal.memory.is_monolingual else " --with-domain"
    yield from ("", f"Wrote {output}. Next:", "")
    if proposal.split_error:
        yield from (f"    corpick score {project}", f"{command} --top 10%")
    else:
        yield from (f"    corpick run {project}", command)


def _iter_corpus_lines(corpora: CorpusInventory) -> Iterator[str]:
    """Yield lines that describe up to `_MAX_CORPORA` of `corpora`, chosen by severity."""
    unit, profiles = "line" if corpora.is_monolingual else "pair", corpora.profiles
    omitted_profiles = sorted(profiles, key=_compute_severity, reverse=True)[_MAX_CORPORA:]
    omitted_ids, prefix = set(map(id, omitted_profiles)), f"{Path.cwd()}{os.sep}"
    for profile in profiles:
        if id(profile) not in omitted_ids:
            name = " and ".join(profile.file.paths).replace(prefix, "")
            yield f"  {name}: {_describe_contents(profile, unit)}"
            yield from (f"      {note}".replace(prefix, "") for note in _iter_notes(profile))
    if omitted_profiles:
        warning_count = sum(_compute_severity(profile)[0] for profile in omitted_profiles)
        suffix = f", {warning_count:,} with a warning" if warning_count else ""
        yield f"  and {len(omitted_profiles):,} more{suffix}"
    if len(profiles) > 1:
        yield f"  In all: {_format_size(profiles, unit)} in {len(profiles):,} corpora"


def _compute_severity(profile: CorpusProfile) -> tuple[bool, bool, float]:
    notes, sample = list(_iter_notes(profile)), profile.sample
    rejected_fraction = sample.rejected.total() / max(1, sample.row_count) if sample else 1
    return any(note.startswith("WARNING") for note in notes), bool(notes), rejected_fraction


def _describe_contents(profile: CorpusProfile, unit: str) -> str:
    if not (sample := profile.sample):
        return "a Delta table that only Spark can read, so it is not checked before the run"
    format_name = profile.file.get_format().name
    if format_name == formats.TEXT.name and unit == "pair":
        format_name = "TSV" if len(profile.file.paths) == 1 else "two-file text"
    text = f"{format_name}, {_format_size([profile], unit)}"
    if not sample.is_complete:
        text += f" (going by the first {sample.row_count:,} rows)"
    if reasons := ", ".join(f"{count:,} {name}" for name, count in sample.rejected.most_common()):
        text += f", rejected{'' if sample.is_complete else ' among those'}: {reasons}"
    return text


def _format_size(profiles: list[CorpusProfile], unit: str) -> str:
    estimates = [profile.estimated_pairs for profile in profiles if profile.estimated_pairs]
    samples = [profile.sample for profile in profiles if not profile.estimated_pairs]
    total_count = sum(estimates) + sum(sample.pair_count for sample in samples if sample)
    if not all(sample and sample.is_complete for sample in samples):
        return f"at least {total_count:,} {unit}s"
    if estimates:
        return f"about {round(total_count, 2 - len(str(total_count))):,} {unit}s"
    return f"{total_count:,} {unit}{'' if total_count == 1 else 's'}"


def _iter_notes(profile: CorpusProfile) -> Iterator[str]:
    yield from profile.notes
    if profile.sample and not profile.sample.pair_count:
        yield "WARNING: no usable row was found"
    if profile.file.columns:
        yield f"needs columns = {list(profile.file.columns)}"
    if profile.file.drafts:
        yield "gets drafts = true, as the memory has too few confirmed translations"
    elif profile.sample and DRAFT_REASONS.intersection(profile.sample.rejected):
        yield "to take its unconfirmed translations too, give its entry drafts = true"


def _describe_split(proposal: ProjectProposal) -> str:
    if proposal.memory.is_monolingual:
        return "It has no translations, so a run selects by it but can test nothing."
    if proposal.split_error:
        return f"WARNING: `corpick run` would refuse it. {proposal.split_error}"
    if not proposal.held_out_counts:
        return f"A run sets up to {MAX_PAIRS:,} pairs aside as its dev set, and as many for a test."
    dev, test = proposal.held_out_counts
    caveat = " So few can prove only a large gain." if min(dev, test) < _MIN_RELIABLE_PAIRS else ""
    return f"A run sets {dev:,} pairs aside as its dev set, and {test:,} as its test set.{caveat}"


def render_project_file(proposal: ProjectProposal) -> str:
    """Return `proposal` as commented TOML. JSON strings, lists and numbers are valid TOML."""
    settings = proposal.project.settings
    key, order = "train" if settings.domain.train else "mono", settings.column_order
    comment = "In-domain pairs. Dev and test sets are set aside from them, unless you add your own."
    if proposal.memory.is_monolingual:
        comment = "Monolingual in-domain text. To have the selection tested, add pairs as `train`."
    elif proposal.split_error:
        comment = "No dev set can be set aside from this. `corpick run` needs more pairs, or `dev`."
    errors = _format_errors(proposal, proposal.project.directory)
    error_lines = map(escape_controls, truncate_lines(errors, _MAX_LISTED_ERRORS))
    return f"""\
# Paths start from this file's directory. `corpick --help` says where to find all settings.
source = {dump_json(settings.source)}
target = {dump_json(settings.target)}
store = {dump_json(settings.store)} # the results, and report.html
{_COLUMN_ORDER_TEMPLATE.format(dump_json(order)) if order else ""}
[domain]
# {comment}
{key} = {_format_entry(getattr(settings.domain, key))}

[pool]
# The parallel corpora to select from. After a change in these files, run again.
paths = [
{"\n".join(f"    {_format_entry(entry)}," for entry in settings.pool.paths)}
]

[select]
# size = "50000 pairs" # exactly this many, in place of a size that corpick chooses
{"\n#   ".join(["\n# Left out:", *error_lines]) + "\n" if errors else ""}"""


def _format_entry(entry: Entry) -> str:
    path = dump_json(entry.path if len(entry.path) > 1 else entry.path[0])
    options = {"columns": entry.columns, "drafts": entry.drafts}
    fields = "".join(f", {key} = {dump_json(value)}" for key, value in options.items() if value)
    return f"{{ path = {path}{fields} }}" if fields or len(entry.path) > 1 else path
