"""Ten years of history of any size, made in SQL with all indexes and triggers at work."""

import sqlite3
from contextlib import closing

from tests.support.sound import song
from zwitscher.media.opus import encode_opus
from zwitscher.messages import Effort
from zwitscher.store.database import open_database
from zwitscher.store.spans import store_effort
from zwitscher.times import from_milliseconds, now, to_milliseconds
from zwitscher_cli.station.garden import great_tit

DAY = 86_400_000
DAYS = 3650
SPECIES = 150
WITH_EMBEDDINGS = 25_000


def _dice(prime, sides):
    """The same throw for the same row, so that every run has the same history."""
    return f"(n * {prime} % 1000003 * (n % 9973 + 1) % 999983 % {sides})"


# Species 0 is a fifth of all, and every third is away in winter. Most visits come in the morning.
OBSERVATIONS = f"""
    WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :rows),
    thrown AS (
        SELECT n, n * {DAYS} / :rows AS day, n * {DAYS} % :rows * 1.0 / :rows AS part,
            {_dice(7919, 1000)} / 1000.0 AS rarity, {_dice(104729, 10000)} AS luck,
            {_dice(15485863, 100)} AS sense, 0.8 + {_dice(32452843, 1990)} / 1e4 AS score
        FROM numbers LIMIT -1 OFFSET 0
    ),
    visits AS (
        SELECT *, :first + day * {DAY} + CAST((0.15 + 0.7 * part * part) * {DAY} AS INT) AS start,
            CAST({SPECIES} * rarity * rarity * rarity AS INT) AS species,
            luck < 20 OR (luck < 120 AND n >= :rows - 48000) AS retracted
        FROM thrown LIMIT -1 OFFSET 0
    ),
    named AS (SELECT *, species - (species % 3 = 2 AND day % 365 < 180) AS bird FROM visits)
    INSERT INTO observations (id, sequence, station, scientific_name, common_name, confidence, best,
        modality, start, end, status, closed, range_check, model, evidence_count, grounds,
        was_confirmed, verdict, starred, clip, photo)
    SELECT printf('%020x', n), n + 1, 'garden', 'Avis ' || bird, 'Bird ' || bird, score, score,
        iif(sense < 90, 'heard', iif(sense < 96, 'seen', 'heard_and_seen')), start, start + 9000,
        iif(retracted, 'retracted', 'confirmed'), 1, 'expected', 'test', 1, 'clear_sound',
        NOT retracted, iif(luck < 20, 'rejected', iif(luck >= 9950, 'confirmed', NULL)),
        luck % 1000 = 999,
        iif(sense BETWEEN 90 AND 95, NULL, iif(luck % 50 = 7, 'speech', 'stored')),
        iif(sense >= 90, 'stored', NULL)
    FROM named
"""
# The latest have all that belongs to them: a month's, and at least `WITH_EMBEDDINGS`.
LATEST = "FROM observations WHERE sequence > :rows - :detailed"
DETAILS = (
    f"""INSERT INTO events (id, station, source, modality, start, end, model, range_filtered,
        stand_in) SELECT id, station, 'mic', 'heard', start, start + 3000, model, 1, 0 {LATEST}""",
    f"""INSERT INTO evidence (event_id, label, confidence, grounds, role, observation_id)
        SELECT id, common_name, confidence, grounds, 'counts', id {LATEST}""",
    f"""INSERT INTO media (event_id, kind, start, end, path)
        SELECT id, 'clip', start, end, id || '.opus' {LATEST}""",
    f"""INSERT INTO embeddings (event_id, vector, logits) SELECT id, randomblob(1024), '{{}}'
        {LATEST} AND sequence > :rows - {WITH_EMBEDDINGS}""",
)


def fill(data, rows):
    engine = open_database(data / "zwitscher.db", writer=True)
    engine.dispose()
    first = (to_milliseconds(now()) // DAY - DAYS) * DAY
    values = {"rows": rows, "first": first, "detailed": max(31 * rows // DAYS, WITH_EMBEDDINGS)}
    with closing(sqlite3.connect(data / "zwitscher.db")) as db, db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000")
        db.execute("INSERT INTO stations (name) VALUES ('garden')")
        for statement in (OBSERVATIONS, *DETAILS):
            db.execute(statement, values)
    with engine.begin() as db:
        for modality in ("heard", "seen"):
            for begins in range(first, first + DAYS * DAY, 10 * DAY):
                start, end = from_milliseconds(begins), from_milliseconds(begins + 9 * DAY)
                source = {"station": "garden", "source": modality, "modality": modality}
                store_effort(db, Effort(**source, time=start, end=end))
    engine.dispose()
    (data / f"{rows - 1:020x}.opus").write_bytes(encode_opus(song(great_tit, 6)))
