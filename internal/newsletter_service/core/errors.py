# SPDX-License-Identifier: MIT
"""The service's own errors, beside those that `newsletter_api` declares."""

from newsletter_api.errors import InvalidRequest, Unavailable


class SetupError(Exception):
    """Stops start-up or a command. Shown as one line, which names the setting to look at."""


class ExplainedOutage(Unavailable):
    """A 503 whose message the caller sees, so it must quote nothing that a peer sent."""


class MayHaveBeenSent(Unavailable):
    """The mail provider has not said what became of a test."""


class ProviderRefused(InvalidRequest):
    """The mail provider refused a test for good."""
