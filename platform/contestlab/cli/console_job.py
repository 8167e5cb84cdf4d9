"""The process behind one of the console's long jobs. The server starts it; it is no command for people."""

import io
import json
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from contextlib import closing, redirect_stdout
from pathlib import Path

import click

from contestlab.cli import main as contestlab
from contestlab.cli.output import show_progress
from contestlab.errors import UserError
from contestlab.forks import BYSTANDER
from contestlab.store.db.errors import describe
from contestlab.store.export import export
from contestlab.store.monitoring.overview import data_version
from contestlab.store.opening import open_database
from contestlab.web.console.jobs import locks
from contestlab.web.console.jobs.running import Job, Order

_KEPT_SECONDS = 120
_DAY = 86_400


def run(folder: Path, job: Job) -> None:
    """Do the job, offer its outcome for a while, and leave nothing behind."""
    order = job.order()
    if order is None:
        return
    with closing(locks.share(job.alive)):
        threading.Thread(target=_stop_when_discarded, args=(job,), name=BYSTANDER, daemon=True).start()
        try:
            _work(folder, job, order)
            _await_collection(folder, job, order)
        finally:  # If the server is stopping, the order stays, so that the next one can say so.
            shutil.rmtree(job.work, ignore_errors=True)
            job.result.unlink(missing_ok=True)


def _stop_when_discarded(job: Job) -> None:
    """End the whole process, whatever it is doing, once its order has been removed."""
    while job.order_file.exists():
        time.sleep(0.2)
    job.discard()
    os._exit(0)


def _work(folder: Path, job: Job, order: Order) -> None:
    """Make the result, or describe the problem. Either is renamed into place, so nobody reads half."""
    try:
        click.echo("Waiting for an earlier job", err=True)
        with locks.exclusive(job.turn, seconds=_DAY):  # One at a time, to leave room for participants.
            click.echo("Starting", err=True)
            made = _make(folder, job.work, order)
            made.replace(job.result)
    except Exception as error:
        shutil.rmtree(job.work, ignore_errors=True)  # First, as the disk may be full.
        partial = job.problem.with_suffix(".partial")
        partial.write_text(_explain(error), encoding="utf-8")
        partial.replace(job.problem)
    shutil.rmtree(job.work, ignore_errors=True)


def _await_collection(folder: Path, job: Job, order: Order) -> None:
    """Keep the outcome for a while, and then discard the job.

    A result that holds answers goes as soon as they are out of date, as after an erasure.
    """
    deadline = time.monotonic() + _KEPT_SECONDS
    holds_answers = order.kind in ("report", "export", "bundle") and job.result.exists()
    if holds_answers:
        with open_database(folder) as database:
            while time.monotonic() < deadline and data_version(database) == order.basis:
                time.sleep(0.5)
    else:
        time.sleep(_KEPT_SECONDS)
    job.discard()


def _make(folder: Path, work: Path, order: Order) -> Path:
    """Do what was ordered, in the scratch folder `work`, and return the file that it gives."""
    if order.kind == "export":
        _export(folder, work / order.name, order)
        archive = shutil.make_archive(str(work / "all"), "zip", root_dir=work, base_dir=order.name)
        return Path(archive)
    if order.kind == "report":
        return _report(folder, work, order)
    if order.kind == "bundle":
        return _bundle(folder, work / "bundle.zip", order)
    options = ["--json", *json.loads(order.options)] if order.kind in ("check", "power") else []
    printed = work / "printed.txt"
    printed.write_text(_command(order.kind, folder, *options), encoding="utf-8")
    return printed


def _report(folder: Path, work: Path, order: Order) -> Path:
    _export(folder, work / "export", order)
    _command("analyze", work / "export", "--out", work / "report", "--no-figure-files")
    report = work / "report" / "report.html"
    if not report.is_file():
        raise UserError(
            "There are no answers yet, so there is no report. Come back when someone has answered."
        )
    return report


def _bundle(folder: Path, out: Path, order: Order) -> Path:
    flags = json.loads(order.options)
    if "--with-comments" in flags:
        flags.append("--redact")
    if order.simulated:
        flags.append("--simulated")
    _command("bundle", folder, "--out", out, *flags)
    return out


def _export(folder: Path, out: Path, order: Order) -> None:
    with open_database(folder) as database, show_progress("Exporting") as progress:
        export(
            database,
            out,
            simulated=order.simulated,
            workbook=order.kind == "export",
            purpose=order.kind,
            progress=progress,
        )


def _command(*arguments: object) -> str:
    """Run a command in this process, and return what it printed."""
    with redirect_stdout(io.StringIO()) as printed:
        contestlab([str(argument) for argument in arguments], prog_name="contestlab", standalone_mode=False)
    return printed.getvalue()


def _explain(error: Exception) -> str:
    if isinstance(error, click.Abort):
        return "The server was stopped before the work was done. Try again."
    if isinstance(error, UserError | click.ClickException):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. Check the permissions and the free space of the server's temporary directory."
    if database_fault := describe(error):
        return database_fault
    return "".join(traceback.format_exception(error))[-2000:]  # A bug: show the end of its traceback.


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run(folder=Path(sys.argv[1]), job=Job(Path(sys.argv[2])))
