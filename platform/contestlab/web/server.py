"""Serve an application with Granian."""

import socket
import sys
from collections.abc import Callable

from flask import Flask
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from contestlab.errors import UserError

_CONNECTIONS = 4096
_THREADS = 4
"""One thread costs least, but a commit or a console job would then hold up everyone else."""


def check_address(host: str, port: int) -> str:
    """The address to print. Granian would share a port with a running server rather than fail."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address[:2], family=family).close()
    except OSError as error:
        raise UserError(
            f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def run(factory: Callable[[], Flask], host: str, port: int, workers: int = 1) -> None:
    """There is no access log: it would hold participants' addresses and tokens."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * _CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * _CONNECTIONS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    server = Granian(
        "contestlab",
        address=str(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][4][0]),
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=_THREADS,
        backlog=_CONNECTIONS,
        backpressure=_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    server.serve(target_loader=factory, wrap_loader=False)
