"""What commands print. Results go to standard output; notes and progress go to standard error."""

import json
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.table import Table

from contestlab.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output.")


def print_json(result: object) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160).print(
        table
    )


@contextmanager
def show_progress(first: str) -> Iterator[Progress]:
    """A bar on a terminal. In a log, a line at most every two seconds."""
    if not sys.stderr.isatty():
        with _log_lines(first) as progress:
            yield progress
        return
    text = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(first, total=None)
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total or None
        )


@contextmanager
def _log_lines(first: str) -> Iterator[Progress]:
    """A thread prints, so that a step that reports nothing for a while is still announced."""
    latest, finished = [first], threading.Event()

    def report(what: str, done: int, total: int) -> None:
        latest[0] = f"{what}: {done:,} of {total:,}" if total else what

    def announce() -> None:
        said = None
        while not finished.wait(2):
            if latest[0] != said:
                click.echo(said := latest[0], err=True)

    threading.Thread(target=announce, daemon=True).start()
    try:
        yield report
    finally:
        finished.set()
