# SPDX-License-Identifier: MIT
"""Makes a restored database safe to send from, and releases the hold on newsletters."""

from newsletter_service.admin.sql import restore_mark, restoring
from newsletter_service.admin.sql.restore_mark import Mark
from newsletter_service.core.database import Connection
from newsletter_service.core.errors import SetupError
from newsletter_service.delivery.sql import vitals
from newsletter_service.newsletters.sql import drafts
from newsletter_service.welcome.sql import series

_MAY_HAVE_GONE = "restored: it fell due after the backup was made, and may already have been sent"


async def release(conn: Connection, *, nothing_lost: bool) -> list[str]:
    """Needs a transaction. Returns a line for each thing that it did."""
    await restore_mark.lock(conn)
    mark = await restore_mark.read(conn)
    lines = [] if nothing_lost else await _stop_what_may_have_gone(conn, mark)
    await restore_mark.release(conn)
    return [*lines, "Newsletters are released." if mark.held else "Newsletters were not held."]


async def _stop_what_may_have_gone(conn: Connection, mark: Mark) -> list[str]:
    # Without a hold, as after a disk snapshot, only stopping the workers keeps them from claiming.
    if not mark.held and await vitals.live_workers(conn):
        raise SetupError(
            "newsletters are not held, so there is nothing to release. If you restored a disk "
            "snapshot, stop every worker, wait for SEND_LEASE, and try again"
        )
    await restoring.pass_used_ids(conn)
    await restoring.pass_used_confirmation_ids(conn)
    doubted = await restoring.doubt_unfinished(conn, except_begun_on=mark.here if mark.held else "")
    lines = [
        f"{project} {newsletter or 'other mail'}: {count} unfinished deliveries are now unknown"
        for project, newsletter, count in doubted
    ]
    restored_at = mark.noticed_at if mark.held else None
    for project, newsletter_id in await restoring.overdue_schedules(conn, set_before=restored_at):
        await drafts.return_to_draft(conn, newsletter_id, _MAY_HAVE_GONE)
        lines.append(f"{project} {newsletter_id}: its overdue schedule is now a draft")
    if count := await series.note_restore(conn, restored_at):
        lines.append(f"{count} welcome series: steps that were due before the restore are unknown")
    return lines or ["No send was under way, and no schedule is overdue."]
