"""Replies that are not what the services document."""

import av
import httpx
import numpy as np
import pytest

from tests.lab.downloads.results import column, manifest
from tests.support.archives import JPEG, WAV, Archive, Reply
from zwitscher_lab.downloads import allowance, client, inaturalist
from zwitscher_lab.downloads.licences import licence_at
from zwitscher_lab.downloads.media import RECORDINGS

SEARCH = "/api/3/recordings"


def test_text_becomes_neither_path_nor_formula(archive, download, output):
    archive.add_recording(id="../../escaped")
    archive.add_recording(rec=' \t=SUM(1)\r\n;"@x\x1b[2J', **{"file-name": "../../escaped.mp3"})
    download("recordings")
    (row,) = manifest(output)
    assert row["file"] == "Turdus_merula/XC2.wav"
    assert row["credit"] == "'=SUM(1) ;'\"@x [2J"
    assert not list(output.parent.rglob("escaped*"))


def test_what_is_no_recording_is_named_and_not_asked_for_again(archive, download, output):
    large = WAV + bytes(1_000_000)
    replies = [
        Reply(status=404),
        Reply(large),
        Reply(large, headers={"Content-Length": None}),
        Reply(JPEG),
        Reply(b"ID3" + bytes(200)),
    ]
    for reply in replies:
        archive.mishaps[archive.add_recording()] = [reply]
    archive.add_recording()
    said = download("recordings", "--max-megabytes", 1)
    for fault in ("404", "XC2: it is larger", "XC3: it is larger", "format", "decoded"):
        assert fault in said
    download("recordings", "--max-megabytes", 1)
    assert len(archive.asked("download")) == 6
    download("recordings", "--max-megabytes", 2)
    assert column(output, "origin") == ["XC6", "XC2", "XC3"]


def test_a_web_page_is_neither_stored_nor_remembered(archive, download, output):
    page = Reply(b"<html>Back soon</html>")
    archive.mishaps[archive.add_recording()] = [page]
    archive.mishaps[SEARCH] = [page]
    assert "not in the documented form" in download("recordings", fails=True)
    assert "a web page" in download("recordings", fails=True)
    download("recordings")
    assert column(output, "origin") == ["XC1"]


def test_a_failed_search_costs_one_species(archive, download, output):
    archive.add_recording()
    archive.mishaps[SEARCH] = [Reply(status=400)]
    said = download("recordings", species=["Jackdaw", "Blackbird"], fails=True)
    assert "Not finished: Corvus monedula." in said
    assert column(output, "scientific_name") == ["Turdus merula"]


def test_a_reply_cannot_point_to_a_neighbour(archive, download, clock, output):
    with Archive(clock) as neighbour:
        elsewhere = f"{neighbour.url}/1/download"
        archive.add_recording(file=elsewhere)
        archive.add_recording(file=elsewhere.replace("http:", "https:"))
        archive.mishaps[archive.add_recording()] = [Reply(b"", 302, {"Location": elsewhere})]
        archive.add_recording(file=f"{archive.url.removeprefix('http:')}/4/download")
        assert download("recordings").count("not that of a public HTTPS server") == 3
    assert not neighbour.requests
    assert column(output, "origin") == ["XC4"]


def test_files_may_lie_on_another_public_server(tmp_path, clock):
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=JPEG))
    with (
        httpx.Client(base_url="https://api.example", transport=transport) as http,
        allowance.open_allowance(inaturalist.RULES, tmp_path, print) as allowed,
    ):
        assert client.Client(http, allowed, print).file("//a-b.s3.example/1", 10**6) == JPEG


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "mp3"), ("flac", "flac")])
def test_a_format_is_told_by_the_content(tmp_path, suffix, codec):
    with av.open(tmp_path / "sound", "w", suffix) as container:
        stream = container.add_stream(codec, 44100, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 22050), np.int16), layout="mono")
        frame.sample_rate = 44100
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert RECORDINGS.suffix_of((tmp_path / "sound").read_bytes()) == f".{suffix}"


@pytest.mark.parametrize(
    ("address", "licence"),
    [
        ("https://creativecommons.org/licenses/by-nc-sa/2.5/", "CC BY-NC-SA 2.5"),
        ("//creativecommons.org/publicdomain/zero/1.0/", "CC0 1.0"),
        ("//creativecommons.org/licenses/sampling/1.0/", None),
    ],
)
def test_licences_are_read_from_their_addresses(address, licence):
    assert licence_at(address) == licence
