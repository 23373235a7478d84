"""The page's socket opens only under the local names, and the one that the app was started for."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from harness.app_driver import serve

OPENED, FORBIDDEN = 101, 403


def handshake(server, name):
    """The status of a request to our own server on loopback, which only claims to be for `name`."""
    port = urlsplit(server).port
    headers = {
        "Host": f"{name}:{port}",
        "Origin": f"http://{name}:{port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    }
    with closing(http.client.HTTPConnection("localhost", port, timeout=30)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1", "[::1]"])
def test_a_local_name_is_answered(server, name):
    assert handshake(server, name) == OPENED


def test_another_name_is_refused(server):
    assert handshake(server, "other.test") == FORBIDDEN


def test_the_name_that_it_was_started_for_is_answered():
    with serve("--host", "lab.test") as server:
        statuses = [handshake(server, name) for name in ("lab.test", "localhost", "other.test")]
    assert statuses == [OPENED, OPENED, FORBIDDEN]
