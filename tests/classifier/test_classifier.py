import numpy as np
import pytest

from tests.support.sound import chunk, event, hiss, loudness_model, song, speech
from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import read_recording
from zwitscher.models.description import read_description
from zwitscher.settings import Location
from zwitscher.sound import CHUNK_SAMPLES
from zwitscher.species import is_bird
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.audit import Audit
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.clips import ClipChooser, ClipMaker, Cut
from zwitscher_audio_classifier.occurrence import Occurrence
from zwitscher_cli.station import garden
from zwitscher_gate.passage import Passage


def cut_of(samples):
    return Cut.begin(event(0), Passage().forward(chunk(0, samples), 1, True, 0))


@pytest.mark.parametrize(
    ("make", "species"),
    [
        (garden.cuckoo, "Cuculus canorus"),
        (garden.great_tit, "Parus major"),
        (garden.chiffchaff, "Phylloscopus collybita"),
    ],
)
def test_it_names_a_song_at_any_level(classifier, make, species):
    for gain in (1, 0.01):
        best = classifier.birds(song(make, 3) * np.float32(gain))[0]
        assert (best.scientific_name, best.confidence > 0.8) == (species, True)


def test_silence_holds_no_bird(classifier):
    assert classifier.birds(np.zeros(CHUNK_SAMPLES, "f4"), least=0) == []


def test_labels_that_are_no_birds_never_become_birds(classifier):
    everything = {bird.common_name for bird in classifier.birds(hiss(3), least=0)}
    others = {"Dog", "Siren", "Human vocal", "Coyote", "Spring Peeper", "Gryllus assimilis"}
    assert not others & everything
    assert {"Squirrel Cuckoo", "Cricket Longtail", "Common Cicadabird"} <= everything
    assert sum(not is_bird(label.scientific_name) for label in classifier.labels) == 101


def test_range_and_season(birdnet):
    bavaria = Occurrence(birdnet, Location(lat=48.8, lon=11.4), 0.03).table
    assert bavaria.expects("Cuculus canorus", 20)
    assert bavaria.expects("Cuculus canorus", ALL_YEAR)
    assert not bavaria.expects("Cuculus canorus", 2)
    assert not bavaria.expects("Cardinalis cardinalis", ALL_YEAR)
    assert bavaria.expects("Avis nova", 2)


def test_a_users_model_gets_its_own_rate_and_window(tmp_path):
    own = Classifier(read_description(loudness_model(tmp_path)))
    lead, window = np.full(3 * 48_000, 0.4, "f4"), np.zeros(CHUNK_SAMPLES, "f4")
    window[-40_000:] = 0.7 * np.hanning(40_000)
    late, early = own.birds(window, lead)
    assert (late.scientific_name, late.confidence) == ("Avis sera", pytest.approx(0.7, abs=0.01))
    assert (early.common_name, early.confidence) == ("Early Bird", pytest.approx(0.4, abs=0.05))


def test_two_labels_of_one_species_give_one_candidate(tmp_path):
    description = loudness_model(tmp_path)
    (tmp_path / "labels.txt").write_text("Coloeus_monedula\nJackdaw\n")
    own = Classifier(read_description(description))
    (bird,) = own.birds(np.full(CHUNK_SAMPLES, 0.7, "f4"), np.full(3 * 48_000, 0.4, "f4"))
    assert bird.confidence > 0.65
    assert own.species == [(bird.scientific_name, bird.common_name)]
    assert (bird.label, bird.scientific_name) == ("Jackdaw", "Corvus monedula")


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("labels.txt", "Bird\n", "Bird\nExtra\n", "gives 2 scores, but .* has 4 labels"),
        ("loudness.toml", "32000", "16000", "Cannot run .* as described"),
        ("loudness.toml", "seconds", "secs", "secs: .* Did you mean .seconds"),
    ],
)
def test_a_description_that_does_not_fit_is_named(tmp_path, file, old, new, cause):
    description = loudness_model(tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(ZwitscherError, match=cause):
        Classifier(read_description(description))


def test_a_visit_gets_a_clip_at_first_and_whenever_it_is_clearly_better():
    chooser = ClipChooser()
    windows = {0: 0.5, 3: 0.52, 6: 0.9, 9: 0.6, 100: 0.3}
    assert [second for second, score in windows.items() if chooser.wants(event(second, score))] == [
        0,
        6,
        100,
    ]
    chooser.was_withheld(event(100, 0.3))
    assert not chooser.wants(event(103, 0.26))
    assert chooser.wants(event(106, 0.5))
    chooser.was_withheld(event(106, 0.5))
    assert chooser.wants(event(109, 0.45))


def test_a_faint_clip_is_made_audible(classifier, tmp_path):
    clip = ClipMaker().make(cut_of(song(garden.great_tit, 3) * np.float32(0.1)), classifier)
    (tmp_path / "a.opus").write_bytes(clip.media)
    assert np.abs(read_recording(tmp_path / "a.opus")).max() == pytest.approx(0.7, abs=0.15)


@pytest.mark.parametrize("level", [1, 0.03])
def test_speech_is_found_without_help_from_the_species_model(program, tmp_path, level):
    talk = speech(program("espeak-ng"), tmp_path / "talk.wav")[:CHUNK_SAMPLES]
    deaf_to_voices = Classifier(read_description(loudness_model(tmp_path)))
    clip = ClipMaker().make(cut_of(song(garden.great_tit, 3) + level * talk), deaf_to_voices)
    assert (clip.withheld, clip.media) == ("speech", b"")


def test_a_clip_that_cannot_be_checked_is_not_kept():
    clip = ClipMaker().make(cut_of(song(garden.great_tit, 3)), classifier=None)
    assert (clip.withheld, clip.media) == ("unchecked", b"")


def test_the_miss_rate_scales_the_audited_sample_up():
    audit = Audit()
    for _ in range(450):
        audit.count_passed(list(event(0, 0.9).candidates))
    assert audit.summary()["miss_rate"] is None
    audit.count_rejected(list(event(0, 0.3).candidates), stands_for=50)
    audit.count_rejected(list(event(0, 0.9).candidates), stands_for=50)
    assert audit.summary()["miss_rate"] == 0.1
