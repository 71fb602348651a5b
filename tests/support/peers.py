"""Other programs' histories, in their formats. A detection is local time, name and score."""

import random
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from zwitscher.taxonomy import birds, known_species

BERLIN = ZoneInfo("Europe/Berlin")
PI_HEADER = "Date;Time;Sci_Name;Com_Name;Confidence;Lat;Lon;Cutoff;Week;Sens;Overlap"
PI_TABLE = """
    CREATE TABLE IF NOT EXISTS detections (Date DATE, Time TIME, Sci_Name VARCHAR(100) NOT NULL,
        Com_Name VARCHAR(100) NOT NULL, Confidence FLOAT, Lat FLOAT, Lon FLOAT, Cutoff FLOAT,
        Week INT, Sens FLOAT, Overlap FLOAT, File_Name VARCHAR(100) NOT NULL)
"""
GO_MARKS = """
    CREATE TABLE {0}_reviews (id integer PRIMARY KEY, {0}_id integer UNIQUE, verified varchar(20));
    CREATE TABLE {0}_comments (id integer PRIMARY KEY, {0}_id integer, entry text);
    CREATE TABLE {0}_locks (id integer PRIMARY KEY, {0}_id integer UNIQUE, locked_at datetime);
"""
GO_LEGACY = """
    CREATE TABLE notes (id integer PRIMARY KEY, source_node text, date text, time text,
        begin_time datetime, scientific_name text, common_name text, confidence real,
        clip_name text);
""" + GO_MARKS.format("note")
GO_CURRENT = """
    CREATE TABLE labels (id integer PRIMARY KEY, scientific_name text UNIQUE);
    CREATE TABLE ai_models (id integer PRIMARY KEY, name text, version text);
    CREATE TABLE audio_sources (id integer PRIMARY KEY, source_uri text, node_name text,
        display_name text);
    CREATE TABLE detections (id integer PRIMARY KEY, model_id integer, label_id integer,
        source_id integer, detected_at integer, confidence real, clip_name varchar(500));
    INSERT INTO ai_models VALUES (1, 'BirdNET', '2.4');
    INSERT INTO audio_sources VALUES (1, 'rtsp://me:secret@cam', 'Shed roof', 'rtsp://me:secret@cam');
""" + GO_MARKS.format("detection")


def local(text, seconds=0):
    return datetime.fromisoformat(text) + timedelta(seconds=seconds)


def morning_after_morning(count, seed=0, species=120, rows_a_visit=1):
    """About 900 rows a day from 2021 on. No two visits of a species touch."""
    chance, names = random.Random(seed), [each[0] for each in birds()[::50][:species]]
    weights = [1 / rank for rank in range(1, species + 1)]
    moment = local("2021-01-01 04:00")
    while count > 0:
        (name,) = chance.choices(names, weights)
        for _ in range(min(chance.randint(1, 2 * rows_a_visit - 1), count)):
            yield moment, name, round(chance.uniform(0.7, 1), 4)
            moment, count = moment + timedelta(seconds=3), count - 1
        moment += timedelta(seconds=chance.randint(31, 90 * rows_a_visit))
        if moment.hour >= 20:
            moment += timedelta(hours=8)


def english(name, _known={}):  # noqa: B006
    if name not in _known:
        _known[name] = (known_species(name) or (name, name))[1]
    return _known[name]


def pi_clip_name(time, name, score):
    safe = english(name).replace("'", "").replace(" ", "_")
    return f"{safe}-{round(score * 100)}-{time:%Y-%m-%d}-birdnet-{time:%H:%M:%S}.mp3"


def go_clip_name(time, name, score):
    stem = f"{name.lower().replace(' ', '_')}_{round(score * 100)}p_{time:%Y%m%dT%H%M%S}Z"
    return f"{time:%Y/%m}/{stem}.wav"


def _pi_cells(time, name, score):
    day, week = time.date(), time.isocalendar().week
    return (
        str(day),
        str(time.time()),
        name,
        english(name),
        score,
        48.77,
        11.43,
        0.7,
        week,
        1.25,
        0.0,
    )


def pi_database(path, detections):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(PI_TABLE)
        rows = ((*_pi_cells(*each), pi_clip_name(*each)) for each in detections)
        db.executemany(f"INSERT INTO detections VALUES ({', '.join('?' * 12)})", rows)
    return path


def pi_text(path, detections):
    with path.open("w") as file:
        print(PI_HEADER, file=file)
        file.writelines(";".join(map(str, _pi_cells(*each))) + "\n" for each in detections)
    return path


def go_database(path, detections, *, legacy=False):
    """Returns the connection, so that its rows are still in the log."""
    db = sqlite3.connect(path)
    db.executescript("PRAGMA journal_mode = WAL;" + (GO_LEGACY if legacy else GO_CURRENT))
    for time, name, score in detections:
        clip, moment = go_clip_name(time, name, score), time.replace(tzinfo=BERLIN)
        if legacy:
            began = (moment - timedelta(seconds=1)).isoformat(" ").replace("+", ".736132138+")
            cells = str(time.date()), str(time.time()), began, name, english(name), score, clip
            db.execute("INSERT INTO notes VALUES (NULL, 'node', ?, ?, ?, ?, ?, ?, ?)", cells)
        else:
            db.execute("INSERT OR IGNORE INTO labels VALUES (NULL, ?)", [name])
            db.execute(
                "INSERT INTO detections SELECT NULL, 1, id, 1, ?, ?, ? FROM labels"
                " WHERE scientific_name = ?",
                (int(moment.timestamp()), score, clip, name),
            )
    db.commit()
    return db


def analyzer_table(path, detections, form="csv"):
    """Of recordings that begin at each full hour."""
    headers = {
        "csv": "Start (s),End (s),Scientific name,Common name,Confidence,File",
        "raven": "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\t"
        "High Freq (Hz)\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)",
        "kaleidoscope": "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,"
        "confidence,lat,lon,week,overlap,sensitivity",
    }
    with path.open("w") as table:
        print(headers[form], file=table)
        for number, (time, name, score) in enumerate(detections, 1):
            file, at = f"SM4_{time:%Y%m%d_%H}0000.wav", 60.0 * time.minute + time.second
            common, run_on = english(name), at + 3600 * time.hour
            cells = {
                "csv": (at, at + 3, name, common, score, f"D:\\card\\{file}"),
                "raven": (
                    *(number, "Spectrogram 1", 1, run_on, run_on + 3, 0, 15000),
                    *(common, "code1", score, f"/media/card/{file}", at),
                ),
                "kaleidoscope": ("/media", "card", file, at, 3.0, name, common, score, -1, -1),
            }
            print(*cells[form], sep="\t" if form == "raven" else ",", file=table)
    return path
