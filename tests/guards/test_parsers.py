"""Each parser gives a result or names the fault, in bounded time and memory.

`FUZZ_EXAMPLES=3000 pytest tests/guards/test_parsers.py` looks for longer.
"""

import struct
from datetime import UTC

import numpy as np
import pytest
from hypothesis import example
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.support import phone
from tests.support.fuzzing import NUMBERS, damaged, fuzz, result_or_refusal
from tests.support.ledger import clip_of
from tests.support.sightings import photo_of, seen
from tests.support.sound import chunk, event, hiss
from tests.vision.test_mobilenet import SmallModel
from zwitscher.media.opus import encode_opus
from zwitscher.media.recording import Recording
from zwitscher.media.start_time import recording_start
from zwitscher.media.stored_clip import decode_clip
from zwitscher.media.uploaded_photo import unpack_photo
from zwitscher.media.uploaded_sound import unpack_sound
from zwitscher.messages import MalformedMessageError, Problem, ServiceStatus
from zwitscher.models.description import read_description, read_picture_description
from zwitscher.models.tflite.reader import UnsuitableModelError, converting, read_model
from zwitscher.settings import load_settings
from zwitscher.sources.addresses import CameraAddress, SoundAddress, names_a_file, parse_all
from zwitscher.species import read_labels
from zwitscher.tables import read_table
from zwitscher.taxonomy import birds, canonical, names_a_bird
from zwitscher_api.filters import Filters
from zwitscher_cli.annotations import read_annotations
from zwitscher_cli.recordings.species_list import read_species_list


def with_chunk(wav, name, content):
    return wav + name + struct.pack("<I", len(content)) + content


def text(originals):
    return damaged(originals).map(lambda content: content.decode(errors="replace"))


TINY_WAV = phone.recording(hiss(0.001))
SOUNDS = [
    with_chunk(TINY_WAV, b"guan", b"GUANO|Version: 1.0\nTimestamp: 2021-06-01T05:00:00Z"),
    *(
        phone.recording(hiss(0.6) / 1000, container, codec, rate=8000)
        for container, codec in [
            *(("flac", "flac"), ("mp3", "libmp3lame"), ("ipod", "aac")),
            *(("webm", "libopus"), ("ogg", "libopus")),
        ]
    ),
]
TAKEN = "2026:05:04 08:00:00", "+02:00"
PHOTOS = [
    phone.photo(np.zeros((20, 20, 3), "B"), form, place=(48.1, 11.5), taken=TAKEN)
    for form in ("JPEG", "PNG", "WEBP")
]
MESSAGES = [
    chunk(0, hiss(0.001)),
    event(0),
    clip_of(event(0)),
    photo_of(seen(0, {"Parus major": 0.9})),
    ServiceStatus(station="a", source="a", state="ok", problems=[Problem(what="a", fix="b")]),
]
ADDRESSES = [b"a=rtsp://user:word@camera.invalid:554/a?b", b"hw:CARD=Device,DEV=0", b"~/a.wav"]
NAMES = b"Parus major_Great Tit\nCorvus corone cornix (Hooded Crow)\n# a\nPica pica x Corvus sp.\n"
ANNOTATIONS = [
    b'file,start,end,species\na.wav,0.5,1:02.5,Parus major\n"a",3,4,Great Tit song\n',
    b"Selection\tView\tBegin Time (s)\tDelta Time (s)\tBegin File\tFile Offset (s)\tSpecies\n"
    b"1\tSpectrogram\t1,5\t2\ta.wav\t1,5\tPica pica\n",
    b"0.5\t1.5\tPica pica\n\\\t100\t200\n",
]
DESCRIPTIONS = [
    b'name = "a"\nfile = "a.onnx"\nlabels = "a.txt"\n' + rest
    for rest in (b"sample_rate = 32000\nseconds = 5.0", b"size = [224, 224]\nmean = 0.5")
]
SETTINGS = [
    b'lat = 48.1\nlon = 11.5\ntimezone = "UTC"\nstation = "roof"\nport = 80\naudio = "a;b"',
    b'cache = "cache"\nmodels = "m"\nbroker = "mqtt://a:b@broker.invalid"\nvideo = "[]"',
    b"[views.feeder]\nzones = [[[0, 0], [1, 0], [0.5, 1]]]",
    b'views = "{}"\n[species."Parus major"]\nthreshold = 0.5',
]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@fuzz(content=damaged(SOUNDS, NUMBERS))
def test_recordings(saved, content):
    with result_or_refusal(), Recording(path := saved("a.wav", content)) as recording:
        recording_start(path, recording.comment)
        assert all(np.isfinite(each).all() for each in recording.chunks())


@fuzz(content=damaged(SOUNDS, NUMBERS))
def test_uploaded_sound(content):
    with result_or_refusal():
        assert np.isfinite(np.frombuffer(unpack_sound(content).media, "f")).all()


@fuzz(content=damaged([encode_opus(hiss(0.1))], NUMBERS))
def test_stored_clips(content):
    with result_or_refusal():
        assert np.isfinite(decode_clip(content)).all()


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, about damaged tags
@fuzz(content=damaged(PHOTOS, NUMBERS))
def test_uploaded_photos(content):
    with result_or_refusal():
        assert unpack_photo(content).media


@fuzz(
    guano=damaged([b"Timestamp: 2021-06-01 05:00:00-4:00\nMake: a"]),
    comment=text([b"Recorded at 19:30:00 12/11/2021 (UTC-3:30) by"]),
)
def test_start_times(saved, guano, comment):
    path = saved("20211112_193000.wav", with_chunk(TINY_WAV, b"guan", guano))
    with result_or_refusal(()):
        assert 1970 <= recording_start(path, comment).year < 2100


@fuzz(data=st.data(), message=st.sampled_from(MESSAGES))
def test_messages(data, message):
    payload = data.draw(damaged([message.encode()]))
    with result_or_refusal(MalformedMessageError):
        decoded = message.decode(payload)
        assert message.decode(decoded.encode()).topic == decoded.topic


@fuzz(address=text(ADDRESSES), kind=st.sampled_from([SoundAddress, CameraAddress]))
@example(address="~nobody-here/a.wav", kind=SoundAddress)
@example(address="a=" * 2000 + "a" * 300, kind=CameraAddress)
def test_source_addresses(address, kind):
    with result_or_refusal():
        names_a_file(address)
        (source,) = parse_all([address], kind)
        assert source.name in source.title


def _skeleton():
    """Nearly all of a model is weights, in which damage would prove nothing."""
    small = SmallModel()
    for tensor in (each for each in small.graph.tensors if each.buffer):
        buffer = small.model.buffers[tensor.buffer]
        tensor.shape, buffer.data = [1], buffer.data[: buffer.data.size // np.prod(tensor.shape)]
    return small.content()


@fuzz(content=damaged([_skeleton()], NUMBERS))
def test_tflite_files(saved, content):
    with result_or_refusal(), converting(path := saved("a.tflite", content), "a model"):
        model = read_model(path, quantised=True)
        assert model.outputs[0].made_by("CONV_2D") in model.operators


def test_a_tflite_graph_that_runs_in_a_circle(saved):
    small = SmallModel()
    small.graph.operators[0].inputs[0] = small.chances
    with pytest.raises(UnsuitableModelError, match="in a circle"):
        read_model(saved("a.tflite", small.content()), quantised=True)


@fuzz(content=damaged(DESCRIPTIONS))
@example(content=b"a = " + b"[" * 3000)
@example(content=DESCRIPTIONS[0].replace(b"a.txt", rb"\u0000"))
def test_model_descriptions(saved, content):
    for read in (read_description, read_picture_description):
        with result_or_refusal():
            assert read_labels(read(saved("a.toml", content)).labels)


@fuzz(content=damaged([NAMES]))
def test_labels(saved, content):
    with result_or_refusal():
        for label in read_labels(saved("a.txt", content)):
            assert names_a_bird(label.text) or canonical(label.text) is None


@fuzz(content=damaged([NAMES]))
def test_species_lists(saved, content):
    choice = [each for each in birds() if each.scientific_name.startswith(("Parus", "Corvus"))]
    with result_or_refusal():
        assert read_species_list(saved("a.txt", content), choice, {})


@fuzz(content=damaged([*ANNOTATIONS, ANNOTATIONS[0].decode().encode("utf-16")]))
def test_tables(saved, content):
    with result_or_refusal():
        table = read_table(saved("a.csv", content), ["species"], {})
        assert all("species" in row for row in table.rows)


@fuzz(content=damaged(ANNOTATIONS))
def test_annotations(saved, content):
    saved("a.wav", TINY_WAV)
    with result_or_refusal():
        for file in read_annotations([saved("a.txt", content)], None):
            assert all(0 <= call.start <= call.end for call in file.calls)


@fuzz(cursor=text([b"1777870800000-0a1b2c"]), day=text([b"2026-05-04"]))
def test_cursors_and_days(cursor, day):
    for given in ({"cursor": cursor}, {"day": day}, {"since": f"{day}T00:00:00Z"}):
        with result_or_refusal(ValidationError):
            assert Filters(**given).search(UTC)


@fuzz(content=damaged(SETTINGS))
@example(content=b'cache = "~nobody-here/a"')
@example(content=b"audio = " + b"[" * 3000)
@example(content=b"audio = '" + b"[" * 3000 + b"'")
def test_the_settings_file(saved, content):
    with result_or_refusal():
        settings = load_settings(data=saved("zwitscher.toml", content).parent)
        assert settings.save(note="a").model_dump() == settings.model_dump() | {"note": "a"}
