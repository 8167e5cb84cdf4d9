"""Serve an application with Granian."""

import _thread
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from multiprocessing.util import Finalize
from typing import Any

from flask import Flask
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.common import AbstractServer

from contestlab.listening import resolve

_CONNECTIONS = 4096
_SECONDS_TO_STOP = 5
"""How long a worker that is told to stop has for the requests under way."""
_THREADS = 4
"""One thread costs least, but a commit or a console job would then hold up everyone else."""


class _Server(Granian):  # type: ignore[misc, valid-type]  # Granian picks its class when imported.
    """Granian's server, whose main process can't be deadlocked by a signal to stop.

    Workers keep Granian's handler. One that stalls under a burst of signals is killed when its time is up.
    """

    def signal_handler_interrupt(self, *_: object) -> None:
        """Stop serving, and leave it to another thread to wake the main loop.

        Waking takes a lock. A handler runs on the main thread, which may hold that lock already, as when
        it is still handling an earlier signal. `threading.Thread` would take locks too.
        """
        self.interrupt_signal = True
        with suppress(RuntimeError):  # No thread can start once the process is exiting anyway.
            _thread.start_new_thread(self.main_loop_interrupt.set, ())


def run(factory: Callable[[], Flask], host: str, port: int, workers: int = 1) -> None:
    """Serve until stopped. There is no access log: it would hold participants' addresses and tokens."""
    _allow_enough_open_files()
    server = _Server(
        "contestlab",
        address=resolve(host, port).ip,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=_THREADS,
        backlog=_CONNECTIONS,
        backpressure=_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=_SECONDS_TO_STOP,
        log_level=LogLevels.error,
    )
    _stop_on_hangup(server)
    server.serve(target_loader=partial(_start_worker, factory), wrap_loader=False)


def close_at_exit(app: Flask) -> None:
    """Have this worker close the application's database when it stops."""
    site = app.extensions.get("contestlab")
    if site:
        # A forked worker ends without running `atexit` functions, but it does run these.
        Finalize(None, site.database.close, exitpriority=0)


def _allow_enough_open_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * _CONNECTIONS
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _stop_on_hangup(server: AbstractServer[Any]) -> None:
    """Granian takes SIGHUP as an order to restart its workers, even under `nohup`.

    Its startup hook runs after it has set its own handlers, and before there are any workers.
    """
    if sys.platform != "win32":
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        handler = signal.SIG_IGN if under_nohup else server.signal_handler_interrupt
        server.on_startup(partial(signal.signal, signal.SIGHUP, handler))


def _start_worker(factory: Callable[[], Flask]) -> Flask:
    """Make a worker's application, and see to it that the worker stops cleanly."""
    parent = multiprocessing.parent_process()
    if parent:
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            # A closing terminal signals the workers too. They wait for the parent to stop them in order.
            signal.signal(signal.SIGHUP, lambda *_: None)
        threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()
    app = factory()
    close_at_exit(app)
    _keep_hearing_signals()
    gc.freeze()  # What is loaded by now stays, and a collection that walks it all would hold up everyone.
    return app


def _keep_hearing_signals() -> None:
    """Wake the main thread regularly, since Python runs signal handlers only there.

    Ctrl+C sends a worker two signals at once, its own and its parent's. Another thread may receive both,
    and Granian's main thread would then sleep on until the worker is killed, with its database open.
    """
    if sys.platform == "win32":
        return
    main_thread = threading.get_ident()

    def wake_regularly() -> None:
        while True:
            time.sleep(0.25)
            signal.pthread_kill(main_thread, signal.SIGURG)

    signal.signal(signal.SIGURG, lambda *_: None)  # Nothing else uses it, and by default it does nothing.
    threading.Thread(target=wake_regularly, daemon=True).start()


def _stop_with(parent: BaseProcess) -> None:
    """A parent that is killed outright can't stop its workers, so each watches for that itself."""
    # Forked workers hold each other's pipes to the parent open, so `is_alive` alone would notice late.
    while parent.is_alive() and os.getppid() == parent.pid:
        time.sleep(0.25)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_SECONDS_TO_STOP)
    os._exit(1)
