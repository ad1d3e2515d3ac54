# SPDX-License-Identifier: MIT
"""The ports that the sandbox gives to its servers."""

import socket
import subprocess
import sys

from newsletter_sandbox.ports import LOOPBACK, free_port

TAKE_PORTS = """
from newsletter_sandbox.ports import free_port
print(*(free_port() for _ in range(3000)))
"""


def test_no_port_is_given_twice_while_its_server_has_yet_to_listen():
    ours = [free_port() for _ in range(300)]

    other = subprocess.run([sys.executable, "-c", TAKE_PORTS], capture_output=True, check=True)

    assert len({*ours, *map(int, other.stdout.split())}) == 3300


def test_a_preferred_port_is_given_unless_it_is_in_use():
    busy, vacant = free_port(), free_port()

    with socket.create_server((LOOPBACK, busy)):
        assert free_port(busy, vacant) == vacant
        assert free_port(busy) not in (busy, vacant)
