"""Data folders with real files, ways to damage them, and a disk that is really small."""

import os
import random
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support import peers
from tests.support.ledger import clip_of
from tests.support.sound import event
from zwitscher.export import start_export
from zwitscher.export.job import Job
from zwitscher.export.options import Options
from zwitscher.storage.reading import snapshot
from zwitscher.store.database import PAGE_BYTES, open_database
from zwitscher.store.history import History
from zwitscher.store.schema import metadata
from zwitscher.store.search import Search
from zwitscher.times import now
from zwitscher_cli.importing.moving_in import import_file
from zwitscher_cli.importing.reading import Given
from zwitscher_fusion.ledger import Ledger
from zwitscher_fusion.media_files import MediaFiles


class Books:
    """Writes as fusion does."""

    def __init__(self, settings):
        self.engine = open_database(settings.database, writer=True)
        self.ledger, self.history = Ledger(self.engine), History(self.engine, dict)
        self.files = MediaFiles(self.engine, settings.database)
        self.ledger.register(settings)

    def visit(self, days_ago, *confidences, species="Parus major", size=4):
        """A closed visit with a clip for each confidence. Returns its id and the clips' paths."""
        paths, start = [], now() - timedelta(days=days_ago)
        for number, confidence in enumerate(confidences or [0.9]):
            clip = clip_of(event(3 * number, confidence, species, at=start))
            paths.append(f"media/{clip.time:%Y/%m/%d}/{clip.id}.opus")
            self.ledger.record_event(clip.event)
            with self.files.adding(paths[-1], b"OggS".ljust(size)) as stored:
                self.ledger.record_media(clip, stored)
        self.ledger.close_visits(now() + timedelta(days=100_000))
        return self.history.changes(self.history.latest_sequence() - 1, 1)[0].id, paths


def sql(database, query):
    with snapshot(database) as db:
        return db.execute(query).fetchall()


def change(database, script):
    with closing(sqlite3.connect(database)) as db:
        db.executescript(script)


def content(database):
    """Every row of every table, the rollups' too, but for change numbers."""
    found = {}
    for table in metadata.sorted_tables:
        names = ", ".join(f'"{each.name}"' for each in table.c if each.name != "sequence")
        found[table.name] = set(sql(database, f"SELECT {names} FROM {table.name}"))
    found["fates"] = {row for row in found["fates"] if row[-1]}
    found["kinds"] = {row[:-1] for row in found["kinds"]}  # the last is only an upper bound
    found["tallies"] = {row for row in found["tallies"] if row[-1].strip("0")}
    del found["litter"]
    return found


def missing_files(data):
    paths = sql(data / "zwitscher.db", "SELECT path FROM media WHERE path IS NOT NULL")
    return [path for (path,) in paths if not (data / path).is_file()]


def pages_of(database, name, kind="leaf"):
    query = f"SELECT pageno FROM dbstat WHERE name = '{name}' AND pagetype = '{kind}' ORDER BY path"
    return [page for (page,) in sql(database, query)]


def spoil(database, *pages):
    with database.open("r+b") as file:
        for page in pages:
            file.seek((page - 1) * PAGE_BYTES)
            file.write(b"\xa5" * PAGE_BYTES)


def garble(database, seed):
    """Cuts it short, or writes zeros and noise over parts of it. Mostly the schema is spared."""
    chance, sound = random.Random(seed), database.read_bytes()
    schema = sql(database, "SELECT pageno FROM dbstat WHERE name = 'sqlite_schema'")
    whole = bytearray(sound)
    if seed % 4 == 0:
        del whole[chance.randrange(len(whole)) :]
    else:
        for _ in range(chance.choice([3, 10, 50])):
            at, length = chance.randrange(len(whole) - 9000), chance.choice([4, 30, 512, 8192])
            whole[at : at + length] = chance.choice([bytes, chance.randbytes])(length)
        for (page,) in schema if seed % 5 else ():
            place = slice((page - 1) * PAGE_BYTES, page * PAGE_BYTES)
            whole[place] = sound[place]
    database.write_bytes(whole)


def read_everything(settings, every=20):
    """As the page and the exports would. And then a visit is stored."""
    books = Books(settings)
    history, visits = books.history, books.history.changes(-(2**62), 10**6)
    for visit in visits[::every]:
        history.evidence_for(visit.id)
        history.best_clip(visit.id)
    for day in {visit.start.date() for visit in visits if visit.evidence_count}:
        history.counts.day(day, settings.zone)
    history.latest_gaps(10**6)
    history.unreviewed()
    for name in ("csv", "jsonl", "dwc", "raven"):
        list(start_export(Job(history, settings, lambda _: Search(), Options(format=name))))
    books.visit(0)
    books.engine.dispose()


def move_in(settings, folder, numbers, *, undo=False):
    """Imports a visit for each number, and gives the rows by their fate."""
    rows = [(peers.local("2024-05-04 05:00", 100 * each), "Pica pica", 0.9) for each in numbers]
    file = peers.pi_text(folder / "BirdDB.txt", rows)
    account = import_file(file, Given(settings, "UTC"), None, undo=undo)
    return {fate.name: count for fate, count in account.rows.items()}


class SmallDisk:
    """A tmpfs over a folder, with a copy of its content, for commands that begin with `inside`."""

    def __init__(self, folder, holder):
        self._folder = folder
        self.inside = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]
        self.path = Path(f"/proc/{holder.pid}/root{folder}")

    def fill(self, leaving=0):
        with (self.path / "filler").open("ab", buffering=0) as file:
            with suppress(OSError):
                while True:
                    file.write(bytes(1 << 20))
            file.truncate(os.fstat(file.fileno()).st_size - leaving)

    def free(self):
        (self.path / "filler").unlink()

    def remount(self, mode):
        subprocess.run(
            [*self.inside, "mount", "-o", f"remount,bind,{mode}", self._folder], check=True
        )


@contextmanager
def small_disk(folder, megabytes):
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o size={megabytes}m none "$0" && cp -a . "$0" && echo && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine does not let a user mount a file system")
        yield SmallDisk(folder, holder)
