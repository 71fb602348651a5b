"""Each format, clean, as spreadsheets save it, and damaged."""

import random
import re
import sqlite3
from contextlib import closing, suppress
from datetime import timedelta
from itertools import product

import pytest

from tests.support import peers
from tests.support.edits import edit, rows_of
from tests.support.peers import BERLIN, local
from tests.support.sound import event
from zwitscher.errors import ZwitscherError
from zwitscher.tables import HEAD_BYTES, LongText

ROWS = [
    (local("2025-05-04 05:12:09"), "Turdus merula", 0.9312),
    (local("2025-05-04 05:12:12"), "Turdus merula", 0.75),
    (local("2025-05-04 17:59:57"), "Sylvia atricapilla", 0.8),
    (local("2025-12-03 00:30:00"), "Strix aluco", 0.71),
]
FACTS = [
    (
        start := ROWS[row][0].replace(tzinfo=BERLIN),
        ROWS[row][1],
        start + timedelta(0, length),
        score,
    )
    for row, length, score in ((0, 6, 0.957), (2, 3, 0.8), (3, 3, 0.71))
]
WRITERS = {
    "birds.db": peers.pi_database,
    "BirdDB.txt": peers.pi_text,
    "current": lambda path, rows: peers.go_database(path, rows).close(),
    "legacy": lambda path, rows: peers.go_database(path, rows, legacy=True).close(),
    "csv": peers.analyzer_table,
    "raven": lambda path, rows: peers.analyzer_table(path, rows, "raven"),
    "kaleidoscope": lambda path, rows: peers.analyzer_table(path, rows, "kaleidoscope"),
}


def written(folder, form, rows=ROWS):
    WRITERS[form](folder / form, rows)
    return folder / form


def edited(path, change):
    content = change(path.read_text())
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def dates(spelling):
    return lambda text: re.sub(r"20(\d\d)-(\d\d)-(\d\d)", spelling, text)


@pytest.mark.parametrize("form", WRITERS)
def test_each_format_gives_the_same_visits_once(home, tmp_path, form):
    zone = None if form in {"current", "legacy"} else "Europe/Berlin"
    assert home.take(written(tmp_path, form), zone) == {"added": 4}
    assert home.facts() == FACTS
    assert home.take(peers.pi_text(tmp_path / "other", ROWS)) == {"known": 4}


@pytest.mark.parametrize("kind", ["detection", "note"])
def test_birdnet_gos_marks_from_a_database_in_use(home, tmp_path, kind):
    (folder := tmp_path / "go").mkdir()
    db = peers.go_database(folder / "birdnet.db", ROWS, legacy=kind == "note")
    db.executescript(f"""
        INSERT INTO {kind}_reviews VALUES (1, 2, 'correct'), (2, 3, 'false_positive');
        INSERT INTO {kind}_comments VALUES (1, 1, 'On the roof'), (2, 1, 'Again');
        INSERT INTO {kind}_locks VALUES (1, 2, NULL);
    """)
    before = {file: file.read_bytes() for file in folder.glob("*.db*") if "shm" not in file.name}
    home.take(folder / "birdnet.db", None)
    assert {file: file.read_bytes() for file in before} == before
    assert [(v.status, v.verdict, v.starred, v.note) for v in home.visits()] == [
        ("confirmed", "confirmed", True, "On the roof\nAgain"),
        ("retracted", "rejected", False, None),
        ("confirmed", None, False, None),
    ]
    assert "secret" not in repr(rows_of(home.settings.data, "events"))

    edit(home.books, home.visits()[0], starred=False, note="")
    db.executescript(f"INSERT INTO {kind}_reviews VALUES (3, 4, 'false_positive')")
    db.close()
    assert home.take(folder / "birdnet.db", None) == {"known": 4}
    assert [(v.status, v.starred, v.note, v.closed) for v in home.visits()[::2]] == [
        ("confirmed", False, None, True),
        ("retracted", False, None, True),
    ]
    assert [file.name for file in folder.iterdir()] == ["birdnet.db"]


def test_an_old_birdnet_go_without_offsets_or_reviews_needs_the_zone(home, tmp_path):
    db = peers.go_database(tmp_path / "birdnet.db", ROWS, legacy=True)
    db.executescript(
        "DROP TABLE note_reviews; UPDATE notes SET begin_time = '0001-01-01 00:00:00Z'"
    )
    with pytest.raises(ZwitscherError, match="--timezone"):
        home.take(tmp_path / "birdnet.db", None)
    home.take(tmp_path / "birdnet.db")
    assert home.facts() == FACTS


def test_the_analyzers_faint_visits_wait_for_a_lower_threshold(home, tmp_path):
    scores = [(0, 0.25), (3, 0.9), (100, 0.6), (103, 0.6), (200, 0.4)]
    rows = [(local("2025-05-04 05:00", at), "Parus major", score) for at, score in scores]
    assert home.take(written(tmp_path, "csv", rows)) == {"added": 4, "faint": 1}
    assert home.take(tmp_path / "csv", min_confidence=0.25) == {"added": 1, "known": 4}


def test_a_folder_of_the_analyzers_tables(home, tmp_path, capsys):
    (folder := tmp_path / "results" / "day").mkdir(parents=True)
    peers.analyzer_table(folder / "BirdNET_CombinedTable.csv", ROWS)
    (folder / "notes.txt").write_text("By the pond\n")
    header = "Selection\tBegin Time (s)\tEnd Time (s)\tCommon Name\tConfidence\n"
    for stem, row in {
        "20250504_050000": "729\t732\tEurasian Blackbird",
        "20250505_050000": "0\t3\tnocall",
        "dawn": "0\t3\tGreat Tit",
        "20251026_023000": "0\t3\tGreat Tit",
    }.items():
        (folder / f"{stem}.BirdNET.selection.table.txt").write_text(f"{header}1\t{row}\t0.8\n")
    assert home.take(folder.parent) == {"added": 4, "repeated": 1, "no_bird": 1, "no_time": 2}
    assert home.facts() == FACTS
    assert "notes.txt has no column" in capsys.readouterr().err


def test_a_raven_table_in_another_language(home, tmp_path, birdnet):
    table = written(tmp_path, "raven", ROWS[2:3])
    edited(table, lambda text: text.replace("Eurasian Blackcap", "Mönchsgrasmücke"))
    assert home.take(table) == {"unknown_name": 1}
    home.settings = home.settings.model_copy(update={"language": "de"})
    assert home.take(table) == {"added": 1}


def test_own_observations_read_back(new_home, tmp_path):
    old, new = new_home("old"), new_home("new")
    for each in (event(0), event(3), event(100, species="Frog", common="Frog"), event(200, 0.2)):
        old.ledger.record_event(each.model_copy(update={"station": "garden"}))
    edit(old.books, old.visits()[0], starred=True, note="=1+1\nloud")
    visits = old.visits()
    visits[1].modality = "heard_and_seen"
    (file := tmp_path / "export").write_text("".join(f"{v.model_dump_json()}\n" for v in visits))
    assert old.take(file, None) == {"recorded_live": 2, "unconfirmed": 1}
    assert new.take(file, None) == {"added": 2, "unconfirmed": 1}
    same = {"start", "end", "scientific_name", "confidence", "modality", "starred", "note", "model"}
    assert [v.model_dump(include=same) for v in new.visits()] == [
        v.model_dump(include=same) for v in visits[:2]
    ]
    assert new.take(file, None, undo=True) == {"removed": 2, "unconfirmed": 1}
    file.write_text(
        "id,date,time,scientific_name,common_name,confidence,start,end,station,modality,starred,note\n"
        'x,,,Frog,Frog,0.9,2025-05-04T05:00:00+02:00,2025-05-04T05:00:09+02:00,pond,seen,TRUE,"\'=1"'
    )
    new.take(file, None)
    assert [(v.station, v.start.hour, v.starred, v.note) for v in new.visits()] == [
        ("pond", 3, True, "=1")
    ]


@pytest.mark.parametrize(
    ("form", "change"),
    [
        ("BirdDB.txt", lambda text: text.replace(";", ",").lower()),
        ("BirdDB.txt", lambda text: dates(r"\3.\2.20\1")(text.replace(".", ","))),
        ("BirdDB.txt", dates(r"\2/\3/\1")),  # the week tells the order
        ("BirdDB.txt", dates(r"\3/\2/20\1 00:00")),
        ("BirdDB.txt", lambda text: text.replace("17:59:57", "5:59:57 PM").replace("0.75", "75%")),
        ("BirdDB.txt", lambda text: text.replace("2025-05-04", "4-May-25").encode("utf-8-sig")),
        ("BirdDB.txt", lambda text: f"Mönche\r\n\r\n{text}".encode("utf-16")),
        ("csv", lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))),
        ("raven", lambda text: f"Vögel\n{text.upper()}".encode("cp1252")),
    ],
)
def test_a_table_that_went_through_a_spreadsheet(home, tmp_path, form, change):
    assert home.take(edited(written(tmp_path, form), change)) == {"added": 4}
    assert home.facts() == FACTS


@pytest.mark.parametrize(
    ("form", "change", "cause"),
    [
        ("BirdDB.txt", lambda text: re.sub(r":\d\d;", ";", text), "line 2, .* lost its seconds"),
        ("BirdDB.txt", dates(r"\1-\2-\3"), "'25-05-04' is not like"),
        ("BirdDB.txt", dates("45781"), "'45781' is not like 2025-05-04"),
        ("BirdDB.txt", lambda t: dates(r"\2/\3/\1")(t).replace("Week", "x"), "--date-order"),
        ("BirdDB.txt", lambda text: text.replace(";0.", ";"), "no number from 0 to 1"),
        ("BirdDB.txt", lambda text: text.replace("Time", "Zeit"), "Pi's, it has no column time"),
        ("csv", lambda text: text.replace(".0,", ",0,"), "8 cells for 6 columns"),
        ("csv", lambda text: text.replace("SM4_2025", "take"), "does not end in a date and time"),
        ("csv", lambda _: b"PK\x03\x04\x14\0\x08\x81\x8d", "is not text"),
        ("csv", lambda _: b"SQLite format 3\0" + bytes(200), "Cannot read"),
    ],
)
def test_or_it_is_refused_with_the_cause(home, tmp_path, form, change, cause):
    with pytest.raises(ZwitscherError, match=cause):
        home.take(edited(written(tmp_path, form), change))
    assert home.visits() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("lead", range(2))
def test_a_long_text_is_read_whole_wherever_its_head_ends(tmp_path, encoding, lead):
    text = "x" * lead + "Möwe äää\n" * HEAD_BYTES
    (tmp_path / "long").write_text(text, encoding)
    assert "".join(LongText(tmp_path / "long").lines()) == text


@pytest.mark.parametrize(
    ("form", "table"), [("birds.db", "detections"), ("current", "detections"), ("legacy", "notes")]
)
def test_any_value_in_any_column_of_a_database(home, tmp_path, form, table):
    junk = [None, "", "x", "9" * 30, b"\xff\0", -1, 2**62, 1e308, "9999-12-31", "24:00:00"]
    path = written(tmp_path, form, list(peers.morning_after_morning(400)))
    with closing(sqlite3.connect(path)) as db, db:
        columns = db.execute("SELECT name FROM pragma_table_info(?) WHERE NOT pk", [table])
        for row, ((column,), value) in enumerate(product(columns.fetchall(), junk), 1):
            db.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = ?", [value, row])
    fates = home.take(path, clips=tmp_path)
    assert (sum(fates.values()), "unreadable" in fates) == (400, True)
    assert fates["added"] == sum(each.evidence_count for each in home.visits()) > 340


@pytest.mark.parametrize("form", ["birds.db", "BirdDB.txt", "csv", "raven", "export"])
def test_damage_is_accounted_for_or_refused(home, tmp_path, form):
    if form == "export":
        home.ledger.record_event(event(0))
        clean = f"{home.visits()[0].model_dump_json()}\n".encode() * 3
    else:
        clean = written(tmp_path, form).read_bytes()
    chance, accepted = random.Random(form), 0
    junk = [*(bytes([each]) for each in b'\0\xff",;\t\n-:/9'), b"nan", b"1e999", b"9" * 30]
    for _ in range(25):
        content = bytearray(clean)
        for at in chance.sample([at for at, byte in enumerate(clean) if byte], 4):
            piece = chance.choice(junk)
            content[at : at + len(piece)] = piece
        (tmp_path / "damaged").write_bytes(content)
        with suppress(ZwitscherError):
            accepted += bool(home.take(tmp_path / "damaged"))
    assert accepted
    assert all(0 <= v.confidence <= 1 and v.start <= v.end for v in home.visits())
