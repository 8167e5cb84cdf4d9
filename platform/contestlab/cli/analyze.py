"""`contestlab analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from contestlab.cli.output import json_option, print_json, print_notes, print_table, show_progress
from contestlab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from contestlab_analysis import Analysis, Contrast, Study


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Write the report and tables here."
)
@click.option("--reference", metavar="CONDITION", help="Compare with this one. Default: the plan's, or none.")
@click.option("--column", "columns", multiple=True, metavar="OURS=YOURS", help="Such as correct=is_right.")
@click.option(
    "--contrast", "contrasts", multiple=True, metavar="'A,B vs C,D'", help="Add an exploratory contrast."
)
@click.option("--margin", type=float, help="Equivalence margin for accuracy. Default: the plan's, or 0.1.")
@click.option(
    "--confidence-scale", type=(float, float), default=(1, 5), metavar="LOW HIGH", help="Default: 1 5."
)
@click.option("--permutations", type=click.IntRange(99, 10_000_000), help="Default: 999 to 9,999, by size.")
@click.option(
    "--seed", type=click.IntRange(0), help="For the randomisation test. Default: the study's, or 0."
)
@click.option("--sheet", help="The sheet of a workbook that holds the answers.")
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where a table leaves it open."
)
@json_option
def analyze(
    path: Path,
    out: Path | None,
    columns: tuple[str, ...],
    contrasts: tuple[str, ...],
    sheet: str | None,
    decimal: str | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Statistics and a report, from an export's folder or any table of answers.

    A table has one row per answer, with the columns participant, condition and correct (1/0, TRUE/FALSE
    or yes/no). It may also have item, flipped, confidence, position, duration_ms and comment.
    """
    with show_progress("Reading the answers") as progress:
        import contestlab_analysis as statistics

        try:
            names = dict(map(_column, columns))
            study = _read(path, names, sheet, decimal)
            added = [_contrast(text) for text in contrasts]
            found = statistics.analyze(study, columns=names, contrasts=added, progress=progress, **choices)
        except statistics.AnalysisError as error:
            raise UserError(str(error)) from None
        progress("Writing the results", 0, 0)
        report = found.write(out) if out else None
    if as_json:
        print_json(found.to_dict())
    else:
        _print(found)
    print_notes(found.notes if found.conditions or as_json else found.notes[:-1])
    if report:
        click.echo(f"Report: {report}", err=as_json)
    elif found.conditions and not as_json:
        click.echo("Add --out FOLDER for the full report, with plots and tables.", err=True)


def _column(text: str) -> tuple[str, str]:
    ours, _, yours = text.partition("=")
    if not ours.strip() or not yours.strip():
        raise UserError(f'--column "{text}" needs our name and then yours, as in --column correct=is_right.')
    return ours.strip().casefold(), yours.strip()


def _contrast(text: str) -> "Contrast":
    from contestlab_analysis import Contrast

    sides = [tuple(name.strip() for name in side.split(",")) for side in text.split(" vs ")]
    if len(sides) != 2:
        raise UserError(f'--contrast "{text}" needs two sides, as in --contrast "absolute,relative vs none".')
    return Contrast(text, *sides)


def read_answers(path: Path) -> "Study":
    """An export's folder or a table, with our own column names."""
    return _read(path, {}, None, None)


def _read(path: Path, names: dict[str, str], sheet: str | None, decimal: str | None) -> "Study":
    from contestlab.tables import read_table
    from contestlab_analysis import Study, read_export

    text = ["participant", "condition", "item", "comment", "status", "exclusion_reason"]
    verbatim = [names.get(name, name) for name in text]
    notes: list[str] = []

    def read(file: Path) -> "pd.DataFrame":
        table = read_table(file, sheet=sheet, decimal=decimal, verbatim=verbatim)
        notes.extend(table.notes)
        return table.frame

    if path.is_dir():
        return read_export(path, read)
    frame = read(path)
    if (path.parent / "study.json").is_file():
        notes.append(
            f"This table was read alone. To apply the plan and its exclusions, analyse {path.parent}/."
        )
    return Study(frame, title=f"Analysis of {path.name}", notes=tuple(notes))


def _print(found: "Analysis") -> None:
    from contestlab_analysis.report.prose import equivalence, headline

    if not found.conditions:
        click.echo(found.notes[-1])
        return
    tables = found.tables()
    outcome = found.plan.primary_outcome
    wanted = ["table1", *(f"{kind}_{outcome}" for kind in ("differences", "contrasts", "added_contrasts"))]
    for table in (
        tables[name] for name in [*wanted, *(["flow"] if found.flow.left_out else [])] if name in tables
    ):
        click.secho(table.caption, bold=True)
        print_table(table.header, table.rows)
        click.echo(f"{table.note}\n" if table.note else "")
    click.echo(f"{headline(found)} {equivalence(found)}".strip())
