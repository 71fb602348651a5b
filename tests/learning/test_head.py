import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.support.learning import embedding
from zwitscher.chances import chance_of
from zwitscher.errors import ZwitscherError
from zwitscher.learning import head as head_file
from zwitscher.learning import trial
from zwitscher.learning.fitting import Example, fit
from zwitscher.learning.head import Head
from zwitscher.learning.trial import try_head
from zwitscher.messages import Embedding
from zwitscher.observations import PERHAPS_HEARD, SURE_BY_SOUND
from zwitscher.species import Species

SWAN, WREN = Species("Cygnus olor", "Mute Swan"), Species("Troglodytes troglodytes", "Wren")
GATE = Species("Squeaky gate", "Squeaky gate")


def heard(kind, takes, logits, verdicts=None):
    return [
        Example(f"{kind} {n}", f"{kind} {n}", embedding(kind, n, logits), verdicts or {})
        for n in takes
    ]


BACKGROUND = [each for kind in range(40) for each in heard(kind, range(3), {"Pica pica": 0.0})]


def chance(head, species, kind, logits):
    return chance_of(head.revise(embedding(kind, "unseen", logits))[species.scientific_name])


def test_a_faint_bird_that_was_confirmed_is_found_and_other_sounds_are_not_taken_for_it():
    faint = {WREN[0]: -1.0}
    head, outcome = try_head("m", BACKGROUND + heard("wren", range(6), faint, {WREN: True}))
    assert (outcome.before.found, outcome.after.found) == (0, 6)
    assert chance(head, WREN, "wren", faint) > SURE_BY_SOUND
    assert chance(head, WREN, "bicycle", faint) < PERHAPS_HEARD


def test_rejected_sirens_are_no_swans_however_many_went_unreviewed_and_a_real_one_still_is():
    sure = {SWAN[0]: 3.0}
    reviews = heard("siren", range(5), sure, {SWAN: False})
    head, _ = try_head("m", BACKGROUND + reviews + heard("siren", range(5, 25), sure))
    assert chance(head, SWAN, "siren", sure) < PERHAPS_HEARD
    assert chance(head, SWAN, "swan", {SWAN[0]: 7.0}) > SURE_BY_SOUND


def test_a_class_that_the_model_lacks_is_learnt_beside_unreviewed_examples_of_it():
    mistaken = {WREN[0]: 0.0}
    reviews = heard("gate", range(6), mistaken, {WREN: False, GATE: True})
    head, _ = try_head("m", BACKGROUND + reviews + heard("gate", range(6, 10), mistaken))
    assert chance(head, GATE, "gate", mistaken) > SURE_BY_SOUND
    assert chance(head, GATE, "wren", mistaken) < 0.1


@examples(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-9, 15), st.booleans()), min_size=1))
def test_any_reviews_give_finite_chances_and_leave_other_species_alone(reviews):
    taught = [
        each
        for take, (kind, logit, present) in enumerate(reviews)
        for each in heard(kind, [take], {WREN[0]: logit}, {WREN: present})
    ]
    revised = fit("m", taught).revise(embedding(0, "unseen", {WREN[0]: 0.0, SWAN[0]: 1.25}))
    assert revised[SWAN[0]] == 1.25
    assert np.isfinite(revised[WREN[0]])


def test_a_head_that_could_only_learn_its_reviews_by_heart_is_not_adopted():
    """The model is right about each, and no two are alike."""
    reviews = [
        each
        for kind in range(100, 130)
        for each in heard(kind, [0], {WREN[0]: 3.0 if kind % 2 else -3.0}, {WREN: bool(kind % 2)})
    ]
    head, outcome = try_head("m", BACKGROUND + reviews)
    assert head is None
    assert "did not clearly do better" in outcome.reason


def test_copies_from_one_occasion_prove_nothing():
    one_bird = heard("wren", range(30), {WREN[0]: -1.0}, {WREN: True})
    reviews = [
        Example(each.key, "that morning", each.embedding, each.verdicts) for each in one_bird
    ]
    head, outcome = try_head("m", BACKGROUND + reviews)
    assert (head, outcome.reason) == (
        None,
        "A head needs examples from 5 occasions, and there are 1.",
    )


def test_the_head_in_use_yields_to_a_better_one_only():
    first = BACKGROUND + heard("wren", range(6), {WREN[0]: -1.0}, {WREN: True})
    incumbent, _ = try_head("m", first)
    assert try_head("m", first, incumbent)[0] is None
    more = first + heard("siren", range(5), {SWAN[0]: 3.0}, {SWAN: False})
    assert set(try_head("m", more, incumbent)[0].taught) == {WREN[0], SWAN[0]}


def test_of_too_many_examples_a_rare_species_keeps_its_own(monkeypatch):
    monkeypatch.setattr(trial, "MOST_EXAMPLES", 60)
    common = heard("wren", range(200), {WREN[0]: -1.0}, {WREN: True})
    head, _ = try_head("m", BACKGROUND + common + heard("swan", range(4), {}, {SWAN: True}))
    assert (len(head.anchors), head.taught[SWAN[0]].confirmed) == (60, 4)


def test_a_file_gives_the_same_head_back_or_says_why_not(tmp_path, monkeypatch):
    head = fit("m", BACKGROUND + heard("wren", range(6), {}, {WREN: True}))
    head.save(path := tmp_path / "site")
    assert Head.load(path).revise(embedding("wren")) == head.revise(embedding("wren"))

    whole = path.read_bytes()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("about.npy", "hello")
    flipped = bytes([*whole[:5000], whole[5000] ^ 1, *whole[5001:]])
    for content in (b"", b"text", whole[:-200], flipped, (tmp_path / "other.zip").read_bytes()):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(ZwitscherError, match="not a site model"):
            Head.load(tmp_path / "bad")
    with pytest.raises(ZwitscherError, match="No such file"):
        Head.load(tmp_path / "absent")
    monkeypatch.setattr(head_file, "MOST_BYTES", 1000)
    with pytest.raises(ZwitscherError, match="more than 1,000 bytes"):
        Head.load(path)


def test_damage_to_a_files_headers_is_reported_as_any_other(tmp_path):
    fit("m", BACKGROUND + heard("wren", range(6), {}, {WREN: True})).save(path := tmp_path / "site")
    whole = path.read_bytes()
    anchors, listing = whole.index(b"anchors.npy"), whole.rindex(b"PK\1\2")
    for at in (*range(anchors + 30, anchors + 110), *range(listing, listing + 12)):
        path.write_bytes(bytes([*whole[:at], whole[at] ^ 65, *whole[at + 1 :]]))
        with suppress(ZwitscherError):  # some of these bytes mean nothing
            Head.load(path)


def test_a_head_yields_once_its_model_has_embeddings_of_another_size():
    head = fit("m", BACKGROUND + heard("wren", range(6), {}, {WREN: True}))
    shorter = Embedding.of(np.ones(64), {WREN[0]: 2.0, SWAN[0]: 1.0})
    assert head.revise(shorter) == shorter.logits
