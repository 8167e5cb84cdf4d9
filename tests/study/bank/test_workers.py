"""A bank is the same however many workers compute it, and they stop cleanly."""

import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from contestlab import UserError, cores, forks
from contestlab.cli import output
from contestlab.cores import CORES_VARIABLE, side_by_side
from contestlab.study.bank.building import build_bank
from contestlab.study.review.checks import checks_at_launch
from tests.support.plugins import ASK, write_plugin
from tests.support.postgres import free_port
from tests.support.studies import FACTORIAL, SMALL, cli, write_csv, write_study

KINDS = ("absolute", "relative", "counterfactual", "neighbours")
EVERY_SEARCH = {
    "conditions": {kind: {"assistance": kind} for kind in KINDS},
    "evidence": {"method": "certified"},
    "design": {"tasks": 8},
    "cases": {"pool": 8, "selection": "graded"},
}
IN_THE_MAIN_THREAD = """
import threading

def decide(cases):
    assert threading.current_thread() is threading.main_thread()
    return (cases.income > 25).map({True: "yes", False: "no"})
"""
KILLED_IN_MID_WORK = """
import os, time
from contestlab import cores

def work(piece):
    if piece == 4:
        os.kill(os.getpid(), 9)
    time.sleep(0 if piece < 4 else 90)

cores._SECONDS_WORTH_FORKING = 0
cores.side_by_side(work, range(7), "Working")
"""


@pytest.fixture(autouse=True)
def _fork_even_for_short_work(monkeypatch):
    monkeypatch.setattr(cores, "_SECONDS_WORTH_FORKING", 0)
    for thread in threading.enumerate():  # Other tests may have left idle threads behind.
        if thread is not threading.main_thread():
            monkeypatch.setattr(thread, "name", forks.BYSTANDER)


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    rows = [["income", "debts", "home", "repaid"]]
    for income, debts in random.normal((25, 3), (6, 1), size=(400, 2)).round(3):
        repaid = (income - 25) / 6 - (debts - 3) > random.logistic()
        rows.append([income, debts, random.choice(["own", "rent", "other"]), "yes" if repaid else "no"])
    write_csv(tmp_path / "loans.csv", rows)
    return tmp_path


def built_by(workers, folder, monkeypatch):
    monkeypatch.setenv(CORES_VARIABLE, str(workers))
    return build_bank(folder)


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "knn"},
        {"kind": "logistic_regression"},
        {"kind": "random_forest", "settings": {"n_estimators": 10}, "search_seconds": 0.02},
    ],
    ids=lambda model: model["kind"],
)
def test_the_bank_and_its_checks_are_the_same_on_one_worker_and_on_several(model, folder, monkeypatch):
    write_study(folder, SMALL, EVERY_SEARCH | {"model": model, "cases": {"pool": 8}})
    alone = built_by(1, folder, monkeypatch)
    findings = checks_at_launch(alone, folder)
    together = built_by(3, folder, monkeypatch)
    assert together.to_json() == alone.to_json()
    assert checks_at_launch(together, folder) == findings


def test_graded_cases_and_contributions_are_the_same_too(folder, monkeypatch):
    write_study(folder, SMALL, EVERY_SEARCH)
    assert built_by(1, folder, monkeypatch).to_json() == built_by(3, folder, monkeypatch).to_json()
    write_study(folder, FACTORIAL, {"panels": {"why": {"kind": "contribution"}}})
    assert built_by(1, folder, monkeypatch).to_json() == built_by(3, folder, monkeypatch).to_json()


def test_a_researchers_own_code_gets_its_cases_in_order_in_the_main_thread(folder, monkeypatch):
    write_plugin(folder, top="from itertools import count\nCALLS = count()", prepare="next(CALLS)")
    (folder / "mine.py").write_text(IN_THE_MAIN_THREAD)
    own = {"model": {"kind": "function", "function": "mine:decide"}}
    write_study(folder, SMALL, own | {"conditions": ASK | {"change": {"assistance": "counterfactual"}}})

    bank = built_by(3, folder, monkeypatch)

    calls = [each["text"] for both in bank.prepared["ask"].values() for each in both]
    assert calls == list(range(len(calls)))
    assert bank.to_json() == built_by(1, folder, monkeypatch).to_json()


@pytest.mark.parametrize(("command", "setting"), [("launch", "0"), ("serve", "two"), ("desk", "-1")])
def test_a_wrong_number_of_workers_is_explained(command, setting, folder, monkeypatch):
    monkeypatch.setenv(CORES_VARIABLE, setting)
    options = [] if command == "launch" else ["--port", free_port()]
    said = cli(command, write_study(folder, SMALL, {}), *options, fails=True)
    assert f'{CORES_VARIABLE} is "{setting}". Set it to a whole number' in said


@pytest.fixture
def three_cores(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux forks workers")
    monkeypatch.setenv(CORES_VARIABLE, "3")
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def processes_at_work():
    return set(side_by_side(lambda piece: os.getpid(), range(20), "Working"))


def test_pieces_are_shared_among_processes_and_come_back_in_order(three_cores):
    results = side_by_side(lambda piece: (piece, os.getpid()), range(20), "Working")
    assert [piece for piece, _ in results] == list(range(20))
    assert len({process for _, process in results}) == 3


def test_the_first_pieces_error_is_raised_whichever_worker_meets_it(three_cores):
    def work(piece):
        if piece >= 8:
            raise UserError(f"Piece {piece} is wrong.")

    with pytest.raises(UserError, match="Piece 8"):
        side_by_side(work, range(20), "Working")


def test_a_killed_workers_pieces_are_still_done(three_cores):
    original = os.getpid()

    def work(piece):
        if piece == 8 and os.getpid() != original:
            os.kill(os.getpid(), signal.SIGKILL)
        return piece

    assert side_by_side(work, range(20), "Working") == list(range(20))


def test_ctrl_c_leaves_no_worker(three_cores):
    def interrupt(what, done, total):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        side_by_side(lambda piece: time.sleep(0.05), range(100_000), "Working", interrupt)


def test_a_servers_thread_never_forks(three_cores):
    with ThreadPoolExecutor(1) as thread:
        processes = thread.submit(side_by_side, lambda piece: os.getpid(), range(9), "Working").result()
    assert set(processes) == {os.getpid()}


def test_nothing_forks_while_another_thread_may_hold_a_lock(three_cores):
    with ThreadPoolExecutor(1) as other:
        other.submit(print).result()
        assert processes_at_work() == {os.getpid()}
    assert len(processes_at_work()) == 3


@pytest.mark.parametrize("show", [output._bar, output._log_lines])
def test_showing_progress_does_not_prevent_forking(show, three_cores, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    with show("Working"):
        assert len(processes_at_work()) == 3


def test_a_program_that_ignores_its_childrens_ends_still_gets_the_results(three_cores):
    handler = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert len(processes_at_work()) == 3
    finally:
        signal.signal(signal.SIGCHLD, handler)


def test_without_a_pipe_to_spare_one_process_does_everything(three_cores, monkeypatch):
    def no_pipe(duplex):
        raise OSError("Too many open files")

    monkeypatch.setattr(forks, "Pipe", no_pipe)
    assert processes_at_work() == {os.getpid()}


def test_a_workers_warning_is_raised_as_it_would_be_on_one_core(three_cores):
    def work(piece):
        if piece == 8:
            warnings.warn("Piece 8 is odd.", stacklevel=1)
        return piece

    with pytest.warns(UserWarning, match="Piece 8"):
        assert side_by_side(work, range(20), "Working") == list(range(20))
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="Piece 8"):
        side_by_side(work, range(20), "Working")


def test_busy_workers_end_when_their_original_is_killed(three_cores):
    # The output stays open for as long as any worker lives, and each would sleep beyond the time limit.
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_MID_WORK], capture_output=True, timeout=60)
    assert killed.returncode == -signal.SIGKILL
