"""A client of `vizir serve`, which speaks JSON lines on TCP."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import json
import os
import select
import socket
import threading
import time
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any

from ._display import Display, Poses
from ._errors import ConnectionLostError, InvalidInputError, LimitExceededError, TimedOutError, from_code
from ._values import Event, Reply, pack, to_json, unpack

_DEFAULT_PORT = 7400
# The longest line that a display reads, and the most of that which a command's `id` takes.
_MAX_LINE = 1 << 20
_ID_BYTES = 32
# The most events that are kept until `events` takes them. Older ones are dropped.
_MAX_EVENTS = 100_000
# The seconds between tries to connect, and between looks at the events that another thread may have read.
_POLL = 0.05
_CAPTURE_DTYPES = {"rgb": "u1", "depth": "<f4", "node_ids": "<u4"}


def connect(
    address: str | int = _DEFAULT_PORT, *, token: str | None = None, timeout: float | None = 60, wait: float = 0
) -> Connection:
    """Connects to a display that `vizir serve` runs.

    Args:
        address: A port on this machine, or "HOST:PORT", or "HOST" for port 7400.
        token: The display's token; by default the environment's `VIZIR_TOKEN`.
        timeout: The most seconds that a call waits for its reply, or None for no limit.
        wait: For how many seconds it tries again while no display listens, as when one is starting.
    """
    if timeout is not None and not timeout > 0:
        raise InvalidInputError(f"timeout is {timeout}, and must be above 0, or None")
    host, port = _host_and_port(address)
    deadline = time.monotonic() + wait
    while True:
        try:
            stream = socket.create_connection((host, port), timeout)
            break
        except OSError as error:
            if time.monotonic() >= deadline:
                cause = error.strerror or error
                raise ConnectionLostError(f"cannot reach {host}:{port}: {cause}; does `vizir serve` run?") from None
            time.sleep(_POLL)
    connection = Connection(stream, timeout)
    try:
        connection.run("hello", token=os.environ.get("VIZIR_TOKEN", "") if token is None else token)
    except BaseException:
        connection.close()
        raise
    return connection


def _host_and_port(address: str | int) -> tuple[str, int]:
    text = f"127.0.0.1:{address}" if str(address).isdigit() else str(address)
    try:
        parts = urllib.parse.urlsplit(f"//{text}")
        if parts.hostname and parts.netloc == text:
            return parts.hostname, _DEFAULT_PORT if parts.port is None else parts.port
    except ValueError:
        pass
    raise InvalidInputError(f'the address is "{address}", and must be a port up to 65535, HOST or HOST:PORT')


def _place_commands(poses: Poses) -> Iterator[dict[str, object]]:
    """Spells poses as one command or, where that would not fit a line, as several."""
    command = {
        "cmd": "place",
        "nodes": poses.nodes,
        "positions": pack("positions", poses.positions, "<f8", 3),
        "rotations": pack("rotations", poses.rotations, "<f8", 4),
        "smooth": poses.smooth,
        "jump": poses.jump,
    }
    if len(poses.nodes) <= 1 or len(to_json(command)) + _ID_BYTES <= _MAX_LINE:
        yield dict(command)
        return
    middle = len(poses.nodes) // 2
    for half in slice(middle), slice(middle, None):
        positions = None if poses.positions is None else poses.positions[half]
        rotations = None if poses.rotations is None else poses.rotations[half]
        part = dataclasses.replace(poses, nodes=poses.nodes[half], positions=positions, rotations=rotations)
        yield from _place_commands(part)


class Connection(Display):
    """A display in another process. `connect` makes one."""

    def __init__(self, stream: socket.socket, timeout: float | None) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self.timeout = timeout
        """The most seconds that a call waits for its reply, or None for no limit."""
        self._stream = stream
        self._turn = threading.Lock()
        self._ids = itertools.count()
        self._unread = bytearray()
        self._events: collections.deque[Event] = collections.deque(maxlen=_MAX_EVENTS)

    def _send(self, command: Mapping[str, object]) -> Reply:
        number = next(self._ids)
        line = to_json({**command, "id": number}).encode()
        if len(line) > _MAX_LINE:
            raise LimitExceededError(f"the command takes {len(line)} bytes, past a connection's limit of {_MAX_LINE}")
        with self._turn:
            try:
                reply = self._exchange(line + b"\n", number)
            except OSError as error:
                # A timeout of the system's has an errno, and one while sending has closed the connection.
                if isinstance(error, TimeoutError) and error.errno is None and self._stream.fileno() >= 0:
                    raise TimedOutError(f"`{command['cmd']}` has got no reply in {self.timeout} s") from None
                self.close()
                raise ConnectionLostError(f"the connection has ended: {error.strerror or error}") from None
        if not reply.pop("ok"):
            raise from_code(reply["code"], reply["error"])
        reply.pop("id", None)
        return reply

    def _exchange(self, line: bytes, number: int) -> Reply:
        if self._stream.fileno() < 0:
            raise ConnectionError("it is closed")
        deadline = None if self.timeout is None else time.monotonic() + self.timeout
        self._stream.settimeout(self.timeout)
        try:
            self._stream.sendall(line)
        except BaseException:
            # What was sent of the line would spoil the next one.
            self.close()
            raise
        while True:
            message = self._read_message(deadline)
            if "event" in message:
                self._events.append(message)
            # Other ids are those of calls that timed out or were interrupted. The display's refusal of the whole
            # connection, or of a line that it cannot read, has none.
            elif message.get("id", number) == number:
                return message

    def _read_message(self, deadline: float | None) -> dict[str, Any]:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise TimeoutError
            self._stream.settimeout(left)
            if not (received := self._stream.recv(1 << 18)):
                raise ConnectionError("the display has closed it")
            self._unread += received
        line = self._unread[:end]
        del self._unread[: end + 1]
        try:
            message = json.loads(line)
        except ValueError:
            message = None
        if not isinstance(message, dict) or not ("ok" in message or "event" in message):
            raise ConnectionError("what listens there is not a Vizir display")
        return message

    def _send_capture(self, command: Mapping[str, object]) -> Mapping[str, Any]:
        reply = self._send(command)
        return reply | {name: unpack(reply[name], dtype) for name, dtype in _CAPTURE_DTYPES.items() if name in reply}

    def _send_poses(self, poses: Poses) -> Reply:
        reply: Reply = {}
        for command in _place_commands(poses):
            reply |= self._send(command)
        return reply

    def events(self, timeout: float = 0) -> list[Event]:
        deadline = time.monotonic() + timeout
        while True:
            # A command's events follow its reply, so they have all come by the reply to another.
            try:
                self._send({"cmd": "hello"})
            except ConnectionLostError:
                if not self._events:
                    raise
            with self._turn:
                events = list(self._events)
                self._events.clear()
            if events or time.monotonic() >= deadline:
                return events
            self._await_input(deadline)

    def _await_input(self, deadline: float) -> None:
        """Waits without taking a turn, so that other threads can send meanwhile."""
        while not (self._events or self._unread) and (left := deadline - time.monotonic()) > 0:
            try:
                if select.select([self._stream], [], [], min(left, _POLL))[0]:
                    return
            except (OSError, ValueError):
                # Another thread has closed the socket, which the next command reports.
                return

    def close(self) -> None:
        """Disconnects. The display goes on, as does its recording."""
        self._stream.close()
