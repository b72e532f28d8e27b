"""Running the API on uvicorn, and stopping in the right order."""

import asyncio
import gc
import logging
import signal
import socket
from time import monotonic

import uvicorn

from nird import systemd
from nird.api.app import create_app
from nird.api.guard import is_loopback
from nird.config import ServerConfig
from nird.errors import NirdError
from nird.services.daemon import Daemon

logger = logging.getLogger(__name__)

LAST_REPLIES_S = 2


def listen(config: ServerConfig) -> socket.socket:
    """Take the port first, so that a clash is found before any lamp is lit."""
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        listener = socket.create_server((config.host, config.port), family=family, backlog=1024)
    except OSError as error:
        raise NirdError(
            f"Cannot listen on {config.host} port {config.port}: {error.strerror}. Stop the "
            "program that uses it, or choose another port."
        ) from None
    # Connections inherit it. Without it a reply in two parts can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(daemon: Daemon, listener: socket.socket) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    server = Server(daemon)
    # uvicorn raises the signal again when it is done. That must not cut the clean-up short.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    logger.info("Serving %s at %s", daemon.database.path, address(listener))
    if not is_loopback(daemon.config.server.host):
        logger.warning("Anyone who can reach this address can scan, read and change models")
    server.run([listener])


class Server(uvicorn.Server):
    def __init__(self, daemon: Daemon) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(daemon),
                lifespan="off",
                ws="none",
                access_log=False,
                log_config=None,
                log_level="warning",
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=LAST_REPLIES_S,
            )
        )
        self._daemon = daemon
        self._watchdog_period_s = systemd.watchdog_period_s()
        self._watchdog_due_s = 0.0

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._daemon.start()
        await super().startup(sockets)
        gc.freeze()  # else each full collection walks every import, and stalls all requests
        systemd.notify("READY=1")

    async def on_tick(self, counter: int) -> bool:
        """Runs on the event loop, so the watchdog also sees a loop that has stopped turning."""
        if self._watchdog_period_s and monotonic() >= self._watchdog_due_s and self._daemon.alive:
            self._watchdog_due_s = monotonic() + self._watchdog_period_s
            systemd.notify("WATCHDOG=1")
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Instruments first, so that those who wait for a scan get their answer."""
        systemd.notify("STOPPING=1")
        await asyncio.to_thread(self._daemon.stop_instruments)
        await asyncio.to_thread(self._daemon.database.writer.flush)
        self._daemon.events.end_streams()
        await super().shutdown(sockets)
