"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
new_file = click.Path(dir_okay=False, path_type=Path)


def comma_list(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    return [part.strip() for part in text.split(",") if part.strip()] if text else None


def reading_options(command: F) -> F:
    """`names`, `sheet` and `decimal`, for the table reader."""
    command = click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if ambiguous."
    )(command)
    command = click.option("--sheet", help="The sheet of a workbook.")(command)
    return click.option("--names", callback=comma_list, help="Column names, for a file without a header.")(
        command
    )
