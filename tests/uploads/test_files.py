"""What phones send, and what they never would."""

import os

import numpy as np
import pytest

from tests.support import phone
from tests.support.sound import song
from zwitscher.errors import ZwitscherError
from zwitscher.media.upload import LONGEST_SIDE, MOST_SECONDS, TooLargeError, UnsupportedError
from zwitscher.media.uploaded_photo import MOST_JPEG_BYTES, unpack_photo
from zwitscher.media.uploaded_sound import unpack_sound
from zwitscher.pictures import decoded
from zwitscher.sound import SAMPLE_RATE
from zwitscher_cli.station import garden

CUCKOO = song(garden.cuckoo, 6)[: 3 * SAMPLE_RATE]
RED_TOP_LEFT = np.zeros((120, 80, 3), "B")
RED_TOP_LEFT[:40, :40, 2] = 255


def seconds(unpacked):
    return len(unpacked.media) / 4 / SAMPLE_RATE


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("ipod", "aac", {"rate": 44_100}),
        ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
        ("mov", "aac", {"video": True}),
        ("3gp", "aac", {"rate": 16_000}),
        ("adts", "aac", {}),
        ("webm", "libopus", {"live": "1"}),
        ("ogg", "libopus", {}),
        ("ogg", "vorbis", {}),
        ("mp3", "libmp3lame", {"rate": 44_100}),
        ("flac", "flac", {}),
        ("wav", "pcm_s16le", {}),
    ],
)
def test_a_recording_gives_the_bird_that_it_holds(classifier, container, codec, options):
    unpacked = unpack_sound(phone.recording(CUCKOO, container, codec, **options))
    assert (seconds(unpacked), unpacked.cut) == (pytest.approx(3, abs=0.15), False)
    samples = np.frombuffer(unpacked.media, "f4")[: len(CUCKOO)]
    assert classifier.birds(samples)[0].scientific_name == "Cuculus canorus"


def test_amr_is_read_bare_and_in_3gp():
    for content in (phone.amr(2), phone.as_3gp(phone.amr(2))):
        assert seconds(unpack_sound(content)) == pytest.approx(2, abs=0.05)


def test_a_long_recording_is_cut_and_a_broken_one_is_read_as_far_as_it_goes():
    five_hours = unpack_sound(b"#!AMR\n" + phone.amr(1)[6:] * 18_000)
    assert (seconds(five_hours), five_hours.cut) == (MOST_SECONDS, True)
    assert not unpack_sound(phone.amr(MOST_SECONDS)).cut
    whole = phone.recording(CUCKOO, "webm", "libopus")
    assert 1 < seconds(unpack_sound(whole[: len(whole) // 2])) < 2


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"Dear station", "not a recording"),
        (phone.photo(RED_TOP_LEFT), "not a recording"),
        (phone.recording(None, "mp4", video=True), "no sound track"),
        (phone.recording(CUCKOO[:4800]), "less than 0.5 s"),
    ],
    ids=["text", "photo", "mute video", "a blip"],
)
def test_what_is_no_recording_is_named(content, reason):
    with pytest.raises(ZwitscherError, match=reason):
        unpack_sound(content)


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(playlist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("other.wav")  # to open it would be to wait for ever
    with pytest.raises(UnsupportedError):
        unpack_sound(playlist.encode())


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_a_photo_is_made_upright_and_gives_up_its_place_and_time(form):
    tags = {"place": (-33.5, -70.25), "taken": ("2026:05:04 06:30:00", "-04:00")}
    unpacked = unpack_photo(phone.photo(RED_TOP_LEFT, form, sideways=True, **tags))
    assert np.abs(decoded(unpacked.media).astype(int) - RED_TOP_LEFT).mean() < 5
    assert unpacked.place == (-33.5, -70.25)
    assert unpacked.taken == "2026-05-04T06:30:00-04:00"
    assert b"Exif" not in unpacked.media


@pytest.mark.parametrize("place", [(0, 0), (123, 11)])
def test_senseless_tags_count_as_none(place):
    unpacked = unpack_photo(phone.photo(RED_TOP_LEFT, place=place, taken=("0000:00:00", "")))
    assert (unpacked.place, unpacked.taken) == (None, None)


def test_even_noise_fits_into_a_message():
    noise = 255 * np.random.default_rng(0).integers(0, 2, (LONGEST_SIDE, LONGEST_SIDE, 3), "B")
    assert len(unpack_photo(phone.photo(noise, quality=100)).media) <= MOST_JPEG_BYTES


@pytest.mark.parametrize(
    ("content", "error", "reason"),
    [
        (phone.png_that_claims(60_000, 60_000), TooLargeError, "60000 by 60000"),
        (phone.png_that_claims(4000, 3300), TooLargeError, "megapixels"),
        (phone.png_that_claims(400, 300), ZwitscherError, "damaged"),
        (phone.blank_jpeg(9000, 20), ZwitscherError, "too narrow"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", UnsupportedError, "HEIC"),
        (b"<svg/>", UnsupportedError, "JPEG, PNG and WebP"),
    ],
    ids=["bomb", "large PNG", "cut short", "a strip", "HEIC", "SVG"],
)
def test_what_is_no_usable_photo_is_named(content, error, reason):
    with pytest.raises(error, match=reason):
        unpack_photo(content)
