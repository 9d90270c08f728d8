"""Runs the application under waitress, which buffers for slow clients so that they hold no thread."""

import errno
import signal
import socket
from contextlib import suppress

from flask import Flask
from waitress.server import create_server

from dwx.config.values import Address
from dwx.errors import DwxError

_THREADS = 16


def bind(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        cause = (
            "the port is in use"
            if error.errno == errno.EADDRINUSE
            else str(error.strerror).partition(" (")[0]
        )
        raise DwxError(
            f"Cannot listen on {address} ({cause}): choose another address with --listen."
        ) from None


def address_of(listener: socket.socket) -> Address:
    host, port = listener.getsockname()[:2]
    return Address(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")


def run(app: Flask, listener: socket.socket) -> None:
    """Returns on SIGTERM or Ctrl-C, after giving requests under way a moment to finish."""
    server = create_server(
        app, sockets=[listener], threads=_THREADS, ident="dwx", connection_limit=1000, asyncore_use_poll=True
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run()
