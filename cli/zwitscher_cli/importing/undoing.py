"""Taking an import back, as after a wrong time zone, and noticing that one was made."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from zwitscher.errors import ZwitscherError
from zwitscher.media.stored import remove_stored
from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.planning import Held, imported_before
from zwitscher_cli.importing.rows import HOUR, Fate, Row
from zwitscher_cli.importing.runs import Run, bird_key, event_id
from zwitscher_cli.importing.writing import Turns

REMOVED_AT_ONCE = 250
SHIFTS = range(-14 * HOUR, 14 * HOUR + 1, HOUR // 4)
# So many different scores, all found at one distance in time, are no coincidence.
FEWEST_SCORES = 8

_SCORES = (
    "SELECT event_id, confidence FROM evidence WHERE event_id IN (SELECT value FROM json_each(?))"
)
# Asked again within the transaction, since the owner may just have starred one.
_REMOVABLE = """
    SELECT id FROM observations AS own WHERE id IN (SELECT value FROM json_each(?)) AND sequence < 0
    AND NOT EXISTS (SELECT 1 FROM observations WHERE merged_into = own.id AND sequence > 0)
"""
_WITH_THOSE_MERGED = """
    WITH RECURSIVE family(id) AS (
        SELECT value FROM json_each(?)
        UNION SELECT observations.id FROM observations JOIN family ON merged_into = family.id
    )
    DELETE FROM observations WHERE id IN family
"""


def refuse_if_shifted(db: sa.Connection, sample: Sequence[Row]) -> None:
    """The same history under another time zone would all be new, and count twice."""
    scores: defaultdict[int, set[float]] = defaultdict(set)
    for row in sample:
        key = bird_key(row.traits.station, row.traits.scientific_name)
        shifts = {event_id(row.start + shift, key): shift for shift in SHIFTS}
        found = db.exec_driver_sql(_SCORES, (json.dumps(list(shifts)),))
        alike = [shifts[event] for event, confidence in found if confidence == row.confidence]
        for shift in alike if 0 not in alike else ():
            scores[shift].add(row.confidence)
    shift = max(scores, key=lambda shift: len(scores[shift]), default=0)
    if len(scores[shift]) >= FEWEST_SCORES:
        raise ZwitscherError(
            f"These rows are in the history already, {abs(shift) / HOUR:g} h "
            f"{'later' if shift > 0 else 'earlier'}: they were imported in another time zone. If "
            "that one was wrong, run the command with it and --undo, and then with the right one."
        )


def removable(db: sa.Connection, runs: list[Run], account: Account) -> list[str]:
    """The observations that consist of these rows alone, and that the owner has left alone."""
    known, found = imported_before(db, runs), []
    for run in runs:
        owners = [known.get(event_id(row.start, run.key)) for row in run.rows]
        shares: Counter[Held | None] = Counter()
        for row, owner in zip(run.rows, owners, strict=True):
            shares[owner] += 2 if row.traits.modality == "heard_and_seen" else 1  # its events
        gone = {o for o in shares if o and o.untouched and shares[o] == o.evidence_count}
        for row, owner in zip(run.rows, owners, strict=True):
            if owner in gone:
                account.rows[Fate.REMOVED] += 1
            else:
                account.skip_rows(Fate.KEPT if owner else Fate.ABSENT, [row])
        found += [owner.id for owner in gone]
    return found


def remove(turns: Turns, observation_ids: list[str], data: Path) -> None:
    paths: list[str] = []

    def remove_some(ids: list[str]) -> None:
        run = turns.db.exec_driver_sql
        chosen = (json.dumps(run(_REMOVABLE, (json.dumps(ids),)).scalars().all()),)
        among = "IN (SELECT value FROM json_each(?))"
        shown = run(f"DELETE FROM evidence WHERE observation_id {among} RETURNING event_id", chosen)
        events = (json.dumps(shown.scalars().all()),)
        paths.extend(
            run(f"DELETE FROM media WHERE event_id {among} RETURNING path", events).scalars()
        )
        run(f"DELETE FROM events WHERE id {among}", events)
        run(_WITH_THOSE_MERGED, chosen)

    starts = range(0, len(observation_ids), REMOVED_AT_ONCE)
    turns.each(partial(remove_some, observation_ids[at : at + REMOVED_AT_ONCE]) for at in starts)
    for path in filter(None, paths):
        remove_stored(data, path)
