# SPDX-License-Identifier: MIT
"""Reads a row's tags and fields. A bad value is reported and left out, and its row still counts."""

from functools import lru_cache
from itertools import chain, count

import orjson

from newsletter_api.fields import MAX_TEXT_LENGTH, DeclaredField, FieldType, FieldValue
from newsletter_api.importing import FIELD_PREFIX, ColumnRole, SkippedValues
from newsletter_api.validation import BadField
from newsletter_service.contacts.rules.fields import normalise
from newsletter_service.contacts.rules.tags import StoredTags, stored_tags
from newsletter_service.core.csv_files import unguard
from newsletter_service.importing.rules.columns import Columns
from newsletter_service.importing.rules.field_keys import FieldKeys
from newsletter_service.importing.rules.row import Row
from newsletter_service.importing.rules.tag_cells import split_tags
from newsletter_service.importing.rules.times import AmbiguousDate, Times
from newsletter_service.importing.rules.unread_columns import UnreadColumns
from newsletter_service.importing.rules.vocabulary import NO, NOTHING, YES, key

# A few tags each from a handful of groups make thousands of different cells.
_CACHED_CELLS = 4096
_LONGEST_CACHED_CELL = 200
_MOST_ATTRIBUTES = 1000


class DetailsReader:
    def __init__(
        self, columns: Columns, keys: FieldKeys, times: Times, unread: UnreadColumns
    ) -> None:
        self._columns, self._keys, self._times, self._unread = columns, keys, times, unread
        self._tag_columns = columns.all(ColumnRole.TAGS)
        self._attribute_columns = columns.all(ColumnRole.ATTRIBUTES)
        self._field_columns: list[tuple[int, str]] = []
        self._attributes: dict[str, DeclaredField | None] = {}
        self._cached_tags = lru_cache(_CACHED_CELLS)(_tags)
        self._cached_value = lru_cache(_CACHED_CELLS)(self._value)
        self._fields: dict[str, DeclaredField] = {}
        self._text_keys: set[str] = set()
        self.mapping: dict[str, str] = {}
        """The field of each column and attribute, as the report shows it."""
        self.over_limit: list[str] = []
        self.skipped: dict[tuple[str, str], SkippedValues] = {}
        for index in columns.for_fields():
            header = columns.header[index]
            field_key = columns.field_keys.get(index) or self._unused_key(header)
            if field := self._assign(field_key, label=header, shown=header):
                self._field_columns.append((index, field.key))
        self.indexes = self._tag_columns + self._attribute_columns
        self.indexes += [index for index, _ in self._field_columns]

    def add_to(self, row: Row, line: int, cells: list[str]) -> None:
        values: dict[str, FieldValue] = {}
        for index in self._attribute_columns:
            values |= self._read_attributes(line, index, cells[index])
        for index, field_key in self._field_columns:
            try:
                if (cell := cells[index]) and (value := self._read(field_key, cell)) is not None:
                    values[field_key] = value
            except BadField as problem:
                self._skip(line, self._columns.header[index], str(problem))
        if values:
            row["fields"] = values
            self._keys.filled.update(values)
        if tags := self._read_tags(line, cells):
            row["tags"] = tags

    def _unused_key(self, header: str) -> str:
        """A second column of the same name gets a numbered key."""
        taken = {*self._fields, *self._columns.field_keys.values()}
        stem = self._keys.key_for(header)
        numbered = (f"{stem[:58]}_{number}" for number in count(2))
        return next(each for each in chain([stem], numbered) if each not in taken)

    def _assign(self, field_key: str, label: str, shown: str) -> DeclaredField | None:
        field = self._keys.field(field_key, label)
        if field is None:
            self.over_limit.append(shown)
        else:
            self._fields[field.key] = field
            if field.type is FieldType.TEXT:
                self._text_keys.add(field.key)
            self.mapping.setdefault(shown, FIELD_PREFIX + field.key)
        return field

    def _read_tags(self, line: int, cells: list[str]) -> StoredTags:
        tags: StoredTags = {}
        for index in self._tag_columns:
            cell = cells[index]
            try:
                found = _tags(cell) if len(cell) > _LONGEST_CACHED_CELL else self._cached_tags(cell)
                tags = stored_tags([*tags.values(), *found.values()]) if tags else found
            except BadField as problem:
                self._skip(line, self._columns.header[index], str(problem))
        return tags

    def _read_attributes(self, line: int, index: int, cell: str) -> dict[str, FieldValue]:
        header, values = self._columns.header[index], {}
        try:
            attributes = {} if cell.strip().lower() in NOTHING else orjson.loads(cell)
        except orjson.JSONDecodeError:
            attributes = None
        if not isinstance(attributes, dict):
            self._skip(line, header, "must be a JSON object")
            return {}
        for name, given in attributes.items():
            field = self._attribute_field(line, index, name[:128])
            if field is None or given is None:
                continue
            try:
                text = given if isinstance(given, str) else orjson.dumps(given).decode()
                if (value := self._read(field.key, text)) is not None:
                    values[field.key] = value
            except (BadField, orjson.JSONEncodeError) as problem:
                self._skip(line, f"{header}.{name[:128]}", str(problem))
        return values

    def _attribute_field(self, line: int, index: int, name: str) -> DeclaredField | None:
        if name not in self._attributes:
            self._unread.inspect_attribute(line, index, name)
            if len(self._attributes) == _MOST_ATTRIBUTES:
                return None
            shown = f"{self._columns.header[index]}.{name}"
            label = name.replace("\0", "")
            self._attributes[name] = self._assign(self._keys.key_for(name), label, shown)
        return self._attributes[name]

    def _read(self, field_key: str, cell: str) -> FieldValue | None:
        # Most cells are plain text, which needs no more than this.
        if field_key in self._text_keys and len(cell) <= MAX_TEXT_LENGTH and _is_plain(cell):
            return cell.strip() or None
        read = self._value if len(cell) > _LONGEST_CACHED_CELL else self._cached_value
        return read(field_key, cell)

    def _value(self, field_key: str, cell: str) -> FieldValue | None:
        field, text = self._fields[field_key], unguard(cell.strip())
        if field.type is FieldType.TEXT or field.type is FieldType.CHOICE:
            return normalise(field, text)
        if text.lower() in NOTHING:
            return None
        if field.type is FieldType.BOOLEAN and key(text) in YES | NO:
            return key(text) in YES
        if field.type is FieldType.DATE:
            try:
                text = self._times.day(text).isoformat()
            except AmbiguousDate:
                raise BadField(
                    "may have its day or its month first. Say which with date_order=dmy or "
                    "date_order=mdy"
                ) from None
            except ValueError:
                pass
        return normalise(field, text)

    def _skip(self, line: int, column: str, problem: str) -> None:
        if (column, problem) not in self.skipped:
            self.skipped[column, problem] = SkippedValues(
                column=column, problem=problem, first_line=line, count=0
            )
        self.skipped[column, problem].count += 1


def _is_plain(cell: str) -> bool:
    return cell.isascii() and "'" not in cell and "\0" not in cell


def _tags(cell: str) -> StoredTags:
    return stored_tags(split_tags(unguard(cell)))
