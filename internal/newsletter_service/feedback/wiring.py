# SPDX-License-Identifier: MIT
"""Wires providers' feedback into the service."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import httpx

from newsletter_service.core.background import Worker, every
from newsletter_service.core.bounce_ids import BounceIds
from newsletter_service.core.errors import SetupError
from newsletter_service.core.settings import Settings
from newsletter_service.core.wiring import Resources, Service
from newsletter_service.delivery.use_cases.recorder import OnBounces
from newsletter_service.feedback.adapters.email_service import EmailRecords
from newsletter_service.feedback.adapters.imap_login import ImapLogin, imap_login
from newsletter_service.feedback.adapters.resend import ResendWebhook
from newsletter_service.feedback.adapters.sendgrid import SendGridWebhook
from newsletter_service.feedback.adapters.ses import SesWebhook
from newsletter_service.feedback.routes.webhooks import WebhookRoutes
from newsletter_service.feedback.rules.feedback import Webhook
from newsletter_service.feedback.use_cases.feedback import Feedback
from newsletter_service.feedback.use_cases.pushes import Pushes
from newsletter_service.feedback.use_cases.suppressions import Suppressions
from newsletter_service.feedback.use_cases.sync import Sync


def wire(service: Service, resources: Resources, provider_name: str) -> OnBounces:
    """Returns what the dispatcher calls when a relay bounces a message at once."""
    for_requests = Feedback.configured(resources.readers_db, resources.settings)
    in_background = Feedback.configured(resources.worker_db, resources.settings)
    webhooks = configured_webhooks(resources.settings, resources.http)
    service.handlers += [for_requests, WebhookRoutes(for_requests, webhooks)]
    service.handlers.append(Suppressions(resources.authors_db))
    service.workers.append(every(0.5, in_background.take_early))
    if resources.bus and provider_name == EmailRecords.provider:
        records = EmailRecords(resources.bus)
        sync = Sync(resources.worker_db, records, in_background)
        service.workers += [sync.run, Pushes(records, for_requests).run]
    if login := imap_login(resources.settings, resources.http):
        service.workers.append(_mailbox_reader(login, resources, in_background))
    return in_background.take_refusals


def _mailbox_reader(login: ImapLogin, resources: Resources, feedback: Feedback) -> Worker:
    from newsletter_service.feedback.adapters.imap import ImapMailbox
    from newsletter_service.feedback.use_cases.bounce_mail import BounceMail
    from newsletter_service.feedback.use_cases.mailbox_reader import MailboxReader

    db, interval = resources.worker_db, timedelta(seconds=resources.settings.bounce_imap_interval)
    bounces = BounceMail(db, feedback)
    return MailboxReader(db, ImapMailbox(login), BounceIds(resources.keys), bounces, interval).run


def configured_webhooks(settings: Settings, http: httpx.AsyncClient) -> dict[str, Webhook]:
    known: list[tuple[str, str, Callable[[Any], Webhook]]] = [
        ("resend", "resend_webhook_secret", ResendWebhook),
        ("sendgrid", "sendgrid_webhook_public_key", SendGridWebhook),
        ("ses", "ses_topic_arns", lambda arns: SesWebhook(arns, http)),
    ]
    webhooks = {}
    for provider, setting, build in known:
        if value := getattr(settings, setting):
            try:
                webhooks[provider] = build(value)
            except ValueError as error:
                raise SetupError(f"{setting.upper()}: {error}") from None
    return webhooks
