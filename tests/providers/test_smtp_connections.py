# SPDX-License-Identifier: MIT
"""TLS, AUTH, the pool and the URL."""

import asyncio
import traceback
from types import SimpleNamespace

import pytest

from newsletter_api.states import Reason
from newsletter_service.delivery.rules.provider import Outcome, Verdict
from newsletter_service.providers.smtp.provider import Timeouts
from newsletter_service.providers.smtp.url import parse_relay_url
from support import eventually
from support.providers import mail, reader, send, send_all
from support.relay import HANG_UP

ACCEPTED = Outcome(Verdict.ACCEPTED)
NO_TLS = Outcome(Verdict.BLOCKED, Reason.TLS_FAILED)
CREDENTIAL = Outcome(Verdict.BLOCKED, Reason.CREDENTIAL_REFUSED)
DOWN = Outcome(Verdict.OUTAGE, Reason.PROVIDER_DOWN)
LOGIN = ("desk@example.org", "p/ss+w:rd é")

both_kinds_of_tls = pytest.mark.parametrize("tls", ["starttls", "implicit"])


@both_kinds_of_tls
async def test_mail_goes_encrypted_and_authenticated(start_relay, smtp, tls):
    relay = await start_relay(tls=tls, login=LOGIN)

    assert await send_all(smtp(relay.url), [reader(1), reader(2)]) == [ACCEPTED] * 2
    assert [got.encrypted for got in relay.received] == [True, True]


@both_kinds_of_tls
async def test_an_untrusted_certificate_blocks_the_send(start_relay, smtp, tls):
    relay = await start_relay(tls=tls)

    assert await send(smtp(relay.url.partition("?")[0] + "?tls=on")) == NO_TLS


@both_kinds_of_tls
async def test_a_certificate_for_another_host_blocks_the_send(start_relay, smtp, tls):
    relay = await start_relay(tls=tls, certified_address="192.0.2.1")

    assert await send(smtp(relay.url)) == NO_TLS


async def test_a_relay_without_starttls_gets_no_mail(start_relay, smtp):
    relay = await start_relay(login=LOGIN)

    assert await send(smtp(f"{relay.url}?tls=on")) == NO_TLS
    assert relay.received == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("454 4.7.0 Temporary authentication failure", DOWN),
        ("550 Unauthenticated senders not allowed", CREDENTIAL),
        (
            "451 Authentication failed: Maximum credits exceeded",
            Outcome(Verdict.BLOCKED, Reason.QUOTA_EXCEEDED),
        ),
    ],
)
async def test_a_refused_login_is_no_readers_failure(start_relay, smtp, reply, expected):
    relay = await start_relay(login=LOGIN)
    relay.always["AUTH"] = reply

    assert await send(smtp(relay.url)) == expected


@pytest.mark.parametrize("wanted", [("desk", "another"), None])
async def test_a_login_that_the_relay_does_not_take_blocks_the_send(start_relay, smtp, wanted):
    relay = await start_relay(login=LOGIN)
    provider = smtp(relay.url)
    relay.login = wanted

    assert await send(provider) == CREDENTIAL


async def test_a_stopped_relay_is_an_outage_until_it_returns(relay, smtp):
    provider = smtp(relay.url)
    await send(provider)

    await relay.stop()
    assert await send(provider) == DOWN
    await relay.start()
    assert await send(provider) == ACCEPTED


@pytest.mark.parametrize("tls", [None, "starttls", "implicit"])
@pytest.mark.parametrize("noticed", [True, False])
@pytest.mark.parametrize("last_words", ["", "421 4.4.2 Idle", "451 4.4.2 Timeout waiting for data"])
async def test_an_idle_connection_that_was_closed_costs_nothing(
    start_relay, smtp, tls, noticed, last_words
):
    relay = await start_relay(tls=tls)
    provider = smtp(relay.url)
    await send(provider)

    relay.hang_up(last_words)
    if noticed:
        await eventually(lambda: not relay.sessions)

    assert await send(provider, reader(2)) == ACCEPTED
    assert len(relay.received) == 2


@pytest.mark.parametrize("step", [HANG_UP, "552 Session limit", "421 Bye", asyncio.Event().wait])
async def test_a_used_connection_that_fails_at_mail_is_replaced(relay, smtp, step):
    relay.script("MAIL", "250 Ok", step)
    provider = smtp(relay.url, timeouts=Timeouts(command=0.5))

    assert await send_all(provider, [reader(1), reader(2)]) == [ACCEPTED] * 2


async def test_a_long_idle_connection_is_not_trusted(relay, smtp):
    await send_all(smtp(relay.url, timeouts=Timeouts(idle=0)), [reader(1), reader(2)])

    assert (len(relay.received), relay.sessions_opened) == (2, 2)


async def test_closing_reports_every_reader_and_leaves_no_session(relay, smtp):
    arrived, outcomes = asyncio.Event(), {}

    async def stall():
        arrived.set()
        await asyncio.Event().wait()

    relay.script("MESSAGE", stall)
    provider = smtp(relay.url)
    await provider.encode(mail()).submit(
        [reader(1), reader(2)], lambda each, got: outcomes.update({each.delivery_id: got.verdict})
    )
    await arrived.wait()
    await provider.close()

    assert outcomes == {1: Verdict.UNKNOWN, 2: Verdict.OUTAGE}
    await eventually(lambda: not relay.sessions)


@pytest.mark.parametrize(
    ("url", "port", "encrypted"),
    [
        ("smtp://relay.example.org", 587, True),
        ("smtps://relay.example.org/", 465, True),
        ("smtp://relay.example.org:25", 25, True),
        ("smtp://localhost.example.org", 587, True),
        ("smtp://relay.example.org?tls=off", 25, False),
        ("smtp://localhost", 25, False),
        ("smtp://[::1]:1025\n", 1025, False),
    ],
)
def test_tls_is_required_except_on_loopback_or_by_request(url, port, encrypted):
    relay = parse_relay_url(url)

    assert (relay.port, relay.tls is not None) == (port, encrypted)


@pytest.mark.parametrize(
    "template",
    [
        "http://desk:{}@example.org",
        "smtp://desk:{}",
        "smtp://desk:{}/x@example.org",
        "smtp://desk:25/{}@example.org",
        "smtp://desk:25?{}@example.org",
        "smtp://desk:25#{}@example.org",
        "smtp://desk:[{}]@example.org",
        "smtp://{}@example.org",
        "smtp://desk:{}@example..org",
        "smtp://desk:{}@example.org?tls=maybe",
        "smtp://desk:{}@example.org?ca=",
        "smtp://desk:{}@example.org?ca=/no/such.pem",
        "smtp://desk:{}@example.org?helo=a%0D%0Ab",
        "smtps://desk:{}@example.org?tls=off",
    ],
)
def test_a_bad_url_is_refused_without_quoting_its_password(template):
    password = "correct-horse"

    with pytest.raises(ValueError) as raised:
        parse_relay_url(template.format(password))

    assert password not in "".join(traceback.format_exception(raised.value))


async def test_only_a_relay_that_has_just_been_fast_is_claimed_ahead_for(relay, smtp, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("newsletter_service.providers.smtp.provider.time", clock)
    provider = smtp(relay.url, connections=4)
    assert (provider.window(), provider.window_covers_unwritten) == (1, True)

    await send_all(provider, [reader(number) for number in range(10)])

    await eventually(lambda: provider.window() == 8)
    assert (len(relay.received), relay.sessions_opened) == (10, 4)
    assert not provider.window_covers_unwritten
    monkeypatch.setattr("newsletter_service.providers.smtp.provider._FAST_PACE", 10)
    assert provider.window() == 4 + 10
    clock.monotonic = lambda: 2.0
    assert (provider.window(), provider.window_covers_unwritten) == (4, True)
