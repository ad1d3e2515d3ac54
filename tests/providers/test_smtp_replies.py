# SPDX-License-Identifier: MIT
"""How a relay's replies are classed."""

import asyncio

import pytest
from msgspec.structs import replace
from structlog.testing import capture_logs

from newsletter_api.states import Reason
from newsletter_service.delivery.rules.provider import Outcome, Probe, Verdict
from newsletter_service.providers.smtp.provider import Timeouts
from newsletter_service.providers.smtp.replies import Phase, Reply, classify
from support import eventually
from support.providers import mail, reader, send, send_all
from support.relay import HANG_UP

ACCEPTED = Outcome(Verdict.ACCEPTED)
BOUNCE = Outcome(Verdict.REFUSED, Reason.HARD_BOUNCE, at_recipient=True)
REFUSED = Outcome(Verdict.REFUSED, Reason.RECIPIENT_REFUSED, at_recipient=True)
INVALID = Outcome(Verdict.REFUSED, Reason.INVALID_MESSAGE)
LATER = Outcome(Verdict.RETRY, Reason.TEMPORARY_FAILURE, at_recipient=True)
DOMAIN_RATE = Outcome(Verdict.RETRY, Reason.THROTTLED, at_recipient=True)
RETRY = Outcome(Verdict.RETRY, Reason.TEMPORARY_FAILURE)
DOWN = Outcome(Verdict.OUTAGE, Reason.PROVIDER_DOWN)
THROTTLED = Outcome(Verdict.OUTAGE, Reason.THROTTLED)
SENDER = Outcome(Verdict.BLOCKED, Reason.SENDER_REFUSED)
CREDENTIAL = Outcome(Verdict.BLOCKED, Reason.CREDENTIAL_REFUSED)
QUOTA = Outcome(Verdict.BLOCKED, Reason.QUOTA_EXCEEDED)
SES_ID = "0102018f3a1b2c3d-0a1b2c3d-1111-2222-3333-444455556666-000000"
SENDGRID_ID = "aB3_dE5-gH7iJ9kL1mN3oQ"

REPLIES = [
    ("EHLO", "421 Too many concurrent SMTP connections", THROTTLED),
    ("EHLO", "554 5.7.1 Go away", SENDER),
    ("EHLO", HANG_UP, DOWN),
    ("MAIL", "451 4.3.0 Local error", DOWN),
    ("MAIL", "550 5.1.1 No such user", SENDER),
    ("MAIL", "530 5.7.0 Authentication required", CREDENTIAL),
    ("MAIL", "530 5.7.0 Must issue STARTTLS first", Outcome(Verdict.BLOCKED, Reason.TLS_FAILED)),
    ("RCPT", "550 5.1.1 <r1@example.org>: User unknown in relay recipient table", BOUNCE),
    ("RCPT", "550-5.1.1 That account\r\n550 5.1.1 does not exist", BOUNCE),
    ("RCPT", "550 5.1.1 <sendasdenied@example.org> unknown", BOUNCE),
    ("RCPT", "550 5.1.10 Recipient not found", BOUNCE),
    ("RCPT", "550 5.7.1 Refused by policy", REFUSED),
    ("RCPT", "552 5.2.2 Mailbox quota exceeded", LATER),
    ("RCPT", "552 5.5.3 Too many recipients", LATER),
    ("RCPT", "450 4.1.1 Try later", LATER),
    ("RCPT", "450 4.2.1 This mailbox's rate limit was reached", LATER),
    ("RCPT", "421 4.3.2 Shutting down", LATER),
    ("RCPT", "550 5.1.1 <news@example.org>: Sender address rejected: User unknown", SENDER),
    ("RCPT", "553 5.7.1 <news@example.org>: Sender address rejected: not owned", SENDER),
    ("RCPT", "450 4.1.8 <news@example.org>: Sender address rejected: Domain not found", SENDER),
    ("RCPT", "450 4.7.1 Sender address rejected: greylisted", LATER),
    ("RCPT", "554 5.7.1 <r1@example.org>: Relay access denied", SENDER),
    ("RCPT", "454 4.7.1 <r1@example.org>: Relay access denied", SENDER),
    ("RCPT", "554 5.7.1 <unknown[192.0.2.1]>: Client host rejected: Access denied", SENDER),
    ("RCPT", "550 relay not permitted", SENDER),
    ("RCPT", "550 SMTP authentication is required", CREDENTIAL),
    ("RCPT", HANG_UP, RETRY),
    ("RCPT", "not a reply", RETRY),
    ("DATA", "451 4.3.0 Queue file error", RETRY),
    ("DATA", "554 5.5.0 No", INVALID),
    ("DATA", "250 Ok", DOWN),
    ("DATA", HANG_UP, RETRY),
    ("MESSAGE", "250 2.0.0 Ok: queued as 4F1A2B", ACCEPTED),
    ("MESSAGE", f"250 Ok {SES_ID}", replace(ACCEPTED, message_id=SES_ID)),
    ("MESSAGE", f"250 Ok: queued as {SENDGRID_ID}", replace(ACCEPTED, message_id=SENDGRID_ID)),
    ("MESSAGE", "451 4.3.0 Try later", RETRY),
    ("MESSAGE", "552 5.3.4 Message too big", INVALID),
    ("MESSAGE", "554 Message rejected: Email address is not verified.", SENDER),
    ("MESSAGE", "550 The from address does not match a verified Sender Identity.", SENDER),
    ("MESSAGE", "454 Throttling failure: Maximum sending rate exceeded", THROTTLED),
    ("MESSAGE", "454 Throttling failure: Daily message quota exceeded", QUOTA),
    ("MESSAGE", "354 What", Outcome(Verdict.UNKNOWN, Reason.UNCLEAR_REPLY)),
    ("MESSAGE", HANG_UP, Outcome(Verdict.UNKNOWN, Reason.CONNECTION_LOST)),
]

UNVERIFIED = "<r1@example.org>: Recipient address rejected: unverified address: host mx said:"
UNDELIVERABLE = UNVERIFIED.replace("unverified", "undeliverable")
# The codes and telling words of real relays. Those of the last three groups come in any phase.
KNOWN_LINES = [
    ("550 5.1.1 <r1@example.org>: Recipient address rejected: User unknown", BOUNCE),
    ("550 5.1.1 The email account that you tried to reach does not exist", BOUNCE),
    ("550 5.1.10 RESOLVER.ADR.RecipientNotFound; Recipient not found", BOUNCE),
    ("556 5.1.10 Domain example.org does not accept mail (nullMX)", BOUNCE),
    ("550 5.1.6 Recipient has left", BOUNCE),
    ("550 No such user here", BOUNCE),
    ("553 5.1.2 We were not able to find the recipient domain", BOUNCE),
    ("553 5.1.3 Bad recipient address syntax", BOUNCE),
    ("550 5.2.1 The email account that you tried to reach is disabled", BOUNCE),
    ("550 5.2.1 The email account that you tried to reach is inactive", BOUNCE),
    ("550 5.4.1 Recipient address rejected: Access denied", BOUNCE),
    ("554 delivery error: This user doesn't have a yahoo.com account", BOUNCE),
    ("552 1 Requested mail action aborted, mailbox not found", BOUNCE),
    ("452 4.2.2 The account is over quota", LATER),
    ("552 5.2.2 The recipient's inbox is out of storage space", LATER),
    ("552 5.2.2 mailbox full", LATER),
    ("450 4.2.1 The user is receiving mail too quickly", LATER),
    ("550 5.2.1 The user is receiving mail at a rate that prevents delivery", LATER),
    ("450 4.1.2 <r1@example.org>: Recipient address rejected: Domain not found", LATER),
    (f"450 4.1.1 {UNVERIFIED} 554 5.7.1 Relay access denied", LATER),
    (f"450 4.1.1 {UNVERIFIED} 421 4.7.28 unusual rate; daily sending quota", LATER),
    (f"550 5.1.1 {UNDELIVERABLE} 554 5.7.1 Relay access denied", REFUSED),
    ("550 5.7.1 host mx.example.org said: 530 Authentication required", REFUSED),
    ("421 4.7.28 Our system has detected an unusual rate of mail", DOMAIN_RATE),
    ("421 4.7.0 [TSS04] Messages from 192.0.2.1 temporarily deferred", DOMAIN_RATE),
    ("451 4.7.500 Server busy", DOMAIN_RATE),
    ("451 4.7.650 The server has been temporarily rate limited due to IP reputation", DOMAIN_RATE),
    ("550 5.7.1 This message is likely unsolicited mail", REFUSED),
    ("550 5.7.26 Unauthenticated email from example.org is not accepted", REFUSED),
    ("550 5.7.509 Access denied, sending domain does not pass DMARC verification", REFUSED),
    ("550 5.7.606 Access denied, banned sending IP [192.0.2.1]", REFUSED),
    ("554 5.7.9 Message not accepted for policy reasons", REFUSED),
    ("553 5.7.2 [TSS09] All messages will be permanently deferred", REFUSED),
    ("550 5.1.4 Ambiguous address", REFUSED),
    ("550 5.2.1 Not now", REFUSED),
    ("550 5.4.4 Unable to route", REFUSED),
    ("454 Throttling failure: Daily message quota exceeded", QUOTA),
    ("451 Authentication failed: Maximum credits exceeded", QUOTA),
    ("550 5.4.5 Daily user sending limit exceeded", QUOTA),
    ("550 5.4.5 Daily SMTP relay limit exceeded for user", QUOTA),
    ("550 5.7.1 Daily SMTP relay limit exceeded for customer", QUOTA),
    ("550 5.7.1 Email relay sending limit exceeded", QUOTA),
    ("554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", QUOTA),
    ("554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException", QUOTA),
    ("550 5.1.90 You have reached your daily limit for message recipients", QUOTA),
    ("454 Throttling failure: Maximum sending rate exceeded", THROTTLED),
    ("421 Too many concurrent SMTP connections", THROTTLED),
    ("421 4.7.0 relay.example.org Error: too many connections from 192.0.2.1", THROTTLED),
    ("432 4.3.2 STOREDRV.ClientSubmit; sender thread limit exceeded", THROTTLED),
    ("432 4.3.2 Concurrent connections limit exceeded", THROTTLED),
    ("450 4.2.1 Peak SMTP relay limit exceeded for customer", THROTTLED),
    ("421 Domain example.org is not allowed to send: recipient limit exceeded", THROTTLED),
    ("450 4.7.1 Error: too much mail from 192.0.2.1", THROTTLED),
    ("450 4.7.1 Error: too many recipients from 192.0.2.1", THROTTLED),
    ("550 5.2.251 Sender throttled due to continuous mailbox full errors", SENDER),
    ("550 5.2.254 Sender throttled due to continuous too many recipients errors", SENDER),
    ("554 Message rejected: Email address is not verified", SENDER),
    ("554 Access denied: User is not authorized to perform ses:SendRawEmail", SENDER),
    ("550 5.7.0 Mail relay denied [192.0.2.1]", SENDER),
    ("550 5.7.1 Invalid credentials for relay [192.0.2.1]", SENDER),
    ("550 5.7.1 Relaying denied", SENDER),
    ("550 5.1.8 Access denied, bad outbound sender", SENDER),
    ("550 5.7.27 Sender address has null MX", SENDER),
    ("554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked using bl.example", SENDER),
]


@pytest.mark.parametrize(("line", "expected"), KNOWN_LINES)
def test_a_line_of_a_real_relay(line, expected):
    reply = Reply(int(line[:3]), line[4:])

    assert classify(Phase.RCPT, reply) == expected
    if expected in (QUOTA, THROTTLED, SENDER):
        assert {classify(phase, reply) for phase in Phase} == {expected}
    elif expected != REFUSED:
        assert classify(Phase.MESSAGE, reply) == replace(expected, at_recipient=False)


@pytest.mark.parametrize("pipelining", [True, False])
@pytest.mark.parametrize(("phase", "reply", "expected"), REPLIES)
async def test_a_reply_is_classed_by_its_phase_and_spoils_no_later_message(
    start_relay, smtp, pipelining, phase, reply, expected
):
    relay = await start_relay(pipelining=pipelining)
    relay.script(phase, reply)

    outcomes = await send_all(smtp(relay.url), [reader(1), reader(2)])

    assert outcomes == [expected, ACCEPTED]
    kept = expected.verdict is Verdict.ACCEPTED or (phase, reply) == ("MESSAGE", HANG_UP)
    assert [got.to for got in relay.received] == ["r1@example.org"] * kept + ["r2@example.org"]


async def test_a_bounce_keeps_its_connection_and_logs_no_address(relay, smtp):
    relay.recipients["r1@example.org"] = "550 5.1.1 <r1@example.org> unknown"

    with capture_logs() as logs:
        outcomes = await send_all(smtp(relay.url), [reader(1), reader(2)])

    assert (outcomes, relay.sessions_opened) == ([BOUNCE, ACCEPTED], 1)
    assert "5.1.1" in str(logs)
    assert "@" not in str(logs)


async def test_no_message_follows_a_refused_reader_even_if_invited(relay, smtp):
    relay.script("RCPT", "550 5.1.1 Unknown")
    relay.script("DATA", "354 Go ahead")

    outcomes = await send_all(smtp(relay.url), [reader(1), reader(2)])

    assert (outcomes, relay.sessions_opened) == ([BOUNCE, ACCEPTED], 2)


@pytest.mark.parametrize(
    ("phase", "reply", "expected"),
    [
        ("RCPT", "250 2.1.5 Ok", Probe.PASSED),
        ("RCPT", "550 5.1.1 User unknown", Probe.REFUSED),
        ("MAIL", "550 5.7.1 No", Probe.REFUSED),
        ("RCPT", HANG_UP, Probe.UNANSWERED),
        ("EHLO", "421 Going down", Probe.UNANSWERED),
    ],
)
async def test_a_probe_sends_nothing(relay, smtp, phase, reply, expected):
    relay.script(phase, reply)
    provider = smtp(relay.url)

    assert await provider.encode(mail()).probe("known@example.org") is expected

    assert await send(provider) == ACCEPTED
    assert [got.to for got in relay.received] == ["r1@example.org"]


async def test_a_session_is_renewed_before_postfix_would_slow_it_for_its_errors(relay, smtp):
    relay.always["RCPT"] = "550 5.1.1 Unknown"

    outcomes = await send_all(smtp(relay.url), [reader(number) for number in range(12)])

    assert (outcomes, relay.sessions_opened) == ([BOUNCE] * 12, 3)


async def test_a_session_that_has_just_refused_is_not_kept_waiting(relay, smtp):
    relay.script("RCPT", "550 5.1.1 Unknown")

    assert await send(smtp(relay.url)) == BOUNCE

    await eventually(lambda: not relay.sessions, 5)


async def test_older_sessions_are_given_up_when_a_new_one_refuses(relay, smtp):
    provider = smtp(relay.url, connections=2)
    assert await send(provider) == ACCEPTED
    await eventually(lambda: provider.window() >= 2 and len(relay.sessions) == 2)
    await asyncio.sleep(0.6)
    old, spare = relay.sessions
    spare.hang_up()
    bounced = asyncio.Event()

    async def once_the_other_has_bounced():
        await bounced.wait()
        return "250 Ok"

    relay.script("MESSAGE", once_the_other_has_bounced)
    relay.recipients["r3@example.org"] = "550 5.1.1 Unknown"
    await asyncio.sleep(0.05)
    on_the_old = asyncio.create_task(send(provider, reader(2)))
    await asyncio.sleep(0)

    assert await send(provider, reader(3)) == BOUNCE
    bounced.set()
    assert await on_the_old == ACCEPTED
    assert await send_all(provider, [reader(4), reader(5)]) == [ACCEPTED, ACCEPTED]

    await eventually(lambda: old not in relay.sessions, 5)


async def test_silence_before_the_message_is_not_unknown(relay, smtp):
    relay.script("RCPT", asyncio.Event().wait)

    assert await send(smtp(relay.url, timeouts=Timeouts(command=0.5))) == RETRY


async def test_silence_after_the_dot_is_unknown_until_a_late_reply(relay, smtp):
    late_reply, outcomes = asyncio.get_running_loop().create_future(), []
    relay.script("MESSAGE", lambda: late_reply)
    provider = smtp(relay.url, timeouts=Timeouts(message=0.5))

    await provider.encode(mail()).submit([reader()], lambda _, got: outcomes.append(got))
    await eventually(lambda: outcomes)
    assert await send(provider, reader(2)) == ACCEPTED
    late_reply.set_result("250 Ok")

    await eventually(lambda: outcomes == [Outcome(Verdict.UNKNOWN, Reason.TIMEOUT), ACCEPTED])
