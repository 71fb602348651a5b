"""Exports and downloads from a running station: by the API, the command and the page."""

import io
import re
import zipfile
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import av
import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.support import zwitscher
from tests.support.browser import PHONE, button, expect_usable, show, signed_in
from tests.support.exports import exported, table
from tests.support.history import LAT, LON, TIMEZONE, fill_year
from tests.support.station import BLIND, Station
from zwitscher.export import raven
from zwitscher.export.job import ExportRefusedError
from zwitscher.media.downloads import download_name
from zwitscher.media.start_time import recording_start
from zwitscher.media.stored_clip import decode_clip
from zwitscher.settings import load_settings
from zwitscher_cli.annotations.sheets import read_sheet

BERLIN = ZoneInfo(TIMEZONE)
UNTIL = datetime(2026, 5, 20, 23, tzinfo=BERLIN)
MARGIN = timedelta(seconds=1.5)


@pytest.fixture(scope="module")
def station(tmp_path_factory, birdnet):
    (data := tmp_path_factory.mktemp("month") / "data").mkdir()
    place = f'lat = {LAT}\nlon = {LON}\ntimezone = "{TIMEZONE}"\n'
    (data / "zwitscher.toml").write_text(place)
    fill_year(data, until=UNTIL, days=20, visits_a_day=30)
    with Station(data, "--audio", "none", variables=BLIND) as station:
        yield station


def export(station, **parameters):
    return station.http.get("/api/v1/export", params=parameters, timeout=60)


def clip_start(visit):
    return (datetime.fromisoformat(visit["start"]) - MARGIN).astimezone(BERLIN)


def test_the_command_and_the_api_give_the_same_file(station):
    reply = export(station, format="dwc", blur=10, from_day="2026-05-10")
    options = "--format", "dwc", "--blur", "10", "--from", "2026-05-10"
    assert zwitscher("export", "--data", station.data, *options).stdout == reply.text
    assert len(table(reply.content)) == len(station.observations(from_day="2026-05-10", limit=1000))
    assert (
        reply.headers["content-disposition"] == 'attachment; filename="zwitscher-darwin-core.csv"'
    )


def test_the_api_refuses_strangers_and_what_it_cannot_export(station):
    assert httpx.get(f"{station.url}/api/v1/export", trust_env=False).status_code == 401
    for wrong in ({"status": "retracted"}, {"blur": 5}, {"format": "xml"}, {"day": "today"}):
        assert export(station, **wrong).status_code == 422
    assert table(export(station, verdict="rejected").content) == []
    reply = export(station, format="ebird", day="2020-01-01")
    assert (reply.status_code, reply.json()["detail"][0]["type"]) == (409, "nothing_reviewed")


def test_a_clip_is_named_by_species_and_local_time_and_holds_its_start(station, tmp_path):
    (visit,) = station.observations(modality="heard", has_clip=True, species="Parus major", limit=1)
    stored, opus, wav = (
        station.http.get(visit["clip_url"], params=each and {"download": each})
        for each in (None, "opus", "wav")
    )
    start = clip_start(visit)
    for reply, suffix in ((stored, "opus"), (opus, "opus"), (wav, "wav")):
        assert (
            f'"Parus_major_{start:%Y%m%d_%H%M%S}.{suffix}"' in reply.headers["content-disposition"]
        )
    sound = decode_clip(stored.content)
    assert np.array_equal(decode_clip(opus.content), sound)
    with av.open(io.BytesIO(opus.content)) as file:
        assert datetime.fromisoformat(file.streams.audio[0].metadata["DATE"]) == start
    (path := tmp_path / "renamed.wav").write_bytes(wav.content)
    assert recording_start(path, "") == start
    with av.open(path) as file:
        samples = np.concatenate([each.to_ndarray()[0] for each in file.decode(audio=0)])
    assert np.allclose(samples / 32767, sound.clip(-1, 1), atol=1e-4)


def test_a_photo_holds_its_time_and_the_same_picture(station):
    (visit,) = station.observations(modality="seen", has_photo=True, limit=1)
    stored, dated = (
        Image.open(io.BytesIO(station.http.get(visit["photo_url"] + each).content))
        for each in ("", "?download=jpeg")
    )
    assert dated.tobytes() == stored.tobytes()
    taken = datetime.fromisoformat(visit["start"]).astimezone(BERLIN)
    assert dated.getexif().get_ifd(ExifTags.IFD.Exif) == {
        ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
        ExifTags.Base.OffsetTimeOriginal: "+02:00",
    }


@given(st.text())
def test_any_name_makes_a_plain_file_name(name):
    assert re.fullmatch(
        r"[A-Za-z0-9]\w{,79}_20260520_230000\.wav", download_name(name, UNTIL, ".wav"), re.ASCII
    )


def test_the_clips_table_points_into_its_files_and_skips_lost_ones(station, tmp_path):
    damaged, lost, *visits = station.observations(day="2026-05-19", has_clip=True)[::-1]
    for each in (damaged, lost):
        ((path,),) = station.sql(
            "SELECT path FROM media JOIN evidence USING (event_id) "
            f"WHERE kind = 'clip' AND observation_id = '{each['id']}'"
        )
        (station.data / path).unlink()
        if each is damaged:
            (station.data / path).write_bytes(b"OggS")
    for kind in ("wav", "opus"):
        assert station.http.get(damaged["clip_url"], params={"download": kind}).status_code == 409
    archive = zipfile.ZipFile(io.BytesIO(export(station, format="clips", day="2026-05-19").content))
    rows = table(archive.read(raven.TABLE_NAME), delimiter="\t")
    assert archive.testzip() is None
    assert [row["Observation"] for row in rows] == [each["id"] for each in visits] != []
    assert [row["Begin File"] for row in rows] == archive.namelist()[:-1]
    assert [
        tuple(float(row[each]) for each in ("Begin Time (s)", "End Time (s)", "File Offset (s)"))
        for row in rows
    ] == [(6 * n + 1.5, 6 * n + 4.5, 1.5) for n in range(len(visits))]
    for_learning = read_sheet(Path(archive.extract(raven.TABLE_NAME, tmp_path))).entries
    assert [(each.span, each.labels[0]) for each in for_learning] == [
        ((1.5, 4.5), each["scientific_name"]) for each in visits
    ]


def test_too_many_clips_are_refused(station, monkeypatch):
    monkeypatch.setattr(raven, "MOST_CLIPS", 3)
    with pytest.raises(ExportRefusedError, match="at most 3 clips"):
        exported(load_settings(data=station.data), "clips")


def test_the_page_exports_what_its_search_shows(program, station):
    with signed_in(program("chromium"), station, viewport=PHONE) as page:
        show(page, "history?q=tit&from_day=2026-05-15")
        page.get_by_text("Export these visits").click()
        page.get_by_label("Location in the file").select_option("10")
        expect_usable(page)
        with page.expect_download() as download:
            button(page, "Download").click()
        assert download.value.suggested_filename == "zwitscher.csv"
        rows = table(download.value.path().read_bytes().removeprefix(b"\xef\xbb\xbf"))
        shown = station.observations(q="tit", from_day="2026-05-15", limit=1000)
        assert [row["id"] for row in rows] == [each["id"] for each in reversed(shown)] != []
        assert {row["lat"] for row in rows} == {"52.55"}

        page.get_by_label("From", exact=True).fill("2026-06-01")
        page.get_by_label("File format").select_option("ebird")
        button(page, "Download").click()
        expect(page.locator(".export")).to_contain_text("Confirm some under Review")
        page.complaints.excuse("409")
        page.get_by_label("Show").select_option("rejected")
        expect(button(page, "Download")).to_be_disabled()

        (visit,) = station.observations(has_clip=True, limit=1)
        show(page, f"observation/{visit['id']}")
        with page.expect_download() as download:
            page.get_by_role("link", name="Clip as WAV").click()
        assert download.value.suggested_filename.endswith(f"{clip_start(visit):%Y%m%d_%H%M%S}.wav")
