"""Runs of windows, joined as the station joins them. No I/O.

`zwitscher_fusion.visits` has the rule. Its objects would take longer than all the writing.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import attrgetter

from zwitscher.messages import Verdict, content_id
from zwitscher.observations import VISIT_GAP, Modality
from zwitscher.times import MILLISECOND
from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.rows import DAY, Fate, Row
from zwitscher_fusion.visits import WEAKEST_VERDICT_FIRST, together

GAP = VISIT_GAP // MILLISECOND
# These bound the memory, and what is read of the station's history at once.
MOST_ROWS_IN_A_RUN = 2000
LONGEST_BATCH = 30 * DAY
LONGEST_NOTE = 2000


@cache
def bird_key(station: str, scientific_name: str) -> str:
    return content_id(station, scientific_name.casefold())[:8]


def event_id(start: int, key: str) -> str:
    """The same from whichever file. Time comes first, so that indexes grow at one place."""
    return f"{start:012x}{key}"


class Run:
    """One species at one station, with no more than 30 s between its rows."""

    __slots__ = ("best", "continues", "end", "key", "note", "rows", "second", "starred", "verdict")

    def __init__(self, key: str, row: Row, *, continues: bool = False) -> None:
        self.key, self.rows, self.end, self.best, self.second = key, [row], row.end, row, 0.0
        self.continues = continues
        """It is the rest of a run that grew too long."""
        self.verdict: Verdict | None = None
        self.starred, self.note = False, ""
        self.take_marks(row)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        self.end = max(self.end, row.end)
        self.second = max(self.second, min(row.confidence, self.best.confidence))
        if row.confidence > self.best.confidence:
            self.best = row
        self.take_marks(row)

    def take_marks(self, row: Row) -> None:
        if row.verdict or row.starred or row.note:
            verdicts = (
                each for each in WEAKEST_VERDICT_FIRST if each in (self.verdict, row.verdict)
            )
            self.verdict = [None, *verdicts][-1]
            self.starred = self.starred or bool(row.starred)
            self.note = with_note(self.note, row.note)

    def only(self, rows: list[Row]) -> "Run":
        """A part of it, with the marks of the whole."""
        part = Run(self.key, rows[0])
        for row in rows[1:]:
            part.add(row)
        part.verdict, part.starred, part.note = self.verdict, self.starred, self.note
        return part

    @property
    def start(self) -> int:
        return self.rows[0].start

    @property
    def confidence(self) -> float:
        return 1.0 if self.verdict == "confirmed" else together(self.best.confidence, self.second)

    @property
    def modality(self) -> Modality:
        senses = {row.traits.modality for row in self.rows}
        return senses.pop() if len(senses) == 1 else "heard_and_seen"


def with_note(note: str, more: str) -> str:
    return note if more[:LONGEST_NOTE] in note else f"{note}\n{more}".strip()[:LONGEST_NOTE]


def batches(rows: Iterable[Row], size: Callable[[], int], account: Account) -> Iterator[list[Run]]:
    """Finished runs of about `size` rows in all, from rows in the order of their starts."""
    latest: dict[str, Run] = {}
    pending: list[Run] = []
    room = until = 0
    for row in rows:
        start, key = row.start, bird_key(row.traits.station, row.traits.scientific_name)
        if room <= 0 or start > until:
            going_on = {run for run in latest.values() if start - run.end <= GAP}
            if finished := [run for run in pending if run not in going_on]:
                yield finished
            pending = sorted(going_on, key=attrgetter("start"))
            room, until = size(), start + LONGEST_BATCH
        room -= 1
        run = latest.get(key)
        touches = run is not None and start - run.end <= GAP
        if run and start == run.rows[-1].start:
            run.take_marks(row)
            account.skip_rows(Fate.REPEATED, [row])
        elif run and touches and len(run.rows) < MOST_ROWS_IN_A_RUN:
            run.add(row)
        else:
            latest[key] = Run(key, row, continues=touches)
            pending.append(latest[key])
    if pending:
        yield pending
