"""An import from beginning to end: read, sort, write the visits, and then fetch their clips."""

import gc
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TextIO
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from filelock import FileLock, Timeout

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Effort
from zwitscher.settings import Location, Settings
from zwitscher.storage.mending import examine
from zwitscher.storage.occupancy import sharing
from zwitscher.storage.reading import DamagedError, is_damage, suspect
from zwitscher.store.database import open_database
from zwitscher.store.schema import stations
from zwitscher.store.spans import forget_effort, store_effort
from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.clips import Clips
from zwitscher_cli.importing.formats import open_source
from zwitscher_cli.importing.planning import Planner
from zwitscher_cli.importing.reading import Given
from zwitscher_cli.importing.room import HISTORY_BYTES_A_ROW, need_room
from zwitscher_cli.importing.rows import Fate, Row, Skipped, Source
from zwitscher_cli.importing.runs import Run, batches
from zwitscher_cli.importing.staging import Staging, open_scratch
from zwitscher_cli.importing.undoing import refuse_if_shifted, removable, remove
from zwitscher_cli.importing.writing import Turns, Writer
from zwitscher_cli.recordings.output import open_output
from zwitscher_cli.recordings.progress import Progress

SAMPLED_TIMES = 20


def import_file(
    path: Path, given: Given, skipped: Path | None, *, dry_run: bool = False, undo: bool = False
) -> Account:
    with ExitStack() as stack:
        account = Account(stack.enter_context(_listing(skipped, path, given)) if skipped else None)
        move = stack.enter_context(Move(given, account, dry_run=dry_run))
        with open_source(path, given, move.scratch) as source:
            move.read(source.rows)
        if undo:
            move.undo()
        else:
            move.write(source)
        if dry_run:
            print("A dry run: nothing is changed.")
        print(f"{path}, from {source.program}", *account.of_rows(), sep="\n", flush=True)
        if account.left_out and not skipped:
            print("--skipped FILE lists the rows that are left out.")
        if not undo:
            move.report(source)
        if given.clips and not undo:
            move.fetch_clips()
            print(move.clips.summary())
    return account


def _listing(file: Path, source: Path, given: Given) -> AbstractContextManager[TextIO]:
    if file.resolve().is_relative_to(source.resolve()):
        raise ZwitscherError(f"--skipped would write to {source}. Choose another file.")
    databases = source, given.settings.database
    return open_output(file, [Path(f"{each}{end}") for each in databases for end in ("", "-wal")])


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Rows form no cycles, and Python would spend much of the time looking for them."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Move:
    """One at a time for a data folder. It may be cut off anywhere, and run again."""

    def __init__(self, given: Given, account: Account, *, dry_run: bool = False) -> None:
        self._given, self._account, self._dry_run = given, account, dry_run
        self._settings = given.settings

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.scratch = stack.enter_context(_scratch_folder(self._settings, self._dry_run))
            examine(self._settings.database)
            sorter = stack.enter_context(closing(open_scratch(self.scratch / "rows.db")))
            self._staging = Staging(sorter, self._settings.database)
            self.clips = Clips(sorter, self._given)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        self._stack.close()
        cause = getattr(error, "orig", error)
        if error and is_damage(error):
            suspect(self._settings.database)
            raise DamagedError(self._settings.database, cause) from None
        if isinstance(error, sa.exc.OperationalError | sqlite3.OperationalError):
            raise ZwitscherError(f"The import stopped: {cause}. Run it again to go on.") from None

    def read(self, rows: Iterable[Row | Skipped]) -> None:
        self._staging.fill(rows, self._account)
        self._account.refuse_if_mostly_unreadable()

    @_seldom_collecting()
    def write(self, source: Source, efforts: Sequence[Effort] = ()) -> None:
        """All that has been read since the last time."""
        with self._reader.begin():
            refuse_if_shifted(self._reader, self._staging.sample(SAMPLED_TIMES))
        writer = Writer(self._turns, source)
        if not self._dry_run:
            # Until the station has a zone, an export tells the time as the source did.
            zone = None if self._settings.timezone else self._given.clock.zone_if_known
            names = self._staging.stations | {each.station for each in efforts}
            writer.register(names, zone.key if isinstance(zone, ZoneInfo) else None)
        for runs in self._batches(show_progress=not efforts):
            rows_left = self._account.read - self._account.rows.total()
            with self._reader.begin():
                plan = Planner(self._reader, runs, self._least(source), self._account).plan
            if not self._dry_run and (plan.new or plan.joining or plan.marking):
                need_room(self._settings.database, history=rows_left * HISTORY_BYTES_A_ROW)
                writer.write(plan)
            if self._given.clips or efforts:
                self.clips.want(plan.without_clip, cut=source.cut_from_recordings)
        self._turns.each(partial(store_effort, self._turns.db, each) for each in efforts)

    def locate(self, station: str, location: Location) -> None:
        with self._turns.take():
            self._turns.db.execute(stations.update().filter_by(name=station), dict(location))

    def undo(self, efforts: Sequence[Effort] = ()) -> None:
        for runs in self._batches(show_progress=not efforts):
            with self._reader.begin():
                observation_ids = removable(self._reader, runs, self._account)
            if not self._dry_run:
                remove(self._turns, observation_ids, self._settings.data)
        self._turns.each(partial(forget_effort, self._turns.db, each) for each in efforts)

    def fetch_clips(self, *, show_progress: bool = True) -> None:
        if not self._dry_run:
            self.clips.fetch(self._turns, show_progress=show_progress)

    def report(self, source: Source) -> None:
        clock = self._given.clock
        zone = clock.zone_if_known or self._settings.zone
        print(*self._account.of_visits(zone), *clock.remarks(), sep="\n", flush=True)
        if self._account.rows[Fate.FAINT]:
            print(f"A visit needs {self._least(source):g}. A lower --min-confidence adds more.")

    def _least(self, source: Source) -> float:
        given = self._given.min_confidence
        return source.least_confidence if given is None else given

    def _batches(self, *, show_progress: bool) -> Iterator[list[Run]]:
        account = self._account
        with Progress(1, show=show_progress) as progress:
            for runs in batches(self._staging.drain(), lambda: self._turns.rows, account):
                yield runs
                progress.advance("visits", account.rows.total(), account.read)

    @cached_property
    def _reader(self) -> sa.Connection:
        return self._connect(writer=False)

    @cached_property
    def _turns(self) -> Turns:
        return Turns(self._connect(writer=not self._dry_run), self._settings.database)

    def _connect(self, *, writer: bool) -> sa.Connection:
        database = self._settings.database
        if self._dry_run and not database.exists():
            database = self.scratch / database.name
        engine = open_database(database, writer=writer)
        self._stack.callback(engine.dispose)
        if writer:  # by this the station knows a damaged file for its own
            (self._settings.data / "media").mkdir(exist_ok=True)
        return self._stack.enter_context(engine.connect())


def _only_import(data: Path) -> AbstractContextManager[object]:
    try:
        return FileLock(data / ".import.lock").acquire(blocking=False)
    except Timeout:
        raise ZwitscherError(f"Another import into {data} is still running.") from None


@contextmanager
def _scratch_folder(settings: Settings, dry_run: bool) -> Iterator[Path]:
    """In the data folder, since a Pi's /tmp may be its memory."""
    if dry_run and not settings.data.is_dir():
        with TemporaryDirectory() as name:
            yield Path(name)
        return
    folder = settings.data / ".import"
    with sharing(settings.data), _only_import(settings.data):
        shutil.rmtree(folder, ignore_errors=True)  # what a killed one left
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
