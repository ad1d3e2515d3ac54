# SPDX-License-Identifier: MIT
"""The `smtp` provider: a pool of connections to one relay."""

import asyncio
import sys
import time
from functools import partial
from typing import NamedTuple

import structlog

from newsletter_api.states import Reason
from newsletter_service.core.bounce_ids import BounceIds
from newsletter_service.core.mail import Mail
from newsletter_service.core.return_path import ID_PLACEHOLDER
from newsletter_service.core.template import LONGEST_READER, Reader, Stencil
from newsletter_service.delivery.rules.provider import (
    RELEASED,
    EncodedMail,
    OnOutcome,
    Outcome,
    Probe,
    Verdict,
)
from newsletter_service.providers.recent_replies import RecentReplies
from newsletter_service.providers.smtp.connection import Connection
from newsletter_service.providers.smtp.handshake import connect
from newsletter_service.providers.smtp.mime import mime_stencil
from newsletter_service.providers.smtp.pool import ConnectionPool
from newsletter_service.providers.smtp.pool_size import IDLE_SECONDS, PoolSize
from newsletter_service.providers.smtp.replies import Phase, Reply, classify, is_about_connections
from newsletter_service.providers.smtp.url import parse_relay_url
from newsletter_service.providers.tasks import SingleMessages, Tasks

log = structlog.get_logger()

# About what a claim and a write of outcomes take. A relay that is quicker than this is nearby.
_CLAIM_SECONDS = 0.01
_NEARBY_FOR_SECONDS = 1.0
# Long enough that one slow commit does not shrink the window.
_PACE_SECONDS = 0.2
# With this many accepted in that time, which is 2,500 a second, small claims would cost a large
# share of the processor. So as many are claimed ahead.
_FAST_PACE = 500
# The lowest limit that a well-known service states. For a nearby relay, which is none of those,
# so many handshakes would be a tenth of the work.
_MESSAGES_PER_SESSION = 100
_MESSAGES_PER_NEARBY_SESSION = 1000
_FEWEST_MESSAGES_LEARNT = 5
# Postfix delays every reply after ten errors in a row, and a pipelined refusal counts as two.
_REFUSALS_PER_SESSION = 4
_SAME_SETTINGS_SECONDS = 0.5


class Timeouts(NamedTuple):
    command: float = 30.0
    message: float = 60.0
    """For the reply to the final dot, after which the delivery is unknown."""
    late_reply: float = 540.0
    """Makes up the ten minutes that RFC 5321 gives a relay for that reply."""
    idle: float = IDLE_SECONDS
    """A firewall may forget a quiet connection without telling either end."""


class _Message(NamedTuple):
    stencil: Stencil
    max_bytes: int
    mail_from: bytes
    sender_is_ascii: bool
    bounce_ids: BounceIds | None
    """Set if the return path holds each message's bounce id."""

    def needs_utf8(self, address: str) -> bool:
        return not (self.sender_is_ascii and address.isascii())

    def envelope(self, address: str, delivery_id: int = 0) -> tuple[bytes, bytes]:
        """The MAIL and RCPT commands. A probe has no ledger row."""
        mail_from = self.mail_from
        if self.bounce_ids:
            bounce_id = self.bounce_ids.sign(delivery_id)
            mail_from = mail_from.replace(ID_PLACEHOLDER.encode(), bounce_id.encode())
        ending = b" SMTPUTF8\r\n" if self.needs_utf8(address) else b"\r\n"
        return mail_from + ending, b"RCPT TO:<%b>\r\n" % address.encode()


class SmtpProvider:
    idempotency_seconds = 0.0
    batches = None

    def __init__(
        self,
        url: str,
        *,
        connections: int | None,
        return_path: str | None,
        bounce_ids: BounceIds,
        name: str = "smtp",
        timeouts: Timeouts | None = None,
    ) -> None:
        self.name = name
        self._relay = parse_relay_url(url)
        self._return_path = return_path
        self._bounce_ids = bounce_ids
        self._timeouts = timeouts or Timeouts()
        self._tasks = Tasks()
        self._pool = ConnectionPool(
            partial(connect, self._relay, self._timeouts.command),
            PoolSize(connections),
            self._timeouts.idle,
        )
        self._accepted = RecentReplies(_PACE_SECONDS, _FAST_PACE)
        self._nearby_until = 0.0
        self._last_session_cut_after = 0
        self._learnt_messages_per_session = sys.maxsize

    @property
    def window_covers_unwritten(self) -> bool:
        return not self._is_nearby()

    def window(self) -> int:
        # A nearby relay would sit idle during each claim, so some messages wait here for it.
        # Others get nothing extra, since a crash leaves whatever waits here in doubt.
        connections = max(1, self._pool.open)
        accepted = self._accepted.count(time.monotonic()) if self._is_nearby() else 0
        return connections + (accepted if accepted == _FAST_PACE else min(accepted, connections))

    def encode(self, mail: Mail) -> EncodedMail:
        return_path = self._return_path or mail.sender.address
        stencil = mime_stencil(mail, self._bounce_ids, self._relay.ses_configuration_set)
        message = _Message(
            stencil,
            len(stencil.fill(LONGEST_READER)),
            f"MAIL FROM:<{return_path}>".encode(),
            f"{return_path}{mail.sender.address}{mail.sender.reply_to or ''}".isascii(),
            self._bounce_ids if ID_PLACEHOLDER in (self._return_path or "") else None,
        )
        return SingleMessages(
            self._tasks, partial(self._send, message), partial(self._probe, message)
        )

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._pool.close()

    def _is_nearby(self) -> bool:
        return time.monotonic() < self._nearby_until

    async def _send(self, message: _Message, reader: Reader, report: OnOutcome) -> Outcome:
        for is_last_try in (False, True):
            try:
                connection = await self._pool.take(new=is_last_try)
            except asyncio.CancelledError:
                return RELEASED
            if isinstance(connection, Outcome):
                return connection
            try:
                outcome = await self._send_on(connection, message, reader, report)
            finally:
                self._pool.release(connection, renew=self._is_worn_out(connection))
            if outcome is not None:
                return outcome
            if not connection.was_idle:
                break
        # The relay has just greeted us, so it may be this reader that makes it hang up.
        return Outcome(Verdict.RETRY, Reason.TEMPORARY_FAILURE)

    async def _probe(self, message: _Message, address: str) -> Probe:
        """Uses a new session, since an old one may still have the relay's former settings."""
        connection = await self._pool.take(new=True)
        if isinstance(connection, Outcome):
            return Probe.UNANSWERED
        try:
            reply = await connection.would_take(*message.envelope(address), self._timeouts.command)
        except OSError:
            return Probe.UNANSWERED
        finally:
            connection.quit()
            self._pool.release(connection)
        return Probe.PASSED if reply.code // 100 == 2 else Probe.REFUSED

    def _is_worn_out(self, connection: Connection) -> bool:
        usual = _MESSAGES_PER_NEARBY_SESSION if self._is_nearby() else _MESSAGES_PER_SESSION
        limit = min(usual, connection.max_messages, self._learnt_messages_per_session)
        return connection.messages >= limit

    def _note_session_cut(self, connection: Connection) -> None:
        """Two sessions in a row that end after equally many messages show the relay's limit."""
        carried = connection.messages - 1
        if carried == self._last_session_cut_after and carried >= _FEWEST_MESSAGES_LEARNT:
            self._learnt_messages_per_session = carried
        self._last_session_cut_after = carried

    async def _send_on(
        self, connection: Connection, message: _Message, reader: Reader, report: OnOutcome
    ) -> Outcome | None:
        """None if the connection failed before any of the message was written."""
        if message.max_bytes > connection.max_bytes:
            connection.quit()
            if connection.was_idle:  # Only a new session can tell of a raised limit.
                return None
            return Outcome(Verdict.BLOCKED, Reason.MESSAGE_TOO_LARGE)
        if not connection.takes_utf8 and message.needs_utf8(reader.email):
            if message.sender_is_ascii:
                return Outcome(Verdict.REJECTED, Reason.RECIPIENT_REFUSED)
            return Outcome(Verdict.BLOCKED, Reason.SENDER_REFUSED)
        mail, rcpt = message.envelope(reader.email, reader.delivery_id)
        began = time.monotonic()
        try:
            refusal = await connection.open_message(mail, rcpt, self._timeouts.command)
            if refusal is None:
                connection.write_message(message.stencil.fill(reader))
                outcome = await self._await_verdict(connection, reader, report)
                if outcome.verdict is Verdict.ACCEPTED:
                    self._note_acceptance(began)
                return outcome
        except BaseException as error:
            connection.abort()
            if isinstance(error, OSError):
                self._note_session_cut(connection)
                return None
            raise
        phase, reply = refusal
        # Relays end a session that is too old or has carried too much by refusing its next MAIL.
        ends_session = phase is Phase.MAIL or reply.code == 421
        if connection.was_idle and ends_session and not is_about_connections(reply):
            self._note_session_cut(connection)
            connection.abort()
            return None
        return self._conclude(connection, phase, reply)

    async def _await_verdict(
        self, connection: Connection, reader: Reader, report: OnOutcome
    ) -> Outcome:
        try:
            reply = await connection.reply(self._timeouts.message)
        except TimeoutError:
            self._pool.disown(connection)
            self._tasks.start(self._await_late_acceptance(connection, reader, report))
            return Outcome(Verdict.UNKNOWN, Reason.TIMEOUT)
        except ConnectionError:
            return Outcome(Verdict.UNKNOWN, Reason.CONNECTION_LOST)
        return self._conclude(connection, Phase.MESSAGE, reply)

    async def _await_late_acceptance(
        self, connection: Connection, reader: Reader, report: OnOutcome
    ) -> None:
        try:
            outcome = classify(Phase.MESSAGE, await connection.reply(self._timeouts.late_reply))
        except OSError:
            return
        finally:
            connection.abort()
        if outcome.verdict is Verdict.ACCEPTED:
            report(reader, outcome)

    def _conclude(self, connection: Connection, phase: Phase, reply: Reply) -> Outcome:
        outcome = classify(phase, reply)
        if outcome.verdict is Verdict.ACCEPTED:
            connection.has_accepted, connection.refusals_in_a_row = True, 0
            return outcome
        log.info("smtp refusal", phase=phase.name, code=reply.code, status=reply.status)
        if outcome.verdict is Verdict.OUTAGE and is_about_connections(reply):
            return RELEASED if self._pool.note_one_too_many(connection) else outcome
        self._after_refusal(connection, outcome.verdict)
        return outcome

    def _note_acceptance(self, began: float) -> None:
        now = time.monotonic()
        self._accepted.add(now)
        if now - began < _CLAIM_SECONDS:
            self._nearby_until = now + _NEARBY_FOR_SECONDS
        self._pool.note_acceptance()

    def _after_refusal(self, connection: Connection, verdict: Verdict) -> None:
        """A session keeps the settings that the relay had when it was opened.

        So one that refuses must not outlive a repair. And if a new session refuses, older ones
        must not go on accepting, since their acceptances would count as evidence against readers.
        """
        if verdict is Verdict.REFUSED and not connection.has_accepted:
            self._pool.retire_opened_before(connection.opened_at - _SAME_SETTINGS_SECONDS)
        connection.refusals_in_a_row += 1
        if verdict in (Verdict.BLOCKED, Verdict.UNKNOWN):
            connection.abort()
        elif connection.refusals_in_a_row >= _REFUSALS_PER_SESSION:
            connection.quit()
        else:
            connection.quit_unless_used_within(_SAME_SETTINGS_SECONDS)
