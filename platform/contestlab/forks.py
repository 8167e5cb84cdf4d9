"""Have a forked copy of this process do some work, where that is safe."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple, NoReturn, TypeVar

BYSTANDER = "contestlab-bystander"
"""The name for a thread that holds no lock which a copy could need, such as one that only shows progress."""
_SECONDS_BETWEEN_LOOKS = 0.2

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class _Copy(NamedTuple):
    process: int
    receiving: Connection


def may_fork() -> bool:
    """Say whether a copy would be safe now. It would wait for ever on a lock that another thread holds."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        return False
    others = [thread for thread in threading.enumerate() if thread is not threading.main_thread()]
    return all(thread.name == BYSTANDER for thread in others)


@contextmanager
def forked(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Iterator[Result]]:
    """Start a copy on the pieces, and give its results in order. The copy ends with the block.

    If the copy can't start, fails, warns or is killed, this process does the remaining pieces. So an error or
    a warning is raised here, with its own traceback.
    """
    try:
        copy = _start(work, pieces)
    except OSError:  # The system has no process or no pipe to spare.
        copy = None
    if copy is None:
        yield map(work, pieces)
        return
    try:
        yield _results(work, pieces, copy.receiving)
    finally:
        _end(copy)


def _start(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> _Copy:
    original = os.getpid()
    receiving, sending = Pipe(duplex=False)
    with sending:
        with warnings.catch_warnings():
            # Python warns of any other thread, even a bystander.
            warnings.simplefilter("ignore", DeprecationWarning)
            process = os.fork()
        if process == 0:
            _work_and_exit(work, pieces, sending, original)
    return _Copy(process, receiving)


def _work_and_exit(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], sending: Connection, original: int
) -> NoReturn:
    try:
        threading.Thread(target=_exit_with, args=(original,), daemon=True).start()
        warnings.showwarning = _exit  # Printing one could need a lock that a bystander held.
        for piece in pieces:
            sending.send(work(piece))
    finally:
        _exit()


def _exit_with(original: int) -> NoReturn:
    """An original that is killed outright can't end its copies, so each watches for that itself."""
    while os.getppid() == original:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    _exit()


def _exit(*ignored: object, **also_ignored: object) -> NoReturn:
    """End a copy at once. It must not tidy up the original's files and connections."""
    os._exit(0)


def _end(copy: _Copy) -> None:
    copy.receiving.close()
    # Where SIGCHLD is ignored, a copy vanishes as it ends. Its id may then be another process's.
    with suppress(ChildProcessError, ProcessLookupError):
        ended, _ = os.waitpid(copy.process, os.WNOHANG)
        if not ended:
            os.kill(copy.process, signal.SIGKILL)
            os.waitpid(copy.process, 0)


def _results(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], receiving: Connection
) -> Iterator[Result]:
    done = 0
    with suppress(EOFError, OSError):
        while done < len(pieces):
            yield receiving.recv()
            done += 1
    yield from map(work, pieces[done:])
