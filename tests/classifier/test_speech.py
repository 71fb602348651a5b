from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from tests.support import speech
from tests.support.sound import hiss, song
from zwitscher.media.recording import read_recording
from zwitscher.sound import CHUNK_SAMPLES, SAMPLE_RATE
from zwitscher_audio_classifier.clips import audible
from zwitscher_audio_classifier.speech import SpeechCheck
from zwitscher_audio_classifier.speech.pieces import covering
from zwitscher_audio_classifier.speech.silero import Silero
from zwitscher_audio_classifier.speech.under_birds import RATE, UnderBirds
from zwitscher_cli.station import garden

NO_LABEL_FOR_PEOPLE = SimpleNamespace(voice_score=lambda window: 0.0)


@pytest.fixture(scope="module")
def check():
    return SpeechCheck()


@pytest.fixture(scope="module")
def talk(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    speech.espeak(program("espeak-ng"), path, speech.SENTENCES[3])
    return speech.spoken_part(read_recording(path))


def hears(check, samples):
    return check.hears_speech(audible(samples), NO_LABEL_FOR_PEOPLE)


@pytest.mark.parametrize("bird", [garden.cuckoo, garden.great_tit, garden.chiffchaff])
def test_a_bird_alone_is_stored(check, classifier, bird):
    assert not check.hears_speech(audible(song(bird, 6)), classifier)


@pytest.mark.parametrize("decibels", [10, -20])
@pytest.mark.parametrize(
    "condition", [speech.near, speech.distant, speech.muffled, speech.small_speaker, speech.raised]
)
def test_a_voice_is_found_under_a_bird(check, talk, condition, decibels):
    bird, voice = song(garden.great_tit, 6), condition(talk, np.random.default_rng(0))
    assert hears(check, bird + speech.placed(voice, bird, decibels, SAMPLE_RATE))


@pytest.mark.parametrize(("seconds", "start"), [(6, 0), (6, 5.5), (1, 0.2), (14, 5.75), (14, 13.5)])
def test_one_word_is_found_anywhere_in_a_clip_of_any_length(check, talk, seconds, start):
    bird, word = song(garden.great_tit, 14)[: seconds * SAMPLE_RATE], speech.one_word(talk, None)
    assert hears(check, bird + speech.placed(word, bird, -5, round(start * SAMPLE_RATE)))


def test_silero_finds_a_voice_by_itself_and_then_forgets_it(talk):
    silero = Silero()
    assert silero.score(soxr.resample(talk, SAMPLE_RATE, RATE)) >= silero.threshold
    assert silero.score(soxr.resample(hiss(1), SAMPLE_RATE, RATE)) < silero.threshold


def test_silero_alone_withholds_a_clip(check, talk, monkeypatch):
    monkeypatch.setattr(UnderBirds, "score", lambda self, samples: 0.0)
    assert hears(check, talk)


def test_the_species_model_alone_withholds_a_clip_for_its_last_moment(check):
    clip = np.zeros(CHUNK_SAMPLES + 1000, "f4")
    clip[-1] = 0.5
    assert check.hears_speech(clip, SimpleNamespace(voice_score=np.max))


@pytest.mark.parametrize("length", [1, 100, SAMPLE_RATE])
def test_silence_of_any_length_is_no_speech(check, length):
    assert not check.hears_speech(np.zeros(length, "f4"), NO_LABEL_FOR_PEOPLE)


def test_what_is_not_a_number_never_passes(check):
    with pytest.raises(ValueError, match="samples"):
        check.hears_speech(np.full(1000, np.inf, "f4"), NO_LABEL_FOR_PEOPLE)
    with pytest.raises(ValueError, match="score"):
        check.hears_speech(hiss(1), SimpleNamespace(voice_score=lambda window: np.nan))


@pytest.mark.parametrize("length", [1, 9, 10, 11, 17, 18, 35])
def test_pieces_leave_nothing_out(length):
    samples = np.arange(1, length + 1, dtype="f4")
    pieces = covering(samples, 10, overlap=3)
    assert {len(piece) for piece in pieces} == {10}
    assert set(np.concatenate(pieces)) >= set(samples)


def test_real_voices_are_found_under_real_birds_and_the_birds_alone_are_kept(check, shared_audio):
    """A guard against breakage: some of these birds were trained on. The benchmark has figures."""
    voices = sorted((shared_audio / "noise" / "speech").iterdir())[::2]
    birds = sorted((shared_audio / "species").glob("*/*.opus"))[::24]
    alone, mixed = [], []
    for voice_file, bird_file in zip(voices, birds, strict=False):
        bird = read_recording(bird_file)[: 2 * CHUNK_SAMPLES]
        voice = speech.spoken_part(read_recording(voice_file))
        alone.append(hears(check, bird))
        mixed.append(hears(check, bird + speech.placed(voice, bird, -5, 0)))
    assert sum(alone) <= 2
    assert all(mixed)
