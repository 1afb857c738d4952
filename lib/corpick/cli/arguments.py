"""The types that declare a command, and the arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from corpick.errors import InputError


class Argument:
    """The parameters of one `ArgumentParser.add_argument` call."""

    def __init__(self, name: str, help: str, metavar: Any = None, **options: Any) -> None:
        self.name, self.options = name, options
        options["help"] = help
        if metavar or not name.startswith("-"):
            options["metavar"] = metavar or name.upper()


class Flag(Argument):
    def __init__(self, name: str, help: str) -> None:
        super().__init__(name, help, action="store_true")


class Command:
    """`handler` is "module:function" in `corpick.cli.commands`. It receives the loaded project, if
    the command has that argument, and the parsed arguments. A list of `arguments` is exclusive.
    """

    def __init__(
        self, handler: str, summary: str, details: str, *arguments: Argument | list[Argument]
    ) -> None:
        self.handler, self.summary, self.arguments = handler, summary, arguments
        self.description = f"{summary} {details}"

    def configure_parser(self, parser: ArgumentParser) -> None:
        parser.set_defaults(handler=f"corpick.cli.commands.{self.handler}")
        for item in self.arguments:
            group = parser.add_mutually_exclusive_group() if isinstance(item, list) else parser
            for argument in item if isinstance(item, list) else [item]:
                group.add_argument(argument.name, **argument.options)


def parse_size(text: str) -> object:
    """Parse `text` as a `Size`. Raises ArgumentTypeError if it is invalid."""
    from corpick.settings.loading import parse_size_option

    try:
        return parse_size_option(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


_SET_HELP = "override a setting, as in --set select.budget=5%%"
SET = Argument("--set", _SET_HELP, "KEY=VALUE", action="append", default=[])
PROJECT = Argument("project", "the project file, as `corpick init` writes it", type=Path), SET
LANGUAGES = (
    Argument("--source", "the source language, such as en", required=True),
    Argument("--target", "the target language, such as de", required=True),
)
JSON = Flag("--json", "print JSON")
