"""Accuracy, the report and exports. While collecting, all three wait for a recorded reveal."""

import re
import shutil
from base64 import b64encode
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, redirect, send_file, url_for
from flask.typing import ResponseReturnValue

from contestlab.errors import UserError
from contestlab.store import monitoring
from contestlab.store.lifecycle import record_reveal
from contestlab.web.console.common import accuracy_visible, blueprint, command, page, viewing_simulated
from contestlab.web.site import site


@blueprint.get("/results")
def results() -> str:
    visible = accuracy_visible(simulated := viewing_simulated())
    accuracy = monitoring.accuracy(site().database, simulated) if visible else None
    return page("results", simulated=simulated, accuracy=accuracy)


@blueprint.post("/reveal")
def reveal() -> ResponseReturnValue:
    record_reveal(site().database, "console")
    return redirect(url_for(".results", simulated=0), 303)


@blueprint.get("/report")
def report() -> ResponseReturnValue:
    if not accuracy_visible(simulated := viewing_simulated()):
        return redirect(url_for(".results", simulated=0), 303)
    with TemporaryDirectory() as scratch:
        data, out = Path(scratch, "export"), Path(scratch, "report")
        command("export", site().folder, "--out", data, "--no-xlsx", *["--simulated"] * simulated)
        command("analyze", data, "--out", out)
        if not (out / "report.html").is_file():
            raise UserError(
                "There are no answers yet, so there is no report. Come back when someone has answered."
            )
        html = (out / "report.html").read_text("utf-8")
    return Response(html, headers={"Content-Security-Policy": _report_policy(html)})


@blueprint.post("/export")
def download() -> Response:
    """The export command puts the reveal on the record itself."""
    simulated = viewing_simulated()
    name = "simulated-export" if simulated else "export"
    with TemporaryDirectory() as scratch:
        command("export", site().folder, "--out", Path(scratch, name), *["--simulated"] * simulated)
        archive = Path(shutil.make_archive(str(Path(scratch, "all")), "zip", scratch, name)).read_bytes()
    response = send_file(BytesIO(archive), as_attachment=True, download_name=f"{name}.zip")
    response.headers["Cache-Control"] = "no-store"
    return response


def _report_policy(html: str) -> str:
    """The report's own scripts are allowed by hash. The sandbox keeps them from the console."""
    scripts = re.findall(r"<script\b[^>]*>(.*?)</script>", html, re.DOTALL)
    hashes = " ".join(
        f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in scripts
    )
    return (
        f"default-src 'none'; script-src {hashes or repr('none')}; style-src "
        "'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; sandbox "
        "allow-scripts allow-downloads allow-modals"
    )
