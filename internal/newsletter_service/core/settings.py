# SPDX-License-Identifier: MIT
"""Every setting. Each is read from the environment variable of its name in capitals."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from newsletter_api.base import Address
from newsletter_api.confirming import TokenStrategy
from newsletter_api.validation import BadField, field_errors
from newsletter_service.core.errors import SetupError
from newsletter_service.core.setting_types import (
    AddressBySlug,
    BaseUrl,
    DnsServer,
    Domains,
    HttpUrl,
    IssuerUrl,
    Items,
    KeyRingSetting,
    Networks,
    Propagators,
    RateSetting,
    Retention,
    ReturnPath,
    RsaKeySetting,
    Seconds,
    SuppressingTypes,
)

LFX_FROM_ADDRESS = "newsletter@lfx.linuxfoundation.org"

Port = Annotated[int, Field(ge=1, le=65535)]
LogLevel = Annotated[
    Literal["debug", "info", "warn", "warning", "error"], BeforeValidator(str.lower)
]


def written(default: str) -> Any:
    """A default spelled as an operator would spell it."""
    return Field(default=default)


class DatabaseSettings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    database_url: str | None = None
    pghost: str | None = None
    database_pgbouncer: bool = False
    schema_bootstrap: bool = True

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first = field_errors(error)[0]
            raise SetupError(f"{first.field.upper()}: {first.message}") from None

    @model_validator(mode="after")
    def _names_a_database(self) -> Self:
        if not (self.database_url or self.pghost):
            raise BadField("is required, unless PGHOST and its kin are set", field="database_url")
        return self


class FeedbackSettings(DatabaseSettings):
    """All that `newsletter bounce` needs."""

    newsletter_secrets: KeyRingSetting
    feedback_suppress_on: SuppressingTypes = written("COMPLAINT,HARD_BOUNCE,PROVIDER_SUPPRESSION")
    soft_bounce_threshold: Annotated[int, Field(ge=1)] | None = None


class Settings(FeedbackSettings):
    host: str = "127.0.0.1"
    port: Port = 8080
    log_level: LogLevel = "info"
    database_connections: Annotated[int, Field(ge=2)] = 8
    max_requests: Annotated[int, Field(ge=1)] = 512
    template_sets_dir: Path | None = None
    retention: Retention | None = None

    metrics_port: Port | None = None
    otel_service_name: str | None = None
    otel_service_version: str | None = None
    otel_traces_exporter: Literal["otlp", "none"] | None = None
    otel_metrics_exporter: Literal["otlp", "none"] | None = None
    otel_exporter_otlp_protocol: Literal["grpc", "http", "http/protobuf"] = "grpc"
    otel_exporter_otlp_endpoint: str | None = None
    otel_exporter_otlp_traces_endpoint: str | None = None
    otel_exporter_otlp_metrics_endpoint: str | None = None
    otel_exporter_otlp_insecure: bool = False
    otel_traces_sample_ratio: Annotated[float, Field(ge=0, le=1)] = 1
    otel_propagators: Propagators = written("tracecontext,baggage")

    newsletter_public_base_url: BaseUrl | None = None
    lfx_self_serve_base_url: BaseUrl = "https://app.lfx.dev"
    lfx_environment: str = ""
    lfx_mode: bool | None = None

    console: bool | None = None
    session_lifetime: Annotated[Seconds, Field(ge=60, le=400 * 86400)] = written("336h")
    sign_in_rate: RateSetting = written("5/30m")
    sign_in_client_rate: RateSetting = written("100/h")
    oidc_issuer_url: IssuerUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = None
    oidc_name: str | None = None
    require_user_auth: bool = True
    jwks_url: HttpUrl | None = None
    jwt_issuer: str = "heimdall"
    jwt_audience: str | None = None

    nats_url: str | None = None
    nats_timeout: Seconds = written("10s")
    nats_max_reconnect: Annotated[int, Field(ge=-1)] = -1
    nats_reconnect_wait: Seconds = written("2s")

    query_service_url: BaseUrl | None = None
    m2m_auth_domain: IssuerUrl | None = None
    m2m_auth_audience: str | None = None
    m2m_auth_client_id: str | None = None
    m2m_auth_private_key: RsaKeySetting | None = None

    send_fanout_enabled: bool = True
    send_concurrency: Annotated[int, Field(ge=1, le=10_000)] = 512
    send_rate: Annotated[RateSetting | None, NoDecode] = None
    send_lease: Annotated[Seconds, Field(ge=1)] = written("30s")
    test_send_rate: RateSetting = written("20/h")

    newsletter_unsubscribe_secret: str | None = None
    trusted_proxies: Networks = written("")
    signup_rate: RateSetting = written("5/h")
    signup_client_rate: RateSetting = written("100/h")
    confirmation_resend_rate: RateSetting = written("3/10m")
    confirmation_mail_rate: RateSetting = written("5/d")
    confirmation_lifetime: Annotated[Seconds, Field(le=1e9)] = written("24h")
    confirmation_retention: Annotated[Seconds, Field(le=1e9)] = written("168h")
    confirmation_strategy: TokenStrategy = TokenStrategy.RETAIN_PREVIOUS_UNTIL_EXPIRY
    confirmation_max_active_tokens: Annotated[int, Field(ge=1, le=100)] = 2
    captcha_provider: Literal["turnstile", "hcaptcha"] | None = None
    captcha_site_key: str | None = None
    captcha_secret: str | None = None
    captcha_verify_url: HttpUrl | None = None

    email_provider: Literal["email-service", "smtp", "sendgrid", "resend"] = "email-service"
    email_from_address: Address | None = None
    email_from_address_overrides: AddressBySlug = written("")
    email_reply_to_allowed_domains: Domains = written("linuxfoundation.org")
    email_service_timeout: Seconds = written("40s")
    smtp_url: str | None = None
    smtp_connections: Annotated[int, Field(ge=1, le=256)] | None = None
    smtp_return_path: ReturnPath | None = None
    sendgrid_api_key: str | None = None
    resend_api_key: str | None = None
    resend_base_url: BaseUrl = "https://api.resend.com"

    resend_webhook_secret: str | None = None
    sendgrid_webhook_public_key: str | None = None
    ses_topic_arns: Items = written("")

    bounce_imap_url: str | None = None
    bounce_imap_interval: Annotated[Seconds, Field(le=86_400)] = written("1m")
    bounce_oauth_token_url: IssuerUrl | None = None
    bounce_oauth_client_id: str | None = None
    bounce_oauth_client_secret: str | None = None
    bounce_oauth_refresh_token: str | None = None
    bounce_oauth_scope: str | None = None

    doctor_dkim_selectors: Domains = written("")
    doctor_dns_server: Annotated[DnsServer | None, NoDecode] = None

    webhook_allowed_networks: Networks = written("")

    @property
    def public_base_url(self) -> str:
        return self.newsletter_public_base_url or f"http://localhost:{self.port}"

    @property
    def in_lfx(self) -> bool:
        """NATS alone says nothing, since an app may use it only to call this service."""
        if self.lfx_mode is not None:
            return self.lfx_mode
        return bool(self.nats_url and (self.jwks_url or self.email_provider == "email-service"))

    @property
    def serves_console(self) -> bool:
        """By default, only where no gateway is the way in."""
        return self.jwks_url is None if self.console is None else self.console

    @property
    def from_address(self) -> str | None:
        """Only an LFX deployment may fall back on LFX's address."""
        return self.email_from_address or (LFX_FROM_ADDRESS if self.in_lfx else None)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        needed = {"jwt_audience": "JWKS_URL is set"} if self.jwks_url else {}
        if self.lfx_mode:
            needed["nats_url"] = "LFX_MODE is true"
        if self.send_fanout_enabled:
            provider = self.email_provider
            setting = {
                "email-service": "nats_url",
                "smtp": "smtp_url",
                "sendgrid": "sendgrid_api_key",
                "resend": "resend_api_key",
            }[provider]
            needed[setting] = f"EMAIL_PROVIDER is {provider}"
            needed["newsletter_public_base_url"] = "mail is sent, since its links start with it"
        if self.query_service_url:
            machine = [name for name in type(self).model_fields if name.startswith("m2m_")]
            needed |= dict.fromkeys(["nats_url", *machine], "QUERY_SERVICE_URL is set")
        if self.captcha_provider or self.captcha_site_key or self.captcha_secret:
            captcha = "captcha_provider", "captcha_site_key", "captcha_secret"
            needed |= dict.fromkeys(captcha, "another CAPTCHA setting is set")
        if self.oidc_issuer_url or self.oidc_client_id or self.oidc_client_secret:
            oidc = "oidc_issuer_url", "oidc_client_id", "newsletter_public_base_url"
            needed |= dict.fromkeys(oidc, "an OIDC setting is set")
        if any(value for name, value in self if name.startswith("bounce_oauth_")):
            oauth = "bounce_imap_url", "bounce_oauth_token_url", "bounce_oauth_client_id"
            needed |= dict.fromkeys(oauth, "a BOUNCE_OAUTH_ setting is set")
        for name, condition in needed.items():
            if not getattr(self, name):
                raise BadField(f"is required when {condition}", field=name)
        local = self.lfx_environment.lower() in ("local", "dev", "development")
        if not (self.require_user_auth or local):
            raise BadField(
                "may be false only if LFX_ENVIRONMENT is local or dev", field="require_user_auth"
            )
        return self
