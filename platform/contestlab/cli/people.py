"""Commands about individual participants and their payment."""

from pathlib import Path

import click

from contestlab import tables
from contestlab.cli.options import existing_file, folder_argument, new_file
from contestlab.cli.output import json_option, print_json, print_notes, print_table
from contestlab.errors import UserError
from contestlab.store import people, recruiting
from contestlab.store.lifecycle import load_bank
from contestlab.store.opening import open_database
from contestlab.tables.phrases import counted

_ID_COLUMNS = ("participant id", "participant_id", "prolific_pid", "survey_code", "survey code", "id")
_FINISHED = (
    "approved",
    "awaiting review",
    "awaiting_review",
    "participated",
    "credit granted",
    "completed",
    "listed",
)


@click.command()
@folder_argument
@click.argument("who")
@click.option("--erase", is_flag=True, help="Erase their data instead of printing it.")
@click.option("--yes", is_flag=True, help="Don't ask before erasing.")
def participant(folder: Path, who: str, erase: bool, yes: bool) -> None:
    """Print one person's data as JSON, or erase it. WHO is a label, a recruiter's id or their own link."""
    with open_database(folder) as database:
        number = people.find_participant(database, who)
        if not erase:
            print_json(people.personal_data(database, number))
        elif yes or click.confirm("Erase this person's data for good?", abort=True):
            people.erase(database, number, by="researcher")
            click.echo("Erased. Exports and backups made earlier still hold their data: replace those.")


@click.command()
@folder_argument
@click.option("--out", type=new_file, required=True, help="The file to write: lines of id,amount.")
@click.option(
    "--per-correct", type=click.FloatRange(0, 1000, min_open=True), help="By default, as in the config."
)
@click.option("--again", is_flag=True, help="Include people who were in an earlier bonus file.")
def bonus(folder: Path, out: Path, per_correct: float | None, again: bool) -> None:
    """Write a bonus file for Prolific. Paying a file twice pays twice, so nobody is listed twice."""
    if out.exists():
        raise UserError(f"{out} exists, and may not have been paid yet. Choose a new name.")
    with open_database(folder) as database:
        if not (rate := per_correct or load_bank(database).config.recruiting.bonus_per_correct):
            raise UserError("The study sets no bonus. Give the amount for a right answer with --per-correct.")
        if not (due := recruiting.bonuses(database, rate, again=again)):
            click.echo("Nobody new is due a bonus. --again includes the people of earlier files.")
            return
        out.write_text("".join(f"{name},{amount}\n" for name, (_, amount) in due.items()), encoding="utf-8")
        recruiting.record_bonuses(database, (number for number, _ in due.values()))
    click.echo(
        f"Wrote {counted(len(due), 'bonus line')}, {sum(amount for _, amount in due.values())} "
        f"in all, to {out}. Pay it once."
    )


@click.command()
@folder_argument
@click.argument("file", type=existing_file)
@click.option("--id-column", help="The column of ids, where its name isn't a usual one.")
@json_option
def reconcile(folder: Path, file: Path, id_column: str | None, as_json: bool) -> None:
    """Compare who finished here with the recruiter's list in FILE."""
    table = tables.read_table(file, verbatim=[id_column] if id_column else _ID_COLUMNS)
    columns = {str(name).casefold(): str(name) for name in table.frame.columns}
    if not (id_column := id_column or next((columns[name] for name in _ID_COLUMNS if name in columns), None)):
        raise UserError(
            f"Which column holds the ids? Name one with --id-column: {', '.join(columns.values())}."
        )
    ids = table.frame[table.column(id_column)].fillna("")
    statuses = table.frame[columns["status"]].fillna("") if "status" in columns else ["listed"] * len(ids)
    listed = [
        (str(name).strip(), str(status))
        for name, status in zip(ids, statuses, strict=True)
        if str(name).strip()
    ]
    finished = {name: status for name, status in listed if status.casefold() in _FINISHED}
    with open_database(folder) as database:
        agreed, differences = recruiting.reconcile(database, dict(listed) | finished, set(finished))
    print_notes(table.notes)
    if as_json:
        print_json({"agreed": agreed, "differences": [difference._asdict() for difference in differences]})
        return
    click.echo(f"Finished on both sides: {agreed:,}. Differences: {len(differences):,}.")
    if differences:
        print_table(("Recruiter's id", "Participant", "Here", "On their list"), differences)
