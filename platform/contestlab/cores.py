"""Spread independent pieces of work over the processor's cores, with the same results on any number.

Preparing a case is mostly Python's own work, which threads can't share. So its workers are forked copies of
the process, which start at once and share the table's memory. Only Linux forks safely, so other systems
prepare cases on one core. Counting rows is NumPy's and SciPy's work, which threads share on any system.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from contestlab.errors import UserError
from contestlab.forks import forked, may_fork
from contestlab.progress import Progress, silent

CORES_VARIABLE = "CONTESTLAB_CORES"
_MOST_BY_DEFAULT = 4
"""Each worker needs memory of its own, and further ones gain little."""
_PIECES_TO_JUDGE_BY = 4
_SECONDS_WORTH_FORKING = 1.5
"""Shorter work is done sooner alone, since a worker must first copy the memory that it writes to."""
_LARGE_BLOCK_BYTES = 30_000_000

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def workers() -> int:
    """Return how many pieces may be worked on at once: as the environment says, or one for each core."""
    chosen = os.environ.get(CORES_VARIABLE, "").strip()
    if not chosen:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return min(cores, _MOST_BY_DEFAULT)
    if not chosen.isdecimal() or int(chosen) < 1:
        raise UserError(f'{CORES_VARIABLE} is "{chosen}". Set it to a whole number from 1, or unset it.')
    return int(chosen)


def check_cores() -> None:
    """Refuse a wrong setting now. A server would otherwise meet it only when someone makes a large claim."""
    workers()


def side_by_side(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], what: str, progress: Progress = silent
) -> list[Result]:
    """Return the `work` of each piece, in order. It must change nothing that matters, apart from its result.

    If pieces fail, the error is that of the first, as it would be in a loop. No worker outlives the call.
    """
    count = workers()
    results: list[Result] = []
    with one_library_thread():
        start = time.perf_counter()
        while len(results) < len(pieces):
            seconds = time.perf_counter() - start
            if count > 1 and _is_worth_forking(seconds, len(results), len(pieces)) and may_fork():
                return results + _in_turns(work, pieces, len(results), count, partial(progress, what))
            progress(what, len(results), len(pieces))
            results.append(work(pieces[len(results)]))
    return results


def _is_worth_forking(seconds: float, done: int, total: int) -> bool:
    """Judge by the first pieces. The workers then also inherit whatever those built on first use."""
    return done >= _PIECES_TO_JUDGE_BY and seconds / done * (total - done) >= _SECONDS_WORTH_FORKING


def _in_turns(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    done: int,
    count: int,
    report: Callable[[int, int], None],
) -> list[Result]:
    """Deal the pieces from `done` on to `count` workers in turn. This process is the first of them."""
    shares = [pieces[done + turn :: count] for turn in range(count)]
    with ExitStack() as stack:
        sources: list[Iterator[Result]] = [map(work, shares[0])]
        sources += [stack.enter_context(forked(work, share)) for share in shares[1:] if share]
        results = []
        for place in range(done, len(pieces)):
            report(place, len(pieces))
            results.append(next(sources[(place - done) % count]))
        return results


def one_by_one(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], what: str, progress: Progress = silent
) -> list[Result]:
    """Do the same in this process, for work that may keep state, such as a user's code."""
    results = []
    for done, piece in enumerate(pieces):
        progress(what, done, len(pieces))
        results.append(work(piece))
    return results


def in_threads(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """Return the `work` of each piece, in order, from threads. That suits work that NumPy or SciPy does.

    The pieces are started in order, so the threads end closest together when the longest come first.
    """
    with ThreadPoolExecutor(workers(), thread_name_prefix="contestlab") as pool:
        return list(pool.map(work, pieces))


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Do `work` in a thread while the block runs, and give a function that waits for its result.

    With one core, that function does the work itself.
    """
    if workers() == 1:
        yield work
        return
    with ThreadPoolExecutor(1, thread_name_prefix="contestlab") as pool:
        yield pool.submit(work).result


def reuse_freed_memory() -> None:
    """Spare long work from asking the system for each of its many short-lived arrays.

    Linux's allocator hands freed memory straight back, until it has seen a block this large come and go.
    Elsewhere this does no harm.
    """
    np.empty(_LARGE_BLOCK_BYTES, dtype=np.uint8)


@contextmanager
def one_library_thread() -> Iterator[None]:
    """Keep numerical libraries from starting threads of their own, whose number could change a rounding."""
    with _libraries(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(1)
def _libraries(loaded_modules: int) -> Any:
    """Looking for the libraries is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
