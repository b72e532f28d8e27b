"""A TCP server on this computer, for emulators of instruments that speak a byte stream."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from nird_drivers.errors import InstrumentError

HOST = "127.0.0.1"
POLL_S = 0.02
PIECE_GAP_S = 0.02


def send_in_pieces(send: Callable[[bytes], object], pieces: list[bytes]) -> None:
    for number, piece in enumerate(pieces):
        if number:
            time.sleep(PIECE_GAP_S)
        send(piece)


class TcpServer:
    """Serves each client in a thread. An `InstrumentError` there drops the connection."""

    def __init__(self, serve: Callable[[socket.socket], None]) -> None:
        self._serve = serve
        self._listener = socket.create_server((HOST, 0))
        self._listener.settimeout(POLL_S)
        self.port: int = self._listener.getsockname()[1]
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._stopping = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, name="emulator", daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        self._stopping.set()
        self._acceptor.join(1)
        self._listener.close()
        for client, thread in self._clients.copy().items():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
            thread.join(1)

    def _accept(self) -> None:
        while not self._stopping.is_set():
            with suppress(TimeoutError, ConnectionError):
                client, _ = self._listener.accept()
                thread = threading.Thread(target=self._run, args=(client,), daemon=True)
                self._clients[client] = thread
                thread.start()

    def _run(self, client: socket.socket) -> None:
        with client, suppress(OSError, InstrumentError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(client)
        del self._clients[client]
