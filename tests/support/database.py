# SPDX-License-Identifier: MIT
"""Pools for tests that call the service's SQL themselves."""

from functools import partial

from newsletter_service.core import database

# The service's own wait for a connection is too short for a busy machine.
open_database = partial(database.open_database, wait_seconds=60)
