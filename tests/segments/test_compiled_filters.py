# SPDX-License-Identifier: MIT
"""The compiled SQL picks the same readers as a plain reading of random rules."""

import operator
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from newsletter_api.filters import Kind, Operator, check_shape, kind_of, walk
from newsletter_service.segments.sql import filters
from support.database import open_database

NOW = datetime.now(UTC)
TAGS = ["VIP", "vip", "Straße", "STRASSE", "it's", "50%", "late riser"]
TEXTS = [
    "DE",
    "de",
    "Köln",
    "KÖLN",
    "a_b",
    "a%b",
    "axb",
    "a\\b",
    "O'Neil",
    "Москва",
    "МОСКВА",
    "$1",
]
DAYS = [(NOW - timedelta(days=n)).date().isoformat() for n in (-5, 3, 20, 200, 900)]
VALUES = {
    "city": TEXTS,
    "score": [-1, 0, 2, 2.5, 10, 100],
    "born": DAYS,
    "member": [True, False],
    "tier": ["Gold", "Silver"],
}
TYPES = {"city": "text", "score": "number", "born": "date", "member": "boolean", "tier": "choice"}
DOMAINS = ["example.org", "mail.example.org", "example.com"]
LINKS = ["https://example.org/a", "https://example.org/b", "https://example.org/a"]
STATES = ["accepted"] * 6 + ["unknown", "queued", "in_flight", "failed", "skipped"]
BOUNCES = [None] * 12 + ["soft", "soft, then delivered", "delivered, then hard"]
OPEN = -1


def ago(days):
    return NOW - timedelta(days=days)


@dataclass
class Reader:
    email: str
    first_name: str
    last_name: str
    has_contact: bool
    tags: list = field(default_factory=list)
    fields: dict = field(default_factory=dict)
    active_since: dict = field(default_factory=dict)
    former: list = field(default_factory=list)
    """Each an address, and when they left it."""


@dataclass
class Row:
    email: str
    state: str
    bounce: str | None
    hits: list
    """Each a link, whether a machine fetched it, and when."""


@dataclass
class Send:
    id: str
    started_at: datetime
    tracked: bool
    rows: list


class Project:
    """Random readers and their mail, in the database and in plain objects."""

    def __init__(self, seed):
        self.random, self.uid = random.Random(seed), str(uuid4())
        self.readers = [self._reader(n) for n in range(60)]
        self.sends = [self._send(days) for days in (400, 300, 100, 40, 10, 2)]
        self.segments = {}
        for key in ("first", "second"):
            self.segments[key] = self.rule(depth=2)

    def _reader(self, n):
        pick, some = self.random.choice, self._some
        names = pick([*TEXTS, ""]), pick([*TEXTS, ""])
        reader = Reader(f"r{n}@{pick(DOMAINS)}", *names, has_contact=n % 6 > 0)
        if reader.has_contact:
            reader.tags = some(TAGS)
            reader.fields = {key: pick(VALUES[key]) for key in some(VALUES)}
            reader.active_since = {key: ago(pick([3, 20, 200])) for key in some("ab")}
            # The second is an address that another reader has taken since.
            former = some([f"old{n}@example.org", f"r{n - 1}@example.org"])
            reader.former = [(email, ago(pick([350, 50, 1]))) for email in former]
        return reader

    def _send(self, days):
        pick = self.random.choice
        emails = {r.email for r in self.readers} | {e for r in self.readers for e, _ in r.former}
        hits = [
            (link, machine, ago(days * share))
            for link in (OPEN, 0, 1, 2)
            for machine in (True, False)
            for share in (0.99, 0.1)
        ]
        rows = [
            Row(email, pick(STATES), pick(BOUNCES), self._some(hits, 0.04))
            for email in self._some(sorted(emails), 0.7)
        ]
        return Send(str(uuid4()), ago(days), days != 100, rows)

    def _some(self, items, share=0.5):
        return [item for item in items if self.random.random() < share]

    def rule(self, depth=4):
        pick = self.random.choice
        if depth > 1 and self.random.random() < 0.6:
            kind = pick(["all", "any", "not"])
            inside = [self.rule(depth - 1) for _ in range(pick([1, 2, 3]))]
            return {kind: inside[0] if kind == "not" else inside}
        tracked = pick([send.id for send in self.sends if send.tracked])
        return pick(
            [
                {"tag": pick([*TAGS, "unused"])},
                *(self._comparison() for _ in range(6)),
                {"audience": pick("ab")},
                {"received": pick(self.sends).id},
                {pick(["opened", "clicked", "ignored"]): tracked},
                {"clicked": tracked, "link": pick(LINKS)},
                {"inactive_days": pick([5, 25, 70, 365])},
                *({"segment": key} for key in self._some(self.segments)),
            ]
        )

    def _comparison(self):
        pick = self.random.choice
        values = VALUES | {
            "email": [reader.email.upper() for reader in self.readers],
            "email_domain": DOMAINS,
            "first_name": TEXTS,
            "last_name": TEXTS,
            "subscribed_at": DAYS,
        }
        key = pick(list(values))
        kind = TYPES.get(key, "date" if key == "subscribed_at" else "text")
        parts, order = ["contains", "starts_with", "ends_with"], ["lt", "lte", "gt", "gte"]
        more = {"text": parts, "number": order, "date": [*order, "within_days"]}
        op = pick(["exists", "eq", "ne", "in", *more.get(kind, [])])
        value = pick(values[key])
        if op == "exists":
            return {"field": key, "op": op}
        if op in parts:
            value = pick([value[:2], value[1:3], value[-2:]])
        elif op == "in":
            value = [value, pick(values[key])]
        elif op == "within_days":
            value = pick([10, 100])
        return {"field": key, "op": op, "value": value}

    async def store(self, conn):
        for key, kind in TYPES.items():
            choices = VALUES[key] if kind == "choice" else []
            await self._insert(conn, "fields", key=key, type=kind, label=key, choices=choices)
        for key, rule in self.segments.items():
            await self._insert(conn, "segments", key=key, name=key, filter=rule)
        audiences = {k: (await self._insert(conn, "audiences", key=k, name=k))["id"] for k in "ab"}
        for reader in self.readers:
            if reader.has_contact:
                await self._store_contact(conn, reader, audiences)
        for send in self.sends:
            await self._store_send(conn, send)

    async def _store_contact(self, conn, reader, audiences):
        contact = await self._insert(
            conn,
            "contacts",
            email=reader.email,
            tags={tag.casefold(): tag for tag in reader.tags},
            fields=reader.fields,
        )
        for key, audience_id in audiences.items():
            since = reader.active_since.get(key)
            await insert(
                conn,
                "subscriptions",
                contact_id=contact["id"],
                audience_id=audience_id,
                status="ACTIVE" if since else "UNSUBSCRIBED",
                confirmed_at=since or ago(900),
                unsubscribed_at=None if since else NOW,
            )
        for email, at in reader.former:
            await self._insert(
                conn, "former_addresses", contact_id=contact["id"], email=email, changed_at=at
            )

    async def _store_send(self, conn, send):
        texts = dict.fromkeys(("subject", "body_html", "ed_reply_email", "created_by"), "x")
        await self._insert(conn, "newsletters", id=send.id, committee_uids=[], **texts)
        stored = await self._insert(
            conn,
            "sends",
            kind="newsletter",
            newsletter_id=send.id,
            started_at=send.started_at,
            tracks_opens=send.tracked,
            links=[{"label": url, "target": [url]} for url in LINKS],
            open=False,
            sync_at=None,
        )
        for row_id, row in enumerate(send.rows, stored["id"] << 32):
            await insert(
                conn,
                "deliveries",
                id=row_id,
                email=row.email,
                state=row.state,
                bounced_at=row.bounce and NOW,
                hard_bounce=row.bounce and "hard" in row.bounce,
                delivered_at=NOW if "delivered" in str(row.bounce) else None,
            )
            await conn.executemany(
                """INSERT INTO mailing.hits (send_id, reader, link, machine, at)
                   VALUES ($1::bigint >> 32, sha256(int8send($1)), $2, $3, $4)""",
                [(row_id, *hit) for hit in row.hits],
            )

    async def _insert(self, conn, table, **columns):
        return await insert(conn, table, project_uid=self.uid, **columns)

    def matches(self, rule, reader):
        kind = kind_of(rule)
        value = rule[kind]
        match kind:
            case "all":
                return all(self.matches(each, reader) for each in value)
            case "any":
                return any(self.matches(each, reader) for each in value)
            case "not":
                return not self.matches(value, reader)
            case "segment":
                return self.matches(self.segments[value], reader)
            case "tag":
                return value.casefold() in map(str.casefold, reader.tags)
            case "audience":
                return value in reader.active_since
            case "field":
                return compares(value_of(reader, value), rule["op"], rule.get("value"))
            case "inactive_days":
                return self._is_inactive(reader, ago(value))
        [send] = [send for send in self.sends if send.id == value]
        return any(row_matches(rule, row) for row in rows_of(reader, send))

    def _is_inactive(self, reader, since):
        rows = [(send, row) for send in self.sends for row in rows_of(reader, send)]
        mailed = [send.started_at for send, row in rows if send.tracked and arrived(row)]
        return (
            any(at < since for at in mailed)
            and any(at >= since for at in mailed)
            and not any(at >= since for _, row in rows for at in signs(row))
        )


async def insert(conn, table, **columns):
    numbers = ", ".join(f"${n + 1}" for n in range(len(columns)))
    query = f"INSERT INTO mailing.{table} ({', '.join(columns)}) VALUES ({numbers}) RETURNING *"
    return await conn.fetchrow(query, *columns.values())


def rows_of(reader, send):
    theirs = {reader.email} | {email for email, left in reader.former if left > send.started_at}
    return [row for row in send.rows if row.email in theirs]


def arrived(row):
    return row.state == "accepted" and row.bounce in (None, "soft, then delivered")


def signs(row):
    return [at for link, machine, at in row.hits if link == OPEN or not machine]


def row_matches(rule, row):
    by_person = [link for link, machine, _ in row.hits if not machine]
    clicked = [LINKS[link] for link in by_person if link != OPEN]
    return {
        "received": row.state not in ("failed", "skipped"),
        "ignored": arrived(row) and not signs(row),
        "opened": bool(by_person),
        "clicked": rule["link"] in clicked if "link" in rule else bool(clicked),
    }[kind_of(rule)]


def value_of(reader, key):
    since = min(reader.active_since.values(), default=None)
    built_in = {
        "email": reader.email,
        "email_domain": reader.email.partition("@")[2],
        "first_name": reader.first_name or None,
        "last_name": reader.last_name or None,
        "subscribed_at": since and since.date().isoformat(),
    }
    return (built_in | reader.fields).get(key)


def compares(held, op, wanted):
    def lower(value):
        return value.lower() if isinstance(value, str) else value

    if held is None or op == "exists":
        return held is not None
    if op == "in":
        return lower(held) in map(lower, wanted)
    if op == "within_days":
        return ago(wanted).date().isoformat() <= held <= NOW.date().isoformat()
    others = {
        "lte": operator.le,
        "gte": operator.ge,
        "starts_with": str.startswith,
        "ends_with": str.endswith,
    }
    return (others.get(op) or getattr(operator, op))(lower(held), lower(wanted))


async def selected(conn, project, rule, readers="0"):
    checked = await filters.check(conn, project.uid, check_shape(rule))
    columns = zip(*((r.email, r.first_name, r.last_name) for r in project.readers), strict=True)
    arguments = [project.uid, *columns]
    rows = await conn.fetch(
        f"""
        SELECT m.email
        FROM unnest($2::text[], $3::text[], $4::text[]) AS m (email, first_name, last_name)
        LEFT JOIN mailing.contacts c ON c.email = m.email AND c.project_uid = $1
        WHERE {checked.condition(arguments, reader="m", readers=readers)}
        """,
        *arguments,
    )
    return {row["email"] for row in rows}


@pytest.mark.parametrize("seed", [1, 2])
async def test_sql_agrees_with_a_plain_reading_of_random_rules(world, seed):
    project, neighbour, telling = Project(seed), Project(seed + 100), Counter()
    unmoved = 0
    async with open_database(world.database_url, 1) as db, db.connection() as conn:
        # Rolled back, since the service would take the made-up sends for its own.
        transaction = conn.transaction()
        await transaction.start()
        await project.store(conn)
        await neighbour.store(conn)
        for _ in range(300):
            rule = project.rule()
            expected = {r.email for r in project.readers if project.matches(rule, r)}

            assert await selected(conn, project, rule) == expected, rule

            if 0 < len(expected) < len(project.readers):
                telling.update(each.get("op") or kind_of(each) for each in walk(rule))
        for days in (5, 25, 70, 365):
            rule = {"inactive_days": days}
            expected = {r.email for r in project.readers if project.matches(rule, r)}
            unmoved += sum(r.email in expected and not r.former for r in project.readers)

            assert await selected(conn, project, rule, readers="1000000") == expected, rule
        await transaction.rollback()

    assert unmoved, "the way that is taken for many readers picked nobody"
    assert set(telling) == {*Kind, *Operator} - {"field"}
