"""What commands print. Results go to standard output; notes and progress go to standard error."""

import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import click
import rich.table
from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    ProgressColumn,
    SpinnerColumn,
    Task,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.progress import Progress as Bar
from rich.text import Text

from contestlab.forks import BYSTANDER
from contestlab.progress import Pace, Progress

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 2
_LATER_LOG_SECONDS = 10
_FREQUENT_LINES = 15
"""After this many lines of progress, a log gets them only at the later, slower rate."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output.")


def print_json(result: object) -> None:
    """Print a result as JSON. NaN and infinity are errors, since JSON has no such numbers."""
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_note(note: str | None) -> None:
    """Print a note on standard error, if there is one."""
    if note:
        click.echo(f"Note: {note}", err=True)


def print_notes(notes: Iterable[str]) -> None:
    """Print each note on a line of its own, on standard error."""
    for note in notes:
        print_note(note)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows in aligned columns. Cells stay plain text, and a long one wraps instead of being cut."""
    table = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    width = None if sys.stdout.isatty() else 160  # None is the terminal's own width.
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    console.print(table)


def print_reconciliation(agreed: int, differences: Sequence[Sequence[str]]) -> None:
    """Print how the recruiter's list compares with who finished here."""
    click.echo(f"Finished on both sides: {agreed:,}. Differences: {len(differences):,}.")
    if differences:
        print_table(("Recruiter's id", "Participant", "Here", "On their list"), differences)


def show_progress(first: str) -> AbstractContextManager[Progress]:
    """Show a `with` block's progress and time left: as a bar on a terminal, or else as plain lines.

    `first` names the work until the block reports a step of its own.
    """
    if sys.stderr.isatty():
        return _bar(first)
    return _log_lines(first)


class _TimeLeftColumn(ProgressColumn):
    def __init__(self, pace: Pace) -> None:
        super().__init__(rich.table.Column(no_wrap=True))
        self._pace = pace

    def render(self, task: Task) -> Text:
        """Return the estimate, if there is one."""
        return Text(self._pace.time_left())


@contextmanager
def _bar(first: str) -> Iterator[Progress]:
    pace = Pace(first)
    bar = Bar(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        _TimeLeftColumn(pace),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )

    def redraw(finished: threading.Event) -> None:
        """Rich's own thread for this would count as a reason not to fork workers."""
        while not finished.wait(_REDRAW_SECONDS):
            bar.refresh()

    with bar, _in_background(redraw):
        bar.add_task(first, total=None)
        (task,) = bar.tasks

        def report(what: str, done: int, total: int) -> None:
            pace.report(what, done, total)
            # `bar.update` would keep the last total, so a step that can't be counted would stand at 0%.
            task.description = what
            task.completed = done
            task.total = total or None

        yield report


@contextmanager
def _in_background(show: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run `show` in a thread. It must return once its event is set, which happens when the block ends."""
    finished = threading.Event()
    thread = threading.Thread(target=show, args=(finished,), name=BYSTANDER, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


@contextmanager
def _log_lines(first: str) -> Iterator[Progress]:
    """Print from a thread, so that a step that is silent is still announced. Long work prints less often."""
    pace = Pace(first)

    def announce(finished: threading.Event) -> None:
        said = None
        lines = 0
        while not finished.wait(_LOG_SECONDS if lines < _FREQUENT_LINES else _LATER_LOG_SECONDS):
            line = pace.line()
            if line != said:
                click.echo(line, err=True)
                said = line
                lines += 1

    with _in_background(announce):
        yield pace.report
