import csv
import json
import math
import random
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.exports import GERMAN, exported, job_on, store, table, visit
from zwitscher.blurring import GRIDS
from zwitscher.cells import FORMULA_STARTS
from zwitscher.export import ebird, start_export
from zwitscher.export.job import ExportRefusedError
from zwitscher.export.sites import Site
from zwitscher.observations import Observation
from zwitscher.settings import Location, load_settings
from zwitscher.store import batches
from zwitscher.store.history import History
from zwitscher.store.read_only import read_only
from zwitscher.whereabouts import kilometres_between

TEXT_FORMATS = ("csv", "jsonl", "raven", "dwc", "ebird")
RAVEN = {"delimiter": "\t", "quoting": csv.QUOTE_NONE}
GREENFINCH = "Chloris chloris_European Greenfinch"
NOT_BIRD_SPECIES = (
    *("Aves_Unidentified bird", "Pseudacris crucifer_Spring Peeper", "Sciurus vulgaris"),
    *("Garden gate", "Toy duck", "Engine", "Power tools_Werkzeug"),
)


def checklist_rows(content):
    return [line.split(",") for line in content.decode().splitlines()]


def test_csv_has_confirmed_visits_only_oldest_first_by_each_stations_clock(settings):
    others = [visit(status=each) for each in ("provisional", "retracted", "merged", "deleted")]
    abroad = visit(
        "2026-05-04T03:00:00.250Z", station="Maple-Street-12", imported_from="BirdNET-Pi"
    )
    later, earlier, *_ = store(settings, [visit(label=GREENFINCH, starred=True), abroad, *others])
    first, second = table(exported(settings))
    assert first == {
        "id": earlier,
        "date": "2026-05-03",
        "time": "23:00:00",
        "confidence": "0.9000",
        "scientific_name": "Parus major",
        "common_name": "Kohlmeise",
        "evidence_count": "1",
        "start": "2026-05-03T23:00:00.250-04:00",
        "end": "2026-05-03T23:00:03.250-04:00",
        "station": "Maple-Street-12",
        "lat": "42.47991",
        "lon": "-76.45112",
        "note": "",
        "modality": "heard",
        "verdict": "",
        "starred": "false",
        "grounds": "clear_sound",
        "range_check": "expected",
        "model": "BirdNET v2.4",
        "imported_from": "BirdNET-Pi",
    }
    assert (second["id"], second["time"], second["starred"]) == (later, "06:00:00", "true")
    assert second["common_name"] == "Grünfink"
    assert exported(settings, bom=True) == b"\xef\xbb\xbf" + exported(settings)


def test_a_json_line_is_the_observation_that_the_api_gives(settings):
    odd = '_url":"/api/v1/observations/<id>'
    visits = [
        visit(clip="stored", photo="stored", notes="night taught", note='a "b"\n\u2028é'),
        visit(label=GREENFINCH, clip="speech", verdict="confirmed", confidence=1, starred=True),
        visit(common_name=odd, scientific_name="Odd", clip="stored", imported_from="BirdNET-Go"),
    ]
    ids = store(settings, visits)
    lines = [json.loads(line) for line in exported(settings, "jsonl").decode().splitlines()]
    with read_only(settings.database) as engine:
        known = [History(engine, lambda: GERMAN).get(each) for each in ids]
    assert [Observation(**line) for line in lines] == known
    assert [line["why"] for line in lines] == [each.why for each in known]
    assert (lines[2]["imported_from"], lines[2]["lat"]) == ("BirdNET-Go", 52.51631)


def test_no_text_becomes_a_formula_or_breaks_a_table(settings):
    chance = random.Random(0)
    letters = [*"=+-@\t\r\n\"',; aü\u2028\\", "=1+1"]
    texts = ["".join(chance.choices(letters, k=chance.randint(1, 6))) for _ in range(300)]
    visits = [
        visit(
            n * 86_400_000, f"Parus novus{'a' * n}_{text}", note=text, model=text, verdict=verdict
        )
        for n, text in enumerate(texts)
        for verdict in (None, "confirmed")
    ]
    store(settings, visits)
    tables = {name: table(exported(settings, name)) for name in ("csv", "dwc")}
    tables["raven"] = table(exported(settings, "raven"), **RAVEN)
    for name, rows in tables.items():
        cells = [cell for row in rows for cell in row.values()]
        assert len(rows) == len(visits), name
        assert all(isinstance(cell, str) and not cell.startswith(FORMULA_STARTS) for cell in cells)
    for row, text in zip(tables["csv"][::2], texts, strict=True):
        assert row["note"] == ("'" + text if text.startswith(FORMULA_STARTS) else text)
    for name in ("dwc", "raven"):
        assert len(exported(settings, name).decode().splitlines()) == 1 + len(visits)
    rows = checklist_rows(content := exported(settings, "ebird"))
    assert [len(row) for row in rows] == [19] * len(texts)
    assert b'"' not in content
    assert not any(row[0].startswith(FORMULA_STARTS) for row in rows)


def test_raven_counts_seconds_from_the_first_midnight(settings):
    store(settings, [visit("2026-05-04T04:00:00.5Z"), visit("2026-05-05T04:00Z")])
    rows = [list(row.values())[:9] for row in table(exported(settings, "raven"), **RAVEN)]
    rest = ["0", "15000", "Kohlmeise", "Parus major"]
    assert rows == [
        ["1", "Spectrogram 1", "1", "21600.500", "21603.500", *rest],
        ["2", "Spectrogram 1", "1", "108000.000", "108003.000", *rest],
    ]


def test_darwin_core_has_animals_only_and_says_who_named_them(settings):
    reviewed = visit(verdict="confirmed", station="nowhere", note="With\nyoung", modality="seen")
    ids = store(settings, [visit(), reviewed, *(visit(label=each) for each in NOT_BIRD_SPECIES)])
    by_model, by_owner, *others = table(exported(settings, "dwc", region="DE-BE"))
    assert {term: value for term, value in by_model.items() if value} == {
        "occurrenceID": f"zwitscher:{ids[0]}",
        "eventDate": "2026-05-04T06:00:00+02:00",
        "basisOfRecord": "MachineObservation",
        "occurrenceStatus": "present",
        "scientificName": "Parus major",
        "vernacularName": "Great Tit",
        "taxonRank": "species",
        "kingdom": "Animalia",
        "class": "Aves",
        "identifiedBy": "BirdNET v2.4",
        "identificationVerificationStatus": "unverified",
        "locationID": "garden",
        "decimalLatitude": "52.51631",
        "decimalLongitude": "13.37773",
        "geodeticDatum": "WGS84",
        "samplingProtocol": "passive acoustic monitoring",
        "countryCode": "DE",
        "identificationRemarks": "confidence 0.900",
    }
    assert by_owner["identificationVerificationStatus"] == "verified"
    assert (by_owner["decimalLatitude"], by_owner["occurrenceRemarks"]) == ("", "With young")
    assert [(row["scientificName"], row["taxonRank"], row["class"]) for row in others] == [
        ("Aves", "class", "Aves"),
        ("Pseudacris crucifer", "species", ""),
        ("Sciurus vulgaris", "species", ""),
    ]


def test_ebird_has_a_checklist_for_each_day_and_station_of_reviewed_bird_species(settings):
    sure = {"verdict": "confirmed"}
    visits = [
        visit("2026-05-04T03:00Z", "Turdus merula_Eurasian Blackbird"),
        visit("2026-05-04T04:00Z", **sure, note="Private"),
        visit("2026-05-04T05:00Z", **sure, station="Maple-Street-12"),
        visit("2026-05-04T06:00Z", "Chloris chloris_Grünfink", **sure),
        visit("2026-05-04T21:59Z", **sure, modality="seen"),
        visit("2026-05-04T22:00Z", **sure),
        *(visit("2026-05-04T02:00Z", each, **sure) for each in NOT_BIRD_SPECIES),
    ]
    store(settings, visits)
    rows = checklist_rows(exported(settings, "ebird", region="DE-BE"))
    assert rows[1] == [
        *("Great Tit", "Parus", "major", "X", "Heard and seen", "garden", "52.51631", "13.37773"),
        *("05/04/2026", "06:00", "BE", "DE", "Incidental", "1", "", "N", "", ""),
        "Automatic Zwitscher station; a person confirmed each species.",
    ]
    assert [(row[0], row[5], *row[8:10]) for row in rows] == [
        ("Great Tit", "Maple-Street-12", "05/04/2026", "01:00"),
        ("Great Tit", "garden", "05/04/2026", "06:00"),
        ("European Greenfinch", "garden", "05/04/2026", "06:00"),
        ("Great Tit", "garden", "05/05/2026", "00:00"),
    ]
    for wanted in ({"species": "Turdus merula"}, {"verdict": "none"}, {"species": "Garden gate"}):
        with pytest.raises(ExportRefusedError, match="that you have confirmed yourself"):
            exported(settings, "ebird", **wanted)


def test_too_much_for_ebird_is_refused_with_the_days_that_fit(settings, monkeypatch):
    days = [date(2026, 5, 1) + timedelta(n) for n in range(20)]
    labels = ("Parus major_Great Tit", GREENFINCH)
    store(
        settings, [visit(f"{d}T04:00Z", each, verdict="confirmed") for d in days for each in labels]
    )
    whole = exported(settings, "ebird")
    monkeypatch.setattr(ebird, "MOST_BYTES", len(whole) * 2 // 3)
    with pytest.raises(ExportRefusedError, match="up to 2026-05-13 first") as refusal:
        exported(settings, "ebird")
    advice = refusal.value.values
    first = exported(settings, "ebird", to_day=advice["last"])
    assert first + exported(settings, "ebird", from_day=advice["next"]) == whole


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_a_blurred_file_gives_nothing_else_away(settings, format):
    telling = {"station": "Maple-Street-12", "note": "At Maple Street", "imported_from": "Maple 1"}
    store(settings, [visit(**telling, verdict="confirmed")])
    assert b"Maple" in exported(settings, format)
    content = exported(settings, format, blur=10).decode()
    assert "station-2" in content
    assert not any(each in content for each in ("Maple", "42.47", "76.451", "New_York"))
    assert format == "raven" or ("42.45" in content and "-76.45" in content)


def test_darwin_core_states_the_blur(settings):
    store(settings, [visit()])
    (row,) = table(exported(settings, "dwc", blur=10))
    assert (row["decimalLatitude"], row["decimalLongitude"]) == ("52.55", "13.35")
    assert 6500 < int(row["coordinateUncertaintyInMeters"]) < 6600
    assert "0.1 degree grid" in row["dataGeneralizations"]
    assert "notes" in row["informationWithheld"]


@given(st.floats(-90, 90), st.floats(-180, 180), st.sampled_from(list(GRIDS)))
def test_a_blurred_place_is_its_cells_middle_and_coarser_ones_add_nothing(lat, lon, kilometres):
    site = Site("garden", UTC, Location(lat=lat, lon=lon))
    blurred = site.blurred(kilometres, "")
    assert 1000 * kilometres_between(site.location, blurred.location) <= blurred.uncertainty
    assert blurred.uncertainty < 800 * kilometres
    for degrees in blurred.coordinates:
        assert math.isclose(degrees / float(GRIDS[kilometres]) % 1, 0.5, abs_tol=1e-6)
    for coarser in (each for each in GRIDS if each >= kilometres):
        assert blurred.blurred(coarser, "") == site.blurred(coarser, "")


def test_days_are_the_stations_and_the_settings_place_is_lent_to_no_other(settings):
    starts = ["2026-03-28T22:59Z", "2026-03-28T23:00Z", "2026-03-29T21:59Z", "2026-03-29T22:00Z"]
    ids = store(settings, [visit(each) for each in starts] + [visit(station="nowhere")])
    berlin = load_settings(data=settings.data, timezone="Europe/Berlin", lat=1, lon=2)
    for rows in (
        table(exported(berlin, from_day="2026-03-29", to_day="2026-03-29")),
        table(exported(settings, day="2026-03-29", station="garden")),
    ):
        assert [row["id"] for row in rows] == ids[1:3]
    assert table(exported(berlin, station="nowhere"))[0]["lat"] == ""


def test_batches_lose_and_repeat_nothing_and_let_the_log_be_emptied(settings, monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 7)
    chance = random.Random(1)
    visits = [
        visit(chance.randrange(9), chance.choice(["Parus major_Tit", GREENFINCH]), starred=n % 2)
        for n in range(70)
    ]
    ids = store(settings, visits)
    in_order = [key for _, key in sorted(zip((each["start"] for each in visits), ids, strict=True))]
    since = datetime(1970, 1, 1, tzinfo=UTC)
    content = b""
    with (
        read_only(settings.database) as engine,
        closing(sqlite3.connect(settings.database, 0)) as db,
    ):
        for piece in start_export(job_on(engine, settings, "csv", q="i", since=since)):
            content += piece
            with db:
                db.execute("UPDATE observations SET evidence_count = evidence_count + 1")
            assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    assert [row["id"] for row in table(content)] == in_order
    assert [row["id"] for row in table(exported(settings))] == in_order
