"""The export as one xlsx file, in which text stays text.

A sheet is written as XML directly, because openpyxl would take most of a large export's time.
Every text is an inline string, which no spreadsheet reads as a formula, a number or a date.
"""

import re
from collections.abc import Sequence
from html import escape
from io import TextIOWrapper
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from contestlab.progress import Progress
from contestlab.store.export.codebook import TABLES
from contestlab.store.export.rows import Rows

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_SHEET_ROWS, _CELL_LENGTH = 1_000_000, 32_767
# XML can't hold these, so the format spells them _xHHHH_, and escapes text that already looks so.
_UNSAFE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(path: Path, tables: dict[str, Rows], progress: Progress) -> None:
    sheets = {
        name + (f" {start // _SHEET_ROWS + 1}" if start else ""): [
            list(TABLES[name].columns),
            *rows[start : start + _SHEET_ROWS],
        ]
        for name, rows in tables.items()
        for start in range(0, max(len(rows), 1), _SHEET_ROWS)
    }
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in _index(list(sheets)).items():
            archive.writestr(name, text)
        for number, (name, rows) in enumerate(sheets.items(), 1):
            with TextIOWrapper(
                archive.open(f"xl/worksheets/sheet{number}.xml", "w"), "utf-8", newline=""
            ) as sheet:
                sheet.write(f'<worksheet xmlns="{_MAIN}"><sheetData>')
                for done, row in enumerate(rows):
                    sheet.write(f"<row>{''.join(map(_cell, row))}</row>")
                    if done % 5000 == 0:
                        progress(f"Writing the {name} sheet", done, len(rows))
                sheet.write("</sheetData></worksheet>")


def _cell(value: object) -> str:
    if value is None or value == "":
        return "<c/>"
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    text = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value[:_CELL_LENGTH], quote=False))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _index(names: Sequence[str]) -> dict[str, str]:
    """The files that tell a reader where the sheets are."""
    numbers = range(1, len(names) + 1)

    def links(kind: str, targets: list[str]) -> str:
        each = (
            f'<Relationship Id="r{n}" Type="{_LINKS}/{kind}" Target="{to}"/>'
            for n, to in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'

    parts = "".join(
        f'<Override PartName="/xl/worksheets/sheet{n}.xml" ContentType="{_TYPE}.worksheet+xml"/>'
        for n in numbers
    )
    sheets = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in enumerate(names, 1))
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>{parts}</Types>'
        ),
        "_rels/.rels": links("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><sheets>{sheets}</sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": links("worksheet", [f"worksheets/sheet{n}.xml" for n in numbers]),
    }
