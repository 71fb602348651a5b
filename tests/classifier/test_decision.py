from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.support.sound import event, hiss, song
from zwitscher.errors import ZwitscherError
from zwitscher.settings import Location, load_settings
from zwitscher.sound import CHUNK_SAMPLES, NO_SAMPLES, decibels
from zwitscher.times import ALL_YEAR, WEEKS
from zwitscher_audio_classifier.clips import ClipChooser
from zwitscher_audio_classifier.decision.listener import Listener, Moment
from zwitscher_audio_classifier.decision.looks import shifted, treble, without_noise_floor
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.occurrence import Occurrence
from zwitscher_cli.station import garden

TIT, CUCKOO = "Parus major", "Cuculus canorus"
MAY, JANUARY = Moment(18), Moment(2)


@pytest.fixture(scope="module")
def listener(classifier):
    return Listener(classifier)


@pytest.fixture(scope="module")
def bavaria(birdnet):
    return Site(occurrence=Occurrence(birdnet, Location(lat=48.8, lon=11.4), 0.03))


@pytest.fixture(scope="module")
def hear(listener):
    def birds(samples, site, moment=MAY):
        found = listener.hear(samples, NO_SAMPLES, site, moment).birds
        return {bird.scientific_name: bird for bird in found}

    return birds


@pytest.fixture(scope="module")
def distant_tit(hear, bavaria):
    """So far away that it is in doubt."""
    for gain in 0.8 ** np.arange(40):
        sound = song(garden.great_tit, 3) * np.float32(gain) + hiss(3)
        if hear(sound, bavaria)[TIT].confidence < 0.75:
            break
    return sound


def with_rules(site, **rules):
    return replace(site, rules=load_settings(species=rules).species)


def test_one_clear_call_is_enough_and_only_doubt_costs_a_second_look(hear, bavaria, distant_tit):
    clear = hear(song(garden.great_tit, 3), bavaria)[TIT]
    assert clear.confidence > clear.threshold
    assert "second_look" in hear(distant_tit, bavaria)[TIT].notes
    assert hear(hiss(3), bavaria) == hear(np.zeros(CHUNK_SAMPLES, "f4"), bavaria) == {}


def test_a_bird_out_of_season_is_marked_unless_it_is_allowed_or_was_verified(hear, bavaria):
    cuckoo = song(garden.cuckoo, 3)
    assert "out_of_range" in hear(cuckoo, bavaria, JANUARY)[CUCKOO].notes
    allowed = with_rules(bavaria, **{"common cuckoo": {"allow": "always"}})
    for site in (allowed, replace(bavaria, here_lately=frozenset([CUCKOO]))):
        bird = hear(cuckoo, site, JANUARY)[CUCKOO]
        assert "out_of_range" not in bird.notes
        assert bird.confidence > bird.threshold


def test_owls_and_quiet_residents_are_in_range_all_year_and_migrants_are_not(bavaria):
    local = bavaria.occurrence
    for resident in ("Strix aluco", "Asio otus", "Rallus aquaticus"):
        assert all(local.table.expects(resident, week) for week in WEEKS)
        assert not all(local.plain_table.expects(resident, week) for week in WEEKS)
    for migrant in (CUCKOO, "Apus apus", "Caprimulgus europaeus"):
        assert not local.table.expects(migrant, 2)


def test_the_owner_can_forbid_rename_and_raise_the_bar(hear, bavaria):
    cuckoo = song(garden.cuckoo, 3)
    assert CUCKOO not in hear(cuckoo, with_rules(bavaria, **{CUCKOO: {"allow": "never"}}))
    rules = {CUCKOO: {"rename": "Tawny Owl"}, "Strix aluco": {"threshold": 0.999}}
    birds = hear(cuckoo, with_rules(bavaria, **rules), JANUARY)
    owl = birds["Strix aluco"]
    assert CUCKOO not in birds
    assert (owl.common_name, owl.threshold) == ("Tawny Owl", 0.999)
    assert "renamed" in owl.notes
    assert "out_of_range" not in owl.notes


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"Cuculus canorous": {"allow": "never"}}, "Did you mean 'Cuculus canorus'"),
        ({CUCKOO: {"allow": "sometimes"}}, "'always' or 'never'"),
        ({CUCKOO: {"threshold": 80}}, "less than or equal to 1"),
        ({CUCKOO: {"rename": TIT}, TIT: {"rename": CUCKOO}}, "renamed itself"),
    ],
)
def test_a_bad_rule_is_named(rules, cause):
    with pytest.raises(ZwitscherError, match=cause):
        load_settings(species=rules)


def test_night_lowers_the_odds_of_a_tit_and_not_of_a_cuckoo(hear, bavaria, distant_tit):
    midnight, noon = (Moment(18, datetime(2026, 5, 10, hour, tzinfo=UTC)) for hour in (23, 11))
    by_night, by_day = (hear(distant_tit, bavaria, each)[TIT] for each in (midnight, noon))
    assert by_night.confidence < by_day.confidence
    assert ("night" in by_night.notes, "night" in by_day.notes) == (True, False)
    assert "night" not in hear(song(garden.cuckoo, 3), bavaria, midnight)[CUCKOO].notes


def test_an_engine_casts_doubt_on_a_low_voice_and_none_on_a_high_one(listener):
    def logits(make, name, engine):
        sound = song(make, 3)
        looks = listener.ear.first_look(sound, NO_SAMPLES)
        scores = looks.whole[0].scores.copy()
        scores[[label.scientific_name for label in listener.classifier.labels].index("Engine")] = (
            engine
        )
        whole = (looks.whole[0]._replace(scores=scores),)
        looks = replace(looks, whole=whole, treble=listener.classifier.outputs(treble(sound)))
        guesses = listener.ear.impression(looks, 0.99).guesses
        return next(each for each in guesses if each.species.scientific_name == name)

    quiet, loud = (logits(garden.cuckoo, CUCKOO, engine) for engine in (0, 0.9))
    assert loud.logit < quiet.logit - 3
    assert "other_sound" in loud.notes
    quiet, loud = (logits(garden.chiffchaff, "Phylloscopus collybita", each) for each in (0, 0.9))
    assert loud.logit > quiet.logit - 1


def test_a_look_lowers_the_noise_floor_and_keeps_the_song():
    tit = song(garden.great_tit, 3)
    assert decibels(without_noise_floor(hiss(3))) < decibels(hiss(3)) - 8
    assert decibels(without_noise_floor(tit)) > decibels(tit) - 1.5


@pytest.mark.parametrize("length", [1, 700, CHUNK_SAMPLES, 2 * CHUNK_SAMPLES])
@pytest.mark.parametrize("look", [without_noise_floor, shifted, treble])
def test_every_look_makes_a_whole_window_of_any_sound(look, length):
    for sound in (hiss(6)[:length], np.zeros(length, "f4")):
        window = look(sound)
        assert (window.shape, window.dtype) == ((CHUNK_SAMPLES,), np.float32)
        assert np.isfinite(window).all()


def test_without_a_location_no_species_is_ruled_out(hear):
    bird = hear(song(garden.cuckoo, 3), Site(), Moment(ALL_YEAR))[CUCKOO]
    assert bird.confidence > bird.threshold


def test_a_faint_species_gets_a_clip_now_and_then_and_a_clear_one_at_once():
    chooser = ClipChooser()
    heard = [(0, 0.15), (3, 0.3), (100, 0.15), (103, 0.9), (700, 0.15)]
    assert [chooser.wants(event(*each)) for each in heard] == [True, False, False, True, True]
