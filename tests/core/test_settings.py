# SPDX-License-Identifier: MIT
from pathlib import Path

import pytest

from newsletter_service.core.errors import SetupError
from newsletter_service.core.limits.rate import Rate
from newsletter_service.core.settings import Settings

SECRET = "s" * 32
ENOUGH = {
    "DATABASE_URL": "postgresql://localhost/newsletter",
    "NATS_URL": "nats://localhost",
    "NEWSLETTER_SECRETS": f"1:{SECRET}",
    "NEWSLETTER_PUBLIC_BASE_URL": "https://news.example.org/",
}


@pytest.fixture
def load(monkeypatch):
    def load(**given):
        monkeypatch.setattr("os.environ", ENOUGH | given)
        return Settings.load()

    return load


def test_the_defaults(load):
    settings = load()

    assert (settings.host, settings.port, settings.require_user_auth) == ("127.0.0.1", 8080, True)
    assert (settings.send_concurrency, settings.send_rate, settings.send_lease) == (512, None, 30)
    assert (settings.nats_timeout, settings.email_service_timeout) == (10, 40)
    assert settings.public_base_url == "https://news.example.org"
    assert settings.from_address == "newsletter@lfx.linuxfoundation.org"


def test_values_are_spelled_as_for_the_go_service(load):
    settings = load(
        SEND_LEASE="1h30m",
        NATS_TIMEOUT="1.5s",
        NATS_RECONNECT_WAIT="250ms",
        SEND_RATE="500/h",
        LOG_LEVEL="WARN",
        EMAIL_FROM_ADDRESS_OVERRIDES="Alpha=a@example.org, beta = b@example.org",
    )

    assert (settings.send_lease, settings.nats_timeout) == (5400, 1.5)
    assert (settings.nats_reconnect_wait, settings.send_rate) == (0.25, Rate(500, 3600))
    assert settings.email_from_address_overrides == {
        "alpha": "a@example.org",
        "beta": "b@example.org",
    }


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("DATABASE_URL", {"DATABASE_URL": ""}),
        ("NEWSLETTER_SECRETS", {"NEWSLETTER_SECRETS": ""}),
        ("NEWSLETTER_SECRETS", {"NEWSLETTER_SECRETS": SECRET}),
        ("NEWSLETTER_SECRETS", {"NEWSLETTER_SECRETS": "1:short"}),
        ("NEWSLETTER_SECRETS", {"NEWSLETTER_SECRETS": f"1:{SECRET},1:{SECRET}"}),
        ("NEWSLETTER_PUBLIC_BASE_URL", {"NEWSLETTER_PUBLIC_BASE_URL": ""}),
        ("NEWSLETTER_PUBLIC_BASE_URL", {"NEWSLETTER_PUBLIC_BASE_URL": "news.example.org"}),
        ("PORT", {"PORT": "http"}),
        ("SMTP_RETURN_PATH", {"SMTP_RETURN_PATH": "bounces{id}@example.org"}),
        ("BOUNCE_IMAP_URL", {"BOUNCE_OAUTH_CLIENT_SECRET": SECRET}),
        ("BOUNCE_OAUTH_TOKEN_URL", {"BOUNCE_OAUTH_TOKEN_URL": "http://auth.example.org/token"}),
        ("DOCTOR_DNS_SERVER", {"DOCTOR_DNS_SERVER": "dns.example.org:53"}),
        ("SEND_LEASE", {"SEND_LEASE": "30"}),
        ("SEND_RATE", {"SEND_RATE": "14"}),
        ("SEND_RATE", {"SEND_RATE": "0/s"}),
        ("SEND_CONCURRENCY", {"SEND_CONCURRENCY": "0"}),
        ("EMAIL_PROVIDER", {"EMAIL_PROVIDER": "pigeon"}),
        ("SMTP_URL", {"EMAIL_PROVIDER": "smtp"}),
        ("SENDGRID_API_KEY", {"EMAIL_PROVIDER": "sendgrid"}),
        ("RESEND_API_KEY", {"EMAIL_PROVIDER": "resend"}),
        ("NATS_URL", {"NATS_URL": ""}),
        ("JWT_AUDIENCE", {"JWKS_URL": "http://gateway.example.org/jwks"}),
        ("M2M_AUTH_DOMAIN", {"QUERY_SERVICE_URL": "https://lfx-api.example.org"}),
        ("M2M_AUTH_DOMAIN", {"M2M_AUTH_DOMAIN": "http://auth.example.org"}),
        ("M2M_AUTH_PRIVATE_KEY", {"M2M_AUTH_PRIVATE_KEY": SECRET}),
        ("REQUIRE_USER_AUTH", {"REQUIRE_USER_AUTH": "false"}),
        ("REQUIRE_USER_AUTH", {"REQUIRE_USER_AUTH": "false", "LFX_ENVIRONMENT": "production"}),
        ("EMAIL_FROM_ADDRESS_OVERRIDES", {"EMAIL_FROM_ADDRESS_OVERRIDES": "alpha"}),
    ],
)
def test_a_bad_setting_is_named_in_one_line_without_its_value(load, name, given):
    with pytest.raises(SetupError) as refusal:
        load(**given)

    assert str(refusal.value).startswith(f"{name}: ")
    assert "\n" not in str(refusal.value)
    assert SECRET not in str(refusal.value)


def test_every_setting_is_documented():
    docs = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    # OpenTelemetry documents its own.
    names = [name.upper() for name in Settings.model_fields if not name.startswith("otel_")]

    assert [name for name in names if f"`{name}" not in docs] == []


SMTP = {"EMAIL_PROVIDER": "smtp", "SMTP_URL": "smtp://localhost"}
GATEWAY = {"JWKS_URL": "https://gateway.example.org/keys", "JWT_AUDIENCE": "newsletter"}


@pytest.mark.parametrize(
    ("given", "in_lfx"),
    [
        ({}, True),
        (SMTP, False),
        (SMTP | GATEWAY, True),
        (SMTP | GATEWAY | {"NATS_URL": ""}, False),
        (SMTP | {"LFX_MODE": "true"}, True),
        ({"LFX_MODE": "false"}, False),
    ],
)
def test_only_an_install_within_lfx_falls_back_on_its_sender(load, given, in_lfx):
    settings = load(**given)

    assert (settings.in_lfx, settings.from_address is not None) == (in_lfx, in_lfx)
