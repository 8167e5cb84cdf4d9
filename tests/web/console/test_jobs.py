"""The console's long jobs, with real processes. Two applications on one folder stand for two workers."""

import io
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from contestlab.web import create_app
from contestlab.web.console.jobs.running import Jobs
from tests.support.studies import cli
from tests.support.visitors import Visitor

pytestmark = pytest.mark.slow

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def processes(folder):
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):  # It may end while it is looked at.
            if child.status() != "zombie" and str(folder) in child.cmdline():
                found.append(child)
    return found


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The servers' temporary directory."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    yield tmp_path / "scratch"
    for process in processes(tmp_path / "study"):
        process.kill()


@pytest.fixture
def answered(make_study):
    study = make_study()
    for _ in range(2):
        Visitor(study.app.test_client()).finish()
    return study


def until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError


def click(client, address, **form):
    form["csrf_token"] = client.token
    return client.post(f"/console/{address}", data=form, headers=BROWSER, follow_redirects=True)


def follow(client, response):
    """Reload as a browser would, until the page stops asking for it."""
    while "Refresh" in response.headers:
        time.sleep(0.1)
        address = response.headers["Refresh"].partition("url=")[2]
        response = client.get(address, headers=BROWSER, follow_redirects=True)
    return response


def earlier_job(study):
    """While this is held, jobs wait for their turn."""
    return Jobs.of(study.folder, study.database).lock("turn")


def files_with_answers(scratch):
    return [path for path in scratch.glob("*/job-*/**/*") if path.name == "result" or "work" in path.parts]


def trials(response):
    return zipfile.ZipFile(io.BytesIO(response.data)).read("export/trials.csv").decode()


def test_a_second_click_on_launch_joins_the_first_on_another_worker(make_study):
    study = make_study(launch=False)
    first = study.researcher()
    second = study.researcher(create_app(study.folder))
    with earlier_job(study):
        pages = [click(client, "state", to="open", launch=1) for client in (first, second)]
        assert all("Launching the study" in page.text for page in pages)
        assert len(processes(study.folder)) == 1
        assert "being launched" in click(first, "design", version="", source="").text
    assert "This study is open" in follow(second, pages[1]).text
    assert "This study is open" in follow(first, pages[0]).text
    cli("pause", study.folder)
    assert "This study is paused" in click(first, "state", to="open", launch=1).text


def test_a_failed_launch_gives_its_cause(make_study):
    study = make_study(launch=False, data={"target": "repayed"})
    researcher = study.researcher()
    page = follow(researcher, click(researcher, "state", to="open"))
    assert page.status_code == 400 and "repayed" in page.text and "Traceback" not in page.text


def test_a_double_click_makes_one_export_and_leaves_no_copy(answered, scratch):
    first = answered.researcher()
    second = answered.researcher(create_app(answered.folder))
    with earlier_job(answered):
        click(first, "export")
        waiting = click(second, "export")
    assert trials(follow(second, waiting)).count("\n") == 9
    assert files_with_answers(scratch) == []
    assert "No export is waiting" in first.get("/console/export", headers=BROWSER).text
    assert answered.sql("SELECT detail FROM audit WHERE action = 'reveal'") == [("export",)]
    until(lambda: not processes(answered.folder))


def test_an_erasure_deletes_an_export_that_nobody_collected(answered, scratch):
    click(answered.researcher(), "export")
    until(lambda: list(scratch.glob("*/job-*/result")))
    cli("participant", answered.folder, "P0001", "--erase", "--yes")
    until(lambda: not processes(answered.folder))
    assert files_with_answers(scratch) == []


def test_an_export_made_before_an_erasure_is_never_handed_out(answered, scratch):
    researcher = answered.researcher()
    waiting = click(researcher, "export")
    until(lambda: list(scratch.glob("*/job-*/result")))
    (process,) = processes(answered.folder)
    process.suspend()  # So that it can't delete the export itself.
    click(researcher, "participants/P0001", do="erase", sure="on")
    made_again = trials(follow(researcher, waiting))
    assert "P0002" in made_again and "P0001" not in made_again


def test_a_killed_job_is_reported_and_cleared_and_can_be_run_again(answered, scratch):
    researcher = answered.researcher()
    click(researcher, "reveal")
    waiting = researcher.get("/console/report", headers=BROWSER)
    until(lambda: list(scratch.glob("*/job-*/work/export/trials.csv")))
    (process,) = processes(answered.folder)
    process.kill()
    until(lambda: not files_with_answers(scratch))
    assert "stopped before it was done" in follow(researcher, waiting).text
    again = follow(researcher, researcher.get("/console/report", headers=BROWSER))
    assert "sandbox" in again.headers["Content-Security-Policy"]


def test_a_program_gets_each_result_in_its_own_request(make_study, backend, scratch):
    study = make_study(launch=False)
    program = study.researcher()
    form = {"csrf_token": program.token, "to": "open"}
    with ThreadPoolExecutor() as pool:
        launches = pool.map(lambda _: program.post("/console/state", data=form).location, range(2))
        assert list(launches) == ["/console/"] * 2
    assert study.sql("SELECT state FROM study") == [("open",)]
    Visitor(study.app.test_client()).finish()
    program.post("/console/reveal", data=form)
    assert "sandbox" in program.get("/console/report").headers["Content-Security-Policy"]
    assert "P0001" in trials(program.post("/console/export", data=form))
    reveals = study.sql("SELECT detail FROM audit WHERE action = 'reveal' ORDER BY id")
    assert reveals == [("console",), ("report",), ("export",)]
    assert files_with_answers(scratch) == []


def test_waiting_programs_leave_threads_for_participants(make_study):
    study = make_study()
    program = study.researcher()
    with ThreadPoolExecutor() as pool, earlier_job(study):
        asked = [pool.submit(program.get, "/console/check") for _ in range(3)]
        (refused,) = until(lambda: [one.result() for one in asked if one.done()])
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert sorted(one.result().status_code for one in asked) == [200, 200, 503]


def test_a_check_is_kept_unless_the_study_runs_the_researchers_own_code(make_study):
    study = make_study(launch=False)
    researcher = study.researcher()
    preview = researcher.get("/console/preview/en/item/0/0/0", headers=BROWSER)
    assert "Building and checking" in preview.text
    assert "Case 1 of 4" in follow(researcher, preview).text
    assert "The config is valid" in researcher.get("/console/check").text
    assert researcher.get("/console/check", headers=BROWSER).status_code == 200

    (study.folder / "own.py").write_text(
        "def decide(cases):\n    return (cases.income > 25).map({True: 'yes', False: 'no'})\n"
    )
    make_study(launch=False, model={"kind": "function", "function": "own:decide"})
    assert "The config is valid" in researcher.get("/console/check").text
    assert researcher.get("/console/check", headers=BROWSER).status_code == 202
