"""A server's workers end with it, however it ends."""

import os
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

from contestlab.web.server import _Server
from tests.support.disks import PROGRAM, wait_until
from tests.support.postgres import free_port
from tests.support.studies import cli, wait_for
from tests.support.visitors import Network, Visitor

pytestmark = pytest.mark.server

# `serve` and `demo` fork their workers, while `desk` spawns its own.
COMMANDS = [("serve", "--workers", "2"), ("demo",), ("desk",)]


@contextmanager
def serving(folder, command, hangup=signal.SIG_DFL):
    port = free_port()
    server = subprocess.Popen(
        [*PROGRAM, *command, folder, "--port", str(port)],
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, hangup),
    )
    try:
        wait_for(port, server)
        yield server, port, psutil.Process(server.pid).children()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_workers_end_when_the_parent_is_killed(make_study, command):
    with serving(make_study().folder, command) as (server, _, workers):
        assert workers
        server.kill()
        wait_until(lambda: all(map(has_ended, workers)))


@pytest.mark.parametrize(("command", "send"), [(("serve",), os.kill), (("demo",), os.killpg)])
def test_a_hangup_stops_the_server(make_study, command, send):
    with serving(make_study().folder, command) as (server, _, workers):
        send(server.pid, signal.SIGHUP)
        assert server.wait(60) == 0
        wait_until(lambda: all(map(has_ended, workers)))


def test_a_signal_during_another_does_not_deadlock_the_server():
    """`make` passes on a signal that the server has already had, so two can come at almost the same time."""
    server = _Server("contestlab")

    def handle_while_the_first_has_the_lock():
        with server.main_loop_interrupt._cond:
            server.signal_handler_interrupt(signal.SIGTERM, None)

    threading.Thread(target=handle_while_the_first_has_the_lock, daemon=True).start()
    assert server.main_loop_interrupt.wait(60)
    assert server.interrupt_signal


@pytest.mark.parametrize("command", ["serve", "demo"])
def test_under_nohup_a_hangup_changes_nothing(make_study, command):
    with serving(make_study().folder, [command], hangup=signal.SIG_IGN) as (server, port, workers):
        os.killpg(server.pid, signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(1)
        wait_for(port, server)
        assert set(psutil.Process(server.pid).children()) == set(workers)


@pytest.mark.parametrize(
    ("command", "send", "how"),
    [
        (("serve",), os.killpg, signal.SIGINT),
        (("serve", "--workers", "2"), os.kill, signal.SIGTERM),
        (("demo",), os.killpg, signal.SIGINT),
        (("demo",), os.killpg, signal.SIGTERM),
    ],
)
def test_a_stopped_server_leaves_every_answer_in_the_file(make_study, command, send, how):
    folder = make_study(launch=False).folder
    cli("launch", folder)
    with serving(folder, command) as (server, port, _):
        Visitor(Network(f"http://127.0.0.1:{port}")).finish()
        send(server.pid, how)
        assert server.wait(60) == 0
    assert not (folder / "study.db-wal").exists()
    assert "Wrote 4 answers" in cli("export", folder, "--out", folder / "export", "--no-xlsx")
