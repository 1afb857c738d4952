"""The `corpick` command: parses arguments, runs one command, and turns errors into exit codes."""

import argparse
import logging
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pkgutil import resolve_name
from typing import NoReturn

from corpick.cli.interface import COMMAND_GROUPS
from corpick.cli.terminal.output import print_status, write_stdout
from corpick.errors import CorpickError, InputError, WithheldError
from corpick.io.filesystem import s3

_DESCRIPTION = """\
Data selection for domain adaptation in machine translation. Given your
in-domain data and a large pool of general-domain parallel corpora, corpick
picks the sentence pairs that improve translation in your domain, measures the
gain, and exports them for training or fine-tuning.

  corpick init memory.tmx corpora/ --source en --target de
  corpick run project.toml
  corpick export project.toml --format chat --output train.jsonl --with-domain"""
_INTERRUPT_MESSAGE = "interrupted. No published result was modified, and the next run resumes."


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        return run_with_exit_code(lambda: execute_command(arguments))
    finally:
        write_stdout([])  # flushes stdout, and ignores a closed pipe


def build_parsers() -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    """Return the top-level argument parser, and the subparsers by command name."""
    jobs, settings = files("corpick.jobs") / "refresh.py", files("corpick.conf") / "defaults.toml"
    parser = argparse.ArgumentParser(
        prog="corpick",
        epilog=f"For spark-submit: {jobs}\nEvery setting: {settings}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(
        metavar="COMMAND", required=True, help="one of the above; each has its own --help"
    )
    parser.description = _DESCRIPTION
    for heading, commands in COMMAND_GROUPS.items():  # argparse cannot list commands in groups
        parser.description += f"\n\n{heading}:"
        for name, command in commands.items():
            parser.description += f"\n  {name:12}{command.summary}"
            command.configure_parser(subparsers.add_parser(name, description=command.description))
    return parser, subparsers.choices


class _VersionAction(argparse.Action):
    """argparse's own action would make every command import `importlib.metadata`, which is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"corpick {version('corpick')}")
        parser.exit()


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Parse `argv`. Options may come between positionals: `diff PROJECT --json 1 2`."""
    parser, command_parsers = build_parsers()
    if argv and argv[0] in command_parsers:
        return command_parsers[argv[0]].parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)


def execute_command(arguments: argparse.Namespace) -> None:
    """Call `arguments.handler`. The project is validated before the handler's slow imports."""
    if "project" in arguments:
        from corpick.settings import load_project

        project = load_project(arguments.project, arguments.set)
        resolve_name(arguments.handler)(project, arguments)
    else:
        resolve_name(arguments.handler)(arguments)


def run_with_exit_code(action: Callable[[], None]) -> int:
    """Call `action`, print any expected error or interrupt, and return the exit code."""
    is_interrupted = False

    def handle_signal(*_: object) -> NoReturn:
        nonlocal is_interrupted
        is_interrupted = True
        logging.disable()  # Py4J logs a traceback for each interrupted call
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # a shell's `command &` ignores it
        signal.signal(signal.SIGINT, handle_signal)
    signal.signal(signal.SIGTERM, handle_signal)
    try:
        action()
    except BrokenPipeError:  # the reader, such as `head`, exited before the action finished
        return 1
    except (Exception, KeyboardInterrupt) as error:
        # Py4J and DuckDB may wrap an interrupt in their own exceptions.
        if is_interrupted or isinstance(error, KeyboardInterrupt):
            print_status(f"corpick: {_INTERRUPT_MESSAGE}")
            return 1
        if not (isinstance(error, CorpickError | OSError) or s3.is_client_error(error)):
            raise
        print_status(f"corpick: {error}")
        return 2 if isinstance(error, InputError) else 3 if isinstance(error, WithheldError) else 1
    return 0
