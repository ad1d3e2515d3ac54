# SPDX-License-Identifier: MIT
"""Loopback ports for the sandbox's servers."""

import random
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from newsletter_sandbox.errors import SandboxError

LOOPBACK = "127.0.0.1"

# Below the range that the kernel lends to outgoing connections, one of which could otherwise
# take a server's port while that server restarts.
_BLOCKS = range(10_000, 32_000, 100)


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port(*preferred: int) -> int:
    """The first of `preferred` on which nothing listens, or else one that is the caller's alone."""
    for port in chain(preferred, _OWN_PORTS):
        if is_free(port):
            return port
    raise SandboxError(f"no port from {_BLOCKS.start} to {_BLOCKS.stop} is free")


def _own_ports() -> Iterator[int]:
    """Gives each port once, from blocks that this process holds against other sandboxes.

    A port also looks free while its server has yet to start or is restarting. A block is held by
    binding its first port for UDP, which ends with the process and leaves TCP alone.
    """
    with ExitStack() as held:
        for first in random.SystemRandom().sample(_BLOCKS, len(_BLOCKS)):
            claim = held.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            try:
                claim.bind((LOOPBACK, first))
            except OSError:
                continue
            yield from range(first, first + _BLOCKS.step)


_OWN_PORTS = _own_ports()
