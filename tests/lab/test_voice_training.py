import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from zwitscher.errors import ZwitscherError
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.speech.under_birds import RATE, UnderBirds
from zwitscher_cli.station import garden
from zwitscher_lab.corpus import Split
from zwitscher_lab.voice.features import SPECTROGRAM, mel_power, short_spectra
from zwitscher_lab.voice.intelligibility import gain_for, intelligibility
from zwitscher_lab.voice.lessons import HARD_CASES
from zwitscher_lab.voice.scenes import SIZE, Stage
from zwitscher_lab.voice.sounds import Shelves, load, read_voices
from zwitscher_lab.voice.train import read_recordings, train_voice
from zwitscher_lab.voice.whisper import whispered

PEOPLE = 16


def buzz(number):
    seconds = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    return 0.3 * ((100 + 10 * number) * seconds % 1 - 0.5) * np.sin(2 * np.pi * seconds)


def write_folder(folder, column, sound, extra=()):
    folder.mkdir()
    rows = [f"file,licence,credit,{column}"]
    for number in range(PEOPLE):
        garden.write_wav(folder / f"{number}.wav", sound(number))
        rows.append(f"{number}.wav,CC BY 4.0,person{number},source{number}")
    (folder / "manifest.csv").write_text("\n".join([*rows, *extra]))


@pytest.fixture(autouse=True)
def _few_places(monkeypatch):
    monkeypatch.setattr("zwitscher_lab.voice.scenes.PLACES", 8)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The extra rows name no file, so reading one of them would fail."""
    root, random = tmp_path_factory.mktemp("voice"), np.random.default_rng(0)
    song = garden.outdoors([(0.1, garden.great_tit)], 2)
    write_folder(root / "species", "scientific_name", lambda number: np.roll(song, 999 * number))
    people = [f"children_playing/{n}.wav,CC0,Playground,yard{n}" for n in range(5)]
    write_folder(root / "noise", "source_recording", lambda _: garden.breeze(1, random), people)
    write_folder(root / "voices", "speaker", buzz, ["strict.wav,CC BY-ND 4.0,Strictly,source1"])
    return root


def test_training_gives_a_network_that_the_station_can_run_and_its_papers(data, tmp_path):
    train_voice(data, data / "voices", tmp_path, steps=1)
    network = UnderBirds(tmp_path / "voice.onnx")
    assert 0 < network.threshold < 1
    assert 0 <= network.score(np.zeros(RATE, "f4")) <= 1
    assert "1 + 1 steps" in (tmp_path / "MODEL_CARD.md").read_text()
    credits = (tmp_path / "CREDITS.csv").read_text()
    assert "voices,person0" in credits
    assert "Strictly" not in credits
    assert "Playground" not in credits


def test_only_the_first_half_of_the_scenes_is_marked_as_speech(data):
    torch.manual_seed(0)
    shelves = Shelves(load(read_recordings(data, data / "voices")))
    scenes = Stage(shelves, replace(HARD_CASES, faintest=0.3)).draw()
    assert scenes.mel.isfinite().all()
    assert scenes.heard[: SIZE // 2].any(dim=1).float().mean() > 0.8
    assert not scenes.spoken[SIZE // 2 :].any()
    assert not scenes.voice_share[SIZE // 2 :].any()


def test_some_speakers_are_kept_out_of_training(data):
    assert {each.split for each in read_voices(data / "voices")} == {Split.TRAIN, Split.VALIDATION}


def test_an_unreadable_voice_and_a_lack_of_voices_are_named(data, tmp_path):
    voices = shutil.copytree(data / "voices", tmp_path / "voices")
    for path in voices.glob("*.wav"):
        path.write_text("not sound")
    with pytest.raises(ZwitscherError, match=r"3\.wav: it is not a sound file"):
        train_voice(data, voices, tmp_path / "out", steps=1)
    (voices / "manifest.csv").write_text("file,speaker,licence,credit\n")
    with pytest.raises(ZwitscherError, match="no recording from voices/"):
        train_voice(data, voices, tmp_path / "out", steps=1)


def test_training_sees_the_spectrogram_that_is_exported():
    waves = torch.randn(2, RATE, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        mel_power(short_spectra(waves)), SPECTROGRAM(waves), rtol=1e-3, atol=0
    )


def test_a_sound_hides_only_the_bands_that_it_is_in():
    voice = torch.ones(1, SPECTROGRAM.bands, 10)
    whistle = torch.full_like(voice, 1e-3)
    whistle[:, -3:] = 1e4
    assert intelligibility(voice, voice) == pytest.approx(0.5, abs=0.01)
    assert intelligibility(voice, whistle) > 0.9
    gain = gain_for(voice, whistle, torch.tensor([0.3]))
    assert intelligibility(voice * gain, whistle) == pytest.approx(0.3, abs=0.03)


def test_a_whisper_keeps_the_rhythm_of_a_voice_and_loses_its_pitch():
    torch.manual_seed(0)
    period = RATE // 100
    voice = (torch.arange(RATE) % period / period - 0.5) * (torch.arange(RATE) < RATE // 2)
    whisper = whispered(voice)
    assert whisper[: RATE // 2].norm() > 0.8 * voice.norm()
    assert whisper[-RATE // 3 :].norm() < 0.01 * voice.norm()
    assert torch.cosine_similarity(whisper[period:], whisper[:-period], dim=0) < 0.3
    assert not whispered(torch.zeros(RATE)).any()
