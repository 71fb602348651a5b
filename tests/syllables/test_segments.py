import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.syllables.songs import MOTIF, note, scene, sing
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.syllables.segments import find_syllables


def spans(samples, blocks=1):
    found = find_syllables(np.array_split(samples, blocks))
    return np.array([(each.onset, each.offset) for each in found]).reshape(-1, 2)


def assert_found(samples, truth, within=0.01):
    np.testing.assert_allclose(spans(samples), [row[:2] for row in truth], atol=within)


@pytest.mark.parametrize("noise", [0, 1e-5, 1e-3, 1e-2])
def test_each_syllable_is_found_once_with_its_harmonics(noise):
    assert_found(*sing(MOTIF * 3, noise=noise), within=0.012)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.floats(-60, 15), st.integers(1, 9))
def test_neither_gain_nor_the_cut_of_the_blocks_matters(seed, decibels, blocks):
    samples, _ = sing(MOTIF, seed)
    changed = spans(samples * np.float32(10 ** (decibels / 20)), blocks)
    np.testing.assert_allclose(changed, spans(samples), atol=0.002)


def test_a_long_recording_loses_and_doubles_nothing_at_its_seams():
    assert_found(*sing(MOTIF * 80))


@pytest.mark.parametrize("other_onset", [0.4, 0.6, 0.75])
@pytest.mark.parametrize("other_gain", [1, 0.3])
def test_overlapping_birds_stay_apart(other_onset, other_gain):
    low, high = note(0.35, [2000, 2200]), other_gain * note(0.18, [7500, 5500])
    found = find_syllables([scene(3, [(0.5, low), (other_onset, high)])])
    lower, higher = sorted(found, key=lambda each: each.low)
    assert (lower.onset, lower.offset) == pytest.approx((0.5, 0.85), abs=0.01)
    assert (higher.onset, higher.offset) == pytest.approx(
        (other_onset, other_onset + 0.18), abs=0.01
    )
    assert lower.low < 2100 < lower.high < 3000 < 5000 < higher.low < 6500 < higher.high


def test_two_trills_at_once_stay_apart():
    low = [(0.5 + n * 0.08, note(0.06, [2000, 2400])) for n in range(12)]
    high = [(0.53 + n * 0.11, note(0.085, [6500, 5500])) for n in range(8)]
    found = list(find_syllables([scene(3, low + high)]))
    for placed, band in (low, range(1500, 3000)), (high, range(5000, 7000)):
        onsets = [each.onset for each in found if each.low in band and each.high in band]
        assert onsets == pytest.approx([onset for onset, _ in placed], abs=0.01)


def test_a_harmonic_that_sounds_for_part_of_a_syllable_belongs_to_it():
    placed = [(0.5, note(0.3, [2500, 2500])), (0.6, 0.5 * note(0.1, [5000, 5000]))]
    assert_found(scene(3, placed), [(0.5, 0.8)])


def test_a_bird_is_found_under_rumble_and_a_steady_insect():
    samples, truth = sing(["up", "down", "whistle"] * 4)
    seconds = np.arange(len(samples)) / SAMPLE_RATE
    din = 0.4 * np.sin(2 * np.pi * 70 * seconds) + 0.1 * np.sin(2 * np.pi * 9000 * seconds)
    assert_found(samples + din.astype(np.float32), truth)


def test_clicks_and_faint_rustles_are_no_syllables():
    samples, truth = sing(MOTIF * 2)
    rustle = np.random.default_rng(1).normal(0, 0.008, 5000)
    after = scene(2, [(0.5, np.array([0.9, -0.9])), (1.0, rustle)])
    assert_found(np.concatenate([samples, after]), truth)


def test_digital_silence_does_not_make_hiss_a_syllable():
    samples, truth = sing(MOTIF * 4)
    assert_found(np.pad(samples, (0, 3 * SAMPLE_RATE)), truth)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.ones(5),
        np.zeros(48_000),
        np.ones(48_000),
        np.full(9000, np.nan),
        scene(30, []),
    ],
)
def test_nothing_is_found_in_nothing(samples):
    assert len(spans(samples.astype(np.float32))) == 0
