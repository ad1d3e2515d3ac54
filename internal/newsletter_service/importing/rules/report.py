# SPDX-License-Identifier: MIT
"""Counts an import's rows, and keeps each refusal in a few bytes until it is written out."""

import asyncio
from array import array
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from typing import NamedTuple

from newsletter_api.import_steps import ImportResult, RefusedExample, RefusedRows
from newsletter_api.importing import ImportCounts, ImportReport, RefusalReason
from newsletter_service.core.streams import Stream, json_stream
from newsletter_service.importing.rules.columns import Columns
from newsletter_service.importing.rules.details import DetailsReader
from newsletter_service.importing.rules.rows import Refused

ADVICE = {
    RefusalReason.NO_ADDRESS: "the row has no address",
    RefusalReason.INVALID_ADDRESS: "the cell does not hold one email address",
    RefusalReason.TOO_MANY_CELLS: "the row has more cells than the header. Put quotes around a "
    "cell that holds the delimiter",
    RefusalReason.CUT_SHORT: "the row ends before it says whether they left. Download the file "
    "again",
    RefusalReason.UNKNOWN_STATUS: "the cell does not say whether to mail them. Write active, "
    "pending, unsubscribed or suppressed as a status, and yes or no elsewhere",
    RefusalReason.INVALID_TIME: "the cell does not hold a time in the past, such as "
    "2024-05-06 07:08:09",
    RefusalReason.NO_CONFIRMATION_TIME: "the file does not say when they confirmed. Attest a time "
    "with confirmed_at=2024-05-06T00:00:00Z, or name a column with confirmed_column=HEADER",
}
_EXPLANATIONS = {
    "stayed_out": "they unsubscribed from this audience, opted out of the project, or are "
    "suppressed",
    "left_another_audience": "they left another audience of this project, and their row has no "
    "confirmation time of its own that is later. If this list's consent stands apart from the "
    "others', attest that with separate_consent=true",
    "deactivated": "their subscription was deactivated, which only bulk-reactivate undoes",
    "never_subscribed": "the file, or its name, says that they never subscribed",
    "erased": "they were erased, and no import brings them back",
}
_BATCH = 2000
_EXAMPLES = 10
_LONGEST_EXAMPLE = 100


class _Cause(NamedTuple):
    reason: RefusalReason
    column: str | None
    sheet: str | None


class ReportBuilder:
    def __init__(self) -> None:
        self._lines, self._causes = array("I"), array("I")
        self._cause_numbers: dict[_Cause, int] = {}
        self._report = ImportReport(
            dry_run=False,
            rows=0,
            counts=ImportCounts(),
            columns={},
            ignored_columns=[],
            advice={},
            refusals=[],
        )
        self._first_lines: dict[_Cause, int] = {}
        self._new_labels: list[str] = []
        self.examples: list[RefusedExample] = []
        self.accepted = 0
        self.never_subscribed = 0

    def refuse(
        self, line: int, cells: list[str], refused: Refused, columns: Columns, sheet: str | None
    ) -> None:
        column = None if refused.column is None else columns.header[refused.column]
        numbers = self._cause_numbers
        self._lines.append(line)
        cause = _Cause(refused.reason, column, sheet)
        self._causes.append(numbers.setdefault(cause, len(numbers)))
        self._first_lines.setdefault(cause, line)
        if len(self.examples) < _EXAMPLES:
            at_fault = "" if refused.column is None else cells[refused.column].strip()
            text = (at_fault or ", ".join(filter(None, cells)))[:_LONGEST_EXAMPLE]
            example = RefusedExample(line=line, sheet=sheet, reason=refused.reason, text=text)
            self.examples.append(example)

    def add_table(self, sheet: str | None, columns: Columns, details: DetailsReader) -> None:
        report = self._report
        used = columns.used() | details.mapping
        report.columns |= {name: used[name] for name in used if name not in details.over_limit}
        ignored = report.ignored_columns + columns.ignored() + details.over_limit
        report.ignored_columns = list(dict.fromkeys(ignored))
        over_limit = report.columns_over_limit + details.over_limit
        report.columns_over_limit = list(dict.fromkeys(over_limit))
        for skipped in details.skipped.values():
            report.skipped_values.append(skipped.model_copy(update={"sheet": sheet}))
        if sheet is not None:
            report.sheets.append(sheet)

    def first_line(self, reason: RefusalReason, sheet: str | None) -> int | None:
        return self._first_lines.get(_Cause(reason, None, sheet))

    def finish(self, outcomes: Counter[str], new_labels: dict[str, str], dry_run: bool) -> None:
        """`outcomes` has one for each address, however many rows named it."""
        report, refused = self._report, len(self._lines)
        report.dry_run, report.new_fields = dry_run, list(new_labels)
        self._new_labels = list(new_labels.values())
        report.rows = self.accepted + self.never_subscribed + refused
        report.counts = ImportCounts(
            **outcomes,
            never_subscribed=self.never_subscribed,
            duplicate=self.accepted - outcomes.total(),
            refused=refused,
        )
        report.explanations = {
            name: why for name, why in _EXPLANATIONS.items() if getattr(report.counts, name)
        }
        report.advice = {cause.reason: ADVICE[cause.reason] for cause in self._cause_numbers}

    def stream(self) -> Stream:
        return json_stream(self._report.model_dump(mode="json"), "refusals", self._refusals())

    def result(self) -> ImportResult:
        """The report, with its refusals counted in place of listed."""
        report, counts = self._report, Counter(self._causes)
        return ImportResult(
            rows=report.rows,
            counts=report.counts,
            new_fields=self._new_labels,
            columns_over_limit=report.columns_over_limit,
            skipped_values=report.skipped_values,
            refused=[
                RefusedRows(
                    **cause._asdict(), count=counts[number], first_line=self._first_lines[cause]
                )
                for cause, number in self._cause_numbers.items()
            ],
        )

    async def _refusals(self) -> AsyncGenerator[Sequence[object], None]:
        causes = [
            {name: value for name, value in cause._asdict().items() if value is not None}
            for cause in self._cause_numbers
        ]
        for start in range(0, len(self._lines), _BATCH):
            batch = range(start, min(start + _BATCH, len(self._lines)))
            yield [{"line": self._lines[i], **causes[self._causes[i]]} for i in batch]
            await asyncio.sleep(0)
