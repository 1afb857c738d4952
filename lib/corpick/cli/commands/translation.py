"""The commands that filter stdin line by line: `translate`, `normalise` and `route`."""

from argparse import Namespace
from collections.abc import Iterator

from corpick.cli.published_model import load_domains, load_normaliser, load_translator
from corpick.cli.terminal.lines import filter_stdin
from corpick.cli.terminal.output import escape_controls
from corpick.errors import InputError
from corpick.models.phrase_based.moses import format_n_best_line
from corpick.settings import Project

_MAX_N_BEST = 1000
_TRANSLATIONS_PER_CHUNK = 100_000


def translate_stdin(project: Project, arguments: Namespace) -> None:
    if (n_best := arguments.n_best) is not None and not 1 <= n_best <= _MAX_N_BEST:
        raise InputError(f"--n-best must be from 1 to {_MAX_N_BEST}, not {n_best}.")
    translator = load_translator(project)

    def format_n_best_lists(lines: list[str], start_index: int) -> Iterator[str]:
        for index, hypotheses in enumerate(translator.translate(lines, n_best), start_index):
            for item in hypotheses:
                yield format_n_best_line(index, item.text, item.features.tolist(), item.score)

    if n_best:
        filter_stdin(format_n_best_lists, max_lines=_TRANSLATIONS_PER_CHUNK // n_best)
    else:
        filter_stdin(lambda lines, _: (f"{best.text}\n" for (best,) in translator.translate(lines)))


def normalise_stdin(project: Project, arguments: Namespace) -> None:
    normaliser = load_normaliser(project)

    def normalise_lines(lines: list[str], _: int) -> Iterator[str]:
        return (f"{text.unmask_text()}\n" for text in normaliser.normalise_texts(lines))

    def format_changes(lines: list[str], start_index: int) -> Iterator[str]:
        for line_number, line in enumerate(normaliser.edit_lines(lines), start_index + 1):
            for change in line.iter_changes(normaliser.steps):
                yield "\t".join([str(line_number), *map(escape_controls, change)]) + "\n"

    filter_stdin(format_changes if arguments.changes else normalise_lines)


def route_stdin(arguments: Namespace) -> None:
    domains = load_domains(arguments.projects, arguments.set)
    labels = [f"{escape_controls(name)}\n" for name in arguments.projects]

    def label_lines(lines: list[str], _: int) -> Iterator[str]:
        return (labels[index] for index in domains.classifier.classify_lines(lines)[0])

    def translate_lines(lines: list[str], _: int) -> Iterator[str]:
        return (f"{text}\n" for text in domains.translate_lines(lines))

    filter_stdin(label_lines if arguments.labels else translate_lines, block_count=len(labels))
