# SPDX-License-Identifier: MIT
"""Puts the features together. Each wires itself; this says only in what order."""

from newsletter_service.analytics import wiring as analytics
from newsletter_service.archive import wiring as archive
from newsletter_service.bulk import wiring as bulk
from newsletter_service.consent import wiring as consent
from newsletter_service.contacts import wiring as contacts
from newsletter_service.core.background import Worker, every
from newsletter_service.core.limits.limiter import Limiter
from newsletter_service.core.watchdog import Watchdog
from newsletter_service.core.wiring import Resources, Service
from newsletter_service.delivery import wiring as delivery
from newsletter_service.delivery.rules.provider import MailProvider
from newsletter_service.delivery.use_cases import vitals
from newsletter_service.delivery.use_cases.dispatcher import Dispatcher
from newsletter_service.doctor import wiring as doctor
from newsletter_service.events import wiring as events
from newsletter_service.feedback import wiring as feedback
from newsletter_service.images import wiring as images
from newsletter_service.importing import wiring as importing
from newsletter_service.newsletters import wiring as newsletters
from newsletter_service.privacy import wiring as privacy
from newsletter_service.projects import wiring as projects
from newsletter_service.retention import wiring as retention
from newsletter_service.search import wiring as search
from newsletter_service.segments import wiring as segments
from newsletter_service.server.garbage import collect_garbage
from newsletter_service.sign_in import wiring as sign_in
from newsletter_service.subject_tests import wiring as subject_tests
from newsletter_service.webhooks import wiring as webhooks
from newsletter_service.welcome import wiring as welcome


def wire_features(service: Service, resources: Resources, provider: MailProvider) -> Dispatcher:
    projects.wire(service, resources)
    webhooks.wire(service, resources, events.wire(service, resources))
    contacts.wire(service, resources)
    segments.wire(service, resources)
    link_repair = analytics.wire(service, resources)
    publish = archive.wire(service, resources, link_repair)
    pictures = images.wire(service, resources)
    importing.wire(service, resources)
    privacy.wire(service, resources)
    search.wire(service, resources)
    bulk.wire(service, resources)
    doctor.wire(service, resources)
    retention.wire(service, resources)
    on_bounces = feedback.wire(service, resources, provider.name)
    mail = delivery.wire(service, resources, provider, on_bounces)
    authoring = newsletters.wire(service, resources, mail, pictures, publish)
    subject_tests.wire(service, resources, mail, authoring)
    enrol = welcome.wire(service, resources, mail, authoring)
    consent.wire(service, resources, mail, enrol)
    sign_in.wire(service, resources, mail)
    service.workers.append(every(600, Limiter(resources.worker_db, resources.keys).clean_up))
    return mail.dispatcher


def watchers(resources: Resources, dispatcher: Dispatcher | None, measured: bool) -> list[Worker]:
    """Workers that run in every role, from before the first request until after the last."""
    pools = {
        "authors": resources.authors_db,
        "readers": resources.readers_db,
        "unsubscribes": resources.unsubscribes_db,
    }
    watchdog = Watchdog(resources.probe_db, list(pools.values()))
    workers = [every(1, watchdog.check), collect_garbage]
    if measured:
        vitals.watch_pools(pools | {"worker": resources.worker_db}, watchdog)
        workers.append(vitals.watch_backlog(resources.worker_db))
        if dispatcher:
            vitals.watch_dispatcher(dispatcher)
    return workers
