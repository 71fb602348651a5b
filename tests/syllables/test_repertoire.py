from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from tests.syllables.songs import MOTIF, SYLLABLES, accuracy, read_rows, score, sing
from zwitscher.media.recording import read_recording
from zwitscher_audio_classifier.syllables import grouping
from zwitscher_audio_classifier.syllables import repertoire as module
from zwitscher_audio_classifier.syllables.overview import overview
from zwitscher_audio_classifier.syllables.repertoire import UNSORTED, Heard, Repertoire
from zwitscher_audio_classifier.syllables.segments import find_syllables
from zwitscher_audio_classifier.syllables.tally import Tally


def learn(repertoire, kinds, seed=0, sorter=None):
    """Pairs of type and true kind."""
    heard = (Heard(f"clip {seed}", each) for each in find_syllables([sing(kinds, seed)[0]]))
    return list(zip((kind for _, kind in repertoire.learn(heard, sorter)), kinds, strict=True))


@settings(max_examples=5)
@given(st.integers(0, 1000), st.integers(1, 6))
def test_the_number_of_types_is_found_in_any_order(seed, count):
    kinds = np.random.default_rng(seed).permutation(list(SYLLABLES)[:count] * 12).tolist()
    assert accuracy(learn(Repertoire(), kinds, seed)) == 1


def test_saved_types_keep_identity_and_name_while_new_ones_appear():
    first = Repertoire()
    before = learn(first, MOTIF * 6)
    first.name(before[0][0], "buzz")
    again = Repertoire.model_validate_json(first.model_dump_json())
    after = learn(again, ["whistle", "pip", "stack", "down"] * 6, seed=1)
    assert accuracy(before + after) == 1
    assert len(again.types) == 6
    assert again.labels()[after[2][0]] == "buzz"


def test_a_rare_syllable_waits_until_there_are_enough_for_a_type():
    repertoire = Repertoire()
    learn(repertoire, MOTIF[1:] * 20)
    nights = [learn(repertoire, ["whistle", "up"], seed)[0][0] for seed in range(1, 6)]
    assert (nights[0], nights[-1]) == (UNSORTED, "E")


def test_batches_agree_and_the_number_of_types_is_bounded(monkeypatch):
    monkeypatch.setattr(module, "BATCH", 23)
    assert accuracy(learn(Repertoire(), MOTIF * 14)) == 1
    monkeypatch.setattr(module, "MOST_TYPES", 2)
    learn(full := Repertoire(), MOTIF * 14)
    assert len(full.types) == 2


def test_examples_of_a_forgotten_recording_are_replaced():
    repertoire = Repertoire()
    learn(repertoire, MOTIF * 4)
    repertoire.forget("clip 0")
    learn(repertoire, MOTIF * 4, seed=1)
    sources = [[each.recording for each in kind.examples] for kind in repertoire.types]
    assert sources == [["clip 1"] * 3] * 5


@given(st.integers(0, 1000))
@settings(max_examples=10)
def test_ward_is_scipys(seed):
    points = np.random.default_rng(seed).normal(size=(60, 5))
    theirs = fcluster(linkage(points, "ward"), 7, "maxclust")
    assert accuracy(list(zip(grouping._ward(points, 7), theirs, strict=True))) == 1


def test_counts_follow_songs_hours_and_weeks():
    onsets = [begin + n / 5 for begin in (1, 20, 40) for n in range(4)]
    notes = [(onset, onset + 0.1, kind) for onset, kind in zip(onsets, "ABBC" * 3, strict=True)]
    tally = Tally()
    tally.add(notes, 60, datetime(2025, 3, 2, 23, 59, 50, tzinfo=UTC))
    tally = Tally.model_validate_json(tally.model_dump_json())
    tally.add([(0, 0.1, "A"), (0.2, 0.3, UNSORTED)], 5, None)
    shown = overview(Repertoire(), tally)
    assert (shown.syllables, shown.unsorted, shown.seconds) == (14, 1, 65)
    steps = {(each.source, each.target): (each.count, each.share) for each in shown.transitions}
    assert steps == {("A", "B"): (3, 1), ("B", "B"): (3, 0.5), ("B", "C"): (3, 0.5)}
    assert [(each.types, each.count) for each in shown.motifs] == [(["A", "B", "C"], 3)]
    periods = [(each.period, each.seconds, each.syllables) for each in shown.hours + shown.weeks]
    assert periods == [("00:00", 50, 8), ("23:00", 10, 4), ("2025-W09", 10, 4), ("2025-W10", 50, 8)]


def test_the_papers_methods_find_and_sort_clean_song():
    from zwitscher_lab.syllables.deep_clustering import sort_deeply
    from zwitscher_lab.syllables.four_features import paper_syllables

    samples, truth = sing(MOTIF * 2)
    assert score([[(*span, "") for span in paper_syllables(samples)]], [truth])[0] > 0.9
    assert accuracy(learn(Repertoire(), MOTIF * 20, sorter=sort_deeply)) > 0.95


@pytest.mark.parametrize("bird", ["bl26lb16", "gy6or6"])
def test_finch_song_agrees_with_its_labels(shared_audio, bird):
    files = sorted((shared_audio / "syllables" / bird).glob("*.flac"))
    found = {file.name: [] for file in files}
    heard = (
        Heard(file.name, it) for file in files for it in find_syllables([read_recording(file)])
    )
    for each, kind in Repertoire().learn(heard):
        found[each.recording].append((each.syllable.onset, each.syllable.offset, kind))
    f1, pairs = score(list(found.values()), [read_rows(file.with_suffix(".csv")) for file in files])
    assert f1 > 0.95
    assert accuracy(pairs) > 0.95


@pytest.mark.parametrize(("types", "founds_one"), [(20, True), (100, False)])
def test_a_full_repertoire_asks_more_of_a_new_type(types, founds_one):
    known = grouping.Known(np.eye(types, 128, dtype="f4"), np.full(types, 50))
    six_alike = np.full((6, 128), -1, "f4")
    numbers = grouping.without_strays(six_alike, np.full(6, types), known, room=100)
    assert set(numbers) == {types if founds_one else grouping.UNSORTED}
