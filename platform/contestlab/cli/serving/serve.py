"""Commands that run a server."""

import multiprocessing
import sys
from functools import partial
from pathlib import Path

import click

from contestlab.cli.options import folder_argument, host_option, port_option
from contestlab.cli.output import print_note, print_notes, show_progress
from contestlab.cores import check_cores
from contestlab.evidence.verdict import Method
from contestlab.listening import check_address
from contestlab.store import lifecycle
from contestlab.store.opening import open_database
from contestlab.web import create_app, prefix, server

_PROXY = "Trust one reverse proxy's X-Forwarded-For and -Proto, and mark cookies secure."

_path_option = click.option(
    "--path",
    help=f"The path of a larger site to live under, such as /studies/loans. Or set {prefix.VARIABLE}.",
)


@click.command(params=[port_option(8000)])
@folder_argument
@host_option
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Server processes.")
@click.option("--behind-proxy", is_flag=True, help=_PROXY)
@_path_option
def serve(
    folder: Path, host: str, port: int, workers: int, behind_proxy: bool, path: str | None = None
) -> None:
    """Serve the study in FOLDER and its console. CONTESTLAB_DATABASE_URL selects PostgreSQL."""
    path = prefix.chosen(path)
    address = check_address(host, port, path)
    check_cores()
    with open_database(folder) as database:
        lifecycle.freeze_code(database, folder)
        study = lifecycle.header(database)
        print_note(lifecycle.later_edits(database, folder))
    state = "a draft" if study.state == "draft" else study.state
    click.echo(f"Participants: {address}  (the study is {state})")
    _announce("Console", f"{address}console/", study, folder)
    server.run(partial(create_app, folder, behind_proxy=behind_proxy, path=path), host, port, workers)


@click.command(params=[port_option(8001)])
@folder_argument
@host_option
@click.option("--behind-proxy", is_flag=True, help=_PROXY)
@_path_option
@click.option(
    "--method",
    type=click.Choice(["certified", "paper"]),
    default="certified",
    show_default=True,
    help="How evidence is found, whatever the study says. The paper's search can overstate.",
)
def desk(
    folder: Path,
    host: str,
    port: int,
    behind_proxy: bool,
    method: Method = "certified",
    path: str | None = None,
) -> None:
    """Serve the challenge desk for the data and model in FOLDER. Keep it from a study's participants."""
    from contestlab.desk.examiner import Desk
    from contestlab.web.desk import create_desk

    path = prefix.chosen(path)
    address = check_address(host, port, path)
    check_cores()
    with open_database(folder) as database, show_progress("Training the model"):
        study = lifecycle.header(database)
        notes = Desk(folder).notes  # It is built here too, so that a mistake shows now and not in a worker.
    print_notes(notes)
    _announce("Desk", address, study, folder)
    # OpenMP can hang in a process that was forked after its use.
    multiprocessing.set_start_method("spawn", force=True)
    server.run(partial(create_desk, folder, behind_proxy=behind_proxy, path=path, method=method), host, port)


@click.command()
@folder_argument
@click.option("--rotate", is_flag=True, help="Make a new secret, which logs everyone out.")
def secret(folder: Path, rotate: bool) -> None:
    """Print the secret that opens the console and the desk of the study in FOLDER."""
    with open_database(folder) as database:
        if rotate:
            lifecycle.rotate_secret(database)
        click.echo(lifecycle.header(database).console_secret)


def _announce(name: str, address: str, study: lifecycle.Header, folder: Path) -> None:
    """Print where to log in. The secret goes to a terminal only, never into a log."""
    click.echo(f"{name + ':':13} {address}")
    if sys.stdout.isatty():
        click.echo(f"Secret:       {study.console_secret}")
    else:
        click.echo(f"Secret:       run `contestlab secret {folder}`")
