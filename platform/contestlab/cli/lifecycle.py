"""Commands that change or show a study's state."""

from pathlib import Path

import click

from contestlab.cli.options import folder_argument
from contestlab.cli.output import json_option, print_json, print_notes, show_progress
from contestlab.store import lifecycle
from contestlab.store.monitoring import overview
from contestlab.store.opening import open_database
from contestlab.store.recruiting import exit_codes


@click.command()
@folder_argument
def launch(folder: Path) -> None:
    """Freeze the design in FOLDER and open the study. On a paused study, reopen it."""
    with open_database(folder) as database:
        with show_progress("Launching") as progress:
            bank = lifecycle.launch(database, folder, progress)
        print_notes([*bank.notes, *filter(None, [lifecycle.later_edits(database, folder)])])
    click.echo(f"The study is open, with {len(bank.pool)} cases. Serve it with: contestlab serve {folder}")


@click.command()
@folder_argument
def pause(folder: Path) -> None:
    """Stop admissions. People under way can finish."""
    with open_database(folder) as database:
        lifecycle.set_state(database, "paused")
    click.echo(f"The study is paused. Reopen it with: contestlab launch {folder}")


@click.command()
@folder_argument
def close(folder: Path) -> None:
    """End the study for good. People under way can't go on, so pause first and let them finish."""
    with open_database(folder) as database:
        lifecycle.set_state(database, "closed")
    click.echo(f"The study is closed. Get its data with: contestlab export {folder} --out export")


@click.command()
@folder_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the study's state, its participants by status, and its exit codes."""
    with open_database(folder) as database:
        study = lifecycle.header(database)
        report: dict[str, object] = {"state": study.state}
        if study.fingerprint:
            config = lifecycle.load_bank(database).config
            report["participants"] = dict(overview(database, config, False).statuses)
            report["simulated"] = dict(overview(database, config, True).statuses)
            report["codes"] = exit_codes(config.recruiting, study)
        print_notes(filter(None, [lifecycle.later_edits(database, folder)]))
    if as_json:
        print_json(report)
        return
    for name, value in report.items():
        text = (
            ", ".join(f"{key} {entry}" for key, entry in value.items()) if isinstance(value, dict) else value
        )
        click.echo(f"{name.capitalize()}: {text or 'none'}")
