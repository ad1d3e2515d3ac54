# SPDX-License-Identifier: MIT
"""Compiles a checked filter to a SQL condition. Whatever a user wrote travels as a parameter.

Every condition is true or false, never NULL, so `not` includes readers who have no value or no
contact. None is a join: a new audience or ledger has no statistics to choose a join's plan by.
"""

from collections.abc import Iterator, Sequence

from newsletter_api.fields import FieldType
from newsletter_api.filters import Operator
from newsletter_service.contacts.sql import eligibility
from newsletter_service.segments.rules import conditions
from newsletter_service.segments.rules.conditions import Comparison, Condition
from newsletter_service.segments.sql import history

_SIGNS = {
    Operator.EQ: "=",
    Operator.NE: "<>",
    Operator.LT: "<",
    Operator.LTE: "<=",
    Operator.GT: ">",
    Operator.GTE: ">=",
}
_PATTERNS = {Operator.CONTAINS: "%{}%", Operator.STARTS_WITH: "{}%", Operator.ENDS_WITH: "%{}"}
_LIKE_ESCAPES = str.maketrans({"\\": r"\\", "%": r"\%", "_": r"\_"})
_TODAY = "(now() AT TIME ZONE 'UTC')::date"
_ACTIVE_SUBSCRIPTIONS = f"{eligibility.OWN_SUBSCRIPTIONS} s WHERE s.status = 'ACTIVE'"


class Compiler:
    """Appends to `arguments`, and numbers its parameters after those that are already there."""

    def __init__(
        self, project_uid: str, arguments: list[object], reader: str, audience_ids: Sequence[int]
    ) -> None:
        self._project_uid = project_uid
        self._arguments = arguments
        self._reader = reader
        self._audience_ids = audience_ids

    def sql(self, condition: Condition, readers: str = "0") -> str:
        """`readers` is SQL for about how many it is tested on. Beside other rules, that is few."""
        match condition:
            case conditions.AllOf([only]) | conditions.AnyOf([only]):
                return self.sql(only, readers)
            case conditions.AllOf(inside):
                return f"({' AND '.join(map(self.sql, sorted(inside, key=_cost)))})"
            case conditions.AnyOf(inside):
                return f"({' OR '.join(self._alternatives(inside))})"
            case conditions.Not(negated):
                return f"(NOT {self.sql(negated, readers)})"
            case conditions.HasTag(key):
                return f"((c.tags ? {self._parameter(key, 'text')}) IS TRUE)"
            case Comparison():
                return f"(({self._comparison(condition)}) IS TRUE)"
            case conditions.InAudience(audience_id):
                audience = self._parameter(audience_id, "bigint")
                return (
                    f"EXISTS (SELECT FROM {_ACTIVE_SUBSCRIPTIONS} AND s.audience_id = {audience})"
                )
            case conditions.InLedger(kind, send_id, links):
                return history.in_ledger(
                    kind,
                    email=f"{self._reader}.email",
                    project=self._parameter(self._project_uid, "text"),
                    send=self._parameter(send_id, "int"),
                    links=None if links is None else self._parameter(links, "int[]"),
                )
            case conditions.Inactive(days):
                return history.inactive(
                    email=f"{self._reader}.email",
                    project=self._parameter(self._project_uid, "text"),
                    days=self._parameter(days, "int"),
                    readers=readers,
                )

    def _alternatives(self, inside: Sequence[Condition]) -> Iterator[str]:
        """Tags are looked for together, since each test of a contact's tags unpacks them."""
        if tags := [each.key for each in inside if isinstance(each, conditions.HasTag)]:
            yield f"((c.tags ?| {self._parameter(tags, 'text[]')}) IS TRUE)"
        others = (each for each in inside if not isinstance(each, conditions.HasTag))
        yield from map(self.sql, sorted(others, key=_cost))

    def _parameter(self, value: object, sql_type: str) -> str:
        self._arguments.append(value)
        return f"${len(self._arguments)}::{sql_type}"

    def _comparison(self, comparison: Comparison) -> str:
        if comparison.type is FieldType.TEXT:
            return self._text_comparison(comparison)
        # jsonb orders numbers as numbers, and dates are written so that they sort as text.
        stored, values = self._json_value(comparison.field), comparison.values
        match comparison.operator:
            case Operator.EXISTS:
                return f"{stored} IS NOT NULL"
            case Operator.IN:
                return f"{self._parameter(values, 'jsonb')} @> {stored}"
            case Operator.WITHIN_DAYS:
                first = f"{_TODAY} - {self._parameter(values[0], 'int')}"
                return (
                    f"{stored} BETWEEN (SELECT to_jsonb({first})) AND (SELECT to_jsonb({_TODAY}))"
                )
            case operator:
                return f"{stored} {_SIGNS[operator]} {self._parameter(values[0], 'jsonb')}"

    def _text_comparison(self, comparison: Comparison) -> str:
        stored, operator = self._text_value(comparison.field), comparison.operator
        if operator is Operator.EXISTS:
            return f"{stored} IS NOT NULL"
        wanted = [_lower(str(value)) for value in comparison.values]
        # What lower() does beyond ASCII depends on the database's locale. So it is kept to ASCII,
        # and the few other letters that could take part in a match are translated.
        stored = f'lower({stored} COLLATE "C")'
        letters = {c for c in set("".join(wanted)) if not c.isascii() and _is_small(c)}
        if small := "".join(sorted(letters)):
            capitals = self._parameter("".join(map(str.upper, small)), "text")
            stored = f"translate({stored}, {capitals}, {self._parameter(small, 'text')})"
        if operator is Operator.IN:
            return f"{stored} = ANY({self._parameter(wanted, 'text[]')})"
        if operator in _PATTERNS:
            pattern = _PATTERNS[operator].format(wanted[0].translate(_LIKE_ESCAPES))
            return f"{stored} LIKE {self._parameter(pattern, 'text')}"
        return f"{stored} {_SIGNS[operator]} {self._parameter(wanted[0], 'text')}"

    def _text_value(self, field: str) -> str:
        match field:
            case "email":
                return f"{self._reader}.email"
            case "email_domain":
                return f"split_part({self._reader}.email, '@', 2)"
            case "first_name":
                return f"nullif({self._reader}.first_name, '')"
            case "last_name":
                return f"nullif({self._reader}.last_name, '')"
        return f"(c.fields ->> {self._parameter(field, 'text')})"

    def _json_value(self, field: str) -> str:
        if field != "subscribed_at":
            return f"(c.fields -> {self._parameter(field, 'text')})"
        subscriptions = _ACTIVE_SUBSCRIPTIONS
        if self._audience_ids:
            audiences = self._parameter(self._audience_ids, "bigint[]")
            subscriptions += f" AND s.audience_id = ANY({audiences})"
        day = "(min(s.confirmed_at) AT TIME ZONE 'UTC')::date"
        return f"(SELECT to_jsonb({day}) FROM {subscriptions})"


def _lower(text: str) -> str:
    """Lower case, for the letters that have one capital and one small form."""
    return text.translate({ord(c): c.lower() for c in set(text) if c.lower().upper() == c})


def _is_small(character: str) -> bool:
    return character.islower() and _lower(character.upper()) == character


def _cost(condition: Condition) -> int:
    """Postgres stops at the first part that decides, so the parts that read no table go first."""
    match condition:
        case conditions.AllOf(inside) | conditions.AnyOf(inside):
            return max(map(_cost, inside))
        case conditions.Not(negated):
            return _cost(negated)
        case conditions.Inactive():
            return 3
        case conditions.InAudience() | Comparison(field="subscribed_at"):
            return 2
        case conditions.InLedger():
            return 1
    return 0
