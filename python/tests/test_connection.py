import contextlib
import json
import socket
import threading

import numpy as np
import pytest

import vizir


@contextlib.contextmanager
def fake_display(converse):
    """Answers one client's `hello`, and then leaves it to `converse`."""

    def serve():
        with listener.accept()[0] as peer, peer.makefile("rb") as lines:
            lines.readline()
            peer.sendall(b'{"ok": true, "id": 0}\n')
            converse(peer, (json.loads(line)["id"] for line in lines))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        with vizir.connect(listener.getsockname()[1]) as connection:
            yield connection
        thread.join()


def test_the_token_is_the_argument_or_the_environments(server, monkeypatch):
    for token in None, "wrong":
        with pytest.raises(vizir.PermissionDeniedError, match="token"):
            vizir.connect(server, token=token)
    monkeypatch.setenv("VIZIR_TOKEN", "secret")
    with vizir.connect(server) as connection:
        assert connection.stats()["clients"] >= 1
    with pytest.raises(vizir.ConnectionLostError, match="closed"):
        connection.stats()


def test_it_waits_for_a_display_and_says_when_there_is_none():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="vizir serve"):
            vizir.connect(unheard.getsockname()[1], wait=0.1)
    for address in 70_000, "", "cab:port", "http://cab":
        with pytest.raises(vizir.InvalidInputError, match="HOST:PORT"):
            vizir.connect(address)


def test_a_late_reply_is_not_taken_for_the_next_one():
    def converse(peer, ids):
        peer.sendall(b'{"ok": true, "id": %d, "na' % next(ids))
        peer.sendall(b'me": "late"}\n{"ok": true, "id": %d, "name": "own"}\n' % next(ids))

    with fake_display(converse) as connection:
        connection.timeout = 0.05
        with pytest.raises(vizir.TimedOutError, match="list"):
            connection.list()
        connection.timeout = None
        assert connection.list() == {"name": "own"}


def test_the_last_events_outlive_the_display():
    def converse(peer, ids):
        next(ids)
        peer.sendall(b'{"event": "finished"}\n')

    with fake_display(converse) as connection:
        assert connection.events() == [{"event": "finished"}]
        with pytest.raises(vizir.ConnectionLostError):
            connection.events()


def test_another_protocol_is_told_from_a_display():
    def converse(peer, ids):
        next(ids)
        peer.sendall(b"HTTP/1.1 400 Bad Request\r\n")

    with fake_display(converse) as connection, pytest.raises(vizir.ConnectionLostError, match="not a Vizir display"):
        connection.stats()


def test_a_command_past_the_limit_of_a_line_is_refused(connection):
    with pytest.raises(vizir.LimitExceededError, match="1048576"):
        connection.define_texture("large", (512, 512), np.zeros((512, 512, 4), np.uint8))
    with pytest.raises(vizir.PermissionDeniedError):
        connection.snapshot("../out.png")
