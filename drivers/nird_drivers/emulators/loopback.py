"""The link from a stand-in, in a driver's child process, to its emulated device."""

import select
import socket
import socketserver
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from nird_drivers import messages
from nird_drivers.errors import InstrumentError, InstrumentTimeout

_HOST = "127.0.0.1"
_STOP_POLL_S = 0.02


class Peer(socketserver.StreamRequestHandler):
    """One stand-in's connection."""

    server: "Server"
    disable_nagle_algorithm = True

    @property
    def alive(self) -> bool:
        """True to the moment, even while this connection's own thread is stalled."""
        try:
            readable = select.select([self.connection], [], [], 0)[0]
            return not readable or bool(self.connection.recv(1, socket.MSG_PEEK))
        except (OSError, ValueError):
            return False

    def handle(self) -> None:
        self.server.peers.add(self)
        with suppress(OSError, ValueError, TypeError):
            while request := messages.receive(self.rfile):
                name, *arguments = request
                try:
                    reply = {"value": self.server.operations[name](self, *arguments)}
                except Exception as error:
                    reply = messages.failure(error)
                messages.send(self.wfile, reply)
        self.server.peers.discard(self)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, operations: Mapping[str, Callable[..., object]]) -> None:
        """Each operation takes the peer, and then what that sent."""
        super().__init__((_HOST, 0), Peer)
        self.operations = operations
        self.peers: set[Peer] = set()
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(_STOP_POLL_S,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for peer in list(self.peers):
            with suppress(OSError):
                peer.connection.shutdown(socket.SHUT_RDWR)


class Client:
    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_connection((_HOST, port))
        except OSError as error:
            raise InstrumentError(
                f"no emulator answers on port {port} ({error}). Start `nird emulate`, or remove "
                "emulator_port"
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._stream = self._socket.makefile("rwb")

    def call(self, name: str, *arguments: object, timeout_s: float | None = None) -> Any:
        try:
            if timeout_s != self._socket.gettimeout():
                self._socket.settimeout(timeout_s)
            messages.send(self._stream, [name, *arguments])
            reply = messages.receive(self._stream)
        except TimeoutError:
            self._socket.shutdown(socket.SHUT_RDWR)  # the late reply must answer nothing else
            raise InstrumentTimeout("the emulator did not answer") from None
        except OSError:
            reply = None
        if reply is None:
            raise InstrumentError("the emulator has gone")
        return messages.outcome(reply)
